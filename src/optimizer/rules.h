/* optimizer/rules.h: the rules, one a file. Each returns the same pointer to say "no change". */
#pragma once
#include "expr/attribute_map.h"
#include "logical/plan.h"

/* These rewrite one node; the driver walks the tree. */
const Plan *rule_simplify_expressions(Compiler *compiler, const Plan *plan);
const Plan *rule_fold_values(Compiler *compiler, const Plan *plan);
const Plan *rule_propagate_empty(Compiler *compiler, const Plan *plan);
const Plan *rule_collapse_projections(Compiler *compiler, const Plan *plan);
const Plan *rule_merge_limits(Compiler *compiler, const Plan *plan);
const Plan *rule_push_filters(Compiler *compiler, const Plan *plan);
const Plan *rule_eliminate_outer_join(Compiler *compiler, const Plan *plan);
const Plan *rule_avoid_cross_joins(Compiler *compiler, const Plan *plan);
const Plan *rule_rewrite_scalar_subqueries(Compiler *compiler, const Plan *plan);
const Plan *rule_rewrite_all_subqueries(Compiler *compiler, const Plan *plan);

/* These take the whole plan. */
const Plan *rule_attach_hints(Compiler *compiler, const Plan *plan);
const Plan *rule_infer_filters(Compiler *compiler, const Plan *plan);
const Plan *rule_prune_columns(Compiler *compiler, const Plan *plan);
const Plan *rule_order_joins(Compiler *compiler, const Plan *plan);

/* Adds the attributes that cannot be null where `conjunct` is true. */
void add_null_rejected(Compiler *compiler, const Expr *conjunct, ExprList *attributes);

/* Whether the node's own expressions are. */
bool node_is_deterministic(Compiler *compiler, const Plan *plan);

/* Whether an expression has a subquery that must yet become a join. */
bool has_pending_subquery(const Expr *expr);
