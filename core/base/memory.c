#include "base/memory.h"

#include <string.h>

static void *checked(void *memory)
{
    if (!memory)
        mem_exhausted();
    return memory;
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        mem_exhausted();
    return bytes;
}

void *mem_scope(const void *owner)
{
    return checked(talloc_named_const(owner, 0, "scope"));
}

void *mem_pool(const void *owner, size_t size)
{
    return checked(talloc_pool(owner, size));
}

void *mem_move(const void *owner, const void *memory)
{
    return __extension__(void *) talloc_steal(owner, memory);
}

void mem_free(const void *memory)
{
    talloc_free((void *)memory);
}

void mem_close(void *instance)
{
    talloc_free(instance);
}

void mem_free_variable(const void *variable)
{
    void *memory;
    memcpy(&memory, variable, sizeof(memory));
    talloc_free(memory);
}

void *mem_zeroed(const void *owner, size_t count, size_t size)
{
    return checked(talloc_zero_size(owner, product(count, size)));
}

void *mem_reserve(const void *owner, void *array, size_t count, size_t size)
{
    const size_t needed = product(count, size);
    const size_t capacity = array ? talloc_get_size(array) : 0;
    if (array && needed <= capacity)
        return array;
    const size_t doubled = capacity ? capacity * 2 : size * 4;
    return checked(talloc_realloc_size(owner, array, needed > doubled ? needed : doubled));
}

char *mem_bytes(const void *owner, const void *data, size_t size)
{
    char *copy = checked(talloc_size(owner, size + 1));
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *mem_text(const void *owner, const char *text)
{
    return text ? mem_bytes(owner, text, strlen(text)) : NULL;
}

char *mem_vformat(const void *owner, const char *format, va_list arguments)
{
    return checked(talloc_vasprintf(owner, format, arguments));
}

char *mem_format(const void *owner, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vformat(owner, format, arguments);
    va_end(arguments);
    return text;
}
