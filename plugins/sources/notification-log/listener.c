#include "sources/notification-log/listener.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"

#define REMEDY                                                                                               \
    "set hive.metastore.transactional.event.listeners to "                                                   \
    "org.apache.hive.hcatalog.listener.DbNotificationListener on every metastore server, and restart them"
#define CATCH_UP ". If this pipeline has run before, `hcatsync diff --fix` then applies what it missed"

enum {
    POLLS_BETWEEN_LOOKS = 20,
    REST_FACTOR = 50, /* a large catalog is slow to list, so rest this many times as long as that took */
};

/* ---- Asking the server ----------------------------------------------------------------------------- */

/* *value is empty if the setting is not set, or if the server does not say. False in an outage. */
static bool read_setting(metastore *server, const void *owner, const char *name, const char **value,
                         errbuf *error)
{
    buffer arguments = buffer_new(owner);
    thrift_put_text(&arguments, 1, name);
    thrift_put_text(&arguments, 2, "");
    const thrift *answer;
    const rpc_result result = metastore_call(server, owner, "get_config_value", &arguments, &answer, error);
    *value = thrift_text(answer) ? answer->text : "";
    return result != RPC_BROKEN;
}

hcs_status listener_require(const hcs_host *host, metastore *server, bool *is_known)
{
    AUTO_FREE void *scratch = mem_scope(NULL);
    const char *transactional;
    const char *others;
    const char *always_set; /* shows that the server tells its settings, as an imitation of Hive may not */
    errbuf error;
    if (!read_setting(server, scratch, "hive.metastore.transactional.event.listeners", &transactional,
                      &error) ||
        !read_setting(server, scratch, "hive.metastore.event.listeners", &others, &error) ||
        !read_setting(server, scratch, "hive.metastore.server.max.threads", &always_set, &error))
        return host->fail(host, HCS_DISCONNECTED, "%s", error.text);
    const char *classes = mem_format(scratch, "%s,%s", transactional, others);
    *is_known = strstr(classes, "DbNotificationListener") != NULL;
    if (classes[strspn(classes, ", \t\r\n")] || !*always_set)
        return HCS_OK;
    return host->fail(host, HCS_FATAL,
                      "the metastore at %s has no listener, so it logs no changes: " REMEDY CATCH_UP,
                      metastore_uri(server));
}

/* ---- Watching the tables --------------------------------------------------------------------------- */

struct listener_watch {
    const hcs_host *host;
    event_log *log;
    const hcs_setting *block; /* optional: one that leads to the metastore */
    metastore *server;        /* optional, until it is needed */
    bool is_checking;
    bool is_needless;
    bool has_looked;
    bool has_changed;
    table_summary first;
    int64_t pause_ms;
    int64_t look_at_ms;
};

listener_watch *listener_watch_new(const void *owner, const hcs_host *host, const hcs_setup *setup,
                                   event_log *log)
{
    listener_watch *self = mem_new(owner, listener_watch);
    *self = (listener_watch){
        .host = host,
        .log = log,
        .block = setup->metastore && metastore_can_read(host, setup->metastore) ? setup->metastore : NULL,
        .is_checking = setup->mode == HCS_MODE_CHECK,
        .pause_ms = host->setting(setup->options, "poll")->number * POLLS_BETWEEN_LOOKS,
    };
    return self;
}

/* A database that cannot be listed counts as empty. */
static bool add_tables(metastore *server, const char *database, table_summary *summary, errbuf *error)
{
    AUTO_FREE void *scratch = mem_scope(NULL);
    buffer arguments = buffer_new(scratch);
    thrift_put_text(&arguments, 1, database);
    const thrift *names;
    const rpc_result result = metastore_call(server, scratch, "get_all_tables", &arguments, &names, error);
    THRIFT_FOREACH(name, result == RPC_OK ? names : NULL) {
        summary->is_empty = false;
        summary->checksum +=
            checksum_of(mem_format(scratch, "%s.%s", database, thrift_text(name) ? name->text : ""));
    }
    return result == RPC_OK || (result != RPC_BROKEN && metastore_is_well(server));
}

static hcs_status summarize(const listener_watch *self, table_summary *summary)
{
    if (!self->server)
        return self->log->summarize(self->log, summary);
    AUTO_FREE void *scratch = mem_scope(self);
    const thrift *databases;
    errbuf error;
    *summary = (table_summary){.is_empty = true};
    bool is_read =
        metastore_call(self->server, scratch, "get_all_databases", NULL, &databases, &error) == RPC_OK;
    THRIFT_FOREACH(database, databases)
        is_read =
            is_read && (!thrift_text(database) || add_tables(self->server, database->text, summary, &error));
    return is_read ? HCS_OK : self->host->fail(self->host, HCS_DISCONNECTED, "%s", error.text);
}

/* Even a log that is read over ODBC has a server to ask, if the pipeline has a `metastore` block. */
static hcs_status ask_server(listener_watch *self)
{
    const hcs_status status = metastore_open(self, self->host, self->block, &self->server);
    return status == HCS_OK ? listener_require(self->host, self->server, &self->is_needless) : status;
}

/* The listener may have been set only just now, so a run goes on. */
static hcs_status voice_doubt(const listener_watch *self)
{
    static const char doubt[] =
        "the metastore has never logged an event, so its listener seems to be missing: " REMEDY
        ". If that is done, any change in Hive will show it";
    if (self->is_checking)
        return self->host->fail(self->host, HCS_FATAL, "%s", doubt);
    self->host->log(self->host, HCS_LOG_WARN, "%s", doubt);
    return HCS_OK;
}

hcs_status listener_watch_look(listener_watch *self)
{
    const int64_t began_ms = clock_steady_ms();
    if (self->is_needless || self->log->is_known_to_be_written || began_ms < self->look_at_ms)
        return HCS_OK;
    /* The change was seen one look ago, so its event has had time to come. */
    if (self->has_changed)
        return self->host->fail(
            self->host, HCS_FATAL,
            "the metastore's tables have changed, but it has never logged an event: " REMEDY CATCH_UP);
    hcs_status status = self->block && !self->server ? ask_server(self) : HCS_OK;
    if (status != HCS_OK || self->is_needless)
        return status;
    table_summary summary;
    status = summarize(self, &summary);
    if (status != HCS_OK)
        return status;
    const int64_t now = clock_steady_ms();
    self->look_at_ms = now + MAX(self->pause_ms, (now - began_ms) * REST_FACTOR);
    if (self->has_looked) {
        self->has_changed = summary.checksum != self->first.checksum;
        return HCS_OK;
    }
    self->has_looked = true;
    self->first = summary;
    return summary.is_empty ? HCS_OK : voice_doubt(self);
}
