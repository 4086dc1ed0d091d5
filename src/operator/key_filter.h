/* operator/key_filter.h: the values of one key of a join table, for a quick test of membership: an
 * exact bitmap where they are integers in a modest range, and else a Bloom filter. */
#pragma once
#include "operator/rows.h"

typedef struct { /* Of the values that are not null. Empty where min > max. */
    int64_t min, max;
} KeyRange;
#define EMPTY_RANGE ((KeyRange){INT64_MAX, INT64_MIN})

typedef struct {
    bool has_range, is_exact;
    KeyRange range;
    uint64_t *words; /* NULL until it is made. If exact, bit i stands for min + i. */
    size_t word_count;
    Buffer memory;
} KeyFilter;

/* The bit of an exact filter that stands for a value. Its last bit is never set, and stands for all
 * values out of range. */
static ALWAYS_INLINE uint64_t key_filter_bit(const KeyFilter *filter, int64_t value) {
    return MIN((uint64_t)value - (uint64_t)filter->range.min, 64 * filter->word_count - 1);
}

static inline bool width_has_range(Width width) { return width == WIDTH_32 || width == WIDTH_64; }
void key_range_extend(SimdLevel simd, KeyRange *range, const Vector *flattened, size_t count);

bool key_range_suits_bitmap(KeyRange range, size_t rows); /* At most 32 bytes a row, or 1 MB. */

size_t key_bitmap_bytes(KeyRange range);

/* `has_range` and `range` are set already. With too few bytes it only lets more values pass. */
MUST_USE Status key_filter_make(KeyFilter *filter, Pool *pool, size_t rows, size_t most_bytes,
                                Error *error);
/* Many workers may add at once. */
void key_filter_add(KeyFilter *filter, const RowColumn *column, const RowPointer *rows,
                    size_t count);
/* Lists the rows whose value may be in the filter. `out` is from selection_create. */
size_t key_filter_select(SimdLevel simd, const KeyFilter *filter, Vector *values, size_t count,
                         Row *out);
