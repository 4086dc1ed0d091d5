#include "input.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "prompt.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

Outcome input_run_string(const Shell *shell, const char *source, const char *sql) {
    /* It is there after -e "$(cat job.sql)". */
    if (slice_starts_with(slice_of(sql), BYTE_ORDER_MARK)) sql += strlen(BYTE_ORDER_MARK);
    Script script = script_begin(source);
    script_append(&script, slice_of(sql));
    Outcome outcome = shell_run(shell, &script, true);
    script_free(&script);
    return outcome;
}

static bool looks_like_utf16(Slice first_line) {
    return slice_starts_with(first_line, "\xff\xfe") || slice_starts_with(first_line, "\xfe\xff") ||
           memchr(first_line.data, '\0', first_line.size) != NULL;
}

/* As in spark-sql, CRLF and a lone CR end a line just as LF does, inside string literals too.
 * Each file that was joined into a script may have brought its own byte order mark. */
static void append_line(Script *script, char *line, size_t size) {
    size_t kept = 0;
    size_t at =
        slice_starts_with((Slice){line, size}, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (; at < size; at++) {
        if (line[at] == '\r' && at + 1 < size && line[at + 1] == '\n') continue;
        line[kept++] = line[at] == '\r' ? '\n' : line[at];
    }
    script_append(script, (Slice){line, kept});
}

static Outcome run_stream(const Shell *shell, const char *source, FILE *file) {
    Script script = script_begin(source);
    Outcome outcome = OUTCOME_DONE;
    char *line = NULL;
    size_t capacity = 0;
    ssize_t size = getline(&line, &capacity, file);
    if (size == 1 && line[0] == '\n') { /* Little-endian UTF-16 shows its NUL only after this. */
        append_line(&script, line, 1);
        size = getline(&line, &capacity, file);
    }
    if (size > 0 && looks_like_utf16((Slice){line, (size_t)size})) {
        diagnostic_failure("%s is UTF-16, or not text at all. Save it as UTF-8, or convert it "
                           "with: iconv -f UTF-16 -t UTF-8",
                           source);
        outcome = OUTCOME_FAILED;
    }
    while (outcome == OUTCOME_DONE && size > 0) {
        append_line(&script, line, (size_t)size);
        outcome = shell_run(shell, &script, false);
        if (outcome == OUTCOME_DONE) size = getline(&line, &capacity, file);
    }
    if (outcome == OUTCOME_DONE && !feof(file)) {
        diagnostic_failure("cannot read %s: %s", source, strerror(errno));
        outcome = OUTCOME_FAILED;
    }
    if (outcome == OUTCOME_DONE) outcome = shell_run(shell, &script, true);
    free(line);
    script_free(&script);
    return outcome;
}

Outcome input_run_file(const Shell *shell, const char *path) {
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        diagnostic_failure("cannot read %s: %s", path, strerror(errno));
        return OUTCOME_FAILED;
    }
    Outcome outcome = run_stream(shell, path, file);
    fclose(file);
    return outcome;
}

Outcome input_run_standard(const Shell *shell) {
    return isatty(STDIN_FILENO) ? prompt_run(shell) : run_stream(shell, "<stdin>", stdin);
}
