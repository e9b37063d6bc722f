/* What the client's files share. Numbers beside thrift_get() and thrift_put_*() are TCLIService.thrift's ids.
 */
#ifndef HCATSYNC_COMMON_HIVESERVER2_SESSION_H
#define HCATSYNC_COMMON_HIVESERVER2_SESSION_H

#include "common/hiveserver2/hiveserver2.h"
#include "common/rpc/rpc.h"

struct hs2 {
    hs2_settings settings;
    rpc_settings transport;
    rpc *connection;
    bool is_calling; /* a call has begun, and its answer has not been read whole */
    const thrift *session;
    const char *message;
    const char *product; /* NULL until it is asked for */

    /* statement.c writes these. */
    void *statement;         /* owns the operation; NULL between statements */
    const thrift *operation; /* NULL until Hive has compiled the statement */
};

/* ---- settings.c ---- */

hs2_settings hs2_copy_settings(const void *owner, const hs2_settings *settings);

/* ---- session.c ---- */

/* Every method takes one struct, which hs2_send() closes. All but the first have a handle as field 1. */
rpc_request hs2_request(const hs2 *self, const void *owner, const char *method, const thrift *handle);
hs2_result hs2_send(hs2 *self, rpc_request *request, errbuf *error);
hs2_result hs2_receive(hs2 *self, const void *owner, const rpc_request *request, const thrift **reply,
                       errbuf *error);
hs2_result hs2_call(hs2 *self, const void *owner, rpc_request *request, const thrift **reply, errbuf *error);
/* Keeps Hive's message. */
hs2_result hs2_fail(hs2 *self, const char *message, errbuf *error);

/* ---- batch.c ---- */

/* `rows` is a TRowSet whose lists are packed. The batch points into it. */
bool hs2_read_batch(const void *owner, const thrift *rows, hs2_batch *batch, errbuf *error);

#endif
