#include "source.h"

#include <access/htup_details.h>
#include <catalog/pg_attribute.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>

#include "family.h"
#include "options.h"
#include "quote.h"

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
    column.remote = self->description ? described_column(self->description, number) : NULL;
    column.remote_type = column.remote ? *column.remote->type : assumed_type(column.type, column.typmod);
    return column;
}

bool compares_as_declared(const source_column *column)
{
    return family_of_remote(&column->remote_type) == family_of(column->type);
}

void report_mismatch(const source *self, const source_column *column)
{
    ereport(ERROR, errcode(ERRCODE_FDW_INVALID_DATA_TYPE),
            errmsg("column \"%s\" of foreign table \"%s\" has type %s, but in Hive it has type %s",
                   column->name, get_rel_name(self->table),
                   format_type_with_typemod(column->type, column->typmod), column->remote_type.text),
            errdetail("Hive would compute the aggregate by the rules of its own type."),
            errhint("Sync the table again, or change the type of the column."));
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
