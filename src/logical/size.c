#include "logical/size.h"

#include <math.h>

static double default_size(Type type) {
    if (type.id == TYPE_TINYINT) return 1;
    if (type.id == TYPE_SMALLINT) return 2;
    if (type.id == TYPE_FLOAT) return 4;
    if (type.id == TYPE_STRING) return 20;
    if (type.id == TYPE_BINARY) return 100;
    return (double)width_size(type_width(type));
}

double row_width(ExprList attributes) {
    double width = 8;
    FOR_EACH(attribute, attributes) width += default_size(attribute->type);
    return width;
}

static double scaled_to_output(const Plan *plan, double child_size, double child_width) {
    return fmax(1, floor(child_size * row_width(plan->output) / child_width));
}

/* Spark's scan outputs every column, under a projection of the needed ones. */
static double scan_size(const Plan *plan) {
    double bytes = 0, width = 8;
    FOR_EACH(file, plan->table->files) bytes += (double)file->size;
    FOR_EACH(column, plan->table->columns) width += default_size(column->type);
    return scaled_to_output(plan, bytes, width);
}

static double limit_size(const Plan *plan) {
    PlanKind below = plan_child(plan, 0)->kind;
    bool rows_are_known = below == PLAN_RANGE || below == PLAN_VALUES;
    double rows = rows_are_known ? (double)plan_max_rows(plan) : (double)plan->limit.rows.count;
    return fmax(1, rows * row_width(plan->output));
}

double plan_size(const Plan *plan) {
    switch (plan->kind) {
    case PLAN_SCAN: return scan_size(plan);
    case PLAN_RANGE: return 8 * (double)range_rows(&plan->range);
    case PLAN_VALUES: return row_width(plan->output) * (double)plan->values.rows;
    case PLAN_ONE_ROW: return 1;
    case PLAN_AGGREGATE:
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_SORT:
        if (plan->kind == PLAN_AGGREGATE && plan->aggregate.keys.count == 0)
            return row_width(plan->output);
        return scaled_to_output(plan, plan_size(plan_child(plan, 0)),
                                row_width(plan_child(plan, 0)->output));
    case PLAN_LIMIT: return limit_size(plan);
    case PLAN_MATERIALIZED: return plan->materialized.size;
    case PLAN_HINTED:
    case PLAN_REPARTITION:
    case PLAN_GENERATE: return plan_size(plan_child(plan, 0));
    case PLAN_WINDOW:
    case PLAN_EXPAND:
        return scaled_to_output(plan, plan_size(plan_child(plan, 0)),
                                row_width(plan_child(plan, 0)->output)) *
               (plan->kind == PLAN_EXPAND ? (double)plan->expand.rows : 1);
    case PLAN_JOIN:
        if (plan->join.type == JOIN_LEFT_SEMI || plan->join.type == JOIN_LEFT_ANTI)
            return plan_size(plan_child(plan, 0));
        return plan_size(plan_child(plan, 0)) * plan_size(plan_child(plan, 1));
    case PLAN_UNION: {
        double total = 0;
        FOR_EACH(child, plan->children) total += plan_size(child);
        return total;
    }
    case UNRESOLVED_PLAN_KINDS: break;
    }
    UNREACHABLE();
}
