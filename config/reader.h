/* What the stages of reading a configuration share. Only this folder includes it. */
#ifndef HCATSYNC_CONFIG_READER_H
#define HCATSYNC_CONFIG_READER_H

#include "base/buffer.h"
#include "config/config.h"

/* ---- The first stage: the YAML file as a tree, with its variables filled in ---- */

enum {
    LIMIT_CONFIG_BYTES = 1 << 20, /* of the file, of a secret's file, and of all that variables add */
    LIMIT_CONFIG_VALUES = 100000,
};

/* What every stage of reading one file needs. */
typedef struct reader {
    config *result; /* owns all that outlasts the reading */
    void *scratch;  /* owns the rest */
    const char *folder;
    const plugin_finder *plugins;
    errbuf *error;
} reader;

/* Where in the file something is, or would be. */
typedef struct place {
    uint32_t line;
    const char *key; /* "pipelines[0].sinks[1].dsn"; empty for the file as a whole */
} place;

/* Puts the file, the line and the key before the error that is there. Both give false. */
bool reader_locate(const reader *self, place where);
#define reader_fail(self, where, ...) (error_set((self)->error, __VA_ARGS__), reader_locate(self, where))
/* Prints a warning, located likewise. */
void reader_warn(const reader *self, place where, const char *text);

/* The key of a member. A name is cut where it stops being one, since what follows may be a secret. */
const char *reader_member_key(const reader *self, const char *parent_key, const char *name);
/* A whole file, which lasts as long as `scratch`. A failure is not yet given its place. */
bool reader_load(const reader *self, const char *path, buffer *content);

typedef enum node_kind {
    NODE_EMPTY, /* nothing, ~ or null */
    NODE_TEXT,
    NODE_LIST,
    NODE_MAP
} node_kind;

typedef struct node {
    node_kind kind;
    place where;      /* in a map, the line is that of its name */
    const char *name; /* in a map */
    const char *text; /* unless it is a list or a map */
    bool is_bare;     /* text without quotes, between [ ] or { }, where a comma ends it */
    const struct node **items;
    uint32_t count;
} node;

/* The tree lasts as long as the reader's `scratch`. */
const node *document_parse(const reader *self, const buffer *source);
const node *document_member(const node *parent, const char *name);

/* ---- The second stage: checks a part of the tree against the core's options, or a plugin's ---- */

enum {
    OPTION_DEFERRED = 1000 /* a type for the core's own tables: the caller reads the node itself, later */
};

/* `given` may be NULL, which stands for all the defaults. `parent` is optional. */
const hcs_setting *settings_read(const reader *self, const hcs_option *option, const node *given,
                                 const hcs_setting *parent);

/* These take only what settings_read() made, and only while the reader lasts. */
place settings_place(const hcs_setting *value);
/* NULL if the user gave none. */
const node *settings_node(const hcs_setting *value);
#define settings_fail(self, value, ...) reader_fail(self, settings_place(value), __VA_ARGS__)

/* Sets `text` and `number` of `out`. For an item of a list or a map, `option` is that of the whole. */
bool scalar_read(const reader *self, const hcs_option *option, const char *text, place where,
                 hcs_setting *out);
/* Absolute, or a URL. NULL on failure, as for the next. */
const char *scalar_path(const reader *self, const char *path, place where);
/* The content of the file at `path`, without a BOM and its last line's ending. */
const char *scalar_from_file(const reader *self, const char *path, place where);

/* ---- The last stage: one item of `pipelines`, with the blocks that configure its plugins ---- */

/* The keys of a pipeline. docs/configuration.md describes them. */
extern const hcs_option pipeline_options[];

bool pipeline_config_read(const reader *self, const hcs_setting *block, pipeline_config *out);

typedef enum plugin_role {
    ROLE_METASTORE,
    ROLE_SOURCE,
    ROLE_SINK
} plugin_role;

/* Fills `out`, named after its type. Returns the core's own keys of the block, or NULL on failure. */
const hcs_setting *plugin_block_read(const reader *self, plugin_role role, const node *block,
                                     const hcs_setting *pipeline, plugin_config *out);
/* Lets the plugin check its settings as a whole. `block` may be NULL. */
bool plugin_block_check(const reader *self, const pipeline_config *pipeline, const plugin_config *block);

#endif
