#include "session/session.h"

#include <stdlib.h>

StoredView **session_view_link(HibanaSession *session, const Settings *settings, const char *name) {
    StoredView **link = &session->views;
    while (*link != NULL && !names_match(settings, (*link)->view.name, name)) link = &(*link)->next;
    return link;
}

static const View *find_view(const Resolver *resolver, const Settings *settings, const char *name) {
    StoredView *stored = *session_view_link((HibanaSession *)resolver, settings, name);
    return stored != NULL ? &stored->view : NULL;
}

void session_drop_view(StoredView **link) {
    StoredView *dropped = *link;
    *link = dropped->next;
    free(dropped);
}

static size_t stored_size(const char *text) { return text != NULL ? strlen(text) + 1 : 0; }

static const char *store_text(char **room, const char *text) {
    if (text == NULL) return NULL;
    *room += stored_size(text);
    return memcpy(*room - stored_size(text), text, stored_size(text));
}

Status session_store_view(HibanaSession *session, const Settings *settings, const View *view,
                          Error *error) {
    size_t size = sizeof(StoredView) + stored_size(view->name) + stored_size(view->query) +
                  stored_size(view->path) + view->origin.size;
    FOR_EACH(column, view->columns) size += sizeof(Name) + stored_size(column);
    StoredView *stored = malloc(size);
    if (stored == NULL) return fail_to_allocate(error);
    stored->view.columns = (NameList){(Name *)(stored + 1), view->columns.count};
    char *room = (char *)(stored->view.columns.items + view->columns.count);
    stored->view.name = store_text(&room, view->name);
    stored->view.query = store_text(&room, view->query);
    stored->view.path = store_text(&room, view->path);
    FOR_EACH(column, view->columns)
        stored->view.columns.items[column_index] = store_text(&room, column);
    stored->view.origin = (Bytes){room, view->origin.size};
    if (view->origin.size > 0) memcpy(room, view->origin.data, view->origin.size);
    StoredView **link = session_view_link(session, settings, view->name);
    if (*link != NULL) session_drop_view(link);
    stored->next = *link;
    *link = stored;
    return STATUS_OK;
}

static Status reassign(const HibanaSession *session, const char *key, const char *value,
                       AssignmentTable *out, Error *error) {
    const AssignmentTable *defaults = &session->engine->defaults;
    if (key == NULL) return assignments_copy(defaults, out, error);
    if (setting_scope(key) == SETTING_ENGINE) {
        return FAIL(error, "CANNOT_MODIFY_CONFIG",
                    "\"%s\" is fixed once the engine has started. Give it with --conf.", key);
    }
    TRY(assignments_copy(&session->assignments, out, error));
    assignments_remove(out, key);
    if (value == NULL) value = assignments_find(defaults, key);
    if (value != NULL) TRY(assignments_put(out, key, value, error));
    return check_assignments(&session->engine->memory, out, &(Settings){0}, error);
}

Status session_assign(HibanaSession *session, const char *key, const char *value, Error *error) {
    AssignmentTable changed = {0};
    Status status = reassign(session, key, value, &changed, error);
    assignments_clear(status == STATUS_OK ? &session->assignments : &changed);
    if (status == STATUS_OK) session->assignments = changed;
    return status;
}

HibanaStatus hibana_session_open(HibanaEngine *engine, HibanaSession **out, HibanaError *error) {
    Error cause;
    HibanaSession *session = *out = malloc(sizeof *session);
    if (session == NULL) return publish_status(fail_to_allocate(&cause), &cause, error);
    *session = (HibanaSession){.resolver = {find_view}, .engine = engine};
    Status status = session_assign(session, NULL, NULL, &cause);
    if (status != STATUS_OK) {
        hibana_session_close(session);
        *out = NULL;
    }
    return publish_status(status, &cause, error);
}

void hibana_session_close(HibanaSession *session) {
    if (session == NULL) return;
    session_uncache_readers(session, NULL, NULL);
    while (session->views != NULL) session_drop_view(&session->views);
    assignments_clear(&session->assignments);
    free(session);
}

HibanaStatus hibana_session_set(HibanaSession *session, const char *key, const char *value,
                                HibanaError *error) {
    Error cause;
    return publish_status(session_assign(session, key, value, &cause), &cause, error);
}

const char *hibana_session_get(const HibanaSession *session, const char *key) {
    return assignments_find(&session->assignments, key);
}
