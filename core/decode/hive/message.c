#include "decode/hive/message.h"

#include <string.h>
#include <zlib.h>

#include "base/bounds.h"
#include "base/text.h"

enum {
    MAX_KEY_BYTES = 32,
    PEEK_BYTES = 384,  /* of JSON: the server, the principal and the names, when they are not long */
    PEEK_BASE64 = 768, /* enough for that, after the tables of a deflate block */
    INFLATE_STEP = 16 << 10,
    GZIP_HEADER = 16, /* added to the window's bits */
};

/* ---- Keys ---- */

/* In lower case, without underscores, and padded with NULs, so that one memcmp() compares a key. */
typedef struct key_name {
    char text[MAX_KEY_BYTES];
    outline_key key;
} key_name;

static const key_name key_names[] = {
    {"eventid", KEY_EVENT_ID},
    {"eventtime", KEY_EVENT_TIME},
    {"eventtype", KEY_EVENT_TYPE},
    {"dbname", KEY_DATABASE_NAME},
    {"tablename", KEY_TABLE_NAME},
    {"message", KEY_MESSAGE},
    {"messageformat", KEY_MESSAGE_FORMAT},
    {"catname", KEY_CATALOG_NAME},
    {"tblname", KEY_TABLE_NAME},
    {"serviceprincipal", KEY_SERVICE_PRINCIPAL},
    {"timestamp", KEY_TIMESTAMP},
    {"db", KEY_DB},
    {"table", KEY_TABLE},
    {"tableobjjson", KEY_TABLE_OBJECT},
    {"tableobjbeforejson", KEY_TABLE_BEFORE},
    {"tableobjafterjson", KEY_TABLE_AFTER},
    {"istruncateop", KEY_TRUNCATES},
    {"txnid", KEY_TRANSACTIONS},
    {"txnids", KEY_TRANSACTIONS},
    {"fromtxnid", KEY_TRANSACTIONS},
    {"txnidlist", KEY_TRANSACTIONS},
    {"writeidlist", KEY_WRITE_IDS},
    {"dbobjafterjson", KEY_DATABASE_AFTER},
    {"files", KEY_FILES},
    {"partitions", KEY_MOVED_DATA},
    {"keyvalues", KEY_MOVED_DATA},
    {"partkeyvals", KEY_MOVED_DATA},
    {"replace", KEY_MOVED_DATA},
    {"refreshevent", KEY_MOVED_DATA},
    {"primarykeylistjson", KEY_PRIMARY_KEYS},
    {"foreignkeylistjson", KEY_FOREIGN_KEYS},
    {"uniqueconstraintlistjson", KEY_UNIQUE_CONSTRAINTS},
    {"notnullconstraintlistjson", KEY_NOT_NULL_CONSTRAINTS},
    {"constraintname", KEY_CONSTRAINT_NAME},
    {"olddbname", KEY_OLD_DATABASE},
    {"olddatabasename", KEY_OLD_DATABASE},
    {"oldtablename", KEY_OLD_TABLE},
    {"tablelocation", KEY_LOCATION},
    {"oldtablelocation", KEY_OLD_LOCATION},
    {"defaultconstraintlistjson", KEY_OTHER_OBJECT},
    {"checkconstraintlistjson", KEY_OTHER_OBJECT},
    {"functionobjjson", KEY_OTHER_OBJECT},
    {"functionname", KEY_OTHER_OBJECT},
    {"indexobjjson", KEY_OTHER_OBJECT},
    {"afterindexobjjson", KEY_OTHER_OBJECT},
    {"indexname", KEY_OTHER_OBJECT},
    {"colstatsjson", KEY_OTHER_OBJECT},
    {"colname", KEY_OTHER_OBJECT},
};

outline_key outline_key_named(slice key)
{
    char plain[MAX_KEY_BYTES] = "";
    if (key.size > sizeof(plain))
        return KEY_COUNT;
    for (size_t at = 0, size = 0; at < key.size; at++)
        if (key.data[at] != '_')
            plain[size++] = (char)(key.data[at] | 0x20);
    for (const key_name *name = key_names; name < key_names + COUNT_OF(key_names); name++)
        if (memcmp(name->text, plain, sizeof(plain)) == 0)
            return name->key;
    return KEY_COUNT;
}

static slice *slot_for(void *members, slice name)
{
    const outline_key key = outline_key_named(name);
    return key == KEY_COUNT ? NULL : &((outline *)members)->values[key];
}

bool outline_read(slice text, outline *out, errbuf *error)
{
    *out = (outline){0};
    return json_outline(text, slot_for, out, error);
}

bool outline_text(void *scratch, slice value, const char *what, slice *out, errbuf *error)
{
    *out = (slice){0};
    if (value.data && value.data[0] != '"')
        return error_set(error, "the %s is not text", what);
    return json_unquote(scratch, value, out, error) || error_wrap(error, "the %s", what);
}

bool outline_integer(slice value, int64_t *number)
{
    char text[MAX_NUMBER_BYTES];
    if (value.size == 0 || value.size >= sizeof(text))
        return false;
    const size_t quote = value.size > 1 && value.data[0] == '"';
    memcpy(text, value.data + quote, value.size - 2 * quote);
    text[value.size - 2 * quote] = '\0';
    return text_to_integer(text, number) && *number >= 0;
}

bool slice_is_word(slice text, const char *word)
{
    return text.data && strlen(word) == text.size && strncasecmp(text.data, word, text.size) == 0;
}

/* ---- Messages ---- */

static slice first_bytes(slice text, size_t size)
{
    return (slice){text.data, text.size < size ? text.size : size};
}

slice message_inside(const message *self)
{
    return self->is_quoted ? (slice){self->bytes.data + 1, self->bytes.size - 2} : self->bytes;
}

static bool is_packed(const message *self)
{
    const slice text = message_inside(self);
    return slice_starts_with(text, "H4sI") || (self->says_gzip && !slice_starts_with(text, "{"));
}

/* Stops at `limit` bytes, and then returns Z_OK. */
static int inflate_some(buffer *out, const buffer *packed, size_t limit)
{
    z_stream stream = {.next_in = (Bytef *)packed->data, .avail_in = (uInt)packed->size};
    if (inflateInit2(&stream, MAX_WBITS + GZIP_HEADER) != Z_OK)
        mem_exhausted();
    int status = Z_OK;
    while (status == Z_OK && out->size < limit) {
        const size_t step = limit - out->size < INFLATE_STEP ? limit - out->size : INFLATE_STEP;
        stream.next_out = (Bytef *)buffer_reserve(out, step);
        stream.avail_out = (uInt)step;
        status = inflate(&stream, Z_NO_FLUSH);
        buffer_resize(out, out->size + step - stream.avail_out);
    }
    inflateEnd(&stream);
    return status;
}

static bool unpack(void *scratch, slice *text, errbuf *error)
{
    AUTO_FREE buffer packed = buffer_new(scratch);
    if (!buffer_add_from_base64(&packed, text->data, text->size))
        return error_set(error, "its gzip is cut off, or is not in base64");
    buffer plain = buffer_new(scratch);
    const int status = inflate_some(&plain, &packed, (size_t)LIMIT_UNPACKED_BYTES + 1);
    if (plain.size > LIMIT_UNPACKED_BYTES)
        return error_set(error, "its gzip unpacks to more than the limit of %d MiB",
                         LIMIT_UNPACKED_BYTES >> 20);
    *text = (slice){plain.data, plain.size};
    return status == Z_STREAM_END ||
           error_set(error, "its gzip is %s", status == Z_BUF_ERROR ? "cut off" : "damaged");
}

bool message_unpack(void *scratch, const message *self, message *out, errbuf *error)
{
    *out = is_packed(self) ? (message){self->bytes} : *self;
    return !is_packed(self) ||
           ((!self->is_quoted || json_unquote(scratch, self->bytes, &out->bytes, error)) &&
            unpack(scratch, &out->bytes, error));
}

bool message_open(void *scratch, const message *self, outline *out, errbuf *error)
{
    message plain;
    return (message_unpack(scratch, self, &plain, error) &&
            (!plain.is_quoted || json_unquote(scratch, plain.bytes, &plain.bytes, error)) &&
            outline_read(plain.bytes, out, error)) ||
           error_wrap(error, "the message");
}

static slice unpack_start(void *scratch, slice text)
{
    const slice start = first_bytes(text, PEEK_BASE64);
    buffer packed = buffer_new(scratch);
    buffer plain = buffer_new(scratch);
    if (buffer_add_from_base64(&packed, start.data, start.size))
        inflate_some(&plain, &packed, PEEK_BYTES);
    return (slice){plain.data, plain.size};
}

bool message_peek(void *scratch, const message *self, outline *out)
{
    static const char key[] = "\"tableObj";
    const bool packed = is_packed(self);
    const slice start =
        packed ? unpack_start(scratch, message_inside(self)) : first_bytes(self->bytes, PEEK_BYTES);
    const char *found = memmem(start.data, start.size, key, strlen(key));
    if (!found)
        return false;

    /* Ends the object there. If that was not a key after all, the result is not JSON. */
    const bool is_quoted = self->is_quoted && !packed;
    buffer head = buffer_new(scratch);
    buffer_add(&head, start.data, (size_t)(found + 1 - start.data));
    buffer_add_text(&head, is_quoted ? "\\\":0}\"" : "\":0}");
    errbuf unused;
    return message_open(scratch, &(message){{head.data, head.size}, .is_quoted = is_quoted}, out, &unused);
}

bool message_lists_no_partitions(const message *self)
{
    /* Inside a table object, quotes have more backslashes before them, so nothing there can match. */
    const char *key = self->is_quoted ? "\"partitions\\\":" : "\"partitions\":";
    const char *found = is_packed(self) ? NULL : memmem(self->bytes.data, self->bytes.size, key, strlen(key));
    if (!found)
        return false;
    const char *value = found + strlen(key);
    const slice rest = {value, self->bytes.size - (size_t)(value - self->bytes.data)};
    return slice_starts_with(rest, "[]") || slice_starts_with(rest, " []");
}
