#include "operator/key_filter.h"

#include "column/hash.h"
#include "column/selection.h"

enum {
    SMALL_BITMAP_BITS = 1 << 23, /* Fits the cache, however few of them are set. */
    BITMAP_BITS_A_ROW = 256,
    BLOOM_ROWS_A_WORD = 4,
};

static ALWAYS_INLINE void extend(Width width, KeyRange *range, const Vector *key, size_t count) {
    const void *values = key->values;
    const uint64_t *validity = key->validity;
    int64_t min = range->min, max = range->max;
    for (size_t row = 0; row < count; row++) {
        if (validity != NULL && !bit_is_set(validity, row)) continue;
        const int64_t value = (int64_t)load_integer(width, values, row);
        min = MIN(min, value);
        max = MAX(max, value);
    }
    *range = (KeyRange){min, max};
}

static ALWAYS_INLINE void extend_range_body(KeyRange *range, const Vector *key, size_t count) {
    if (key->width == WIDTH_32) extend(WIDTH_32, range, key, count);
    if (key->width == WIDTH_64) extend(WIDTH_64, range, key, count);
}
SIMD_VOID_KERNEL(extend_range, (KeyRange * range, const Vector *key, size_t count),
                 (range, key, count))

void key_range_extend(SimdLevel simd, KeyRange *range, const Vector *flattened, size_t count) {
    extend_range(simd, range, flattened, count);
}

static uint64_t span_of(KeyRange range) {
    return range.min > range.max ? 0 : (uint64_t)range.max - (uint64_t)range.min;
}

bool key_range_suits_bitmap(KeyRange range, size_t rows) {
    return span_of(range) <
           MIN(MAX((size_t)SMALL_BITMAP_BITS, BITMAP_BITS_A_ROW * rows), (size_t)UINT32_MAX);
}

size_t key_bitmap_bytes(KeyRange range) {
    return ((span_of(range) + 1) / 64 + 1) * sizeof(uint64_t);
}

Status key_filter_make(KeyFilter *filter, Pool *pool, size_t rows, size_t most_bytes,
                       Error *error) {
    filter->is_exact = filter->has_range && key_range_suits_bitmap(filter->range, rows) &&
                       key_bitmap_bytes(filter->range) <= most_bytes;
    filter->word_count = filter->is_exact
                             ? key_bitmap_bytes(filter->range) / sizeof(uint64_t)
                             : (size_t)1 << bits_to_hold(
                                   MIN(rows / BLOOM_ROWS_A_WORD, most_bytes / sizeof(uint64_t)));
    TRY(pool_acquire(pool, filter->word_count * sizeof(uint64_t), &filter->memory, error));
    filter->words = memset(filter->memory.data, 0, filter->word_count * sizeof(uint64_t));
    return STATUS_OK;
}

static ALWAYS_INLINE uint64_t bloom_bits(uint64_t hash) {
    const uint64_t one = 1;
    return one << (hash >> 58) | one << (hash >> 52 & 63) | one << (hash >> 46 & 63) |
           one << (hash >> 40 & 63);
}

static ALWAYS_INLINE void set_bits(uint64_t *word, uint64_t bits) {
    if ((__atomic_load_n(word, __ATOMIC_RELAXED) & bits) != bits)
        __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
}

void key_filter_add(KeyFilter *filter, const RowColumn *column, const RowPointer *rows,
                    size_t count) {
    uint64_t *const words = filter->words;
    if (!filter->is_exact) {
        uint64_t hashes[BATCH_ROWS];
        rows_hash(column, true, rows, count, hashes);
        for (size_t row = 0; row < count; row++)
            set_bits(&words[hashes[row] & (filter->word_count - 1)], bloom_bits(hashes[row]));
        return;
    }
    size_t word = 0; /* Neighbouring keys share one atomic operation. */
    uint64_t bits = 0;
    for (size_t row = 0; row < count; row++) {
        if (row_is_null(column, rows[row])) continue;
        const uint64_t offset =
            (uint64_t)row_integer(column, rows[row]) - (uint64_t)filter->range.min;
        if (offset / 64 != word) {
            set_bits(&words[word], bits);
            word = offset / 64;
            bits = 0;
        }
        bits |= (uint64_t)1 << offset % 64;
    }
    set_bits(&words[word], bits);
}

static ALWAYS_INLINE void test_exactly(Width width, const KeyFilter *filter, const void *values,
                                       size_t count, uint8_t *restrict flags) {
    const KeyFilter keys = *filter;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        flags[row] = bit_is_set(keys.words,
                                key_filter_bit(&keys, (int64_t)load_integer(width, values, row)));
}

static ALWAYS_INLINE void test_keys_body(const KeyFilter *filter, const Vector *values,
                                         size_t count, uint8_t *restrict flags) {
    if (filter->is_exact && values->width == WIDTH_32) {
        test_exactly(WIDTH_32, filter, values->values, count, flags);
    } else if (filter->is_exact) {
        test_exactly(WIDTH_64, filter, values->values, count, flags);
    } else {
        uint64_t hashes[BATCH_ROWS];
        hash_key(values, true, NULL, count, hashes);
        const uint64_t *words = filter->words, mask = filter->word_count - 1;
        for (size_t row = 0; row < count; row++)
            flags[row] = (~words[hashes[row] & mask] & bloom_bits(hashes[row])) == 0;
    }
}
SIMD_VOID_KERNEL(test_keys,
                 (const KeyFilter *filter, const Vector *values, size_t count, uint8_t *flags),
                 (filter, values, count, flags))

size_t key_filter_select(SimdLevel simd, const KeyFilter *filter, Vector *values, size_t count,
                         Row *out) {
    vector_flatten(values, count);
    uint8_t flags[BATCH_ROWS];
    test_keys(simd, filter, values, count, flags);
    return selection_of_flags(simd, flags, values->validity, count, out);
}
