/* base/shape.h: each node kind describes its fields once, and walking, copying, equality and
 * serialization all work from that description. */
#pragma once
#include "base/compiler.h"

typedef struct Shape Shape;

typedef enum {
    FIELD_END,
    FIELD_PLAIN,  /* A number, a flag or an enumeration. */
    FIELD_NAME,   /* A terminated string, or NULL. */
    FIELD_NAMES,  /* A NameList. */
    FIELD_BYTES,  /* A Bytes. */
    FIELD_STRUCT, /* A struct of `shape`, in place. */
    FIELD_NODE,   /* A pointer to a struct of `shape`, or NULL. */
    FIELD_NODES,  /* A LIST of such pointers. */
    FIELD_SYMBOL, /* A pointer to a static struct that begins with its name, such as a Function. */
} FieldKind;

typedef struct {
    FieldKind kind;
    uint16_t offset, size;
    const Shape *shape;
    bool cosmetic; /* Derived or for display: serialized, but neither compared nor mapped. */
} Field;

struct Shape {
    size_t size;
    const Field *fields; /* A member that no field describes is zero after deserialization. */
    /* For a tagged union, whose first member is its kind: the further fields of each kind. */
    const Field *const *variants;
    size_t variant_count;
};

#define FIELDS(...) ((const Field[]){__VA_ARGS__, {.kind = FIELD_END}})
#define FIELD(Node, member, field_kind, ...)                                                       \
    {                                                                                              \
        .offset = offsetof(Node, member), .size = sizeof(__typeof__(((Node *)0)->member)),         \
        .kind = FIELD_##field_kind, __VA_ARGS__                                                    \
    }

typedef const void *(*NodeMapper)(Compiler *compiler, const void *node, void *context);

/* Applies `mapper` to each node of shape `target` that `node` points to directly. Returns `node`
 * itself if nothing changed, else a copy that is the caller's to finish. */
const void *shape_map(Compiler *compiler, const Shape *shape, const void *node, const Shape *target,
                      NodeMapper mapper, void *context);

/* Compares two nodes, but not the nodes of shape `skipped` that they point to. */
bool shape_equal(const Shape *shape, const void *left, const void *right, const Shape *skipped);

typedef const void *(*SymbolFinder)(const char *name);

Bytes shape_serialize(Compiler *compiler, const Shape *shape, const void *node);
/* Reads what the same version of Hibana wrote. The result does not refer to `bytes`. */
const void *shape_deserialize(Compiler *compiler, const Shape *shape, Bytes bytes,
                              SymbolFinder find_symbol);
