/* Hive takes UTF-8, whatever the database's encoding is. */
#ifndef HCATSYNC_FDW_VALUES_UTF8_H
#define HCATSYNC_FDW_VALUES_UTF8_H

#include <postgres.h>

#include <mb/pg_wchar.h>

/* From the database's encoding. It may be `text` itself, and NULL stays NULL. */
static inline const char *in_utf8(const char *text)
{
    return text ? pg_server_to_any(text, (int)strlen(text), PG_UTF8) : NULL;
}

#endif
