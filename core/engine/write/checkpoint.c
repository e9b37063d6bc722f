#include "engine/write/checkpoint.h"

#include <string.h>

#include "base/json/json.h"
#include "base/json/writer.h"
#include "base/text.h"
#include "engine/state/folder.h"

static const char space[] = "meta";
static const char *const key = "ledger";

/* Each member under its stored key. */
typedef struct field {
    const char *key;
    size_t offset;
} field;

static const field texts[] = {
    {"writer", offsetof(checkpoint, writer)},
    {"lease_holder", offsetof(checkpoint, lease.holder)},
    {"lease_node", offsetof(checkpoint, lease.node)},
    {"target", offsetof(checkpoint, target)},
    {"stream", offsetof(checkpoint, stream)},
    {"position", offsetof(checkpoint, position.text)},
    {"newest_version", offsetof(checkpoint, newest_version)},
    {"scanned_rules", offsetof(checkpoint, scanned_settings)},
    {"catalog", offsetof(checkpoint, catalog)},
    {"reviewed", offsetof(checkpoint, reviewed_settings)},
    {"scanned_through", offsetof(checkpoint, scanned_through)},
};

static const field numbers[] = {
    {"turn", offsetof(checkpoint, transaction)},
    {"lease_turn", offsetof(checkpoint, lease.transaction)},
    {"sequence", offsetof(checkpoint, position.sequence)},
    {"time", offsetof(checkpoint, position.time_ms)},
    {"epoch", offsetof(checkpoint, epoch)},
    {"scan_turn", offsetof(checkpoint, scan_asked_in)},
    {"parked_turn", offsetof(checkpoint, parked_changed_in)},
    {"changed_turn", offsetof(checkpoint, changed_in)},
    {"excluded_turn", offsetof(checkpoint, excluded_in)},
    {"writes_turn", offsetof(checkpoint, writes_saved_in)},
    {"swept", offsetof(checkpoint, swept_ms)},
};

static void *member(const checkpoint *self, field which)
{
    return (char *)self + which.offset;
}

static void keep_text(void *text, const char *found_key, const char *value)
{
    (void)found_key;
    buffer_add_text(text, *value ? value : " "); /* an empty entry is a damaged one, and not a missing one */
}

hcs_status checkpoint_read(const void *owner, store *from, checkpoint *out, errbuf *error)
{
    *out = (checkpoint){0};
    buffer text = buffer_new(owner);
    const hcs_status status = store_get(from, space, &key, 1, keep_text, &text);
    if (status != HCS_OK || text.size == 0)
        return status;

    const json *root = json_parse(owner, text.data, text.size, error);
    const int64_t format = json_integer(json_get(root, "format"), 0);
    if (format > STATE_FORMAT)
        return FAIL_WITH(HCS_FATAL, error,
                         "the sink's stored state has format %lld, which needs a newer hcatsync",
                         (long long)format);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *(const char **)member(out, texts[i]) = json_text(json_get(root, texts[i].key));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *(int64_t *)member(out, numbers[i]) = json_integer(json_get(root, numbers[i].key), 0);
    out->imported_grants = (uint32_t)json_integer(json_get(root, "imported_grants"), 0);
    return format < 1 || out->transaction < 1 ? store_damaged(from, space, key) : HCS_OK;
}

void checkpoint_write(store *to, const checkpoint *self)
{
    AUTO_FREE void *scratch = mem_scope(NULL);
    buffer text = buffer_new(scratch);
    json_writer *out = json_writer_new(scratch, &text);
    json_open_object(out, NULL);
    json_put_integer(out, "format", STATE_FORMAT);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        json_put_integer(out, numbers[i].key, *(const int64_t *)member(self, numbers[i]));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_put_optional(out, texts[i].key, *(const char **)member(self, texts[i]));
    json_put_integer(out, "imported_grants", self->imported_grants);
    json_close_object(out);
    store_put(to, space, key, text.data);
}

bool checkpoint_is_past(const checkpoint *self, const char *stream, const char *position)
{
    return position && self->position.text && text_equal(self->stream, stream) &&
           strcmp(position, self->position.text) <= 0;
}

void checkpoint_ask_for_scan(checkpoint *self, bool missed_events)
{
    self->scanned_settings = missed_events || checkpoint_missed_events(self) ? "" : "owed";
    self->scan_asked_in = self->transaction + 1;
}

bool checkpoint_missed_events(const checkpoint *self)
{
    return text_equal(self->scanned_settings, "");
}
