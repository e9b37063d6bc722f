/* The first stage: reads the file, fills in its variables, and builds a tree from libyaml's events. */
#include "config/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <yaml.h>

#include "base/bounds.h"
#include "base/text.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define QUOTE_A_STAR                                                                                         \
    "a bare * begins a YAML alias, and those are not supported; put a pattern in single quotes, as in '*' "  \
    "or '*_tmp'"

enum {
    LONGEST_SHOWN_NAME = 80
};

/* ---- Files and errors ---- */

bool reader_locate(const reader *self, place where)
{
    if (*where.key)
        error_wrap(self->error, "%.*s", (int)text_fit(where.key, sizeof(self->error->text) / 4), where.key);
    error_wrap(self->error, "%s:%u", self->result->path, where.line);
    return error_set(self->error, "%s", text_printable(self->scratch, self->error->text));
}

/* The file that says how to log is still being read, so a warning is as plain as an error would be. */
void reader_warn(const reader *self, place where, const char *text)
{
    errbuf warning;
    reader aside = *self;
    aside.error = &warning;
    reader_fail(&aside, where, "%s", text);
    fprintf(stderr, "hcatsync: warning: %s\n", warning.text);
}

const char *reader_member_key(const reader *self, const char *parent_key, const char *name)
{
    const size_t plain = strcspn(name, " =:;@");
    const size_t size = text_fit(name, plain < LONGEST_SHOWN_NAME ? plain : LONGEST_SHOWN_NAME);
    return mem_format(self->scratch, "%.256s%s%.*s%s", parent_key, *parent_key ? "." : "", (int)size, name,
                      name[size] ? "..." : "");
}

bool reader_load(const reader *self, const char *path, buffer *content)
{
    *content = buffer_new(self->scratch);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const int code = fd >= 0 && buffer_read(content, fd, LIMIT_CONFIG_BYTES) ? 0 : errno;
    if (fd >= 0)
        close(fd);
    if (code)
        return error_set(self->error, "cannot read %s: %s", path, strerror(code));
    if (content->size > LIMIT_CONFIG_BYTES)
        return error_set(self->error, "%s is larger than the limit of %d MiB; is it the right file?", path,
                         LIMIT_CONFIG_BYTES >> 20);
    return true;
}

/* ---- Variables: ${NAME} and ${NAME:-default}; $${ stands for ${ itself ---- */

static bool variables_expand(buffer *out, const char *text, size_t *allowance, errbuf *error);

/* The brace that closes the one at `open`, since a default may hold pairs of its own. */
static const char *closing_brace(const char *open)
{
    size_t depth = 0;
    for (const char *at = open; *at && depth <= LIMIT_NESTING; at++) {
        if (*at == '{')
            depth++;
        else if (*at == '}' && --depth == 0)
            return at;
    }
    return NULL;
}

static bool add_variable(buffer *out, const char *name, const char *fallback, size_t *allowance,
                         errbuf *error)
{
    const char *value = getenv(name);
    if (fallback && (!value || !*value))
        return variables_expand(out, fallback, allowance, error);
    if (!value)
        return error_set(error, "the variable %s is not set; set it, or give a default as in ${%s:-value}",
                         name, name);

    const size_t size = strlen(value);
    if (!text_check_utf8(value, size, error))
        return error_wrap(error, "the variable %s", name);
    if (size > *allowance)
        return error_set(error, "with %s, variables add more text than the limit; use fewer", name);
    *allowance -= size;
    buffer_add(out, value, size);
    return true;
}

/* Returns what follows the reference at `dollar`, or NULL. */
static const char *add_reference(buffer *out, const char *dollar, size_t *allowance, errbuf *error)
{
    const char *start = dollar + 2;
    const char *after_name = start + strspn(start, NAME_CHARACTERS);
    const char *end = closing_brace(dollar + 1);
    if (!end || after_name == start || (after_name != end && !text_starts_with(after_name, ":-")))
        return FAIL_WITH(
            NULL, error,
            "${ begins no variable; write ${NAME} or ${NAME:-default}, or $${ for the text itself");

    AUTO_FREE char *name = mem_bytes(NULL, start, (size_t)(after_name - start));
    const char *fallback =
        after_name == end ? NULL : mem_bytes(name, after_name + 2, (size_t)(end - after_name) - 2);
    return add_variable(out, name, fallback, allowance, error) ? end + 1 : NULL;
}

/* Appends the result. What a variable holds is taken as it is, and is subtracted from *allowance. */
static bool variables_expand(buffer *out, const char *text, size_t *allowance, errbuf *error)
{
    while (text && *text) {
        if (text_starts_with(text, "$${")) {
            buffer_add_text(out, "${");
            text += 3;
        } else if (text_starts_with(text, "${")) {
            text = add_reference(out, text, allowance, error);
        } else {
            buffer_add_char(out, *text++);
        }
    }
    return text != NULL;
}

/* ---- The tree. It is built from libyaml's events, so that no node is shared ---- */

typedef struct builder {
    const reader *reader;
    const buffer *source;
    yaml_parser_t parser;
    yaml_event_t event;
    const char *latest_key; /* to say whereabouts a syntax error is */
    size_t variable_allowance;
    size_t value_count;
    size_t depth;
    size_t flow_depth;
} builder;

static bool read_value(builder *self, node *out);

static place event_place(const builder *self, const char *key)
{
    return (place){(uint32_t)self->event.start_mark.line + 1, key};
}

/* Whether a tab is among the blanks with which that line begins. The first line is 0. */
static bool is_indented_with_tab(const buffer *source, size_t line)
{
    const char *at = source->data;
    for (const char *end; line > 0 && (end = strchr(at, '\n')); line--)
        at = end + 1;
    return at[strspn(at, " ")] == '\t';
}

/* Passes on libyaml's own words, and quotes nothing of the file, which may hold secrets. */
static bool syntax_error(const builder *self)
{
    const yaml_parser_t *parser = &self->parser;
    place where = {(uint32_t)parser->problem_mark.line + 1, self->latest_key};
    errbuf cause;
    if (parser->error == YAML_MEMORY_ERROR)
        mem_exhausted();
    if (parser->error == YAML_READER_ERROR) { /* it gives an offset, and no line */
        where = (place){1, ""};
        for (size_t i = 0; i < parser->problem_offset && i < self->source->size; i++)
            where.line += self->source->data[i] == '\n';
        if (!text_check_utf8(self->source->data, self->source->size, &cause))
            return reader_fail(self->reader, where, "%s", cause.text);
    }

    error_set(&cause, "%s", parser->problem);
    if (parser->context)
        error_set(&cause, "%s %s from line %zu", cause.text, parser->context, parser->context_mark.line + 1);
    const char *fix = "check the indentation, and put a value that holds punctuation in single quotes";
    if (is_indented_with_tab(self->source, where.line - 1))
        fix = "indent with spaces, not tabs";
    else if (parser->context && strstr(parser->context, "alias"))
        fix = QUOTE_A_STAR;
    return reader_fail(self->reader, where, "not valid YAML (%s); %s", cause.text, fix);
}

static bool advance(builder *self)
{
    yaml_event_delete(&self->event);
    return yaml_parser_parse(&self->parser, &self->event) || syntax_error(self);
}

/* Either would silently swallow the first word of a value. */
static bool check_unmarked(const builder *self, place where, const yaml_char_t *anchor,
                           const yaml_char_t *tag)
{
    if (anchor)
        return reader_fail(self->reader, where,
                           "& begins a YAML anchor, and anchors and aliases are not supported; write each "
                           "value out, and put one that begins with & in single quotes");
    if (tag && !text_equal((const char *)tag, YAML_STR_TAG))
        return reader_fail(
            self->reader, where,
            "! begins a YAML tag, and those are not supported; put the value in single quotes");
    return true;
}

/* Of a key or a value. */
static bool check_scalar(const builder *self, place where)
{
    return check_unmarked(self, where, self->event.data.scalar.anchor, self->event.data.scalar.tag) &&
           (!memchr(self->event.data.scalar.value, '\0', self->event.data.scalar.length) ||
            reader_fail(self->reader, where,
                        "\\0 between double quotes is a NUL character; use single quotes"));
}

static bool read_scalar(builder *self, node *out)
{
    const char *written = (const char *)self->event.data.scalar.value;
    if (!check_scalar(self, out->where))
        return false;
    buffer text = buffer_new(out);
    if (!variables_expand(&text, written, &self->variable_allowance, self->reader->error))
        return reader_locate(self->reader, out->where);

    const yaml_scalar_style_t style = self->event.data.scalar.style;
    const bool is_block = style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
    if (is_block && text_ends_with(text.data, "\n"))
        buffer_resize(&text, text.size - 1);
    const bool is_plain = style == YAML_PLAIN_SCALAR_STYLE && !self->event.data.scalar.tag;
    out->kind = is_plain && text_is_any(written, "", "~", "null", "Null", "NULL") ? NODE_EMPTY : NODE_TEXT;
    out->is_bare = is_plain && self->flow_depth > 0;
    out->text = text.data;
    return true;
}

static node *add_item(builder *self, node *parent, const char *key)
{
    node *item = mem_new(parent, node);
    item->where = event_place(self, key);
    mem_push(parent, parent->items, parent->count, item);
    return item;
}

/* {password: a,b} has a second key, b, with no value and no colon. */
static bool follows_a_cut(const builder *self, const node *parent, size_t name_end)
{
    if (parent->count < 2 || !parent->items[parent->count - 2]->is_bare)
        return false;
    const node *last = parent->items[parent->count - 1];
    return last->kind == NODE_EMPTY && self->event.end_mark.index == name_end;
}

static bool read_member(builder *self, node *parent, map *seen)
{
    const place where = event_place(self, parent->where.key);
    if (self->event.type == YAML_ALIAS_EVENT)
        return reader_fail(self->reader, where, QUOTE_A_STAR);
    if (self->event.type != YAML_SCALAR_EVENT)
        return reader_fail(self->reader, where,
                           "a key must be a word; put a value that begins with {, [ or ? in single quotes");
    const char *name = (const char *)self->event.data.scalar.value;
    if (!check_scalar(self, where))
        return false;
    if (strstr(name, "\u00A0"))
        return reader_fail(
            self->reader, where,
            "this line has a no-break space, as text copied from a web page may; type plain spaces");

    node *item = add_item(self, parent, reader_member_key(self->reader, parent->where.key, name));
    item->name = mem_text(item, name);
    const node *twin = map_put(seen, name, item);
    if (twin)
        return reader_fail(self->reader, item->where,
                           "this key was given on line %u already; keep one of them", twin->where.line);

    const size_t name_end = self->event.end_mark.index;
    self->latest_key = item->where.key;
    if (!advance(self) || !read_value(self, item))
        return false;
    if (follows_a_cut(self, parent, name_end))
        return reader_fail(
            self->reader, parent->items[parent->count - 2]->where,
            "between { }, a comma ends this value, and what follows is no 'key: value'; put the "
            "whole value in single quotes");
    return true;
}

/* Reads a list or a map, up to the event that ends it. */
static bool read_nested(builder *self, node *out, node_kind kind, bool is_flow)
{
    if (self->depth == LIMIT_NESTING)
        return reader_fail(self->reader, out->where,
                           "nested deeper than the limit of %d; is it the right file?", LIMIT_NESTING);
    out->kind = kind;
    self->depth++;
    self->flow_depth += is_flow;
    map *seen = map_new(out);
    bool sound;
    while ((sound = advance(self)) && self->event.type != YAML_SEQUENCE_END_EVENT &&
           self->event.type != YAML_MAPPING_END_EVENT) {
        const char *key =
            kind == NODE_LIST ? mem_format(out, "%.256s[%u]", out->where.key, out->count) : NULL;
        if (key ? !read_value(self, add_item(self, out, key)) : !read_member(self, out, seen))
            return false;
    }
    self->flow_depth -= is_flow;
    self->depth--;
    return sound;
}

/* Reads the value that begins with the current event, and stops on its last. */
static bool read_value(builder *self, node *out)
{
    if (++self->value_count > LIMIT_CONFIG_VALUES)
        return reader_fail(self->reader, out->where,
                           "more values than the limit of %d; use patterns for names", LIMIT_CONFIG_VALUES);

    const yaml_event_t *event = &self->event;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return read_scalar(self, out);
    case YAML_SEQUENCE_START_EVENT:
        return check_unmarked(self, out->where, event->data.sequence_start.anchor,
                              event->data.sequence_start.tag) &&
               read_nested(self, out, NODE_LIST,
                           event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE);
    case YAML_MAPPING_START_EVENT:
        return check_unmarked(self, out->where, event->data.mapping_start.anchor,
                              event->data.mapping_start.tag) &&
               read_nested(self, out, NODE_MAP, event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE);
    default:
        return reader_fail(self->reader, out->where, QUOTE_A_STAR);
    }
}

/* An empty document, such as a stray --- makes, is passed over. */
static const node *read_stream(builder *self)
{
    const place whole = {1, "pipelines"};
    const node *root = NULL;
    while (advance(self)) {
        if (self->event.type == YAML_STREAM_END_EVENT) {
            if (!root)
                reader_fail(self->reader, whole, "the file is empty; add a pipeline");
            return root;
        }
        if (self->event.type != YAML_DOCUMENT_START_EVENT)
            continue;

        node *document = mem_new(self->reader->scratch, node);
        document->where = event_place(self, "");
        if (!advance(self) || !read_value(self, document))
            break;
        if (document->kind == NODE_EMPTY)
            continue;
        if (root) {
            reader_fail(self->reader, document->where, "a second YAML document begins here; remove the ---");
            break;
        }
        root = document;
    }
    return NULL;
}

const node *document_parse(const reader *self, const buffer *source)
{
    builder state = {
        .reader = self, .source = source, .latest_key = "", .variable_allowance = LIMIT_CONFIG_BYTES};
    if (!yaml_parser_initialize(&state.parser))
        mem_exhausted();
    yaml_parser_set_input_string(&state.parser, (const unsigned char *)source->data, source->size);
    const node *root = read_stream(&state);
    yaml_event_delete(&state.event);
    yaml_parser_delete(&state.parser);
    return root;
}

const node *document_member(const node *parent, const char *name)
{
    for (uint32_t i = 0; parent && i < parent->count; i++)
        if (text_equal(parent->items[i]->name, name))
            return parent->items[i];
    return NULL;
}
