/* A client of HiveServer2's Thrift service, TCLIService, which Spark's Thrift server also speaks. */
#ifndef HCATSYNC_COMMON_HIVESERVER2_H
#define HCATSYNC_COMMON_HIVESERVER2_H

#include "base/clock.h"
#include "common/hiveserver2/batch.h"
#include "common/kerberos/kerberos.h"

enum {
    HS2_PORT = 10000
};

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

typedef enum hs2_result {
    HS2_OK,
    HS2_FAILED, /* Hive says so, in hs2_message(); the session can go on */
    /* After these, the session is of no further use. */
    HS2_LOST,
    HS2_TOO_LARGE, /* the answer */
    HS2_UNUSABLE,  /* to try again will not help: the settings are wrong, or the login is refused */
} hs2_result;

/* A connection with one session, which runs one statement at a time. mem_free() hangs up. */
typedef struct hs2 hs2;

bool hs2_check_uri(const void *owner, const char *uri, errbuf *error);

/*
 * Does no I/O, and copies the settings. Every wait is a call of `wait`. If that leaves by longjmp(), as
 * running out of memory also may, nothing leaks, but only hs2_abandon() and mem_free() may follow.
 */
hs2 *hs2_new(const void *owner, const hs2_settings *settings, wait_function *wait, int stop_fd);
bool hs2_has_settings(const hs2 *self, const hs2_settings *settings);
hs2_result hs2_open(hs2 *self, errbuf *error);
/* Whether the server is Spark's, and not Hive's. It is asked only once. */
hs2_result hs2_is_spark(hs2 *self, bool *is_spark, errbuf *error);

/* Hive's own words after HS2_FAILED, which may run to pages. The error has their gist. */
const char *hs2_message(const hs2 *self);
void hs2_summarize(const char *message, errbuf *error);

/* Returns when the statement has run. Unless the session is lost, hs2_finish() must follow. */
hs2_result hs2_execute(hs2 *self, const char *statement, errbuf *error);
/* The same, with properties that hold for this statement only. */
hs2_result hs2_execute_with(hs2 *self, const char *statement, const hs2_property *properties, uint32_t count,
                            errbuf *error);
hs2_result hs2_result_types(hs2 *self, const void *owner, hs2_type **types, uint32_t *count, errbuf *error);

/* A fetch has two halves, so that Hive can read the next rows while the caller takes the last. */
hs2_result hs2_request_rows(hs2 *self, uint32_t max_rows, errbuf *error);
/* A batch of no rows is the end. */
hs2_result hs2_receive_rows(hs2 *self, const void *owner, hs2_batch *batch, errbuf *error);

/* Ends the statement. Rows that were requested get `patience_ms` to come. False if the session is lost. */
bool hs2_finish(hs2 *self, int64_t patience_ms);

/*
 * Tells Hive to end the session, and to cancel its statement. If the connection is in the middle of a call,
 * that takes a second one. It does not use `wait`, and gives up after `patience_ms`.
 */
void hs2_abandon(hs2 *self, int64_t patience_ms);

#endif
