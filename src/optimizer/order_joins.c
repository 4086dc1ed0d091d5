/* optimizer/order_joins.c: orders joins by cost: exactly for few inputs, greedily for many. */
#include "optimizer/join_graph.h"
#include "optimizer/rules.h"

#include <math.h>

enum { MOST_INPUTS_SEARCHED = 10 };

/* In units of one probed row. The smaller side is built. */
static const double BUILD_COST = 6, OUTPUT_COST = 2, PRODUCT_COST = 100;

typedef struct Tree {
    InputSet inputs;
    double rows, cost;
    const struct Tree *left, *right;
} Tree;

static Tree leaf(const JoinGraph *graph, size_t index) {
    return (Tree){.inputs = (InputSet)1 << index, .rows = graph->inputs.items[index].rows};
}

static double join_cost(const JoinGraph *graph, const Tree *left, const Tree *right, double rows) {
    double cost = BUILD_COST * fmin(left->rows, right->rows) + fmax(left->rows, right->rows) +
                  OUTPUT_COST * rows;
    /* A product is ruinous if its estimate is wrong, so it must win by far. */
    if (!join_graph_has_keys(graph, left->inputs, right->inputs))
        cost += PRODUCT_COST * (left->rows * right->rows + 1e4);
    return cost;
}

static const Tree *search_all(const JoinGraph *graph) {
    const InputSet all = ((InputSet)1 << graph->inputs.count) - 1;
    Tree *best =
        NEW_ARRAY(graph->compiler, Tree, all + 1); /* `inputs` stays 0 if there is no way. */
    for (size_t index = 0; index < graph->inputs.count; index++)
        best[(InputSet)1 << index] = leaf(graph, index);
    for (InputSet set = 1; set <= all; set++) {
        double rows = join_graph_rows(graph, set);
        for (InputSet part = (set - 1) & set; part != 0; part = (part - 1) & set) {
            const Tree *left = &best[set & ~part], *right = &best[part];
            if (left->inputs == 0 || right->inputs == 0) continue;
            if (best[set].inputs != 0 && left->cost + right->cost >= best[set].cost) continue;
            if (!join_graph_allows(graph, left->inputs, right->inputs)) continue;
            double cost = left->cost + right->cost + join_cost(graph, left, right, rows);
            if (best[set].inputs == 0 || cost < best[set].cost)
                best[set] = (Tree){set, rows, cost, left, right};
        }
    }
    return &best[all];
}

/* Keeps making the join with the fewest rows, and a product only where there is no other. */
static const Tree *search_greedily(const JoinGraph *graph) {
    size_t count = graph->inputs.count;
    const Tree **trees = NEW_ARRAY(graph->compiler, const Tree *, count);
    for (size_t index = 0; index < count; index++) {
        Tree single = leaf(graph, index);
        trees[index] = compiler_copy(graph->compiler, &single, sizeof single);
    }
    for (; count > 1; count--) {
        Tree best = {0};
        bool best_has_keys = false;
        size_t kept = 0, dropped = 0;
        for (size_t pair = 0; pair < count * count; pair++) {
            const Tree *left = trees[pair / count], *right = trees[pair % count];
            if (left == right || !join_graph_allows(graph, left->inputs, right->inputs)) continue;
            bool has_keys = join_graph_has_keys(graph, left->inputs, right->inputs);
            if (has_keys < best_has_keys) continue;
            double rows = join_graph_rows(graph, left->inputs | right->inputs);
            if (best.inputs != 0 && has_keys == best_has_keys && rows >= best.rows) continue;
            best = (Tree){left->inputs | right->inputs, rows, 0, left, right};
            best_has_keys = has_keys;
            kept = pair / count;
            dropped = pair % count;
        }
        trees[kept] = compiler_copy(graph->compiler, &best, sizeof best);
        trees[dropped] = trees[count - 1];
    }
    return trees[0];
}

static const Plan *build(const JoinGraph *graph, const Tree *tree) {
    if (tree->left == NULL) return graph->inputs.items[__builtin_ctzll(tree->inputs)].plan;
    const Plan *left = build(graph, tree->left), *right = build(graph, tree->right);
    return join_graph_join(graph, tree->left->inputs, left, tree->right->inputs, right);
}

static const Plan *order_joins(Compiler *compiler, const Plan *plan, void *context) {
    if (!join_is_reorderable(plan)) return plan_map_children(compiler, plan, order_joins, context);
    JoinGraph graph = join_graph_of(compiler, plan, order_joins);
    const Tree *tree =
        graph.inputs.count <= MOST_INPUTS_SEARCHED ? search_all(&graph) : search_greedily(&graph);
    return plan_project(compiler, plan->output, build(&graph, tree));
}

const Plan *rule_order_joins(Compiler *compiler, const Plan *plan) {
    return order_joins(compiler, plan, NULL);
}
