#include "sql/lexer.h"

static char char_at(Bytes text, size_t offset) {
    if (offset >= text.size) return '\0';
    return text.data[offset];
}

static bool has_prefix(Bytes text, size_t offset, const char *prefix) {
    size_t size = strlen(prefix);
    return size <= text.size - offset && memcmp(text.data + offset, prefix, size) == 0;
}

size_t lexer_character_size(Bytes text, size_t offset) {
    uint8_t lead = (uint8_t)char_at(text, offset), second = (uint8_t)char_at(text, offset + 1);
    if (lead < 0x80) return lead != 0;
    if (lead < 0xc2 || lead > 0xf4) return 0;
    bool overlong = (lead == 0xe0 && second < 0xa0) || (lead == 0xf0 && second < 0x90);
    bool out_of_range = (lead == 0xed && second > 0x9f) || (lead == 0xf4 && second > 0x8f);
    if (overlong || out_of_range) return 0;
    size_t size = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
    for (size_t index = 1; index < size; index++) {
        if (((uint8_t)char_at(text, offset + index) & 0xc0) != 0x80) return 0;
    }
    return size;
}

static size_t blank_size(Bytes text, size_t offset) {
    static const char *const wide_blanks[] = {
        "\u00a0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
        "\u2007", "\u2008", "\u2009", "\u200a", "\u2028", "\u202f", "\u205f", "\u3000",
    };
    char first = char_at(text, offset);
    if ((uint8_t)first < 0x80) return ascii_is_blank(first);
    for (size_t index = 0; index < COUNT_OF(wide_blanks); index++) {
        if (has_prefix(text, offset, wide_blanks[index])) return strlen(wide_blanks[index]);
    }
    return 0;
}

/* Letters beyond ASCII belong to a word, so that the parser can ask for backticks around it. The
 * two lead bytes left out begin punctuation, such as a word processor's quotation marks. */
static size_t word_character_size(Bytes text, size_t offset) {
    uint8_t lead = (uint8_t)char_at(text, offset);
    if (lead < 0x80) return ascii_is_word((char)lead);
    if (lead == 0xc2 || lead == 0xe2 || blank_size(text, offset) > 0) return 0;
    return lexer_character_size(text, offset);
}

static size_t skip_word(Bytes text, size_t offset) {
    for (size_t size; (size = word_character_size(text, offset)) > 0;) offset += size;
    return offset;
}

static size_t skip_digits(Bytes text, size_t offset) {
    while (ascii_is_digit(char_at(text, offset))) offset++;
    return offset;
}

static size_t skip_line_comment(Bytes text, size_t offset) {
    while (offset < text.size && text.data[offset] != '\n' && text.data[offset] != '\r') {
        offset += has_prefix(text, offset, "\\\n") ? 2 : 1; /* Spark continues the comment. */
    }
    return offset;
}

static bool opens_comment(Bytes text, size_t offset) {
    return has_prefix(text, offset, "/*") && char_at(text, offset + 2) != '+';
}

/* Returns 0 if the comment is never closed. */
static size_t skip_bracketed_comment(Bytes text, size_t offset) {
    for (size_t depth = 0; offset < text.size;) {
        if (opens_comment(text, offset)) {
            depth++;
            offset += 2;
        } else if (has_prefix(text, offset, "*/")) {
            offset += 2;
            if (--depth == 0) return offset;
        } else {
            offset++;
        }
    }
    return 0;
}

static Lexeme scan_quoted(Bytes text, size_t start, bool raw) {
    char quote = text.data[start + raw];
    TokenKind kind = quote == '`' ? TOKEN_QUOTED_NAME : TOKEN_STRING;
    for (size_t offset = start + raw + 1; offset < text.size; offset++) {
        if (text.data[offset] == quote) {
            if (raw || char_at(text, offset + 1) != quote) return (Lexeme){kind, start, offset + 1};
            offset++;
        } else if (text.data[offset] == '\\' && kind == TOKEN_STRING && !raw) {
            offset++;
        }
    }
    return (Lexeme){TOKEN_UNCLOSED_QUOTE, start, text.size};
}

static size_t skip_exponent(Bytes text, size_t offset) {
    if (ascii_upper(char_at(text, offset)) != 'E') return offset;
    char sign = char_at(text, offset + 1);
    size_t digits = offset + (sign == '+' || sign == '-' ? 2 : 1);
    return ascii_is_digit(char_at(text, digits)) ? skip_digits(text, digits) : offset;
}

static size_t skip_suffix(Bytes text, size_t offset, bool integral) {
    char letter = ascii_upper(char_at(text, offset));
    if (letter == 'B' && ascii_upper(char_at(text, offset + 1)) == 'D') return offset + 2;
    if (letter == 'D' || letter == 'F') return offset + 1;
    return offset + (integral && (letter == 'L' || letter == 'S' || letter == 'Y'));
}

/* A name may begin with digits, so 1st is a word, and t.1st is a word, a dot and a word. */
static Lexeme scan_number(Bytes text, size_t start) {
    size_t whole_end = skip_digits(text, start);
    bool has_point = char_at(text, whole_end) == '.';
    size_t digits_end = has_point ? skip_digits(text, whole_end + 1) : whole_end;
    size_t exponent_end = skip_exponent(text, digits_end);
    size_t end = skip_suffix(text, exponent_end, exponent_end == whole_end);
    if (has_point && ascii_is_word(char_at(text, end))) {
        if (whole_end == start) return (Lexeme){TOKEN_SYMBOL, start, start + 1};
        return (Lexeme){TOKEN_INTEGER, start, whole_end};
    }
    size_t word_end = skip_word(text, start);
    if (word_end > end) return (Lexeme){TOKEN_WORD, start, word_end};
    if (end > digits_end) return (Lexeme){TOKEN_NUMBER, start, end};
    return (Lexeme){has_point ? TOKEN_DECIMAL : TOKEN_INTEGER, start, end};
}

static size_t symbol_size(Bytes text, size_t start) {
    static const char *const longest_first[] = {
        "<=>", ">>>", "/*+", "*/", "<=", ">=", "<>", "!=", "==",
        "!<",  "!>",  "<<",  ">>", "||", "|>", "::", "->", "=>",
    };
    for (size_t index = 0; index < COUNT_OF(longest_first); index++) {
        const char *symbol = longest_first[index];
        if (symbol[0] == text.data[start] && has_prefix(text, start, symbol)) return strlen(symbol);
    }
    size_t size = lexer_character_size(text, start);
    return MAX(size, (size_t)1);
}

static Lexeme scan_token(Bytes text, size_t start) {
    char first = text.data[start], second = char_at(text, start + 1);
    if (first == '\'' || first == '"' || first == '`') return scan_quoted(text, start, false);
    if (ascii_upper(first) == 'R' && (second == '\'' || second == '"')) {
        return scan_quoted(text, start, true);
    }
    if (ascii_is_digit(first) || (first == '.' && ascii_is_digit(second))) {
        return scan_number(text, start);
    }
    size_t word_end = skip_word(text, start);
    if (word_end > start) return (Lexeme){TOKEN_WORD, start, word_end};
    return (Lexeme){TOKEN_SYMBOL, start, start + symbol_size(text, start)};
}

Lexeme lexer_next(Bytes text, size_t offset) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (offset == 0 && has_prefix(text, 0, byte_order_mark)) offset = strlen(byte_order_mark);
    while (offset < text.size) {
        size_t blank = blank_size(text, offset);
        if (blank > 0) {
            offset += blank;
        } else if (has_prefix(text, offset, "--")) {
            offset = skip_line_comment(text, offset);
        } else if (opens_comment(text, offset)) {
            size_t end = skip_bracketed_comment(text, offset);
            if (end == 0) return (Lexeme){TOKEN_UNCLOSED_COMMENT, offset, text.size};
            offset = end;
        } else {
            return scan_token(text, offset);
        }
    }
    return (Lexeme){TOKEN_END, text.size, text.size};
}
