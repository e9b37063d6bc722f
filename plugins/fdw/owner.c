#include "owner.h"

#include <assert.h>
#include <setjmp.h>

#include "base/memory.h"

static jmp_buf *escape; /* set during without_raising() */

/* This replaces the library's own, which ends the process. All that was allocated so far has an owner. */
_Noreturn void mem_exhausted(void)
{
    if (escape)
        longjmp(*escape, 1);
    ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
    pg_unreachable();
}

/* And this the C library's, so that an assertion in the shared code fails one query, and not the backend. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __assert_fail(const char *assertion, const char *file, unsigned int line, const char *function)
{
    if (escape)
        longjmp(*escape, 1);
    elog(ERROR, "%s:%u: %s: assertion failed: %s", file, line, function, assertion);
    pg_unreachable();
}

void *owner_in(MemoryContext context)
{
    MemoryContextCallback *callback = MemoryContextAlloc(context, sizeof(*callback));
    *callback = (MemoryContextCallback){.func = mem_close, .arg = mem_scope(NULL)};
    MemoryContextRegisterResetCallback(context, callback);
    return callback->arg;
}

void without_raising(void (*work)(void *argument), void *argument)
{
    jmp_buf here;
    escape = &here;
    if (setjmp(here) == 0)
        work(argument);
    escape = NULL;
}
