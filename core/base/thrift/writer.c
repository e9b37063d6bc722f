/* Writes Thrift's binary protocol. */
#include "base/thrift/thrift.h"

#include <string.h>

static void add_big_endian(buffer *out, uint64_t value, size_t size)
{
    char *bytes = buffer_reserve(out, size);
    for (size_t at = size; at-- > 0; value >>= 8)
        bytes[at] = (char)(value & 0xFF);
    buffer_resize(out, out->size + size);
}

static void add_field(buffer *out, int16_t id, thrift_type type)
{
    if (id == THRIFT_ITEM)
        return;
    add_big_endian(out, type, 1);
    add_big_endian(out, (uint64_t)id, 2);
}

void thrift_open_message(buffer *out, thrift_message_type type, const char *name, int32_t sequence)
{
    add_big_endian(out, 0x80010000U | type, 4);
    thrift_put_text(out, THRIFT_ITEM, name);
    thrift_put_integer(out, THRIFT_ITEM, THRIFT_I32, sequence);
}

void thrift_open_struct(buffer *out, int16_t id)
{
    add_field(out, id, THRIFT_STRUCT);
}

void thrift_close_struct(buffer *out)
{
    add_big_endian(out, THRIFT_STOP, 1);
}

void thrift_open_list(buffer *out, int16_t id, thrift_type items, uint32_t count)
{
    add_field(out, id, THRIFT_LIST);
    add_big_endian(out, items, 1);
    add_big_endian(out, count, 4);
}

void thrift_open_map(buffer *out, int16_t id, thrift_type keys, thrift_type values, uint32_t count)
{
    add_field(out, id, THRIFT_MAP);
    add_big_endian(out, keys, 1);
    add_big_endian(out, values, 1);
    add_big_endian(out, count, 4);
}

void thrift_put_integer(buffer *out, int16_t id, thrift_type type, int64_t value)
{
    const size_t size = type == THRIFT_I64 ? 8 : type == THRIFT_I32 ? 4 : type == THRIFT_I16 ? 2 : 1;
    add_field(out, id, type);
    add_big_endian(out, (uint64_t)value, size);
}

void thrift_put_string(buffer *out, int16_t id, const void *data, size_t size)
{
    add_field(out, id, THRIFT_STRING);
    add_big_endian(out, size, 4);
    buffer_add(out, data, size);
}

void thrift_put_text(buffer *out, int16_t id, const char *text)
{
    if (text)
        thrift_put_string(out, id, text, strlen(text));
}

void thrift_put_texts(buffer *out, int16_t id, const char *const *texts, uint32_t count)
{
    thrift_open_list(out, id, THRIFT_STRING, count);
    for (uint32_t at = 0; at < count; at++)
        thrift_put_text(out, THRIFT_ITEM, texts[at]);
}

void thrift_put_raw(buffer *out, int16_t id, const thrift *value)
{
    add_field(out, id, value->type);
    buffer_add(out, value->raw, value->raw_size);
}
