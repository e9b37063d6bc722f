#include "sendable.h"

#include <access/stratnum.h>
#include <access/transam.h>
#include <catalog/pg_aggregate.h>
#include <catalog/pg_operator.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <nodes/makefuncs.h>
#include <nodes/nodeFuncs.h>
#include <optimizer/clauses.h>
#include <optimizer/optimizer.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/pg_locale.h>
#include <utils/typcache.h>

#include "family.h"

enum {
    /* Hive's sum has 38 digits, and is NULL beyond them. This leaves room for a million million rows. */
    MAX_SUMMED_PRECISION = 26,
};

bool is_scan_constant(Expr *expression)
{
    Node *node = (Node *)expression;
    return !contain_var_clause(node) && !contain_volatile_functions(node) && !contain_subplans(node);
}

static bool is_built_in(Oid object)
{
    return object < FirstGenbkiObjectId;
}

/* ---- Columns ---- */

static bool is_widening(Oid function)
{
    return function == F_INT4_INT2 || function == F_INT8_INT2 || function == F_INT8_INT4 ||
           function == F_NUMERIC_INT2 || function == F_NUMERIC_INT4 || function == F_NUMERIC_INT8;
}

/* The scalar column that an expression is, under casts that change neither its values nor their order. */
static const Var *column_in(const Expr *expression)
{
    const Oid type = exprType((const Node *)expression);
    for (;;) {
        if (IsA(expression, RelabelType))
            expression = ((const RelabelType *)expression)->arg;
        else if (IsA(expression, FuncExpr) && is_widening(((const FuncExpr *)expression)->funcid))
            expression = linitial(((const FuncExpr *)expression)->args);
        else
            break;
    }
    if (!IsA(expression, Var))
        return NULL;
    const Var *column = (const Var *)expression;
    const bool is_scalar = assumed_type(column->vartype, column->vartypmod).id != HCS_TYPE_UNKNOWN;
    return column->varattno > 0 && is_scalar && family_of(column->vartype) == family_of(type) ? column : NULL;
}

/* ---- Collations, where none stands for a type that has none ---- */

static bool equates_bytes(Oid collation)
{
    return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

static bool orders_bytes(Oid collation)
{
#if PG_VERSION_NUM >= 180000
    return !OidIsValid(collation) || pg_newlocale_from_collation(collation)->collate_is_c;
#else
    return !OidIsValid(collation) || lc_collate_is_c(collation);
#endif
}

/* ---- Conditions ---- */

static condition *local(void)
{
    return condition_new(CONDITION_LOCAL, InvalidAttrNumber, NULL);
}

/* What an operator is in the default order of its left operand's type, whatever it is called. */
static condition_kind comparison_kind(Oid op, Oid collation)
{
    static const condition_kind kinds[] = {
        [InvalidStrategy] = CONDITION_LOCAL,
        [BTLessStrategyNumber] = CONDITION_LESS,
        [BTLessEqualStrategyNumber] = CONDITION_AT_MOST,
        [BTEqualStrategyNumber] = CONDITION_EQUAL,
        [BTGreaterEqualStrategyNumber] = CONDITION_AT_LEAST,
        [BTGreaterStrategyNumber] = CONDITION_GREATER,
    };
    if (!OidIsValid(op) || !is_built_in(op) || !equates_bytes(collation))
        return CONDITION_LOCAL;
    if (op == OID_TEXT_LIKE_OP)
        return CONDITION_LIKE;

    Oid left, right;
    op_input_types(op, &left, &right);
    if (family_of(left) == FAMILY_NONE)
        return CONDITION_LOCAL;
    const Oid order = lookup_type_cache(left, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
    if (get_op_opfamily_strategy(get_negator(op), order) == BTEqualStrategyNumber)
        return CONDITION_UNEQUAL;
    const condition_kind kind = kinds[get_op_opfamily_strategy(op, order)];
    return kind == CONDITION_EQUAL || orders_bytes(collation) ? kind : CONDITION_LOCAL;
}

static condition *test_of(condition_kind kind, const Expr *operand, Expr *value)
{
    const Var *column = column_in(operand);
    if (kind == CONDITION_LOCAL || !column || !is_scan_constant(value))
        return local();
    return condition_new(kind, column->varattno, value);
}

static condition *comparison(const OpExpr *call)
{
    if (list_length(call->args) != 2)
        return local();
    Expr *left = linitial(call->args), *right = lsecond(call->args);
    if (column_in(left))
        return test_of(comparison_kind(call->opno, call->inputcollid), left, right);
    return test_of(comparison_kind(get_commutator(call->opno), call->inputcollid), right, left);
}

static condition *membership(const ScalarArrayOpExpr *call)
{
    if (comparison_kind(call->opno, call->inputcollid) != (call->useOr ? CONDITION_EQUAL : CONDITION_UNEQUAL))
        return local();
    return test_of(call->useOr ? CONDITION_IN : CONDITION_NOT_IN, linitial(call->args), lsecond(call->args));
}

static condition *has_truth(const Expr *operand, bool truth)
{
    return test_of(CONDITION_EQUAL, operand, (Expr *)makeBoolConst(truth, false));
}

static condition *truth_test(const BooleanTest *test)
{
    const BoolTestType type = test->booltesttype;
    if (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN)
        return test_of(type == IS_UNKNOWN ? CONDITION_IS_NULL : CONDITION_IS_NOT_NULL, test->arg, NULL);
    if (type == IS_TRUE || type == IS_FALSE)
        return has_truth(test->arg, type == IS_TRUE);
    return condition_joining(CONDITION_OR, list_make2(has_truth(test->arg, type == IS_NOT_FALSE),
                                                      test_of(CONDITION_IS_NULL, test->arg, NULL)));
}

static condition *combination(const BoolExpr *clause)
{
    /* The planner has already moved each NOT as far down as it can go. */
    if (clause->boolop == NOT_EXPR)
        return has_truth(linitial(clause->args), false);
    List *parts = NIL;
    ListCell *cell;
    foreach(cell, clause->args)
        parts = lappend(parts, condition_for(lfirst(cell)));
    return condition_joining(clause->boolop == AND_EXPR ? CONDITION_AND : CONDITION_OR, parts);
}

condition *condition_for(Expr *clause)
{
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (is_scan_constant(clause))
        return condition_new(CONDITION_VALUE, InvalidAttrNumber, clause);
    switch (nodeTag(clause)) {
    case T_BoolExpr:
        return combination((BoolExpr *)clause);
    case T_OpExpr:
        return comparison((OpExpr *)clause);
    case T_ScalarArrayOpExpr:
        return membership((ScalarArrayOpExpr *)clause);
    case T_BooleanTest:
        return truth_test((BooleanTest *)clause);
    case T_NullTest: {
        const NullTest *test = (NullTest *)clause;
        return test_of(test->nulltesttype == IS_NULL ? CONDITION_IS_NULL : CONDITION_IS_NOT_NULL, test->arg,
                       NULL);
    }
    case T_Var:
        return has_truth(clause, true);
    default:
        return local();
    }
}

/* ---- Aggregates ---- */

output *output_for_group_key(Expr *key)
{
    const Var *column = IsA(key, Var) ? column_in(key) : NULL;
    if (!column || !equates_bytes(column->varcollid))
        return NULL;
    /* Hive keeps -0 apart from 0. */
    const family kin = family_of(column->vartype);
    return kin == FAMILY_NONE || kin == FAMILY_DOUBLE ? NULL : output_new(OUTPUT_COLUMN, column->varattno);
}

static bool has_exact_extremes(const Var *column, Oid collation)
{
    const family kin = family_of(column->vartype);
    if (kin == FAMILY_STRING)
        return orders_bytes(collation) && GetDatabaseEncoding() == PG_UTF8;
    return kin == FAMILY_NUMBER || kin == FAMILY_DATE || kin == FAMILY_TIMESTAMP;
}

static bool has_exact_sum(const Var *column)
{
    const hcs_type type = assumed_type(column->vartype, column->vartypmod);
    return family_of_remote(&type) == FAMILY_NUMBER && type.length <= MAX_SUMMED_PRECISION;
}

output *output_for_aggregate(const Aggref *call)
{
    if (!is_built_in(call->aggfnoid) || call->aggsplit != AGGSPLIT_SIMPLE || call->aggdistinct ||
        call->aggorder || call->aggfilter)
        return NULL;
    if (call->aggfnoid == F_COUNT_)
        return output_new(OUTPUT_COUNT, InvalidAttrNumber);
    if (list_length(call->args) != 1)
        return NULL;

    const Expr *argument = linitial_node(TargetEntry, call->args)->expr;
    if (call->aggfnoid == F_COUNT_ANY && IsA(argument, Const) && !((const Const *)argument)->constisnull)
        return output_new(OUTPUT_COUNT, InvalidAttrNumber);
    /* A cast to a wider number would change the type of the result. */
    const Var *column = IsA(argument, FuncExpr) ? NULL : column_in(argument);
    if (!column)
        return NULL;
    const char *name = get_func_name(call->aggfnoid);
    if (call->aggfnoid == F_COUNT_ANY)
        return output_new(OUTPUT_COUNT, column->varattno);
    if (strcmp(name, "min") == 0 && has_exact_extremes(column, call->inputcollid))
        return output_new(OUTPUT_MIN, column->varattno);
    if (strcmp(name, "max") == 0 && has_exact_extremes(column, call->inputcollid))
        return output_new(OUTPUT_MAX, column->varattno);
    if (strcmp(name, "sum") == 0 && has_exact_sum(column))
        return output_new(OUTPUT_SUM, column->varattno);
    return NULL;
}
