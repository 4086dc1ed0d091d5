/* base/cursor.h: reads untrusted bytes without leaving them. After one failure, all reads fail. */
#pragma once
#include "base/macros.h"

typedef struct {
    const uint8_t *next;
    size_t remaining;
    bool failed;
} Cursor;

/* Returns `size` borrowed bytes, or NULL if too few remain. */
static inline const uint8_t *cursor_take(Cursor *cursor, uint64_t size) {
    cursor->failed |= size > cursor->remaining; /* Compares sizes: next + size could wrap. */
    if (cursor->failed) return NULL;
    cursor->next += size;
    cursor->remaining -= size;
    return cursor->next - size;
}

/* An unsigned LEB128 number, or 0 on failure. */
static inline uint64_t cursor_varint(Cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint8_t *byte = cursor_take(cursor, 1);
        if (byte == NULL) return 0;
        value |= (uint64_t)(*byte & 0x7f) << shift;
        if (*byte < 0x80) return value;
    }
    cursor->failed = true;
    return 0;
}
