/* Hive's arrays, maps, structs and unions, as PostgreSQL's arrays, as jsonb, or as the text of that jsonb. */
#ifndef HCATSYNC_FDW_VALUES_NESTED_H
#define HCATSYNC_FDW_VALUES_NESTED_H

#include "converter.h"

typedef struct nested nested;

/* Sets `whole` up for the column's own type. Both it and `source` must last as long as the result. */
nested *nested_new(converter *whole, const char *column, const hcs_type *source, bool is_on_spark, Oid type,
                   int32 typmod);

Datum nested_convert(nested *self, const char *data, size_t size, bool *is_null);

#endif
