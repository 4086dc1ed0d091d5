/* input.h: the places that statements come from. All but the prompt stop at the first failure. */
#pragma once
#include "shell.h"

Outcome input_run_string(const Shell *shell, const char *source, const char *sql);
Outcome input_run_file(const Shell *shell, const char *path);

/* A prompt if it is a terminal. Either way a statement runs as soon as its line has arrived. */
Outcome input_run_standard(const Shell *shell);
