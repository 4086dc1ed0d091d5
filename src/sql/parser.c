#include "sql/parser.h"

#include "sql/grammar.h"

const Plan *parser_parse(Compiler *compiler, Bytes sql, const ParserOptions *options) {
    Parser parser = parser_open(compiler, sql, options);
    const Plan *plan = parse_statement(&parser);
    while (parser_accept(&parser, ";")) continue;
    if (parser.token->kind != TOKEN_END) parser_fail_expecting(&parser, "the end of the statement");
    parser_check_tree(&parser, plan);
    return plan;
}
