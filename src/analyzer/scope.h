/* analyzer/scope.h: what the analyzer's files share. */
#pragma once
#include "analyzer/analyzer.h"
#include "expr/attribute_map.h"

typedef struct {
    const Plan *plan;
    ExprList columns; /* What `*` gives, with the names and qualifiers that the query sees. */
    ExprList hidden;  /* The keys that USING merged, which a qualified name still finds. */
} Relation;

typedef const FileTable *FileTablePointer;

typedef struct {
    Compiler *compiler;
    const Resolver *resolver;
    LIST(FileTablePointer) tables; /* A path is listed once in a statement. */
} Analyzer;

typedef struct Definition Definition; /* A CTE that is visible, or a view that is being resolved. */

typedef struct { /* The query around a subquery. */
    const Relation *relation;
    ExprList references;
} Correlation;

typedef struct { /* What a query can see besides its own FROM clause. */
    Analyzer *analyzer;
    const Definition *definitions;
    Correlation *outer; /* Or NULL. */
} Context;

typedef enum {
    CLAUSE_ROWS,   /* Any clause that allows no aggregate function. */
    CLAUSE_SELECT, /* Sees the input, then earlier aliases. So does GROUP BY. */
    CLAUSE_HAVING, /* Sees the grouping columns, then aliases, then the input. */
    CLAUSE_ORDER,  /* Sees the output, then the input. */
} Clause;

typedef struct { /* What an expression can see. */
    const Context *context;
    const Relation *input;
    Clause clause;
    ExprList items;              /* The select list, as far as it is resolved. */
    const AttributeMap *grouped; /* For CLAUSE_HAVING: what the grouping keys read. */
    const char *aggregate_error; /* For CLAUSE_ROWS: the class for a misplaced aggregate. */
    bool in_aggregate;
} Scope;

/* relations.c */
Relation resolve_relation(const Context *context, const Plan *plan);
Relation relation_of(const Plan *plan);
const Plan *relation_plan(Compiler *compiler,
                          const Relation *relation); /* Outputs just its columns. */

/* combinations.c */
Relation resolve_join(const Context *context, const Plan *join);
Relation resolve_set_operation(const Context *context, const Plan *operation);
const Plan *cast_columns(Compiler *compiler, const Relation *relation, const Type *types);
const Plan *distinct_rows(Compiler *compiler, const Plan *plan);

/* select.c. `orders` are those of the ORDER BY above the block, if it has one. */
Relation resolve_select(const Context *context, const Plan *select, ExprList orders);
Relation resolve_sort(const Context *context, const Plan *sort);

/* expressions.c */
const Expr *resolve_expression(const Scope *scope, const Expr *expr);
const Expr *resolve_condition(const Scope *scope, const Expr *expr, const char *type_error);
const Expr *resolve_constant(const Context *context, const Expr *expr); /* Sees no columns. */

/* names.c */
const Expr *resolve_name(const Scope *scope, const Expr *name);
const Expr *find_column(Compiler *compiler, ExprList columns, NameList parts, Position position);
ExprList expand_star(const Scope *scope, const Expr *star);
_Noreturn void fail_unresolved_column(Compiler *compiler, NameList parts, ExprList candidates,
                                      Position position);
const char *quoted_name(Compiler *compiler, NameList parts);
