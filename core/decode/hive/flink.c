/*
 * Flink's schema. For any connector but Hive's own, Flink stores no columns, and keeps a parameter for each
 * property of each column: flink.schema.0.name, flink.schema.0.data-type and so on. Computed and metadata
 * columns are among them, as they are in Flink's SELECT *.
 */
#include "decode/hive/objects.h"

#include <string.h>

#include "base/map.h"

typedef struct reader {
    void *scratch;
    const map *parameters; /* a table has several for each column, so they are indexed */
    buffer key;
} reader;

static const map *index_of(void *scratch, const thrift *parameters)
{
    map *index = map_new(scratch);
    for (uint32_t at = 0; at < thrift_count(parameters); at += 2)
        if (thrift_text(&parameters->items[at]))
            map_put(index, parameters->items[at].text, &parameters->items[at + 1]);
    return index;
}

static slice property(reader *self, const char *list, uint32_t number, const char *name)
{
    buffer_resize(&self->key, 0);
    buffer_format(&self->key, "%s.%u.%s", list, number, name);
    return slice_of_thrift(map_get(self->parameters, self->key.data));
}

/* How many items the list has names for, whatever their numbers. */
static uint32_t count_names(const reader *self, const char *list)
{
    const size_t size = strlen(list);
    uint32_t count = 0;
    MAP_FOREACH(entry, self->parameters) {
        if (strncmp(entry->key, list, size) != 0 || entry->key[size] != '.')
            continue;
        const char *number = entry->key + size + 1;
        count += strcmp(number + strspn(number, "0123456789"), ".name") == 0;
    }
    return count;
}

static bool read_columns(reader *self, const char *list, column_list *out, errbuf *error)
{
    arena texts = model_arena(self->scratch);
    const uint32_t count = count_names(self, list);
    for (uint32_t at = 0; at < count; at++) {
        const slice name = property(self, list, at, "name");
        if (!name.data)
            return error_set(error, "%s is missing", self->key.data);
        slice type = property(self, list, at, "data-type");
        if (!type.data) /* before Flink 1.10 */
            type = property(self, list, at, "type");
        const raw_column column = {
            .name = name,
            .type = type.data ? sql_type_in_hive(&texts, type) : slice_of_text("unknown"),
            .comment = property(self, list, at, "comment"),
        };
        column_list_add(self->scratch, out, column);
    }
    return true;
}

bool flink_read_table(void *scratch, const thrift *parameters, table_schema *out, errbuf *error)
{
    static const char *const schemas[] = {"flink.schema", "flink.generic.table.schema",
                                          "generic.table.schema"};
    static const char keys[] = "flink.partition.keys";
    reader self = {scratch, index_of(scratch, parameters), buffer_new(scratch)};
    for (size_t at = 0; at < COUNT_OF(schemas) && out->columns.count == 0; at++)
        if (!read_columns(&self, schemas[at], &out->columns, error))
            return false;
    for (slice name; out->columns.count && (name = property(&self, keys, out->keys.count, "name")).data;)
        column_list_add(scratch, &out->keys, (raw_column){.name = name});
    return true;
}
