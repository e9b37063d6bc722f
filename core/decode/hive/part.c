/* What a metastore's fetch() emits. */
#include "decode/decode.h"

#include "decode/hive/objects.h"

bool decode_part(const void *owner, const hcs_record *record, hcs_change *change, errbuf *error)
{
    static const uint32_t constraint_kinds[] = {
        [HCS_FORMAT_PRIMARY_KEYS] = HCS_CONSTRAINT_PRIMARY_KEY,
        [HCS_FORMAT_FOREIGN_KEYS] = HCS_CONSTRAINT_FOREIGN_KEY,
        [HCS_FORMAT_UNIQUE_CONSTRAINTS] = HCS_CONSTRAINT_UNIQUE,
        [HCS_FORMAT_NOT_NULL_CONSTRAINTS] = HCS_CONSTRAINT_NOT_NULL,
    };
    const uint32_t format = record->format;
    if (format == HCS_FORMAT_UNREADABLE)
        return error_set(error, "%s", record->problem ? record->problem : "the record is unreadable");
    if (format < HCS_FORMAT_TABLE || format > HCS_FORMAT_FIELDS || !record->data)
        return error_set(error, "a record of format %u is no part of a table", format);

    AUTO_FREE void *scratch = mem_scope(NULL);
    arena model = model_arena(owner);
    if (format == HCS_FORMAT_FILE_STATUS) {
        const json *answer = json_parse(scratch, record->data, record->data_size, error);
        return answer && grants_add_file_status(&model, answer, change, error);
    }
    const thrift_type type = format == HCS_FORMAT_TABLE ? THRIFT_STRUCT : THRIFT_LIST;
    const thrift *value = thrift_from_binary(scratch, type, record->data, record->data_size, error);
    if (!value)
        return false;
    if (format == HCS_FORMAT_TABLE)
        return table_decode(scratch, &model, value, change, error);
    if (format == HCS_FORMAT_FIELDS)
        return columns_use_fields(scratch, &model, value, change, error);
    if (format == HCS_FORMAT_PRIVILEGES)
        return grants_add_privileges(&model, value, change, error);
    return constraints_add(&model, constraint_kinds[format], value, change, error);
}
