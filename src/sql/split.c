/* sql/split.c: cuts a script into statements. */
#include "sql/lexer.h"
#include "sql/parser.h"

StatementSpan parser_split(Bytes script) {
    Lexeme lexeme = lexer_next(script, 0);
    StatementSpan span = {.start = lexeme.start, .end = lexeme.start};
    while (lexeme.kind != TOKEN_END && script.data[lexeme.start] != ';') {
        span.end = lexeme.end;
        lexeme = lexer_next(script, lexeme.end);
    }
    span.next = lexeme.end;
    span.terminated = lexeme.kind != TOKEN_END;
    return span;
}
