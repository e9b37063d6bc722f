#include "engine/read/fields.h"

#include "decode/decode.h"
#include "engine/host/batch.h"
#include "model/model.h"

typedef struct request {
    instance *metastore;
    const hcs_name *name;
    chunk *answers;
} request;

static bool is_up_to_serde(const hcs_change *change)
{
    return change->table && change->table->flags & HCS_TABLE_SERDE_COLUMNS;
}

static hcs_status ask(void *argument)
{
    request *query = argument;
    mem_free(query->answers);
    query->answers = mem_new(NULL, chunk);
    instance *metastore = query->metastore;
    instance_begin_call(metastore, (listener){.self = query->answers, .emit = chunk_add});
    return instance_end_call(metastore, "fetch",
                             metastore->plugin->source->fetch(metastore->self, query->name->database,
                                                              &query->name->table, 1,
                                                              HCS_PART_DEFINITION | HCS_PART_FIELDS));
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

hcs_status fields_look_up(instance *metastore, hcs_change *change)
{
    if (!change || change->kind != HCS_CHANGE_TABLE || !is_up_to_serde(change) ||
        !(metastore->plugin->source->flags & HCS_SOURCE_HAS_FIELDS))
        return HCS_OK;
    request query = {metastore, change->name};
    const hcs_status status = instance_run(metastore, ask, &query);
    errbuf error;
    if (status == HCS_OK && !use_answers(query.answers, change, &error) && change->table->incomplete)
        explain(change, model_text(&(arena){.owner = query.answers}, slice_of_text(error.text)));
    mem_free(query.answers);
    return status;
}
