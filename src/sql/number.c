/* sql/number.c: numeric literals, each with the type that Spark gives it. */
#include "column/number_text.h"
#include "sql/grammar.h"

#include <float.h>
#include <math.h>

typedef struct {
    Position position;
    bool negative;
    Bytes digits; /* With the point and the exponent, but not the sign or the suffix. */
} Number;

typedef struct {     /* As Java's BigDecimal has it: leading zeros do not count. */
    Int128 unscaled; /* Meaningless if the precision is above MAX_PRECISION. */
    int64_t precision, scale;
} Exact;

static int64_t read_exponent(Bytes text) {
    int64_t exponent = 0;
    for (size_t index = 0; index < text.size; index++) {
        if (!ascii_is_digit(text.data[index])) continue;
        exponent = MIN(exponent * 10 + (text.data[index] - '0'), (int64_t)INT32_MAX);
    }
    return text.data[0] == '-' ? -exponent : exponent;
}

static Exact read_exact(const Number *number) {
    Exact exact = {0};
    bool in_fraction = false;
    for (size_t index = 0; index < number->digits.size; index++) {
        char digit = number->digits.data[index];
        if (ascii_upper(digit) == 'E') {
            exact.scale -= read_exponent(bytes_after(number->digits, index + 1));
            break;
        }
        if (digit == '.') {
            in_fraction = true;
            continue;
        }
        exact.scale += in_fraction;
        exact.precision += exact.precision > 0 || digit != '0';
        if (exact.precision <= MAX_PRECISION) exact.unscaled = exact.unscaled * 10 + (digit - '0');
    }
    exact.precision = MAX(exact.precision, 1);
    if (number->negative) exact.unscaled = -exact.unscaled;
    return exact;
}

static const Expr *decimal_literal(const Parser *parser, const Number *number) {
    Exact exact = read_exact(number);
    int64_t precision =
        exact.scale < 0 ? exact.precision - exact.scale : MAX(exact.precision, exact.scale);
    parser_check_precision(parser, number->position, precision);
    for (; exact.scale < 0; exact.scale++) exact.unscaled *= 10;
    return parser_literal(parser, number->position, type_decimal((int)precision, (int)exact.scale),
                          (Value){.integer = exact.unscaled});
}

static _Noreturn void fail_range(const Parser *parser, const Number *number, const char *type,
                                 const char *minimum, const char *maximum) {
    compiler_fail(parser->compiler, "INVALID_NUMERIC_LITERAL_RANGE", number->position,
                  "Numeric literal %s%s is outside the valid range for %s with minimum value of "
                  "-%s and maximum value of %s.",
                  number->negative ? "-" : "", parser_excerpt(parser, number->digits), type,
                  minimum, maximum);
}

static bool fits(Exact exact, int64_t maximum) {
    return exact.precision <= MAX_PRECISION && exact.unscaled <= maximum &&
           exact.unscaled >= -maximum - 1;
}

static const Expr *integer_literal(const Parser *parser, const Number *number, TypeId type,
                                   int64_t maximum) {
    Exact exact = read_exact(number);
    if (!fits(exact, maximum)) {
        Compiler *compiler = parser->compiler;
        fail_range(parser, number, type_name(compiler, type_of(type)),
                   compiler_format(compiler, "%llu", (unsigned long long)maximum + 1),
                   compiler_format(compiler, "%lld", (long long)maximum));
    }
    return parser_literal(parser, number->position, type_of(type),
                          (Value){.integer = exact.unscaled});
}

static const Expr *narrowest_integer_literal(const Parser *parser, const Number *number) {
    Exact exact = read_exact(number);
    if (!fits(exact, INT64_MAX)) return decimal_literal(parser, number);
    TypeId type = fits(exact, INT32_MAX) ? TYPE_INT : TYPE_BIGINT;
    return parser_literal(parser, number->position, type_of(type),
                          (Value){.integer = exact.unscaled});
}

static double read_floating(const Number *number, TypeId type) {
    double magnitude;
    if (!number_parse_floating(number->digits, type == TYPE_FLOAT, &magnitude)) UNREACHABLE();
    return magnitude;
}

static const Expr *floating_literal(const Parser *parser, const Number *number, TypeId type) {
    double magnitude = read_floating(number, TYPE_DOUBLE);
    if (type == TYPE_FLOAT) {
        const char *maximum = "3.4028234663852886E+38";
        if (magnitude > FLT_MAX) fail_range(parser, number, "float", maximum, maximum);
        magnitude = read_floating(number, TYPE_FLOAT); /* Rounds once, not twice. */
    } else if (isinf(magnitude)) {
        const char *maximum = "1.7976931348623157E+308";
        fail_range(parser, number, "double", maximum, maximum);
    }
    return parser_literal(parser, number->position, type_of(type),
                          (Value){.real = number->negative ? -magnitude : magnitude});
}

const Expr *parse_number(Parser *parser) {
    Number number = {.position = parser_position(parser)};
    number.negative = parser_accept(parser, "-");
    const Token *token = parser->token++;
    number.digits = token_text(token);
    while (ascii_is_letter(number.digits.data[number.digits.size - 1])) number.digits.size--;
    Bytes suffix = bytes_after(token_text(token), number.digits.size);

    if (token->kind == TOKEN_INTEGER) return narrowest_integer_literal(parser, &number);
    if (token->kind == TOKEN_DECIMAL || spells(suffix, "BD")) {
        return decimal_literal(parser, &number);
    }
    if (spells(suffix, "Y")) return integer_literal(parser, &number, TYPE_TINYINT, INT8_MAX);
    if (spells(suffix, "S")) return integer_literal(parser, &number, TYPE_SMALLINT, INT16_MAX);
    if (spells(suffix, "L")) return integer_literal(parser, &number, TYPE_BIGINT, INT64_MAX);
    return floating_literal(parser, &number, spells(suffix, "F") ? TYPE_FLOAT : TYPE_DOUBLE);
}
