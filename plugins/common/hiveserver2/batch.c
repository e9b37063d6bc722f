/* Finds the columns in a TRowSet, and checks all that batch.h relies on. */
#include "common/hiveserver2/session.h"

/* By the id of TColumn's one field, from 1. */
static const struct {
    thrift_type items;
    hs2_encoding encoding;
} kinds[] = {
    {THRIFT_BOOL, HS2_BOOLS},   {THRIFT_BYTE, HS2_INT8S},   {THRIFT_I16, HS2_INT16S},
    {THRIFT_I32, HS2_INT32S},   {THRIFT_I64, HS2_INT64S},   {THRIFT_DOUBLE, HS2_DOUBLES},
    {THRIFT_STRING, HS2_BYTES}, {THRIFT_STRING, HS2_BYTES},
};

static bool read_column(const thrift *column, hs2_column *out, uint32_t *row_count)
{
    const thrift *content = thrift_first(column);
    if (!content || content->id < 1 || content->id > (int)COUNT_OF(kinds))
        return false;
    const thrift_packed_list values = thrift_packed(thrift_get(content, 1));
    const thrift *nulls = thrift_get(content, 2);
    if (values.type != kinds[content->id - 1].items || !thrift_is(nulls, THRIFT_STRING))
        return false;
    *out = (hs2_column){kinds[content->id - 1].encoding, values.items, (const uint8_t *)nulls->text,
                        nulls->size};
    *row_count = values.count;
    return true;
}

bool hs2_read_batch(const void *owner, const thrift *rows, hs2_batch *batch, errbuf *error)
{
    /* Rows in either of the other two forms must not pass for the end of the result. */
    if (!thrift_is(rows, THRIFT_STRUCT) || thrift_packed(thrift_get(rows, 2)).count > 0 ||
        thrift_get(rows, 4))
        return error_set(error, "the server does not send its rows by column");
    const thrift *columns = thrift_get(rows, 3);
    *batch = (hs2_batch){.column_count = thrift_count(columns), .size = rows->raw_size};
    batch->columns = mem_array(owner, hs2_column, batch->column_count);
    for (uint32_t i = 0; i < batch->column_count; i++) {
        uint32_t row_count;
        if (!read_column(&columns->items[i], &batch->columns[i], &row_count))
            return error_set(error, "column %u of the server's rows is malformed", i + 1);
        if (i > 0 && row_count != batch->row_count)
            return error_set(error, "the columns of the server's rows differ in length");
        batch->row_count = row_count;
    }
    return true;
}
