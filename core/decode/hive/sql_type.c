/*
 * The nested types of Trino and Flink, rewritten as Hive's. Trino writes row("a" array(bigint)), and Flink
 * ROW<`a` ARRAY<BIGINT NOT NULL> 'a comment'>. Most of their primitives are left to type_parse().
 */
#include "decode/hive/objects.h"

#include <string.h>

#include "base/bounds.h"
#include "base/text.h"

typedef struct renderer {
    const char *at;
    buffer out;
    buffer word;
} renderer;

typedef struct container {
    const char *keyword;
    const char *opening;
    const char *closing;
    bool has_names;
} container;

static const container containers[] = {
    {"row", "struct<", ">", true},      {"array", "array<", ">"}, {"map", "map<", ">"},
    {"multiset", "map<", ",int>"},   /* each element, and how often it is there */
    {"object_array", "array<", ">"}, /* these two are from before Flink 1.10 */
    {"primitive_array", "array<", ">"},
};

static bool accept(renderer *self, const char *text)
{
    self->at += strspn(self->at, " ");
    if (strncasecmp(self->at, text, strlen(text)) != 0)
        return false;
    self->at += strlen(text);
    return true;
}

/* Into `word`. A quote inside is doubled. */
static bool accept_quoted(renderer *self, const char *quote)
{
    if (!accept(self, quote))
        return false;
    buffer_resize(&self->word, 0);
    for (; *self->at && (self->at[0] != *quote || self->at[1] == *quote); self->at++) {
        self->at += *self->at == *quote;
        buffer_add_char(&self->word, *self->at);
    }
    accept(self, quote);
    return true;
}

static void cut_suffix(buffer *text, const char *suffix)
{
    const size_t size = strlen(suffix);
    if (text->size >= size && strcasecmp(text->data + text->size - size, suffix) == 0)
        buffer_resize(text, text->size - size);
}

static void render_primitive(renderer *self)
{
    static const char *const synonyms[][2] = {
        {"json", "string"},
        {"uuid", "string"},
        {"ipaddress", "string"},
        {"varchar(0)", "string"}, /* the type of '' */
        {"char(0)", "string"},
        {"unknown", "void"},
        {"sql_date", "date"},
        {"sql_time", "time"},
        {"sql_timestamp", "timestamp"},
        {"legacy('decimal', 'decimal')", "decimal(38,18)"},
    };
    const char *start = self->at;
    for (int depth = 0; *self->at && (depth > 0 || !strchr(",)>'", *self->at)); self->at++)
        depth += (strchr("(<", *self->at) != NULL) - (strchr(")>", *self->at) != NULL);
    buffer_resize(&self->word, 0);
    buffer_add(&self->word, start, (size_t)(self->at - start));
    cut_suffix(&self->word, " ");
    cut_suffix(&self->word, " not null");
    cut_suffix(&self->word, " null");

    const char *type = self->word.data;
    for (size_t at = 0; at < COUNT_OF(synonyms); at++)
        if (strcasecmp(self->word.data, synonyms[at][0]) == 0)
            type = synonyms[at][1];
    buffer_add_text(&self->out, type);
}

/* Presto does not quote a row's field names, and a field may have none. */
static void render_field_name(renderer *self, uint32_t index)
{
    if (!accept_quoted(self, "\"") && !accept_quoted(self, "`")) {
        const size_t size = strcspn(self->at, " (),<>");
        buffer_resize(&self->word, 0);
        if (self->at[size] == ' ') {
            buffer_add(&self->word, self->at, size);
            self->at += size;
        } else {
            buffer_format(&self->word, "field%u", index);
        }
    }
    type_add_member_name(&self->out, self->word.data, self->word.size);
}

/* NULL at a primitive. *bracket is the one that will close the container. */
static const container *accept_container(renderer *self, const char **bracket)
{
    self->at += strspn(self->at, " ");
    const size_t size = strcspn(self->at, " (),<>");
    if (self->at[size] != '(' && self->at[size] != '<')
        return NULL;
    for (const container *kind = containers; kind < containers + COUNT_OF(containers); kind++)
        if (strlen(kind->keyword) == size && accept(self, kind->keyword)) {
            *bracket = *self->at++ == '(' ? ")" : ">";
            return kind;
        }
    return NULL;
}

static bool render(renderer *self, int depth)
{
    const char *bracket;
    const container *kind = accept_container(self, &bracket);
    if (!kind) {
        render_primitive(self);
        return true;
    }
    buffer_add_text(&self->out, kind->opening);
    for (uint32_t index = 0; !accept(self, bracket); index++) {
        if (index > 0 && !accept(self, ","))
            return false;
        buffer_add_text(&self->out, index ? "," : "");
        if (kind->has_names)
            render_field_name(self, index);
        if (depth == LIMIT_NESTING || !render(self, depth + 1))
            return false;
        accept_quoted(self, "'"); /* the field's comment */
    }
    buffer_add_text(&self->out, kind->closing);
    accept(self, "not");
    accept(self, "null");
    return true;
}

slice sql_type_in_hive(arena *texts, slice type)
{
    if (!type.data || type.size > LIMIT_TYPE_BYTES)
        return type;
    AUTO_FREE void *scratch = mem_scope(NULL);
    renderer self = {type.data, buffer_new(scratch), buffer_new(scratch)};
    if (!render(&self, 0) || *self.at)
        return type;
    return (slice){arena_copy(texts, self.out.data, self.out.size), self.out.size};
}
