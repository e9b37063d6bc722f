/* Allocation on talloc's tree of owners. None of it fails: without memory, it does not return. */
#ifndef HCATSYNC_BASE_MEMORY_H
#define HCATSYNC_BASE_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <talloc.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define VPRINTF_LIKE(format_at) __attribute__((format(printf, format_at, 0)))

/* Zeroed. */
#define mem_new(owner, type) ((type *)mem_zeroed(owner, 1, sizeof(type)))
#define mem_array(owner, type, count) ((type *)mem_zeroed(owner, count, sizeof(type)))

/* Appends to `array`, which starts as NULL and grows by doubling. Evaluates its arguments twice. */
#define mem_push(owner, array, count, ...)                                                                   \
    do {                                                                                                     \
        (array) = mem_reserve(owner, (void *)(array), (size_t)(count) + 1, sizeof(*(array)));                \
        (array)[count] = (__VA_ARGS__);                                                                      \
        (count)++;                                                                                           \
    } while (0)

/*
 * Before a local pointer or buffer: frees it on every way out of its block, after a `return` has worked out
 * its value. Its owner must last until then.
 */
#define AUTO_FREE __attribute__((cleanup(mem_free_variable)))
void mem_free_variable(const void *variable);

/* Ends the process. PostgreSQL's extension has its own, which raises an error. */
_Noreturn void mem_exhausted(void);

/* An owner with nothing in it yet. */
void *mem_scope(const void *owner) __attribute__((returns_nonnull));
/* An owner for many small things that go together; the first `size` bytes cost one malloc. */
void *mem_pool(const void *owner, size_t size) __attribute__((returns_nonnull));
/* Gives `memory` (or NULL) to another owner, and returns it. */
void *mem_move(const void *owner, const void *memory);
void mem_free(const void *memory);
/* The same, with the type of a plugin's close(). */
void mem_close(void *instance);

void *mem_zeroed(const void *owner, size_t count, size_t size) __attribute__((returns_nonnull));
void *mem_reserve(const void *owner, void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* A copy of `size` bytes, with a NUL after them. */
char *mem_bytes(const void *owner, const void *data, size_t size) __attribute__((returns_nonnull));
/* NULL stays NULL. */
char *mem_text(const void *owner, const char *text);
char *mem_format(const void *owner, const char *format, ...) PRINTF_LIKE(2) __attribute__((returns_nonnull));
char *mem_vformat(const void *owner, const char *format, va_list arguments) VPRINTF_LIKE(2)
    __attribute__((returns_nonnull));

#endif
