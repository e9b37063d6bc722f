/* The types that PostgreSQL and Hive can compare alike. Those of one family compare with each other. */
#ifndef HCATSYNC_FDW_FAMILY_H
#define HCATSYNC_FDW_FAMILY_H

#include <postgres.h>

#include <hcatsync/plugin.h>

typedef enum family {
    FAMILY_NONE,
    FAMILY_BOOLEAN,
    FAMILY_NUMBER, /* integers and decimals */
    FAMILY_DOUBLE,
    FAMILY_STRING,
    FAMILY_CHAR, /* where trailing spaces do not count */
    FAMILY_DATE,
    FAMILY_TIMESTAMP,
} family;

/* The widest Hive type that the sink maps to a declared one. It is HCS_TYPE_UNKNOWN for all but scalars. */
hcs_type assumed_type(Oid type, int32 typmod);

family family_of_remote(const hcs_type *type);
family family_of(Oid type);

#endif
