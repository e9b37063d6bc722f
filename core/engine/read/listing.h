/*
 * The first step of a scan: it lists Hive's names, sets them against those that the sinks hold, and sorts
 * them. A listing may leave out a table that exists, since an authorizer can filter it. So a table is dropped
 * only if the metastore, asked for that very table, says that there is none.
 */
#ifndef HCATSYNC_ENGINE_LISTING_H
#define HCATSYNC_ENGINE_LISTING_H

#include "engine/read/lookup.h"

/* What a sink has of a name. */
typedef enum holding {
    HOLDS_OBJECT,
    HOLDS_NAME,    /* only a parked change or a mark */
    HOLDS_DROPPED, /* something that the source is known to have dropped */
} holding;

/* Notes it in a map by the name's key, in place of what is there. */
void holdings_put(map *names, const hcs_name *name, holding what);

typedef struct listing {
    /* The results, which are keys. */
    name_list chosen;    /* what Hive has and the command takes */
    name_list outsiders; /* tables that Hive has and a sink holds, but that the rules exclude */
    name_list drops;     /* tables first */
    map *hidden;         /* tables that are not listed, though the log shows no drop */
    map *doubts;         /* other names that are behind, each with its reason; or with NULL if none is left */
    size_t table_count;  /* among the chosen */

    instance *metastore;
    const pipeline_context *context;
    bool trusts_log;
    struct sink_holdings *sinks;
    size_t sink_count;
    map *their_databases;
    map *unlistable; /* databases */
    bool hive_has_tables;
} listing;

/* `trusts_log` if the sinks have had every event of a log, so that they have heard of every drop. */
listing *listing_new(const void *owner, instance *metastore, bool trusts_log);
/* Takes over a map of holdings. */
void listing_add_sink(listing *self, const plugin_config *sink, map *names);

/* HCS_REFUSED, with the reason logged, if too much would be dropped. Then there are only doubts. */
hcs_status listing_compare(listing *self);
/* Instead: chooses just the names that the sinks gave, with the tables of any database among them. */
hcs_status listing_take_holdings(listing *self);

#endif
