#include "prompt.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

typedef enum { TYPED_TEXT, TYPED_INTERRUPT, TYPED_END } Typed;

/* Counts Ctrl-C, so that one is seen even if it comes just before the wait or on another thread. */
static int interrupts;

static void on_interrupt(int number) {
    (void)number;
    eventfd_write(interrupts, 1);
}

static Typed read_line(Script *script) {
    struct pollfd sources[] = {{.fd = interrupts, .events = POLLIN},
                               {.fd = STDIN_FILENO, .events = POLLIN}};
    for (;;) {
        eventfd_t count;
        int ready = poll(sources, 2, -1);
        if (eventfd_read(interrupts, &count) == 0) return TYPED_INTERRUPT;
        char line[4096]; /* The longest that a terminal delivers. */
        ssize_t size = ready > 0 ? read(STDIN_FILENO, line, sizeof line) : -1;
        if (size < 0 && errno == EINTR) continue;
        if (size <= 0) return TYPED_END;
        script_append(script, (Slice){line, (size_t)size});
        return TYPED_TEXT;
    }
}

static void converse(const Shell *shell) {
    Script script = script_begin("<stdin>");
    for (bool ended = false; !ended;) {
        fputs(script_has_unfinished_statement(&script) ? "      > " : "hibana> ", stderr);
        Typed typed = read_line(&script);
        if (typed != TYPED_TEXT) fputc('\n', stderr);
        Outcome outcome =
            typed == TYPED_TEXT ? shell_run(shell, &script, false) : OUTCOME_INTERRUPTED;
        ended = typed == TYPED_END || outcome == OUTCOME_QUIT || ferror(stdout);
        /* What is left after a failure is dropped, and each statement counts its lines from 1. */
        if (outcome != OUTCOME_DONE || slice_trim(script_rest(&script)).size == 0) {
            script_free(&script);
            script = script_begin("<stdin>");
        }
    }
    script_free(&script);
}

Outcome prompt_run(const Shell *shell) {
    interrupts = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (interrupts < 0) {
        diagnostic_failure("cannot start the prompt: %s", strerror(errno));
        return OUTCOME_FAILED;
    }
    struct sigaction previous;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, &previous);
    if (!shell->silent) {
        fprintf(stderr, "Hibana %s. End a statement with ; and leave with Ctrl-D.\n",
                hibana_version());
    }
    converse(shell);
    sigaction(SIGINT, &previous, NULL);
    close(interrupts);
    return ferror(stdout) ? OUTCOME_FAILED : OUTCOME_DONE;
}
