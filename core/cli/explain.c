#include <string.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/table.h"
#include "engine/admin.h"
#include "engine/host/log.h"

static const char *const reasons[] = {
    [1] = "a system schema",
    [2] = "the table is in the exclude list",
    [3] = "the table is in the include list",
    [4] = "the table matches an exclude pattern",
    [5] = "the table matches an include pattern",
    [6] = "the schema is in the exclude list",
    [7] = "the schema is in the include list",
    [8] = "the schema matches an exclude pattern",
    [9] = "the schema matches an include pattern",
    [10] = "the default schema is synced only if it is included by name",
    [11] = "everything else is excluded",
    [12] = "no rule excludes it",
};

/* The name does not tell whether a table is bucketed. */
static bool admits_definition(const call *self, const pipeline_config *pipeline, const hcs_name *name)
{
    AUTO_FREE admin *opened = admin_open(self, self->settings, pipeline, HCS_MODE_PLAN);
    const char *problem = NULL;
    const bool is_admitted = !opened || admin_admits_definition(opened, name, &problem);
    if (problem && !pipeline->sync_bucketed)
        log_message(&(logger){pipeline->name, NULL}, HCS_LOG_INFO,
                    "a bucketed table would be skipped all the same, and there is no telling, as %s",
                    problem);
    return is_admitted;
}

static bool explain_name(const call *self, const pipeline_config *pipeline, const char *name, table *rows,
                         errbuf *error)
{
    char *database = text_lower(self, name);
    char *dot = strchr(database, '.');
    *dot = '\0';
    ruling decided;
    if (!rules_decide(pipeline->rules, database, dot + 1, &decided, error))
        return error_wrap(error, "%s", name);
    const bool is_skipped =
        decided.sync && !admits_definition(self, pipeline, &(hcs_name){database, dot + 1});
    const char *reason = is_skipped
                             ? "it is bucketed, and `bucketed` is not `sync`; or it belongs to an index"
                             : reasons[decided.step];
    table_add(rows,
              (cell[]){text_cell(pipeline->name), text_cell(name), boolean_cell(decided.sync && !is_skipped),
                       number_cell(decided.step), text_cell(decided.rule), text_cell(reason)});
    return true;
}

static exit_status explain(call *self)
{
    static const char *const columns[] = {"pipeline", "name", "sync", "step", "rule", "reason", NULL};
    if (self->word_count == 0)
        return call_refuse("`explain` needs at least one SCHEMA.TABLE");
    for (const char *const *name = self->words; *name; name++) {
        const char *dot = strchr(*name, '.');
        if (!dot || dot == *name || !dot[1])
            return call_refuse("\"%s\" is not of the form SCHEMA.TABLE", *name);
    }

    exit_status status = EXIT_DONE;
    table *rows = table_new(self, columns, self->as_json);
    table_hide_first(rows, self->pipeline_count == 1);
    for (size_t i = 0; i < self->pipeline_count; i++)
        for (const char *const *name = self->words; *name; name++) {
            const pipeline_config *each = &self->pipelines[i];
            errbuf error;
            if (!explain_name(self, each, *name, rows, &error)) {
                log_message(&(logger){each->name, NULL}, HCS_LOG_ERROR, "%s", error.text);
                status = EXIT_LEFT_SOMETHING;
            }
        }
    table_finish(rows);
    return status;
}

const command explain_command = {
    .name = "explain",
    .words = "SCHEMA.TABLE...",
    .summary = "say whether tables are synced, and by which rule",
    .most_words = SIZE_MAX,
    .run = explain,
};
