#include "cli/command.h"

static exit_status diff(call *self)
{
    const bool fixes = call_flag(self, "fix") != NULL;
    const bool is_dry = call_flag(self, "dry-run") != NULL;
    command_policy policy = policy_for_diff(fixes, is_dry);
    policy.prunes = call_flag(self, "prune") != NULL;
    policy.for_sinks.flags |= policy.prunes ? HCS_POLICY_PRUNE : 0;
    if (policy.prunes && !fixes)
        return call_refuse("--prune goes with --fix; plain `diff` lists what it would remove");
    if (!call_has_metastore(self))
        return EXIT_WRONG_CALL;
    return call_engine(self, policy, !(fixes && is_dry));
}

const command diff_command = {
    .name = "diff",
    .words = "",
    .summary = "list how the targets differ from the metastore",
    .flags =
        (const flag[]){
            {"fix", NULL, "repair the differences"},
            {"prune", NULL, "with --fix: also drop the tables that the rules exclude"},
            {"dry-run", NULL, "with --fix: print what would run, and change nothing"},
            {"allow-mass-drop", NULL, "let --fix drop more than max_drop_percent of a target"},
            {0},
        },
    .run = diff,
};
