#include "rows.h"

#include <utils/memutils.h>

#include "cursor.h"
#include "values/layout.h"
#include "values/nested.h"

/* How a column's values are taken from a batch and converted. It is chosen once. */
typedef enum route {
    ROUTE_BOOLEAN,
    ROUTE_INT8,
    ROUTE_INT16,
    ROUTE_INT32,
    ROUTE_INT64,
    ROUTE_FLOAT,
    ROUTE_DOUBLE,
    ROUTE_TEXT,
    ROUTE_PRINTED, /* text that convert_printed() has something to do for */
    ROUTE_INSTANT,
    ROUTE_NESTED,
} route;

typedef struct column_reader {
    route route;
    hs2_encoding encoding;
    bool not_null;
    nested *nested;
    converter converter;
} column_reader;

struct rows {
    MemoryContext context; /* holds all of it */
    MemoryContext row_context;
    cursor *cursor;
    hs2_batch *batch;
    uint32_t row; /* the next one of the batch */
    uint32_t row_count;
    int current; /* the column that is being converted */
    int count;
    column_reader readers[];
};

typedef struct result_type {
    uint32_t source;
    hs2_encoding encoding;
    route route;
} result_type;

static const result_type result_types[] = {
    [HS2_BOOLEAN] = {HCS_TYPE_BOOLEAN, HS2_BOOLS, ROUTE_BOOLEAN},
    [HS2_TINYINT] = {HCS_TYPE_TINYINT, HS2_INT8S, ROUTE_INT8},
    [HS2_SMALLINT] = {HCS_TYPE_SMALLINT, HS2_INT16S, ROUTE_INT16},
    [HS2_INT] = {HCS_TYPE_INT, HS2_INT32S, ROUTE_INT32},
    [HS2_BIGINT] = {HCS_TYPE_BIGINT, HS2_INT64S, ROUTE_INT64},
    [HS2_FLOAT] = {HCS_TYPE_FLOAT, HS2_DOUBLES, ROUTE_FLOAT},
    [HS2_DOUBLE] = {HCS_TYPE_DOUBLE, HS2_DOUBLES, ROUTE_DOUBLE},
    [HS2_STRING] = {HCS_TYPE_STRING, HS2_BYTES, ROUTE_TEXT},
    [HS2_TIMESTAMP] = {HCS_TYPE_TIMESTAMP, HS2_BYTES, ROUTE_TEXT},
    [HS2_BINARY] = {HCS_TYPE_BINARY, HS2_BYTES, ROUTE_TEXT},
    [HS2_ARRAY] = {HCS_TYPE_ARRAY, HS2_BYTES, ROUTE_NESTED},
    [HS2_MAP] = {HCS_TYPE_MAP, HS2_BYTES, ROUTE_NESTED},
    [HS2_STRUCT] = {HCS_TYPE_STRUCT, HS2_BYTES, ROUTE_NESTED},
    [HS2_UNION] = {HCS_TYPE_UNION, HS2_BYTES, ROUTE_NESTED},
    [HS2_USER_DEFINED] = {HCS_TYPE_UNKNOWN, HS2_BYTES, ROUTE_TEXT},
    [HS2_DECIMAL] = {HCS_TYPE_DECIMAL, HS2_BYTES, ROUTE_TEXT},
    [HS2_VOID] = {HCS_TYPE_VOID, HS2_BYTES, ROUTE_PRINTED},
    [HS2_DATE] = {HCS_TYPE_DATE, HS2_BYTES, ROUTE_TEXT},
    [HS2_VARCHAR] = {HCS_TYPE_VARCHAR, HS2_BYTES, ROUTE_TEXT},
    [HS2_CHAR] = {HCS_TYPE_CHAR, HS2_BYTES, ROUTE_PRINTED},
    [HS2_INTERVAL_YEAR_MONTH] = {HCS_TYPE_INTERVAL_YEAR_MONTH, HS2_BYTES, ROUTE_TEXT},
    [HS2_INTERVAL_DAY_TIME] = {HCS_TYPE_INTERVAL_DAY_TIME, HS2_BYTES, ROUTE_TEXT},
    [HS2_TIMESTAMP_LOCAL_ZONE] = {HCS_TYPE_TIMESTAMP_LOCAL_ZONE, HS2_BYTES, ROUTE_INSTANT},
};

/* ---- Opening ---- */

static _Noreturn void refuse_result(const char *column)
{
    ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
            errmsg("Hive sent column \"%s\" as another type than it had announced", column));
    pg_unreachable();
}

static void prepare_reader(column_reader *reader, const wanted_column *column, hs2_type sent)
{
    result_type type = result_types[(size_t)sent < lengthof(result_types) ? sent : HS2_USER_DEFINED];
    const selection_form form = selection_form_of(column);
    bool is_expected = true;
    if (form == SELECTED_AS_BYTES) {
        is_expected = sent == HS2_BINARY;
        type.source = column->remote->type->id;
        type.route = type.source == HCS_TYPE_CHAR ? ROUTE_PRINTED : ROUTE_TEXT;
    } else if (form == SELECTED_AS_INSTANT) {
        is_expected = sent == HS2_STRING;
        type = result_types[HS2_TIMESTAMP_LOCAL_ZONE];
        type.source = source_for(type.source, column->remote->is_on_spark, column->type);
    } else if (form == SELECTED_AS_NESTED) {
        is_expected = type.encoding == HS2_BYTES;
        type.route = ROUTE_NESTED;
    } else if (type.route == ROUTE_NESTED || type.route == ROUTE_INSTANT) {
        /* These were not asked for in their exact form. Mostly the types do not go together at all. */
        converter_for(column->name, type.source, column->type, column->typmod);
        is_expected = false;
    }
    if (!is_expected)
        refuse_result(column->name);

    *reader = (column_reader){.route = type.route, .encoding = type.encoding, .not_null = column->not_null};
    if (type.route == ROUTE_NESTED)
        reader->nested = nested_new(&reader->converter, column->name, column->remote->type,
                                    column->remote->is_on_spark, column->type, column->typmod);
    else
        reader->converter = converter_for(column->name, type.source, column->type, column->typmod);
}

rows *rows_open(requester who, const char *statement, int flags, const wanted_column *columns, int count)
{
    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "Hive rows", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    rows *self = palloc0(sizeof(*self) + (size_t)count * sizeof(column_reader));
    self->context = context;
    self->row_context = AllocSetContextCreate(context, "Hive row", ALLOCSET_DEFAULT_SIZES);
    self->count = count;
    self->cursor = cursor_open(who, statement, flags);
    if (count > 0 && cursor_column_count(self->cursor) != (uint32_t)count)
        ereport(
            ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
            errmsg("Hive sent %u columns where %d were asked for", cursor_column_count(self->cursor), count));
    for (int i = 0; i < count; i++)
        prepare_reader(&self->readers[i], &columns[i], cursor_column_type(self->cursor, (uint32_t)i));
    MemoryContextSwitchTo(caller);
    return self;
}

void rows_close(rows *self)
{
    cursor_close(self->cursor);
    MemoryContextDelete(self->context);
}

/* ---- Reading ---- */

static bool fetch_batch(rows *self)
{
    self->row = self->row_count = 0;
    self->batch = cursor_fetch(self->cursor);
    if (!self->batch)
        return false;
    for (int i = 0; i < self->count; i++)
        if (self->batch->columns[i].encoding != self->readers[i].encoding)
            refuse_result(self->readers[i].converter.column);
    self->row_count = self->batch->row_count;
    return true;
}

static inline Datum take_value(column_reader *reader, hs2_column *column, bool *is_null)
{
    converter *to = &reader->converter;
    hs2_bytes bytes;
    switch (reader->route) {
    case ROUTE_BOOLEAN:
        return convert_boolean(to, hs2_take_int8(column) != 0);
    case ROUTE_INT8:
        return to->from_integer(to, hs2_take_int8(column));
    case ROUTE_INT16:
        return to->from_integer(to, hs2_take_int16(column));
    case ROUTE_INT32:
        return to->from_integer(to, hs2_take_int32(column));
    case ROUTE_INT64:
        return to->from_integer(to, hs2_take_int64(column));
    case ROUTE_FLOAT:
        return to->from_double(to, restore_float(hs2_take_double(column)));
    case ROUTE_DOUBLE:
        return to->from_double(to, hs2_take_double(column));
    case ROUTE_TEXT:
        bytes = hs2_take_bytes(column);
        return to->from_text(to, bytes.data, bytes.size);
    case ROUTE_PRINTED:
        bytes = hs2_take_bytes(column);
        return convert_printed(to, bytes.data, bytes.size);
    case ROUTE_INSTANT:
        bytes = hs2_take_bytes(column);
        return convert_instant(to, bytes.data, bytes.size);
    case ROUTE_NESTED:
        bytes = hs2_take_bytes(column);
        return nested_convert(reader->nested, bytes.data, bytes.size, is_null);
    }
    pg_unreachable();
}

static inline Datum read_value(column_reader *reader, hs2_column *column, uint32_t row, bool *is_null)
{
    Datum value = (Datum)0;
    *is_null = hs2_is_null(column, row);
    if (*is_null)
        hs2_skip_value(column);
    else
        value = take_value(reader, column, is_null);
    if (unlikely(*is_null && reader->not_null))
        ereport(
            ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
            errmsg("Hive has a NULL in column \"%s\", which is declared NOT NULL", reader->converter.column));
    if (unlikely(reader->converter.domain != InvalidOid))
        check_domain(&reader->converter, value, *is_null);
    return value;
}

/* For the errors of PostgreSQL's own functions: of an encoding, an input function or a domain. */
static void name_column(void *argument)
{
    const rows *self = argument;
    errcontext("reading column \"%s\" from Hive", self->readers[self->current].converter.column);
}

bool rows_next(rows *self, const int *places, Datum *values, bool *nulls)
{
    if (self->row == self->row_count && !fetch_batch(self))
        return false;
    MemoryContextReset(self->row_context);
    MemoryContext caller = MemoryContextSwitchTo(self->row_context);
    ErrorContextCallback callback = {.previous = error_context_stack, .callback = name_column, .arg = self};
    error_context_stack = &callback;
    /* An error leaves the batch's columns out of step, but PostgreSQL resumes no scan after one. */
    for (int i = 0; i < self->count; i++) {
        const int place = places ? places[i] : i;
        self->current = i;
        values[place] = read_value(&self->readers[i], &self->batch->columns[i], self->row, &nulls[place]);
    }
    self->row++;
    error_context_stack = callback.previous;
    MemoryContextSwitchTo(caller);
    return true;
}
