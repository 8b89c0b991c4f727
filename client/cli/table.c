#include "client/cli/table.h"

#include "client/dataset/read/query.h"
#include "common/base/text.h"

// The columns are as wide as these first rows need.
#define MEASURED_ROWS 1000

typedef struct Cell {
    char *text;
    int width;
} Cell;

typedef struct Column {
    int width;
    bool has_text; // otherwise it holds numbers, which line up on the right
} Column;

typedef struct Table {
    int column_count;
    Column *columns;
    Array(Cell) cells;
} Table;

// Takes over the text.
static void add_cell(Table *table, char *text)
{
    text_make_printable(text);
    Cell cell = {text};
    for (; *text; text++)
        cell.width += (*text & 0xc0) != 0x80;
    Column *column = &table->columns[table->cells.count % (size_t)table->column_count];
    column->width = MAX(column->width, cell.width);
    array_push(&table->cells, cell);
}

static void add_row(Table *table, sqlite3_stmt *query)
{
    for (int i = 0; i < table->column_count; i++) {
        table->columns[i].has_text |= sqlite3_column_type(query, i) == SQLITE_TEXT;
        add_cell(table, query_text(query, i));
    }
}

static void print_cells(Table *table)
{
    int pending_spaces = 0; // printed only before more text, so that no line ends in spaces
    for (size_t i = 0; i < table->cells.count; i++) {
        Cell cell = table->cells.items[i];
        int index = (int)(i % (size_t)table->column_count);
        Column column = table->columns[index];
        int padding = column.width - cell.width;
        pending_spaces += column.has_text ? 0 : padding;
        if (cell.width > 0) {
            printf("%*s%s", pending_spaces, "", cell.text);
            pending_spaces = 0;
        }
        pending_spaces += 2 + (column.has_text ? padding : 0);
        if (index == table->column_count - 1) {
            putchar('\n');
            pending_spaces = 0;
        }
        free(cell.text);
    }
    table->cells.count = 0;
}

bool table_print(sqlite3_stmt *query, Error *error)
{
    Table table = {.column_count = sqlite3_column_count(query)};
    if (table.column_count == 0)
        return query_step(query, error) || error->kind == ERROR_NONE;
    table.columns = memory_new((size_t)table.column_count, sizeof *table.columns);
    for (int i = 0; i < table.column_count; i++)
        add_cell(&table, text_duplicate(sqlite3_column_name(query, i)));
    for (int64_t rows = 1; query_step(query, error); rows++) {
        add_row(&table, query);
        if (rows >= MEASURED_ROWS)
            print_cells(&table);
    }
    print_cells(&table);
    array_free(&table.cells);
    free(table.columns);
    return error->kind == ERROR_NONE;
}

// A spreadsheet would run such a text, quoted or not.
static bool looks_like_a_formula(const char *text)
{
    return text[0] != '\0' && strchr("=+-@\t\r", text[0]);
}

static void print_csv_field(const char *text, bool is_text, bool is_last)
{
    bool quoted = strpbrk(text, ",\"\r\n");
    if (quoted)
        putchar('"');
    if (is_text && looks_like_a_formula(text))
        putchar('\'');
    for (; *text; text++) {
        if (*text == '"')
            putchar('"');
        putchar(*text);
    }
    if (quoted)
        putchar('"');
    putchar(is_last ? '\n' : ',');
}

bool table_print_csv(sqlite3_stmt *query, Error *error)
{
    int count = sqlite3_column_count(query);
    for (int i = 0; i < count; i++)
        print_csv_field(sqlite3_column_name(query, i), true, i == count - 1);
    while (query_step(query, error)) {
        for (int i = 0; i < count; i++) {
            bool is_text = sqlite3_column_type(query, i) == SQLITE_TEXT;
            char *text = query_text(query, i);
            print_csv_field(text, is_text, i == count - 1);
            free(text);
        }
    }
    return error->kind == ERROR_NONE;
}

bool table_print_json(Command *call, sqlite3_stmt *query, Error *error)
{
    for (; query_step(query, error); call->has_printed = true) {
        json_t *row = query_row_json(query);
        fputs(call->has_printed ? ",\n  " : "[\n  ", stdout);
        json_dumpf(row, stdout, 0);
        json_decref(row);
    }
    // After a failure the array stays open, so that nobody takes part of a result for the whole.
    if (error->kind != ERROR_NONE)
        return false;
    puts(call->has_printed ? "\n]" : "[]");
    return true;
}
