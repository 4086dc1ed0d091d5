#include "planner/explain.h"

#include "base/tree_text.h"
#include "expr/expr_text.h"

#include <inttypes.h>

static void write_list(Text *text, const char *before, ExprList list, const char *after) {
    text_append(text, before);
    expr_write_list(text, list, STYLE_PLAN, ", ");
    text_append(text, after);
}

/* Spark lists the columns of the folders whether they are read or not. */
static ExprList with_all_partitions(Compiler *compiler, const Physical *scan) {
    ExprList columns = scan->output;
    FOR_EACH(partition, scan->scan.source->partitions) {
        bool is_read = false;
        FOR_EACH(column, scan->output)
            is_read |= names_match(compiler->settings, column->attribute.name, partition->name);
        if (!is_read)
            LIST_PUSH(compiler, &columns,
                      expr_new_attribute(compiler, partition->name, partition->type, true));
    }
    return columns;
}

static void write_scan(Text *text, const Physical *node, const Physical *parent) {
    static const char *const bucket_uses[] = {
        [BUCKETS_NONE] = "",
        [BUCKETS_USED] = "Bucketed: true, ",
        [BUCKETS_TURNED_OFF] = "Bucketed: false (disabled by configuration), ",
        [BUCKETS_NOT_READ] = "Bucketed: false (bucket column(s) not read), ",
        [BUCKETS_NOT_NEEDED] = "Bucketed: false (disabled by query planner), ",
    };
    const FileSource *source = node->scan.source;
    text_format(text, "FileScan %s ", file_format_name(source->format));
    if (source->table != NULL) text_format(text, CATALOG_NAME ".%s", source->table);
    text_append(text, "[");
    expr_write_list(text, with_all_partitions(text->compiler, node), STYLE_PLAN, ",");
    text_format(text, "] %s", bucket_uses[node->scan.bucket_use]);
    const Expr *condition =
        parent != NULL && parent->kind == PHYSICAL_FILTER ? parent->condition : NULL;
    write_list(text, "DataFilters: [", expr_conjuncts(text->compiler, condition), "], ");
    FOR_EACH(filter, node->scan.join_filters) {
        text_append(text, filter_index == 0 ? "JoinFilters: [" : "");
        expr_write(text, filter->column, STYLE_PLAN);
        text_format(text, " IN plan_id=%u%s", filter->table,
                    filter_index + 1 == node->scan.join_filters.count ? "], " : ", ");
    }
    if (node->scan.source->partitions.count > 0)
        text_format(text, "Files: %zu, ", node->scan.files.count);
    text_format(text, "Location: %s", node->scan.source->path);
    if (source->further_paths.count > 0)
        text_format(text, " and %zu more", source->further_paths.count);
    if (node->scan.bucket_use != BUCKETS_USED) return;
    text_format(text, ", SelectedBucketsCount: %" PRId64 " out of %" PRId64,
                node->scan.selected_buckets, source->buckets.count);
    if (node->partitioning->count != source->buckets.count)
        text_format(text, " (Coalesced to %" PRId64 ")", node->partitioning->count);
    if (node->fused) text_append(text, ", fused");
}

static void write_aggregate(Text *text, const Aggregation *aggregation) {
    static const char *const prefixes[] = {
        [PHASE_PARTIAL] = "partial_", [PHASE_MERGE] = "merge_", [PHASE_FINAL] = ""};
    write_list(text,
               aggregation->is_sorted     ? "SortAggregate(key=["
               : aggregation->has_objects ? "ObjectHashAggregate(keys=["
                                          : "HashAggregate(keys=[",
               aggregation->keys, "], functions=[");
    FOR_EACH(call, aggregation->calls) {
        text_format(text, "%s%s", call_index > 0 ? ", " : "", prefixes[aggregation->phase]);
        expr_write(text, call, STYLE_PLAN);
    }
    text_append(text, "])");
}

static void write_join(Text *text, const Physical *node) {
    static const char *const names[] = {
        [STRATEGY_BROADCAST_HASH] = "BroadcastHashJoin",
        [STRATEGY_SHUFFLED_HASH] = "ShuffledHashJoin",
        [STRATEGY_SORT_MERGE] = "SortMergeJoin",
        [STRATEGY_NESTED_LOOP] = "BroadcastNestedLoopJoin",
        [STRATEGY_CARTESIAN] = "CartesianProduct",
    };
    const Join *join = &node->join;
    const char *build = join->build_side == 0 ? "BuildLeft" : "BuildRight",
               *type = join_type_name(join->type);
    if (join->exists != NULL)
        type = compiler_format(text->compiler, "%s(%s)", type,
                               expr_text(text->compiler, join->exists, STYLE_PLAN));
    text_format(text, "%s%s", names[join->strategy], join->is_skewed ? "(skew=true)" : "");
    if (join->strategy == STRATEGY_NESTED_LOOP) text_format(text, " %s, %s", build, type);
    if (join->keys[0].count > 0) {
        write_list(text, " [", join->keys[0], "], ");
        write_list(text, "[", join->keys[1], "], ");
        text_append(text, type);
        if (join->strategy != STRATEGY_SORT_MERGE) text_format(text, ", %s", build);
    }
    if (join->residual != NULL) {
        text_append(text, join->strategy == STRATEGY_CARTESIAN ? " " : ", ");
        expr_write(text, join->residual, STYLE_PLAN);
    }
    if (join->strategy == STRATEGY_BROADCAST_HASH)
        text_append(text, join->null_aware ? ", true" : ", false");
    if (node->filtering_keys != 0) text_format(text, ", [plan_id=%u]", node->id);
}

static void write_shuffle(Text *text, const Physical *node) {
    static const char *const origins[] = {
        [ORIGIN_REQUIREMENT] = "ENSURE_REQUIREMENTS",
        [ORIGIN_REPARTITION_BY_COLUMN] = "REPARTITION_BY_COL",
        [ORIGIN_REPARTITION_BY_NUMBER] = "REPARTITION_BY_NUM",
        [ORIGIN_REBALANCE_BY_COLUMN] = "REBALANCE_PARTITIONS_BY_COL",
        [ORIGIN_REBALANCE_BY_NONE] = "REBALANCE_PARTITIONS_BY_NONE",
    };
    const Partitioning *target = node->partitioning;
    if (target->kind == PARTITIONING_SINGLE) {
        text_append(text, "Exchange SinglePartition");
    } else if (target->kind == PARTITIONING_ROUND_ROBIN) {
        text_format(text, "Exchange RoundRobinPartitioning(%" PRId64 ")", target->count);
    } else {
        write_list(text,
                   target->kind == PARTITIONING_HASH ? "Exchange hashpartitioning("
                                                     : "Exchange rangepartitioning(",
                   target->exprs, "");
        text_format(text, ", %" PRId64 ")", target->count);
    }
    text_format(text, ", %s", origins[node->exchange.origin]);
}

static void write_exchange(Text *text, const Physical *node) {
    const BroadcastMode *mode = &node->partitioning->mode;
    if (node->exchange.reuses != 0) write_list(text, "ReusedExchange [", node->output, "], ");
    if (!physical_is_broadcast(node)) {
        write_shuffle(text, node);
    } else if (mode->keys.count == 0) {
        text_append(text, "BroadcastExchange IdentityBroadcastMode");
    } else {
        write_list(text, "BroadcastExchange HashedRelationBroadcastMode(List(", mode->keys,
                   mode->null_aware ? "),true)" : "),false)");
    }
    text_format(text, ", [plan_id=%u]%s", physical_slot(node), node->fused ? ", fused" : "");
}

static void write_read(Text *text, const ShuffleRead *read) {
    const char *how = read->is_local                          ? " local"
                      : read->is_coalesced && read->is_skewed ? " coalesced and skewed"
                      : read->is_skewed                       ? " skewed"
                      : read->is_coalesced                    ? " coalesced"
                                                              : "";
    text_format(text, "AQEShuffleRead%s", how);
}

static void write_window(Text *text, const Physical *node) {
    const Window *window = &node->window;
    if (node->kind == PHYSICAL_WINDOW) write_list(text, "Window [", window->functions, "], ");
    write_list(text, node->kind == PHYSICAL_WINDOW ? "[" : "WindowGroupLimit [",
               window->partition_by, "], ");
    write_list(text, "[", window->order_by, "]");
    if (node->kind == PHYSICAL_WINDOW) return;
    text_format(text, ", %s, %" PRId64 ", %s",
                expr_text(text->compiler, window->limited_by, STYLE_PLAN), window->group_limit,
                node->is_partial ? "Partial" : "Final");
}

static void write_expand(Text *text, const Physical *node) {
    const size_t width = node->output.count;
    text_append(text, "Expand [");
    for (size_t row = 0; row < node->expand.rows && width > 0; row++) {
        write_list(text, row == 0 ? "[" : ", [",
                   expr_list_slice(node->expand.cells, row * width, width), "]");
    }
    write_list(text, "], [", node->output, "]");
}

static void write_limit(Text *text, const Physical *node) {
    static const char *const names[] = {[LIMIT_LOCAL] = "LocalLimit",
                                        [LIMIT_GLOBAL] = "GlobalLimit",
                                        [LIMIT_COLLECT] = "CollectLimit"};
    const Limit rows = node->limit.rows;
    text_format(text, "%s %" PRId64, names[node->limit.scope],
                rows.count == NO_LIMIT ? -1 : limit_end(rows));
    if (node->limit.scope == LIMIT_GLOBAL || rows.offset > 0)
        text_format(text, ", %" PRId64, rows.offset);
}

static void write_node(Text *text, const Physical *node, const Physical *parent) {
    switch (node->kind) {
    case PHYSICAL_SCAN: write_scan(text, node, parent); break;
    case PHYSICAL_RANGE:
        text_format(text, "Range (%" PRId64 ", %" PRId64 ", step=%" PRId64 ", splits=%" PRId64 ")",
                    node->range.start, node->range.end, node->range.step, node->range.splits);
        break;
    case PHYSICAL_VALUES:
        write_list(text,
                   node->logical->kind == PLAN_ONE_ROW ? "Scan OneRowRelation["
                   : node->values.rows == 0            ? "LocalTableScan <empty>, ["
                                                       : "LocalTableScan [",
                   node->output, "]");
        break;
    case PHYSICAL_MATERIALIZED: text_format(text, "QueryStage %u", node->id); break;
    case PHYSICAL_SHARED:
        text_format(text, "Scan shared rows %s#%u ", node->shared.name, node->shared.slot);
        write_list(text, "[", node->output, "]");
        break;
    case PHYSICAL_CACHED:
        text_format(text, "%s ", cached_scan_name(text->compiler, node));
        write_list(text, "[", node->output, "]");
        break;
    case PHYSICAL_FILTER:
        write_list(text, "Filter ", EXPR_LIST(text->compiler, node->condition), "");
        break;
    case PHYSICAL_PROJECT: write_list(text, "Project [", node->projections, "]"); break;
    case PHYSICAL_AGGREGATE: write_aggregate(text, &node->aggregation); break;
    case PHYSICAL_JOIN: write_join(text, node); break;
    case PHYSICAL_SORT:
        write_list(text, "Sort [", node->sort.orders,
                   node->sort.global ? "], true, 0" : "], false, 0");
        break;
    case PHYSICAL_TOP_N:
        text_format(text, "TakeOrderedAndProject(limit=%" PRId64, limit_end(node->sort.rows));
        if (node->sort.rows.offset > 0)
            text_format(text, ", offset=%" PRId64, node->sort.rows.offset);
        write_list(text, ", orderBy=[", node->sort.orders, "], ");
        write_list(text, "output=[", node->output, "])");
        break;
    case PHYSICAL_LIMIT: write_limit(text, node); break;
    case PHYSICAL_UNION: text_append(text, "Union"); break;
    case PHYSICAL_WINDOW:
    case PHYSICAL_GROUP_LIMIT: write_window(text, node); break;
    case PHYSICAL_MAP:
        text_format(text, "MapInArrow %s", node->map.name);
        write_list(text, "(", node->map.inputs, ")");
        write_list(text, ", [", node->output, "]");
        break;
    case PHYSICAL_EXPAND: write_expand(text, node); break;
    case PHYSICAL_GENERATE:
        write_list(text, "Generate ", EXPR_LIST(text->compiler, node->generate.generator),
                   node->generate.outer ? ", true, " : ", false, ");
        write_list(text, "[", node->generate.generated, "]");
        break;
    case PHYSICAL_WRITE:
        text_format(text, "WriteFiles %s Location: %s",
                    file_format_name(node->write->files->format), node->write->target);
        break;
    case PHYSICAL_COALESCE: text_format(text, "Coalesce %" PRId64, node->coalesced_count); break;
    case PHYSICAL_SHUFFLE_READ: write_read(text, &node->read); break;
    case PHYSICAL_EXCHANGE: write_exchange(text, node); break;
    case PHYSICAL_SUBQUERY:
        text_format(text, "Subquery %s#%u%s",
                    node->subquery.keeps_rows ? node->subquery.shared->name : "scalar-subquery",
                    node->id,
                    physical_is_recursive(node) ? ", the first level of a recursion" : "");
        break;
    }
}

const char *explain_node(Compiler *compiler, const Physical *node, const Physical *parent) {
    Text text = {.compiler = compiler};
    write_node(&text, node, parent);
    return text_finish(&text);
}

const char *explain_name(Compiler *compiler, const Physical *node) {
    const char *line = explain_node(compiler, node, NULL);
    return compiler_text(compiler, (Bytes){line, strcspn(line, " (")});
}

typedef struct {
    Compiler *compiler;
    const QueryPlan *query;
    Annotator annotate; /* Or NULL. */
    const void *context;
    bool *is_written; /* By NodeId: a subquery is shown under its first use. */
} Explainer;

static TextTree *tree_of(Explainer *explainer, const Physical *node, const Physical *parent) {
    Compiler *compiler = explainer->compiler;
    compiler_check_depth(compiler);
    TextTree *tree = CLONE(compiler, TextTree, .line = explain_node(compiler, node, parent));
    if (explainer->annotate != NULL)
        tree->line = compiler_format(compiler, "%s%s", tree->line,
                                     explainer->annotate(compiler, node, explainer->context));
    if (physical_slot(node) != node->id) return tree;
    const PhysicalList subqueries = query_subqueries_read_by(compiler, explainer->query, node);
    FOR_EACH(subquery, subqueries) {
        if (explainer->is_written[subquery->id]) continue;
        explainer->is_written[subquery->id] = true;
        LIST_PUSH(compiler, &tree->inner, tree_of(explainer, subquery, node));
    }
    FOR_EACH(child, node->children)
        LIST_PUSH(compiler, &tree->children, tree_of(explainer, child, node));
    return tree;
}

/* A plan whose root stands under a heading, at the heading's own depth. */
static void write_section(Text *text, const char *heading, const TextTree *tree) {
    Text section = {.compiler = text->compiler};
    tree_write(&section, tree);
    text_format(text, "+- == %s ==\n", heading);
    for (const char *line = text_finish(&section), *end; (end = strchr(line, '\n')) != NULL;
         line = end + 1) {
        text_append(text, "   ");
        text_append_bytes(text, (Bytes){line, (size_t)(end + 1 - line)});
    }
}

const char *explain_text(Compiler *compiler, const QueryPlan *query) {
    return explain_annotated(compiler, query, NULL, NULL);
}

const char *explain_annotated(Compiler *compiler, const QueryPlan *query, Annotator annotate,
                              const void *context) {
    Explainer explainer = {compiler, query, annotate, context,
                           NEW_ARRAY(compiler, bool, query->last_id + 1)};
    const TextTree *tree = tree_of(&explainer, query->root, NULL);
    Text text = {.compiler = compiler};
    text_append(&text, "== Physical Plan ==\n");
    if (query->initial != NULL) {
        text_append(&text, "AdaptiveSparkPlan isFinalPlan=true\n");
        write_section(&text, "Final Plan", tree);
        explainer.annotate = NULL;
        write_section(&text, "Initial Plan", tree_of(&explainer, query->initial, NULL));
    } else {
        tree_write(&text, query->is_adaptive ? &(TextTree){"AdaptiveSparkPlan isFinalPlan=false",
                                                           .children = {&tree, 1}}
                                             : tree);
    }
    return text_finish(&text);
}

const char *cached_scan_name(Compiler *compiler, const Physical *node) {
    if (node->cached.is_local) return "LocalTableScan";
    if (node->cached.name[0] == '\0') return "InMemoryTableScan";
    return compiler_format(compiler, "Scan In-memory table %s", node->cached.name);
}
