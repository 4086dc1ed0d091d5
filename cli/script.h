/* script.h: cuts text that arrives piece by piece into statements, and knows where each began. */
#pragma once
#include "diagnostic.h"

typedef struct {
    Text text;
    size_t taken;      /* The bytes of `text` before this have been returned as statements. */
    Location location; /* Of the first byte that has not. */
    bool may_have_statement;
} Script;

Script script_begin(const char *source);
void script_append(Script *script, Slice text);

/* Takes the next statement that a `;` ends, or that `input_ended` does. It is valid until the next
 * append. */
bool script_next(Script *script, bool input_ended, Statement *out);

Slice script_rest(const Script *script); /* What has not been taken. */
bool script_has_unfinished_statement(const Script *script);
void script_free(Script *script);
