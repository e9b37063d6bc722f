#include "catalogs/metastore/fields.h"

#include <string.h>

#include "base/text.h"

/* What Hive 3 answers until it is told to run serdes, and Hive 4 for those that it does not know. */
static const char no_reader[] = "Storage schema reading not supported";
static const char remedy[] = "; in the metastore, set metastore.storage.schema.reader.impl to "
                             "org.apache.hadoop.hive.metastore.SerDeStorageSchemaReader";

/*
 * A serde is foreign code: its class may be missing, or it may hang on a URL, and either can cost the
 * connection. So any failure is the table's own, as long as the metastore answers another call.
 */
bool fields_fetch(catalog *self, const void *owner, const hcs_name *table, hcs_record *out, errbuf *error)
{
    buffer arguments = catalog_database_argument(self, owner, table->database);
    thrift_put_text(&arguments, 2, table->table);
    const thrift *fields;
    const rpc_result result =
        metastore_call(self->metastore, owner, "get_fields", &arguments, &fields, error);
    if (result == RPC_OK && thrift_is(fields, THRIFT_LIST)) {
        *out = (hcs_record){.format = HCS_FORMAT_FIELDS, .data = fields->raw, .data_size = fields->raw_size};
        return true;
    }
    if (result == RPC_OK)
        error_set(error, "the answer to get_fields is not a list");
    *out = (hcs_record){
        .format = HCS_FORMAT_UNREADABLE,
        .problem = mem_format(owner, "%s%s", text_printable(owner, error->text),
                              strstr(error->text, no_reader) ? remedy : ""),
    };
    return metastore_is_well(self->metastore);
}
