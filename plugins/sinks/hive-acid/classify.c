/* Tells from Hive's message whether a statement failed for a row, for a table, or in an outage. */
#include "hive.h"

#include <string.h>

#include "common/hiveserver2/hiveserver2.h"

static bool mentions(const char *message, const char *const *signs)
{
    for (; *signs; signs++) {
        if (strstr(message, *signs))
            return true;
    }
    return false;
}

/* SQLSTATE cannot tell these apart: a metastore that is down is 42000, just as a missing privilege is. */
hcs_status link_classify(const char *message, errbuf *error)
{
    static const char *const lost_session[] = {"Invalid SessionHandle", "Invalid OperationHandle", NULL};
    static const char *const denial[] = {"AccessControlException", "InvalidObjectException",
                                         "be modified at runtime", NULL};
    static const char *const outage[] = {"TTransportException",      "ConnectException",
                                         "Unable to instantiate",    "Unable to fetch table",
                                         "Error in acquiring locks", "JDO",
                                         "FAILED: Execution Error",  NULL};
    static const char *const compile_error[] = {"FAILED: ", "SemanticException", NULL};
    hs2_summarize(message, error);
    if (mentions(message, lost_session))
        return HCS_DISCONNECTED;
    if (strstr(message, "DataConstraintViolationError"))
        return HCS_REFUSED;
    if (mentions(message, denial))
        return HCS_BLOCKED;
    return mentions(message, compile_error) && !mentions(message, outage) ? HCS_BLOCKED : HCS_RETRY;
}
