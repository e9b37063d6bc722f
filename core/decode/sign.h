/*
 * What a record says of a table's data, besides the change that it decodes to. Hive has no event for most
 * writes to a table without partitions: they show only in an ALTER_TABLE, or in a transaction's events.
 */
#ifndef HCATSYNC_DECODE_SIGN_H
#define HCATSYNC_DECODE_SIGN_H

#include "decode/decode.h"

typedef enum sign_kind {
    SIGN_NONE,

    /* Of an alter. */
    SIGN_MOVED,        /* the table's data has moved */
    SIGN_WRITTEN,      /* so has a transactional table's, but the write may yet have to commit */
    SIGN_ONLY_DEFINED, /* Hive 4 takes a write id for DDL too, and this one has moved nothing */

    /* Of Hive's transactions. */
    SIGN_OPENED,
    SIGN_ALLOCATED, /* a write id for the envelope's table */
    SIGN_COMMITTED,
    SIGN_ABORTED,
} sign_kind;

typedef struct data_sign {
    sign_kind kind;
    int64_t transaction; /* 0 in an alter's */
    int64_t write_id;    /* 0 if it is not known */
} data_sign;

/* Of a change of the kind HCS_CHANGE_TABLE. Damage is left for decode_change() to report. */
data_sign decode_alter_sign(const envelope *from);
/* Of an ENVELOPE_TRANSACTION: one for each transaction that it names, and then one with SIGN_NONE. */
const data_sign *decode_transaction_signs(const void *owner, const envelope *from, errbuf *error);

#endif
