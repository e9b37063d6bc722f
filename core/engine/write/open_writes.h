/*
 * The tables that Hive's open transactions write to. A COMMIT_TXN names only its transaction, so a sink
 * remembers the rest from the allocations, and stores it with its position.
 */
#ifndef HCATSYNC_ENGINE_OPEN_WRITES_H
#define HCATSYNC_ENGINE_OPEN_WRITES_H

#include "engine/read/signs.h"
#include "engine/write/store.h"

typedef struct open_writes open_writes;

open_writes *open_writes_new(const void *owner);
/* Each of these is for a transaction of the store's, and may be repeated with it. */
hcs_status open_writes_load(open_writes *self, store *from);
void open_writes_save(const open_writes *self, store *to);
/* Whether there is anything to save; and that it has been committed. */
bool open_writes_have_changed(const open_writes *self);
void open_writes_note_saved(open_writes *self);

/* Forgets them all. With `has_skipped`, some of Hive's transactions may have made allocations unseen. */
void open_writes_start_over(open_writes *self, bool has_skipped);
/* Whether the transaction may write to tables that are not known. */
bool open_writes_may_lack(const open_writes *self, int64_t transaction);

/* Gives `moved` each table whose data this sign finally moves. */
typedef void moved_fn(void *argument, const hcs_name *name, const batch_sign *cause);
void open_writes_take(open_writes *self, const batch_sign *next, moved_fn *moved, void *argument);
/* For a rename, or the drop of a table or a database. */
void open_writes_follow(open_writes *self, const hcs_change *change);

#endif
