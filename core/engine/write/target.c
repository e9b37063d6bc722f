/* Checksums of a sink's settings, which tell whether it is still the one that its checkpoint knows. */
#include "engine/write/checkpoint.h"

#include <string.h>
#include <zlib.h>

#include "engine/read/filter.h"

static unsigned long add_text(unsigned long checksum, const char *text)
{
    return text ? crc32_z(checksum, (const Bytef *)text, strlen(text) + 1) : checksum;
}

static unsigned long add_setting(unsigned long checksum, const hcs_setting *setting)
{
    checksum = add_text(add_text(checksum, setting->name), setting->text);
    for (uint32_t i = 0; i < setting->count; i++)
        checksum = add_setting(checksum, setting->items[i]);
    return checksum;
}

typedef bool option_test(const hcs_option *option, const hcs_setting *given);

/* Only what the user wrote counts, so that a plugin may gain options and change its defaults. */
static bool may_name_target(const hcs_option *option, const hcs_setting *given)
{
    return given->line > 0 && !option->members &&
           ((option->flags & HCS_OPTION_REQUIRED) || option->type == HCS_OPTION_PATH ||
            option->type == HCS_OPTION_TEXT);
}

static bool may_shape_tables(const hcs_option *option, const hcs_setting *given)
{
    return option->type != HCS_OPTION_DURATION && (given->text || given->count > 0);
}

static unsigned long add_section(unsigned long checksum, const hcs_option *options,
                                 const hcs_setting *section, option_test *counts)
{
    for (const hcs_option *each = options; each && (each->name || each->members); each++) {
        const hcs_setting *given =
            each->type == HCS_OPTION_INCLUDE ? section : config_setting(section, each->name);
        if (each->type == HCS_OPTION_INCLUDE || each->type == HCS_OPTION_SECTION)
            checksum = add_section(checksum, each->members, given, counts);
        else if (given && !(each->flags & HCS_OPTION_SECRET) && counts(each, given))
            checksum = add_setting(checksum, given);
    }
    return checksum;
}

char *target_describe(const void *owner, const plugin_config *sink)
{
    return mem_format(owner, "%s:%08lx", sink->plugin->name,
                      add_section(0, sink->plugin->options, sink->options, may_name_target));
}

/* A sink that only passes changes on would get every table again, for no gain. */
char *target_describe_settings(const void *owner, const pipeline_context *context, const plugin_config *sink)
{
    char *admitted = filter_describe(owner, context);
    if (!(sink->plugin->sink->flags & HCS_SINK_COMPARES))
        return admitted;
    return mem_format(owner, "%s options:%08lx", admitted,
                      add_section(0, sink->plugin->options, sink->options, may_shape_tables));
}
