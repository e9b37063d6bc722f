/* In a file of its own, so that the linker leaves it out of a program that brings another. */
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

_Noreturn void mem_exhausted(void)
{
    /* What was not acknowledged comes again after a restart, so there is nothing to save. */
    fputs("hcatsync: out of memory\n", stderr);
    _Exit(1);
}
