#include "quote.h"

#include "options.h"

/*
 * Hive and Spark replace ${NAME} anywhere in a statement, also in quotes, and have no escape for it. The
 * brace that closes it may come later in the statement, so the opening is enough to refuse a name.
 */
void append_identifier(StringInfo out, const char *name)
{
    if (strstr(name, "${"))
        ereport(ERROR, errcode(ERRCODE_INVALID_NAME), errmsg("the name \"%s\" cannot be sent to Hive", name),
                errdetail("Hive takes \"${\" for the start of a variable, even in a quoted name."),
                errhint("Give it another name in Hive."));
    appendStringInfoChar(out, '`');
    for (; *name; name++) {
        if (*name == '`')
            appendStringInfoChar(out, '`');
        appendStringInfoChar(out, *name);
    }
    appendStringInfoChar(out, '`');
}

void append_table_name(StringInfo out, Oid table)
{
    append_identifier(out, remote_database_name(table));
    appendStringInfoChar(out, '.');
    append_identifier(out, remote_table_name(table));
}
