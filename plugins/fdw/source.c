#include "source.h"

#include <access/htup_details.h>
#include <catalog/pg_attribute.h>
#include <catalog/pg_type.h>
#include <utils/syscache.h>

#include "family.h"
#include "options.h"
#include "quote.h"
#include "values/converter.h"
#include "values/layout.h"

/*
 * Hive reads the key of the default partition as NULL only if that name is no value of the key's type. A
 * string reads as the name, cut to its length, and a boolean as true. When it prunes, it takes the key now
 * for that and now for NULL. These expressions have one value either way.
 */
static const char *key_value(const char *quoted, const hcs_type *type)
{
    switch (type->id) {
    case HCS_TYPE_STRING:
    case HCS_TYPE_VARCHAR:
    case HCS_TYPE_CHAR:
        return psprintf("nullif(%s, CAST('" DEFAULT_PARTITION "' AS %s))", quoted, type->text);
    case HCS_TYPE_BOOLEAN:
        return psprintf("coalesce(%s, TRUE)", quoted);
    default:
        return quoted;
    }
}

source_column source_column_at(const source *self, AttrNumber number)
{
    HeapTuple tuple = SearchSysCacheAttNum(self->table, number);
    if (!tuple)
        elog(ERROR, "cache lookup failed for attribute %d of relation %u", number, self->table);
    const FormData_pg_attribute *declared = (Form_pg_attribute)GETSTRUCT(tuple);
    source_column column = {
        .name = pstrdup(NameStr(declared->attname)),
        .type = declared->atttypid,
        .typmod = declared->atttypmod,
        .not_null = declared->attnotnull,
    };
    ReleaseSysCache(tuple);

    StringInfoData quoted;
    initStringInfo(&quoted);
    append_identifier(&quoted, remote_column_name(self->table, number));
    column.quoted = quoted.data;
    column.value = column.quoted;
    if (!self->description) {
        column.remote_type = assumed_type(column.type, column.typmod);
        return column;
    }

    const remote_column *remote = column.remote = described_column(self->description, number);
    column.remote_type = *remote->type;
    column.remote_type.id = source_for(remote->type->id, remote->is_on_spark, column.type);
    column.is_hive_key = remote->is_partition_key && !remote->is_on_spark;
    if (column.is_hive_key)
        column.value = key_value(column.quoted, remote->type);
    /* Hive would take address.city for a column of the table, if that is called address too. */
    if (is_nested(remote->type))
        column.value = psprintf(TABLE_ALIAS ".%s", column.quoted);
    /* Spark describes a Delta table's char as a string. Without its padding, it compares as a char. */
    if (remote->is_on_spark && remote->type->id == HCS_TYPE_STRING && column.type == BPCHAROID) {
        column.remote_type.id = HCS_TYPE_CHAR;
        column.value = psprintf("rtrim(%s)", column.quoted);
    }
    return column;
}

bool compares_as_declared(const source *self, const source_column *column)
{
    return family_of_remote(&column->remote_type) == family_of(column->type) &&
           !(column->remote && is_secretly_string(self->description, column->remote));
}

bool may_be_hidden_key(const source *self, const source_column *column)
{
    return column->remote && is_string(column->remote_type.id) && is_view(self->description);
}

bool tells_nulls(const source_column *column)
{
    return !is_nested(&column->remote_type);
}

bool source_value(const source *self, const Expr *value, NullableDatum *result)
{
    if (IsA(value, Const))
        *result = (NullableDatum){((const Const *)value)->constvalue, ((const Const *)value)->constisnull};
    else if (self->evaluate)
        result->value = self->evaluate(self->context, value, &result->isnull);
    else
        return false;
    return true;
}
