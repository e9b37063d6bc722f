/* A source that reads one event from each file of a folder, and then clears the file away. */
#include <inttypes.h>
#include <string.h>

#include "event_files.h"

enum {
    POLL_BYTES = 4 << 20 /* a poll returns after this much, so that receipts get their turn */
};

typedef struct hdfs_dir {
    spool from;
    bool has_metastore;
    read_ahead *read_ahead;
    pending *pending;
} hdfs_dir;

static const hcs_option options[] = {
    {.name = "path",
     .type = HCS_OPTION_PATH,
     .flags = HCS_OPTION_REQUIRED,
     .help =
         "the folder of events: webhdfs://nn1:9870,nn2:9870/path, swebhdfs://... for TLS, or a local one"},
    {.name = "poll",
     .type = HCS_OPTION_DURATION,
     .flags = HCS_OPTION_POSITIVE,
     .fallback = "1s",
     .help = "how often to look for new files"},
    {.name = "wait_for_writer",
     .type = HCS_OPTION_DURATION,
     .fallback = "10s",
     .help = "how long to wait for a file that is still open, is cut off or cannot be read"},
    {.name = "storage", .type = HCS_OPTION_INCLUDE, .members = folder_options},
    {0},
};

/* Once the folder has been usable, whatever goes wrong with it may be mended while we wait. */
static hcs_status wait_out(const hdfs_dir *self, file_result result, const errbuf *error)
{
    return result == FILE_OK ? HCS_OK : self->from.host->fail(self->from.host, HCS_RETRY, "%s", error->text);
}

/* The id orders the events, and the name still tells a repeat to a sink that has stored only names. */
static char *version_of(const event_file *file)
{
    return file->id == NO_ID ? mem_format(file, "file:%s", file->name.text)
                             : mem_format(file, "event:%020" PRId64 " file:%s", file->id, file->name.text);
}

static void emit_file(const hdfs_dir *self, const event_file *file)
{
    const hcs_record record = {
        .size = sizeof(hcs_record),
        .format = file->problem ? HCS_FORMAT_UNREADABLE : HCS_FORMAT_JSON,
        .data = file->problem ? NULL : (const uint8_t *)file->content.data,
        .data_size = file->problem ? 0 : file->content.size,
        .origin = folder_describe(file, self->from.place, file->name.text),
        .problem = file->problem,
        .version = version_of(file),
        .token = pending_add(self->pending, file),
        .written_ms = file->written_ms,
    };
    self->from.host->emit(self->from.host, &record);
}

static void settle_doubt(const hdfs_dir *self)
{
    const hcs_host *host = self->from.host;
    host->log(host, self->has_metastore ? HCS_LOG_INFO : HCS_LOG_WARN,
              "the names and times of some files without event ids leave their order in doubt, so %s",
              self->has_metastore ? "the metastore decides" : "they are applied by name");
    if (self->has_metastore)
        host->emit(host, &(hcs_record){sizeof(hcs_record), HCS_FORMAT_RECONCILE});
}

static void emit_files(const hdfs_dir *self, uint32_t limit)
{
    size_t bytes = 0;
    for (event_file *file; limit && bytes < POLL_BYTES && (file = read_ahead_take(self->read_ahead));
         limit--) {
        emit_file(self, file);
        bytes += file->content.size;
        mem_free(file);
    }
    if (limit && read_ahead_take_doubt(self->read_ahead))
        settle_doubt(self);
}

/* What an outage leaves undone here, the next poll finishes. */
static hcs_status dir_ack(void *instance, const hcs_receipt *const *receipts, uint32_t count)
{
    const hdfs_dir *self = instance;
    pending_acknowledge(self->pending, receipts, count);
    errbuf error;
    return wait_out(self, pending_clear_away(self->pending, &error), &error);
}

static hcs_status dir_poll(void *instance, uint32_t limit, uint32_t wait_ms, uint32_t *state)
{
    const hdfs_dir *self = instance;
    if (pending_watch_writers(self->pending))
        read_ahead_look_again(self->read_ahead);
    errbuf error;
    file_result result = pending_clear_away(self->pending, &error);
    if (result == FILE_OK && limit) {
        result = read_ahead_work(self->read_ahead, pending_names(self->pending), wait_ms, &error);
        emit_files(self, limit);
    }
    *state = read_ahead_state(self->read_ahead);
    if (*state == HCS_POLL_CAUGHT_UP && pending_has_writers(self->pending))
        *state = HCS_POLL_IDLE;
    return wait_out(self, result, &error);
}

static hcs_status dir_head(void *instance, hcs_head *head)
{
    const hdfs_dir *self = instance;
    errbuf error;
    return wait_out(self, scan_count(self->from.place, &head->backlog, &error), &error);
}

static hcs_status dir_check(const hcs_host *host, const hcs_setup *setup)
{
    return folder_check(host, setup->options, host->setting(setup->options, "path"));
}

static hcs_status dir_open(const hcs_host *host, const hcs_setup *setup, void **instance)
{
    hdfs_dir *self = *instance = mem_new(NULL, hdfs_dir);
    errbuf error;
    self->from = (spool){
        .host = host,
        .place = folder_open(self, host, setup->options, host->setting(setup->options, "path")->text, &error),
        .consumes = setup->mode == HCS_MODE_APPLY,
        .poll_ms = host->setting(setup->options, "poll")->number,
        .patience_ms = host->setting(setup->options, "wait_for_writer")->number,
    };
    self->has_metastore = setup->metastore;
    self->read_ahead = read_ahead_new(self, &self->from);
    self->pending = pending_new(self, &self->from);

    const file_result result = self->from.place
                                   ? access_check(self->from.place, setup->mode == HCS_MODE_PLAN, &error)
                                   : FILE_MISCONFIGURED;
    if (result == FILE_OK)
        return HCS_OK;
    return host->fail(host, result == FILE_UNAVAILABLE ? HCS_DISCONNECTED : HCS_FATAL, "%s", error.text);
}

const hcs_plugin *hcs_plugin_entry(void)
{
    static const hcs_source source = {
        .size = sizeof(hcs_source),
        .flags = HCS_SOURCE_KEEPS_REFUSED,
        .poll = dir_poll,
        .ack = dir_ack,
        .head = dir_head,
    };
    static const hcs_plugin plugin = {
        .size = sizeof(hcs_plugin),
        .revision = HCS_REVISION,
        .name = "hdfs-dir",
        .summary = "reads event files from a folder in HDFS or on this machine",
        .options = options,
        .check = dir_check,
        .open = dir_open,
        .close = mem_close,
        .source = &source,
    };
    return &plugin;
}
