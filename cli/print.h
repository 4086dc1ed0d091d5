/* print.h: the layouts of a result on standard output. Each stops early if writing fails. */
#pragma once
#include "rows.h"

/* What spark-sql prints: tabs between cells, and nothing quoted or escaped. */
void print_tab_separated(Rows *rows, bool with_header);

/* Aligned columns, for a terminal. */
void print_table(Rows *rows);

/* Flushes standard output. Says why and returns false if any write to it has failed. */
bool print_flush(void);
