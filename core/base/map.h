/* Pointers by text key, in the order of insertion. */
#ifndef HCATSYNC_BASE_MAP_H
#define HCATSYNC_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>

typedef struct map map;

typedef struct map_entry {
    const char *key;
    void *value;
} map_entry;

/* The map owns copies of its keys, but not the values. Free it with mem_free(). */
map *map_new(const void *owner);
size_t map_count(const map *table);
bool map_has(const map *table, const char *key);
void *map_get(const map *table, const char *key);
/* These two return the value that was there, or NULL. */
void *map_put(map *table, const char *key, void *value);
void *map_remove(map *table, const char *key);
void map_clear(map *table);

/* A NULL table has no entries. */
const map_entry *map_first(const map *table);
const map_entry *map_next(const map_entry *entry);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare */
#define MAP_FOREACH(entry, table)                                                                            \
    for (const map_entry *entry = map_first(table); entry; entry = map_next(entry))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
