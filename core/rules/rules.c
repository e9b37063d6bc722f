#include "rules/rules.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/pattern.h"
#include "base/text.h"

#define RULE_SEPARATORS ", \t\r\n"

/* ---- One rule: SCHEMA or SCHEMA.TABLE, where each part is a name, wildcards or (an expression) ---- */

typedef struct rule {
    const char *text; /* as the user wrote it */
    bool names_table;
    bool is_catch_all;       /* `*`, `*.*`, or the same as regular expressions */
    const pattern *database; /* NULL if the rule is a plain name */
    const pattern *table;    /* likewise, and if it names no table */
} rule;

/* How far it is to the first of `stops` that stands outside parentheses, or to the end. */
static size_t span_until(const char *text, const char *stops, bool *balanced)
{
    size_t depth = 0;
    const char *at = text;
    while (*at && (depth > 0 || !strchr(stops, *at))) {
        if (*at == '(')
            depth++;
        else if (*at == ')' && depth > 0)
            depth--;
        at += depth > 0 ? pattern_atom_size(at) : 1;
    }
    *balanced = depth == 0;
    return (size_t)(at - text);
}

static bool is_regex(const char *part)
{
    return part[0] == '(' && text_ends_with(part, ")");
}

static bool matches_anything(const char *part)
{
    return !part[strspn(part, "*")] ||
           text_is_any(part, "(.*)", "(.+)", "(.*?)", "(^.*$)", "(^.+$)", "(^.*)", "(.*$)");
}

/* Taken literally, each of these would quietly match no table. */
static bool check_part(const char *part, errbuf *error)
{
    if (!*part)
        return error_set(error,
                         "a name is missing beside the dot; write SCHEMA or SCHEMA.TABLE, with * for any");
    if (is_regex(part))
        return true;
    if (strpbrk(part, "()[]{}|^$+\\"))
        return error_set(error,
                         "a regular expression must be the whole schema or table part, in parentheses, "
                         "as in sales.(t[0-9]+)");
    if (strpbrk(part, "\"'`") || strstr(part, "\u201C") || strstr(part, "\u2018"))
        return error_set(error, "quotes are no part of a name; leave them out");
    if (strchr(part, '%'))
        return error_set(error, "%% is no wildcard here; write * for any characters and ? for one");
    if (strchr(part, ';') || strstr(part, "\u00A0"))
        return error_set(error, "rules stand apart by commas or plain spaces; put one between them");
    if (text_equal(part, "-"))
        return error_set(error, "a dash is no name; indent the items of a list alike, each on its own line");
    return true;
}

static const pattern *compile_part(const void *owner, const char *part, errbuf *error)
{
    return (is_regex(part) ? pattern_from_regex : pattern_from_wildcards)(owner, part, error);
}

static bool read_parts(rule *self, errbuf *error)
{
    bool balanced;
    const size_t size = span_until(self->text, ".", &balanced);
    const char *database = mem_bytes(self, self->text, size);
    const char *table = self->text[size] ? self->text + size + 1 : NULL;
    if (table && table[span_until(table, ".", &balanced)])
        return error_set(error,
                         "it has more than one dot; write SCHEMA.TABLE, or put a regular expression in "
                         "parentheses, as in sales.(t.*)");
    if (!balanced)
        return error_set(error, "a parenthesis is not closed; add the missing )");
    if (!check_part(database, error) || (table && !check_part(table, error)))
        return false;

    self->names_table = table != NULL;
    self->is_catch_all = matches_anything(database) && (!table || matches_anything(table));
    if (!strpbrk(self->text, "*?("))
        return true;
    self->database = compile_part(self, database, error);
    self->table = self->database && table ? compile_part(self, table, error) : NULL;
    return table ? self->table != NULL : self->database != NULL;
}

/* ---- The lists, and the steps that consult them ---- */

typedef enum rule_kind {
    TABLE_NAME,
    TABLE_PATTERN,
    SCHEMA_NAME,
    SCHEMA_PATTERN,
    CATCH_ALL, /* in the exclude list only */
    KIND_COUNT
} rule_kind;

enum {
    LIST_COUNT = RULES_INCLUDE + 1,
    STEP_INCLUDED_SCHEMA_PATTERN = 9,
    STEP_DEFAULT_SCHEMA = 10,
    STEP_OTHERWISE = 12
};

struct rules {
    map *sets[LIST_COUNT][KIND_COUNT]; /* of rules: a name under its lower case, a pattern under its text */
    map *schemas_of_included_tables;
};

typedef struct step {
    int number;
    rule_list list;
    rule_kind kind;
} step;

/* Steps 10 and 12 consult no list. */
static const step STEPS[] = {
    {1, RULES_SYSTEM, SCHEMA_NAME},     {1, RULES_SYSTEM, SCHEMA_PATTERN}, {2, RULES_EXCLUDE, TABLE_NAME},
    {3, RULES_INCLUDE, TABLE_NAME},     {4, RULES_EXCLUDE, TABLE_PATTERN}, {5, RULES_INCLUDE, TABLE_PATTERN},
    {6, RULES_EXCLUDE, SCHEMA_NAME},    {7, RULES_INCLUDE, SCHEMA_NAME},   {8, RULES_EXCLUDE, SCHEMA_PATTERN},
    {9, RULES_INCLUDE, SCHEMA_PATTERN}, {11, RULES_EXCLUDE, CATCH_ALL},
};

/* In lower case. */
typedef struct subject {
    const char *database; /* it owns what is made while deciding */
    const char *table;    /* NULL for a database */
} subject;

rules *rules_new(const void *owner)
{
    rules *self = mem_new(owner, rules);
    for (size_t list = 0; list < LIST_COUNT; list++)
        for (size_t kind = 0; kind < KIND_COUNT; kind++)
            self->sets[list][kind] = map_new(self);
    self->schemas_of_included_tables = map_new(self);
    return self;
}

static rule_kind kind_of(const rule *item, rule_list list)
{
    if (item->is_catch_all && list == RULES_EXCLUDE)
        return CATCH_ALL;
    if (item->names_table)
        return item->database ? TABLE_PATTERN : TABLE_NAME;
    return item->database ? SCHEMA_PATTERN : SCHEMA_NAME;
}

static void keep(rules *self, rule_list list, const rule *item)
{
    const rule_kind kind = kind_of(item, list);
    AUTO_FREE char *key = item->database ? mem_text(self, item->text) : text_lower(self, item->text);
    if (map_has(self->sets[list][kind], key))
        mem_free(item);
    else
        map_put(self->sets[list][kind], key, (void *)item);
    if (list == RULES_INCLUDE && kind == TABLE_NAME) {
        key[strcspn(key, ".")] = '\0';
        map_put(self->schemas_of_included_tables, key, NULL);
    }
}

bool rules_add(rules *self, rule_list list, const char *text, errbuf *error)
{
    while (*(text += strspn(text, RULE_SEPARATORS))) {
        bool balanced;
        rule *item = mem_new(self, rule);
        item->text = mem_bytes(item, text, span_until(text, RULE_SEPARATORS, &balanced));
        if (!read_parts(item, error))
            return error_wrap(error, "in the rule %.200s", item->text);
        if (list == RULES_SYSTEM && item->names_table)
            return error_set(error, "%.200s names tables, but this list holds schemas; put it under exclude",
                             item->text);
        text += strlen(item->text);
        keep(self, list, item);
    }
    return true;
}

static bool find_pattern(const map *patterns, const subject *name, const rule **found, errbuf *error)
{
    MAP_FOREACH(entry, patterns) {
        const rule *item = entry->value;
        bool matches;
        if (!pattern_match(item->database, name->database, &matches, error) ||
            (matches && item->table && !pattern_match(item->table, name->table, &matches, error)))
            return false;
        if (matches) {
            *found = item;
            break;
        }
    }
    return true;
}

static bool try_step(const rules *self, const step *at, const subject *name, const rule **found,
                     errbuf *error)
{
    const map *set = self->sets[at->list][at->kind];
    *found = NULL;
    if (map_count(set) == 0 || (!name->table && (at->kind == TABLE_NAME || at->kind == TABLE_PATTERN)))
        return true;

    if (at->kind == TABLE_NAME)
        *found = map_get(set, mem_format(name->database, "%s.%s", name->database, name->table));
    else if (at->kind == SCHEMA_NAME)
        *found = map_get(set, name->database);
    else if (at->kind == CATCH_ALL)
        *found = map_first(set)->value;
    else
        return find_pattern(set, name, found, error);
    return true;
}

bool rules_decide(const rules *self, const char *database, const char *table, ruling *out, errbuf *error)
{
    AUTO_FREE char *lower = text_lower(NULL, database);
    const subject name = {lower, table ? text_lower(lower, table) : NULL};
    for (const step *at = STEPS; at < STEPS + COUNT_OF(STEPS); at++) {
        if (at->number == STEP_INCLUDED_SCHEMA_PATTERN && text_equal(lower, "default")) {
            *out = (ruling){.sync = false, .step = STEP_DEFAULT_SCHEMA};
            return true;
        }
        const rule *found;
        if (!try_step(self, at, &name, &found, error))
            return false;
        if (found) {
            *out = (ruling){.sync = at->list == RULES_INCLUDE, .step = at->number, .rule = found->text};
            return true;
        }
    }
    *out = (ruling){.sync = true, .step = STEP_OTHERWISE};
    return true;
}

/* A pattern that runs past its limit counts as a match here, so that it is reported for each table. */
bool rules_may_admit(const rules *self, const char *database)
{
    errbuf ignored;
    ruling whole;
    if (!rules_decide(self, database, NULL, &whole, &ignored) || whole.sync)
        return true;
    if (whole.step == 1)
        return false;

    AUTO_FREE char *lower = text_lower(NULL, database);
    bool admits = map_has(self->schemas_of_included_tables, lower);
    MAP_FOREACH(entry, self->sets[RULES_INCLUDE][TABLE_PATTERN]) {
        const rule *item = entry->value;
        if (admits || !pattern_match(item->database, database, &admits, &ignored))
            return true;
    }
    return admits;
}

static bool is_empty(const rules *self, rule_list list)
{
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (map_count(self->sets[list][kind]) > 0)
            return false;
    return true;
}

/* With nothing excluded, `default` is all that there is to gain. */
bool rules_include_is_idle(const rules *self)
{
    return !is_empty(self, RULES_INCLUDE) && is_empty(self, RULES_EXCLUDE) &&
           !rules_may_admit(self, "default");
}

/* A schema's name hardly ends with an underscore, but the start of one often does. */
char *rules_hint(const void *owner, const char *text)
{
    while (*(text += strspn(text, RULE_SEPARATORS))) {
        bool balanced;
        const size_t size = span_until(text, RULE_SEPARATORS, &balanced);
        AUTO_FREE char *item = mem_bytes(owner, text, size);
        const int stem = (int)size - 2;
        if (text_ends_with(item, "_.*"))
            return mem_format(owner,
                              "%s matches only the tables of the schema %.*s; for the schemas that begin so, "
                              "write %.*s*, and for that one schema, %.*s",
                              item, stem, item, stem, item, stem, item);
        text += size;
    }
    return NULL;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Sorted, since the order within a list decides nothing. */
static void describe_list(buffer *out, map *const *sets)
{
    AUTO_FREE const char **keys = NULL;
    size_t count = 0;
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        MAP_FOREACH(entry, sets[kind])
            mem_push(NULL, keys, count, entry->key);
    if (keys)
        qsort(keys, count, sizeof(*keys), compare_texts);
    for (size_t i = 0; i < count; i++) {
        buffer_add_char(out, ' ');
        text_add_printable(out, keys[i], strlen(keys[i]));
    }
}

char *rules_describe(const void *owner, const rules *self)
{
    static const char *const LABELS[LIST_COUNT] = {"system:", "; exclude:", "; include:"};
    buffer out = buffer_new(owner);
    for (size_t list = 0; list < LIST_COUNT; list++) {
        buffer_add_text(&out, LABELS[list]);
        describe_list(&out, self->sets[list]);
    }
    return out.data;
}
