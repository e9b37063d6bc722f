#include "base/map.h"

#include "base/memory.h"

#define uthash_fatal(message) mem_exhausted()
#include <uthash.h>

/* From malloc, not talloc, whose header would double the size of a large set of names. */
typedef struct node {
    map_entry entry;
    UT_hash_handle hh;
    char key[];
} node;

struct map {
    node *nodes;
};

static int destroy(map *table)
{
    map_clear(table);
    return 0;
}

static node *find(const map *table, const char *key)
{
    node *found;
    HASH_FIND(hh, table->nodes, key, (unsigned)strlen(key), found);
    return found;
}

map *map_new(const void *owner)
{
    map *table = mem_new(owner, map);
    talloc_set_destructor(table, destroy);
    return table;
}

size_t map_count(const map *table)
{
    return HASH_COUNT(table->nodes);
}

bool map_has(const map *table, const char *key)
{
    return find(table, key) != NULL;
}

void *map_get(const map *table, const char *key)
{
    const node *found = find(table, key);
    return found ? found->entry.value : NULL;
}

void *map_put(map *table, const char *key, void *value)
{
    node *found = find(table, key);
    if (!found) {
        const size_t size = strlen(key);
        found = calloc(1, sizeof(node) + size + 1);
        if (!found)
            mem_exhausted();
        found->entry.key = memcpy(found->key, key, size + 1);
        HASH_ADD_KEYPTR(hh, table->nodes, found->key, (unsigned)size, found);
    }
    void *former = found->entry.value;
    found->entry.value = value;
    return former;
}

void *map_remove(map *table, const char *key)
{
    node *found = find(table, key);
    if (!found)
        return NULL;
    void *value = found->entry.value;
    HASH_DEL(table->nodes, found);
    free(found);
    return value;
}

void map_clear(map *table)
{
    node *current = table->nodes;
    HASH_CLEAR(hh, table->nodes);
    for (node *next; current; current = next) {
        next = current->hh.next;
        free(current);
    }
}

const map_entry *map_first(const map *table)
{
    return table ? (const map_entry *)table->nodes : NULL;
}

const map_entry *map_next(const map_entry *entry)
{
    return ((const node *)entry)->hh.next;
}
