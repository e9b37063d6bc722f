/* Which tables are synced: the twelve steps of docs/rules.md. Safe to use from several threads. */
#ifndef HCATSYNC_RULES_RULES_H
#define HCATSYNC_RULES_RULES_H

#include "base/error.h"

typedef struct rules rules;

typedef enum rule_list {
    RULES_SYSTEM,
    RULES_EXCLUDE,
    RULES_INCLUDE
} rule_list;

typedef struct ruling {
    bool sync;
    int step;         /* 1 to 12 */
    const char *rule; /* as the user wrote it; NULL at steps 10 and 12 */
} ruling;

/* With empty lists. Free it with mem_free(). */
rules *rules_new(const void *owner);
/* `text` holds any number of rules, apart by commas or white space. */
bool rules_add(rules *self, rule_list list, const char *text, errbuf *error);
/* Whether the include list has rules, and yet decides nothing, since all that it admits is synced anyway. */
bool rules_include_is_idle(const rules *self);
/* Advice on the first rule of `text` that is valid, but looks like a regular expression; or NULL. */
char *rules_hint(const void *owner, const char *text);

/* With no `table`, it decides whether the database is synced for its own sake, by the steps that name no
 * table. It fails only if a pattern runs past its limit, which is never taken for "no match". */
bool rules_decide(const rules *self, const char *database, const char *table, ruling *out, errbuf *error);
/* False if no table of the database can be synced, whatever its name. */
bool rules_may_admit(const rules *self, const char *database);
/* One line that is equal for equal rules. */
char *rules_describe(const void *owner, const rules *self);

#endif
