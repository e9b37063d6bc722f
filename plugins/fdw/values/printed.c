/* Recursive descent, led by the type. So it goes no deeper than the type does, which has a limit. */
#include "printed.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

typedef struct parser {
    const printed_reader *reader;
    char *at;
    char *end;
    printed_result result;
    bool came_through_file;
    bool is_skipping; /* what was selected of a value that is not there */
    /* Since the current LAYOUT_CHECKED or LAYOUT_PLAIN began: */
    bool saw_replacement;
    bool saw_unhashable;
} parser;

/* What read_plain() learns on the way. */
typedef struct summary {
    uint32_t hash;
    uint32_t count; /* of elements */
} summary;

static const hcs_type name_type = {.id = HCS_TYPE_STRING, .text = "string"};

static bool fail(parser *self, printed_result result)
{
    self->result = result;
    return false;
}

static void emit(const parser *self, token emitted)
{
    if (!self->is_skipping)
        self->reader->take(self->reader->context, &emitted);
}

static void emit_mark(const parser *self, token_kind kind, const hcs_type *type)
{
    emit(self, (token){.kind = kind, .type = type});
}

/* ---- Words and strings ---- */

static bool accept_text(parser *self, const char *text)
{
    const size_t size = strlen(text);
    if ((size_t)(self->end - self->at) < size || memcmp(self->at, text, size) != 0)
        return false;
    self->at += size;
    return true;
}

static bool expect(parser *self, const char *text)
{
    return accept_text(self, text) || fail(self, PRINTED_MALFORMED);
}

/* From after the backslash. Both servers write \uXXXX for control characters only. -1 if it is no escape. */
static int read_escape(parser *self)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    if (accept_text(self, "u00")) {
        if (self->end - self->at < 2 || self->at[0] < '0' || self->at[0] > '7' ||
            !isxdigit((unsigned char)self->at[1]))
            return -1;
        self->at += 2;
        return (int)strtol((char[]){self->at[-2], self->at[-1], '\0'}, NULL, 16);
    }
    const char *letter = self->at < self->end ? memchr(letters, *self->at++, sizeof(letters) - 1) : NULL;
    return letter ? meanings[letter - letters] : -1;
}

static bool read_string(parser *self, token *out)
{
    if (!expect(self, "\""))
        return false;
    char *to = self->at;
    out->text = to;
    while (self->at < self->end && *self->at != '"') {
        int character = (unsigned char)*self->at++;
        if (character == '\\' && (character = read_escape(self)) < 0)
            return fail(self, PRINTED_MALFORMED);
        *to++ = (char)character;
    }
    out->size = (size_t)(to - out->text);
    return expect(self, "\"");
}

static bool read_word(parser *self, int colons, token *out)
{
    out->text = self->at;
    while (self->at < self->end && !strchr(",]}\"", *self->at) && (*self->at != ':' || colons-- > 0))
        self->at++;
    out->size = (size_t)(self->at - out->text);
    return out->size > 0 || fail(self, PRINTED_MALFORMED);
}

/* For the C library's parsers. False if the word is too long to be a number. */
static bool copy_number(const token *word, char copy[static 32])
{
    if (word->size >= 32)
        return false;
    memcpy(copy, word->text, word->size);
    copy[word->size] = '\0';
    return true;
}

static bool read_integer(parser *self, int64_t *number)
{
    token word;
    char copy[32];
    char *after;
    if (!read_word(self, 0, &word) || !copy_number(&word, copy))
        return fail(self, PRINTED_MALFORMED);
    *number = strtoll(copy, &after, 10);
    return !*after || fail(self, PRINTED_MALFORMED);
}

/* ---- Hive's hash() ---- */

static uint32_t hash_of_bytes(uint32_t hash, const char *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + (uint32_t)(signed char)data[i];
    return hash;
}

static uint32_t fold(uint64_t bits)
{
    return (uint32_t)(bits ^ bits >> 32);
}

static uint32_t hash_of_number(uint32_t id, const char *text)
{
    if (id == HCS_TYPE_FLOAT)
        return (union {
                   float number;
                   uint32_t bits;
               }){strtof(text, NULL)}
            .bits;
    if (id == HCS_TYPE_DOUBLE)
        return fold((union {
                        double number;
                        uint64_t bits;
                    }){strtod(text, NULL)}
                        .bits);
    const uint64_t bits = (uint64_t)strtoll(text, NULL, 10);
    return id == HCS_TYPE_BIGINT ? fold(bits) : (uint32_t)bits;
}

/* Hive hashes the bytes that it has, so the hash tells a real U+FFFD from one that stands for other bytes. */
static uint32_t hash_of_scalar(parser *self, const token *scalar)
{
    const uint32_t id = scalar->type->id;
    size_t size = scalar->size;
    char copy[32];
    if (is_string(id)) {
        self->saw_replacement |= memmem(scalar->text, size, REPLACEMENT_CHARACTER, 3) != NULL;
        while (id == HCS_TYPE_CHAR && size > 0 && scalar->text[size - 1] == ' ')
            size--;
        return hash_of_bytes(id != HCS_TYPE_STRING, scalar->text, size);
    }
    if (id == HCS_TYPE_BOOLEAN)
        return size == strlen("true");
    if (id >= HCS_TYPE_TINYINT && id <= HCS_TYPE_DOUBLE && copy_number(scalar, copy))
        return hash_of_number(id, copy);
    self->saw_unhashable = true;
    return 0;
}

/* ---- A value as the server prints it when left alone ---- */

static bool read_plain(parser *self, const hcs_type *type, token_kind role, summary *out);

static bool read_scalar(parser *self, const hcs_type *type, token_kind role, summary *out)
{
    token scalar = {.kind = role, .type = type};
    const bool is_quoted = is_string(type->id) || (self->at < self->end && *self->at == '"');
    if (!(is_quoted ? read_string(self, &scalar)
                    : read_word(self, type->id == HCS_TYPE_INTERVAL_DAY_TIME ? 2 : 0, &scalar)))
        return false;
    out->hash = hash_of_scalar(self, &scalar);
    emit(self, scalar);
    return true;
}

static bool read_elements(parser *self, const hcs_type *type, summary *out)
{
    for (summary element; !accept_text(self, "]"); out->count++) {
        if ((out->count > 0 && !expect(self, ",")) ||
            !read_plain(self, type->members[0], TOKEN_SCALAR, &element))
            return false;
        out->hash = out->hash * 31 + element.hash;
    }
    return true;
}

static bool read_entries(parser *self, const hcs_type *type, summary *out)
{
    for (summary key, value; !accept_text(self, "}"); out->count++) {
        if ((out->count > 0 && !expect(self, ",")) || !read_plain(self, type->members[0], TOKEN_KEY, &key) ||
            !expect(self, ":") || !read_plain(self, type->members[1], TOKEN_SCALAR, &value))
            return false;
        out->hash += key.hash ^ value.hash;
    }
    return true;
}

static bool read_fields(parser *self, const hcs_type *type, summary *out)
{
    for (uint32_t i = 0; i < type->member_count; i++) {
        token name = {.kind = TOKEN_KEY, .type = &name_type};
        summary field;
        if ((i > 0 && !expect(self, ",")) || !read_string(self, &name) || !expect(self, ":"))
            return false;
        emit(self, name);
        if (!read_plain(self, type->members[i], TOKEN_SCALAR, &field))
            return false;
        out->hash = out->hash * 31 + field.hash;
    }
    return expect(self, "}");
}

static bool read_alternative(parser *self, const hcs_type *type, summary *out)
{
    const char *start = self->at;
    int64_t tag;
    if (!read_integer(self, &tag) || tag < 0 || tag >= type->member_count)
        return fail(self, PRINTED_MALFORMED);
    emit(self, (token){TOKEN_KEY, &name_type, LAYOUT_PLAIN, start, (size_t)(self->at - start)});
    return expect(self, ":") && read_plain(self, type->members[tag], TOKEN_SCALAR, out) && expect(self, "}");
}

static bool read_container(parser *self, const hcs_type *type, summary *out)
{
    if (!expect(self, type->id == HCS_TYPE_ARRAY ? "[" : "{"))
        return false;
    emit_mark(self, TOKEN_OPEN, type);
    const bool is_read = type->id == HCS_TYPE_ARRAY    ? read_elements(self, type, out)
                         : type->id == HCS_TYPE_MAP    ? read_entries(self, type, out)
                         : type->id == HCS_TYPE_STRUCT ? read_fields(self, type, out)
                                                       : read_alternative(self, type, out);
    if (is_read)
        emit_mark(self, TOKEN_CLOSE, type);
    return is_read;
}

static bool emit_null(parser *self, const hcs_type *type, token_kind role)
{
    if (role == TOKEN_KEY && !self->is_skipping)
        return fail(self, PRINTED_NULL_KEY);
    emit_mark(self, TOKEN_NULL, type);
    return true;
}

static bool read_plain(parser *self, const hcs_type *type, token_kind role, summary *out)
{
    *out = (summary){0};
    if (accept_text(self, "null"))
        return self->came_through_file && file_may_write_as_null(type) ? fail(self, PRINTED_AMBIGUOUS)
                                                                       : emit_null(self, type, role);
    if (!is_nested(type))
        return read_scalar(self, type, role, out);
    if (!read_container(self, type, out))
        return false;
    const bool may_have_lost_element =
        type->id == HCS_TYPE_ARRAY && out->count == 0 && file_may_write_as_nothing(type->members[0]);
    return !(self->came_through_file && may_have_lost_element) || fail(self, PRINTED_AMBIGUOUS);
}

static bool read_unchecked(parser *self, const hcs_type *type, token_kind role)
{
    self->saw_replacement = false;
    return read_plain(self, type, role, &(summary){0}) &&
           (!self->saw_replacement || fail(self, PRINTED_PERHAPS_NOT_UTF8));
}

/* ---- A value in its layout ---- */

static bool read_laid_out(parser *self, const hcs_type *type, token_kind role, uint32_t outer_count);

/* Up to the value of the next field of a struct() that the layout made. `before` is "{" or ",". */
static bool next_slot(parser *self, const char *before)
{
    return expect(self, before) && read_string(self, &(token){0}) && expect(self, ":");
}

static bool read_slot(parser *self, const hcs_type *type, token_kind role, uint32_t outer_count,
                      bool is_there)
{
    const bool was_skipping = self->is_skipping;
    self->is_skipping |= !is_there;
    const bool is_read = next_slot(self, ",") && read_laid_out(self, type, role, outer_count);
    self->is_skipping = was_skipping;
    return is_read;
}

static bool read_listed_fields(parser *self, const hcs_type *type, uint32_t outer_count)
{
    if (!next_slot(self, "{"))
        return false;
    const bool is_there = accept_text(self, "false");
    if (!is_there && !expect(self, "true"))
        return false;
    emit_mark(self, is_there ? TOKEN_OPEN : TOKEN_NULL, type);
    for (uint32_t i = 0; i < type->member_count; i++) {
        const char *name = type->member_names[i];
        if (is_there)
            emit(self, (token){TOKEN_KEY, &name_type, LAYOUT_PLAIN, name, strlen(name)});
        if (!read_slot(self, type->members[i], TOKEN_SCALAR, outer_count, is_there))
            return false;
    }
    if (is_there)
        emit_mark(self, TOKEN_CLOSE, type);
    return expect(self, "}");
}

/* The size of NULL is -1. */
static bool read_size(parser *self, int64_t *size)
{
    return next_slot(self, "{") && read_integer(self, size) && (*size >= -1 || fail(self, PRINTED_MALFORMED));
}

static bool read_unrolled(parser *self, const hcs_type *type, uint32_t outer_count)
{
    const uint32_t count = layout_unrolled_count(type, outer_count);
    const hcs_type *value = type->members[type->member_count - 1];
    int64_t size;
    if (!read_size(self, &size))
        return false;
    if (size > count)
        return fail(self, PRINTED_TOO_LONG);
    emit_mark(self, size < 0 ? TOKEN_NULL : TOKEN_OPEN, type);
    for (uint32_t i = 0; i < count; i++)
        if ((type->id == HCS_TYPE_MAP &&
             !read_slot(self, type->members[0], TOKEN_KEY, outer_count * count, i < size)) ||
            !read_slot(self, value, TOKEN_SCALAR, outer_count * count, i < size))
            return false;
    if (size >= 0)
        emit_mark(self, TOKEN_CLOSE, type);
    return expect(self, "}");
}

static bool read_entry(parser *self, const hcs_type *type)
{
    return next_slot(self, "{") && read_laid_out(self, type->members[0], TOKEN_KEY, 1) &&
           read_slot(self, type->members[1], TOKEN_SCALAR, 1, true) && expect(self, "}");
}

static bool read_transformed(parser *self, const hcs_type *type)
{
    if (accept_text(self, "null"))
        return emit_null(self, type, TOKEN_SCALAR);
    if (!expect(self, "["))
        return false;
    emit_mark(self, TOKEN_OPEN, type);
    for (const char *before = ""; !accept_text(self, "]"); before = ",")
        if (!expect(self, before) ||
            !(type->id == HCS_TYPE_MAP ? read_entry(self, type)
                                       : read_laid_out(self, type->members[0], TOKEN_SCALAR, 1)))
            return false;
    emit_mark(self, TOKEN_CLOSE, type);
    return true;
}

/* An array of one element, which a job's file has lost. It was either NULL or empty. */
static bool restore_element(parser *self, const hcs_type *type, bool was_null)
{
    const hcs_type *element = type->members[0];
    if (was_null ? file_may_write_as_null(element) : !is_string(element->id) && element->id != HCS_TYPE_MAP)
        return fail(self, PRINTED_AMBIGUOUS);
    emit_mark(self, TOKEN_OPEN, type);
    if (was_null) {
        emit_mark(self, TOKEN_NULL, element);
    } else if (is_string(element->id)) {
        emit(self, (token){TOKEN_SCALAR, element, LAYOUT_PLAIN, "", 0});
    } else {
        emit_mark(self, TOKEN_OPEN, element);
        emit_mark(self, TOKEN_CLOSE, element);
    }
    emit_mark(self, TOKEN_CLOSE, type);
    return true;
}

static bool read_checked_value(parser *self, const hcs_type *type, int64_t size, uint32_t hash)
{
    if (size < 0)
        return expect(self, "null") && emit_null(self, type, TOKEN_SCALAR);
    if (size == 1 && type->id == HCS_TYPE_ARRAY) {
        const bool was_null = accept_text(self, "null");
        if (was_null || accept_text(self, "[]"))
            return restore_element(self, type, was_null);
    }
    summary seen = {0};
    self->saw_replacement = self->saw_unhashable = false;
    if (!read_container(self, type, &seen))
        return false;
    if (seen.count != size)
        return fail(self, PRINTED_AMBIGUOUS);
    if (self->saw_replacement && seen.hash != hash)
        return fail(self, self->saw_unhashable ? PRINTED_PERHAPS_NOT_UTF8 : PRINTED_NOT_UTF8);
    return true;
}

static bool read_checked(parser *self, const hcs_type *type)
{
    int64_t size;
    int64_t hash;
    return read_size(self, &size) && next_slot(self, ",") && read_integer(self, &hash) &&
           next_slot(self, ",") && read_checked_value(self, type, size, (uint32_t)hash) && expect(self, "}");
}

static bool read_laid_out(parser *self, const hcs_type *type, token_kind role, uint32_t outer_count)
{
    token scalar = {.kind = role, .type = type, .layout = layout_of(type, self->reader->is_on_spark)};
    switch (scalar.layout) {
    case LAYOUT_PLAIN:
        return read_unchecked(self, type, role);
    case LAYOUT_FIELDS:
        return read_listed_fields(self, type, outer_count);
    case LAYOUT_CHECKED:
        return read_checked(self, type);
    case LAYOUT_UNROLLED:
        return read_unrolled(self, type, outer_count);
    case LAYOUT_ELEMENTS:
    case LAYOUT_ENTRIES:
        return read_transformed(self, type);
    case LAYOUT_BASE64:
    case LAYOUT_INSTANT:
        break;
    }
    if (accept_text(self, "null"))
        return emit_null(self, type, role);
    if (!read_string(self, &scalar))
        return false;
    emit(self, scalar);
    return true;
}

static bool read_probed(parser *self, const hcs_type *type)
{
    if (!next_slot(self, "{"))
        return false;
    self->came_through_file = accept_text(self, "[]");
    return (self->came_through_file || expect(self, "[\"\"]")) &&
           read_slot(self, type, TOKEN_SCALAR, 1, true) && expect(self, "}");
}

printed_result printed_read(const printed_reader *reader, char *text, size_t size)
{
    parser self = {.reader = reader, .at = text, .end = text + size};
    const hcs_type *type = reader->type;
    const bool is_read = layout_needs_probe(type, reader->is_on_spark)
                             ? read_probed(&self, type)
                             : read_laid_out(&self, type, TOKEN_SCALAR, 1);
    return is_read && self.at != self.end ? PRINTED_MALFORMED : self.result;
}
