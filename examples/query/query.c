/* Runs a query and reads its rows as Arrow arrays.
 *
 *     cc query.c $(pkg-config --cflags --libs hibana) -o query
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <hibana/hibana.h>

static const char sql[] = "SELECT id % 3 AS remainder, sum(id) AS total FROM range(1000) "
                          "GROUP BY id % 3 ORDER BY remainder";

/* Both columns are bigint, and these rows have no nulls. */
static int64_t value_at(const struct ArrowArray *batch, int column, int64_t row) {
    const struct ArrowArray *array = batch->children[column];
    const int64_t *values = array->buffers[1];
    return values[batch->offset + array->offset + row];
}

static HibanaStatus print_rows(HibanaQuery *query, HibanaError *error) {
    struct ArrowArrayStream stream;
    if (hibana_query_stream(query, HIBANA_VALUES, &stream, error) != HIBANA_OK) return HIBANA_ERROR;
    printf("%s %s\n", hibana_query_column_name(query, 0), hibana_query_column_name(query, 1));

    struct ArrowArray batch;
    int failed;
    while ((failed = stream.get_next(&stream, &batch)) == 0 && batch.release != NULL) {
        for (int64_t row = 0; row < batch.length; row++) {
            printf("%" PRId64 " %" PRId64 "\n", value_at(&batch, 0, row), value_at(&batch, 1, row));
        }
        batch.release(&batch);
    }
    HibanaStatus status = failed ? hibana_query_status(query, error) : HIBANA_OK;
    stream.release(&stream);
    return status;
}

int main(void) {
    HibanaEngine *engine = NULL;
    HibanaSession *session = NULL;
    HibanaQuery *query = NULL;
    HibanaError error;
    const HibanaSetting settings[] = {{"spark.master", "local[2]"}};

    HibanaStatus status = hibana_engine_open(settings, 1, &engine, &error);
    if (status == HIBANA_OK) status = hibana_session_open(engine, &session, &error);
    if (status == HIBANA_OK) status = hibana_session_sql(session, sql, strlen(sql), &query, &error);
    if (status == HIBANA_OK) status = print_rows(query, &error);
    if (status != HIBANA_OK) fprintf(stderr, "[%s] %s\n", error.error_class, error.message);

    hibana_query_close(query);
    hibana_session_close(session);
    hibana_engine_close(engine);
    return status == HIBANA_OK ? 0 : 1;
}
