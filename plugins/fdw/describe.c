#include "describe.h"

#include <nodes/pg_list.h>
#include <utils/lsyscache.h>

#include "base/text.h"
#include "cursor.h"
#include "model/model.h"
#include "options.h"
#include "owner.h"
#include "quote.h"
#include "values/utf8.h"

enum {
    MAX_LINES = 1000000
};

/* A line of DESCRIBE, in UTF-8. Its type is parsed when somebody asks for the column. */
typedef struct line {
    const char *folded_name;
    const char *type;
    remote_column column;
} line;

/* What DESCRIBE does not tell. */
typedef struct details {
    bool are_known;
    bool is_view;
    bool is_transactional;
    bool knows_serde; /* which it may before the rest */
    bool is_csv;
} details;

struct remote_table {
    requester who;
    Oid table;
    const char *quoted_name;
    bool is_on_spark;
    arena *model;
    List *lines;
    bool is_partitioned;
    details *details;
};

static void require_text(const hs2_batch *batch, uint32_t column_count)
{
    for (uint32_t i = 0; i < column_count; i++)
        if (!batch || i >= batch->column_count || batch->columns[i].encoding != HS2_BYTES)
            ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
                    errmsg("Hive's description of a table is not a list of names and types"));
}

static slice take_text(hs2_column *column)
{
    const hs2_bytes bytes = hs2_take_bytes(column);
    return (slice){bytes.data, bytes.size};
}

/* ---- The columns ---- */

/*
 * The columns come first, and partition keys are among them. What follows differs from server to server:
 * headings, which have no type, and lines that repeat a column or are named like none.
 */
static void add_lines(remote_table *self, hs2_batch *batch)
{
    require_text(batch, 2);
    if (list_length(self->lines) > MAX_LINES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("Hive's description of %s has more than %d lines", self->quoted_name, MAX_LINES));
    for (uint32_t row = 0; row < batch->row_count; row++) {
        const slice name = take_text(&batch->columns[0]);
        const slice type = take_text(&batch->columns[1]);
        self->is_partitioned |= slice_starts_with(name, "# Partition Information");
        if (type.size == 0)
            continue;
        line *added = arena_new(self->model, line);
        added->folded_name = model_lower_text(self->model, name);
        /* In its results, Hive has the names of a struct's fields in lower case. */
        added->type = self->is_on_spark ? model_text(self->model, type) : model_lower_text(self->model, type);
        self->lines = lappend(self->lines, added);
    }
}

remote_table *describe_table(requester who, Oid table)
{
    StringInfoData name;
    initStringInfo(&name);
    append_table_name(&name, table);
    remote_table *self = palloc(sizeof(*self));
    *self = (remote_table){
        .who = who,
        .table = table,
        .quoted_name = name.data,
        .model = palloc(sizeof(arena)),
        .details = palloc0(sizeof(details)),
    };
    *self->model = model_arena(owner_in(CurrentMemoryContext));

    cursor *result = cursor_open(who, psprintf("DESCRIBE %s", name.data), CURSOR_IDENTIFIES_SERVER);
    self->is_on_spark = cursor_is_on_spark(result);
    for (hs2_batch *batch; (batch = cursor_fetch(result));)
        add_lines(self, batch);
    cursor_close(result);
    return self;
}

/* Spark's DESCRIBE cuts a struct short at 25 fields. An aggregate has a row even if the table has none. */
static const char *whole_type(const remote_table *self, const char *name)
{
    StringInfoData statement;
    initStringInfo(&statement);
    appendStringInfoString(&statement, "SELECT typeof(first(");
    append_identifier(&statement, name);
    appendStringInfo(&statement, ")) FROM %s WHERE false", self->quoted_name);

    cursor *result = cursor_open(self->who, statement.data, 0);
    hs2_batch *batch = cursor_fetch(result);
    require_text(batch, 1);
    const char *type = model_text(self->model, take_text(&batch->columns[0]));
    cursor_close(result);
    return type;
}

/* A partition key is described a second time. */
static bool is_repeated(const remote_table *self, const line *first)
{
    ListCell *cell;
    foreach(cell, self->lines) {
        const line *each = lfirst(cell);
        if (each != first && strcmp(each->folded_name, first->folded_name) == 0 &&
            strcmp(each->type, first->type) == 0)
            return true;
    }
    return false;
}

/* Spark's timestamp is its timestamp_ltz. A field of that name is followed by a colon. */
static const char *with_instants_named(const char *type)
{
    static const char word[] = "timestamp";
    StringInfoData out;
    initStringInfo(&out);
    for (const char *found; (found = strstr(type, word)); type = found + strlen(word)) {
        appendBinaryStringInfo(&out, type, (int)(found - type));
        appendStringInfoString(&out, strchr(",>", found[strlen(word)]) ? "timestamp_ltz" : word);
    }
    appendStringInfoString(&out, type);
    return out.data;
}

static const remote_column *parse_line(const remote_table *self, line *found, const char *name)
{
    const char *spelled = found->type;
    if (self->is_on_spark)
        spelled = with_instants_named(strstr(spelled, " more field") ? whole_type(self, name) : spelled);
    errbuf error;
    const hcs_type *type = type_parse(self->model, spelled, &error);
    if (!type)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("cannot read column \"%s\": %s", name, error.text));
    found->column =
        (remote_column){arena_text(self->model, name), type, self->is_on_spark, is_repeated(self, found)};
    return &found->column;
}

const remote_column *described_column(const remote_table *self, AttrNumber column)
{
    const char *name = remote_column_name(self->table, column);
    /* Each rescan asks again, so this must not grow the description. */
    const char *folded = text_lower(owner_in(CurrentMemoryContext), in_utf8(name));
    ListCell *cell;
    foreach(cell, self->lines) {
        line *each = lfirst(cell);
        if (strcmp(each->folded_name, folded) == 0)
            return each->column.type ? &each->column : parse_line(self, each, name);
    }
    ereport(ERROR, errcode(ERRCODE_FDW_COLUMN_NAME_NOT_FOUND),
            errmsg("column \"%s\" of foreign table \"%s\" does not exist in Hive",
                   get_attname(self->table, column, false), get_rel_name(self->table)),
            errdetail("%s has no column \"%s\".", self->quoted_name, name),
            errhint("Drop the column, or give its name in Hive with the option column_name."));
}

/* ---- The details ---- */

/* Hive visits every partition to answer this, so it is asked of a partitioned table only where it must be. */
static const details *details_of(const remote_table *self)
{
    details *found = self->details;
    if (found->are_known || self->is_on_spark)
        return found;
    cursor *result = cursor_open(self->who, psprintf("DESCRIBE FORMATTED %s", self->quoted_name), 0);
    for (hs2_batch *batch; (batch = cursor_fetch(result));) {
        require_text(batch, 3);
        for (uint32_t row = 0; row < batch->row_count; row++) {
            const slice label = take_text(&batch->columns[0]);
            const slice first = take_text(&batch->columns[1]);
            const slice second = take_text(&batch->columns[2]);
            /* Hive pads these words with spaces. */
            if (slice_starts_with(label, "Table Type:"))
                found->is_view |= slice_starts_with(first, "VIRTUAL_VIEW");
            else if (slice_starts_with(label, "SerDe Library:"))
                found->is_csv |= slice_starts_with(first, "org.apache.hadoop.hive.serde2.OpenCSVSerde");
            else if (slice_starts_with(first, "transactional "))
                found->is_transactional |=
                    slice_starts_with(second, "true") || slice_starts_with(second, "TRUE");
        }
    }
    cursor_close(result);
    found->are_known = found->knows_serde = true;
    return found;
}

/* A view that is declared with partition keys counts as a table, since its keys are known. */
bool is_view(const remote_table *self)
{
    return !self->is_partitioned && details_of(self)->is_view;
}

bool may_be_compacted_in_scan(const remote_table *self)
{
    return details_of(self)->is_view || (self->is_partitioned && details_of(self)->is_transactional);
}

/* The description of a single column comes from the serde. Hive refuses to give it for a view. */
static void ask_serde(const remote_table *self, const remote_column *column)
{
    StringInfoData statement;
    initStringInfo(&statement);
    appendStringInfo(&statement, "DESCRIBE %s ", self->quoted_name);
    append_identifier(&statement, column->name);
    cursor *result = cursor_open(self->who, statement.data, CURSOR_MAY_BE_REFUSED);
    hs2_batch *batch = cursor_fetch(result);
    if (batch) {
        require_text(batch, 2);
        self->details->is_csv = slice_starts_with(take_text(&batch->columns[1]), "string");
        self->details->knows_serde = true;
    }
    cursor_close(result);
}

bool is_secretly_string(const remote_table *self, const remote_column *column)
{
    if (self->is_on_spark || column->is_partition_key || column->type->id == HCS_TYPE_STRING)
        return false;
    if (self->is_partitioned && !self->details->knows_serde)
        ask_serde(self, column);
    return (self->details->knows_serde ? self->details : details_of(self))->is_csv;
}
