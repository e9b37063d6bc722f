/* The definition of a Trino or Presto view, with its types as Hive writes them. */
#include "decode/hive/objects.h"

#include <string.h>

bool trino_read_view(void *scratch, slice text, raw_table *out, errbuf *error)
{
    static const char opening[] = " View: ";
    const char *start = text.data ? strstr(text.data, opening) : NULL;
    const char *end = start ? strstr(start += strlen(opening), "*/") : NULL;
    buffer decoded = buffer_new(scratch);
    if (!end || !buffer_add_from_base64(&decoded, start, (size_t)(end - start)))
        return error_set(error, "the view's text is not a comment with base64 in it");
    const json *definition = json_parse(scratch, decoded.data, decoded.size, error);
    if (!definition)
        return false;
    const json *columns = json_get(definition, "columns");
    if (!json_is(columns, JSON_ARRAY))
        return error_set(error, "it has no list of columns");

    arena texts = model_arena(scratch);
    JSON_FOREACH(column, columns)
        column_list_add(scratch, &out->columns,
                        (raw_column){
                            .name = slice_of_json(json_get(column, "name")),
                            .type = sql_type_in_hive(&texts, slice_of_json(json_get(column, "type"))),
                            .comment = slice_of_json(json_get(column, "comment")),
                        });
    out->view_text = slice_of_json(json_get(definition, "originalSql"));
    out->comment = slice_of_json(json_get(definition, "comment"));
    return true;
}
