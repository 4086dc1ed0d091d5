#include "base/shape.h"

#include "base/cursor.h"

typedef LIST(const void *) NodeList;

typedef struct { /* Steps through the common fields, then through those of the node's kind. */
    const Shape *shape;
    const void *node;
    const Field *next;
    bool in_variant;
} FieldWalk;

static FieldWalk walk_fields(const Shape *shape, const void *node) {
    return (FieldWalk){.shape = shape, .node = node, .next = shape->fields};
}

static const Field *next_field(FieldWalk *walk) {
    if (walk->next->kind != FIELD_END) return walk->next++;
    if (walk->in_variant || walk->shape->variants == NULL) return NULL;
    unsigned kind;
    memcpy(&kind, walk->node, sizeof kind);
    if (kind >= walk->shape->variant_count || walk->shape->variants[kind] == NULL) return NULL;
    walk->in_variant = true;
    walk->next = walk->shape->variants[kind];
    return walk->next++;
}

/* Lists and pointers of every node type are read through these, which keeps aliasing legal. */
static NodeList load_list(const void *node, const Field *field) {
    NodeList list;
    memcpy(&list, (const char *)node + field->offset, sizeof list);
    return list;
}

static const void *load_pointer(const void *address) {
    const void *pointer;
    memcpy(&pointer, address, sizeof pointer);
    return pointer;
}

static const void *address_of(const void *node, const Field *field) {
    return (const char *)node + field->offset;
}

typedef struct {
    Compiler *compiler;
    const Shape *target;
    NodeMapper mapper;
    void *context;
    const void *original;
    size_t size;
    char *copy;
} Mapping;

static void replace_member(Mapping *mapping, const void *member, const void *value, size_t size) {
    if (mapping->copy == NULL) {
        mapping->copy = compiler_copy(mapping->compiler, mapping->original, mapping->size);
    }
    memcpy(mapping->copy + ((const char *)member - (const char *)mapping->original), value, size);
}

static void map_list(Mapping *mapping, const void *node, const Field *field) {
    NodeList list = load_list(node, field), mapped = {.count = list.count};
    for (size_t index = 0; index < list.count; index++) {
        const void *item = load_pointer(&list.items[index]);
        const void *result = mapping->mapper(mapping->compiler, item, mapping->context);
        if (result == item) continue;
        if (mapped.items == NULL) {
            mapped.items = list_grow(mapping->compiler, NULL, 0, list.count, sizeof item);
            memcpy(mapped.items, list.items, list.count * sizeof item);
        }
        memcpy(&mapped.items[index], &result, sizeof result);
    }
    if (mapped.items != NULL)
        replace_member(mapping, address_of(node, field), &mapped, sizeof mapped);
}

static void map_fields(Mapping *mapping, const Shape *shape, const void *node) {
    FieldWalk walk = walk_fields(shape, node);
    for (const Field *field; (field = next_field(&walk)) != NULL;) {
        const void *member = address_of(node, field);
        if (field->kind == FIELD_STRUCT) {
            map_fields(mapping, field->shape, member);
        } else if (field->shape != mapping->target || field->cosmetic) {
            continue;
        } else if (field->kind == FIELD_NODES) {
            map_list(mapping, node, field);
        } else if (load_pointer(member) != NULL) {
            const void *item = load_pointer(member);
            const void *result = mapping->mapper(mapping->compiler, item, mapping->context);
            if (result != item) replace_member(mapping, member, &result, sizeof result);
        }
    }
}

const void *shape_map(Compiler *compiler, const Shape *shape, const void *node, const Shape *target,
                      NodeMapper mapper, void *context) {
    compiler_check_depth(compiler);
    Mapping mapping = {compiler, target, mapper, context, node, shape->size, NULL};
    map_fields(&mapping, shape, node);
    return mapping.copy != NULL ? mapping.copy : node;
}

static bool names_equal(const char *left, const char *right) {
    return left == right || (left != NULL && right != NULL && strcmp(left, right) == 0);
}

static bool nodes_equal(const Shape *shape, const void *left, const void *right,
                        const Shape *skipped) {
    if (left == NULL || right == NULL || left == right) return left == right;
    return shape == skipped || shape_equal(shape, left, right, skipped);
}

static bool field_equal(const Field *field, const void *left, const void *right,
                        const Shape *skipped) {
    const void *a = address_of(left, field), *b = address_of(right, field);
    switch (field->kind) {
    case FIELD_PLAIN:
    case FIELD_SYMBOL: return memcmp(a, b, field->size) == 0;
    case FIELD_NAME: return names_equal(load_pointer(a), load_pointer(b));
    case FIELD_BYTES: {
        const Bytes *x = a, *y = b;
        return x->size == y->size && (x->size == 0 || memcmp(x->data, y->data, x->size) == 0);
    }
    case FIELD_STRUCT: return shape_equal(field->shape, a, b, skipped);
    case FIELD_NODE: return nodes_equal(field->shape, load_pointer(a), load_pointer(b), skipped);
    case FIELD_NAMES:
    case FIELD_NODES: {
        NodeList x = load_list(left, field), y = load_list(right, field);
        bool equal = x.count == y.count;
        for (size_t index = 0; equal && index < x.count; index++) {
            const void *p = load_pointer(&x.items[index]), *q = load_pointer(&y.items[index]);
            equal = field->kind == FIELD_NAMES ? names_equal(p, q)
                                               : nodes_equal(field->shape, p, q, skipped);
        }
        return equal;
    }
    case FIELD_END: break;
    }
    UNREACHABLE();
}

bool shape_equal(const Shape *shape, const void *left, const void *right, const Shape *skipped) {
    FieldWalk walk = walk_fields(shape, left); /* The kind is a common field, so it comes first. */
    for (const Field *field; (field = next_field(&walk)) != NULL;) {
        if (!field->cosmetic && !field_equal(field, left, right, skipped)) return false;
    }
    return true;
}

static void write_varint(Text *out, uint64_t value) {
    do {
        char byte = (char)((value & 0x7f) | (value >= 0x80 ? 0x80 : 0));
        text_append_bytes(out, (Bytes){&byte, 1});
        value >>= 7;
    } while (value != 0);
}

/* The size is written plus one, so that zero stands for NULL. */
static void write_bytes(Text *out, Bytes bytes) {
    write_varint(out, bytes.data == NULL ? 0 : bytes.size + 1);
    text_append_bytes(out, bytes);
}

static void write_name(Text *out, const char *name) {
    write_bytes(out, name == NULL ? (Bytes){0} : bytes_of(name));
}

static void write_fields(Text *out, const Shape *shape, const void *node);

static void write_pointee(Text *out, const Field *field, const void *pointer) {
    if (field->kind == FIELD_NAME || field->kind == FIELD_NAMES) {
        write_name(out, pointer);
    } else if (field->kind == FIELD_SYMBOL) {
        write_name(out, pointer == NULL ? NULL : load_pointer(pointer));
    } else {
        write_varint(out, pointer != NULL);
        if (pointer != NULL) write_fields(out, field->shape, pointer);
    }
}

static void write_fields(Text *out, const Shape *shape, const void *node) {
    compiler_check_depth(out->compiler);
    FieldWalk walk = walk_fields(shape, node);
    for (const Field *field; (field = next_field(&walk)) != NULL;) {
        const void *member = address_of(node, field);
        switch (field->kind) {
        case FIELD_PLAIN: text_append_bytes(out, (Bytes){member, field->size}); break;
        case FIELD_BYTES: write_bytes(out, *(const Bytes *)member); break;
        case FIELD_STRUCT: write_fields(out, field->shape, member); break;
        case FIELD_NAME:
        case FIELD_SYMBOL:
        case FIELD_NODE: write_pointee(out, field, load_pointer(member)); break;
        case FIELD_NAMES:
        case FIELD_NODES: {
            NodeList list = load_list(node, field);
            write_varint(out, list.count);
            for (size_t index = 0; index < list.count; index++) {
                write_pointee(out, field, load_pointer(&list.items[index]));
            }
            break;
        }
        case FIELD_END: break;
        }
    }
}

Bytes shape_serialize(Compiler *compiler, const Shape *shape, const void *node) {
    Text out = {.compiler = compiler};
    write_fields(&out, shape, node);
    return (Bytes){out.items, out.count};
}

typedef struct {
    Compiler *compiler;
    Cursor cursor;
    SymbolFinder find_symbol;
} Reader;

static void require(Reader *reader, bool condition) {
    if (condition && !reader->cursor.failed) return;
    compiler_fail(reader->compiler, "INTERNAL_ERROR", NO_POSITION, "A serialized plan is damaged.");
}

static Bytes take_bytes(Reader *reader, size_t size) {
    const uint8_t *data = cursor_take(&reader->cursor, size);
    require(reader, data != NULL);
    return (Bytes){(const char *)data, size};
}

static Bytes read_bytes(Reader *reader) {
    size_t size = cursor_varint(&reader->cursor);
    if (size == 0) return (Bytes){0};
    return (Bytes){compiler_text(reader->compiler, take_bytes(reader, size - 1)), size - 1};
}

static void read_fields(Reader *reader, const Shape *shape, void *node);

static void read_pointee(Reader *reader, const Field *field, void *address) {
    const void *pointer = NULL;
    if (field->kind == FIELD_NAME || field->kind == FIELD_NAMES) {
        pointer = read_bytes(reader).data;
    } else if (field->kind == FIELD_SYMBOL) {
        const char *name = read_bytes(reader).data;
        pointer = name == NULL ? NULL : reader->find_symbol(name);
        require(reader, name == NULL || pointer != NULL);
    } else if (cursor_varint(&reader->cursor) != 0) {
        void *node = compiler_allocate(reader->compiler, field->shape->size);
        read_fields(reader, field->shape, node);
        pointer = node;
    }
    memcpy(address, &pointer, sizeof pointer);
}

static void read_fields(Reader *reader, const Shape *shape, void *node) {
    compiler_check_depth(reader->compiler);
    FieldWalk walk = walk_fields(shape, node);
    for (const Field *field; (field = next_field(&walk)) != NULL;) {
        void *member = (char *)node + field->offset;
        switch (field->kind) {
        case FIELD_PLAIN: memcpy(member, take_bytes(reader, field->size).data, field->size); break;
        case FIELD_BYTES: *(Bytes *)member = read_bytes(reader); break;
        case FIELD_STRUCT: read_fields(reader, field->shape, member); break;
        case FIELD_NAME:
        case FIELD_SYMBOL:
        case FIELD_NODE: read_pointee(reader, field, member); break;
        case FIELD_NAMES:
        case FIELD_NODES: {
            NodeList list = {.count = cursor_varint(&reader->cursor)};
            require(reader, list.count <= reader->cursor.remaining);
            list.items = list_grow(reader->compiler, NULL, 0, list.count, sizeof *list.items);
            for (size_t index = 0; index < list.count; index++) {
                read_pointee(reader, field, &list.items[index]);
            }
            memcpy(member, &list, sizeof list);
            break;
        }
        case FIELD_END: break;
        }
    }
}

const void *shape_deserialize(Compiler *compiler, const Shape *shape, Bytes bytes,
                              SymbolFinder find_symbol) {
    Reader reader = {
        compiler, {.next = (const uint8_t *)bytes.data, .remaining = bytes.size}, find_symbol};
    void *node = compiler_allocate(compiler, shape->size);
    read_fields(&reader, shape, node);
    require(&reader, reader.cursor.remaining == 0);
    return node;
}
