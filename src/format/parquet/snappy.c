/* format/parquet/snappy.c: a stream is a series of elements, each a literal or a copy of earlier
 * output. Columns compress to elements of a few bytes, so a plain decoder spends its time finding
 * where the next one starts, and on branches that depend on the data. The AVX2 decoder avoids both:
 *
 * - Its unit is a step: a copy, with the short literal before it if there is one. That is one load
 *   from the output, blended with the literal, and one store.
 * - It parses the step that would start at each byte of the input, 32 bytes at once. From one step
 *   to the next is then a load and an addition, and parsing further ahead fills that latency.
 *
 * Whatever is not such a step is decoded an element at a time. */
#include "format/parquet/snappy.h"

#include "base/cursor.h"
#include "format/parquet/bit_packing.h"

enum { LITERAL, COPY_1, COPY_2, COPY_4 }; /* The low bits of an element's first byte, its tag. */

typedef struct {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_start, *out_end;
} Stream;

typedef uint8_t Chunk __attribute__((vector_size(16), aligned(1), may_alias));

typedef struct {
    size_t header_size, length, offset;
    bool is_literal;
} Element;

static ALWAYS_INLINE Element parse_element(const uint8_t *in) {
    size_t tag = in[0], field = tag >> 2, trailer = load_32(in + 1);
    switch (tag & 3) {
    case LITERAL:
        if (field < 60) return (Element){1, field + 1, 0, true};
        return (Element){field - 58, (trailer & low_bits(8 * (field - 59))) + 1, 0, true};
    case COPY_1: return (Element){2, (field & 7) + 4, (tag >> 5) << 8 | (trailer & 0xff), false};
    case COPY_2: return (Element){3, field + 1, trailer & 0xffff, false};
    default: return (Element){5, field + 1, trailer, false};
    }
}

/* A copy that overlaps its source repeats it. Each move doubles the distance that is safe. */
static ALWAYS_INLINE void copy_earlier(uint8_t *out, size_t offset, size_t length) {
    const uint8_t *from = out - offset, *end = out + length;
    for (; (size_t)(out - from) < sizeof(Chunk) && out < end; out += out - from) {
        *(Chunk *)out = *(const Chunk *)from;
    }
    for (; out < end; out += sizeof(Chunk), from += sizeof(Chunk)) {
        *(Chunk *)out = *(const Chunk *)from;
    }
}

static ALWAYS_INLINE bool decode_element(Stream *stream) {
    Element element = parse_element(stream->in);
    size_t size = element.header_size + (element.is_literal ? element.length : 0);
    if (size > (size_t)(stream->in_end - stream->in)) return false;
    if (element.length > (size_t)(stream->out_end - stream->out)) return false;
    const uint8_t *literal = stream->in + element.header_size;
    if (!element.is_literal) {
        if (element.offset - 1 >= (size_t)(stream->out - stream->out_start)) return false;
        copy_earlier(stream->out, element.offset, element.length);
    } else if (element.length <= sizeof(Chunk)) {
        *(Chunk *)stream->out = *(const Chunk *)literal;
    } else {
        memcpy(stream->out, literal, element.length);
    }
    stream->in += size;
    stream->out += element.length;
    return true;
}

#if HAS_AVX2_KERNELS
enum {
    LANES = 32,
    WINDOW_SIZE = 2048,  /* Bytes of input, whose steps stay in the first-level cache. */
    LEAD = 192,          /* How far ahead parsing starts. */
    STEPS_PER_PARSE = 5, /* So few that parsing stays ahead of all but unusually long steps. */
    LONGEST_LITERAL = 8,
    LONGEST_STEP = LONGEST_LITERAL + 64,
};

typedef enum {
    STYLE_CHUNKS, /* Steps of up to 16 bytes that do not copy their own output. */
    STYLE_WORDS,  /* Those of up to 8, and any that repeats 8 bytes: sorted 64-bit numbers. */
    STYLE_RUNS,   /* Steps of up to 32 bytes, also those that repeat one byte: many zeros. */
} Style;

typedef struct { /* By the byte of the window at which a step would start. */
    _Alignas(LANES) uint8_t sizes[WINDOW_SIZE + LANES]; /* In the input; 0 if there is no step. */
    uint8_t lengths[WINDOW_SIZE];                       /* In the output. */
    uint8_t mask_starts[WINDOW_SIZE];                   /* In `literal_masks`. */
    uint16_t offsets[WINDOW_SIZE];
} Steps;

static const uint8_t literal_masks[LONGEST_LITERAL + LANES] = {255, 255, 255, 255,
                                                               255, 255, 255, 255};

typedef uint8_t Lanes __attribute__((vector_size(LANES), aligned(1), may_alias));

/* Each lane takes the byte of its own half of `table` that its index names; 0 from 128 on. */
static ALWAYS_INLINE TARGET_AVX2 Lanes look_up(Lanes table, Lanes indexes) {
    return (Lanes)_mm256_shuffle_epi8((__m256i)table, (__m256i)indexes);
}

static ALWAYS_INLINE TARGET_AVX2 Lanes by_kind(uint32_t literal, uint32_t copy_1, uint32_t copy_2,
                                               uint32_t copy_4) {
    return (Lanes)_mm256_set1_epi32((int)(literal | copy_1 << 8 | copy_2 << 16 | copy_4 << 24));
}

/* Each lane takes the byte that stands its `distance`, at most 16, after its own. */
static ALWAYS_INLINE TARGET_AVX2 Lanes look_ahead(const uint8_t *in, Lanes distance) {
    const Lanes own = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                       0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return look_up(*(const Lanes *)in, distance + (own + 112)) |
           look_up(*(const Lanes *)(in + 16), distance + (own - 16));
}

/* By how much each lane exceeds its limit, or 0. */
static ALWAYS_INLINE TARGET_AVX2 Lanes excess(Lanes values, Lanes limits) {
    return (Lanes)_mm256_subs_epu8((__m256i)values, (__m256i)limits);
}

/* Unlike `>>`, lets in the low bits of a neighbour. */
static ALWAYS_INLINE TARGET_AVX2 Lanes shift_out_kind(Lanes tags) {
    return (Lanes)_mm256_srli_epi16((__m256i)tags, 2);
}

static ALWAYS_INLINE TARGET_AVX2 void parse_steps(Style style, const uint8_t *in, size_t at,
                                                  Steps *steps) {
    const Lanes longest = (Lanes)_mm256_set1_epi8(style == STYLE_RUNS     ? LANES
                                                  : style == STYLE_CHUNKS ? 16
                                                                          : 8);
    /* By the kind of the tag. One that cannot end a step gets a length that no step has. */
    const Lanes length_masks = by_kind(0, 7, 63, 0);
    const Lanes least_lengths = by_kind(128, 4, 1, 128);

    Lanes first = *(const Lanes *)(in + at);
    Lanes has_literal = (Lanes)((first & 0xe3) == LITERAL); /* -1 for one of up to 8 bytes. */
    Lanes literal_length = shift_out_kind(first & has_literal) - has_literal;
    Lanes literal_size = literal_length - has_literal;

    Lanes tag = look_ahead(in + at, literal_size), kind = tag & 3;
    Lanes length = literal_length + look_up(least_lengths, kind) +
                   (shift_out_kind(tag) & look_up(length_masks, kind));
    Lanes low = look_ahead(in + at + 1, literal_size);
    Lanes high = (Lanes)_mm256_blendv_epi8((__m256i)look_ahead(in + at + 2, literal_size),
                                           (__m256i)(tag >> 5), _mm256_slli_epi16((__m256i)tag, 7));

    Lanes is_near = (Lanes)(high == 0);
    if (style == STYLE_RUNS) is_near &= (Lanes)(low != 1);
    Lanes misfit = (is_near & excess(length, low)) | excess(length, longest);
    if (style == STYLE_WORDS) misfit = (misfit & ~(is_near & (Lanes)(low == 8))) | (length & 128);

    *(Lanes *)(steps->sizes + at) = (literal_size + kind + 1) & (Lanes)(misfit == 0);
    *(Lanes *)(steps->lengths + at) = length;
    *(Lanes *)(steps->mask_starts + at) = LONGEST_LITERAL - literal_length;
    __m128i *offsets = (__m128i *)(steps->offsets + at);
    _mm256_storeu2_m128i(offsets + 2, offsets, _mm256_unpacklo_epi8((__m256i)low, (__m256i)high));
    _mm256_storeu2_m128i(offsets + 3, offsets + 1,
                         _mm256_unpackhi_epi8((__m256i)low, (__m256i)high));
}

static ALWAYS_INLINE TARGET_AVX2 void write_step(Style style, const uint8_t *literal,
                                                 const uint8_t *mask, const uint8_t *earlier,
                                                 uint8_t *out) {
    if (style == STYLE_CHUNKS) {
        Chunk copied = *(const Chunk *)earlier;
        *(Chunk *)out = copied ^ ((copied ^ *(const Chunk *)literal) & *(const Chunk *)mask);
        return;
    }
    if (style == STYLE_RUNS) {
        const size_t literal_length = (size_t)(literal_masks + LONGEST_LITERAL - mask);
        const bool is_run = earlier + 1 == out;
        /* By index, so that neither choice is a branch. A run must not load what was just stored.
         */
        const uint8_t *const repeated[] = {earlier, literal + literal_length - 1},
                             *const sources[] = {earlier, literal};
        const __m256i run = _mm256_set1_epi8((char)*repeated[literal_length > 0]);
        const Lanes copied = (Lanes)_mm256_blendv_epi8((__m256i) * (const Lanes *)sources[is_run],
                                                       run, _mm256_set1_epi8((char)-is_run));
        *(Lanes *)out = copied ^ ((copied ^ *(const Lanes *)literal) & *(const Lanes *)mask);
        return;
    }
    uint64_t word = (load_64(literal) & load_64(mask)) | (load_64(earlier) & ~load_64(mask));
    *(Lanes *)(out + 8) = *(Lanes *)(out + 8 + LANES) = (Lanes)_mm256_set1_epi64x((int64_t)word);
    memcpy(out, &word, sizeof word); /* The next step reads it sooner from a store of its own. */
}

typedef struct { /* A byte of the window. A load through the pointer is a cycle faster than by
                    index. */
    size_t at;
    const uint8_t *step_size;
} Place;

/* False if it stopped early, at a byte that starts no step or has not been parsed. */
static ALWAYS_INLINE TARGET_AVX2 bool take_steps(Style style, const Steps *steps, const uint8_t *in,
                                                 Place *place, Stream *stream) {
#pragma GCC unroll 8
    for (int taken = 0; taken < STEPS_PER_PARSE; taken++) {
        size_t at = place->at, size = *place->step_size;
        if (UNLIKELY(size == 0)) return false;
        const uint8_t *earlier = stream->out - steps->offsets[at];
        if (UNLIKELY(earlier < stream->out_start)) return false;
        write_step(style, in + at + 1, literal_masks + steps->mask_starts[at], earlier,
                   stream->out);
        stream->out += steps->lengths[at];
        *place = (Place){at + size, place->step_size + size};
    }
    return true;
}

static bool has_room_for_steps(const Stream *stream) {
    return stream->out_end - stream->out >= (ptrdiff_t)STEPS_PER_PARSE * LONGEST_STEP;
}

/* Decodes a copy that is too long or too near for a step, with no branch on its length or, for the
 * usual distances, on whether it overlaps itself. There is room for a step. */
static ALWAYS_INLINE TARGET_AVX2 bool decode_misfit(Stream *stream) {
    Element element = parse_element(stream->in);
    if (element.is_literal && element.length <= LONGEST_LITERAL) {
        *(Chunk *)stream->out = *(const Chunk *)(stream->in + element.header_size);
        stream->in += element.header_size + element.length;
        stream->out += element.length;
        element = parse_element(stream->in);
    }
    const size_t offset = element.offset;
    if (element.is_literal || offset - 1 >= (size_t)(stream->out - stream->out_start))
        return decode_element(stream);
    uint8_t *out = stream->out;
    if (offset >= element.length) {
        const Lanes low = *(const Lanes *)(out - offset),
                    high = *(const Lanes *)(out - offset + LANES);
        *(Lanes *)out = low;
        *(Lanes *)(out + LANES) = high;
    } else if (offset <= 8 && (offset & (offset - 1)) == 0) {
        const Lanes places = (Lanes)_mm256_set1_epi64x(0x0706050403020100);
        const Lanes period = (Lanes)_mm256_set1_epi64x((int64_t)load_64(out - offset));
        *(Lanes *)out = *(Lanes *)(out + LANES) = look_up(period, places & (uint8_t)(offset - 1));
    } else {
        copy_earlier(out, offset, element.length);
    }
    stream->in += element.header_size;
    stream->out += element.length;
    return true;
}

/* Decodes the elements that start in the next `size` bytes, while there is room for steps. */
static ALWAYS_INLINE TARGET_AVX2 bool decode_window(Style style, Stream *shared, size_t size,
                                                    Steps *steps) {
    Stream stream = *shared;
    const uint8_t *in = stream.in;
    size_t at = 0, parsed = 0;
    memset(steps->sizes, 0, size + LANES);
    while (at < size && has_room_for_steps(&stream)) {
        if (at >= parsed) {
            for (parsed = at / LANES * LANES; parsed < MIN(size, at + LEAD); parsed += LANES)
                parse_steps(style, in, parsed, steps);
        }
        Place place = {at, steps->sizes + at};
        do {
            if (parsed < size) {
                parse_steps(style, in, parsed, steps);
                parsed += LANES;
            }
        } while (take_steps(style, steps, in, &place, &stream) && has_room_for_steps(&stream));
        at = place.at;
        if (at >= parsed || at >= size || !has_room_for_steps(&stream)) continue;
        stream.in = in + at;
        if (!decode_misfit(&stream)) return false;
        at = (size_t)(stream.in - in);
    }
    shared->in = in + at;
    shared->out = stream.out;
    return true;
}

static ALWAYS_INLINE TARGET_AVX2 size_t count_lanes(Lanes flags) {
    return (size_t)__builtin_popcount((unsigned)_mm256_movemask_epi8((__m256i)flags));
}

/* Judges by the tags ahead, and by the other bytes that look like tags. */
static ALWAYS_INLINE TARGET_AVX2 Style choose_style(const uint8_t *in, size_t size) {
    size_t sample = MIN(size, (size_t)4 * LANES), eights = 0, ones = 0;
    for (size_t at = 0; at < sample; at += LANES) {
        Lanes tag = *(const Lanes *)(in + at), low = *(const Lanes *)(in + at + 1),
              high = *(const Lanes *)(in + at + 2);
        Lanes is_near = (Lanes)(((tag & 0xe3) == COPY_1) | (((tag & 3) == COPY_2) & (high == 0)));
        eights += count_lanes(is_near & (Lanes)(low == 8));
        ones += count_lanes(is_near & (Lanes)(low == 1));
    }
    return eights * LANES > sample  ? STYLE_WORDS
           : ones * LANES >= sample ? STYLE_RUNS
                                    : STYLE_CHUNKS;
}

static TARGET_AVX2 bool decode_steps(Stream *stream) {
    Steps steps;
    while (stream->in_end - stream->in >= 2 * LANES && has_room_for_steps(stream)) {
        size_t size =
            MIN(((size_t)(stream->in_end - stream->in) / LANES - 1) * LANES, (size_t)WINDOW_SIZE);
        const Style style = choose_style(stream->in, size);
        bool is_valid = style == STYLE_WORDS  ? decode_window(STYLE_WORDS, stream, size, &steps)
                        : style == STYLE_RUNS ? decode_window(STYLE_RUNS, stream, size, &steps)
                                              : decode_window(STYLE_CHUNKS, stream, size, &steps);
        if (!is_valid) return false;
    }
    return true;
}
#endif

static bool decode_elements(Stream stream) {
    while (stream.in < stream.in_end) {
        if (!decode_element(&stream)) return false;
    }
    return stream.out == stream.out_end;
}

bool snappy_decompress(SimdLevel simd, const uint8_t *in, size_t in_size, uint8_t *out,
                       size_t out_size) {
    Cursor cursor = {in, in_size, false};
    if (cursor_varint(&cursor) != out_size || cursor.failed) return false;
    Stream stream = {cursor.next, in + in_size, out, out, out + out_size};
#if HAS_AVX2_KERNELS
    if (simd == SIMD_AVX2 && !decode_steps(&stream)) return false;
#else
    (void)simd;
#endif
    return decode_elements(stream);
}

const uint8_t *snappy_sole_literal(const uint8_t *in, size_t in_size, size_t out_size) {
    Cursor cursor = {in, in_size, false};
    if (cursor_varint(&cursor) != out_size || cursor.remaining == 0) return NULL;
    Element element = parse_element(cursor.next);
    bool is_sole = !cursor.failed && element.is_literal && element.length == out_size &&
                   cursor.remaining == element.header_size + out_size;
    return is_sole ? cursor.next + element.header_size : NULL;
}
