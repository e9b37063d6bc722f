/* The input is a table's parameters: keys and values by turns, one to a line. */
#include "fuzz.h"

#include "decode/hive/objects.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    void *scope = mem_scope(NULL);
    thrift parameters = {.type = THRIFT_MAP};
    char *rest = mem_bytes(scope, data, size);
    for (const char *line; (line = strsep(&rest, "\n"));)
        mem_push(scope, parameters.items, parameters.size,
                 (thrift){.type = THRIFT_STRING, .size = (uint32_t)strlen(line), .text = line});
    parameters.size &= ~1U;

    errbuf error;
    const stored_table stored = {.parameters = &parameters, .serde = "", .input_format = ""};
    raw_table raw = {.scratch = scope};
    if (columns_find(&stored, &raw, &error))
        require_columns(scope, raw.columns);
    mem_free(scope);
    return 0;
}
