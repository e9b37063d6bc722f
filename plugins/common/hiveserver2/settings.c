/* Checks, copies and compares a client's settings. */
#include "common/hiveserver2/session.h"

bool hs2_check_uri(const void *owner, const char *uri, errbuf *error)
{
    return rpc_parse_uri(owner, uri, HS2_PORT, &(server_address){0}, error);
}

hs2_settings hs2_copy_settings(const void *owner, const hs2_settings *settings)
{
    hs2_settings copy = *settings;
    const char **texts[] = {&copy.uri,
                            &copy.user,
                            &copy.password,
                            &copy.ca_file,
                            &copy.kerberos.service,
                            &copy.kerberos.principal,
                            &copy.kerberos.keytab};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = mem_text(owner, *texts[i]);

    hs2_property *properties = mem_array(owner, hs2_property, copy.property_count);
    for (size_t i = 0; i < copy.property_count; i++)
        properties[i] = (hs2_property){mem_text(owner, copy.properties[i].name),
                                       mem_text(owner, copy.properties[i].value)};
    copy.properties = properties;
    return copy;
}

bool hs2_has_settings(const hs2 *self, const hs2_settings *settings)
{
    const hs2_settings *own = &self->settings;
    bool equal = text_equal(own->uri, settings->uri) && own->auth == settings->auth &&
                 text_equal(own->user, settings->user) && text_equal(own->password, settings->password) &&
                 text_equal(own->kerberos.service, settings->kerberos.service) &&
                 text_equal(own->kerberos.principal, settings->kerberos.principal) &&
                 text_equal(own->kerberos.keytab, settings->kerberos.keytab) && own->tls == settings->tls &&
                 text_equal(own->ca_file, settings->ca_file) && own->timeout_ms == settings->timeout_ms &&
                 own->property_count == settings->property_count;
    for (size_t i = 0; equal && i < own->property_count; i++)
        equal = text_equal(own->properties[i].name, settings->properties[i].name) &&
                text_equal(own->properties[i].value, settings->properties[i].value);
    return equal;
}
