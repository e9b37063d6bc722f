/* Runs plans. They travel a window at a time, and one that fails stops no other. */
#include "base/clock.h"
#include "base/text.h"
#include "common/sql/render.h"
#include "sinks/postgres/driver.h"

enum {
    PLANS_PER_SAVEPOINT = 16,
    WINDOW_PLANS = 8 * PLANS_PER_SAVEPOINT,
    POLL_MS = 200, /* how long a lock that we may not wait for is asked for again */
    POLL_PAUSE_MS = 20,
};

typedef struct window {
    sql_plan *const *plans;
    uint32_t count;
    uint32_t per_savepoint;
    bool is_burst;
    const sql_plan *polled; /* was refused a lock, and begins a savepoint, so that it alone is repeated */
    int64_t poll_end_ms;
} window;

/* Where a statement came from. */
typedef struct origin {
    uint32_t savepoint; /* its first plan */
    bool could_wait;    /* pg.may_wait, at the savepoint */
    uint32_t plan;
    const sql_step *step;
    bool waits; /* pg.may_wait, at the step */
} origin;

static bool may_be_slow(const sql_step *step)
{
    const sql_action action = step->action;
    return step->object->kind == SQL_TABLE && (action == SQL_COPY_ROWS || action == SQL_WIDEN_COLUMN ||
                                               action == SQL_RETYPE_COLUMN || action == SQL_ADD_CONSTRAINT);
}

static bool is_quick(sql_plan *const *plans, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < plans[i]->step_count; j++)
            if (plans[i]->steps[j].object->kind == SQL_TABLE || plans[i]->steps[j].dependent)
                return false;
    return true;
}

static void send_plan(pg *self, const sql_plan *plan, origin place)
{
    origin *origins = mem_array(self->sql.scratch, origin, plan->step_count);
    AUTO_FREE map *held = map_new(self);
    for (uint32_t i = 0; plan->status == HCS_OK && i < plan->step_count;) {
        const sql_step *step = place.step = &plan->steps[i];
        place.waits = self->may_wait;
        origin *from = &origins[i];
        *from = place;
        const bool takes_lock = pg_lock_for_step(self, held, step, from);
        sql_script script = {mem_scope(self), self->sql.dialect, &self->sql.settings};
        do {
            pg_confirm_vacancy(self, plan, &plan->steps[i], from);
            sql_render(&plan->steps[i++], &script);
        } while (i < plan->step_count && plan->steps[i].joins);
        for (uint32_t j = 0; j < script.count; j++)
            pg_ask(self, (sql_query){script.statements[j], .context = from});
        mem_free(script.owner);
        if (takes_lock)
            pg_stop_waiting(self);
        if (may_be_slow(step))
            pg_send_flush(self);
    }
}

/* Whether to send the plan again, since its lock may be free by then. The server does not see us wait. */
static bool poll_for_lock(pg *self, window *sent, const sql_plan *plan)
{
    if (sent->polled != plan) {
        sent->polled = plan;
        sent->poll_end_ms = clock_steady_ms() + POLL_MS;
    }
    return self->lock_timeouts < PG_PATIENT_WAITS && clock_steady_ms() < sent->poll_end_ms &&
           clock_sleep(self->sql.settings.host->stop_fd, POLL_PAUSE_MS);
}

static void fail(pg *self, sql_plan *plan, const sql_step *step, const pg_reply *reply, hcs_status status)
{
    const bool is_denied = text_equal(reply->state, "42501");
    if (step->dependent && is_denied) {
        const errbuf denial = self->sql.error;
        error_set(&self->sql.error, "%s (make the sink's role a member of its owner)", denial.text);
    }
    sql_plan_failed(plan, reply->lacks_locks ? NULL : step, status, self->sql.error.text);
    if (step->action == SQL_DEPENDENT && status == HCS_REFUSED && !is_denied &&
        text_starts_with(reply->state, "42"))
        pg_remember_failure(self, plan);
}

/* Takes back the savepoint that failed. Returns HCS_OK if the transaction can go on. */
static hcs_status blame(pg *self, window *sent)
{
    const pg_reply reply = self->reply;
    const origin *from = reply.culprit;
    if (!from)
        return pg_outage(self);
    /* Another pipeline is making the same schema: that is no reason to park its tables. */
    if (from->step->action == SQL_CREATE_SCHEMA && reply.status == HCS_BLOCKED && !reply.is_triggers_fault)
        return HCS_RETRY;
    const hcs_status status = pg_recover(self, may_be_slow(from->step) ? PG_ROWS : PG_QUICK);
    if (status != HCS_BLOCKED && status != HCS_REFUSED)
        return status;
    sql_plan *plan = sent->plans[from->plan];
    sent->plans += from->savepoint;
    sent->count -= from->savepoint;
    self->may_wait = from->could_wait;
    if (self->burst.has_looked) { /* that look may be what failed, for the sake of any of the plans */
        sent->is_burst = false;
        return HCS_OK;
    }
    if (text_equal(reply.state, "55P03")) {
        if (!from->waits && poll_for_lock(self, sent, plan))
            return HCS_OK;
        pg_note_lock_timeout(self);
    }
    /* Any plan of the savepoint may have taken the locks, so each now goes alone. */
    if (reply.lacks_locks && sent->per_savepoint > 1 && sent->count > 1)
        sent->per_savepoint = 1;
    else
        fail(self, plan, from->step, &reply, status);
    return HCS_OK;
}

/*
 * A few plans share each savepoint, because more than 64 of those in a transaction slow down every session of
 * the server. When a plan fails, those that share with it are undone, and stay in the window to be sent again
 * without it.
 */
static hcs_status run_window(pg *self, window *sent)
{
    self->burst = (pg_burst){sent->plans, sent->is_burst ? sent->count : 0, false};
    if (!self->may_wait)
        pg_send_impatience(self);
    for (uint32_t i = 0; i < sent->count;) {
        origin place = {.savepoint = i, .could_wait = self->may_wait};
        pg_start_attempt(self);
        do {
            place.plan = i;
            send_plan(self, sent->plans[i++], place);
        } while (i < sent->count && i - place.savepoint < sent->per_savepoint &&
                 sent->plans[i] != sent->polled);
        pg_end_attempt(self);
    }
    if (!self->may_wait) /* for the registry, which no user's query locks against us */
        pg_send_patience(self);
    if (pg_finish(self) != HCS_OK)
        return blame(self, sent);
    sent->count = 0;
    return HCS_OK;
}

hcs_status pg_execute(void *self, sql_plan *const *plans, uint32_t count)
{
    hcs_status status = HCS_OK;
    for (uint32_t i = 0; status == HCS_OK && i < count; i++)
        status = pg_precheck(self, plans[i]);
    for (uint32_t first = 0; status == HCS_OK && first < count; first += WINDOW_PLANS) {
        window sent = {plans + first, count - first < WINDOW_PLANS ? count - first : WINDOW_PLANS,
                       PLANS_PER_SAVEPOINT};
        sent.is_burst = ((const pg *)self)->allows_bursts && is_quick(sent.plans, sent.count);
        while (status == HCS_OK && sent.count > 0)
            status = run_window(self, &sent);
    }
    uint32_t result_count;
    sql_object **results = sql_final_results(((const pg *)self)->sql.scratch, plans, count, &result_count);
    return status == HCS_OK ? sql_registry_save(self, results, result_count) : status;
}
