/* sql/window.c: OVER, its frame, and the WINDOW clause. */
#include "sql/grammar.h"

static FrameBound parse_bound(Parser *parser, const char *open_direction) {
    if (parser_accept_phrase(parser, "CURRENT ROW")) return (FrameBound){.kind = BOUND_CURRENT_ROW};
    Position position = parser_position(parser);
    if (parser_at(parser, "UNBOUNDED") && token_is_any(parser->token + 1, "PRECEDING FOLLOWING")) {
        parser->token++;
        if (parser_accept(parser, open_direction)) return (FrameBound){.kind = BOUND_UNBOUNDED};
        compiler_fail(parser->compiler, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_INVALID_BOUND",
                      position,
                      "A frame cannot start at UNBOUNDED FOLLOWING or end at UNBOUNDED PRECEDING.");
    }
    const Expr *offset = parse_expression(parser);
    if (parser_accept(parser, "PRECEDING")) return (FrameBound){BOUND_PRECEDING, offset};
    if (parser_accept(parser, "FOLLOWING")) return (FrameBound){BOUND_FOLLOWING, offset};
    parser_fail_expecting(parser, "PRECEDING or FOLLOWING");
}

static Frame parse_frame(Parser *parser) {
    Frame frame = {.is_written = true, .is_range = token_is(parser->token++, "RANGE")};
    bool has_end = parser_accept(parser, "BETWEEN");
    frame.start = parse_bound(parser, "PRECEDING");
    if (has_end) parser_expect(parser, "AND");
    frame.end =
        has_end ? parse_bound(parser, "FOLLOWING") : (FrameBound){.kind = BOUND_CURRENT_ROW};
    return frame;
}

/* An EXPR_WINDOW that lacks its function. */
static const Expr *parse_specification(Parser *parser) {
    Expr *window = node_expr(parser, parser_position(parser), EXPR_WINDOW, (ExprList){0});
    if (!parser_accept(parser, "(")) {
        window->window.name = parse_name(parser, "the name of a window");
        return window;
    }
    if (token_is_name(parser->token) && token_is(parser->token + 1, ")")) {
        window->window.name = parse_identifier(parser);
    }
    bool is_clustered = parser_accept_phrase(parser, "CLUSTER BY");
    if (is_clustered || parser_accept_phrase(parser, "PARTITION BY") ||
        parser_accept_phrase(parser, "DISTRIBUTE BY")) {
        window->children = parse_expressions(parser);
        window->window.partition_count = (uint32_t)window->children.count;
    }
    if (!is_clustered &&
        (parser_accept_phrase(parser, "ORDER BY") || parser_accept_phrase(parser, "SORT BY"))) {
        window->children =
            expr_list_concat(parser->compiler, window->children, parse_sort_keys(parser));
    }
    if (token_is_any(parser->token, "ROWS RANGE")) window->window.frame = parse_frame(parser);
    parser_expect(parser, ")");
    return window;
}

static void specify(const Parser *parser, Expr *window, const Expr *specification) {
    window->window = specification->window;
    window->children =
        expr_list_concat(parser->compiler, window->children, specification->children);
}

const Expr *parse_over(Parser *parser, const Expr *call) {
    const Token *next = parser->token + 1;
    if (!parser_at(parser, "OVER") || !(token_is(next, "(") || keyword_can_alias_column(next))) {
        return call;
    }
    parser->token++;
    Expr *window =
        node_expr(parser, call->position, EXPR_WINDOW, EXPR_LIST(parser->compiler, call));
    specify(parser, window, parse_specification(parser));
    if (window->window.name != NULL) LIST_PUSH(parser->compiler, &parser->named_windows, window);
    return window;
}

static const Expr *find_specification(NameList names, ExprList specifications, Name wanted) {
    FOR_EACH(name, names) {
        if (strcmp(name, wanted) == 0) return specifications.items[name_index];
    }
    return NULL;
}

void parse_window_clause(Parser *parser, size_t first_use) {
    Compiler *compiler = parser->compiler;
    Position position = parser_position(parser);
    if (!parser_accept(parser, "WINDOW")) return;
    const size_t end_of_uses = parser->named_windows.count;
    NameList names = {0};
    ExprList written = {0}, specifications = {0};
    do {
        LIST_PUSH(compiler, &names, parse_name(parser, "a name for the window"));
        parser_expect(parser, "AS");
        LIST_PUSH(compiler, &written, parse_specification(parser));
        parser_check_depth(parser, names.count, position);
    } while (parser_accept(parser, ","));
    Name duplicate = parser_find_duplicate(parser, names);
    if (duplicate != NULL) {
        compiler_fail(compiler, "INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", position,
                      "The window `%s` is defined twice.", duplicate);
    }
    FOR_EACH(definition, written) {
        Name other = definition->window.name;
        const Expr *meant = other == NULL ? definition : find_specification(names, written, other);
        if (meant == NULL || meant->window.name != NULL) {
            compiler_fail(compiler,
                          meant == NULL ? "INVALID_SQL_SYNTAX.UNRESOLVED_WINDOW_REFERENCE"
                                        : "INVALID_SQL_SYNTAX.INVALID_WINDOW_REFERENCE",
                          definition->position, "This clause does not spell out the window `%s`.",
                          other);
        }
        LIST_PUSH(compiler, &specifications, meant);
    }
    for (size_t index = first_use; index < end_of_uses; index++) {
        Expr *use = parser->named_windows.items[index];
        if (use->window.name == NULL) continue;
        const Expr *specification = find_specification(names, specifications, use->window.name);
        if (specification != NULL) specify(parser, use, specification);
    }
}
