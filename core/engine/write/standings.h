/* A copy of what a sink last said of the names that are not simply synced. */
#ifndef HCATSYNC_ENGINE_STANDINGS_H
#define HCATSYNC_ENGINE_STANDINGS_H

#include "engine/write/transaction.h"

/* By HCS_STATE_*. Those that are synced are not counted. */
typedef struct state_counts {
    int64_t of[HCS_STATE_KEPT + 1];
} state_counts;

/* Only standings.c writes to it. */
typedef struct standings {
    map *names; /* an hcs_standing by key, but none for a table that is only incomplete: those may be many */
    state_counts counts;
    size_t unfinished_count;
    int64_t changed_in; /* these two are the checkpoint's, as of the survey; -1 before the first */
    int64_t excluded_in;
} standings;

const char *state_name(uint32_t state);

/* NULL for a sink that keeps no states. */
standings *standings_new(const void *owner, const instance *sink);
/* Whether the sink may have changed since the survey. */
bool standings_are_stale(const standings *self, const checkpoint *now);
/* Surveys the sink if they are. This and the next come before a transaction's changes, and take a NULL. */
hcs_status standings_refresh(standings *self, const transaction *current);
/* Surveys it only if `names` may lack a table that is excluded. */
hcs_status standings_refresh_excluded(standings *self, const transaction *current);
/* NULL if there is none. */
const hcs_standing *standings_of(const standings *self, const hcs_name *name);
/* Whether it is behind, with nothing parked for it, and the user has not been told why or given it up. */
bool standing_needs_attention(const hcs_standing *standing, const parked_list *parked);
/* "PIPELINE/SINK/DATABASE.TABLE" */
char *standing_id(const void *owner, const session *sink, const hcs_standing *standing);

#endif
