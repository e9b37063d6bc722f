#include "owner.h"

#include "base/memory.h"

/* This replaces the library's own, which ends the process. All that was allocated so far has an owner. */
_Noreturn void mem_exhausted(void)
{
    ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
    pg_unreachable();
}

void *owner_in(MemoryContext context)
{
    MemoryContextCallback *callback = MemoryContextAlloc(context, sizeof(*callback));
    *callback = (MemoryContextCallback){.func = mem_close, .arg = mem_scope(NULL)};
    MemoryContextRegisterResetCallback(context, callback);
    return callback->arg;
}
