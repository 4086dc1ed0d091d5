#include "logical/plan_text.h"

#include "base/tree_text.h"
#include "expr/expr_text.h"
#include "logical/hints.h"
#include "logical/size.h"

#include <inttypes.h>
#include <math.h>

typedef struct { /* One node's line, and the subqueries that it mentions. */
    Text text;
    bool is_parsed;
    PlanList subqueries;
} Line;

static const Expr *note_subquery(Compiler *compiler, const Expr *expr, void *context) {
    Line *line = context;
    if (expr->kind == EXPR_SUBQUERY) LIST_PUSH(compiler, &line->subqueries, expr->subquery.plan);
    return expr_map_children(compiler, expr, note_subquery, line);
}

static void write_expr(Line *line, const char *before, const Expr *expr) {
    if (expr == NULL) return;
    text_append(&line->text, before);
    expr_write(&line->text, expr, STYLE_PLAN);
    note_subquery(line->text.compiler, expr, line);
}

static void write_list(Line *line, const char *before, ExprList list) {
    text_format(&line->text, "%s[", before);
    FOR_EACH(expr, list) write_expr(line, expr_index > 0 ? ", " : "", expr);
    text_append(&line->text, "]");
}

static void write_names(Line *line, const char *before, NameList names) {
    text_format(&line->text, "%s[%s]", before, names_join(line->text.compiler, names, ", "));
}

static void write_rows(Line *line, const char *before, ExprList cells, size_t rows) {
    text_format(&line->text, "%s[", before);
    for (size_t row = 0; row < rows; row++) {
        const size_t width = cells.count / rows;
        write_list(line, row > 0 ? ", " : "", expr_list_slice(cells, row * width, width));
    }
    text_append(&line->text, "]");
}

static void write_select(Line *line, const Plan *plan) {
    if (plan->select.group_by_all) {
        write_list(line, "Aggregate ['ALL], ", plan->select.items);
    } else if (plan->select.group_by.count > 0 || plan->select.grouping_sets.count > 0) {
        write_list(line, "Aggregate ", plan->select.group_by);
        write_list(line, ", ", plan->select.items);
    } else {
        write_list(line, "Project ", plan->select.items);
    }
    if (plan->select.grouping_sets.count > 0)
        text_format(&line->text, ", groupingSets=%zu", plan->select.grouping_sets.count);
    write_expr(line, ", having=", plan->select.having);
    if (plan->select.distinct) text_append(&line->text, ", distinct");
}

static void write_join(Line *line, const Plan *plan) {
    Text *text = &line->text;
    text_format(text, "Join %s%s", plan->join.natural ? "Natural" : "",
                join_type_name(plan->join.type));
    if (plan->join.exists != NULL)
        text_format(text, "(%s)", expr_text(text->compiler, plan->join.exists, STYLE_PLAN));
    if (plan->join.using_columns.count > 0) write_names(line, ", using=", plan->join.using_columns);
    write_expr(line, ", ", plan->join.condition);
    for (size_t side = 0; side < 2; side++) {
        if (plan->join.hints[side] == NULL) continue;
        text_format(text, ", %sHint=(strategy=%s)", side == 0 ? "left" : "right",
                    join_hint_name(plan->join.hints[side]->strategy));
    }
}

static void write_limit(Line *line, const Plan *plan) {
    const Limit rows = plan->limit.rows;
    if (line->is_parsed) {
        write_expr(line, "GlobalLimit ", plan->limit.count);
        write_expr(line, plan->limit.count != NULL ? ", offset=" : "Offset ", plan->limit.offset);
    } else if (rows.count == NO_LIMIT) {
        text_format(&line->text, "Offset %" PRId64, rows.offset);
    } else {
        text_format(&line->text, "GlobalLimit %" PRId64, rows.count);
        if (rows.offset > 0) text_format(&line->text, ", offset=%" PRId64, rows.offset);
    }
}

static void write_repartition(Line *line, const Repartition *repartition) {
    const bool rebalances = repartition->kind == REPARTITION_REBALANCE;
    if (!rebalances && repartition->exprs.count == 0 && repartition->count > 0) {
        text_format(&line->text, "Repartition %" PRId64 ", %s", repartition->count,
                    repartition->kind == REPARTITION_COALESCE ? "false" : "true");
        return;
    }
    write_list(line, rebalances ? "RebalancePartitions " : "RepartitionByExpression ",
               repartition->exprs);
    if (repartition->count > 0) text_format(&line->text, ", %" PRId64, repartition->count);
}

static void write_window(Line *line, const Window *window) {
    write_list(line, "Window ", window->functions);
    write_list(line, ", ", window->partition_by);
    write_list(line, ", ", window->order_by);
    if (window->group_limit != 0)
        text_format(&line->text, ", groupLimit=%" PRId64, window->group_limit);
}

static void write_node(Line *line, const Plan *plan) {
    static const char *const set_operators[] = {
        [SET_UNION] = "Union", [SET_INTERSECT] = "Intersect", [SET_EXCEPT] = "Except"};
    Text *text = &line->text;
    switch (plan->kind) {
    case PLAN_TABLE_NAME: write_names(line, "UnresolvedRelation ", plan->table_name); break;
    case PLAN_FILES:
        text_format(text, "UnresolvedFiles %s", plan->files->path != NULL ? plan->files->path : "");
        break;
    case PLAN_TABLE_FUNCTION:
        text_format(text, "UnresolvedTableValuedFunction [%s]", plan->call.name);
        write_list(line, ", ", plan->call.arguments);
        break;
    case PLAN_ALIAS:
        text_format(text, "SubqueryAlias %s", plan->alias.name);
        if (plan->alias.columns.count > 0) write_names(line, ", ", plan->alias.columns);
        break;
    case PLAN_WITH: text_append(text, "CTE"); break;
    case PLAN_SELECT: write_select(line, plan); break;
    case PLAN_HINT:
        text_format(text, "UnresolvedHint %s", plan->call.name);
        write_list(line, ", ", plan->call.arguments);
        break;
    case PLAN_SET_OPERATION:
        text_format(text, "%s %s", set_operators[plan->set_operation.set_operator],
                    plan->set_operation.all ? "All" : "Distinct");
        break;
    case PLAN_PIVOT: write_list(line, "Pivot ", plan->pivot.results); break;
    case PLAN_UNPIVOT: write_list(line, "Unpivot ", plan->unpivot.sources); break;
    case PLAN_DATAFRAME: text_append(text, "DataFrame"); break;
    case PLAN_MAP:
        text_format(text, "MapInArrow %s", plan->map.name);
        write_list(line, ", ", plan->output);
        break;
    case PLAN_COMMAND: text_append(text, "Command"); break;
    case PLAN_SCAN:
        text_append(text, "Relation [");
        expr_write_list(text, plan->output, STYLE_PLAN, ",");
        text_append(text, "] parquet");
        break;
    case PLAN_RANGE:
        text_format(text, "Range (%" PRId64 ", %" PRId64 ", step=%" PRId64 ")", plan->range.start,
                    plan->range.end, plan->range.step);
        break;
    case PLAN_VALUES:
        if (line->is_parsed) {
            write_rows(line, "UnresolvedInlineTable ", plan->values.cells, plan->values.rows);
        } else {
            write_list(line, plan->values.rows == 0 ? "LocalRelation <empty>, " : "LocalRelation ",
                       plan->output);
        }
        break;
    case PLAN_ONE_ROW: text_append(text, "OneRowRelation"); break;
    case PLAN_PROJECT: write_list(line, "Project ", plan->projections); break;
    case PLAN_FILTER: write_expr(line, "Filter ", plan->condition); break;
    case PLAN_AGGREGATE:
        write_list(line, "Aggregate ", plan->aggregate.keys);
        write_list(
            line, ", ",
            expr_list_concat(text->compiler, plan->aggregate.keys, plan->aggregate.aggregates));
        break;
    case PLAN_JOIN: write_join(line, plan); break;
    case PLAN_SORT:
        write_list(line, "Sort ", plan->sort.orders);
        text_append(text, plan->sort.local ? ", false" : ", true");
        break;
    case PLAN_LIMIT: write_limit(line, plan); break;
    case PLAN_UNION: text_append(text, "Union false, false"); break;
    case PLAN_HINTED:
        text_format(text, "ResolvedHint (strategy=%s)", join_hint_name(plan->hint->strategy));
        break;
    case PLAN_REPARTITION: write_repartition(line, &plan->repartition); break;
    case PLAN_WINDOW: write_window(line, &plan->window); break;
    case PLAN_EXPAND:
        write_rows(line, "Expand ", plan->expand.cells, plan->expand.rows);
        write_list(line, ", ", plan->output);
        break;
    case PLAN_GENERATE:
        write_expr(line, "Generate ", expr_unalias(plan->generate.generator));
        write_list(line, plan->generate.outer ? ", true, " : ", false, ", plan->generate.generated);
        break;
    case PLAN_MATERIALIZED:
        write_list(line,
                   plan->materialized.is_stage      ? "LogicalQueryStage "
                   : plan_shared_rows(plan) != NULL ? "SharedRows "
                   : plan->materialized.key != NULL ? "LocalRelation "
                                                    : "InMemoryRelation ",
                   plan->output);
        break;
    }
}

/* A whole number as Java prints it rounded: 999, 1.00E+3. */
static const char *three_digits(Compiler *compiler, double number) {
    if (number < 1000) return compiler_format(compiler, "%.0f", number);
    char *text = compiler_format(compiler, "%.2E", nextafter(number, INFINITY)); /* Halves go up. */
    char *padding = strstr(text, "+0");
    if (padding != NULL) memmove(padding + 1, padding + 2, strlen(padding + 1));
    return text;
}

/* Spark goes on to a unit once there are two of it, and gives up on units at 2048 EiB. */
static void write_size(Text *text, double size) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double scaled = size;
    size_t unit = 0;
    for (; scaled >= 2048 && unit < COUNT_OF(units); unit++) scaled /= 1024;
    if (unit < COUNT_OF(units)) {
        text_format(text, "%.1f %s", floor(scaled * 10 + 0.5) / 10, units[unit]);
    } else {
        text_format(text, "%s B", three_digits(text->compiler, size));
    }
}

static void write_statistics(Text *text, const Plan *plan) {
    text_append(text, ", Statistics(sizeInBytes=");
    write_size(text, plan_size(text->compiler, plan));
    const double rows = plan_known_rows(text->compiler, plan);
    if (rows >= 0) text_format(text, ", rowCount=%s", three_digits(text->compiler, rows));
    text_append(text, ")");
}

static const TextTree *tree_of(Compiler *compiler, const Plan *plan, PlanStyle style) {
    compiler_check_depth(compiler);
    Line line = {.text.compiler = compiler, .is_parsed = style == PLAN_TEXT_PARSED};
    if (line.is_parsed && plan->kind != PLAN_ONE_ROW) text_append(&line.text, "'");
    write_node(&line, plan);
    if (style == PLAN_TEXT_SIZES) write_statistics(&line.text, plan);
    TextTree *tree = CLONE(compiler, TextTree, .line = text_finish(&line.text));
    FOR_EACH(subquery, line.subqueries)
        LIST_PUSH(compiler, &tree->inner, tree_of(compiler, subquery, style));
    FOR_EACH(child, plan->children) {
        const bool is_cte = plan->kind == PLAN_WITH && child_index + 1 < plan->children.count;
        LIST_PUSH(compiler, is_cte ? &tree->inner : &tree->children,
                  tree_of(compiler, child, style));
    }
    return tree;
}

void plan_write(Text *text, const Plan *plan, PlanStyle style) {
    tree_write(text, tree_of(text->compiler, plan, style));
}
