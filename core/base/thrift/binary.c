/* Reads in two passes. The first checks and measures, so that no stated length is ever trusted. */
#include "base/thrift/thrift.h"

#include <assert.h>
#include <endian.h>
#include <string.h>

#include "base/bounds.h"
#include "base/buffer.h"

enum {
    PULL_BYTES = 64 << 10,
    MAX_METHOD_BYTES = 256,
    STRICT_VERSION = 0x8001,
};

/* The bytes of a type's fixed part: its value, or its header. 0 for a struct, and -1 for no type. */
static int fixed_size(int type)
{
    static const int8_t sizes[UINT8_MAX + 1] = {
        [THRIFT_BOOL] = 1,   [THRIFT_BYTE] = 1,   [THRIFT_I16] = 2, [THRIFT_I32] = 4,  [THRIFT_I64] = 8,
        [THRIFT_DOUBLE] = 8, [THRIFT_STRING] = 4, [THRIFT_SET] = 5, [THRIFT_LIST] = 5, [THRIFT_MAP] = 6,
    };
    return sizes[type] || type == THRIFT_STRUCT ? sizes[type] : -1;
}

static int64_t big_endian(const uint8_t *bytes, int size)
{
    uint64_t value = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (int at = 0; at < size; at++)
        value = value << 8 | bytes[at];
    return (int64_t)value;
}

static uint32_t length_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof(word));
    return be32toh(word);
}

/* `header` is a list's: the type of its items, then their count. */
static bool can_pack(const uint8_t *header)
{
    return header[0] <= THRIFT_STRING && fixed_size(header[0]) > 0;
}

/* ---- Measuring ---- */

typedef struct measurer {
    const thrift_stream *stream; /* NULL when all the bytes are there */
    buffer pulled;
    const uint8_t *data;
    size_t at;
    size_t max_bytes;
    size_t values;
    size_t max_values;
    size_t text_bytes;
    bool packs_lists;
    bool overran; /* max_bytes */
    errbuf *error;
} measurer;

static bool pull_until(measurer *self, size_t size)
{
    while (self->pulled.size < size) {
        char *room = buffer_reserve(&self->pulled, PULL_BYTES);
        const size_t step = self->stream->pull(self->stream->context, room, PULL_BYTES, self->error);
        if (step == 0)
            return false;
        buffer_resize(&self->pulled, self->pulled.size + step);
        self->data = (const uint8_t *)self->pulled.data;
    }
    return true;
}

static bool overrun(measurer *self, size_t size)
{
    self->overran = true;
    return self->stream ? error_set(self->error, "a Thrift message is longer than the limit of %zu bytes",
                                    self->max_bytes)
                        : error_set(self->error, "the Thrift data is cut off: %zu more bytes are due at %zu",
                                    size, self->at);
}

static inline bool advance(measurer *self, size_t size)
{
    if (size > self->max_bytes - self->at)
        return overrun(self, size);
    self->at += size;
    return !self->stream || self->at <= self->pulled.size || pull_until(self, self->at);
}

static int64_t just_read(const measurer *self, int size)
{
    return big_endian(self->data + self->at - size, size);
}

/* The length of a string or a container, which ends its fixed part. */
static bool read_length(const measurer *self, size_t *length)
{
    *length = length_at(self->data + self->at - 4);
    return *length <= INT32_MAX || error_set(self->error, "the Thrift data has a negative length");
}

static bool count_values(measurer *self, size_t count)
{
    self->values += count;
    return self->values <= self->max_values ||
           error_set(self->error, "the Thrift data has more than %zu values", self->max_values);
}

static bool measure(measurer *self, int type, int depth);

static bool measure_fields(measurer *self, int depth)
{
    while (advance(self, 1)) {
        const int type = self->data[self->at - 1];
        if (type == THRIFT_STOP)
            return true;
        if (!advance(self, 2) || !count_values(self, 1) || !measure(self, type, depth))
            return false;
    }
    return false;
}

static bool measure_items(measurer *self, size_t count, size_t type_count, int depth)
{
    const size_t types_at = self->at - 4 - type_count;
    if (!count_values(self, count * type_count))
        return false;
    for (size_t item = 0; item < count * type_count; item++)
        if (!measure(self, self->data[types_at + item % type_count], depth))
            return false;
    return true;
}

static bool measure_packed(measurer *self, int type, size_t count)
{
    if (type != THRIFT_STRING)
        return advance(self, count * (size_t)fixed_size(type));
    for (size_t length; count > 0; count--)
        if (!advance(self, 4) || !read_length(self, &length) || !advance(self, length))
            return false;
    return true;
}

static bool measure(measurer *self, int type, int depth)
{
    const int size = fixed_size(type);
    if (size < 0)
        return error_set(self->error, "not Thrift's binary protocol: there is no type %d", type);
    if (!advance(self, (size_t)size))
        return false;
    if (type < THRIFT_STRING)
        return true;
    if (type != THRIFT_STRING && depth == LIMIT_NESTING)
        return error_set(self->error, "the Thrift data is nested more than %d deep", LIMIT_NESTING);
    if (type == THRIFT_STRUCT)
        return measure_fields(self, depth + 1);

    size_t length;
    if (!read_length(self, &length))
        return false;
    const uint8_t *header = self->data + self->at - size;
    if (type == THRIFT_LIST && self->packs_lists && can_pack(header))
        return measure_packed(self, header[0], length);
    if (type != THRIFT_STRING)
        return measure_items(self, length, type == THRIFT_MAP ? 2 : 1, depth + 1);
    self->text_bytes += length + 1;
    return advance(self, length);
}

/* ---- Building, from bytes that were measured ---- */

typedef struct builder {
    const uint8_t *at;
    char *text;
    /* One array serves as two: finished containers fill it from the end, and the fields of open structs,
     * whose count is not known yet, wait at its start. */
    thrift *waiting;
    thrift *placed;
    bool packs_lists;
} builder;

static thrift build(builder *self, uint8_t type);

static void build_fields(builder *self, thrift *out)
{
    thrift *first = self->waiting;
    while (*self->at != THRIFT_STOP) {
        const uint8_t *header = self->at;
        self->at += 3;
        thrift field = build(self, header[0]);
        field.id = (int16_t)big_endian(header + 1, 2);
        *self->waiting++ = field;
    }
    self->at++;
    out->size = (uint32_t)(self->waiting - first);
    self->placed -= out->size;
    out->items = memmove(self->placed, first, out->size * sizeof(thrift));
    self->waiting = first;
}

static void build_items(builder *self, thrift *out, uint32_t type_count)
{
    out->size = length_at(self->at - 4) * type_count;
    self->placed -= out->size;
    out->items = self->placed;
    for (uint32_t item = 0; item < out->size; item++)
        out->items[item] = build(self, out->raw[item % type_count]);
}

static void build_string(builder *self, thrift *out)
{
    out->size = length_at(out->raw);
    out->text = memcpy(self->text, self->at, out->size);
    self->text[out->size] = '\0';
    self->text += out->size + 1;
    self->at += out->size;
}

static void pass_over_items(builder *self, const thrift *list)
{
    const thrift_packed_list packed = thrift_packed(list);
    if (packed.type != THRIFT_STRING)
        self->at += packed.count * (size_t)fixed_size((int)packed.type);
    else
        for (uint32_t item = 0; item < packed.count; item++)
            self->at += 4 + length_at(self->at);
}

static thrift build(builder *self, uint8_t type)
{
    thrift value = {.type = type, .raw = self->at};
    self->at += fixed_size(type);
    if (type == THRIFT_STRING)
        build_string(self, &value);
    else if (type == THRIFT_STRUCT)
        build_fields(self, &value);
    else if (type == THRIFT_LIST && self->packs_lists && can_pack(value.raw))
        pass_over_items(self, &value);
    else if (type > THRIFT_STRUCT)
        build_items(self, &value, type == THRIFT_MAP ? 2 : 1);
    else if (type != THRIFT_DOUBLE)
        value.integer = big_endian(value.raw, fixed_size(type));
    value.raw_size = (size_t)(self->at - value.raw);
    return value;
}

static const thrift *build_tree(const void *owner, const measurer *measured, thrift_type type, size_t start)
{
    const size_t count = 1 + measured->values;
    thrift *root = mem_reserve(owner, NULL, count * sizeof(thrift) + measured->text_bytes, 1);
    builder self = {measured->data + start, (char *)(root + count), root + 1, root + count,
                    measured->packs_lists};
    *root = build(&self, (uint8_t)type);
    assert(self.placed == root + 1); /* the two passes agree */
    return root;
}

/* ---- Values and messages ---- */

static bool ends_here(const measurer *self, size_t size)
{
    return self->at == size || error_set(self->error, "%zu bytes follow the Thrift value", size - self->at);
}

const thrift *thrift_from_binary(const void *owner, thrift_type type, const void *data, size_t size,
                                 errbuf *error)
{
    measurer self = {.data = data, .max_bytes = size, .max_values = LIMIT_VALUES, .error = error};
    return measure(&self, (int)type, 0) && ends_here(&self, size) ? build_tree(owner, &self, type, 0) : NULL;
}

thrift_packed_list thrift_packed(const thrift *list)
{
    if (!thrift_is(list, THRIFT_LIST))
        return (thrift_packed_list){THRIFT_STOP};
    return (thrift_packed_list){list->raw[0], (uint32_t)big_endian(list->raw + 1, 4), list->raw + 5};
}

static bool read_header(measurer *self, thrift_message *message)
{
    if (!advance(self, 4))
        return false;
    const uint32_t word = (uint32_t)just_read(self, 4);
    message->type = word & 0xFF;
    if (word >> 16 != STRICT_VERSION || message->type < THRIFT_CALL || message->type > THRIFT_ONEWAY)
        return error_set(self->error, "not a message of Thrift's binary protocol: it starts with %08x", word);
    if (!advance(self, 4))
        return false;
    const uint32_t size = (uint32_t)just_read(self, 4);
    if (size > MAX_METHOD_BYTES)
        return error_set(self->error, "a Thrift method's name is longer than %d bytes", MAX_METHOD_BYTES);
    if (!advance(self, size + 4))
        return false;
    message->name = mem_bytes(message, self->data + 8, size);
    message->sequence = (int32_t)just_read(self, 4);
    return true;
}

const thrift_message *thrift_read_message(const void *owner, const thrift_stream *stream, errbuf *error)
{
    thrift_message *message = mem_new(owner, thrift_message);
    measurer self = {
        .stream = stream,
        .pulled = buffer_new(message),
        .max_bytes = stream->max_bytes,
        .max_values = stream->max_values ? stream->max_values : LIMIT_VALUES,
        .packs_lists = stream->packs_lists,
        .error = error,
    };
    self.data = (const uint8_t *)self.pulled.data;
    const bool has_header = read_header(&self, message);
    const size_t start = self.at;
    if (!has_header || !measure(&self, THRIFT_STRUCT, 0) || !ends_here(&self, self.pulled.size)) {
        if (stream->too_large && (self.overran || self.values > self.max_values))
            *stream->too_large = true;
        mem_free(message);
        return NULL;
    }
    message->body = build_tree(message, &self, THRIFT_STRUCT, start);
    return message;
}
