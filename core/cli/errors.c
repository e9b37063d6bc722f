/* Dead letters in the state folder, and in each sink the parked changes and the tables that are behind. */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/table.h"
#include "engine/admin.h"
#include "model/change_json.h"

typedef enum action {
    FIND,
    LIST,
    SHOW,
    DISCARD
} action;

typedef struct listing {
    const call *call;
    action action;
    const char *const *choices;
    const char *pipeline;
    table *rows;
    map *matched; /* the choices that named something */
} listing;

static cell content_of(const void *owner, const parked_item *item)
{
    const hcs_record *record = item->record;
    buffer content = buffer_new(owner);
    if (item->change)
        change_to_json(&content, item->change);
    else if (record && record->data && text_check_utf8(record->data, record->data_size, &(errbuf){""}))
        buffer_add(&content, record->data, record->data_size);
    else if (record && record->data)
        text_add_printable(&content, record->data, record->data_size);
    return (cell){item->change ? CELL_JSON : CELL_TEXT, content.data, 0};
}

static const char *kind_of(const parked_item *item)
{
    return item->change ? change_kind_name(item->change->kind) : item->record ? "record" : "behind";
}

static void show_to_people(const parked_item *item, const char *since, const char *content)
{
    const char *fields[][2] = {
        {"id", item->id},         {"object", item->object}, {"since", since},
        {"reason", item->reason}, {"content", content},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        AUTO_FREE char *printable = text_printable(NULL, fields[i][1] ? fields[i][1] : "-");
        printf("%-9s%s\n", fields[i][0], printable);
    }
    puts("");
}

static bool list_if_chosen(void *argument, const parked_item *item)
{
    const listing *self = argument;
    if (!choices_include(self->choices, item->id, item->object))
        return false;
    for (const char *const *choice = self->choices; *choice; choice++)
        if (choices_include((const char *[]){*choice, NULL}, item->id, item->object))
            map_put(self->matched, *choice, NULL);

    const clock_text time = clock_format(item->since_ms);
    const char *since = item->since_ms ? time.text : NULL;
    const cell content = self->action == SHOW ? content_of(NULL, item) : text_cell(NULL);
    if (self->action == SHOW && !self->call->as_json)
        show_to_people(item, since, content.text);
    else if (self->action != FIND)
        table_add(self->rows, (cell[]){text_cell(self->pipeline), text_cell(item->sink), text_cell(item->id),
                                       text_cell(item->object), text_cell(kind_of(item)), text_cell(since),
                                       boolean_cell(item->is_retried), text_cell(item->reason), content});
    mem_free(content.text);
    return true;
}

static bool visit_pipeline(listing *self, const pipeline_config *pipeline)
{
    AUTO_FREE admin *opened = admin_open(self->call, self->call->settings, pipeline,
                                         self->action == DISCARD ? HCS_MODE_APPLY : HCS_MODE_PLAN);
    self->pipeline = pipeline->name;
    return opened && admin_visit_parked(opened, list_if_chosen, self);
}

static exit_status visit_all(const call *self, action what)
{
    static const char *const columns[] = {"pipeline", "sink",     "id",     "object", "change",
                                          "since",    "retrying", "reason", NULL};
    static const char *const with_content[] = {"pipeline", "sink",     "id",     "object",  "change",
                                               "since",    "retrying", "reason", "content", NULL};
    listing all = {self, what, self->words + (self->word_count > 0), .matched = map_new(self)};
    all.rows = table_new(self, what == SHOW ? with_content : columns, self->as_json);
    table_hide_first(all.rows, 2);
    bool done = true;
    for (size_t i = 0; i < self->pipeline_count; i++)
        done &= visit_pipeline(&all, &self->pipelines[i]);
    table_finish(all.rows);

    for (const char *const *choice = all.choices; done && what != LIST && *choice; choice++)
        if (!map_has(all.matched, *choice))
            return call_refuse("nothing is parked as \"%s\"; `hcatsync errors list` shows what is", *choice);
    return done ? EXIT_DONE : EXIT_UNFINISHED;
}

static exit_status errors(call *self)
{
    const char *verb = self->word_count ? self->words[0] : "list";
    const bool all = call_flag(self, "all") != NULL;
    if (all && self->word_count > 1)
        return call_refuse("give --all, or ids and objects, but not both");
    if (strcmp(verb, "list") == 0)
        return visit_all(self, LIST);
    if (strcmp(verb, "show") == 0)
        return visit_all(self, SHOW);
    const bool discards = strcmp(verb, "discard") == 0;
    if (!discards && strcmp(verb, "retry") != 0)
        return call_refuse("`errors` can list, show, retry or discard, but not \"%s\"", verb);
    if (discards && !all && self->word_count == 1)
        return call_refuse("say what to discard: ids, objects or --all");

    const exit_status found = self->word_count > 1 ? visit_all(self, FIND) : EXIT_DONE;
    if (found == EXIT_WRONG_CALL)
        return found;
    if (discards)
        return visit_all(self, DISCARD);
    return call_engine(self, policy_for_retry(self->words + 1), true);
}

const command errors_command = {
    .name = "errors",
    .words = "list|show|retry|discard [ID|SCHEMA.TABLE...]",
    .summary = "list, show, retry or discard what is parked",
    .flags = (const flag[]){{"all", NULL, "everything that is parked; only `discard` needs to be told"}, {0}},
    .most_words = SIZE_MAX,
    .run = errors,
};
