/* session/assignments.c: the settings that were given, as text. */
#include "session/session.h"

#include <stdlib.h>

static Assignment *find(const AssignmentTable *table, const char *key) {
    for (size_t index = 0; index < table->count; index++) {
        if (strcmp(table->items[index].key, key) == 0) return &table->items[index];
    }
    return NULL;
}

const char *assignments_find(const AssignmentTable *table, const char *key) {
    const Assignment *found = find(table, key);
    return found != NULL ? found->value : NULL;
}

/* A key and its value share one allocation. */
Status assignments_put(AssignmentTable *table, const char *key, const char *value, Error *error) {
    Assignment *items = reallocarray(table->items, table->count + 1, sizeof *items);
    if (items == NULL) return fail_to_allocate(error);
    table->items = items;
    const size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
    char *text = malloc(key_size + value_size);
    if (text == NULL) return fail_to_allocate(error);
    const Assignment added = {memcpy(text, key, key_size),
                              memcpy(text + key_size, value, value_size)};
    assignments_remove(table, added.key);
    table->items[table->count++] = added;
    return STATUS_OK;
}

Status assignments_copy(const AssignmentTable *from, AssignmentTable *to, Error *error) {
    FOR_EACH(assignment, *from) TRY(assignments_put(to, assignment.key, assignment.value, error));
    return STATUS_OK;
}

void assignments_remove(AssignmentTable *table, const char *key) {
    Assignment *found = find(table, key);
    if (found == NULL) return;
    free((char *)found->key);
    *found = table->items[--table->count];
}

void assignments_clear(AssignmentTable *table) {
    FOR_EACH(assignment, *table) free((char *)assignment.key);
    free(table->items);
    *table = (AssignmentTable){0};
}
