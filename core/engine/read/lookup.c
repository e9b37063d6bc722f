#include "engine/read/lookup.h"

#include "base/text.h"
#include "decode/decode.h"
#include "engine/host/batch.h"
#include "model/model.h"

enum {
    FETCH_SIZE = 100
};

typedef struct request {
    instance *metastore;
    const char *database;
    name_list *names;
    errbuf *problem;
    const char *tables[FETCH_SIZE];
    uint32_t count;
    uint32_t parts;
    chunk *answers;
    bool is_possible;
} request;

void name_list_add(name_list *to, const char *name)
{
    buffer_add(to, name, strlen(name) + 1);
}

static void note_name(void *argument, const hcs_record *record)
{
    const request *query = argument;
    const char *name = query->database ? record->table : record->database;
    if (record->format == HCS_FORMAT_UNREADABLE) {
        error_set(query->problem, "%s",
                  record->problem && *record->problem ? record->problem : "it is unreadable");
        return;
    }
    if (!name) {
        instance_note_mistake(query->metastore, "emitted a record that has no `%s`",
                              query->database ? "table" : "database");
        return;
    }
    AUTO_FREE char *lower = text_lower(NULL, name);
    name_list_add(query->names, lower);
}

static hcs_status ask_for_names(void *argument)
{
    request *query = argument;
    buffer_resize(query->names, 0);
    *query->problem = (errbuf){0};
    instance *metastore = query->metastore;
    instance_begin_call(metastore, (listener){.self = query, .emit = note_name});
    return instance_end_call(metastore, "list",
                             metastore->plugin->source->list(metastore->self, query->database));
}

hcs_status lookup_names(instance *metastore, const char *database, name_list *out, errbuf *problem)
{
    return instance_run(metastore, ask_for_names, &(request){metastore, database, out, problem});
}

static hcs_status ask_for_parts(void *argument)
{
    request *query = argument;
    mem_free(query->answers);
    query->answers = mem_new(NULL, chunk);
    instance *metastore = query->metastore;
    instance_begin_call(metastore, (listener){.self = query->answers, .emit = chunk_add});
    return instance_end_call(metastore, "fetch",
                             metastore->plugin->source->fetch(metastore->self, query->database, query->tables,
                                                              query->count, query->parts));
}

static void add_answer(const hcs_record *answer, lookup *lookups, size_t count)
{
    const char *table = text_lower(answer, answer->table ? answer->table : "");
    for (lookup *each = lookups; each < lookups + count; each++) {
        if (strcmp(each->change->name->table, table) != 0)
            continue;
        errbuf error;
        if (answer->format == HCS_FORMAT_UNREADABLE)
            each->problem = mem_text(each->change, answer->problem ? answer->problem : "it is unreadable");
        else if (!decode_part(each->change, answer, each->change, &error))
            each->problem = mem_text(each->change, error.text);
    }
}

static void ask_once_for(request *query, const char *table)
{
    for (uint32_t i = 0; i < query->count; i++)
        if (strcmp(query->tables[i], table) == 0)
            return;
    query->tables[query->count++] = table;
}

hcs_status lookup_parts(instance *metastore, lookup *lookups, size_t count, uint32_t parts)
{
    hcs_status status = HCS_OK;
    for (size_t first = 0, end = 0; first < count && status == HCS_OK; first = end) {
        request query = {metastore, lookups[first].change->name->database, .parts = parts};
        for (; end < count && end - first < FETCH_SIZE &&
               strcmp(lookups[end].change->name->database, query.database) == 0;
             end++)
            ask_once_for(&query, lookups[end].change->name->table);

        status = instance_run(metastore, ask_for_parts, &query);
        for (size_t i = 0; status == HCS_OK && i < query.answers->count; i++)
            add_answer(query.answers->records[i], &lookups[first], end - first);
        mem_free(query.answers);
    }
    for (size_t i = 0; parts & HCS_PART_DEFINITION && i < count && status == HCS_OK; i++)
        status = lookup_fields(metastore, lookups[i].change);
    return status;
}

static bool is_up_to_serde(const hcs_change *change)
{
    return change->table && change->table->flags & HCS_TABLE_SERDE_COLUMNS;
}

/*
 * The metastore speaks of today's table, and an event may be older. If the name has since gone to a table of
 * another kind, its columns are not taken: the events that are still to come will say what happened.
 */
static bool use_answers(const chunk *answers, hcs_change *change, errbuf *error)
{
    hcs_change today = {0};
    for (size_t i = 0; i < answers->count; i++) {
        const hcs_record *answer = answers->records[i];
        if (answer->format != HCS_FORMAT_FIELDS && !decode_part(answers, answer, &today, error))
            return false;
        if (answer->format == HCS_FORMAT_FIELDS && is_up_to_serde(&today))
            return decode_part(change, answer, change, error);
    }
    return error_set(error, "the table has since been dropped, renamed or redefined");
}

static void explain(hcs_change *change, const char *cause)
{
    hcs_table *table = mem_new(change, hcs_table);
    *table = *change->table;
    table->incomplete =
        mem_format(table, "%s, and the metastore did not give them: %s", table->incomplete, cause);
    change->table = table;
}

hcs_status lookup_fields(instance *metastore, hcs_change *change)
{
    if (!change || change->kind != HCS_CHANGE_TABLE || !is_up_to_serde(change) ||
        !(metastore->plugin->source->flags & HCS_SOURCE_HAS_FIELDS))
        return HCS_OK;
    request query = {metastore, change->name->database, .tables = {change->name->table}, .count = 1,
                     .parts = HCS_PART_DEFINITION | HCS_PART_FIELDS};
    const hcs_status status = instance_run(metastore, ask_for_parts, &query);
    errbuf error;
    if (status == HCS_OK && !use_answers(query.answers, change, &error) && change->table->incomplete)
        explain(change, model_text(&(arena){.owner = query.answers}, slice_of_text(error.text)));
    mem_free(query.answers);
    return status;
}

static hcs_status ask_for_nothing(void *argument)
{
    request *query = argument;
    const hcs_status status = ask_for_parts(query);
    query->is_possible = status == HCS_OK;
    return status == HCS_FATAL && !query->metastore->mistake ? HCS_OK : status;
}

hcs_status lookup_is_possible(instance *metastore, uint32_t parts, bool *can)
{
    request query = {metastore, "", .parts = parts, .is_possible = true};
    const hcs_status status = instance_run(metastore, ask_for_nothing, &query);
    mem_free(query.answers);
    *can = query.is_possible;
    return status;
}
