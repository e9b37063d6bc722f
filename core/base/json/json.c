#include "base/json/json.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/arena.h"
#include "base/bounds.h"
#include "base/text.h"

enum {
    BLOCK_BYTES = 8192
};

typedef struct builder {
    json *root; /* owns the tree */
    arena memory;
    json *stack; /* each open container, followed by its items so far */
    size_t stack_size;
    size_t open[LIMIT_NESTING];
    size_t depth;
    size_t values;
    const char *key;
    errbuf *error;
} builder;

static int add(builder *self, json_type type, const char *text, size_t size)
{
    if (++self->values > LIMIT_VALUES)
        return error_set(self->error, "the JSON has more than %d values", LIMIT_VALUES);
    mem_push(self->root, self->stack, self->stack_size,
             (json){.type = type, .size = (uint32_t)size, .key = self->key, .text = text});
    self->key = NULL;
    return true;
}

static int on_null(void *self)
{
    return add(self, JSON_NULL, NULL, 0);
}

static int on_boolean(void *self, int value)
{
    return add(self, value ? JSON_TRUE : JSON_FALSE, NULL, 0);
}

static int on_number(void *context, const char *text, size_t size)
{
    builder *self = context;
    return add(self, JSON_NUMBER, arena_copy(&self->memory, text, size), size);
}

static bool check_utf8(const builder *self, const unsigned char *text, size_t size)
{
    return text_is_utf8(text, size) || text_check_utf8(text, size, self->error);
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    builder *self = context;
    return check_utf8(self, text, size) &&
           add(self, JSON_STRING, arena_copy(&self->memory, text, size), size);
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    builder *self = context;
    self->key = memchr(text, '\0', size) ? text_without_nul(self->root, text, size)
                                         : arena_copy(&self->memory, text, size);
    return check_utf8(self, text, size);
}

static int open_container(builder *self, json_type type)
{
    if (self->depth == LIMIT_NESTING)
        return error_set(self->error, "the JSON is nested more than %d deep", LIMIT_NESTING);
    self->open[self->depth++] = self->stack_size;
    return add(self, type, NULL, 0);
}

static int on_object(void *self)
{
    return open_container(self, JSON_OBJECT);
}

static int on_array(void *self)
{
    return open_container(self, JSON_ARRAY);
}

static int on_end(void *context)
{
    builder *self = context;
    const size_t first = self->open[--self->depth] + 1;
    json *container = &self->stack[first - 1];
    container->size = (uint32_t)(self->stack_size - first);
    if (container->size)
        container->items = arena_copy(&self->memory, &self->stack[first], container->size * sizeof(json));
    self->stack_size = first;
    return true;
}

bool json_finish(yajl_handle parser, int status, errbuf *error)
{
    if (status == yajl_status_ok)
        status = yajl_complete_parse(parser);
    if (status == yajl_status_error) {
        unsigned char *message = yajl_get_error(parser, 0, NULL, 0);
        const char *text = (const char *)message;
        error_set(error, "not valid JSON (%.*s)", (int)strcspn(text, "\n"), text);
        yajl_free_error(parser, message);
    }
    yajl_free(parser);
    return status == yajl_status_ok;
}

static const json *parse(const void *owner, const void *data, size_t size, bool has_comments, errbuf *error)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    builder self = {.root = mem_new(owner, json), .error = error};
    self.memory =
        (arena){.owner = self.root, .block_size = size < BLOCK_BYTES / 4 ? size * 4 + 64 : BLOCK_BYTES};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &self);
    yajl_config(parser, yajl_dont_validate_strings, 1); /* its check lets bad sequences through */
    yajl_config(parser, yajl_allow_comments, (int)has_comments);

    if (!json_finish(parser, yajl_parse(parser, data, size), error) || !self.stack) {
        mem_free(self.root);
        return NULL;
    }
    *self.root = self.stack[0];
    mem_free(self.stack);
    return self.root;
}

const json *json_parse(const void *owner, const void *data, size_t size, errbuf *error)
{
    return parse(owner, data, size, false, error);
}

const json *json_parse_commented(const void *owner, const void *data, size_t size, errbuf *error)
{
    return parse(owner, data, size, true, error);
}

bool json_is_cut_off(const void *data, size_t size)
{
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    const bool is_cut_off =
        yajl_parse(parser, data, size) == yajl_status_ok && yajl_complete_parse(parser) != yajl_status_ok;
    yajl_free(parser);
    return is_cut_off;
}

bool json_is(const json *value, json_type type)
{
    return value && value->type == type;
}

const json *json_first(const json *container)
{
    return container ? container->items : NULL;
}

const json *json_next(const json *container, const json *item)
{
    return item + 1 < container->items + container->size ? item + 1 : NULL;
}

const json *json_get(const json *object, const char *key)
{
    if (!json_is(object, JSON_OBJECT))
        return NULL;
    JSON_FOREACH(item, object)
        if (strcmp(item->key, key) == 0)
            return item;
    return NULL;
}

const char *json_text(const json *string)
{
    return json_is(string, JSON_STRING) ? string->text : NULL;
}

int64_t json_integer(const json *number, int64_t otherwise)
{
    int64_t value;
    return json_is(number, JSON_NUMBER) && text_to_integer(number->text, &value) ? value : otherwise;
}
