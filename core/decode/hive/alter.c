/*
 * Finds out whether an ALTER_TABLE moved data, by comparing the table before it with the table after.
 *
 * Every alter comes through here, also those that the fold spares a decoding. So the two objects are read as
 * they lie in the record, with all their escapes, and their columns are leapt over.
 */
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "decode/readers.h"

enum {
    FIELD_START_BYTES = 64, /* hold a field's id and tag, with their escapes */
    FLAG_BYTES = 12,        /* hold :"true" likewise */
};

/* ---- The strings of JSON that is itself inside strings ---- */

typedef struct cursor {
    const char *start;
    const char *at;
    const char *end;
    size_t escapes; /* the backslashes before each of its quotes: 0, 1 or 3 */
} cursor;

static cursor cursor_on(slice text, size_t escapes)
{
    return (cursor){text.data, text.data, text.data + text.size, escapes};
}

/* Moves past the next quote of this JSON. Each level of nesting doubles a quote's backslashes and adds one,
 * so the low bits of their count tell a quote that is inside a string from one that ends the JSON. */
static bool pass_quote(cursor *self)
{
    for (const char *quote = self->at; (quote = memchr(quote, '"', (size_t)(self->end - quote))); quote++) {
        const char *first = quote;
        while (first > self->start && first[-1] == '\\')
            first--;
        const size_t low_bits = (size_t)(quote - first) & (2 * self->escapes + 1);
        if (low_bits == self->escapes) {
            self->at = quote + 1;
            return true;
        }
        if ((low_bits & self->escapes) != self->escapes)
            break;
    }
    return false;
}

static bool read_string(cursor *self, slice *out)
{
    if (!pass_quote(self))
        return false;
    const char *first = self->at;
    if (!pass_quote(self))
        return false;
    *out = (slice){first, (size_t)(self->at - first) - self->escapes - 1};
    return true;
}

static bool is_before(const cursor *self, char character)
{
    const char *at = self->at;
    while (at < self->end && *at == ' ')
        at++;
    return at < self->end && *at == character;
}

static bool pass_key(cursor *self, const char *key)
{
    slice found;
    return read_string(self, &found) && slice_equal(found, slice_of_text(key)) && is_before(self, ':');
}

/* Moves past "ID":{"TAG". It looks only around a `landmark`, a character that columns seldom have. */
static bool seek_field(cursor *self, char landmark, const char *id, const char *tag)
{
    for (const char *at = self->at; (at = memchr(at, landmark, (size_t)(self->end - at))); at++) {
        cursor probe = {self->start, at - MIN(at - self->at, 2), at + MIN(self->end - at, FIELD_START_BYTES),
                        self->escapes};
        if (pass_key(&probe, id) && pass_key(&probe, tag)) {
            self->at = probe.at;
            return true;
        }
    }
    return false;
}

/* ---- A table object ---- */

typedef enum parameter_role {
    MARKS_COMMIT,  /* a table format's own; any difference is a sign */
    COUNTS_DATA,   /* a difference is a sign if both are known */
    FOLLOWS_WRITE, /* a write may change it, but so may anything else */
} parameter_role;

enum {
    DDL_TIME
};

#define TEXT(literal)                                                                                        \
    {                                                                                                        \
        literal, sizeof(literal) - 1                                                                         \
    }
static const struct {
    slice key;
    parameter_role role;
} telling[] = {
    [DDL_TIME] = {TEXT("transient_lastDdlTime"), FOLLOWS_WRITE},
    {TEXT("metadata_location"), MARKS_COMMIT},     /* Iceberg */
    {TEXT("last_commit_time_sync"), MARKS_COMMIT}, /* Hudi */
    {TEXT("last_commit_completion_time_sync"), MARKS_COMMIT},
    {TEXT("delta.lastUpdateVersion"), MARKS_COMMIT},
    {TEXT("spark.sql.statistics.totalSize"), MARKS_COMMIT}, /* Spark removes it when it writes */
    {TEXT("numFiles"), COUNTS_DATA},
    {TEXT("numFilesErasureCoded"), COUNTS_DATA},
    {TEXT("numRows"), COUNTS_DATA},
    {TEXT("rawDataSize"), COUNTS_DATA},
    {TEXT("totalSize"), COUNTS_DATA},
    {TEXT("COLUMN_STATS_ACCURATE"), FOLLOWS_WRITE},
};

/* Its parts, in the order in which Thrift writes them. */
typedef struct table_object {
    slice head; /* the names, the owner and the columns */
    slice location;
    cursor storage; /* the rest of the storage descriptor, and the partition keys */
    slice parameters[COUNT_OF(telling)];
    unsigned long other_parameters; /* a checksum, whatever their order */
    bool is_transactional;
    cursor tail;
} table_object;

static unsigned long checksum(const char *first, const char *end)
{
    return crc32_z(0, (const Bytef *)first, (size_t)(end - first));
}

static void note_parameter(table_object *table, slice key, slice value)
{
    for (size_t i = 0; i < COUNT_OF(telling); i++)
        if (slice_equal(key, telling[i].key)) {
            table->parameters[i] = value;
            return;
        }
    table->other_parameters += checksum(key.data, value.data + value.size);
    if (slice_equal(key, (slice)TEXT("transactional")))
        table->is_transactional = value.size == 4 && strncasecmp(value.data, "true", 4) == 0;
}

/* From after "map", where :["str","str",COUNT,{ follows. */
static void read_parameters(cursor *from, table_object *table)
{
    slice key;
    slice value;
    const bool has_tags = read_string(from, &key) && read_string(from, &value);
    const char *brace = has_tags ? memchr(from->at, '{', (size_t)(from->end - from->at)) : NULL;
    if (!brace)
        return;
    from->at = brace + 1;
    while (!is_before(from, '}') && read_string(from, &key) && read_string(from, &value))
        note_parameter(table, key, value);
}

/* False if it has no parameters. Field 9 is a map only in a Table, and the location follows the columns. */
static bool read_table(cursor from, table_object *table)
{
    *table = (table_object){.storage = from};
    const bool has_parameters = seek_field(&from, '9', "9", "map");
    if (has_parameters) {
        table->storage.end = from.at;
        read_parameters(&from, table);
    }
    table->tail = from;
    if (seek_field(&table->storage, ']', "2", "str") && read_string(&table->storage, &table->location))
        table->head = (slice){from.start, (size_t)(table->location.data - from.start)};
    return has_parameters;
}

static int64_t write_id_of(const table_object *table)
{
    cursor from = table->tail;
    int64_t id;
    const char *end = seek_field(&from, '9', "19", "i64") && *from.at == ':'
                          ? memchr(from.at, '}', (size_t)(from.end - from.at))
                          : NULL;
    return end && outline_integer((slice){from.at + 1, (size_t)(end - from.at - 1)}, &id) ? id : 0;
}

/* ---- A message ---- */

typedef struct alter {
    table_object before;
    table_object after;
    bool is_truncate;
    bool has_only_names;
} alter;

static bool begins_true(const char *at, size_t size)
{
    return memmem(at, MIN(size, FLAG_BYTES), "true", 4) != NULL;
}

/* Reads a message in one pass, if it is written as Hive writes it. */
static bool skim(const message *plain, alter *out)
{
    cursor from = cursor_on(message_inside(plain), plain->is_quoted);
    for (slice name; read_string(&from, &name);) {
        const outline_key key = is_before(&from, ':') ? outline_key_named(name) : KEY_COUNT;
        if (key == KEY_TRUNCATES)
            out->is_truncate = begins_true(from.at, (size_t)(from.end - from.at));
        if (key != KEY_TABLE_BEFORE && key != KEY_TABLE_AFTER)
            continue;
        table_object *table = key == KEY_TABLE_BEFORE ? &out->before : &out->after;
        if (!pass_quote(&from) || !is_before(&from, '{') ||
            !read_table((cursor){from.at, from.at, from.end, 2 * from.escapes + 1}, table))
            return false;
        from.at = table->tail.at;
        pass_quote(&from);
    }
    return out->before.tail.at && out->after.tail.at;
}

static bool unquote_and_read_table(void *scratch, slice value, table_object *table)
{
    slice text;
    if (!json_unquote(scratch, value, &text, &(errbuf){0}))
        return false;
    read_table(cursor_on(text, 0), table);
    return true;
}

/* For a message that lacks a part, or that a relay has written anew in its own way. */
static bool open_and_read(void *scratch, const message *plain, alter *out)
{
    outline members;
    if (!message_open(scratch, plain, &members, &(errbuf){0}))
        return false;
    const slice *values = members.values;
    *out = (alter){
        .is_truncate =
            values[KEY_TRUNCATES].data && begins_true(values[KEY_TRUNCATES].data, values[KEY_TRUNCATES].size),
        .has_only_names = !values[KEY_TABLE_BEFORE].data && !values[KEY_TABLE_AFTER].data,
    };
    return !values[KEY_TABLE_BEFORE].data || !values[KEY_TABLE_AFTER].data ||
           (unquote_and_read_table(scratch, values[KEY_TABLE_BEFORE], &out->before) &&
            unquote_and_read_table(scratch, values[KEY_TABLE_AFTER], &out->after));
}

/* ---- The comparison ---- */

static bool is_known_count(slice value)
{
    return value.size > 0 && value.data[0] != '-';
}

static bool parameters_tell_of_write(const table_object *before, const table_object *after)
{
    for (size_t i = 0; i < COUNT_OF(telling); i++) {
        const slice old = before->parameters[i];
        const slice new = after->parameters[i];
        const bool is_sign = telling[i].role == MARKS_COMMIT ||
                             (telling[i].role == COUNTS_DATA && is_known_count(old) && is_known_count(new));
        if (is_sign && !slice_equal(old, new))
            return true;
    }
    return false;
}

static slice rest_of(const cursor *self)
{
    return (slice){self->at, (size_t)(self->end - self->at)};
}

/* The serde's parameters come in any order. */
static unsigned long checksum_of_strings(cursor from)
{
    unsigned long sum = 0;
    for (slice text; read_string(&from, &text);)
        sum += checksum(text.data, text.data + text.size);
    return sum;
}

/*
 * Hive alters a table after each write, and for a TOUCH. If it keeps no statistics, or the new files are as
 * large as the old, that alter changes nothing but the time, which counts in seconds. So this is a sign too.
 * The metastore puts that time on every table, so one without it was written by hand.
 */
static bool is_touch(const table_object *before, const table_object *after)
{
    return after->parameters[DDL_TIME].data && after->location.data &&
           before->other_parameters == after->other_parameters && slice_equal(before->head, after->head) &&
           (slice_equal(rest_of(&before->storage), rest_of(&after->storage)) ||
            checksum_of_strings(before->storage) == checksum_of_strings(after->storage));
}

static data_sign sign_of(const alter *seen, bool is_rename)
{
    const table_object *before = &seen->before;
    const table_object *after = &seen->after;
    /* A rename takes the directory along, with the same files. Names alone do not say what happened. */
    if (seen->is_truncate ||
        (!is_rename && (seen->has_only_names || !slice_equal(before->location, after->location))))
        return (data_sign){SIGN_MOVED};
    if (parameters_tell_of_write(before, after) || is_touch(before, after))
        return (data_sign){after->is_transactional ? SIGN_WRITTEN : SIGN_MOVED};

    /* A client that merely passes on the last write's id says nothing of that write. */
    const int64_t write_id = before->is_transactional ? write_id_of(after) : 0;
    return write_id && write_id != write_id_of(before) ? (data_sign){SIGN_ONLY_DEFINED, .write_id = write_id}
                                                       : (data_sign){SIGN_NONE};
}

data_sign decode_alter_sign(const envelope *from)
{
    if (!from->is_alter || !from->body)
        return sign_of(&(alter){.has_only_names = from->is_alter}, from->is_rename);
    AUTO_FREE void *scratch = mem_scope(NULL);
    message plain;
    alter seen = {0};
    return message_unpack(scratch, &from->body->content, &plain, &(errbuf){0}) &&
                   (skim(&plain, &seen) || open_and_read(scratch, &plain, &seen))
               ? sign_of(&seen, from->is_rename)
               : (data_sign){SIGN_NONE};
}
