/* analyzer/view_origin.c: a view is resolved anew at each use, but keeps the columns, the ANSI mode
 * and the time zone that it was created with. */
#include "analyzer/scope.h"
#include "column/time_zone.h"
#include "function/coercion.h"
#include "sql/parser.h"

typedef struct {
    bool ansi, case_sensitive;
    const char *zone_setting, *zone_name;
    ColumnList columns; /* Of its query, before any renaming. */
} Origin;

static const Shape origin_shape = {
    .size = sizeof(Origin),
    .fields = FIELDS(FIELD(Origin, ansi, PLAIN), FIELD(Origin, case_sensitive, PLAIN),
                     FIELD(Origin, zone_setting, NAME), FIELD(Origin, zone_name, NAME),
                     FIELD(Origin, columns, NODES, .shape = &column_shape)),
};

Bytes analyzer_view_origin(Compiler *compiler, const Resolver *resolver, const Plan *query) {
    const Settings *settings = compiler->settings;
    Origin origin = {settings->ansi,
                     settings->case_sensitive,
                     settings->time_zone,
                     time_zone_name(compiler->zone),
                     {0}};
    const WarningList given = compiler->warnings;
    const ExprList output = analyzer_resolve(compiler, resolver, query)->output;
    compiler->warnings = given;
    FOR_EACH(column, output)
        LIST_PUSH(compiler, &origin.columns,
                  CLONE(compiler, Column, column->attribute.name, column->type));
    return shape_serialize(compiler, &origin_shape, &origin);
}

static bool involves_instants(const Expr *expr) {
    if (expr->kind != EXPR_CALL && expr->kind != EXPR_CAST) return false;
    FOR_EACH(child, expr->children) {
        if (type_contains(child->type, TYPE_TIMESTAMP)) return true;
    }
    return type_contains(expr->type, TYPE_TIMESTAMP);
}

static const Plan *refuse_instants(Compiler *compiler, const Plan *plan, void *context);

static const Expr *refuse_instant(Compiler *compiler, const Expr *expr, void *context) {
    if (involves_instants(expr)) {
        compiler_unsupported(compiler, NO_POSITION,
                             "computing with timestamps in a view created in another time zone");
    }
    if (expr->kind == EXPR_SUBQUERY) refuse_instants(compiler, expr->subquery.plan, context);
    return expr_map_children(compiler, expr, refuse_instant, context);
}

/* A statement runs in one time zone. */
static const Plan *refuse_instants(Compiler *compiler, const Plan *plan, void *context) {
    plan_map_expressions(compiler, plan, refuse_instant, context);
    return plan_map_children(compiler, plan, refuse_instants, context);
}

static bool has_columns(ExprList given, ColumnList wanted) {
    if (given.count != wanted.count) return false;
    FOR_EACH(column, wanted) {
        const Expr *other = given.items[column_index];
        if (strcmp(column->name, other->attribute.name) != 0 ||
            !type_equal(column->type, other->type))
            return false;
    }
    return true;
}

static bool widens_safely(Compiler *compiler, Type from, Type to) {
    if (to.id == TYPE_STRING) return !type_is_nested(from);
    if (from.id == TYPE_DECIMAL && type_is_floating(to)) return false;
    Type common;
    return coercion_common_type_strictly(compiler, from, to, &common) && type_equal(common, to);
}

/* Columns of one name are told apart by their order. */
static const Expr *find_again(Compiler *compiler, const View *view, ExprList given,
                              ColumnList wanted, size_t index) {
    const Column *column = wanted.items[index];
    ExprList namesakes = {0};
    FOR_EACH(candidate, given) {
        if (names_match(compiler->settings, candidate->attribute.name, column->name))
            LIST_PUSH(compiler, &namesakes, candidate);
    }
    size_t expected = 0, earlier = 0;
    FOR_EACH(other, wanted) {
        if (other_index == index) earlier = expected;
        expected += names_match(compiler->settings, other->name, column->name);
    }
    if (namesakes.count != expected) {
        compiler_fail(compiler, "INCOMPATIBLE_VIEW_SCHEMA_CHANGE", NO_POSITION,
                      "The query of the view `%s` had %zu columns named `%s`, and now has %zu. "
                      "Create the view again.",
                      view->name, expected, column->name, namesakes.count);
    }
    const Expr *found = namesakes.items[earlier];
    if (!widens_safely(compiler, found->type, column->type)) {
        compiler_fail(
            compiler, "CANNOT_UP_CAST_DATATYPE", NO_POSITION,
            "The column `%s` of the view `%s` was %s, and is now %s. Create the view again.",
            column->name, view->name, type_sql_name(compiler, column->type),
            type_sql_name(compiler, found->type));
    }
    return expr_alias(compiler, expr_cast(compiler, found, column->type), column->name);
}

Relation resolve_view_query(const Context *context, const View *view) {
    Compiler *compiler = context->analyzer->compiler;
    const Origin *origin = shape_deserialize(compiler, &origin_shape, view->origin, NULL);
    const Settings *const outer_settings = compiler->settings;
    const TimeZone *const outer_zone = compiler->zone;
    Settings *settings = compiler_copy(compiler, outer_settings, sizeof *settings);
    settings->ansi = origin->ansi;
    settings->case_sensitive = origin->case_sensitive;
    compiler->settings = settings;
    if (strcmp(origin->zone_name, time_zone_name(outer_zone)) != 0)
        compiler_check(compiler, time_zone_load(compiler->arena, origin->zone_setting,
                                                &compiler->zone, compiler->error));

    Relation relation = resolve_relation(
        context, parser_parse(compiler, bytes_of(view->query),
                              &(ParserOptions){compiler->zone, .omit_positions = true}));
    if (!has_columns(relation.columns, origin->columns)) {
        ExprList kept = {0};
        for (size_t index = 0; index < origin->columns.count; index++)
            LIST_PUSH(compiler, &kept,
                      find_again(compiler, view, relation.columns, origin->columns, index));
        relation = relation_of(plan_project(compiler, kept, relation.plan));
    }
    if (!time_zones_agree(compiler->zone, outer_zone))
        refuse_instants(compiler, relation.plan, NULL);
    compiler->settings = outer_settings;
    compiler->zone = outer_zone;
    return relation;
}
