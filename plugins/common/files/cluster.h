/* What webhdfs.c builds its operations from: a call to an HDFS cluster, and the reading of a listing. */
#ifndef HCATSYNC_COMMON_FILES_CLUSTER_H
#define HCATSYNC_COMMON_FILES_CLUSTER_H

#include "common/files/backend.h"

typedef struct cluster cluster;

typedef struct webhdfs_call {
    const char *method;
    const char *path;
    const char *operation; /* with any parameters that need no escaping: "CREATE&overwrite=true" */
    const char *parameter; /* optional: one more, with its value */
    const char *value;
    const void *data; /* optional: for the DataNode */
    size_t data_size;
    bool moves_data;   /* the NameNode hands it on to a DataNode */
    bool needs_active; /* a read that an Observer NameNode, which lags, must not answer */
    buffer *answer;
    size_t answer_limit;
} webhdfs_call;

/* Reaches no server yet. It takes `where` over. Free it with mem_free(). */
cluster *cluster_new(const void *owner, const hcs_host *host, const hcs_setting *options,
                     const location *where);
file_result cluster_call(cluster *self, const webhdfs_call *call, errbuf *error);

/* In listing.c: the page that follows `after`, from an answer to LISTSTATUS_BATCH. False if it is none. */
bool listing_read(const void *owner, const buffer *answer, const char *after, file_page *page);

#endif
