#include "query.h"

#include <miscadmin.h>

enum {
    NO_VALUE = -1,
};

condition *condition_new(condition_kind kind, AttrNumber column, Expr *value)
{
    condition *self = palloc(sizeof(*self));
    *self = (condition){.kind = kind, .column = column, .value = value};
    return self;
}

condition *condition_joining(condition_kind kind, List *parts)
{
    condition *self = condition_new(kind, InvalidAttrNumber, NULL);
    self->parts = parts;
    return self;
}

bool passes_lower(condition_kind kind)
{
    return kind == CONDITION_LESS || kind == CONDITION_AT_MOST || kind == CONDITION_UNEQUAL;
}

bool passes_higher(condition_kind kind)
{
    return kind == CONDITION_GREATER || kind == CONDITION_AT_LEAST || kind == CONDITION_UNEQUAL;
}

bool is_range(condition_kind kind)
{
    return passes_lower(kind) != passes_higher(kind);
}

output *output_new(output_kind kind, AttrNumber column)
{
    output *self = palloc(sizeof(*self));
    *self = (output){kind, column};
    return self;
}

/* ---- A query as a list of integers ---- */

typedef struct packer {
    List *numbers;
    List *values;
} packer;

static void put(packer *self, int number)
{
    self->numbers = lappend_int(self->numbers, number);
}

static void put_value(packer *self, Expr *value)
{
    put(self, value ? list_length(self->values) : NO_VALUE);
    if (value)
        self->values = lappend(self->values, value);
}

static void put_condition(packer *self, const condition *packed)
{
    check_stack_depth();
    put(self, packed->kind);
    put(self, packed->column);
    put_value(self, packed->value);
    put(self, list_length(packed->parts));
    ListCell *cell;
    foreach(cell, packed->parts)
        put_condition(self, lfirst(cell));
}

List *query_pack(const remote_query *query, List **values)
{
    packer self = {0};
    put(&self, (int)query->table);
    put(&self, (int)query->role);
    put(&self, list_length(query->outputs));
    ListCell *cell;
    foreach(cell, query->outputs) {
        const output *each = lfirst(cell);
        put(&self, each->kind);
        put(&self, each->column);
    }
    put(&self, query->is_grouped);
    put_condition(&self, query->where);
    put_value(&self, query->limit);
    put_value(&self, query->offset);
    *values = self.values;
    return self.numbers;
}

typedef struct unpacker {
    const List *numbers;
    const List *values;
    int next;
} unpacker;

static int take(unpacker *self)
{
    return list_nth_int(self->numbers, self->next++);
}

static Expr *take_value(unpacker *self)
{
    const int place = take(self);
    return place == NO_VALUE ? NULL : list_nth(self->values, place);
}

static condition *take_condition(unpacker *self)
{
    check_stack_depth();
    const condition_kind kind = take(self);
    const AttrNumber column = (AttrNumber)take(self);
    condition *taken = condition_new(kind, column, take_value(self));
    for (int left = take(self); left > 0; left--)
        taken->parts = lappend(taken->parts, take_condition(self));
    return taken;
}

remote_query *query_unpack(const List *packed, const List *values)
{
    unpacker self = {.numbers = packed, .values = values};
    remote_query *query = palloc0(sizeof(*query));
    query->table = (Oid)take(&self);
    query->role = (Oid)take(&self);
    for (int left = take(&self); left > 0; left--) {
        const output_kind kind = take(&self);
        query->outputs = lappend(query->outputs, output_new(kind, (AttrNumber)take(&self)));
    }
    query->is_grouped = take(&self);
    query->where = take_condition(&self);
    query->limit = take_value(&self);
    query->offset = take_value(&self);
    return query;
}
