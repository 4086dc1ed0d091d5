#include "format/parquet/snappy.h"

#include "base/cursor.h"
#include "format/parquet/bit_packing.h"

enum { LITERAL, COPY_1, COPY_2, COPY_4 };

typedef struct {
    size_t header_size, length, offset; /* The offset of a literal is 0. */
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

bool snappy_decompress(SimdLevel simd, const uint8_t *in, size_t in_size, uint8_t *out,
                       size_t out_size) {
    (void)simd;
    Cursor cursor = {in, in_size, false};
    if (cursor_varint(&cursor) != out_size || cursor.failed) return false;
    size_t done = 0;
    while (cursor.remaining > 0) {
        Element element = parse_element(cursor.next);
        if (!cursor_take(&cursor, element.header_size) || element.length > out_size - done)
            return false;
        if (element.is_literal) {
            const uint8_t *bytes = cursor_take(&cursor, element.length);
            if (bytes == NULL) return false;
            if (element.length <= 16)
                memcpy(out + done, bytes, 16);
            else
                memcpy(out + done, bytes, element.length);
        } else {
            if (element.offset - 1 >= done) return false;
            if (element.length <= 16 && element.offset >= element.length)
                memmove(out + done, out + done - element.offset, 16);
            else
                for (size_t at = done; at < done + element.length; at++)
                    out[at] = out[at - element.offset];
        }
        done += element.length;
    }
    return done == out_size;
}

const uint8_t *snappy_sole_literal(const uint8_t *in, size_t in_size, size_t out_size) {
    Cursor cursor = {in, in_size, false};
    if (cursor_varint(&cursor) != out_size || cursor.remaining == 0) return NULL;
    Element element = parse_element(cursor.next);
    bool is_sole = !cursor.failed && element.is_literal && element.length == out_size &&
                   cursor.remaining == element.header_size + out_size;
    return is_sole ? cursor.next + element.header_size : NULL;
}
