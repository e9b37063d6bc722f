/* Parses Hive's type strings, by recursive descent, and writes each back in Hive's own spelling. */
#include "model/model.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"

enum {
    MAX_CHAR = 255,
    MAX_VARCHAR = 65535,
    MAX_PRECISION = 38,
    DEFAULT_PRECISION = 10,
    FLOAT_BITS = 24, /* SQL's float(p) is a double beyond this */
    MAX_KEYWORD_BYTES = 48,
};

#define PLAIN(name, written) [HCS_TYPE_##name] = {.id = HCS_TYPE_##name, .text = (written)}
static const hcs_type plain_types[] = {
    PLAIN(VOID, "void"),
    PLAIN(BOOLEAN, "boolean"),
    PLAIN(TINYINT, "tinyint"),
    PLAIN(SMALLINT, "smallint"),
    PLAIN(INT, "int"),
    PLAIN(BIGINT, "bigint"),
    PLAIN(FLOAT, "float"),
    PLAIN(DOUBLE, "double"),
    PLAIN(STRING, "string"),
    PLAIN(BINARY, "binary"),
    PLAIN(DATE, "date"),
    PLAIN(TIMESTAMP, "timestamp"),
    PLAIN(TIMESTAMP_LOCAL_ZONE, "timestamp with local time zone"),
    PLAIN(INTERVAL_YEAR_MONTH, "interval_year_month"),
    PLAIN(INTERVAL_DAY_TIME, "interval_day_time"),
    PLAIN(VARIANT, "variant"),
    PLAIN(TIME, "time"),
};

typedef struct keyword {
    const char *text;
    size_t size;
    uint32_t id;
    bool open_ended; /* what follows it changes nothing that a target could keep */
} keyword;

#define KEYWORD(text, name, open_ended)                                                                      \
    {                                                                                                        \
        text, sizeof(text) - 1, HCS_TYPE_##name, open_ended                                                  \
    }
#define WORD(text, name) KEYWORD(text, name, false)
#define START(text, name) KEYWORD(text, name, true)
static const keyword keywords[] = {
    WORD("string", STRING),
    WORD("int", INT),
    WORD("bigint", BIGINT),
    WORD("double", DOUBLE),
    WORD("decimal", DECIMAL),
    WORD("timestamp", TIMESTAMP),
    WORD("varchar", VARCHAR),
    WORD("date", DATE),
    WORD("boolean", BOOLEAN),
    WORD("char", CHAR),
    WORD("float", FLOAT),
    WORD("smallint", SMALLINT),
    WORD("tinyint", TINYINT),
    WORD("binary", BINARY),
    WORD("array", ARRAY),
    WORD("map", MAP),
    WORD("struct", STRUCT),
    WORD("uniontype", UNION),
    WORD("void", VOID),
    WORD("variant", VARIANT),
    WORD("interval_year_month", INTERVAL_YEAR_MONTH),
    WORD("interval_day_time", INTERVAL_DAY_TIME),
    START("timestamp with local time zone", TIMESTAMP_LOCAL_ZONE),
    WORD("long", BIGINT),
    WORD("integer", INT),
    WORD("short", SMALLINT),
    WORD("byte", TINYINT),
    WORD("real", FLOAT),
    WORD("double precision", DOUBLE),
    WORD("numeric", DECIMAL),
    WORD("varbinary", BINARY),
    WORD("null", VOID),
    WORD("timestamp_ntz", TIMESTAMP),
    WORD("timestamp_ltz", TIMESTAMP_LOCAL_ZONE),
    WORD("timestamp without time zone", TIMESTAMP),
    WORD("timestamp with time zone", TIMESTAMP_LOCAL_ZONE),
    WORD("timestamptz", TIMESTAMP_LOCAL_ZONE),
    WORD("datetime", TIMESTAMP),
    WORD("datetime2", TIMESTAMP),
    WORD("time", TIME),
    WORD("time without time zone", TIME),
    WORD("bool", BOOLEAN),
    WORD("bytes", BINARY),
    WORD("dec", DECIMAL),
    WORD("character", CHAR),
    WORD("character varying", VARCHAR),
    WORD("mediumint", INT),
    WORD("tinyint unsigned", SMALLINT),
    WORD("smallint unsigned", INT),
    WORD("int unsigned", BIGINT),
    START("string collate ", STRING),
    START("interval year", INTERVAL_YEAR_MONTH),
    START("interval month", INTERVAL_YEAR_MONTH),
    START("interval day", INTERVAL_DAY_TIME),
    START("interval hour", INTERVAL_DAY_TIME),
    START("interval minute", INTERVAL_DAY_TIME),
    START("interval second", INTERVAL_DAY_TIME),
};

typedef struct parser {
    arena *model;
    const char *at;
    bool past_limit;
    errbuf *error;
} parser;

static void skip_blanks(parser *self)
{
    while (isspace((unsigned char)*self->at))
        self->at++;
}

static size_t without_trailing_blanks(const char *text, size_t size)
{
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    return size;
}

static bool accept(parser *self, char character)
{
    skip_blanks(self);
    if (*self->at != character)
        return false;
    self->at++;
    return true;
}

static const keyword *find_keyword(const char *text, size_t size)
{
    for (const keyword *word = keywords; word < keywords + COUNT_OF(keywords); word++)
        if ((word->open_ended ? size >= word->size : size == word->size) && (*text | 0x20) == *word->text &&
            strncasecmp(text, word->text, word->size) == 0)
            return word;
    return NULL;
}

static hcs_type *new_type(arena *model, uint32_t id, const char *text, size_t size)
{
    hcs_type *type = arena_new(model, hcs_type);
    type->id = id;
    type->text = arena_copy(model, text, size);
    return type;
}

/* ---- Primitives ---- */

static bool read_number(parser *self, uint32_t *number)
{
    skip_blanks(self);
    if (!isdigit((unsigned char)*self->at))
        return false;
    for (*number = 0; isdigit((unsigned char)*self->at); self->at++)
        if (*number <= MAX_VARCHAR) /* past that, all are alike */
            *number = *number * 10 + (uint32_t)(*self->at - '0');
    return true;
}

/* Decimal, char or varchar, from after its keyword. */
static const hcs_type *parse_sized(parser *self, uint32_t id)
{
    uint32_t length = id == HCS_TYPE_DECIMAL ? DEFAULT_PRECISION : id == HCS_TYPE_CHAR ? 1 : UINT32_MAX;
    uint32_t scale = 0;
    if (accept(self, '(') &&
        !(read_number(self, &length) &&
          (id != HCS_TYPE_DECIMAL || !accept(self, ',') || read_number(self, &scale)) && accept(self, ')')))
        return NULL;
    if (length == 0 || scale > length || (id == HCS_TYPE_DECIMAL && length > MAX_PRECISION))
        return NULL;
    if (length > (id == HCS_TYPE_CHAR ? MAX_CHAR : MAX_VARCHAR)) /* Spark and Trino allow more than Hive */
        return &plain_types[HCS_TYPE_STRING];

    char text[32];
    const int size = id == HCS_TYPE_DECIMAL ? snprintf(text, sizeof(text), "decimal(%u,%u)", length, scale)
                                            : snprintf(text, sizeof(text), "%s(%u)",
                                                       id == HCS_TYPE_CHAR ? "char" : "varchar", length);
    hcs_type *type = new_type(self->model, id, text, (size_t)size);
    type->length = length;
    type->scale = scale;
    return type;
}

/* Where a type with no members ends: at the first comma or angle bracket outside parentheses. */
static const char *end_of_primitive(const char *at)
{
    for (int depth = 0; *at && (depth > 0 || (*at != ',' && *at != '<' && *at != '>')); at++)
        depth += (*at == '(') - (*at == ')');
    return at;
}

/*
 * Crawlers and other engines write sizes that Hive's types lack: bigint(19,0), timestamp(3) with time zone.
 * The words around the size say which type it is.
 */
static const hcs_type *parse_without_size(const char *start, const char *end)
{
    const char *open = memchr(start, '(', (size_t)(end - start));
    const char *close = open ? open + 1 + strspn(open + 1, "0123456789, ") : NULL;
    char words[MAX_KEYWORD_BYTES];
    if (!open || *close != ')' || end - start >= (ptrdiff_t)sizeof(words))
        return NULL;
    const int size = snprintf(words, sizeof(words), "%.*s%.*s",
                              (int)without_trailing_blanks(start, (size_t)(open - start)), start,
                              (int)(end - close - 1), close + 1);
    const keyword *word = find_keyword(words, without_trailing_blanks(words, (size_t)size));
    if (!word || !plain_types[word->id].text)
        return NULL;
    char *after;
    const bool is_double =
        word->id == HCS_TYPE_FLOAT && strtol(open + 1, &after, 10) > FLOAT_BITS && after == close;
    return &plain_types[is_double ? HCS_TYPE_DOUBLE : word->id];
}

static bool is_container(uint32_t id)
{
    return id >= HCS_TYPE_ARRAY && id <= HCS_TYPE_UNION;
}

static const hcs_type *parse_primitive(parser *self, const keyword *word, const char *start)
{
    const char *end = end_of_primitive(start);
    const hcs_type *type = NULL;
    if (word && !is_container(word->id)) {
        type = plain_types[word->id].text ? &plain_types[word->id] : parse_sized(self, word->id);
        skip_blanks(self);
        if (self->at != end && !word->open_ended && strncasecmp(self->at, "collate ", 8) != 0)
            type = parse_without_size(start, end);
    }
    self->at = end;
    if (type || end == start)
        return type;
    return new_type(self->model, HCS_TYPE_UNKNOWN, start,
                    without_trailing_blanks(start, (size_t)(end - start)));
}

/* ---- Containers ---- */

void type_add_member_name(buffer *out, const char *name, size_t size)
{
    const bool is_quoted = size == 0 || strpbrk(name, "<>,:`") || strlen(name) < size ||
                           isspace((unsigned char)name[0]) || isspace((unsigned char)name[size - 1]);
    buffer_add_text(out, is_quoted ? "`" : "");
    for (const char *tick; (tick = memchr(name, '`', size));
         size -= (size_t)(tick + 1 - name), name = tick + 1) {
        buffer_add(out, name, (size_t)(tick - name));
        buffer_add_text(out, "``");
    }
    buffer_add(out, name, size);
    buffer_add_text(out, is_quoted ? "`:" : ":");
}

static const char *parse_quoted_name(parser *self)
{
    AUTO_FREE buffer name = buffer_new(self->model->owner);
    for (; *self->at && (self->at[0] != '`' || self->at[1] == '`'); self->at++) {
        self->at += *self->at == '`';
        buffer_add_char(&name, *self->at);
    }
    return accept(self, '`') ? arena_text(self->model, name.data) : NULL;
}

static const char *parse_member_name(parser *self)
{
    const char *name;
    if (accept(self, '`')) {
        name = parse_quoted_name(self);
    } else {
        const size_t size = strcspn(self->at, "<>,:");
        name = arena_copy(self->model, self->at, without_trailing_blanks(self->at, size));
        self->at += size;
    }
    return accept(self, ':') ? name : NULL;
}

static const hcs_type *parse_type(parser *self, int depth);

/* From after its "<". */
static const hcs_type *parse_container(parser *self, const keyword *word, int depth)
{
    AUTO_FREE buffer text = buffer_new(self->model->owner);
    AUTO_FREE const hcs_type **members = NULL;
    AUTO_FREE const char **names = NULL;
    uint32_t count = 0;
    uint32_t name_count = 0;
    buffer_add_text(&text, word->text);
    buffer_add_char(&text, '<');
    while (!accept(self, '>')) {
        if (count > 0 && !accept(self, ','))
            return NULL;
        buffer_add_text(&text, count ? "," : "");
        if (word->id == HCS_TYPE_STRUCT) {
            const char *name = parse_member_name(self);
            if (!name)
                return NULL;
            mem_push(self->model->owner, names, name_count, name);
            type_add_member_name(&text, name, strlen(name));
        }
        const hcs_type *member = parse_type(self, depth);
        if (!member)
            return NULL;
        mem_push(self->model->owner, members, count, member);
        buffer_add_text(&text, member->text);
    }
    buffer_add_char(&text, '>');
    if ((word->id == HCS_TYPE_ARRAY && count != 1) || (word->id == HCS_TYPE_MAP && count != 2) ||
        (word->id == HCS_TYPE_UNION && count == 0))
        return NULL;

    hcs_type *type = new_type(self->model, word->id, text.data, text.size);
    type->member_count = count;
    type->members = arena_copy(self->model, members, count * sizeof(*members));
    if (word->id == HCS_TYPE_STRUCT)
        type->member_names = arena_copy(self->model, names, count * sizeof(*names));
    return type;
}

static bool within_limits(parser *self, int depth)
{
    if (depth > LIMIT_NESTING)
        error_set(self->error, "a type is nested more than %d deep", LIMIT_NESTING);
    else if (self->model->used > LIMIT_UNPACKED_BYTES)
        error_set(self->error, "the types take more than %d MiB", LIMIT_UNPACKED_BYTES >> 20);
    else
        return true;
    self->past_limit = true;
    return false;
}

/* NULL if the text is malformed, or past a limit. */
static const hcs_type *parse_type(parser *self, int depth)
{
    if (!within_limits(self, depth))
        return NULL;
    skip_blanks(self);
    const char *start = self->at;
    self->at += strcspn(start, "(<>,");
    const keyword *word = find_keyword(start, without_trailing_blanks(start, (size_t)(self->at - start)));
    if (!word || !is_container(word->id) || !accept(self, '<'))
        return parse_primitive(self, word, start);
    const hcs_type *type = parse_container(self, word, depth + 1);
    return self->past_limit || !within_limits(self, depth) ? NULL : type;
}

const hcs_type *type_parse(arena *model, const char *text, errbuf *error)
{
    const size_t size = strlen(text);
    parser self = {.model = model, .at = text, .error = error};
    const hcs_type *type = size <= LIMIT_TYPE_BYTES ? parse_type(&self, 0) : NULL;
    if (self.past_limit)
        return NULL;
    skip_blanks(&self);
    const bool is_understood = type && !*self.at;
    if ((is_understood ? strlen(type->text) : size) > LIMIT_TYPE_BYTES) /* what we write must read back */
        return FAIL_WITH(NULL, error, "a type is longer than %d MiB", LIMIT_TYPE_BYTES >> 20);
    return is_understood ? type : new_type(model, HCS_TYPE_UNKNOWN, text, size);
}
