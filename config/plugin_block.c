/* A block that configures a plugin: finds the plugin by its `type`, and has it check its settings. */
#include "config/reader.h"

#include <stdio.h>

#include "base/text.h"

static const hcs_option FIELDS[] = {
    {.name = "schema",
     .flags = HCS_OPTION_REQUIRED,
     .help = "the dotted path at which a record names the schema"},
    {.name = "table",
     .flags = HCS_OPTION_REQUIRED,
     .help = "the dotted path at which a record names the table"},
    {0},
};

/* What the core reads from a plugin's block, beside the plugin's own options. */
static const hcs_option METASTORE_KEYS[] = {{.name = "type"}, {0}};
static const hcs_option SOURCE_KEYS[] = {
    {.name = "type"},
    {.name = "fields", .type = HCS_OPTION_SECTION, .members = FIELDS},
    {0},
};
static const hcs_option SINK_KEYS[] = {{.name = "type"}, {.name = "name"}, {0}};

static const struct {
    const char *name;
    const char *example;
    const hcs_option *core_keys;
} ROLES[] = {
    [ROLE_METASTORE] = {"metastore", "uri: thrift://HOST:9083", METASTORE_KEYS},
    [ROLE_SOURCE] = {"source", "type: stdin", SOURCE_KEYS},
    [ROLE_SINK] = {"sink", "type: dry-run", SINK_KEYS},
};

static bool can_serve(const hcs_plugin *plugin, plugin_role role)
{
    if (role == ROLE_SINK)
        return plugin->sink != NULL;
    if (role == ROLE_SOURCE)
        return plugin->source && plugin->source->poll;
    return plugin->source && plugin->source->list && plugin->source->fetch;
}

static const char *where_it_belongs(const hcs_plugin *plugin)
{
    if (can_serve(plugin, ROLE_SINK))
        return "sinks";
    return can_serve(plugin, ROLE_SOURCE) ? "source" : "metastore";
}

static bool find_plugin(const reader *self, plugin_role role, const node *block, const hcs_plugin **out)
{
    if (block->kind != NODE_MAP)
        return reader_fail(self, block->where, "expected a block of keys, such as {%s}", ROLES[role].example);
    const node *type = document_member(block, "type");
    const place where = type ? type->where : block->where;
    if (type ? type->kind != NODE_TEXT : role != ROLE_METASTORE)
        return reader_fail(self, where, "a %s needs a 'type'; add one of those that 'hcatsync plugins' lists",
                           ROLES[role].name);

    const char *name = type ? type->text : "metastore";
    const char *const *names = self->plugins->names(self->scratch, self->result->plugin_path);
    if (!text_is_among(name, names))
        return reader_fail(self, where, "no plugin named '%.60s' is installed or in plugin_path; %s", name,
                           spelling_advice(self->scratch, name, names));
    *out = self->plugins->load(name, self->result->plugin_path, self->error);
    if (!*out)
        return reader_locate(self, where);
    return can_serve(*out, role) || reader_fail(self, where, "'%s' is not a %s; it belongs under '%s'",
                                                (*out)->name, ROLES[role].name, where_it_belongs(*out));
}

/* Moves the core's keys, which come last, out of the plugin's sight. */
static const hcs_setting *split_off(const reader *self, hcs_setting *section, const hcs_option *core_keys)
{
    hcs_setting *core = mem_new(self->scratch, hcs_setting);
    while (core_keys[core->count].name)
        core->count++;
    section->count -= core->count;
    core->items = section->items + section->count;
    return core;
}

const hcs_setting *plugin_block_read(const reader *self, plugin_role role, const node *block,
                                     const hcs_setting *pipeline, plugin_config *out)
{
    const hcs_plugin *plugin = NULL;
    if (!find_plugin(self, role, block, &plugin) || !plugin)
        return NULL;

    hcs_option *tables = mem_array(self->scratch, hcs_option, 4);
    tables[0] = (hcs_option){.type = HCS_OPTION_SECTION, .members = tables + 1};
    tables[1] = (hcs_option){.type = HCS_OPTION_INCLUDE, .members = plugin->options};
    tables[2] = (hcs_option){.type = HCS_OPTION_INCLUDE, .members = ROLES[role].core_keys};
    *out = (plugin_config){plugin->name, plugin, settings_read(self, tables, block, pipeline)};
    return out->options ? split_off(self, (hcs_setting *)out->options, ROLES[role].core_keys) : NULL;
}

/* ---- The host that check() is given ----------------------------------------------------------------- */

typedef struct checker {
    hcs_host host;
    const reader *reader;
    const plugin_config *block;
    bool has_reason;
} checker;

static checker *checker_of(const hcs_host *host)
{
    return (checker *)host;
}

static hcs_status locate_reason(checker *self, const hcs_setting *setting, hcs_status status)
{
    reader_locate(self->reader, settings_place(setting ? setting : self->block->options));
    self->has_reason = true;
    return status;
}

PRINTF_LIKE(3)
static hcs_status host_reject(const hcs_host *host, const hcs_setting *setting, const char *format, ...)
{
    FORMAT_INTO(checker_of(host)->reader->error, format);
    return locate_reason(checker_of(host), setting, HCS_FATAL);
}

PRINTF_LIKE(3) static hcs_status host_fail(const hcs_host *host, hcs_status status, const char *format, ...)
{
    FORMAT_INTO(checker_of(host)->reader->error, format);
    return locate_reason(checker_of(host), NULL, status);
}

PRINTF_LIKE(3)
static void host_log(const hcs_host *host, uint32_t level, const char *format, ...)
{
    if (level < HCS_LOG_WARN)
        return;
    const checker *self = checker_of(host);
    errbuf warning;
    FORMAT_INTO(&warning, format);
    reader_warn(self->reader, settings_place(self->block->options), warning.text);
}

static hcs_status host_print(const hcs_host *host, const char *text, uint64_t size)
{
    (void)text, (void)size;
    return host_fail(host, HCS_FATAL,
                     "the plugin %s has a bug: its check() called print(), but may do no I/O",
                     checker_of(host)->block->plugin->name);
}

bool plugin_block_check(const reader *self, const pipeline_config *pipeline, const plugin_config *block)
{
    if (!block || !block->plugin->check)
        return true;

    checker state = {
        .host = {.size = sizeof(hcs_host),
                 .stop_fd = -1,
                 .setting = config_setting,
                 .reject = host_reject,
                 .log = host_log,
                 .fail = host_fail,
                 .print = host_print},
        .reader = self,
        .block = block,
    };
    const hcs_setup setup = {
        .mode = HCS_MODE_CHECK,
        .pipeline = pipeline->name,
        .instance = block->name,
        .catalog = pipeline->catalog,
        .node = "",
        .options = block->options,
        .metastore = pipeline->metastore ? pipeline->metastore->options : NULL,
    };
    if (block->plugin->check(&state.host, &setup) == HCS_OK && !state.has_reason)
        return true;
    if (!state.has_reason)
        settings_fail(self, block->options, "the plugin refuses these settings; see 'hcatsync plugins %s'",
                      block->plugin->name);
    return false;
}
