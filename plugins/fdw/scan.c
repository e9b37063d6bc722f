/*
 * A scan writes its statement when its first row is asked for, since only then are the parameters known.
 *
 * A statement takes Hive long to start. So a scan keeps its rows if the plan says that it will be rewound, or
 * once it has had to send the same statement twice. When that statement is next wanted, the scan returns the
 * rows that it has, and then goes on where it had stopped.
 */
#include "scan.h"

#include <access/htup_details.h>
#include <executor/executor.h>
#include <miscadmin.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
#include <utils/tuplestore.h>
#if PG_VERSION_NUM >= 180000
#include <commands/explain_format.h>
#include <commands/explain_state.h>
#endif

#include "rows.h"
#include "statement.h"

typedef struct scan {
    ForeignScanState *node;
    const remote_query *query;
    requester who;
    source from;
    List *values; /* the states of the plan's fdw_exprs */
    int *places;  /* of the outputs in the scan's slot */
    bool is_started;
    bool expects_rewind;
    /* An aggregate's outer plan. It is kept out of the tree, and so out of EXPLAIN, until it is needed. */
    PlanState *fallback;
    bool uses_fallback;

    MemoryContext context; /* holds the next three */
    statement statement;
    rows *rows;            /* NULL at their end */
    Tuplestorestate *kept; /* NULL, or all that was read */
    TupleTableSlot *kept_slot;

    int64 statement_count;
    int64 row_count;
} scan;

static const ForeignScan *plan_of(const ForeignScanState *node)
{
    return (const ForeignScan *)node->ss.ps.plan;
}

void scan_begin(ForeignScanState *node, int flags)
{
    const ForeignScan *plan = plan_of(node);
    const remote_query *query = query_unpack(plan->fdw_private, plan->fdw_exprs);
    scan *self = palloc(sizeof(*self));
    *self = (scan){
        .node = node,
        .query = query,
        .who = {.server = plan->fs_server, .role = OidIsValid(query->role) ? query->role : GetUserId()},
        .from = {.table = query->table},
        .values = ExecInitExprList(plan->fdw_exprs, &node->ss.ps),
        .places = palloc(list_length(query->outputs) * sizeof(int)),
        .expects_rewind = flags & EXEC_FLAG_REWIND,
        .fallback = outerPlanState(node),
        .kept_slot = ExecInitExtraTupleSlot(node->ss.ps.state, node->ss.ss_ScanTupleSlot->tts_tupleDescriptor,
                                            &TTSOpsMinimalTuple),
    };
    for (int i = 0; i < list_length(query->outputs); i++)
        self->places[i] = query->is_grouped ? i : ((const output *)list_nth(query->outputs, i))->column - 1;
    outerPlanState(node) = NULL;
    node->fdw_state = self;
}

/* ---- The statement ---- */

static Datum evaluate(void *context, const Expr *value, bool *is_null)
{
    const scan *self = context;
    ListCell *cell;
    foreach(cell, self->values) {
        ExprState *state = lfirst(cell);
        if (state->expr == value)
            return ExecEvalExprSwitchContext(state, self->node->ss.ps.ps_ExprContext, is_null);
    }
    elog(ERROR, "a value of a scan of Hive is not in its plan");
    pg_unreachable();
}

static void close_rows(scan *self)
{
    rows *closed = self->rows;
    self->rows = NULL;
    if (closed)
        rows_close(closed);
}

static void stop(scan *self)
{
    close_rows(self);
    ExecClearTuple(self->kept_slot);
    if (self->kept)
        tuplestore_end(self->kept);
    self->kept = NULL;
    if (self->context)
        MemoryContextDelete(self->context);
    self->context = NULL;
}

/* A statement that runs keeps the current memory context, which it is in. */
static void run_or_replay(scan *self, statement wanted)
{
    const bool is_repeated = self->context && strcmp(wanted.text, self->statement.text) == 0;
    if (is_repeated && self->kept) {
        tuplestore_rescan(self->kept);
        return;
    }
    stop(self);
    self->context = CurrentMemoryContext;
    self->statement = wanted;
    if (wanted.has_no_rows)
        return;
    self->rows =
        rows_open(self->who, wanted.text, wanted.flags, wanted.columns, list_length(self->query->outputs));
    self->statement_count++;
    if (is_repeated || self->expects_rewind)
        self->kept = tuplestore_begin_heap(false, false, work_mem);
}

static void start(scan *self)
{
    MemoryContext caller = MemoryContextSwitchTo(self->node->ss.ps.state->es_query_cxt);
    if (!self->from.description && statement_needs_description(self->query))
        self->from.description = describe_table(self->who, self->query->table);
    self->from.evaluate = evaluate;
    self->from.context = self;

    MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "Hive scan", ALLOCSET_DEFAULT_SIZES);
    MemoryContextSwitchTo(context);
    self->uses_fallback = self->query->is_grouped && !statement_can_aggregate(self->query, &self->from);
    if (self->uses_fallback) {
        stop(self);
        outerPlanState(self->node) = self->fallback;
    } else {
        run_or_replay(self, statement_for(self->query, &self->from));
    }
    MemoryContextSwitchTo(caller);
    if (self->context != context)
        MemoryContextDelete(context);
    self->is_started = true;
}

/* ---- Its rows ---- */

static bool read_kept_row(scan *self, TupleTableSlot *slot)
{
    if (!self->kept || tuplestore_ateof(self->kept))
        return false;
    /* A row that comes from disk is the slot's to free, so it must outlast the caller's context. */
    MemoryContext caller = MemoryContextSwitchTo(self->context);
    const bool is_found = tuplestore_gettupleslot(self->kept, true, false, self->kept_slot);
    MemoryContextSwitchTo(caller);
    if (!is_found)
        return false;
    slot_getallattrs(self->kept_slot);
    const size_t count = slot->tts_tupleDescriptor->natts;
    memcpy(slot->tts_values, self->kept_slot->tts_values, count * sizeof(Datum));
    memcpy(slot->tts_isnull, self->kept_slot->tts_isnull, count * sizeof(bool));
    ExecStoreVirtualTuple(slot);
    return true;
}

static bool read_new_row(scan *self, TupleTableSlot *slot)
{
    TupleDesc shape = slot->tts_tupleDescriptor;
    memset(slot->tts_isnull, true, shape->natts * sizeof(bool));
    if (!self->rows || !rows_next(self->rows, self->places, slot->tts_values, slot->tts_isnull)) {
        close_rows(self);
        return false;
    }
    ExecStoreVirtualTuple(slot);
    self->row_count++;
    if (self->kept)
        tuplestore_putvalues(self->kept, shape, slot->tts_values, slot->tts_isnull);
    return true;
}

/* A row of Hive's has no transaction, so xmin and its like are 0. Only a formed tuple has them at all. */
static void add_system_columns(TupleTableSlot *slot)
{
    HeapTuple tuple = heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
    HeapTupleHeaderSetXmin(tuple->t_data, InvalidTransactionId);
    HeapTupleHeaderSetXmax(tuple->t_data, InvalidTransactionId);
    HeapTupleHeaderSetCmin(tuple->t_data, FirstCommandId);
    ExecStoreHeapTuple(tuple, slot, false);
}

/* Whether a condition could be sent is known only now, so all that the planner meant to send is checked. */
static bool passes(const scan *self, TupleTableSlot *slot)
{
    ExprContext *context = self->node->ss.ps.ps_ExprContext;
    context->ecxt_scantuple = slot;
    if (ExecQual(self->node->fdw_recheck_quals, context))
        return true;
    if (self->statement.has_limit)
        ereport(ERROR, errcode(ERRCODE_FDW_ERROR),
                errmsg("Hive sent a row of foreign table \"%s\" that does not meet the query's condition",
                       get_rel_name(self->query->table)),
                errdetail("Hive counted that row towards the LIMIT, so others could be missing."));
    ResetExprContext(context);
    return false;
}

static TupleTableSlot *read_fallback_row(const scan *self, TupleTableSlot *slot)
{
    MemoryContext caller = MemoryContextSwitchTo(self->node->ss.ps.state->es_query_cxt);
    TupleTableSlot *row = ExecProcNode(self->fallback);
    MemoryContextSwitchTo(caller);
    return TupIsNull(row) ? ExecClearTuple(slot) : ExecCopySlot(slot, row);
}

TupleTableSlot *scan_next(ForeignScanState *node)
{
    scan *self = node->fdw_state;
    TupleTableSlot *slot = node->ss.ss_ScanTupleSlot;
    if (!self->is_started)
        start(self);
    if (self->uses_fallback)
        return read_fallback_row(self, slot);
    do {
        CHECK_FOR_INTERRUPTS();
        ExecClearTuple(slot);
        if (!read_kept_row(self, slot) && !read_new_row(self, slot))
            return slot;
    } while (!passes(self, slot));
    if (plan_of(node)->fsSystemCol)
        add_system_columns(slot);
    return slot;
}

/*
 * After a concurrent update of a local row, PostgreSQL evaluates that row's subqueries again. Minor versions
 * before late 2025 then ask an aggregate for its rows here, as they would ask a join.
 */
bool scan_recheck(ForeignScanState *node, TupleTableSlot *slot)
{
    (void)slot;
    if (plan_of(node)->scan.scanrelid == 0)
        scan_next(node);
    return true;
}

void scan_rewind(ForeignScanState *node)
{
    scan *self = node->fdw_state;
    if (self->is_started && self->kept && !node->ss.ps.chgParam)
        tuplestore_rescan(self->kept);
    else
        self->is_started = false;
}

void scan_end(ForeignScanState *node)
{
    scan *self = node->fdw_state;
    stop(self);
    outerPlanState(node) = self->fallback; /* for PostgreSQL to end it */
}

/* The value of a parameter may come from a table that only a view's owner can read, so few may see it. */
void scan_explain(ForeignScanState *node, struct ExplainState *explain)
{
    const scan *self = node->fdw_state;
    if (self->uses_fallback)
        return;
    if (self->query->is_grouped)
        ExplainPropertyText("Relations", psprintf("Aggregate on %s", get_rel_name(self->query->table)),
                            explain);
    if (explain->verbose) {
        const source planned = {.table = self->query->table, .description = self->from.description};
        const bool shows_values = self->context && superuser();
        ExplainPropertyText("Remote SQL",
                            shows_values ? self->statement.text : statement_for(self->query, &planned).text,
                            explain);
    }
    if (explain->analyze) {
        ExplainPropertyInteger("Remote Statements", NULL, self->statement_count, explain);
        ExplainPropertyInteger("Remote Rows", NULL, self->row_count, explain);
    }
}
