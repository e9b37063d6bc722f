/* The state folder: its format, its identity, and the lock of each pipeline. */
#ifndef HCATSYNC_ENGINE_FOLDER_H
#define HCATSYNC_ENGINE_FOLDER_H

#include "base/json/json.h"
#include "engine/host/context.h"

#define STATUS_FILE_SUFFIX ".status.json"

enum {
    STATE_FORMAT = 1
};

/* Checks the folder's format and returns its node id, or NULL after a logged error. Unless `may_create`, a
 * missing folder stays so. */
char *folder_open(const void *owner, const char *folder, bool may_create);
/* "FOLDER/PIPELINE.SUFFIX" */
char *folder_file(const void *owner, const pipeline_context *context, const char *suffix);
/* Readers see the old content or the new, whole. */
bool folder_replace_file(const char *path, const char *content, errbuf *error);
/* Makes a finished `draft` durable and gives it the name `path`, unless that exists by now. */
bool folder_publish(const char *draft, const char *path, errbuf *error);
/* The pipeline's status file; NULL if it is missing or damaged. */
const json *folder_read_status(const void *owner, const pipeline_context *context);

/* HCS_OK with the descriptor that holds the lock, HCS_BLOCKED if another process has it, or HCS_FATAL. */
hcs_status folder_lock(const pipeline_context *context, int *fd, errbuf *error);
bool folder_is_locked(const pipeline_context *context);

/* 16 random hexadecimal digits. */
char *folder_new_id(const void *owner);

#endif
