/* The bytes as HiveServer2's rows. Every value of a batch that is accepted must lie within them. */
#include "fuzz.h"

#include "common/hiveserver2/session.h"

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
        for (uint32_t row = 0; row < batch.row_count; row++)
            hs2_skip_value(&batch.columns[i]);
        require(batch.columns[i].next < message->body->raw + message->body->raw_size, "a column overruns");
    }
    return 0;
}
