/* sql/group_by.c: GROUP BY, with ROLLUP, CUBE and GROUPING SETS spelt out as sets of keys. */
#include "sql/grammar.h"

enum { MAX_SET_KEYS = 64, MAX_SETS = 1 << 14 };

static void add_set(const Parser *parser, GroupingSets *sets, uint64_t set) {
    if (sets->count == MAX_SETS) {
        compiler_fail(parser->compiler, "LIMIT_EXCEEDED", parser_position(parser),
                      "GROUP BY exceeds the limit of %d grouping sets.", MAX_SETS);
    }
    LIST_PUSH(parser->compiler, sets, set);
}

static GroupingSets single_set(const Parser *parser, uint64_t set) {
    GroupingSets sets = {0};
    add_set(parser, &sets, set);
    return sets;
}

static uint64_t key_bit(const Parser *parser, ExprList *keys, const Expr *key) {
    parser_check_expression(parser, key); /* Comparing it walks it. */
    size_t index = expr_list_add_unique(parser->compiler, keys, key);
    if (index < MAX_SET_KEYS) return (uint64_t)1 << index;
    compiler_fail(parser->compiler, "GROUPING_SIZE_LIMIT_EXCEEDED", key->position,
                  "Grouping sets can have at most %d keys.", MAX_SET_KEYS);
}

static GroupingSets cross(const Parser *parser, GroupingSets left, GroupingSets right) {
    GroupingSets sets = {0};
    FOR_EACH(first, left) {
        FOR_EACH(second, right) add_set(parser, &sets, first | second);
    }
    return sets;
}

static GroupingSets roll_up(const Parser *parser, GroupingSets parts) {
    GroupingSets sets = {0};
    for (size_t count = parts.count + 1; count-- > 0;) {
        uint64_t set = 0;
        for (size_t index = 0; index < count; index++) set |= parts.items[index];
        add_set(parser, &sets, set);
    }
    return sets;
}

static GroupingSets cube(const Parser *parser, GroupingSets parts) {
    GroupingSets sets = single_set(parser, 0);
    FOR_EACH(part, parts) sets = cross(parser, sets, (GroupingSets){(uint64_t[]){part, 0}, 2});
    return sets;
}

static uint64_t parse_key_set(Parser *parser, ExprList *keys) {
    const Token *open = parser->token;
    if (!token_is(open, "(") || open->opens_query || !token_is_any(token_skip(open), ", )")) {
        return key_bit(parser, keys, parse_expression(parser));
    }
    parser->token++;
    uint64_t set = 0;
    ExprList members = parser_at(parser, ")") ? (ExprList){0} : parse_expressions(parser);
    FOR_EACH(member, members) set |= key_bit(parser, keys, member);
    parser_close_list(parser);
    return set;
}

static bool starts_sets(const Token *token) {
    return (token_is_any(token, "ROLLUP CUBE") && token_is(token + 1, "(")) ||
           token_after_phrase(token, "GROUPING SETS") != NULL;
}

static GroupingSets parse_sets(Parser *parser, ExprList *keys) {
    compiler_check_depth(parser->compiler);
    const Token *keyword = parser->token++;
    const bool is_list = parser_accept(parser, "SETS");
    parser_expect(parser, "(");
    GroupingSets parts = {0};
    do {
        if (!is_list && parser_at_phrase(parser, "( )")) {
            compiler_fail(parser->compiler, "INVALID_SQL_SYNTAX.EMPTY_GROUPING_SET",
                          parser_position(parser), "ROLLUP and CUBE take no empty set.");
        }
        GroupingSets more = is_list && starts_sets(parser->token)
                                ? parse_sets(parser, keys)
                                : single_set(parser, parse_key_set(parser, keys));
        FOR_EACH(set, more) add_set(parser, &parts, set);
    } while (parser_accept(parser, ","));
    parser_close_list(parser);
    if (is_list) return parts;
    return token_is(keyword, "CUBE") ? cube(parser, parts) : roll_up(parser, parts);
}

static GroupingSets each_key(const Parser *parser, ExprList *keys, ExprList written) {
    GroupingSets parts = {0};
    FOR_EACH(key, written) add_set(parser, &parts, key_bit(parser, keys, key));
    return parts;
}

/* The rest of a list such as `a, b, ROLLUP (c), d`, from its first ROLLUP, CUBE or GROUPING SETS.
 */
static GroupingSets parse_product(Parser *parser, ExprList *keys, ExprList leading) {
    uint64_t common = 0;
    FOR_EACH(key, leading) common |= key_bit(parser, keys, key);
    GroupingSets sets = single_set(parser, common);
    do {
        sets = cross(parser, sets,
                     starts_sets(parser->token)
                         ? parse_sets(parser, keys)
                         : single_set(parser, key_bit(parser, keys, parse_expression(parser))));
    } while (parser_accept(parser, ","));
    return sets;
}

void parse_group_by(Parser *parser, Plan *select) {
    ExprList plain = {0}, *keys = &select->select.group_by;
    GroupingSets *sets = &select->select.grouping_sets;
    const Token *first = parser->token;
    do {
        if (starts_sets(parser->token)) {
            *sets = parse_product(parser, keys, plain);
            return;
        }
        LIST_PUSH(parser->compiler, &plain, parse_expression(parser));
    } while (parser_accept(parser, ","));
    if (parser_accept_phrase(parser, "WITH ROLLUP")) {
        *sets = roll_up(parser, each_key(parser, keys, plain));
    } else if (parser_accept_phrase(parser, "WITH CUBE")) {
        *sets = cube(parser, each_key(parser, keys, plain));
    } else if (parser_at_phrase(parser, "GROUPING SETS")) {
        each_key(parser, keys, plain);
        *sets = parse_sets(parser, keys);
    } else if (token_is(first, "ALL") && parser->token == first + 1) {
        select->select.group_by_all = true;
    } else {
        *keys = plain;
    }
}
