/* A client of HiveServer2's Thrift service, TCLIService, which Spark's Thrift server also speaks. */
#ifndef HCATSYNC_COMMON_HIVESERVER2_H
#define HCATSYNC_COMMON_HIVESERVER2_H

#include "base/clock.h"
#include "common/hiveserver2/batch.h"
#include "common/kerberos/kerberos.h"

typedef enum hs2_auth {
    HS2_AUTH_PLAIN, /* serves Hive's NONE, LDAP, PAM and CUSTOM */
    HS2_AUTH_NOSASL,
    HS2_AUTH_KERBEROS,
} hs2_auth;

/* A key of Hive's configuration, such as tez.queue.name. */
typedef struct hs2_property {
    const char *name;
    const char *value;
} hs2_property;

typedef struct hs2_settings {
    const char *uri;
    hs2_auth auth;
    /* Whose session it is. Under Kerberos it is a proxy user, or NULL for the principal itself. */
    const char *user;
    const char *password; /* optional */
    kerberos_settings kerberos;
    bool tls;
    const char *ca_file; /* optional */
    int64_t timeout_ms;  /* for each answer; a statement may run for longer */
    const hs2_property *properties;
    size_t property_count;
} hs2_settings;

bool hs2_check_uri(const void *owner, const char *uri, errbuf *error);

#endif
