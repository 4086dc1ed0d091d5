/* base/settings.h: the table of settings, and the snapshot of their values that a query owns. */
#pragma once
#include "base/error.h"
#include "base/simd.h"

typedef enum { PRESET_FAST, PRESET_SPARK } Preset;
typedef enum { FORCE_NONE, FORCE_BROADCAST, FORCE_SHUFFLE_HASH, FORCE_MERGE } ForcedJoin;

typedef struct { /* Plain data, so a copy is a snapshot. */
    int preset;  /* A Preset. It chooses the defaults of the rest, and no other code reads it. */
    int64_t threads;
    int64_t memory_limit;
    int simd; /* A SimdLevel that the machine has. */

    bool ansi;
    bool case_sensitive;
    char time_zone[64]; /* Empty for the machine's own. */

    int64_t broadcast_threshold;
    int64_t shuffle_partitions;
    int64_t shuffled_hash_join_factor;
    int64_t max_partition_bytes;
    int64_t max_single_partition_bytes;
    int64_t open_cost_bytes;
    int64_t top_n_threshold;
    bool prefer_sort_merge_join;
    bool constraint_propagation;
    int forced_join; /* A ForcedJoin. */

    bool estimate_rows; /* Chooses join order and build sides by rows, not by Spark's bytes. */
    bool fuse_exchanges;
    bool join_filters;
    bool serialize_stages;
} Settings;

typedef struct {
    const char *key, *value;
} Assignment;

typedef enum {
    SETTING_SESSION, /* Acts on the next statement. */
    SETTING_ENGINE,  /* Fixed when the engine opens. */
    SETTING_INERT,   /* Concerns a JVM or a cluster manager, or is the user's own. */
    SETTING_UNKNOWN, /* Would tune Spark's plans or speed, but Hibana does not implement it. */
} SettingScope;

SettingScope setting_scope(const char *key);

/* The defaults of the chosen preset, with the assignments applied in order. */
MUST_USE Status settings_resolve(const Assignment *assignments, size_t count, Settings *out,
                                 Error *error);

/* Writes a setting's value as SET shows it. False if the table has no such key. */
bool setting_text(const Settings *settings, const char *key, char *out, size_t size);
