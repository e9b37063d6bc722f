/* The bytes as HiveServer2's rows. Every value of a batch that is accepted must lie within them. */
#include "fuzz.h"

#include "common/hiveserver2/session.h"

static void take_all(hs2_column *column, uint32_t row_count)
{
    static const size_t sizes[] = {[HS2_BOOLS] = 1,  [HS2_INT8S] = 1,  [HS2_INT16S] = 2,
                                   [HS2_INT32S] = 4, [HS2_INT64S] = 8, [HS2_DOUBLES] = 8};
    for (uint32_t row = 0; row < row_count; row++) {
        if (column->encoding == HS2_BYTES)
            hs2_take_bytes(column);
        else
            column->next += sizes[column->encoding];
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE void *scope = mem_scope(NULL);
    errbuf error;
    slice rest = {(const char *)data, size};
    const thrift_stream stream = {.pull = pull, .context = &rest, .max_bytes = 1 << 20, .packs_lists = true};
    const thrift_message *message = thrift_read_message(scope, &stream, &error);
    hs2_batch batch;
    if (!message || !hs2_read_batch(scope, message->body, &batch, &error))
        return 0;
    for (uint32_t i = 0; i < batch.column_count; i++) {
        take_all(&batch.columns[i], batch.row_count);
        require(batch.columns[i].next < message->body->raw + message->body->raw_size, "a column overruns");
    }
    return 0;
}
