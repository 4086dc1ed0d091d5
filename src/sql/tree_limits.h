/* sql/tree_limits.h: keeps from the later passes, which recurse, a tree that they could not walk.
 * All of these fail with LIMIT_EXCEEDED. */
#pragma once
#include "sql/tokens.h"

enum { MAX_TREE_DEPTH = 3200 }; /* Room for 1,000 nested subqueries of three nodes each. */

void parser_check_depth(const Parser *parser, size_t depth, Position position);
void parser_check_tree(const Parser *parser, const Plan *plan);
void parser_check_expression(const Parser *parser, const Expr *expr);
