/* Hive's events: what each type is about, and where in its message the change is. */
#include "decode/readers.h"

#include <string.h>

#include "decode/hive/objects.h"

struct event_type {
    const char *name;
    envelope_type type;
    uint32_t kind;
    outline_key key; /* of the object that the change is read from; 0 if the names say it all */
    const char *key_name;
    uint32_t constraint_kind;
    sign_kind sign;
};

enum {
    ALTER_TABLE,
    ADD_PARTITION,
    ALTER_PARTITION,
    CREATE_TABLE,
    ALTER_DATABASE,
    ADD_PRIMARY_KEY,
    ADD_FOREIGN_KEY,
    ADD_UNIQUE,
    ADD_NOT_NULL,
    DROP_CONSTRAINT,
};

/* Each column of a constraint event is a document of its own, so LIMIT_VALUES does not bound them all. */
enum {
    MAX_KEY_COLUMNS = 5000,
    MAX_KEY_BYTES = 2 << 20,
};

#define CHANGES(kind) ENVELOPE_CHANGE, HCS_CHANGE_##kind
#define ADDS(kind, key, key_name)                                                                            \
    ENVELOPE_ADD_CONSTRAINTS, HCS_CHANGE_CONSTRAINTS, key, key_name, HCS_CONSTRAINT_##kind
static const event_type event_types[] = {
    [ALTER_TABLE] = {"ALTER_TABLE", CHANGES(TABLE), KEY_TABLE_AFTER, "tableObjAfterJson"},
    [ADD_PARTITION] = {"ADD_PARTITION", CHANGES(REFRESH)},
    [ALTER_PARTITION] = {"ALTER_PARTITION", CHANGES(REFRESH)},
    [CREATE_TABLE] = {"CREATE_TABLE", CHANGES(TABLE), KEY_TABLE_OBJECT, "tableObjJson"},
    [ALTER_DATABASE] = {"ALTER_DATABASE", CHANGES(DATABASE)},
    [ADD_PRIMARY_KEY] = {"ADD_PRIMARYKEY", ADDS(PRIMARY_KEY, KEY_PRIMARY_KEYS, "primaryKeyListJson")},
    [ADD_FOREIGN_KEY] = {"ADD_FOREIGNKEY", ADDS(FOREIGN_KEY, KEY_FOREIGN_KEYS, "foreignKeyListJson")},
    [ADD_UNIQUE] = {"ADD_UNIQUECONSTRAINT", ADDS(UNIQUE, KEY_UNIQUE_CONSTRAINTS, "uniqueConstraintListJson")},
    [ADD_NOT_NULL] = {"ADD_NOTNULLCONSTRAINT",
                      ADDS(NOT_NULL, KEY_NOT_NULL_CONSTRAINTS, "notNullConstraintListJson")},
    [DROP_CONSTRAINT] = {"DROP_CONSTRAINT", ENVELOPE_DROP_CONSTRAINT, HCS_CHANGE_CONSTRAINTS,
                         KEY_CONSTRAINT_NAME, "constraintName"},
    {"INSERT", CHANGES(REFRESH)},
    {"DROP_PARTITION", CHANGES(REFRESH)},
    {"ALTER_PARTITIONS", CHANGES(REFRESH)},
    {"RELOAD", CHANGES(REFRESH)},
    {"COMMIT_COMPACTION_EVENT", CHANGES(REFRESH)},
    {"DROP_TABLE", CHANGES(DROP_TABLE)},
    {"CREATE_DATABASE", CHANGES(DATABASE)},
    {"DROP_DATABASE", CHANGES(DROP_DATABASE)},
    {"OPEN_TXN", ENVELOPE_TRANSACTION, .sign = SIGN_OPENED},
    {"ALLOC_WRITE_ID_EVENT", ENVELOPE_TRANSACTION, .sign = SIGN_ALLOCATED},
    {"COMMIT_TXN", ENVELOPE_TRANSACTION, .sign = SIGN_COMMITTED},
    {"ABORT_TXN", ENVELOPE_TRANSACTION, .sign = SIGN_ABORTED},
};

const event_type *event_type_named(slice name)
{
    for (const event_type *type = event_types; type < event_types + COUNT_OF(event_types); type++)
        if (slice_is_word(name, type->name))
            return type;
    return NULL;
}

uint32_t event_kind(const event_type *type)
{
    return type->kind;
}

/* ---- The objects in a message ---- */

static const thrift *read_object(void *scratch, slice value, const char *key_name, errbuf *error)
{
    if (value.size > LIMIT_RECORD_BYTES) /* it is copied several times over on its way to a sink */
        return FAIL_WITH(NULL, error, "%s is larger than the limit of %d MiB", key_name,
                         LIMIT_RECORD_BYTES >> 20);
    slice text;
    const bool is_text = json_unquote(scratch, value, &text, error);
    const thrift *object = is_text ? thrift_from_json(scratch, text.data, text.size, error) : NULL;
    return object ? object : FAIL_WITH(NULL, error, "%s: %s", key_name, error->text);
}

static bool require(const event_type *type, const outline *members, errbuf *error)
{
    return members->values[type->key].data || error_set(error, "the message has no %s", type->key_name);
}

/* A list of strings of Thrift's JSON, as one Thrift list. */
static bool read_constraint_rows(void *scratch, const event_type *type, const outline *members, thrift *rows,
                                 errbuf *error)
{
    if (!require(type, members, error))
        return false;
    const slice value = members->values[type->key];
    if (value.size > MAX_KEY_BYTES)
        return error_set(error, "%s is larger than the limit of %d MiB", type->key_name, MAX_KEY_BYTES >> 20);
    const json *texts = json_parse(scratch, value.data, value.size, error);
    if (!json_is(texts, JSON_ARRAY))
        return texts ? error_set(error, "%s is not a list", type->key_name) : false;
    if (texts->size > MAX_KEY_COLUMNS)
        return error_set(error, "%s has more than %d columns", type->key_name, MAX_KEY_COLUMNS);

    *rows = (thrift){.type = THRIFT_LIST, .items = mem_array(scratch, thrift, texts->size)};
    JSON_FOREACH(text, texts) {
        if (text->type != JSON_STRING)
            return error_set(error, "%s is not a list of strings", type->key_name);
        const thrift *row = thrift_from_json(scratch, text->text, text->size, error);
        if (!row)
            return error_wrap(error, "%s", type->key_name);
        rows->items[rows->size++] = *row;
    }
    return true;
}

/* ---- Envelopes ---- */

static bool ignore(const reading *self)
{
    self->out->type = ENVELOPE_IGNORED;
    self->out->kind = 0;
    return true;
}

static bool is_other_catalog(const reading *self, slice catalog)
{
    return catalog.size && !slice_is_word(catalog, self->catalog);
}

/* Such an event names no table, and holds for every catalog. */
static bool is_of_whole_transaction(const event_type *type)
{
    return type->type == ENVELOPE_TRANSACTION && type->sign != SIGN_ALLOCATED;
}

/* The row of a foreign key names the parent, and Hive 3 puts a space for each name in a transaction's. */
static bool has_names_in_row(const event_type *type)
{
    return type->type != ENVELOPE_ADD_CONSTRAINTS && type->type != ENVELOPE_TRANSACTION;
}

static bool names_a_table(const event_type *type)
{
    return !type || !(type->kind & DATABASE_CHANGES);
}

static slice either(const outline *members, outline_key key, outline_key other)
{
    return members->values[members->values[key].data ? key : other];
}

static bool read_message_name(const reading *self, const outline *members, hcs_name *name)
{
    slice database;
    slice table;
    return outline_text(self->scratch, either(members, KEY_DB, KEY_DATABASE_NAME), "database name", &database,
                        self->error) &&
           outline_text(self->scratch, either(members, KEY_TABLE, KEY_TABLE_NAME), "table name", &table,
                        self->error) &&
           model_name(self->owner, database, names_a_table(self->type) ? &table : NULL, name, self->error);
}

/* An ALTER_TABLE's row has the name after it, and its message the name before. */
static bool read_former_name(const reading *self, const outline *members)
{
    hcs_name former;
    if (members->values[KEY_OLD_TABLE].data && !members->values[KEY_TABLE_BEFORE].data) {
        if (!apiary_read_former_name(self, members, &former))
            return false;
    } else if (members->values[KEY_TABLE].data || !members->values[KEY_TABLE_BEFORE].data) {
        if (!read_message_name(self, members, &former))
            return error_wrap(self->error, "the message");
    } else {
        const thrift *before =
            read_object(self->scratch, members->values[KEY_TABLE_BEFORE], "tableObjBeforeJson", self->error);
        if (!before || !table_read_name(self->owner, before, &former, self->error))
            return false;
    }
    if (!name_equal(&former, &self->out->name))
        self->out->former = former;
    return true;
}

static bool read_constrained_table(const reading *self, const outline *members)
{
    thrift rows = {0};
    if (!read_constraint_rows(self->scratch, self->type, members, &rows, self->error))
        return false;
    const uint32_t kind = self->type->constraint_kind;
    if (rows.size == 0 || is_other_catalog(self, slice_of_text(constraint_catalog(kind, rows.items))))
        return ignore(self);
    THRIFT_FOREACH(row, &rows) {
        hcs_name name;
        if (!constraint_read_table(self->owner, kind, row, &name, self->error))
            return false;
        if (row != rows.items && !name_equal(&name, &self->out->name))
            return error_set(self->error, "%s is about more than one table", self->type->key_name);
        self->out->name = name;
    }
    return true;
}

/* With no row to go by, a table object has the last word on the name, and the only one on the catalog. */
static bool read_unnamed(const reading *self, const outline *members)
{
    const bool is_altered = self->type == &event_types[ALTER_TABLE];
    const slice value = members->values[is_altered ? KEY_TABLE_AFTER : KEY_TABLE_OBJECT];
    if (!value.data || !names_a_table(self->type))
        return read_message_name(self, members, &self->out->name);
    const thrift *object =
        read_object(self->scratch, value, is_altered ? "tableObjAfterJson" : "tableObjJson", self->error);
    if (!object) {
        errbuf cause = *self->error;
        read_message_name(self, members, &self->out->name);
        return error_set(self->error, "%s", cause.text);
    }
    if (is_other_catalog(self, slice_of_text(table_catalog(object))))
        return ignore(self);
    return table_read_name(self->owner, object, &self->out->name, self->error);
}

static bool read_members(const reading *self, const outline *members)
{
    if (self->type->type == ENVELOPE_ADD_CONSTRAINTS)
        return read_constrained_table(self, members);
    if (!self->out->name.database && !read_unnamed(self, members))
        return false;
    return self->type != &event_types[ALTER_TABLE] || self->out->type == ENVELOPE_IGNORED ||
           read_former_name(self, members);
}

/* Opens no more of the message than it must. What drops or makes something is rare, and worth checking. */
static bool read_message(const reading *self, const message *content)
{
    const bool is_named = self->out->name.database != NULL;
    if (is_of_whole_transaction(self->type) ||
        (is_named && (self->type->kind == HCS_CHANGE_REFRESH || self->type == &event_types[CREATE_TABLE])))
        return true;
    outline members;
    if (is_named && self->type == &event_types[ALTER_TABLE] &&
        message_peek(self->scratch, content, &members) && members.values[KEY_DB].data &&
        members.values[KEY_TABLE].data)
        return read_former_name(self, &members);
    return message_open(self->scratch, content, &members, self->error) && read_members(self, &members);
}

static bool read_event(const reading *self, const event_row *row)
{
    if (self->type == &event_types[ADD_PARTITION] && row->message.bytes.data &&
        message_lists_no_partitions(&row->message))
        return ignore(self);
    self->out->type = self->type->type;
    self->out->kind = self->type->kind;
    self->out->is_alter = self->type == &event_types[ALTER_TABLE];

    const bool has_table = names_a_table(self->type);
    if (row->database.data && (row->table.data || !has_table) && has_names_in_row(self->type) &&
        !model_name(self->owner, row->database, has_table ? &row->table : NULL, &self->out->name,
                    self->error))
        return false;
    if (!row->message.bytes.data)
        return error_set(self->error, "the event has no message");
    if (!read_message(self, &row->message))
        return false;
    if ((self->type->key_name || self->type->sign) && self->out->type != ENVELOPE_IGNORED)
        body_attach(self, (envelope_body){.kind = BODY_EVENT,
                                          .event = self->type,
                                          .sign = self->type->sign,
                                          .content = row->message});
    return true;
}

bool event_read_row(reading *self, const event_row *row)
{
    self->type = row->type;
    if (!row->type || (is_other_catalog(self, row->catalog) && !is_of_whole_transaction(row->type)))
        return ignore(self);
    return read_event(self, row) || error_wrap(self->error, "%s", row->type->name);
}

/* NULL where the keys fit several types: those of a create and of a drop can be the same. */
static const event_type *infer_type(const outline *members)
{
    const slice *values = members->values;
    for (int at = ADD_PRIMARY_KEY; at <= DROP_CONSTRAINT; at++)
        if (values[event_types[at].key].data)
            return &event_types[at];
    if (values[KEY_TABLE_AFTER].data || values[KEY_TABLE_BEFORE].data)
        return &event_types[ALTER_TABLE];
    if (values[KEY_DATABASE_AFTER].data)
        return &event_types[ALTER_DATABASE];
    if (values[KEY_MOVED_DATA].data)
        return &event_types[ALTER_PARTITION];
    return values[KEY_TABLE_OBJECT].data && values[KEY_FILES].data ? &event_types[CREATE_TABLE] : NULL;
}

bool event_read_message(reading *self, slice type_name, slice text, const outline *members)
{
    event_row row = {.message.bytes = text};
    if (!outline_text(self->scratch, members->values[KEY_CATALOG_NAME], "catalog name", &row.catalog,
                      self->error))
        return false;
    const bool is_typed =
        type_name.data || members->values[KEY_OTHER_OBJECT].data || members->values[KEY_TRANSACTIONS].data;
    row.type = is_typed ? event_type_named(type_name) : infer_type(members);
    if (is_typed || row.type || is_other_catalog(self, row.catalog))
        return event_read_row(self, &row);

    const bool has_table = members->values[KEY_TABLE].data || members->values[KEY_TABLE_OBJECT].data;
    self->out->type = has_table ? ENVELOPE_LOOK_UP : ENVELOPE_FOREIGN;
    return !has_table || read_unnamed(self, members);
}

/* ---- Bodies ---- */

static bool read_definition(void *scratch, const event_type *type, const outline *members, arena *model,
                            hcs_change *change, errbuf *error)
{
    const slice *values = members->values;
    const bool has_objects =
        values[KEY_TABLE_OBJECT].data || values[KEY_TABLE_BEFORE].data || values[KEY_TABLE_AFTER].data;
    if (!has_objects && either(members, KEY_TABLE, KEY_TABLE_NAME).data) /* before Hive 2.2, only names */
        return true;
    const thrift *object =
        require(type, members, error) ? read_object(scratch, values[type->key], type->key_name, error) : NULL;
    hcs_name name;
    if (!object)
        return false;
    if (!table_read_name(scratch, object, &name, error))
        return error_wrap(error, "%s", type->key_name);
    if (!name_equal(&name, change->name))
        return error_set(error, "the event is about %s.%s, but its %s defines %s.%s", change->name->database,
                         change->name->table, type->key_name, name.database, name.table);
    return table_decode(scratch, model, object, change, error);
}

static bool read_dropped_constraint(void *scratch, const event_type *type, const outline *members,
                                    arena *model, hcs_change *change, errbuf *error)
{
    slice name;
    if (!require(type, members, error) ||
        !outline_text(scratch, members->values[type->key], type->key_name, &name, error))
        return false;
    const hcs_constraint *constraint =
        arena_copy(model, &(hcs_constraint){.name = model_lower_text(model, name)}, sizeof(hcs_constraint));
    change->constraints = arena_copy(model, &constraint, sizeof(constraint));
    change->constraint_count = 1;
    change->known |= HCS_PART_CONSTRAINTS;
    return true;
}

bool event_read_body(void *scratch, arena *model, const envelope_body *body, hcs_change *change,
                     errbuf *error)
{
    const event_type *type = body->event;
    outline members;
    thrift rows = {0};
    bool is_read = message_open(scratch, &body->content, &members, error);
    if (is_read && type->type == ENVELOPE_CHANGE)
        is_read = read_definition(scratch, type, &members, model, change, error);
    else if (is_read && type->type == ENVELOPE_DROP_CONSTRAINT)
        is_read = read_dropped_constraint(scratch, type, &members, model, change, error);
    else if (is_read)
        is_read = read_constraint_rows(scratch, type, &members, &rows, error) &&
                  constraints_add(model, type->constraint_kind, &rows, change, error);
    return is_read || error_wrap(error, "%s", type->name);
}
