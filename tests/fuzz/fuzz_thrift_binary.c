/* The bytes as each part that a metastore sends, and as a message on a stream. */
#include "fuzz.h"

#include "decode/decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    void *scope = mem_scope(NULL);
    errbuf error;
    hcs_change change = empty_change();
    for (uint32_t format = HCS_FORMAT_TABLE; format <= HCS_FORMAT_FILE_STATUS; format++)
        decode_part(scope, &(hcs_record){.format = format, .data = data, .data_size = size}, &change, &error);
    require_round_trip(scope, &change);

    slice rest = {(const char *)data, size};
    const thrift_stream stream = {.pull = pull, .context = &rest, .max_bytes = 1 << 20};
    const thrift_message *message = thrift_read_message(scope, &stream, &error);
    THRIFT_FOREACH(field, message ? message->body : NULL)
        require(thrift_from_binary(scope, field->type, field->raw, field->raw_size, &error) != NULL,
                error.text);
    mem_free(scope);
    return 0;
}
