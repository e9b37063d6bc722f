/* Where the libraries that the extension shares with hcatsync meet PostgreSQL's memory contexts. */
#ifndef HCATSYNC_FDW_OWNER_H
#define HCATSYNC_FDW_OWNER_H

#include <postgres.h>

/* An owner, in the sense of base/memory.h, that is freed when `context` is reset or deleted. */
void *owner_in(MemoryContext context);

/* For work that must not raise an error, as while another is handled: without memory, it is just cut short.
 */
void without_raising(void (*work)(void *argument), void *argument);

#endif
