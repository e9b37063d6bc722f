/*
 * ANALYZE takes two statements: one counts the rows, and the other asks for each row with the probability
 * that fills the sample. So what crosses the network does not grow with the table.
 */
#include "analyze.h"

#include <access/htup_details.h>
#include <common/pg_prng.h>
#include <foreign/foreign.h>
#include <math.h>
#include <miscadmin.h>
#include <optimizer/plancat.h>
#include <utils/memutils.h>
#include <utils/rel.h>

#include "rows.h"
#include "statement.h"

/* Chance decides how many rows come, so a few more are asked for than are kept. */
static const double OVERSAMPLING = 1.1;

/*
 * PostgreSQL asks for a table's size and then for its sample, and carries nothing from one call to the other.
 * This saves the second from counting again.
 */
static struct {
    Oid table;
    int64 rows;
} last_count;

/* A uniform sample of the rows that were offered so far. */
typedef struct reservoir {
    HeapTuple *tuples;
    int count;
    int capacity;
    int64 offered;
    Size bytes;
} reservoir;

/* The statistics are the same for all readers, so they are drawn from what the owner may see. */
static requester owner_of(Relation table)
{
    return (requester){GetForeignServerIdByRelId(RelationGetRelid(table)), table->rd_rel->relowner};
}

static remote_query query_of_all_rows(Relation table)
{
    return (remote_query){.table = RelationGetRelid(table), .where = condition_joining(CONDITION_AND, NIL)};
}

static int64 count_rows(Relation table)
{
    remote_query query = query_of_all_rows(table);
    query.outputs = list_make1(output_new(OUTPUT_COUNT, InvalidAttrNumber));
    query.is_grouped = true;
    const statement counting = statement_for(&query, &(source){.table = query.table});

    Datum value;
    bool is_null;
    rows *result = rows_open(owner_of(table), counting.text, counting.flags, counting.columns, 1);
    if (!rows_next(result, NULL, &value, &is_null) || is_null || DatumGetInt64(value) < 0)
        ereport(ERROR, errcode(ERRCODE_FDW_ERROR),
                errmsg("Hive gave no count of the rows of \"%s\"", RelationGetRelationName(table)));
    const int64 count = DatumGetInt64(value);
    rows_close(result);
    return count;
}

/* Starts to read that fraction of the rows. `places` gets the attribute of each column that it selects. */
static rows *open_sample(Relation table, double fraction, int *places)
{
    remote_query query = query_of_all_rows(table);
    TupleDesc shape = RelationGetDescr(table);
    for (int i = 0; i < shape->natts; i++) {
        const FormData_pg_attribute *attribute = TupleDescAttr(shape, i);
        if (attribute->attisdropped)
            continue;
        places[list_length(query.outputs)] = i;
        query.outputs = lappend(query.outputs, output_new(OUTPUT_COLUMN, attribute->attnum));
    }
    const source from = {.table = query.table, .description = describe_table(owner_of(table), query.table)};
    const statement all = statement_for(&query, &from);
    const char *text = fraction < 1 ? psprintf("%s WHERE rand() < %e", all.text, fraction) : all.text;
    return rows_open(owner_of(table), text, all.flags, all.columns, list_length(query.outputs));
}

static int64 random_below(int64 bound)
{
    return (int64)pg_prng_uint64_range(&pg_global_prng_state, 0, bound - 1);
}

static void evict_one(reservoir *self)
{
    HeapTuple *victim = &self->tuples[random_below(self->count)];
    self->bytes -= GetMemoryChunkSpace(*victim);
    heap_freetuple(*victim);
    *victim = self->tuples[--self->count];
}

/*
 * A sample of a local table holds only pointers to its long values. Ours holds the values, so where they are
 * long it has fewer rows, and stays within maintenance_work_mem.
 */
static void offer(reservoir *self, TupleDesc shape, Datum *values, bool *nulls)
{
    if (random_below(++self->offered) >= self->capacity)
        return;
    if (self->count == self->capacity)
        evict_one(self);
    HeapTuple tuple = heap_form_tuple(shape, values, nulls);
    self->tuples[self->count++] = tuple;
    self->bytes += GetMemoryChunkSpace(tuple);
    while (self->bytes > (Size)maintenance_work_mem * 1024 && self->count > 1) {
        evict_one(self);
        self->capacity = self->count;
    }
}

static int acquire_sample(Relation table, int level, HeapTuple *tuples, int target, double *live,
                          double *dead)
{
    TupleDesc shape = RelationGetDescr(table);
    int *places = palloc(shape->natts * sizeof(*places));
    Datum *values = palloc0(shape->natts * sizeof(*values));
    bool *nulls = palloc(shape->natts * sizeof(*nulls));
    memset(nulls, true, shape->natts * sizeof(*nulls));

    double counted =
        (double)(last_count.table == RelationGetRelid(table) ? last_count.rows : count_rows(table));
    double fraction = OVERSAMPLING * target / Max(counted, 1);
    reservoir sample = {.tuples = tuples, .capacity = target};
    rows *result = open_sample(table, fraction, places);
    while (rows_next(result, places, values, nulls)) {
        CHECK_FOR_INTERRUPTS();
        offer(&sample, shape, values, nulls);
    }
    rows_close(result);

    *live = fraction < 1 ? Max(counted, (double)sample.offered) : (double)sample.offered;
    *dead = 0;
    ereport(level, errmsg("\"%s\": table contains %.0f rows, Hive sent %lld, %d rows in sample",
                          RelationGetRelationName(table), *live, (long long)sample.offered, sample.count));
    return sample.count;
}

bool analyze_foreign_table(Relation table, AcquireSampleRowsFunc *acquire, BlockNumber *pages)
{
    last_count.rows = count_rows(table);
    last_count.table = RelationGetRelid(table);

    /*
     * The pages that the rows would fill here. They give a partition its share of its parent's sample, and
     * one without pages is left out.
     */
    double width = (double)(get_rel_data_width(table, NULL) + SizeofHeapTupleHeader);
    *pages = (BlockNumber)Min(floor((double)last_count.rows * width / BLCKSZ) + 1, PG_INT32_MAX);
    *acquire = acquire_sample;
    return true;
}
