/* sql/statement.c: chooses among the kinds of statement, and names those that are missing. */
#include "sql/grammar.h"

#define OBJECTS "TABLE VIEW DATABASE SCHEMA NAMESPACE FUNCTION PROCEDURE INDEX"

/* Spark's other statements: a verb, any of the modifiers, then one of the objects if it has any. */
static const struct {
    const char *verbs, *objects;
} missing_statements[] = {
    {"CREATE", OBJECTS " FLOW"},
    {"ALTER", OBJECTS},
    {"DROP", OBJECTS " VARIABLE VAR"},
    {"REPLACE TRUNCATE MSCK REPAIR", "TABLE"},
    {"ANALYZE", "TABLE TABLES"},
    {"SHOW", "DATABASES SCHEMAS NAMESPACES CATALOGS TABLE TBLPROPERTIES COLUMNS PARTITIONS "
             "FUNCTIONS PROCEDURES CREATE CURRENT"},
    {"INSERT", "INTO OVERWRITE"},
    {"DELETE", "FROM"},
    {"MERGE", "INTO WITH"},
    {"COMMENT", "ON"},
    {"LOAD", "DATA"},
    {"EXECUTE", "IMMEDIATE"},
    {"UPDATE REFRESH DECLARE CALL ADD LIST BEGIN MAP REDUCE", NULL},
};
static const char modifiers[] =
    "OR REPLACE GLOBAL TEMP TEMPORARY EXTERNAL MATERIALIZED STREAMING REPAIR USER SYSTEM ALL";

static _Noreturn void refuse_statement(Parser *parser) {
    const Token *verb = parser->token;
    for (size_t index = 0; index < COUNT_OF(missing_statements); index++) {
        if (!token_is_any(verb, missing_statements[index].verbs)) continue;
        const char *objects = missing_statements[index].objects;
        parser->token++;
        if (objects != NULL) {
            while (token_is_any(parser->token, modifiers)) parser->token++;
            if (!token_is_any(parser->token, objects)) {
                parser_fail_expecting(parser,
                                      compiler_format(parser->compiler, "a word such as %.*s",
                                                      (int)strcspn(objects, " "), objects));
            }
            parser->token++;
        }
        NameList words = {0};
        for (const Token *word = verb; word < parser->token; word++) {
            LIST_PUSH(parser->compiler, &words, parser_upper_case(parser, token_text(word)));
        }
        compiler_unsupported(parser->compiler, parser_position_of(parser, verb), "%s",
                             names_join(parser->compiler, words, " "));
    }
    parser_fail_expecting(parser, "a statement, such as SELECT");
}

static bool starts_query(const Token *token) {
    return token_is_any(token, "SELECT WITH VALUES FROM TABLE (");
}

static Name parse_database(Parser *parser) {
    Name name = parse_name(parser, "the name of a database");
    parser_refuse(parser, ".", "catalogs");
    return name;
}

static const Plan *parse_use(Parser *parser) {
    Plan *use =
        node_command(parser, parser_position_of(parser, parser->token++), COMMAND_USE, NULL);
    if (token_is_any(parser->token, "DATABASE SCHEMA NAMESPACE") &&
        token_is_name(parser->token + 1)) {
        parser->token++;
    }
    use->command.name = parse_database(parser);
    return use;
}

static const Plan *parse_show(Parser *parser, CommandKind kind) {
    Plan *show = node_command(parser, parser_position(parser), kind, NULL);
    parser->token += 2;
    if (parser_accept(parser, "FROM") || parser_accept(parser, "IN")) {
        show->command.name = parse_database(parser);
    }
    if (parser_at(parser, "LIKE") || parser->token->kind == TOKEN_STRING) {
        parser_unsupported(parser, "a pattern in SHOW");
    }
    return show;
}

static const Plan *parse_describe(Parser *parser) {
    Position position = parser_position_of(parser, parser->token++);
    const Token *subject = parser->token;
    bool is_keyword = !token_ends_statement(subject + 1) && !token_is(subject + 1, ".");
    if (is_keyword && token_is(subject, "TABLE")) {
        subject = ++parser->token;
        is_keyword = !token_ends_statement(subject + 1) && !token_is(subject + 1, ".");
    } else if (is_keyword && (parser_accept(parser, "QUERY") || starts_query(subject))) {
        return node_command(parser, position, COMMAND_DESCRIBE_QUERY, parse_query(parser));
    }
    if (is_keyword &&
        token_is_any(subject, "EXTENDED FORMATTED FUNCTION PROCEDURE DATABASE SCHEMA NAMESPACE")) {
        compiler_unsupported(parser->compiler, position, "DESCRIBE %s",
                             parser_upper_case(parser, token_text(subject)));
    }
    const Plan *table = parse_table_name(parser);
    parser_refuse(parser, "AS JSON", "DESCRIBE AS JSON");
    if (token_is_name(parser->token)) {
        parser_unsupported(parser, "DESCRIBE of a column or a partition");
    }
    return node_command(parser, position, COMMAND_DESCRIBE, table);
}

static const Plan *parse_explain(Parser *parser) {
    Position position = parser_position_of(parser, parser->token++);
    if (parser_at(parser, "CODEGEN"))
        compiler_unsupported(parser->compiler, position, "EXPLAIN CODEGEN");
    CommandKind kind = parser_accept(parser, "ANALYZE")     ? COMMAND_EXPLAIN_ANALYZE
                       : parser_accept(parser, "EXTENDED")  ? COMMAND_EXPLAIN_EXTENDED
                       : parser_accept(parser, "FORMATTED") ? COMMAND_EXPLAIN_FORMATTED
                       : parser_accept(parser, "COST")      ? COMMAND_EXPLAIN_COST
                                                            : COMMAND_EXPLAIN;
    const Plan *subject = parse_statement(parser);
    if (subject->kind == PLAN_COMMAND) {
        compiler_unsupported(parser->compiler, position, "EXPLAIN of a command");
    }
    return node_command(parser, position, kind, subject);
}

static const Plan *parse_analyze(Parser *parser) {
    Position position = parser_position(parser);
    parser_accept_phrase(parser, "ANALYZE TABLE");
    const Plan *table = parse_table_name(parser);
    parser_refuse(parser, "PARTITION", "ANALYZE TABLE for a partition");
    parser_expect(parser, "COMPUTE");
    parser_expect(parser, "STATISTICS");
    parser_refuse(parser, "FOR", "ANALYZE TABLE for columns");
    parser_accept(parser, "NOSCAN");
    return node_command(parser, position, COMMAND_ANALYZE, table);
}

const Plan *parse_statement(Parser *parser) {
    compiler_check_depth(parser->compiler);
    if (starts_query(parser->token)) return parse_query(parser);
    if (parser_at(parser, "EXPLAIN")) return parse_explain(parser);
    if (parser_at(parser, "SET")) return parse_set(parser);
    if (parser_at(parser, "RESET")) return parse_reset(parser);
    if (parser_at(parser, "USE")) return parse_use(parser);
    if (token_is_any(parser->token, "DESCRIBE DESC")) return parse_describe(parser);
    if (parser_at_phrase(parser, "SHOW TABLES")) return parse_show(parser, COMMAND_SHOW_TABLES);
    if (parser_at_phrase(parser, "SHOW VIEWS")) return parse_show(parser, COMMAND_SHOW_VIEWS);
    if (parser_at_phrase(parser, "DROP VIEW")) return parse_drop_view(parser);
    if (parser_at(parser, "CACHE")) return parse_cache(parser);
    if (parser_at(parser, "UNCACHE")) return parse_uncache(parser);
    if (parser_at_phrase(parser, "ANALYZE TABLE")) return parse_analyze(parser);
    if (parser_at(parser, "CLEAR")) {
        Position position = parser_position_of(parser, parser->token++);
        parser_expect(parser, "CACHE");
        return node_command(parser, position, COMMAND_CLEAR_CACHE, NULL);
    }
    const Plan *view = parser_at(parser, "CREATE") ? parse_optional_create_view(parser) : NULL;
    if (view == NULL) refuse_statement(parser);
    return view;
}
