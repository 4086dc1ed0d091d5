/* sql/view.c: CREATE TEMPORARY VIEW, DROP VIEW, CACHE TABLE and UNCACHE TABLE. */
#include "sql/grammar.h"

static const char *parse_option_key(Parser *parser) {
    if (parser->token->kind == TOKEN_STRING) return parse_single_string_as_text(parser);
    return names_join(parser->compiler, parse_dotted_name(parser, "the name of an option"), ".");
}

static const char *parse_option_value(Parser *parser, const char *key) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_STRING) return parse_string_as_text(parser);
    if (token->kind == TOKEN_INTEGER || token->kind == TOKEN_DECIMAL) {
        return compiler_text(parser->compiler, token_text(parser->token++));
    }
    if (parser_accept(parser, "TRUE")) return "true";
    if (parser_accept(parser, "FALSE")) return "false";
    if (token_is_any(token, ", )")) {
        compiler_fail(parser->compiler, "INVALID_SQL_SYNTAX", parser_position(parser),
                      "The option `%s` needs a value.", parser_excerpt(parser, bytes_of(key)));
    }
    parser_fail_expecting(parser, "a quoted string, a number, TRUE or FALSE");
}

static void parse_options(Parser *parser, Command *command) {
    Compiler *compiler = parser->compiler;
    Position position = parser_position(parser);
    parser_expect(parser, "(");
    do {
        const char *key = parse_option_key(parser);
        if (!parser_accept(parser, "=")) parser_accept(parser, "==");
        LIST_PUSH(compiler, &command->option_keys, key);
        LIST_PUSH(compiler, &command->option_values, parse_option_value(parser, key));
    } while (parser_accept(parser, ","));
    parser_close_list(parser);
    Name duplicate = parser_find_duplicate(parser, command->option_keys);
    if (duplicate != NULL) {
        compiler_fail(compiler, "DUPLICATE_KEY", position, "Found duplicate keys `%s`.",
                      parser_excerpt(parser, bytes_of(duplicate)));
    }
}

static Name parse_temporary_name(Parser *parser) {
    const Token *first = parser->token;
    if (parser_at_phrase(parser, "IF NOT EXISTS")) {
        compiler_fail(parser->compiler, "INVALID_SQL_SYNTAX", parser_position(parser),
                      "A temporary view cannot be defined with IF NOT EXISTS. Use OR REPLACE.");
    }
    NameList parts = parse_dotted_name(parser, "a name for the view");
    if (parts.count == 1) return parts.items[0];
    compiler_fail(parser->compiler,
                  parts.count == 2 ? "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS"
                                   : "IDENTIFIER_TOO_MANY_NAME_PARTS",
                  parser_position_of(parser, first),
                  "The name of a temporary view has a single part, but got: %s.",
                  parser_excerpt(parser, parser_text_since(parser, first)));
}

static NameList parse_view_columns(Parser *parser) {
    const Token *open = parser->token;
    if (token_is(token_skip(open), "USING")) {
        parser_unsupported(parser, "a declared schema for a view over files");
    }
    for (const Token *token = open + 1; token < open + open->span; token++) {
        if (token_is(token, "COMMENT") && token[1].kind == TOKEN_STRING) {
            parser_unsupported(parser, "comments on a view's columns");
        }
    }
    return parse_column_names(parser);
}

static void parse_kept_query(Parser *parser, Plan *create) {
    const Token *first = parser->token;
    LIST_PUSH(parser->compiler, &create->children, parse_query(parser));
    Bytes text = parser_text_since(parser, first);
    if (memchr(text.data, '\0', text.size) != NULL) {
        compiler_unsupported(parser->compiler, parser_position_of(parser, first),
                             "an unescaped NUL character in a view's query");
    }
    create->command.value = compiler_text(parser->compiler, text);
}

static void parse_view_query(Parser *parser, Plan *create) {
    if (token_is_any(parser->token, "COMMENT TBLPROPERTIES PARTITIONED DEFAULT WITH")) {
        compiler_unsupported(parser->compiler, parser_position(parser), "the %s clause of a view",
                             parser_upper_case(parser, token_text(parser->token)));
    }
    if (!parser_accept(parser, "AS")) parser_fail_expecting(parser, "AS or USING");
    parse_kept_query(parser, create);
}

const Plan *parse_optional_create_view(Parser *parser) {
    const Token *replacing = token_after_phrase(parser->token, "CREATE OR REPLACE");
    const Token *kind = replacing != NULL ? replacing : parser->token + 1;
    if (!token_is_any(kind, "TEMP TEMPORARY") || !token_is(kind + 1, "VIEW")) return NULL;

    Plan *create = node_command(parser, parser_position(parser), COMMAND_CREATE_VIEW, NULL);
    Command *command = &create->command;
    parser->token = kind + 2;
    command->replace = replacing != NULL;
    command->name = parse_temporary_name(parser);
    if (parser_at(parser, "(")) command->columns = parse_view_columns(parser);
    if (!parser_accept(parser, "USING")) {
        parse_view_query(parser, create);
        return create;
    }
    command->kind = COMMAND_CREATE_FILE_VIEW;
    command->value = names_join(parser->compiler, parse_dotted_name(parser, "a file format"), ".");
    if (parser_accept(parser, "OPTIONS")) parse_options(parser, command);
    return create;
}

const Plan *parse_drop_view(Parser *parser) {
    Plan *drop = node_command(parser, parser_position(parser), COMMAND_DROP_VIEW, NULL);
    parser_expect(parser, "DROP");
    parser_expect(parser, "VIEW");
    drop->command.if_exists = parser_accept_phrase(parser, "IF EXISTS");
    drop->command.name = parse_name(parser, "the name of a view");
    parser_refuse(parser, ".", "views in a database");
    return drop;
}

const Plan *parse_cache(Parser *parser) {
    Plan *cache =
        node_command(parser, parser_position_of(parser, parser->token++), COMMAND_CACHE, NULL);
    cache->command.lazy = parser_accept(parser, "LAZY");
    parser_expect(parser, "TABLE");
    const Plan *table = parse_table_name(parser);
    cache->command.name = names_join(parser->compiler, table->table_name, ".");
    if (parser_accept(parser, "OPTIONS")) parse_options(parser, &cache->command);
    if (token_ends_statement(parser->token)) {
        LIST_PUSH(parser->compiler, &cache->children, table);
        return cache;
    }
    if (table->table_name.count > 1) {
        compiler_fail(parser->compiler, "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", table->position,
                      "CACHE TABLE AS defines a temporary view, whose name has a single part.");
    }
    parser_accept(parser, "AS");
    parse_kept_query(parser, cache);
    return cache;
}

const Plan *parse_uncache(Parser *parser) {
    Position position = parser_position_of(parser, parser->token++);
    parser_expect(parser, "TABLE");
    bool if_exists = parser_accept_phrase(parser, "IF EXISTS");
    const Plan *table = parse_table_name(parser);
    Plan *uncache = node_command(parser, position, COMMAND_UNCACHE, table);
    uncache->command.name = names_join(parser->compiler, table->table_name, ".");
    uncache->command.if_exists = if_exists;
    return uncache;
}
