/* session/commands.c: the statements that act on a session or describe it. */
#include "session/session.h"

#include <stdlib.h>
#include <strings.h>

const Plan *table_of_strings(Compiler *compiler, const char *const *columns, size_t width,
                             NameList cells) {
    const Type string = type_of(TYPE_STRING);
    ExprList output = {0}, literals = {0};
    for (size_t index = 0; index < width; index++)
        LIST_PUSH(compiler, &output, expr_new_attribute(compiler, columns[index], string, true));
    FOR_EACH(cell, cells)
        LIST_PUSH(compiler, &literals,
                  cell != NULL ? expr_string(compiler, cell) : expr_null(compiler, string));
    return plan_values(compiler, output, literals, width == 0 ? 0 : cells.count / width);
}

static const Plan *no_result(Compiler *compiler) {
    return table_of_strings(compiler, NULL, 0, (NameList){0});
}

static int names_in_order(const void *left, const void *right) {
    return strcmp(*(const Name *)left, *(const Name *)right);
}

static NameList sorted(NameList names) {
    if (names.count > 1) qsort(names.items, names.count, sizeof(Name), names_in_order);
    return names;
}

static const char *shown_value(Compiler *compiler, const HibanaSession *session, const char *key) {
    const char *given = hibana_session_get(session, key);
    if (given != NULL) return given;
    if (strcmp(key, "spark.sql.session.timeZone") == 0) return time_zone_name(compiler->zone);
    char value[64];
    return setting_text(compiler->settings, key, value, sizeof value)
               ? compiler_text(compiler, bytes_of(value))
               : "<undefined>";
}

void warn_if_unknown_setting(Compiler *compiler, const char *key) {
    if (setting_scope(key) != SETTING_UNKNOWN) return;
    compiler_warn(compiler, "SETTING_NOT_IMPLEMENTED",
                  "Hibana does not implement \"%s\", which has no effect.", key);
}

static const Plan *run_set(Compiler *compiler, HibanaSession *session, const Command *command) {
    static const char *const columns[] = {"key", "value"};
    static const char prefix[] = "hivevar:";
    Command stripped = *command;
    if (command->value != NULL && strncmp(command->name, prefix, strlen(prefix)) == 0)
        stripped.name += strlen(prefix);
    command = &stripped;
    if (command->value != NULL)
        compiler_check(compiler,
                       session_assign(session, command->name, command->value, compiler->error));
    if (command->value != NULL) warn_if_unknown_setting(compiler, command->name);
    NameList keys = {0}, cells = {0};
    if (command->name != NULL) {
        LIST_PUSH(compiler, &keys, command->name);
    } else {
        FOR_EACH(assignment, session->assignments) LIST_PUSH(compiler, &keys, assignment.key);
    }
    keys = sorted(keys);
    FOR_EACH(key, keys) {
        LIST_PUSH(compiler, &cells, key);
        LIST_PUSH(compiler, &cells, shown_value(compiler, session, key));
    }
    return table_of_strings(compiler, columns, COUNT_OF(columns), cells);
}

static void require_default_database(Compiler *compiler, const Plan *plan) {
    const char *name = plan->command.name;
    if (name == NULL || names_match(compiler->settings, name, "default")) return;
    compiler_fail(compiler, "SCHEMA_NOT_FOUND", plan->position,
                  "No database is named `%s`. The only one is `default`.", name);
}

static const char *path_option(Compiler *compiler, const Plan *plan) {
    const Command *command = &plan->command;
    if (strcasecmp(command->value, "parquet") != 0)
        compiler_unsupported(compiler, plan->position, "the format %s", command->value);
    const char *path = NULL;
    FOR_EACH(key, command->option_keys) {
        if (strcasecmp(key, "path") != 0)
            compiler_unsupported(compiler, plan->position, "the Parquet option %s", key);
        path = command->option_values.items[key_index];
    }
    if (path != NULL) return path;
    compiler_fail(compiler, "UNABLE_TO_INFER_SCHEMA", plan->position,
                  "The view has no files. Add OPTIONS (path '...').");
}

void create_view(Compiler *compiler, HibanaSession *session, const Plan *plan) {
    const Command *command = &plan->command;
    const bool has_query = command->kind != COMMAND_CREATE_FILE_VIEW;
    View view = {command->name,
                 has_query ? command->value : NULL,
                 has_query ? NULL : path_option(compiler, plan),
                 command->columns,
                 {0}};
    if (!command->replace && *session_view_link(session, compiler->settings, view.name) != NULL) {
        compiler_fail(compiler, "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", plan->position,
                      "The temporary view `%s` already exists. Use CREATE OR REPLACE.", view.name);
    }
    analyzer_check_view(compiler, &session->resolver, &view,
                        has_query ? plan_child(plan, 0) : NULL);
    if (has_query)
        view.origin = analyzer_view_origin(compiler, &session->resolver, plan_child(plan, 0));
    session_uncache_readers(session, compiler->settings, view.name);
    compiler_check(compiler,
                   session_store_view(session, compiler->settings, &view, compiler->error));
}

static void drop_view(Compiler *compiler, HibanaSession *session, const Plan *plan) {
    StoredView **link = session_view_link(session, compiler->settings, plan->command.name);
    if (*link != NULL) {
        session_uncache_readers(session, compiler->settings, plan->command.name);
        session_drop_view(link);
    } else if (!plan->command.if_exists) {
        compiler_fail(compiler, "TABLE_OR_VIEW_NOT_FOUND", plan->position, "No view is named `%s`.",
                      plan->command.name);
    }
}

static const Plan *show_views(Compiler *compiler, const HibanaSession *session,
                              const char *heading) {
    NameList names = {0};
    for (const StoredView *stored = session->views; stored != NULL; stored = stored->next)
        LIST_PUSH(compiler, &names, stored->view.name);
    return table_of_strings(compiler, &heading, 1, sorted(names));
}

static const Plan *describe(Compiler *compiler, const Plan *resolved) {
    static const char *const columns[] = {"col_name", "data_type", "comment"};
    NameList cells = {0};
    FOR_EACH(column, resolved->output) {
        LIST_PUSH(compiler, &cells, column->attribute.name);
        LIST_PUSH(compiler, &cells, type_name(compiler, column->type));
        LIST_PUSH(compiler, &cells, NULL);
    }
    return table_of_strings(compiler, columns, COUNT_OF(columns), cells);
}

/* The filling waits for the stream to be read, because only then can it be cancelled. */
static void cache_table(HibanaQuery *query, HibanaSession *session, const Plan *plan) {
    Cache *cache = session_cache_table(&query->compiler, session, plan);
    if (plan->command.lazy) return;
    prepared_use(&query->compiler, &query->prepared, cache, NULL);
    query->cache_to_fill = cache;
}

const Plan *run_command(HibanaQuery *query, HibanaSession *session, const Plan *plan) {
    Compiler *compiler = &query->compiler;
    const Command *command = &plan->command;
    switch (command->kind) {
    case COMMAND_SET: return run_set(compiler, session, command);
    case COMMAND_RESET:
        compiler_check(compiler, session_assign(session, command->name, NULL, compiler->error));
        break;
    case COMMAND_USE: require_default_database(compiler, plan); break;
    case COMMAND_CREATE_VIEW:
    case COMMAND_CREATE_FILE_VIEW: create_view(compiler, session, plan); break;
    case COMMAND_DROP_VIEW: drop_view(compiler, session, plan); break;
    case COMMAND_SHOW_VIEWS:
    case COMMAND_SHOW_TABLES:
        require_default_database(compiler, plan);
        return show_views(compiler, session,
                          command->kind == COMMAND_SHOW_VIEWS ? "viewName" : "tableName");
    case COMMAND_DESCRIBE:
    case COMMAND_DESCRIBE_QUERY:
        return describe(compiler,
                        analyzer_resolve(compiler, &session->resolver, plan_child(plan, 0)));
    case COMMAND_CACHE: cache_table(query, session, plan); break;
    case COMMAND_UNCACHE: session_uncache_table(compiler, session, plan); break;
    case COMMAND_ANALYZE:
        /* Whatever a name finds is temporary, and so has no place for statistics. */
        analyzer_resolve(compiler, &session->resolver, plan_child(plan, 0));
        compiler_fail(compiler, "EXPECT_PERMANENT_VIEW_NOT_TEMP", plan->position,
                      "ANALYZE TABLE needs a table, and this is a temporary view. To learn its "
                      "size, use CACHE TABLE.");
    case COMMAND_CLEAR_CACHE: session_uncache_readers(session, compiler->settings, NULL); break;
    case COMMAND_EXPLAIN_EXTENDED:
    case COMMAND_EXPLAIN_FORMATTED:
    case COMMAND_EXPLAIN_COST:
    case COMMAND_EXPLAIN:
    case COMMAND_EXPLAIN_ANALYZE: UNREACHABLE();
    }
    return no_result(compiler);
}
