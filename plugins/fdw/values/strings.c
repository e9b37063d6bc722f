/* Binary, the string types, and the types that are read by their input function. */
#include "converter.h"

#include <mb/pg_wchar.h>
#include <utils/builtins.h>
#if PG_VERSION_NUM >= 160000
#include <varatt.h>
#endif

/* Whether it is the same text in every encoding: ASCII, without a NUL. */
static bool is_plain(const char *data, size_t size)
{
    const uint64 ones = UINT64CONST(0x0101010101010101);
    uint64 seen = 0; /* the top bit of a byte is set by a byte above 127, or by the borrow from a zero */
    uint64 word;
    for (; size >= sizeof(word); data += sizeof(word), size -= sizeof(word)) {
        memcpy(&word, data, sizeof(word));
        seen |= word | (word - ones);
    }
    for (; size > 0; data++, size--) {
        word = (unsigned char)*data;
        seen |= word | (word - 1);
    }
    return !(seen & ones << 7);
}

/* Gives the text in the database's encoding. It may be `data` itself. */
static const char *to_database(const converter *self, const char *data, size_t *size)
{
    if (likely(is_plain(data, *size)))
        return data;
    const size_t valid = (size_t)pg_encoding_verifymbstr(PG_UTF8, data, (int)*size);
    if (valid < *size && data[valid] == '\0')
        refuse_value(self, ERRCODE_UNTRANSLATABLE_CHARACTER, "It has a NUL character.");
    if (valid < *size)
        refuse_value(self, ERRCODE_CHARACTER_NOT_IN_REPERTOIRE, "It has bytes that are not UTF-8.");
    if (GetDatabaseEncoding() == PG_UTF8)
        return data;
    const char *converted = pg_any_to_server(data, (int)*size, PG_UTF8);
    if (converted != data)
        *size = strlen(converted);
    return converted;
}

static Datum make_varlena(const char *data, size_t size, size_t padding)
{
    struct varlena *made = palloc(VARHDRSZ + size + padding);
    SET_VARSIZE(made, VARHDRSZ + size + padding);
    memcpy(VARDATA(made), data, size);
    if (padding > 0)
        memset(VARDATA(made) + size, ' ', padding);
    return PointerGetDatum(made);
}

Datum bytea_from_text(converter *self, const char *data, size_t size)
{
    (void)self;
    return make_varlena(data, size, 0);
}

Datum text_from_text(converter *self, const char *data, size_t size)
{
    data = to_database(self, data, &size);
    return make_varlena(data, size, 0);
}

/* How many more characters the typmod allows. */
static size_t room_after(const converter *self, const char *data, size_t size)
{
    const int length = pg_mbstrlen_with_len(data, (int)size);
    if (length > self->typmod - VARHDRSZ)
        refuse_value(self, ERRCODE_STRING_DATA_RIGHT_TRUNCATION, psprintf("It has %d characters.", length));
    return (size_t)(self->typmod - VARHDRSZ - length);
}

Datum varchar_from_text(converter *self, const char *data, size_t size)
{
    data = to_database(self, data, &size);
    if (self->typmod >= VARHDRSZ && size > (size_t)(self->typmod - VARHDRSZ))
        room_after(self, data, size);
    return make_varlena(data, size, 0);
}

Datum bpchar_from_text(converter *self, const char *data, size_t size)
{
    data = to_database(self, data, &size);
    return make_varlena(data, size, self->typmod >= VARHDRSZ ? room_after(self, data, size) : 0);
}

Datum other_from_text(converter *self, const char *data, size_t size)
{
    data = to_database(self, data, &size);
    return InputFunctionCall(self->input, pnstrdup(data, size), self->input_parameter, self->typmod);
}
