/*
 * A Kerberos identity that belongs to one instance. With a keytab its tickets live in a private cache in
 * memory, and are renewed; without one they come from the user's ticket cache.
 */
#ifndef HCATSYNC_COMMON_KERBEROS_H
#define HCATSYNC_COMMON_KERBEROS_H

#include <hcatsync/plugin.h>

#include "base/error.h"

typedef struct kerberos kerberos;

/* Each is optional. */
typedef struct kerberos_settings {
    const char *service;
    const char *principal;
    const char *keytab;
} kerberos_settings;

/* The `members` of a section named `kerberos`: service, principal and keytab. */
extern const hcs_option kerberos_options[];

kerberos_settings kerberos_read_section(const hcs_host *host, const hcs_setting *section);

/* Does no I/O. The settings' texts must outlast it. Free it with mem_free(). */
kerberos *kerberos_new(const void *owner, kerberos_settings settings);
/* The same, but NULL if the user did not write the section. */
kerberos *kerberos_from_section(const void *owner, const hcs_host *host, const hcs_setting *section);

/* The `service` option: the first part of the server's principal. */
const char *kerberos_service(const kerberos *self, const char *otherwise);

/*
 * Gets a ticket if it needs one, and makes it what GSSAPI (so Cyrus SASL and libcurl too) uses on this
 * thread until kerberos_leave(). Put the pair around each handshake. Gives HCS_OK; HCS_DISCONNECTED if
 * waiting may help; or HCS_FATAL. Both do nothing if `self` is NULL.
 */
hcs_status kerberos_enter(kerberos *self, errbuf *error);
void kerberos_leave(const kerberos *self);
/* Between those two: gets the ticket for a server ahead of its handshake, or says why there is none. */
hcs_status kerberos_get_ticket(kerberos *self, const char *service, const char *host, errbuf *error);

/* The name of the account that runs us. Without Kerberos, Hadoop takes the name that a client gives. */
const char *account_name(const void *owner, const char *otherwise);

#endif
