/* base/tree_text.h: draws a tree of lines, as Spark draws its plans. */
#pragma once
#include "base/compiler.h"

typedef struct TextTree TextTree;
typedef const TextTree *TextTreePointer;
typedef LIST(TextTreePointer) TextTreeList;

struct TextTree {
    const char *line;
    TextTreeList inner; /* Such as subqueries: drawn before the children, and further in. */
    TextTreeList children;
};

void tree_write(Text *text, const TextTree *tree);

/* Ends the line. A line break in a name or a literal must not pass for the start of a node, so it
 * becomes a space. */
void tree_write_line(Text *text, const char *line);
