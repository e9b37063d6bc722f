/*
 * Rows as HiveServer2 sends them: column by column, in Thrift's binary protocol. They are read where they
 * arrived. Their lengths have been checked, so the functions here cannot fail.
 */
#ifndef HCATSYNC_COMMON_HIVESERVER2_BATCH_H
#define HCATSYNC_COMMON_HIVESERVER2_BATCH_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The type of a column of a result, numbered as in TCLIService.thrift. A server may send another number. */
typedef enum hs2_type {
    HS2_BOOLEAN = 0,
    HS2_TINYINT = 1,
    HS2_SMALLINT = 2,
    HS2_INT = 3,
    HS2_BIGINT = 4,
    HS2_FLOAT = 5,
    HS2_DOUBLE = 6,
    HS2_STRING = 7,
    HS2_TIMESTAMP = 8,
    HS2_BINARY = 9,
    HS2_ARRAY = 10,
    HS2_MAP = 11,
    HS2_STRUCT = 12,
    HS2_UNION = 13,
    HS2_USER_DEFINED = 14,
    HS2_DECIMAL = 15,
    HS2_VOID = 16,
    HS2_DATE = 17,
    HS2_VARCHAR = 18,
    HS2_CHAR = 19,
    HS2_INTERVAL_YEAR_MONTH = 20,
    HS2_INTERVAL_DAY_TIME = 21,
    HS2_TIMESTAMP_LOCAL_ZONE = 22,
} hs2_type;

/* How a column's values are written. Every type that is no boolean or machine number comes as bytes. */
typedef enum hs2_encoding {
    HS2_BOOLS,
    HS2_INT8S,
    HS2_INT16S,
    HS2_INT32S,
    HS2_INT64S,
    HS2_DOUBLES,
    HS2_BYTES,
} hs2_encoding;

typedef struct hs2_column {
    hs2_encoding encoding;
    const uint8_t *next; /* the value that is taken next */
    const uint8_t *nulls;
    size_t nulls_size; /* it may end after the last null */
} hs2_column;

typedef struct hs2_batch {
    uint32_t row_count;
    uint32_t column_count;
    hs2_column *columns;
    size_t size; /* in bytes, as it came */
} hs2_batch;

/* No NUL follows them. */
typedef struct hs2_bytes {
    const char *data;
    uint32_t size;
} hs2_bytes;

static inline bool hs2_is_null(const hs2_column *column, uint32_t row)
{
    return row / 8 < column->nulls_size && column->nulls[row / 8] >> row % 8 & 1;
}

/* Each row has a value, also where it is null. Take them in order, with the function for the encoding. */

static inline int8_t hs2_take_int8(hs2_column *column)
{
    return (int8_t)*column->next++;
}

static inline int16_t hs2_take_int16(hs2_column *column)
{
    uint16_t word;
    memcpy(&word, column->next, sizeof(word));
    column->next += sizeof(word);
    return (int16_t)be16toh(word);
}

static inline int32_t hs2_take_int32(hs2_column *column)
{
    uint32_t word;
    memcpy(&word, column->next, sizeof(word));
    column->next += sizeof(word);
    return (int32_t)be32toh(word);
}

static inline int64_t hs2_take_int64(hs2_column *column)
{
    uint64_t word;
    memcpy(&word, column->next, sizeof(word));
    column->next += sizeof(word);
    return (int64_t)be64toh(word);
}

static inline double hs2_take_double(hs2_column *column)
{
    const int64_t bits = hs2_take_int64(column);
    double value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

static inline hs2_bytes hs2_take_bytes(hs2_column *column)
{
    const uint32_t size = (uint32_t)hs2_take_int32(column);
    column->next += size;
    return (hs2_bytes){(const char *)column->next - size, size};
}

static inline void hs2_skip_value(hs2_column *column)
{
    static const uint8_t sizes[] = {
        [HS2_BOOLS] = 1,  [HS2_INT8S] = 1,  [HS2_INT16S] = 2,
        [HS2_INT32S] = 4, [HS2_INT64S] = 8, [HS2_DOUBLES] = 8,
    };
    if (column->encoding == HS2_BYTES)
        hs2_take_bytes(column);
    else
        column->next += sizes[column->encoding];
}

#endif
