/* Reading a table from CSV as spreadsheets save it. For commands, which stay in the C locale. */
#pragma once
#include "base/error.h"
#include "base/text.h"

enum { TABLE_MOST_MIB = 8 };

struct table_row {
    long line;
    strings cells; /* without quotes and surrounding spaces */
};

struct table {
    const char *name; /* for messages */
    struct table_row header;
    VEC(struct table_row) rows; /* none is blank, or has text beyond the header's columns */
    char decimal_mark;          /* 0 if the file does not settle it */
};

/* The header is the first row with a column called `key`; a title may stand above it. The path "-"
 * is standard input. */
bool table_read(struct arena *arena, const char *path, const char *key, struct table *table,
                struct error *error);
/* The first column with this heading in any letter case, or -1. */
int table_column(const struct table *table, const char *heading);
/* "" where a row ends early. */
const char *table_cell(const struct table_row *row, int column);
bool table_is_number(const char *cell);
bool table_number(const struct table *table, const struct table_row *row, int column, double *value,
                  struct error *error);
/* Fails with a message that names the file, the line and the column. */
bool table_refuse(const struct table *table, const struct table_row *row, int column,
                  struct error *error, const char *format, ...) PRINTF_LIKE(5);
