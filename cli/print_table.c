/* Rows are held a page at a time to learn the widths, so that a result of any length starts to
 * appear at once and takes little memory. A later page may widen a column. */
#include <stdlib.h>
#include <string.h>

#include "display.h"
#include "print.h"

enum { PAGE_ROWS = 1000 };

typedef struct {
    size_t width;
    bool is_number;
} Column;

typedef struct {
    Column *columns;
    size_t column_count;
    Text page;         /* The held rows' cells, one after another. */
    size_t *cell_ends; /* Where each of them ends in `page`. */
    size_t cell_count;
} Table;

static bool is_number_type(const char *type) {
    static const char *const names[] = {"tinyint", "smallint", "int", "bigint", "float", "double"};
    for (size_t index = 0; index < sizeof names / sizeof *names; index++) {
        if (strcmp(type, names[index]) == 0) return true;
    }
    return slice_starts_with(slice_of(type), "decimal");
}

static void table_hold(Table *table, size_t column, Slice cell) {
    size_t width = display_width(cell);
    if (width > table->columns[column].width) table->columns[column].width = width;
    text_append(&table->page, cell);
    table->cell_ends[table->cell_count++] = table->page.size;
}

/* Returns false once the rows have ended. */
static bool table_fill_page(Table *table, Rows *rows) {
    while (table->cell_count < PAGE_ROWS * table->column_count) {
        const Slice *cells = rows_next(rows);
        if (cells == NULL) return false;
        for (size_t column = 0; column < table->column_count; column++) {
            table_hold(table, column, cells[column]);
        }
    }
    return true;
}

static void table_print_rule(const Table *table) {
    for (size_t column = 0; column < table->column_count; column++) {
        putchar('+');
        for (size_t at = 0; at < table->columns[column].width + 2; at++) putchar('-');
    }
    puts("+");
}

static void table_print_row(const Table *table, size_t row) {
    Text line = {0};
    for (size_t index = 0; index < table->column_count; index++) {
        const Column *column = &table->columns[index];
        size_t at = row * table->column_count + index;
        size_t start = at == 0 ? 0 : table->cell_ends[at - 1];
        Slice cell = {table->page.data + start, table->cell_ends[at] - start};
        size_t padding = column->width - display_width(cell);
        text_append_string(&line, "| ");
        text_append_repeated(&line, ' ', column->is_number ? padding : 0);
        display_append(&line, cell);
        text_append_repeated(&line, ' ', column->is_number ? 1 : padding + 1);
    }
    text_append_string(&line, "|");
    puts(line.data);
    text_free(&line);
}

static void table_print_page(Table *table, size_t first_row) {
    for (size_t row = first_row; row * table->column_count < table->cell_count; row++) {
        table_print_row(table, row);
    }
    table->page.size = 0;
    table->cell_count = 0;
}

/* EXPLAIN answers with one string of many lines, which a table would make unreadable. */
static bool is_plan(const Rows *rows) {
    return rows->column_count == 1 &&
           strcmp(hibana_query_column_name(rows->query, 0), "plan") == 0 &&
           strcmp(hibana_query_column_type(rows->query, 0), "string") == 0;
}

void print_table(Rows *rows) {
    if (rows->column_count == 0 || is_plan(rows)) {
        for (const Slice *cells; !ferror(stdout) && (cells = rows_next(rows)) != NULL;) {
            if (rows->column_count > 0) display_lines(stdout, cells[0]);
        }
        return;
    }
    Table table = {
        .columns = allocate_zeroed(rows->column_count, sizeof(Column)),
        .column_count = rows->column_count,
        .cell_ends = allocate_zeroed(PAGE_ROWS * rows->column_count, sizeof(size_t)),
    };
    for (size_t index = 0; index < table.column_count; index++) {
        const char *type = hibana_query_column_type(rows->query, index);
        table.columns[index].is_number = is_number_type(type);
        table_hold(&table, index, slice_of(hibana_query_column_name(rows->query, index)));
    }
    bool has_more = table_fill_page(&table, rows);
    if (!rows->failed) {
        table_print_rule(&table);
        table_print_row(&table, 0);
        table_print_rule(&table);
        table_print_page(&table, 1);
        while (has_more && !ferror(stdout)) {
            has_more = table_fill_page(&table, rows);
            table_print_page(&table, 0);
        }
        if (rows->count > 0) table_print_rule(&table);
    }
    text_free(&table.page);
    free(table.cell_ends);
    free(table.columns);
}
