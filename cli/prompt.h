/* prompt.h: statements typed at a terminal. An error or Ctrl-C ends a statement, not the shell. */
#pragma once
#include "shell.h"

Outcome prompt_run(const Shell *shell);
