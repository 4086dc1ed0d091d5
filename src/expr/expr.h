/* expr/expr.h: expression nodes. They are immutable once built, so trees share subtrees. */
#pragma once
#include "base/list_index.h"
#include "expr/function.h"

typedef uint32_t AttributeId; /* Unique in a statement, and never 0. */

typedef enum {
    /* Only before analysis. */
    EXPR_NAME,            /* a.b.c */
    EXPR_STAR,            /* a.b.*, with the qualifier in `parts` */
    EXPR_UNRESOLVED_CALL, /* Operators too, under their symbols. */

    EXPR_LITERAL,
    EXPR_ATTRIBUTE,
    EXPR_OUTER,      /* Its child is an attribute of the query around a subquery. */
    EXPR_ALIAS,      /* Defines an attribute as its child. */
    EXPR_SORT_ORDER, /* Wraps a key. */
    EXPR_CAST,
    EXPR_COMPARE,
    EXPR_AND, /* Two or more children, evaluated in order and only as far as needed. */
    EXPR_OR,
    EXPR_NOT,
    EXPR_IS_NULL,
    EXPR_IS_NOT_NULL,
    EXPR_IN,   /* The value, then the list. */
    EXPR_CASE, /* Pairs of condition and result, then the ELSE result if the count is odd. */
    EXPR_COALESCE,
    EXPR_CALL,
    EXPR_AGGREGATE,
    EXPR_SUBQUERY, /* Its children: the values that IN looks for, then one for each of `outer`. */
    /* Its first child is an EXPR_AGGREGATE, or an EXPR_CALL of a window function. Until the
     * analyzer puts it in a PLAN_WINDOW, the partition keys and then the sort orders follow. */
    EXPR_WINDOW,
    /* An argument of a higher-order function, with its body's type. Its children: the body, then
     * the variables, which before analysis are EXPR_NAMEs. */
    EXPR_LAMBDA,
    EXPR_VARIABLE, /* Of a lambda. It is no attribute, so rules about columns need not know it. */
    EXPR_SLOT, /* A numbered value: a scalar subquery's in a planned query, or an argument while the
                  body of a table function is analyzed. */
} ExprKind;

typedef enum {
    COMPARE_EQUAL,
    COMPARE_NOT_EQUAL,
    COMPARE_LESS,
    COMPARE_LESS_OR_EQUAL,
    COMPARE_GREATER,
    COMPARE_GREATER_OR_EQUAL,
    COMPARE_NULL_SAFE_EQUAL,
} Comparison;

typedef enum {
    SUBQUERY_SCALAR,
    SUBQUERY_EXISTS,
    SUBQUERY_IN,
    SUBQUERY_LATERAL, /* Only as the generator of a PLAN_GENERATE. */
} SubqueryKind;

typedef enum { BOUND_UNBOUNDED, BOUND_CURRENT_ROW, BOUND_PRECEDING, BOUND_FOLLOWING } BoundKind;

typedef struct {
    BoundKind kind;
    /* If preceding or following. After analysis: for ROWS an int literal that is not negative; for
     * RANGE the bounding value itself, such as `key - 5`, of the one sort key's type. */
    const Expr *offset;
} FrameBound;

typedef struct {
    bool is_written; /* If not, the analyzer fills in the default. */
    bool is_range;
    FrameBound start, end;
} Frame;

struct Expr {
    ExprKind kind;
    Type type; /* Known before analysis only for a literal and a cast. */
    bool nullable;
    Position position;
    uint32_t size; /* A cache for expr_measure, or 0. */
    /* If set, the text that stands for this expression in a column's name: what the user wrote,
     * where that was replaced by something else. */
    const char *label;
    /* If set, the time zone that this call or cast works in: that of the view that it comes from.
     */
    const char *zone;
    ExprList children; /* Outside the union, so one walker serves every kind. */
    union {
        struct { /* EXPR_NAME, EXPR_STAR */
            NameList parts;
            uint64_t origin; /* The DataFrame that it is of, or 0. */
        };
        struct {
            const char *name; /* In lower case. */
            bool distinct, ignores_nulls;
            /* The sort orders of WITHIN GROUP follow the arguments, and FILTER's condition is last.
             */
            bool has_filter;
        } unresolved;
        Value literal;
        struct { /* EXPR_ATTRIBUTE, EXPR_ALIAS. The analyzer gives an alias its id. */
            AttributeId id;
            const char *name;
            const char *qualifier; /* NULL if it has none. */
            /* The rest serve the analyzer alone, and may be unset. */
            bool is_unnamed;                    /* Its name is the text of an expression. */
            const char *database;               /* The qualifier's. */
            const struct Declaration *declared; /* The declared column that this is, unchanged. */
        } attribute;
        struct {
            bool descending, nulls_first;
        } order;
        struct {
            ErrorMode mode; /* The parser gives MODE_TRY, or MODE_ANSI for the session's mode. */
            bool implicit;
        } cast;
        Comparison comparison;
        struct { /* EXPR_CALL, EXPR_AGGREGATE */
            const Function *function;
            ErrorMode mode;
            bool distinct;
            bool has_filter; /* See expr/aggregate_call.h. */
        } call;
        struct {
            SubqueryKind kind;
            const void *plan;  /* A Plan, which this folder does not know. */
            ExprList outer;    /* Its parameters: what EXPR_OUTER nodes in the plan refer to. */
            struct Hint *hint; /* For the right side of the join that it may become. */
        } subquery;
        struct {
            Frame frame;
            uint32_t partition_count;
            const char *name; /* Only before analysis: OVER name. */
        } window;
        /* Numbered from where it stands, so that calls which are alike but for names are equal. */
        struct {
            uint32_t depth; /* The lambdas between it and its own. */
            uint32_t index;
            const char *name;
        } variable;
        uint32_t slot;
    };
};

extern const Shape expr_shape;

static inline const Expr *expr_child(const Expr *expr, size_t index) {
    assert(index < expr->children.count);
    return expr->children.items[index];
}

/* These are views for reading, which must not be pushed to. */
static inline ExprList lambda_variables(const Expr *lambda) {
    return (ExprList){lambda->children.items + 1, lambda->children.count - 1};
}
static inline ExprList subquery_values(const Expr *expr) {
    return (ExprList){expr->children.items, expr->children.count - expr->subquery.outer.count};
}
static inline ExprList subquery_arguments(const Expr *expr) {
    if (expr->subquery.outer.count == 0) return (ExprList){0};
    return (ExprList){expr->children.items + subquery_values(expr).count,
                      expr->subquery.outer.count};
}

/* Lists. */
ExprList expr_list_of(Compiler *compiler, const ExprPointer *items, size_t count);
#define EXPR_LIST(compiler, ...)                                                                   \
    expr_list_of(compiler, (ExprPointer[]){__VA_ARGS__}, COUNT_OF(((ExprPointer[]){__VA_ARGS__})))
ExprList expr_list_concat(Compiler *compiler, ExprList first, ExprList second);
/* An empty list may have no items to point into. */
static inline ExprList expr_list_slice(ExprList list, size_t first, size_t count) {
    return count == 0 ? (ExprList){0} : (ExprList){list.items + first, count};
}
/* The index of an expression that is semantically equal, or -1. */
ptrdiff_t expr_list_find(ExprList list, const Expr *expr);
size_t expr_list_add_unique(Compiler *compiler, ExprList *list, const Expr *expr); /* Its index. */
/* The same for a list that may be long, and only grows. An alias in it stands for its child. */
ptrdiff_t expr_index_find(Compiler *compiler, ListIndex *index, ExprList list, const Expr *expr);
size_t expr_index_add(Compiler *compiler, ListIndex *index, ExprList *list, const Expr *expr);
uint32_t expr_hash(const Expr *expr); /* The same for expressions that are equal. */
bool expr_lists_equal(ExprList left, ExprList right);

/* Constructors. The children are resolved and already have the types that the node needs. */
Expr *expr_copy(Compiler *compiler, const Expr *expr);
Expr *expr_literal(Compiler *compiler, Type type, Value value);
Expr *expr_null(Compiler *compiler, Type type);
Expr *expr_boolean(Compiler *compiler, bool value);
Expr *expr_integer(Compiler *compiler, TypeId type, int64_t value);
Expr *expr_string(Compiler *compiler, const char *value);
Expr *expr_new_attribute(Compiler *compiler, const char *name, Type type, bool nullable);
Expr *expr_alias(Compiler *compiler, const Expr *child, const char *name); /* With a new id. */
Expr *expr_alias_as(Compiler *compiler, const Expr *child,
                    const Expr *attribute); /* With its id. */
Expr *expr_variable(Compiler *compiler, const char *name, Type type, uint32_t index);
Expr *expr_lambda(Compiler *compiler, const Expr *body, ExprList variables);
Expr *expr_sort_order(Compiler *compiler, const Expr *key, bool descending, bool nulls_first);
Expr *expr_compare(Compiler *compiler, Comparison comparison, const Expr *left, const Expr *right);
/* NOT, IS [NOT] NULL, IN, CASE, COALESCE, AND or OR, with its type and nullability. */
Expr *expr_node(Compiler *compiler, ExprKind kind, ExprList children);
Expr *expr_unary(Compiler *compiler, ExprKind kind, const Expr *child);
/* An implicit cast in the session's mode, or `expr` itself if it has that type. */
const Expr *expr_cast(Compiler *compiler, const Expr *expr, Type type);
/* A literal for a cast such as that of 'today' to a date, and any other cast itself. */
const Expr *expr_read_special_datetime(Compiler *compiler, const Expr *cast);
const Expr *expr_and(Compiler *compiler, ExprList conjuncts); /* NULL for none. */
const Expr *expr_or(Compiler *compiler, ExprList disjuncts);
/* Derives the nullability from the children's, for any kind but a call that is not
 * FUNCTION_NULL_IF_ANY_NULL, an aggregate and a leaf. */
void expr_derive_nullability(Expr *expr);

static inline ErrorMode error_mode_of(const Settings *settings) {
    return settings->ansi ? MODE_ANSI : MODE_LEGACY;
}

/* Taking apart. */
const Expr *expr_to_attribute(Compiler *compiler, const Expr *named); /* Of an alias or itself. */
ExprList expr_to_attributes(Compiler *compiler, ExprList named);
const Expr *expr_unalias(const Expr *expr);
ExprList expr_conjuncts(Compiler *compiler, const Expr *condition); /* Accepts NULL. */
ExprList expr_disjuncts(Compiler *compiler, const Expr *condition);
ExprList expr_order_keys(Compiler *compiler, ExprList orders);
Comparison comparison_flipped(Comparison comparison); /* For swapped operands. */

/* Walking. A rewriter returns the same pointer to say "no change". */
typedef const Expr *(*ExprRewriter)(Compiler *compiler, const Expr *expr, void *context);
const Expr *expr_map_children(Compiler *compiler, const Expr *expr, ExprRewriter rewriter,
                              void *context);
const Expr *expr_rewrite_bottom_up(Compiler *compiler, const Expr *expr, ExprRewriter rewriter,
                                   void *context);
ExprList expr_list_map(Compiler *compiler, ExprList list, ExprRewriter rewriter, void *context);
/* These two work on the expressions that any described node holds directly; see shape_map. */
const void *expr_map_in(Compiler *compiler, const Shape *shape, const void *node,
                        ExprRewriter rewriter, void *context);
ExprList expr_list_in(Compiler *compiler, const Shape *shape, const void *node);
bool expr_contains(const Expr *expr, bool (*predicate)(const Expr *));
bool expr_contains_kind(const Expr *expr, ExprKind kind);

/* Properties. */
bool expr_equal(const Expr *left, const Expr *right); /* Deterministic, and alike but for names. */
bool expr_is_deterministic(const Expr *expr);
bool expr_has_floats(const Expr *expr); /* In its type. */
bool expr_can_fail(const Expr *expr);
bool expr_is_pure_node(const Expr *expr); /* Its children aside, it neither varies nor fails. */
bool expr_is_foldable(const Expr *expr);  /* Deterministic, and made of literals alone. */
bool expr_has_free_variables(const Expr *expr); /* Those of a lambda around it. */
bool expr_sees_placement(const Expr *expr);     /* This node. */
bool expr_calls_host(const Expr *expr);         /* Likewise. */
bool expr_is_true(const Expr *expr);
bool expr_is_null_literal(const Expr *expr);
bool expr_propagates_null(const Expr *expr); /* This node is null whenever any child is. */

/* Sizes count a shared subtree each time that a walk would visit it. */
/* For the analyzer, whose nodes no other thread sees: it keeps the size in each of them. */
size_t expr_measure(const Expr *expr);
bool expr_is_larger_than(const Expr *expr, size_t nodes); /* Visits no more than those. */
/* Repeating only such small ones keeps nested calls from doubling a tree at each level. */
enum { LARGEST_REPEATED_EXPRESSION = 200 };
void expr_check_nodes(Compiler *compiler, size_t nodes, Position position); /* Of a statement. */
