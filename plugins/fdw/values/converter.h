/* Makes Datums of one PostgreSQL type from values of one Hive type: exactly, or with an error. */
#ifndef HCATSYNC_FDW_VALUES_CONVERTER_H
#define HCATSYNC_FDW_VALUES_CONVERTER_H

#include <postgres.h>

#include <fmgr.h>
#include <hcatsync/plugin.h>

typedef struct converter converter;

/* The text is in UTF-8, unchecked, and has no NUL after it. */
typedef Datum text_parser(converter *self, const char *data, size_t size);

struct converter {
    text_parser *from_text;
    Datum (*from_integer)(converter *self, int64 number);
    Datum (*from_double)(converter *self, double number); /* a float comes widened */
    uint32_t source;                                      /* HCS_TYPE_* */
    Oid type;                                             /* never a domain */
    int32 typmod;
    const char *column; /* for messages */

    Oid domain; /* InvalidOid if there is none */
    void *domain_state;
    MemoryContext context;
    FmgrInfo *input; /* for a type that Hive has no counterpart of */
    Oid input_parameter;
};

/* What it needs later is in the current memory context. Types that do not go together are an error. */
converter converter_for(const char *column, uint32_t source, Oid type, int32 typmod);
/* Takes the type of a domain apart, and leaves the functions unset. */
converter converter_base(const char *column, uint32_t source, Oid type, int32 typmod);

/*
 * The metastore has one name for Spark's two timestamps, so the sink declares its instants as timestamp. They
 * are then read as their time in UTC. This gives the source for converter_for().
 */
uint32_t source_for(uint32_t id, bool is_on_spark, Oid type);

Datum convert_boolean(converter *self, bool value);
/* A scalar of any type as Hive prints it, or the bytes of a binary. */
Datum convert_printed(converter *self, const char *data, size_t size);
/* A timestamp with local time zone in LAYOUT_INSTANT. */
Datum convert_instant(converter *self, const char *data, size_t size);
void check_domain(converter *self, Datum value, bool is_null);

/*
 * The errors do not show the value, since it may be in a row that a view hides from whoever asks. `detail` is
 * a sentence.
 */
_Noreturn void refuse_value(const converter *self, int code, const char *detail);
_Noreturn void refuse_malformed(const converter *self);
_Noreturn void refuse_type(const converter *self, const char *hive_type);

/* Hive's name of a type, in the database's encoding and cut to fit in a message. */
const char *hive_type_name(const hcs_type *type);

/* ---- numbers.c ---- */

text_parser boolean_from_text, integer_from_text, float_from_text, numeric_from_text;
Datum integer_from_integer(converter *self, int64 number);
Datum integer_from_double(converter *self, double number);
Datum float_from_integer(converter *self, int64 number);
Datum float_from_double(converter *self, double number);
int64 parse_integer(const converter *self, const char *data, size_t size);
double parse_float(const converter *self, bool is_single, const char *data, size_t size);
/* Hive sends a float as the double that is nearest to its print. This is the float itself. */
double restore_float(double sent);

/* ---- strings.c ---- */

text_parser bytea_from_text, text_from_text, varchar_from_text, bpchar_from_text, other_from_text;

/* ---- times.c ---- */

text_parser date_from_text, timestamp_from_text, timestamptz_from_text, time_from_text, interval_from_text;

#endif
