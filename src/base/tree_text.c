#include "base/tree_text.h"

void tree_write_line(Text *text, const char *line) {
    const size_t start = text->count;
    text_append(text, line);
    for (size_t at = start; at < text->count; at++) {
        if (text->items[at] == '\n' || text->items[at] == '\r') text->items[at] = ' ';
    }
    text_append(text, "\n");
}

static void write_indented(Text *text, const TextTree *tree, const char *indent);

static void write_branches(Text *text, TextTreeList branches, const char *indent) {
    FOR_EACH(branch, branches) {
        const bool is_last = branch_index + 1 == branches.count;
        text_format(text, "%s%s", indent, is_last ? "+- " : ":- ");
        write_indented(text, branch,
                       compiler_format(text->compiler, "%s%s", indent, is_last ? "   " : ":  "));
    }
}

static void write_indented(Text *text, const TextTree *tree, const char *indent) {
    compiler_check_depth(text->compiler);
    tree_write_line(text, tree->line);
    if (tree->inner.count > 0)
        write_branches(text, tree->inner, compiler_format(text->compiler, "%s:  ", indent));
    write_branches(text, tree->children, indent);
}

void tree_write(Text *text, const TextTree *tree) { write_indented(text, tree, ""); }
