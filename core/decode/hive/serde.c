/* What is known of serdes, so that the metastore is asked only about those that may hide their columns. */
#include "decode/hive/objects.h"

#include <string.h>

#include "base/text.h"

static const char *simple_name(const char *serde)
{
    const char *dot = strrchr(serde, '.');
    return dot ? dot + 1 : serde;
}

/* The default of metastore.serdes.using.metastore.for.schema. A view has no serde. */
bool serde_is_native(const char *serde)
{
    return text_is_any(simple_name(serde), "ParquetHiveSerDe", "OrcSerde", "LazySimpleSerDe", "",
                       "ColumnarSerDe", "LazyBinaryColumnarSerDe", "LazyBinarySerDe", "DynamicSerDe",
                       "MetadataTypedColumnsetSerDe");
}

bool serde_takes_declared_columns(const char *serde)
{
    return serde_is_native(serde) ||
           text_is_any(simple_name(serde), "AvroSerDe", "OpenCSVSerde", "JsonSerDe", "RegexSerDe",
                       "MultiDelimitSerDe", "HBaseSerDe", "HiveIcebergSerDe", "PaimonSerDe", "JdbcSerDe",
                       "KafkaSerDe");
}
