#include "family.h"

#include <catalog/pg_type.h>

enum {
    MAX_PRECISION = 38,
};

/* A numeric that Hive has no counterpart of gets the type that Spark gives to one. */
static hcs_type assumed_decimal(int32 typmod)
{
    const uint32_t precision = (uint32_t)(typmod - VARHDRSZ) >> 16;
    const uint32_t scale = (uint32_t)(typmod - VARHDRSZ) & 0xffff;
    if (typmod < VARHDRSZ || precision > MAX_PRECISION || scale > precision)
        return (hcs_type){.id = HCS_TYPE_DECIMAL, .length = MAX_PRECISION, .scale = 18};
    return (hcs_type){.id = HCS_TYPE_DECIMAL, .length = precision, .scale = scale};
}

hcs_type assumed_type(Oid type, int32 typmod)
{
    static const struct {
        Oid type;
        uint32_t id;
    } scalars[] = {
        {BOOLOID, HCS_TYPE_BOOLEAN},
        {INT2OID, HCS_TYPE_SMALLINT},
        {INT4OID, HCS_TYPE_INT},
        {INT8OID, HCS_TYPE_BIGINT},
        {FLOAT4OID, HCS_TYPE_FLOAT},
        {FLOAT8OID, HCS_TYPE_DOUBLE},
        {TEXTOID, HCS_TYPE_STRING},
        {VARCHAROID, HCS_TYPE_VARCHAR},
        {BPCHAROID, HCS_TYPE_CHAR},
        {BYTEAOID, HCS_TYPE_BINARY},
        {DATEOID, HCS_TYPE_DATE},
        {TIMESTAMPOID, HCS_TYPE_TIMESTAMP},
        {TIMESTAMPTZOID, HCS_TYPE_TIMESTAMP_LOCAL_ZONE},
    };
    if (type == NUMERICOID)
        return assumed_decimal(typmod);
    for (size_t i = 0; i < lengthof(scalars); i++)
        if (scalars[i].type == type)
            return (hcs_type){.id = scalars[i].id};
    return (hcs_type){.id = HCS_TYPE_UNKNOWN};
}

family family_of_remote(const hcs_type *type)
{
    switch (type->id) {
    case HCS_TYPE_BOOLEAN:
        return FAMILY_BOOLEAN;
    case HCS_TYPE_TINYINT:
    case HCS_TYPE_SMALLINT:
    case HCS_TYPE_INT:
    case HCS_TYPE_BIGINT:
    case HCS_TYPE_DECIMAL:
        return FAMILY_NUMBER;
    case HCS_TYPE_DOUBLE:
        return FAMILY_DOUBLE;
    case HCS_TYPE_VOID:
    case HCS_TYPE_STRING:
    case HCS_TYPE_VARCHAR:
        return FAMILY_STRING;
    case HCS_TYPE_CHAR:
        return FAMILY_CHAR;
    case HCS_TYPE_DATE:
        return FAMILY_DATE;
    case HCS_TYPE_TIMESTAMP:
        return FAMILY_TIMESTAMP;
    default:
        return FAMILY_NONE;
    }
}

family family_of(Oid type)
{
    const hcs_type assumed = assumed_type(type, -1);
    return family_of_remote(&assumed);
}
