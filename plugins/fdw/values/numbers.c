/* Booleans, integers, floats and numeric. */
#include "converter.h"

#include <catalog/pg_type_d.h>
#include <common/int.h>
#include <common/shortest_dec.h>
#include <math.h>
#include <utils/fmgrprotos.h>
#include <utils/numeric.h>
#if PG_VERSION_NUM >= 160000
#include <varatt.h>
#endif

static _Noreturn void refuse_range(const converter *self)
{
    refuse_value(self, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, "It is out of range.");
}

static _Noreturn void refuse_rounding(const converter *self)
{
    refuse_value(self, ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE, "It would have to be rounded.");
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

/* A number without an exponent. It has no zeros at either end, so zero has no digits. */
typedef struct decimal {
    bool is_negative;
    const char *whole;
    int whole_size;
    const char *fraction;
    int fraction_size;
    int scale; /* the size of the fraction as it was written */
} decimal;

static bool split_decimal(const char *at, size_t size, decimal *out)
{
    const char *end = at + size;
    out->is_negative = size > 0 && *at == '-';
    at += out->is_negative;
    const char *point = skip_digits(at, end);
    out->fraction = point + (point < end && *point == '.');
    if (point == at || skip_digits(out->fraction, end) != end)
        return false;
    out->scale = (int)(end - out->fraction);
    while (at < point && *at == '0')
        at++;
    while (end > out->fraction && end[-1] == '0')
        end--;
    out->whole = at;
    out->whole_size = (int)(point - at);
    out->fraction_size = (int)(end - out->fraction);
    return true;
}

Datum boolean_from_text(converter *self, const char *data, size_t size)
{
    const bool is_true = size == 4 && pg_strncasecmp(data, "true", size) == 0;
    if (!is_true && !(size == 5 && pg_strncasecmp(data, "false", size) == 0))
        refuse_malformed(self);
    return BoolGetDatum(is_true);
}

/* ---- Integers ---- */

int64 parse_integer(const converter *self, const char *data, size_t size)
{
    decimal number;
    if (!split_decimal(data, size, &number))
        refuse_malformed(self);
    if (number.fraction_size > 0)
        refuse_rounding(self);
    const int64 sign = number.is_negative ? -1 : 1;
    int64 value = 0;
    for (int i = 0; i < number.whole_size; i++)
        if (pg_mul_s64_overflow(value, 10, &value) ||
            pg_add_s64_overflow(value, sign * (number.whole[i] - '0'), &value))
            refuse_range(self);
    return value;
}

Datum integer_from_integer(converter *self, int64 number)
{
    if (self->type == INT8OID)
        return Int64GetDatum(number);
    if (self->type == INT4OID && number == (int32)number)
        return Int32GetDatum((int32)number);
    if (number != (int16)number)
        refuse_range(self);
    return Int16GetDatum((int16)number);
}

Datum integer_from_double(converter *self, double number)
{
    if (!FLOAT8_FITS_IN_INT64(number))
        refuse_range(self);
    if (number != trunc(number))
        refuse_rounding(self);
    return integer_from_integer(self, (int64)number);
}

Datum integer_from_text(converter *self, const char *data, size_t size)
{
    return integer_from_integer(self, parse_integer(self, data, size));
}

/* ---- Floats ---- */

double parse_float(const converter *self, bool is_single, const char *data, size_t size)
{
    char *copy = pnstrdup(data, size);
    char *after;
    errno = 0;
    const double number = is_single ? strtof(copy, &after) : strtod(copy, &after);
    if (size == 0 || (size_t)(after - copy) != size)
        refuse_malformed(self);
    if (errno == ERANGE && (number == 0 || isinf(number))) /* a subnormal number sets it too */
        refuse_range(self);
    pfree(copy);
    return number;
}

/* Rounding twice goes wrong only if the double lies halfway between two floats, as 7.038531e-26 does. */
double restore_float(double sent)
{
    const uint64 surplus_bits = (UINT64CONST(1) << 29) - 1;
    uint64 bits;
    memcpy(&bits, &sent, sizeof(bits));
    if (likely((bits & surplus_bits) != surplus_bits / 2 + 1))
        return (float)sent;
    char digits[DOUBLE_SHORTEST_DECIMAL_LEN];
    double_to_shortest_decimal_buf(sent, digits);
    return strtof(digits, NULL);
}

Datum float_from_double(converter *self, double number)
{
    if (self->type == FLOAT8OID)
        return Float8GetDatum(number);
    if ((float)number != number && !isnan(number))
        refuse_rounding(self);
    return Float4GetDatum((float)number);
}

Datum float_from_integer(converter *self, int64 number)
{
    const double widened = (double)number;
    if (!FLOAT8_FITS_IN_INT64(widened) || (int64)widened != number)
        refuse_rounding(self);
    return float_from_double(self, widened);
}

Datum float_from_text(converter *self, const char *data, size_t size)
{
    return float_from_double(self, parse_float(self, self->type == FLOAT4OID, data, size));
}

/* ---- Numeric ---- */

/*
 * The short form of a numeric: a header, and digits to the base 10,000. No header of PostgreSQL's declares
 * it, but it is what tables hold, which pg_upgrade relies on. To write it is several times as fast as
 * numeric_in().
 */
enum {
    SHORT_FORM = 0x8000,
    SHORT_NEGATIVE = 0x2000,
    SHORT_SCALE_UNIT = 0x80,
    SHORT_WEIGHT_MASK = 0x7F,
    SHORT_MAX_DIGITS = 63, /* on either side of the point: the most that the scale can be */
    GROUP_DIGITS = 4,
};

/* Appends decimal digits. `filled` counts those so far, with the zeros that pad the first group. */
static int add_digits(uint16 *groups, int filled, const char *digits, int count)
{
    static const uint16 place_values[GROUP_DIGITS] = {1000, 100, 10, 1};
    for (int i = 0; i < count; i++, filled++)
        groups[filled / GROUP_DIGITS] += (uint16)((digits[i] - '0') * place_values[filled % GROUP_DIGITS]);
    return filled;
}

static Datum pack_numeric(const decimal *number, int scale)
{
    uint16 groups[2 * (SHORT_MAX_DIGITS / GROUP_DIGITS + 1)] = {0};
    const int whole_groups = (number->whole_size + GROUP_DIGITS - 1) / GROUP_DIGITS;
    int filled = whole_groups * GROUP_DIGITS - number->whole_size;
    filled = add_digits(groups, filled, number->whole, number->whole_size);
    filled = add_digits(groups, filled, number->fraction, number->fraction_size);

    int first = 0;
    int end = (filled + GROUP_DIGITS - 1) / GROUP_DIGITS;
    while (first < end && groups[first] == 0)
        first++;
    while (first < end && groups[end - 1] == 0)
        end--;
    int header = SHORT_FORM | scale * SHORT_SCALE_UNIT;
    if (first < end)
        header |=
            (number->is_negative ? SHORT_NEGATIVE : 0) | ((whole_groups - 1 - first) & SHORT_WEIGHT_MASK);

    const size_t size = VARHDRSZ + (size_t)(1 + end - first) * sizeof(uint16);
    struct varlena *packed = palloc(size);
    SET_VARSIZE(packed, size);
    uint16 *to = (uint16 *)VARDATA(packed);
    *to++ = (uint16)header;
    while (first < end)
        *to++ = groups[first++];
    return PointerGetDatum(packed);
}

/* For exponents, NaN, very long numbers, and a scale that is negative or more than the precision. */
static Datum numeric_by_input(converter *self, const char *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (data[i] <= 0 || data[i] > '~')
            refuse_malformed(self);
    const Datum exact = DirectFunctionCall3(numeric_in, CStringGetDatum(pnstrdup(data, size)),
                                            ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
    const Datum fitted = DirectFunctionCall2(numeric, exact, Int32GetDatum(self->typmod));
    if (!DatumGetBool(DirectFunctionCall2(numeric_eq, exact, fitted)))
        refuse_rounding(self);
    return fitted;
}

Datum numeric_from_text(converter *self, const char *data, size_t size)
{
    decimal number;
    if (!split_decimal(data, size, &number))
        return numeric_by_input(self, data, size);
    const bool is_bounded = self->typmod >= VARHDRSZ;
    const int scale = is_bounded ? (self->typmod - VARHDRSZ) & 0xFFFF : number.scale;
    const int precision = is_bounded ? (self->typmod - VARHDRSZ) >> 16 : NUMERIC_MAX_PRECISION;
    if (scale > SHORT_MAX_DIGITS || scale > precision || number.whole_size > SHORT_MAX_DIGITS)
        return numeric_by_input(self, data, size);
    if (number.whole_size > precision - scale)
        refuse_range(self);
    if (number.fraction_size > scale)
        refuse_rounding(self);
    return pack_numeric(&number, scale);
}
