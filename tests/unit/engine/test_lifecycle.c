#include "scoped.h"

#include "engine/pipeline/lifecycle.h"

#define WALK(now, policy, facts, ...)                                                                        \
    walk(now, policy, facts, (const lifecycle_state[]){__VA_ARGS__, STATE_NEW})

/* Requires these states next, and returns the last. */
static lifecycle walk(lifecycle now, command_policy policy, lifecycle_facts facts,
                      const lifecycle_state *states)
{
    for (; *states != STATE_NEW; states++) {
        now = lifecycle_next(now, &policy, &facts);
        assert_int_equal(now.state, *states);
    }
    return now;
}

static const lifecycle at_start = {STATE_NEW};
static const lifecycle following = {STATE_FOLLOWING};
static const lifecycle_facts nothing = {0};
static const lifecycle_facts at_end = {.is_drained = true, .is_at_end = true};

TEST(a_run_is_elected_and_placed_and_then_follows_until_the_end)
{
    const command_policy run = policy_for_run(true, false);
    const lifecycle now =
        WALK(at_start, run, nothing, STATE_LOCKING, STATE_ELECTING, STATE_OPENING, STATE_ASKING_HEAD,
             STATE_LOCATING, STATE_PLACING, STATE_SEEKING, STATE_FOLLOWING, STATE_FOLLOWING);
    assert_true(
        WALK(now, run, at_end, STATE_FINISHING, STATE_CLOSING, STATE_REPORTING, STATE_ENDED).is_complete);
}

TEST(a_dry_run_needs_no_lock_and_no_lease)
{
    WALK(at_start, policy_for_run(true, true), nothing, STATE_OPENING, STATE_ASKING_HEAD);
}

TEST(a_gap_is_closed_by_a_scan_that_does_not_read_the_source)
{
    const command_policy run = policy_for_run(false, false);
    const lifecycle now =
        WALK(following, run, (lifecycle_facts){.has_gap = true}, STATE_ASKING_HEAD, STATE_LOCATING);
    WALK(now, run, (lifecycle_facts){.needs_catch_up = true}, STATE_LISTING_SINKS, STATE_LISTING_HIVE,
         STATE_COPYING, STATE_SEALING, STATE_PLACING, STATE_SEEKING, STATE_FOLLOWING);
}

TEST(a_check_waits_for_the_source_to_be_drained_before_and_after_its_listing)
{
    const command_policy run = policy_for_run(false, false);
    const lifecycle_facts busy = {.check_is_scheduled = true};
    const lifecycle_facts drained = {.check_is_scheduled = true, .is_drained = true};
    lifecycle now = WALK(following, run, busy, STATE_FOLLOWING);
    now = WALK(now, run, drained, STATE_LISTING_SINKS);
    now = WALK(now, run, busy, STATE_LISTING_HIVE, STATE_DRAINING, STATE_DRAINING);
    WALK(now, run, drained, STATE_COPYING, STATE_SEALING, STATE_FOLLOWING);
    WALK(now, run, (lifecycle_facts){.has_gap = true}, STATE_ASKING_HEAD);
}

TEST(a_run_does_not_finish_while_a_check_is_owed_but_a_schedule_cannot_keep_it_going)
{
    const command_policy run = policy_for_run(true, false);
    const lifecycle sealing = {STATE_SEALING, SCAN_TO_CHECK};
    lifecycle_facts facts = at_end;
    facts.check_is_scheduled = true;
    WALK(sealing, run, facts, STATE_FINISHING);
    facts.check_is_owed = true;
    WALK(sealing, run, facts, STATE_FOLLOWING, STATE_LISTING_SINKS);
}

TEST(sync_and_diff_only_scan_and_a_retry_scans_last)
{
    const command_policy scans[] = {policy_for_sync(false), policy_for_diff(false, false),
                                    policy_for_diff(true, false)};
    for (size_t i = 0; i < COUNT_OF(scans); i++)
        assert_true(WALK(at_start, scans[i], nothing, STATE_OPENING, STATE_LISTING_SINKS, STATE_LISTING_HIVE,
                         STATE_AWAITING, STATE_COPYING, STATE_SEALING, STATE_CLOSING)
                        .is_complete);
    assert_true(WALK(at_start, policy_for_retry(NULL), nothing, STATE_OPENING, STATE_RETRYING,
                     STATE_FORGETTING, STATE_CLOSING)
                    .is_complete);
    WALK((lifecycle){STATE_FORGETTING}, policy_for_retry(NULL), (lifecycle_facts){.has_metastore = true},
         STATE_LISTING_SINKS, STATE_LISTING_HIVE, STATE_COPYING, STATE_SEALING, STATE_CLOSING);
}

TEST(a_stop_closes_from_any_state_and_never_counts_as_complete)
{
    lifecycle_facts facts = at_end;
    facts.must_stop = true;
    for (lifecycle_state each = STATE_NEW; each < STATE_CLOSING; each++)
        assert_false(WALK((lifecycle){each}, policy_for_run(true, false), facts, STATE_CLOSING,
                          STATE_REPORTING, STATE_ENDED, STATE_ENDED)
                         .is_complete);
}

RUN_TESTS(cmocka_unit_test(a_run_is_elected_and_placed_and_then_follows_until_the_end),
          cmocka_unit_test(a_dry_run_needs_no_lock_and_no_lease),
          cmocka_unit_test(a_gap_is_closed_by_a_scan_that_does_not_read_the_source),
          cmocka_unit_test(a_check_waits_for_the_source_to_be_drained_before_and_after_its_listing),
          cmocka_unit_test(a_run_does_not_finish_while_a_check_is_owed_but_a_schedule_cannot_keep_it_going),
          cmocka_unit_test(sync_and_diff_only_scan_and_a_retry_scans_last),
          cmocka_unit_test(a_stop_closes_from_any_state_and_never_counts_as_complete))
