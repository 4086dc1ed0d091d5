#include "prompt.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static void on_interrupt(int number) { (void)number; }

static void start_over(Script *script) {
    script_free(script);
    *script = script_begin("<stdin>");
}

Outcome prompt_run(const Shell *shell) {
    /* Without SA_RESTART, Ctrl-C makes the read fail with EINTR. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    if (!shell->silent) {
        fprintf(stderr, "Hibana %s. End a statement with ; and leave with Ctrl-D.\n",
                hibana_version());
    }
    Script script = script_begin("<stdin>");
    char *line = NULL;
    size_t capacity = 0;
    for (bool ended = false; !ended;) {
        fputs(script_has_unfinished_statement(&script) ? "      > " : "hibana> ", stderr);
        ssize_t size = getline(&line, &capacity, stdin);
        if (size < 0) {
            ended = feof(stdin) || errno != EINTR;
            clearerr(stdin);
            fputc('\n', stderr);
            start_over(&script);
            continue;
        }
        script_append(&script, (Slice){line, (size_t)size});
        Outcome outcome = shell_run(shell, &script, false);
        ended = outcome == OUTCOME_QUIT || ferror(stdout);
        bool all_ran = slice_trim(script_rest(&script)).size == 0;
        if (outcome != OUTCOME_DONE || all_ran) start_over(&script);
    }
    free(line);
    script_free(&script);
    return ferror(stdout) ? OUTCOME_FAILED : OUTCOME_DONE;
}
