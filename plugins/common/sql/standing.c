#include "common/sql/standing.h"

#include <string.h>

#include "base/text.h"

enum {
    REASON_BYTES = 4000
};

const char *sql_bounded_reason(const void *owner, const char *reason)
{
    return reason && strlen(reason) > REASON_BYTES ? mem_bytes(owner, reason, text_fit(reason, REASON_BYTES))
                                                   : reason;
}

/* ---- The marks in the metadata ---- */

typedef struct mark_member {
    const char *key;
    size_t offset;
} mark_member;

#define MEMBER(name) #name, offsetof(sql_marks, name)
#define AT(type, marks, member) (*(type *)(const void *)((const char *)(marks) + (member).offset))

/* These names are stored. */
static const mark_member causes[] = {
    {MEMBER(behind)},  {MEMBER(differs)},    {MEMBER(misplaced)}, {MEMBER(constraints)}, {MEMBER(excluded)},
    {MEMBER(retired)}, {MEMBER(incomplete)}, {MEMBER(kept)},      {MEMBER(unfinished)},
};
static const mark_member flags[] = {
    {MEMBER(known)}, {MEMBER(constraints_known)}, {MEMBER(unread)},
    {MEMBER(gone)},  {MEMBER(misaligned)},        {MEMBER(orphaned)},
};

sql_marks sql_read_marks(const json *metadata)
{
    const json *stored = json_get(metadata, "marks");
    sql_marks marks = {0};
    for (size_t i = 0; stored && i < COUNT_OF(causes); i++)
        AT(const char *, &marks, causes[i]) = json_text(json_get(stored, causes[i].key));
    for (size_t i = 0; stored && i < COUNT_OF(flags); i++)
        AT(bool, &marks, flags[i]) = json_is(json_get(stored, flags[i].key), JSON_TRUE);
    return marks;
}

sql_marks sql_parse_marks(const void *owner, const char *metadata)
{
    return sql_read_marks(metadata ? json_parse(owner, metadata, strlen(metadata), &(errbuf){0}) : NULL);
}

bool sql_has_marks(const sql_marks *marks)
{
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        found |= AT(const char *, marks, causes[i]) != NULL;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        found |= AT(bool, marks, flags[i]);
    return found;
}

void sql_write_marks(json_writer *writer, const sql_marks *marks)
{
    if (!sql_has_marks(marks))
        return;
    json_open_object(writer, "marks");
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        json_put_optional(writer, causes[i].key, AT(const char *, marks, causes[i]));
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (AT(bool, marks, flags[i]))
            json_put_boolean(writer, flags[i].key, true);
    json_close_object(writer);
}

/* ---- The state that follows from them ---- */

static const char *first_of(const char *first, const char *second)
{
    return first ? first : second;
}

const char *sql_why_behind(const sql_marks *marks, sql_state state)
{
    if (marks->behind)
        return marks->behind;
    if (marks->gone && state == SQL_STATE_SYNCED)
        return "Hive has dropped it; `diff --fix` mends that";
    if (marks->unread)
        return "its definition has changed in Hive, and could not be read; `diff --fix` mends that";
    return first_of(marks->differs, marks->misplaced);
}

/* All but the name. This is the one place that ranks the causes. */
static hcs_standing standing_of(const void *owner, const sql_marks *marks, sql_state state)
{
    const char *excluded = first_of(marks->retired, marks->excluded);
    const char *behind = first_of(sql_why_behind(marks, state), marks->constraints);
    hcs_standing standing = {
        .size = sizeof standing,
        .flags = (marks->unfinished ? HCS_STANDING_UNFINISHED : 0) |
                 (marks->known || marks->constraints_known ? HCS_STANDING_KNOWN : 0) |
                 (marks->gone ? HCS_STANDING_GONE : 0),
    };
    if (excluded && !marks->unfinished) {
        standing.state = HCS_STATE_EXCLUDED;
        /* Whoever runs into its fence looks here for the cause. */
        standing.reason =
            marks->misaligned && behind ? mem_format(owner, "%s; %s", excluded, behind) : excluded;
    } else if (behind || marks->unfinished) {
        standing.state = HCS_STATE_BEHIND;
        standing.reason = first_of(behind, excluded);
    } else if (state == SQL_STATE_KEPT) {
        standing.state = HCS_STATE_KEPT;
        standing.reason = first_of(marks->kept, SQL_KEPT_REASON);
    } else if (marks->incomplete) {
        standing.state = HCS_STATE_INCOMPLETE;
        standing.reason = marks->incomplete;
    }
    if (marks->unfinished)
        standing.reason = standing.reason ? mem_format(owner, "%s; %s", standing.reason, marks->unfinished)
                                          : marks->unfinished;
    return standing;
}

void sql_record_standing(sql_object *object)
{
    /* The column `state` says the other two. */
    static const char *const words[HCS_STATE_KEPT + 1] = {[HCS_STATE_BEHIND] = "behind",
                                                          [HCS_STATE_INCOMPLETE] = "incomplete",
                                                          [HCS_STATE_EXCLUDED] = "excluded"};
    const hcs_standing standing = standing_of(object, &object->marks, object->record.state);
    object->record.standing = words[standing.state];
    object->record.reason = standing.reason;
}

void sql_report_standing(const sql_settings *settings, const sql_record *record)
{
    AUTO_FREE void *scope = mem_scope(NULL);
    sql_marks marks = sql_parse_marks(scope, record->metadata);
    if (!text_equal(record->prefix, settings->prefix)) {
        if (!record->hive.table || record->state == SQL_STATE_GONE)
            return;
        marks.retired = record->state == SQL_STATE_SYNCED ? SQL_RETIRED_REASON : marks.retired;
    }
    hcs_standing standing = standing_of(scope, &marks, record->state);
    standing.name = &record->hive;
    if (standing.state != HCS_STATE_SYNCED)
        settings->host->stands(settings->host, &standing);
}
