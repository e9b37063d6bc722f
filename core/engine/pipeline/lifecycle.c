#include "engine/pipeline/lifecycle.h"

#include <assert.h>
#include <stdlib.h>

static lifecycle go(lifecycle from, lifecycle_state state)
{
    from.state = state;
    return from;
}

static lifecycle scan(scan_purpose purpose)
{
    return (lifecycle){STATE_LISTING_SINKS, purpose};
}

lifecycle lifecycle_next(lifecycle now, const command_policy *policy, const lifecycle_facts *facts)
{
    static const lifecycle complete = {STATE_CLOSING, .is_complete = true};
    assert(policy->input != INPUT_NONE);
    if (facts->must_stop && now.state < STATE_CLOSING)
        return go(now, STATE_CLOSING);

    switch (now.state) {
    case STATE_NEW:
        return go(now, policy->leads ? STATE_LOCKING : STATE_OPENING);
    case STATE_LOCKING:
        return go(now, STATE_ELECTING);
    case STATE_ELECTING:
        return go(now, STATE_OPENING);
    case STATE_OPENING:
        if (policy->input == INPUT_CATALOG)
            return scan(SCAN_FOR_COMMAND);
        return go(now, policy->input == INPUT_SOURCE ? STATE_ASKING_HEAD : STATE_RETRYING);

    case STATE_ASKING_HEAD:
        return go(now, STATE_LOCATING);
    case STATE_LOCATING:
        return facts->needs_catch_up ? scan(SCAN_TO_CATCH_UP) : go(now, STATE_PLACING);
    case STATE_PLACING:
        return go(now, STATE_SEEKING);
    case STATE_SEEKING:
        return go(now, STATE_FOLLOWING);
    case STATE_FOLLOWING:
        if (facts->has_gap)
            return go(now, STATE_ASKING_HEAD);
        if (facts->is_drained && (facts->check_is_owed || facts->check_is_scheduled))
            return scan(SCAN_TO_CHECK);
        return facts->is_at_end ? go(now, STATE_FINISHING) : now;
    case STATE_FINISHING:
        return complete;

    case STATE_LISTING_SINKS:
        return go(now, STATE_LISTING_HIVE);
    case STATE_LISTING_HIVE:
        if (now.purpose == SCAN_TO_CHECK)
            return go(now, STATE_DRAINING);
        return go(now, policy->input == INPUT_CATALOG ? STATE_AWAITING : STATE_COPYING);
    case STATE_AWAITING:
        return go(now, STATE_COPYING);
    case STATE_DRAINING:
        if (facts->has_gap)
            return go(now, STATE_ASKING_HEAD);
        return facts->is_drained ? go(now, STATE_COPYING) : now;
    case STATE_COPYING:
        return go(now, STATE_SEALING);
    case STATE_SEALING:
        if (now.purpose != SCAN_TO_CHECK)
            return now.purpose == SCAN_FOR_COMMAND ? complete : go(now, STATE_PLACING);
        return go(now, facts->is_at_end && !facts->has_gap && !facts->check_is_owed ? STATE_FINISHING
                                                                                    : STATE_FOLLOWING);

    case STATE_RETRYING:
        return go(now, STATE_FORGETTING);
    case STATE_FORGETTING: /* a table can be behind with nothing parked, and then only a scan can retry it */
        return facts->has_metastore ? scan(SCAN_FOR_COMMAND) : complete;

    case STATE_CLOSING:
        return go(now, STATE_REPORTING);
    case STATE_REPORTING:
    case STATE_ENDED:
        return go(now, STATE_ENDED);
    }
    abort();
}
