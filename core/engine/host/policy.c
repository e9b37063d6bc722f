#include "engine/host/policy.h"

#include <string.h>
#include <strings.h>

static command_policy common(input_kind input, uint32_t mode)
{
    return (command_policy){
        .input = input,
        .mode = mode,
        .writes = mode == HCS_MODE_APPLY,
        .waits_out_outages = input != INPUT_NONE,
        .mirrors = true,
        .releases_waiting = true,
    };
}

command_policy policy_for_run(bool once, bool is_dry)
{
    command_policy policy = common(INPUT_SOURCE, is_dry ? HCS_MODE_PLAN : HCS_MODE_APPLY);
    policy.leads = !is_dry;
    policy.reviews = true;
    policy.is_endless = !once;
    policy.may_park = true;
    return policy;
}

command_policy policy_for_sync(bool is_dry)
{
    command_policy policy = common(INPUT_CATALOG, is_dry ? HCS_MODE_PLAN : HCS_MODE_APPLY);
    policy.mirrors = false;
    policy.releases_waiting = false;
    policy.is_verbose = true;
    policy.for_sinks.flags = HCS_POLICY_VERBOSE | HCS_POLICY_REPAIR;
    return policy;
}

command_policy policy_for_diff(bool fixes, bool is_dry)
{
    command_policy policy = common(INPUT_CATALOG, fixes && !is_dry ? HCS_MODE_APPLY : HCS_MODE_PLAN);
    policy.lists_kept = true;
    policy.reviews = fixes;
    policy.compares = !fixes;
    policy.for_sinks.flags = fixes ? HCS_POLICY_REPAIR : HCS_POLICY_COMPARE;
    return policy;
}

command_policy policy_for_retry(const char *const *choices)
{
    command_policy policy = common(INPUT_PARKED, HCS_MODE_APPLY);
    policy.may_park = true;
    policy.choices = choices;
    return policy;
}

command_policy policy_for_admin(uint32_t mode)
{
    return common(INPUT_NONE, mode);
}

exit_status exit_worse_of(exit_status left, exit_status right)
{
    return left == EXIT_UNFINISHED || right == EXIT_DONE ? left : right;
}

bool choices_include(const char *const *choices, const char *id, const char *object)
{
    if (!choices || !*choices)
        return true;
    for (; *choices; choices++)
        if (strcmp(*choices, id) == 0 || (object && strcasecmp(*choices, object) == 0))
            return true;
    return false;
}
