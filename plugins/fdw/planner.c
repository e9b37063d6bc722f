/*
 * A foreign table has one path, and an aggregate over it may have another. No path takes a join's condition
 * as a parameter, since that would be a statement for each outer row.
 */
#include "planner.h"

#include <access/sysattr.h>
#include <access/table.h>
#include <nodes/makefuncs.h>
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
#include <optimizer/planmain.h>
#include <optimizer/prep.h>
#include <optimizer/restrictinfo.h>
#include <optimizer/tlist.h>
#include <utils/rel.h>
#include <utils/selfuncs.h>

#include "sendable.h"
#include "where.h"

/* Hive takes as long to start a statement as PostgreSQL takes to read a million rows. */
static const Cost statement_cost = 10000;
static const Cost transfer_cost = 0.05; /* of a row */
static const double rows_until_analyzed = 100000;

/* Later versions take more arguments after the outer path, and 18 one more before the costs. */
#if PG_VERSION_NUM >= 180000
#define PATH_COSTS(startup, total) 0, startup, total
#else
#define PATH_COSTS(startup, total) startup, total
#endif
#if PG_VERSION_NUM >= 170000
#define OUTER_PATH(path) path, NIL
#else
#define OUTER_PATH(path) path
#endif

/* The fdw_private of a foreign table. */
typedef struct table_plan {
    remote_query query; /* only its table, role and conditions */
    List *sent;         /* the restrictions that Hive checks in full */
    double fetched_rows;
} table_plan;

/* The fdw_private of an aggregate. */
typedef struct aggregate_plan {
    remote_query query;
    List *targets; /* an expression for each output */
    List *having;
} aggregate_plan;

/* ---- Scans ---- */

/* A restriction that could leak what it sees must wait for the policies, which may not be sent. */
static condition *condition_for_restriction(RestrictInfo *restriction, RelOptInfo *rel)
{
    if (!restriction_is_securely_promotable(restriction, rel))
        return condition_new(CONDITION_LOCAL, InvalidAttrNumber, NULL);
    return condition_for(restriction->clause);
}

void planner_estimate_size(PlannerInfo *root, RelOptInfo *rel, Oid table)
{
    table_plan *plan = palloc0(sizeof(*plan));
    List *conditions = NIL;
    ListCell *cell;
    foreach(cell, rel->baserestrictinfo) {
        condition *each = condition_for_restriction(lfirst(cell), rel);
        /* As in any plan, what reads no column is evaluated first, and can keep the rest from failing. */
        conditions = each->kind == CONDITION_VALUE ? lcons(each, conditions) : lappend(conditions, each);
        if (!where_clause_for(each, &(source){.table = table}).is_wider)
            plan->sent = lappend(plan->sent, lfirst(cell));
    }
    plan->query = (remote_query){
        .table = table,
        .role = rel->userid,
        .where = condition_joining(CONDITION_AND, conditions),
    };

    if (rel->tuples < 0)
        rel->tuples = rows_until_analyzed;
    set_baserel_size_estimates(root, rel);
    const Selectivity share = clauselist_selectivity(root, plan->sent, (int)rel->relid, JOIN_INNER, NULL);
    plan->fetched_rows = clamp_row_est(rel->tuples * share);
    rel->fdw_private = plan;
}

void planner_add_scan_path(PlannerInfo *root, RelOptInfo *rel, Oid table)
{
    (void)table;
    const table_plan *plan = rel->fdw_private;
    const Cost startup = statement_cost + rel->baserestrictcost.startup + rel->reltarget->cost.startup;
    const Cost total =
        startup + rel->rows * rel->reltarget->cost.per_tuple +
        plan->fetched_rows * (transfer_cost + cpu_tuple_cost + rel->baserestrictcost.per_tuple);
    add_path(rel, (Path *)create_foreignscan_path(root, rel, NULL, rel->rows, PATH_COSTS(startup, total), NIL,
                                                  rel->lateral_relids, OUTER_PATH(NULL), NIL));
}

static List *used_columns(const RelOptInfo *rel, Oid table, List *clauses)
{
    Bitmapset *used = NULL;
    pull_varattnos((Node *)rel->reltarget->exprs, rel->relid, &used);
    pull_varattnos((Node *)clauses, rel->relid, &used);
    const bool uses_whole_row = bms_is_member(0 - FirstLowInvalidHeapAttributeNumber, used);

    List *outputs = NIL;
    Relation relation = table_open(table, NoLock);
    for (AttrNumber column = 1; column <= RelationGetNumberOfAttributes(relation); column++)
        if (!TupleDescAttr(RelationGetDescr(relation), column - 1)->attisdropped &&
            (uses_whole_row || bms_is_member(column - FirstLowInvalidHeapAttributeNumber, used)))
            outputs = lappend(outputs, output_new(OUTPUT_COLUMN, column));
    table_close(relation, NoLock);
    return outputs;
}

/* Whether the rows of the query's one table, or of its partitions, go to its LIMIT as they come. */
static bool feeds_limit(const PlannerInfo *root)
{
    const Query *query = root->parse;
    return query->limitCount && bms_membership(root->all_baserels) == BMS_SINGLETON && !query->hasAggs &&
           !query->groupClause && !query->groupingSets && !root->hasHavingQual && !query->hasWindowFuncs &&
           !query->distinctClause && !query->sortClause && !query->hasTargetSRFs && !query->rowMarks &&
           is_scan_constant((Expr *)query->limitCount) && is_scan_constant((Expr *)query->limitOffset);
}

/* What is sent goes into fdw_recheck_quals, which the scan checks again for every row. */
static ForeignScan *make_scan(PlannerInfo *root, const RelOptInfo *rel, List *targets, List *restrictions)
{
    const table_plan *plan = rel->fdw_private;
    List *sent = NIL, *local = NIL;
    ListCell *cell;
    foreach(cell, restrictions) {
        RestrictInfo *restriction = lfirst(cell);
        List **list = list_member_ptr(plan->sent, restriction) ? &sent : &local;
        if (!restriction->pseudoconstant)
            *list = lappend(*list, restriction->clause);
    }

    remote_query query = plan->query;
    query.outputs = used_columns(rel, query.table, list_concat_copy(sent, local));
    if (!local && feeds_limit(root)) {
        query.limit = (Expr *)root->parse->limitCount;
        query.offset = (Expr *)root->parse->limitOffset;
    }
    List *values;
    List *packed = query_pack(&query, &values);
    return make_foreignscan(targets, local, rel->relid, copyObjectImpl(values), packed, NIL, sent, NULL);
}

/* ---- Aggregates ---- */

static bool add_output(aggregate_plan *plan, Expr *target, output *item)
{
    if (item && !list_member(plan->targets, target)) {
        plan->targets = lappend(plan->targets, target);
        plan->query.outputs = lappend(plan->query.outputs, item);
    }
    return item;
}

/* Hive computes the keys and the aggregates. PostgreSQL computes what is made of them, and HAVING. */
static bool add_outputs(aggregate_plan *plan, List *keys, List *expressions)
{
    ListCell *cell;
    foreach(cell, keys)
        if (!add_output(plan, lfirst(cell), output_for_group_key(lfirst(cell))))
            return false;
    List *inputs = pull_var_clause((Node *)expressions, PVC_INCLUDE_AGGREGATES | PVC_INCLUDE_PLACEHOLDERS);
    foreach(cell, inputs) {
        Expr *input = lfirst(cell);
        if (IsA(input, Aggref) ? !add_output(plan, input, output_for_aggregate((Aggref *)input))
                               : !list_member(keys, input))
            return false;
    }
    return plan->targets;
}

/* Gives the same outputs from a plain scan. It runs if Hive's types or the parameters rule out the statement.
 */
static Path *local_aggregate(PlannerInfo *root, RelOptInfo *input, RelOptInfo *grouped, List *targets,
                             double groups)
{
#if PG_VERSION_NUM >= 160000
    List *keys = root->processed_groupClause;
#else
    List *keys = root->parse->groupClause;
#endif
    PathTarget *target = create_empty_pathtarget();
    add_new_columns_to_pathtarget(target, targets);
    AggClauseCosts costs = {0};
    get_agg_clause_costs(root, AGGSPLIT_SIMPLE, &costs);
    return (Path *)create_agg_path(
        root, grouped, input->cheapest_total_path, set_pathtarget_cost_width(root, target),
        root->parse->groupClause ? AGG_HASHED : AGG_PLAIN, AGGSPLIT_SIMPLE, keys, NIL, &costs, groups);
}

void planner_add_aggregate_path(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                                RelOptInfo *grouped, void *extra)
{
    if (stage != UPPERREL_GROUP_AGG || !IS_SIMPLE_REL(input) || !input->fdw_private ||
        input->lateral_relids || root->parse->groupingSets)
        return;
    const table_plan *scan = input->fdw_private;
    if (where_clause_for(scan->query.where, &(source){.table = scan->query.table}).is_wider)
        return;

    const GroupPathExtraData *grouping = extra;
    aggregate_plan *plan = palloc(sizeof(*plan));
    *plan = (aggregate_plan){.query = scan->query, .having = (List *)grouping->havingQual};
    plan->query.is_grouped = true;
    List *keys = get_sortgrouplist_exprs(root->parse->groupClause, grouping->targetList);
    if (!add_outputs(plan, keys, list_concat_copy(grouped->reltarget->exprs, plan->having)))
        return;
    grouped->fdw_private = plan;

    /*
     * An aggregate never sends more rows than its scan. The discount makes it win also where the estimate is
     * a handful of rows, which is often wrong, and where the planner would call the two costs equal.
     */
    const double groups = keys ? estimate_num_groups(root, keys, input->rows, NULL, NULL) : 1;
    const double rows =
        clamp_row_est(groups * clauselist_selectivity(root, plan->having, 0, JOIN_INNER, NULL));
    const Cost startup = 0.9 * statement_cost;
    const Cost total = startup + groups * (transfer_cost + cpu_tuple_cost);
    Path *fallback = local_aggregate(root, input, grouped, plan->targets, groups);
    add_path(grouped,
             (Path *)create_foreign_upper_path(root, grouped, grouped->reltarget, rows,
                                               PATH_COSTS(startup, total), NIL, OUTER_PATH(fallback), NIL));
}

static ForeignScan *make_aggregate(const aggregate_plan *plan, List *targets, Plan *fallback)
{
    List *values;
    List *packed = query_pack(&plan->query, &values);
    return make_foreignscan(targets, plan->having, 0, copyObjectImpl(values), packed,
                            add_to_flat_tlist(NIL, plan->targets), NIL, fallback);
}

ForeignScan *planner_make_plan(PlannerInfo *root, RelOptInfo *rel, Oid table, ForeignPath *path,
                               List *targets, List *clauses, Plan *outer)
{
    (void)table, (void)path;
    return IS_UPPER_REL(rel) ? make_aggregate(rel->fdw_private, targets, outer)
                             : make_scan(root, rel, targets, clauses);
}
