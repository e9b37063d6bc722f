/* One text into one setting, by the type of its option. */
#include "config/reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/text.h"

#define DIGITS "0123456789"

typedef struct scalar {
    const reader *reader;
    const hcs_option *option;
    const char *text;
    place where;
} scalar;

static bool refuse(const scalar *value, const char *fault, const char *fix)
{
    if (value->option->flags & HCS_OPTION_SECRET)
        return reader_fail(value->reader, value->where, "the value %s; %s", fault, fix);
    return reader_fail(value->reader, value->where, "'%.60s' %s; %s", value->text, fault, fix);
}

static bool read_integer(const scalar *value, hcs_setting *out)
{
    if (value->text[strspn(value->text, DIGITS)])
        return refuse(value, "is not a whole number of 0 or more", "write digits only");
    return text_to_integer(value->text, &out->number) ||
           refuse(value, "is too large", "write a smaller number");
}

static bool read_duration(const scalar *value, hcs_setting *out)
{
    const clock_duration parsed = clock_parse_duration(value->text);
    out->number = parsed.ms;
    return !parsed.fault || refuse(value, parsed.fault, parsed.fix);
}

/* Sets `number` to the word's place in the list, and `text` to its spelling there. */
static bool choose(const char *const *words, const char *text, hcs_setting *out)
{
    for (out->number = 0; words[out->number]; out->number++) {
        out->text = words[out->number];
        if (strcasecmp(text, out->text) == 0)
            return true;
    }
    return false;
}

static bool read_boolean(const scalar *value, hcs_setting *out)
{
    static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    if (!choose(WORDS, value->text, out))
        return refuse(value, "is neither true nor false", "write one of those");
    out->number %= 2;
    out->text = WORDS[out->number];
    return true;
}

/* Hadoop writes file:/path, with one slash. */
static bool is_url(const char *text)
{
    const char *at = text;
    while (isalnum((unsigned char)*at) || *at == '+' || *at == '-')
        at++;
    return at > text && text_starts_with(at, ":/");
}

static bool read_path(const scalar *value, hcs_setting *out)
{
    const char *path = value->text;
    if (text_starts_with(path, "~/"))
        return refuse(value, "begins with ~, which only a shell understands", "write ${HOME} instead");
    if (*path == '/' || is_url(path))
        return true;

    while (text_starts_with(path, "./"))
        path += 1 + strspn(path + 1, "/");
    const char *folder = value->reader->folder;
    if (text_equal(path, "."))
        path = "";
    const char *slash = !*path || text_ends_with(folder, "/") ? "" : "/";
    out->text = mem_format(value->reader->result, "%s%s%s", folder, slash, path);
    return true;
}

bool scalar_read(const reader *self, const hcs_option *option, const char *text, place where,
                 hcs_setting *out)
{
    const scalar value = {self, option, text, where};
    out->text = mem_text(self->result, text);
    switch (option->type) {
    case HCS_OPTION_BOOLEAN:
        return read_boolean(&value, out);
    case HCS_OPTION_INTEGER:
    case HCS_OPTION_DURATION:
        return (option->type == HCS_OPTION_INTEGER ? read_integer : read_duration)(&value, out) &&
               (out->number > 0 || !(option->flags & HCS_OPTION_POSITIVE) ||
                refuse(&value, "is too small", "it must be more than 0"));
    case HCS_OPTION_PATH:
        return read_path(&value, out);
    default:
        return !option->choices || choose(option->choices, text, out) ||
               refuse(&value, "is not a valid choice", spelling_advice(self->scratch, text, option->choices));
    }
}

const char *scalar_path(const reader *self, const char *path, place where)
{
    hcs_setting absolute = {0};
    return scalar_read(self, &(hcs_option){.type = HCS_OPTION_PATH}, path, where, &absolute) ? absolute.text
                                                                                             : NULL;
}

const char *scalar_from_file(const reader *self, const char *path, place where)
{
    buffer content;
    path = scalar_path(self, path, where);
    if (!path)
        return NULL;
    if (!reader_load(self, path, &content) || !text_check_utf8(content.data, content.size, self->error)) {
        reader_locate(self, where);
        return NULL;
    }
    while (content.size > 0 && strchr("\r\n", content.data[content.size - 1]))
        buffer_resize(&content, content.size - 1);
    return content.data + text_bom_size(content.data, content.size);
}
