#include "login.h"

#include <foreign/foreign.h>
#include <miscadmin.h>
#include <utils/builtins.h>
#include <utils/formatting.h>

#include "options.h"
#include "owner.h"
#include "proxy.h"
#include "values/utf8.h"

#define AUTHENTICATION "hive.server2.authentication"
#define TRUSTED_DOMAIN "hive.server2.trusted.domain"

/* Any role may map a user along with a password, so a password that nobody checks must not log in. */
static _Noreturn void refuse_unchecked_password(const ForeignServer *server, const char *reason)
{
    ereport(
        ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
        errmsg("the user mapping has a password, but server \"%s\" might not check it", server->servername),
        errdetail("%s", reason), errhint("Drop \"password\" from the user mapping."));
}

static void check_password_use(const ForeignServer *server, const hs2_settings *settings)
{
    if (settings->auth != HS2_AUTH_PLAIN)
        refuse_unchecked_password(server, "Only auth 'plain' sends a password.");
    if (!settings->tls && !option_value(server->options, "tls"))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
            errmsg("the password for server \"%s\" would cross the network in the clear", server->servername),
            errhint("Run ALTER SERVER %s OPTIONS (ADD tls 'true'), or write tls 'false' if you accept that.",
                    quote_identifier(server->servername)));
}

hs2_settings login_for(requester who)
{
    const ForeignServer *server = GetForeignServer(who.server);
    const List *mapping = GetUserMapping(who.role, who.server)->options;
    const char *user = option_value(mapping, "user");
    const char *password = option_value(mapping, "password");
    hs2_settings settings = server_settings(server->options);

    if (password)
        check_password_use(server, &settings);
    if (!user)
        user = password ? GetUserNameFromId(who.role, false) : proxied_name(server, who.role);
    else if (settings.kerberos.principal && strcmp(user, settings.kerberos.principal) == 0)
        user = NULL; /* the service itself, which needs no right to proxy */
    settings.user = in_utf8(user);
    settings.password = in_utf8(password);
    return settings;
}

/* In upper case, and empty if there is none. Hive answers with NAME=VALUE, and Spark with a column for each.
 */
static const char *value_in(hs2_batch *answer)
{
    if (answer->row_count == 0 || answer->column_count == 0)
        return "";
    hs2_column *last = &answer->columns[answer->column_count - 1];
    if (last->encoding != HS2_BYTES)
        return "";
    const hs2_bytes bytes = hs2_take_bytes(last);
    const char *text = asc_toupper(bytes.data, bytes.size);
    if (answer->column_count > 1)
        return strcmp(text, "<UNDEFINED>") == 0 ? "" : text;
    const char *sign = strchr(text, '=');
    return sign ? sign + 1 : "";
}

static hs2_result read_setting(hs2 *client, const char *name, const char **value, errbuf *error)
{
    hs2_batch answer;
    hs2_result result = hs2_execute(client, psprintf("SET %s", name), error);
    if (result == HS2_OK)
        result = hs2_request_rows(client, 1, error);
    if (result == HS2_OK)
        result = hs2_receive_rows(client, owner_in(CurrentMemoryContext), &answer, error);
    if (result != HS2_OK)
        return result;
    *value = value_in(&answer);
    return hs2_finish(client, 0) ? HS2_OK : FAIL_WITH(HS2_LOST, error, "the connection was lost");
}

/*
 * Hive takes any password with NONE, which is its default, and from the hosts of a trusted domain. The login
 * looks the same as a checked one, so Hive is asked. To try a wrong password could lock the user's account.
 */
hs2_result login_confirm(requester who, const hs2_settings *settings, hs2 *client, errbuf *error)
{
    if (!settings->password || superuser_arg(who.role))
        return HS2_OK;
    const char *methods = "";
    const char *domain = "";
    hs2_result result = read_setting(client, AUTHENTICATION, &methods, error);
    if (result == HS2_OK)
        result = read_setting(client, TRUSTED_DOMAIN, &domain, error);
    if (result != HS2_OK)
        return result;

    const ForeignServer *server = GetForeignServer(who.server);
    if (!strstr(methods, "LDAP") && !strstr(methods, "PAM") && !strstr(methods, "CUSTOM"))
        refuse_unchecked_password(server, "Its " AUTHENTICATION " is not LDAP, PAM or CUSTOM.");
    if (*domain)
        refuse_unchecked_password(server, "It takes any password from the hosts in its " TRUSTED_DOMAIN ".");
    return HS2_OK;
}
