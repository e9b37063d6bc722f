/* What must hold of every change that the decoder gives, whatever it was fed. */
#ifndef HCATSYNC_TESTS_FUZZ_H
#define HCATSYNC_TESTS_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/change_json.h"
#include "model/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "broken: %s\n", what);
    abort();
}

/* For a thrift_stream whose context is a slice. */
static inline size_t pull(void *context, void *data, size_t room, errbuf *error)
{
    slice *rest = context;
    const size_t size = room < rest->size ? room : rest->size;
    if (size == 0)
        return error_set(error, "the stream ended");
    memcpy(data, rest->data, size);
    *rest = (slice){rest->data + size, rest->size - size};
    return size;
}

/* Reading the JSON back also shows that all its text is UTF-8. */
static inline void require_round_trip(const void *scope, const hcs_change *change)
{
    errbuf error;
    buffer first = buffer_new(scope);
    change_to_json(&first, change);
    const json *object = json_parse(scope, first.data, first.size, &error);
    const hcs_change *copy = object ? change_from_json(scope, object, &error) : NULL;
    require(copy != NULL, error.text);
    buffer second = buffer_new(scope);
    change_to_json(&second, copy);
    require(strcmp(first.data, second.data) == 0, first.data);
}

static inline hcs_change empty_change(void)
{
    static const hcs_name name = {"a", "t"};
    return (hcs_change){.kind = HCS_CHANGE_TABLE, .name = &name};
}

static inline void require_table(const void *scope, const hcs_table *table)
{
    hcs_change change = empty_change();
    change.table = table;
    require_round_trip(scope, &change);
}

static inline void require_columns(void *scope, column_list columns)
{
    errbuf error;
    arena model = model_arena(scope);
    hcs_change change = {0};
    if (raw_table_finish(&(raw_table){.scratch = scope, .columns = columns}, &model, &change, &error))
        require_table(scope, change.table);
}

#endif
