/* sql/interval.c: INTERVAL '1-2' YEAR TO MONTH, INTERVAL 1 DAY 2 HOURS and INTERVAL '1 day'. */
#include "sql/grammar.h"

#define SECOND_MICROS INT64_C(1000000)
#define DAY_MICROS (86400 * SECOND_MICROS)
enum { MAX_FRACTION_DIGITS = 9 };

typedef struct {
    const char *name;
    IntervalUnit field;
    int64_t size; /* In months or in microseconds. */
} Unit;

static const Unit units[] = {
    {"YEAR", UNIT_YEAR, 12},
    {"MONTH", UNIT_MONTH, 1},
    {"WEEK", UNIT_DAY, 7 * DAY_MICROS},
    {"DAY", UNIT_DAY, DAY_MICROS},
    {"HOUR", UNIT_HOUR, 3600 * SECOND_MICROS},
    {"MINUTE", UNIT_MINUTE, 60 * SECOND_MICROS},
    {"SECOND", UNIT_SECOND, SECOND_MICROS},
    {"MILLISECOND", UNIT_SECOND, 1000},
    {"MICROSECOND", UNIT_SECOND, 1},
    {"NANOSECOND", UNIT_SECOND, 0}, /* The grammar has it, but no interval can. */
};

typedef struct { /* Starts as EMPTY_SUM. */
    Int128 total;
    IntervalUnit first, last;
} Sum;
#define EMPTY_SUM ((Sum){.first = UNIT_SECOND, .last = UNIT_YEAR})

typedef struct {
    const char *error_class, *message;
} Fault;

static const Fault bad_value = {"INVALID_INTERVAL_FORMAT.INVALID_VALUE", "expected a number"};
static const Fault bad_unit = {"INVALID_INTERVAL_FORMAT.INVALID_UNIT",
                               "the units run from YEAR to MICROSECOND"};
static const Fault bad_fraction = {"INVALID_INTERVAL_FORMAT.INVALID_FRACTION",
                                   "only seconds can have a fraction"};
static const Fault long_fraction = {"INVALID_INTERVAL_FORMAT.INVALID_PRECISION",
                                    "a fraction has at most nine digits"};
static const Fault huge_amount = {"INVALID_INTERVAL_FORMAT.ARITHMETIC_EXCEPTION",
                                  "the value is too large"};
static const Fault huge_total = {"INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION",
                                 "the value is too large"};
static const Fault mixed_units = {"INVALID_INTERVAL_FORMAT.INVALID_UNIT",
                                  "years and months cannot be mixed with smaller units"};
static const Fault bad_range = {"INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION",
                                "expected YEAR TO MONTH, or a range within DAY TO SECOND"};
static const Fault unquoted_range = {"INVALID_INTERVAL_FORMAT.INVALID_VALUE",
                                     "the value for a range of units must be a string"};
static const Fault range_among_others = {"INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION",
                                         "a range of units must stand alone"};

static _Noreturn void fail(const Parser *parser, const Token *keyword, const Fault *fault) {
    compiler_fail(parser->compiler, fault->error_class, parser_position_of(parser, keyword),
                  "Error parsing %s: %s.",
                  parser_excerpt(parser, parser_text_since(parser, keyword)), fault->message);
}

static const Unit *find_unit(Bytes word) {
    if (word.size > 0 && ascii_upper(word.data[word.size - 1]) == 'S') word.size--;
    for (size_t index = 0; index < COUNT_OF(units); index++) {
        if (spells(word, units[index].name)) return &units[index];
    }
    return NULL;
}

static bool take_character(Bytes *text, char character) {
    if (text->size == 0 || text->data[0] != character) return false;
    *text = bytes_after(*text, 1);
    return true;
}

/* Returns whether it was a minus. */
static bool take_sign(Bytes *text) {
    bool negative = !take_character(text, '+') && take_character(text, '-');
    *text = bytes_trimmed(*text);
    return negative;
}

static Bytes take_word(Bytes *text) {
    Bytes word = {text->data, 0};
    while (word.size < text->size && !ascii_is_blank(word.data[word.size])) word.size++;
    *text = bytes_trimmed(bytes_after(*text, word.size));
    return word;
}

static const Fault *add_amount(Sum *sum, bool negative, Bytes number, const Unit *unit) {
    if (unit == NULL || unit->size == 0) return &bad_unit;
    if (number.size == 0 || spells(number, ".")) return &bad_value;
    Int128 amount = 0;
    for (; number.size > 0 && ascii_is_digit(number.data[0]); number = bytes_after(number, 1)) {
        amount = amount * 10 + (number.data[0] - '0');
        if (amount > INT64_MAX) return &huge_amount;
    }
    amount *= unit->size;
    if (take_character(&number, '.')) {
        if (number.size > 0 && unit->size != SECOND_MICROS) return &bad_fraction;
        if (number.size > MAX_FRACTION_DIGITS) return &long_fraction;
        for (int64_t place = SECOND_MICROS / 10; number.size > 0 && ascii_is_digit(number.data[0]);
             place /= 10, number = bytes_after(number, 1)) {
            amount += (Int128)place * (number.data[0] - '0');
        }
    }
    if (number.size > 0) return &bad_value;
    sum->total += negative ? -amount : amount;
    if (sum->total / DAY_MICROS != (int32_t)(sum->total / DAY_MICROS)) return &huge_amount;
    sum->first = MIN(sum->first, unit->field);
    sum->last = MAX(sum->last, unit->field);
    return NULL;
}

static const Expr *sum_literal(const Parser *parser, const Token *keyword, const Sum *sum) {
    bool in_months = sum->first <= UNIT_MONTH;
    if (in_months && sum->last > UNIT_MONTH) fail(parser, keyword, &mixed_units);
    if (in_months && sum->total != (int32_t)sum->total) fail(parser, keyword, &huge_amount);
    if (sum->total != (int64_t)sum->total) fail(parser, keyword, &huge_total);
    return parser_literal(parser, parser_position_of(parser, keyword),
                          parser_interval_type(sum->first, sum->last),
                          (Value){.integer = sum->total});
}

static const Expr *parse_quoted_amounts(Parser *parser, const Token *keyword) {
    Bytes text = parse_string(parser), rest = bytes_trimmed(text), after_prefix = rest;
    if (spells(take_word(&after_prefix), "INTERVAL")) rest = after_prefix;
    Sum sum = EMPTY_SUM;
    do {
        bool negative = take_sign(&rest);
        Bytes number = take_word(&rest);
        if (add_amount(&sum, negative, number, find_unit(take_word(&rest))) != NULL) {
            parser_fail_typed_literal(parser, keyword, text);
        }
    } while (rest.size > 0);
    return sum_literal(parser, keyword, &sum);
}

/* The token after a signed number or string that starts at `token`, or NULL. */
static const Token *after_amount(const Token *token) {
    if (token_is_any(token, "+ -")) token++;
    if (token->kind == TOKEN_INTEGER || token->kind == TOKEN_DECIMAL) return token + 1;
    if (token->kind != TOKEN_STRING) return NULL;
    while (token->kind == TOKEN_STRING) token++;
    return token;
}

static bool at_amount_and_unit(const Parser *parser) {
    const Token *unit = after_amount(parser->token);
    return unit != NULL && find_unit(token_text(unit)) != NULL;
}

static bool at_range(const Parser *parser, IntervalUnit *first, IntervalUnit *last) {
    const Token *unit = after_amount(parser->token);
    return unit != NULL && parser_interval_unit(unit, first) && token_is(unit + 1, "TO") &&
           parser_interval_unit(unit + 2, last);
}

static bool parse_sign(Parser *parser) {
    return !parser_accept(parser, "+") && parser_accept(parser, "-");
}

static const Expr *parse_amounts(Parser *parser, const Token *keyword) {
    Sum sum = EMPTY_SUM;
    while (at_amount_and_unit(parser)) {
        IntervalUnit first, last;
        if (at_range(parser, &first, &last)) fail(parser, keyword, &range_among_others);
        bool negative = parse_sign(parser);
        Bytes number = parser->token->kind == TOKEN_STRING ? bytes_trimmed(parse_string(parser))
                                                           : token_text(parser->token++);
        negative ^= take_sign(&number);
        const Fault *fault =
            add_amount(&sum, negative, number, find_unit(token_text(parser->token++)));
        if (fault != NULL) fail(parser, keyword, fault);
    }
    return sum_literal(parser, keyword, &sum);
}

static const Expr *parse_range(Parser *parser, const Token *keyword, Type type) {
    const Token *end = after_amount(parser->token) + 3;
    bool negative = parse_sign(parser), quoted = parser->token->kind == TOKEN_STRING;
    Bytes text = quoted ? parse_string(parser) : bytes_of("");
    parser->token = end;
    if (!quoted) fail(parser, keyword, &unquoted_range);
    if (at_amount_and_unit(parser)) fail(parser, keyword, &range_among_others);
    if (type.first_unit >= type.last_unit ||
        (type.first_unit <= UNIT_MONTH && type.last_unit > UNIT_MONTH)) {
        fail(parser, keyword, &bad_range);
    }
    /* The sign goes into the text, because the least interval has no positive counterpart. */
    if (negative && !take_character(&text, '-')) {
        Text signed_text = {.compiler = parser->compiler};
        text_append(&signed_text, "-");
        text_append_bytes(&signed_text, text);
        text = (Bytes){signed_text.items, signed_text.count};
    }
    Position position = parser_position_of(parser, keyword);
    Value value = parser_cast(parser, position, MODE_ANSI, type_of(TYPE_STRING),
                              (Value){.bytes = text}, type);
    return parser_literal(parser, position, type, value);
}

const Expr *parse_optional_interval(Parser *parser) {
    const Token *keyword = parser->token++;
    IntervalUnit first, last;
    if (at_range(parser, &first, &last)) {
        return parse_range(parser, keyword, parser_interval_type(first, last));
    }
    if (at_amount_and_unit(parser)) return parse_amounts(parser, keyword);
    if (parser->token->kind == TOKEN_STRING) return parse_quoted_amounts(parser, keyword);
    if (parser->token->kind == TOKEN_INTEGER || parser->token->kind == TOKEN_DECIMAL) {
        parser->token++;
        parser_fail_expecting(parser, "a unit such as DAY");
    }
    parser->token = keyword; /* A column of that name. */
    return NULL;
}
