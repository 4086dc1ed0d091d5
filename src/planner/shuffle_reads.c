/* planner/shuffle_reads.c: decides how a stage reads the finished exchanges below it: with large
 * partitions of a rebalance cut, with small ones merged, or by input partition. Each of these rules
 * is undone if it breaks what an operator needs. */
#include "planner/passes.h"
#include "planner/skew.h"

#include <math.h>

/* The finished shuffle that a node is, or reads; else NULL. */
static const Physical *shuffle_of(const Physical *node) {
    if (node->kind == PHYSICAL_SHUFFLE_READ) node = physical_child(node, 0);
    return physical_is_finished(node) && !physical_is_broadcast(node) ? node : NULL;
}

static bool may_be_reread(const Physical *shuffle) {
    return shuffle->exchange.origin != ORIGIN_REPARTITION_BY_NUMBER &&
           shuffle->partitioning->kind != PARTITIONING_SINGLE;
}

static const Physical *read_as(QueryPlan *query, const Physical *shuffle, ShuffleRead read) {
    return physical_over(query, (Physical){.kind = PHYSICAL_SHUFFLE_READ, .read = read}, shuffle);
}

static const Physical *split_rebalances(QueryPlan *query, const Physical *node, void *context) {
    Compiler *compiler = query->compiler;
    if (node->kind == PHYSICAL_SHUFFLE_READ) return node;
    if (!physical_is_finished(node))
        return physical_map_children(query, node, split_rebalances, context);
    if (node->exchange.origin != ORIGIN_REBALANCE_BY_COLUMN &&
        node->exchange.origin != ORIGIN_REBALANCE_BY_NONE)
        return node;
    const double *sizes = partition_sizes(compiler, node),
                 target = (double)compiler->settings->adaptive.advisory_size;
    ShuffleRead read = {.is_skewed = true};
    for (uint32_t partition = 0; partition < node->partitioning->count; partition++) {
        if (sizes[partition] > target) {
            split_partition(compiler, node, partition, target, &read.ranges);
        } else {
            LIST_PUSH(compiler, &read.ranges, whole_partitions(compiler, partition, partition + 1));
        }
    }
    return read.ranges.count > (size_t)node->partitioning->count ? read_as(query, node, read)
                                                                 : node;
}

typedef struct {          /* Shuffles whose partitions meet, and so must be merged alike. */
    PhysicalList members; /* Each a shuffle or a read of one. */
    bool multiplies;      /* It feeds a nested loop or a product, where few rows are much work. */
    double bytes;
} Group;
typedef LIST(Group) GroupList;

static bool collect_members(Compiler *compiler, const Physical *node, Group *group) {
    if (shuffle_of(node) != NULL) {
        LIST_PUSH(compiler, &group->members, node);
        return may_be_reread(shuffle_of(node));
    }
    if (physical_is_finished(node)) return true;
    if (node->kind == PHYSICAL_JOIN && node->join.keys[0].count == 0) group->multiplies = true;
    bool all_allow = node->children.count > 0;
    FOR_EACH(child, node->children) all_allow &= collect_members(compiler, child, group);
    return all_allow;
}

static void collect_groups(Compiler *compiler, const Physical *node, bool multiplies,
                           GroupList *groups) {
    if (shuffle_of(node) != NULL ||
        (node->kind == PHYSICAL_JOIN && join_is_shuffled(&node->join))) {
        Group group = {.multiplies = multiplies};
        if (collect_members(compiler, node, &group) && group.members.count > 0)
            LIST_PUSH(compiler, groups, group);
    } else if (!physical_is_finished(node)) {
        multiplies |= node->kind == PHYSICAL_JOIN && node->join.keys[0].count == 0;
        FOR_EACH(child, node->children) collect_groups(compiler, child, multiplies, groups);
    }
}

static ReadRangeList ranges_of(Compiler *compiler, const Physical *member) {
    if (member->kind == PHYSICAL_SHUFFLE_READ) return member->read.ranges;
    ReadRangeList ranges = {0};
    for (uint32_t partition = 0; partition < member->partitioning->count; partition++)
        LIST_PUSH(compiler, &ranges, whole_partitions(compiler, partition, partition + 1));
    return ranges;
}

typedef struct { /* Neighbouring reads, by their index, that become one. */
    size_t first, end;
    double bytes;
    bool is_piece; /* Of a partition that was cut. It stays by itself. */
} Run;
typedef LIST(Run) RunList;

/* A run under `least` joins the smaller of its neighbours. */
static RunList merge_runs(Compiler *compiler, RunList singles, double target, double least) {
    RunList runs = {0};
    FOR_EACH(next, singles) {
        Run *last = runs.count > 0 ? &runs.items[runs.count - 1] : NULL,
            *before = runs.count > 1 ? last - 1 : NULL;
        const bool may_join = last != NULL && !last->is_piece && !next.is_piece;
        const bool is_small = may_join && last->bytes < least,
                   fits = may_join && last->bytes + next.bytes <= target;
        if (!fits && is_small && before != NULL && !before->is_piece &&
            before->bytes < next.bytes) {
            *before = (Run){before->first, last->end, before->bytes + last->bytes, false};
            *last = next;
        } else if (fits || is_small) {
            *last = (Run){last->first, next.end, last->bytes + next.bytes, false};
        } else {
            LIST_PUSH(compiler, &runs, next);
        }
    }
    Run *last = &runs.items[runs.count - 1];
    if (runs.count > 1 && last->bytes < least && !last->is_piece && !last[-1].is_piece) {
        last[-1].end = last->end;
        runs.count--;
    }
    return runs;
}

typedef struct {
    PhysicalList from, to;
} Replacements;

static void coalesce_group(QueryPlan *query, const Group *group, double target,
                           Replacements *replacements) {
    Compiler *compiler = query->compiler;
    const ReadRangeList first = ranges_of(compiler, group->members.items[0]);
    RunList singles = {0};
    FOR_EACH(range, first) {
        const bool is_piece =
            (range_index > 0 && first.items[range_index - 1]->first == range->first) ||
            (range_index + 1 < first.count && first.items[range_index + 1]->first == range->first);
        LIST_PUSH(compiler, &singles, (Run){range_index, range_index + 1, 0, is_piece});
    }
    FOR_EACH(member, group->members) {
        const ReadRangeList ranges = ranges_of(compiler, member);
        if (ranges.count != first.count || member->kind != group->members.items[0]->kind) return;
        const double *sizes = partition_sizes(compiler, shuffle_of(member));
        FOR_EACH(range, ranges) {
            if (range->first != first.items[range_index]->first) return;
            singles.items[range_index].bytes += sizes[range->first];
        }
    }
    const RunList runs = merge_runs(compiler, singles, target,
                                    (double)compiler->settings->adaptive.min_partition_size);
    if (runs.count == singles.count) return;
    FOR_EACH(member, group->members) {
        const ReadRangeList ranges = ranges_of(compiler, member);
        ShuffleRead read = member->kind == PHYSICAL_SHUFFLE_READ ? member->read : (ShuffleRead){0};
        read.is_coalesced = true;
        read.ranges = (ReadRangeList){0};
        FOR_EACH(run, runs) {
            const ReadRange *start = ranges.items[run.first];
            LIST_PUSH(compiler, &read.ranges,
                      run.is_piece ? start
                                   : whole_partitions(compiler, start->first,
                                                      ranges.items[run.end - 1]->end));
        }
        LIST_PUSH(compiler, &replacements->from, member);
        LIST_PUSH(compiler, &replacements->to, read_as(query, shuffle_of(member), read));
    }
}

static const Physical *replace(QueryPlan *query, const Physical *node, void *context) {
    const Replacements *replacements = context;
    FOR_EACH(from, replacements->from) {
        if (from == node) return replacements->to.items[from_index];
    }
    return physical_map_children(query, node, replace, context);
}

static const Physical *coalesce_partitions(QueryPlan *query, const Physical *stage, void *context) {
    (void)context;
    Compiler *compiler = query->compiler;
    const Settings *settings = compiler->settings;
    GroupList groups = {0};
    collect_groups(compiler, stage, false, &groups);
    double total = 0;
    FOR_EACH(group, groups) {
        FOR_EACH(member, group.members) {
            const double *sizes = partition_sizes(compiler, shuffle_of(member));
            for (int64_t partition = 0; partition < shuffle_of(member)->partitioning->count;
                 partition++)
                groups.items[group_index].bytes += sizes[partition];
        }
        total += groups.items[group_index].bytes;
    }
    Replacements replacements = {0};
    const double least = (double)settings->adaptive.min_partition_size;
    FOR_EACH(group, groups) {
        const double tasks =
            settings->adaptive.parallelism_first
                ? fmax(round((double)settings->threads * group.bytes / fmax(total, 1)), 1)
                : 1;
        const double advised = group.multiplies ? least : (double)settings->adaptive.advisory_size;
        coalesce_group(query, &group, fmax(least, fmin(advised, ceil(group.bytes / tasks))),
                       &replacements);
    }
    return replace(query, stage, &replacements);
}

static const Physical *read_locally(QueryPlan *query, const Physical *node) {
    const Physical *shuffle = shuffle_of(node);
    if (shuffle == NULL || !may_be_reread(shuffle)) return node;
    const ExchangeOrigin origin = shuffle->exchange.origin;
    if (origin != ORIGIN_REQUIREMENT && (origin != ORIGIN_REBALANCE_BY_NONE || node != shuffle))
        return node;
    ShuffleRead read = {.is_local = true};
    for (uint32_t input = 0; input < shuffle->exchange.statistics->origins; input++) {
        LIST_PUSH(query->compiler, &read.ranges,
                  CLONE(query->compiler, ReadRange, 0, (uint32_t)shuffle->partitioning->count,
                        input, input + 1));
    }
    return read_as(query, shuffle, read);
}

static const Physical *read_child_locally(QueryPlan *query, const Physical *child, void *context) {
    (void)context;
    return read_locally(query, child); /* It leaves a broadcast alone. */
}

static const Physical *read_probes_locally(QueryPlan *query, const Physical *node, void *context) {
    node = physical_map_children(query, node, read_probes_locally, context);
    const bool is_broadcast_join =
        node->kind == PHYSICAL_JOIN && node->join.strategy == STRATEGY_BROADCAST_HASH;
    return is_broadcast_join ? physical_map_children(query, node, read_child_locally, NULL) : node;
}

static const Physical *use_local_reads(QueryPlan *query, const Physical *stage, void *context) {
    return shuffle_of(stage) != NULL ? read_locally(query, stage)
                                     : read_probes_locally(query, stage, context);
}

static bool is_as_expected(const Partitioning *partitioning, const Repartition *expected) {
    return partitioning_satisfies(partitioning, &(Distribution){.kind = DISTRIBUTION_CLUSTERED,
                                                                .exprs = expected->exprs}) &&
           (expected->count == 0 || partitioning->count == expected->count);
}

const Physical *choose_shuffle_reads(QueryPlan *query, const Physical *stage,
                                     const Repartition *expected) {
    const Settings *settings = query->compiler->settings;
    /* A partition is not a task here, so merging pays only by what a user sees of it. */
    const bool merging_matters = query->is_placement_observed || !settings->fuse_exchanges;
    const PhysicalRewriter rules[] = {
        settings->adaptive.splits_rebalances ? split_rebalances : NULL,
        settings->adaptive.coalesces && merging_matters ? coalesce_partitions : NULL,
        settings->adaptive.reads_locally ? use_local_reads : NULL,
    };
    if (expected != NULL && !is_as_expected(stage->partitioning, expected)) expected = NULL;
    for (size_t index = 0; index < COUNT_OF(rules); index++) {
        const Physical *rewritten = rules[index] != NULL ? rules[index](query, stage, NULL) : stage;
        if (rewritten == stage || !requirements_hold(query->compiler, rewritten)) continue;
        if (expected == NULL || is_as_expected(rewritten->partitioning, expected))
            stage = rewritten;
    }
    return stage;
}
