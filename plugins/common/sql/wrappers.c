#include "common/sql/wrappers.h"

#include "base/text.h"

/* PostgreSQL's catalog tells none of this, so we go by the names. */
static const sql_wrapper wrappers[] = {
    {SQL_OWN_WRAPPER,
     SQL_WRAPPER_READS_BY_NAME | SQL_WRAPPER_MAPS_COLUMNS | SQL_WRAPPER_CAN_DETACH |
         SQL_WRAPPER_NEEDS_MAPPING | SQL_WRAPPER_CAN_BE_TRIED,
     {{"database", "{database}"}, {"table", "{table}"}}},
    {"hdfs_fdw",
     SQL_WRAPPER_NEEDS_SAME_NAMES | SQL_WRAPPER_HAS_FEW_TYPES | SQL_WRAPPER_NEEDS_MAPPING,
     {{"dbname", "{database}"}, {"table_name", "{table}"}}},
    {"hive_pxf_fdw", SQL_WRAPPER_NEEDS_MAPPING, {{"resource", "{database}.{table}"}}},
    {"pxf_fdw", SQL_WRAPPER_NEEDS_MAPPING, {{"resource", "{database}.{table}"}}},
    {"*_pxf_fdw", SQL_WRAPPER_NEEDS_MAPPING}, /* PXF has one for each kind of storage */
    {"jdbc_fdw", SQL_WRAPPER_NEEDS_MAPPING},
    {"mongo_fdw", SQL_WRAPPER_NEEDS_MAPPING},
    {"mysql_fdw", SQL_WRAPPER_NEEDS_MAPPING},
    {"odbc_fdw", SQL_WRAPPER_NEEDS_MAPPING},
    {"oracle_fdw", SQL_WRAPPER_NEEDS_MAPPING},
    {"postgres_fdw", SQL_WRAPPER_NEEDS_MAPPING},
    {"tds_fdw", SQL_WRAPPER_NEEDS_MAPPING},
};

const sql_wrapper *sql_wrapper_named(const char *name)
{
    static const sql_wrapper unknown = {0};
    for (const sql_wrapper *each = wrappers; name && each < wrappers + COUNT_OF(wrappers); each++)
        if (*each->name == '*' ? text_ends_with(name, each->name + 1) : text_equal(name, each->name))
            return each;
    return &unknown;
}

const sql_wrapper *sql_wrapper_of(const sql_settings *settings, const sql_object *table)
{
    const bool is_in_place = table->server && text_equal(table->server, settings->server);
    return sql_wrapper_named(is_in_place ? settings->wrapper : table->wrapper);
}

bool sql_wrapper_has(const sql_settings *settings, const sql_object *table, uint32_t capability)
{
    return sql_wrapper_of(settings, table)->capabilities & capability;
}
