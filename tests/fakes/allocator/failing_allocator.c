/*
 * A stand-in for a machine that runs out of memory. A backend that loads it before the extension gets these
 * functions in place of talloc's. SQL can make them fail, and count what has been allocated.
 */
#include <postgres.h>

#include <dlfcn.h>
#include <fmgr.h>
#include <talloc.h>

PG_MODULE_MAGIC;

static int successes_left = -1; /* without end */

static bool succeeds(void)
{
    if (successes_left > 0) {
        successes_left--;
        return true;
    }
    return successes_left < 0;
}

#define REAL(function) (__extension__(__typeof__(&(function))) dlsym(RTLD_NEXT, #function))

void *talloc_named_const(const void *context, size_t size, const char *name)
{
    return succeeds() ? REAL(talloc_named_const)(context, size, name) : NULL;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): they are talloc's names */
void *_talloc_zero(const void *ctx, size_t size, const char *name)
{
    return succeeds() ? REAL(_talloc_zero)(ctx, size, name) : NULL;
}

void *_talloc_realloc(const void *context, void *ptr, size_t size, const char *name)
{
    return succeeds() ? REAL(_talloc_realloc)(context, ptr, size, name) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* After this many more allocations, all fail. A negative number ends that. */
PG_FUNCTION_INFO_V1(fail_after);
Datum fail_after(PG_FUNCTION_ARGS)
{
    successes_left = PG_GETARG_INT32(0);
    PG_RETURN_VOID();
}

/* Of those that were allocated since its first call. */
PG_FUNCTION_INFO_V1(blocks_in_use);
Datum blocks_in_use(PG_FUNCTION_ARGS)
{
    (void)fcinfo;
    talloc_enable_null_tracking_no_autofree();
    PG_RETURN_INT64((int64)talloc_total_blocks(NULL));
}
