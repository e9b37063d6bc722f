/*
 * The registry: the tables in a target that say which objects are ours, and hold the engine's entries.
 *
 * Its statements are written once, as templates. A {word} in one stands for a text that a driver may
 * override; registry_sql.c lists the words. All calls are made in the driver's transaction, and fail as its
 * calls do. Only in HCS_MODE_APPLY is anything written; else a registry that is missing reads as empty.
 */
#ifndef HCATSYNC_SQL_REGISTRY_H
#define HCATSYNC_SQL_REGISTRY_H

#include "common/sql/driver.h"

/* ---- What a driver supplies ---- */

typedef struct sql_word {
    const char *name;
    const char *text; /* may hold other words; `@` is the argument, as the 255 of {text 255} */
} sql_word;

/* One statement for any number of rows. Its last parameter is a JSON array with an object for each, whose
 * keys are the names of columns. Before that come those that are named here. */
typedef struct sql_bulk {
    const char *get;     /* pipeline, prefix, space */
    const char *put;     /* pipeline, prefix, space; a null value deletes */
    const char *read;    /* selects the row's "i", and {columns} */
    const char *save;    /* the state 'none' deletes */
    const char *refresh; /* pipeline, prefix */
} sql_bulk;

typedef struct sql_registry_dialect {
    const sql_word *words; /* ends with a zeroed one */
    /* Selects those of 'schema', 'format', 'writers', 'entries' and 'names' that exist. */
    const char *find_tables;
    const char *after_create; /* optional: one more statement for a new registry */
    const sql_bulk *bulk;     /* optional */
    bool shows_stamp;         /* in the view */
    bool has_writers;         /* a table in which each pipeline's writer locks a row */
    bool digests_keys;        /* entries are looked up by a digest, since an index cannot hold their keys */
    bool commits_ddl;         /* so a kill may leave a registry half made, or half migrated */
} sql_registry_dialect;

/* ---- The registry ---- */

enum {
    SQL_FORMAT_OF_MARKS = 3 /* the first that has `standing` and `reason` */
};

/* Finds it, and refuses one that is newer or damaged. In HCS_MODE_APPLY it creates or migrates it. */
hcs_status sql_registry_open(sql_target *self);
/* One query, for whether another hcatsync or a restore has changed the format since it was opened. */
hcs_status sql_registry_check(sql_target *self);

/* As in hcs_sink. A row is a key and its value; of list(), a Hive database and a table or NULL. */
hcs_status sql_registry_get(sql_target *self, const char *space, const char *const *keys, uint32_t count,
                            sql_reader *read, void *context);
hcs_status sql_registry_put(sql_target *self, const char *space, const hcs_entry *const *entries,
                            uint32_t count);
hcs_status sql_registry_list(sql_target *self, sql_reader *read, void *context);
/* These four are for any `prefix` of the pipeline. The first gets a whole space. */
hcs_status sql_registry_get_under(sql_target *self, const char *prefix, const char *space, sql_reader *read,
                                  void *context);
hcs_status sql_registry_put_under(sql_target *self, const char *prefix, const char *space,
                                  const hcs_entry *const *entries, uint32_t count);
/* Also lists what is kept or missed, and adds the metadata to each row. */
hcs_status sql_registry_list_all(sql_target *self, const char *prefix, sql_reader *read, void *context);
hcs_status sql_registry_has_tables(sql_target *self, const char *prefix, bool *found);

/* Gives the host, as in hcs_sink.survey(), the names under `prefix` that are not simply synced. It passes
 * over those for which `is_superseded`, which is optional. */
hcs_status sql_registry_survey(sql_target *self, const char *prefix,
                               bool (*is_superseded)(const sql_target *self, sql_name name));

/* Fills in the record of each object that has one. */
hcs_status sql_registry_read(sql_target *self, sql_object *const *objects, uint32_t count);
/* Writes or deletes the records of objects, no two of which have the same name. */
hcs_status sql_registry_save(sql_target *self, sql_object *const *objects, uint32_t count);
/* Notes that the data of these tables moved, if they are this pipeline's. */
hcs_status sql_registry_refresh(sql_target *self, sql_object *const *tables, uint32_t count);
/* Deletes some of this pipeline's expired tombstones, if it is time to look for them. */
hcs_status sql_registry_sweep(sql_target *self);

/* ---- The columns of its table `names`, in which each record is a row ---- */

typedef enum sql_source {
    SQL_FROM_RECORD, /* the text at `offset` in the sql_record */
    SQL_FROM_SCHEMA,
    SQL_FROM_NAME, /* empty for a schema */
    SQL_FROM_KIND,
    SQL_FROM_STATE,
    SQL_FROM_STAMP,
    SQL_FROM_TIME, /* NULL, unless the row is to keep its time */
} sql_source;

enum {
    SQL_FIELD_HIDDEN = 1U << 0, /* the view `objects` leaves it out */
    SQL_FIELD_COMMON = 1U << 1, /* many rows have the same value, which a dry run keeps only once */
};

typedef struct sql_field {
    const char *name;
    const char *type;
    uint32_t since; /* the format that added it */
    uint32_t flags; /* SQL_FIELD_* */
    sql_source source;
    size_t offset;
    const char *write; /* optional: the expression that is stored, in place of the parameter */
} sql_field;

/* Ends with a zeroed one. */
extern const sql_field sql_fields[];

/* The member for a field that is SQL_FROM_RECORD. */
const char **sql_record_member(const sql_record *record, const sql_field *field);
bool sql_same_record(const sql_record *left, const sql_record *right);

/* ---- Statements, also for a driver's own use ---- */

/* Fills in the words of `query.text`, and runs it. */
hcs_status sql_registry_query(sql_target *self, sql_query query);
/* Only fills them in. */
char *sql_registry_expand(const void *owner, const sql_target *self, const char *text);

/* Gets a row for the name at `index`. */
typedef void sql_name_reader(void *context, uint32_t index, sql_row row);
/* Runs `text` for some names of one schema at a time, but for those whose schema is NULL. It has a `?` for
 * the schema and then an `@` for the list of tables, and it selects the table's name first. */
hcs_status sql_query_names(sql_target *self, const char *text, const sql_name *names, uint32_t count,
                           sql_name_reader *read, void *context);
/* For a bulk statement: each object's target_schema and target_name, and its index as "i". */
char *sql_names_json(const void *owner, sql_object *const *objects, uint32_t count);

#endif
