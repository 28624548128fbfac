/* Finding a table's separator, header and decimal mark, and cutting its rows into cells. */
#include "base/table.h"

#include "base/numeral.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

enum { MOST_BYTES = TABLE_MOST_MIB << 20, MOST_TITLE_LINES = 50 };

struct scanner {
    struct arena *arena;
    const char *at;
    long line;
    char separator;
    long unclosed; /* the line of a quote that is never closed, or 0 */
};

/* Stops just past the limit, so that an endless stream is refused too. */
static bool read_bytes(const char *path, const char *name, struct text *bytes, struct error *error)
{
    bool is_standard = same(path, "-");
    FILE *in = is_standard ? stdin : fopen(path, "re");
    if (!in)
        return fail(error, "cannot read %s: %s", name, strerror(errno));
    bytes->data = arena_allocate(bytes->arena, MOST_BYTES + 2);
    bytes->length = fread(bytes->data, 1, MOST_BYTES + 1, in);
    bool read = !ferror(in) || fail(error, "cannot read %s: %s", name, strerror(errno));
    if (!is_standard)
        fclose(in);
    return read && (bytes->length <= MOST_BYTES ||
                    fail(error, "%s is larger than the %d MiB that a table may be; keep fewer rows",
                         name, TABLE_MOST_MIB));
}

static bool convert_utf16(struct text *text)
{
    size_t left = text->length, room = 2 * left;
    char *in = text->data, *out = text->data = arena_allocate(text->arena, room + 1);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return false;
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    text->length = (size_t)(out - text->data);
    return left == 0;
}

/* The file without its byte-order mark, or NULL. */
static const char *read_text(struct arena *arena, const char *path, const char *name,
                             struct error *error)
{
    static const char UTF8_MARK[] = "\xef\xbb\xbf";
    struct text text = { .arena = arena };
    if (!read_bytes(path, name, &text, error))
        return NULL;
    const char *start = text_string(&text);
    bool is_utf16 = starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff");
    if ((is_utf16 && !convert_utf16(&text)) || strlen(text_string(&text)) < text.length) {
        fail(error, "%s is not text, or holds a zero byte; save it as CSV in UTF-8", name);
        return NULL;
    }
    start = text_string(&text);
    return starts_with(start, UTF8_MARK) ? start + strlen(UTF8_MARK) : start;
}

static bool ends_line(const char *at)
{
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

static void scan_quoted(struct scanner *s, struct text *cell)
{
    long opened = s->line;
    for (s->at++; *s->at; s->at++) {
        if (*s->at == '"' && *++s->at != '"')
            return;
        s->line += ends_line(s->at);
        text_append(cell, s->at, 1);
    }
    s->unclosed = opened;
}

static const char *trimmed(struct text *cell)
{
    while (cell->length > 0 && strchr(" \t", cell->data[cell->length - 1]))
        cell->data[--cell->length] = '\0';
    return text_string(cell) + strspn(text_string(cell), " \t");
}

static const char *scan_cell(struct scanner *s)
{
    struct text cell = { .arena = s->arena };
    s->at += strspn(s->at, " ");
    if (*s->at == '"')
        scan_quoted(s, &cell);
    size_t length = strcspn(s->at, (const char[]){ s->separator, '\r', '\n', '\0' });
    if (length > 0)
        text_append(&cell, s->at, length);
    s->at += length;
    return trimmed(&cell);
}

static struct table_row scan_row(struct scanner *s)
{
    struct table_row row = { .line = s->line };
    vec_push(s->arena, &row.cells, scan_cell(s));
    while (*s->at == s->separator) {
        s->at++;
        vec_push(s->arena, &row.cells, scan_cell(s));
    }
    s->at += *s->at == '\r';
    s->at += *s->at == '\n';
    s->line++;
    return row;
}

/* The separator is the one that sets `key` apart as a heading, so Excel's "sep=" line is just a
 * title. Leaves the scanner below the header. */
static bool find_header(struct scanner *s, const char *key, struct table *table)
{
    const struct scanner start = *s;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        *s = start;
        s->separator = *separator;
        while (*s->at && s->line <= MOST_TITLE_LINES) {
            table->header = scan_row(s);
            if (table->header.cells.count > 1 && table_column(table, key) >= 0)
                return true;
        }
    }
    return false;
}

static int filled_columns(const struct table_row *row)
{
    int count = row->cells.count;
    while (count > 0 && !*row->cells.items[count - 1])
        count--;
    return count;
}

/* Files that were joined repeat their header. */
static bool repeats_header(const struct table *table, const struct table_row *row)
{
    vec_each (heading, table->header.cells)
        if (!same(heading, table_cell(row, heading_at)))
            return false;
    return true;
}

static bool scan_rows(struct scanner *s, struct table *table, struct error *error)
{
    while (*s->at) {
        struct table_row row = scan_row(s);
        int filled = filled_columns(&row);
        if (s->unclosed)
            break;
        if (filled > table->header.cells.count)
            return table_refuse(table, &row, filled - 1, error,
                                "the header has only %d columns; quote any cell that holds a '%c'",
                                table->header.cells.count, s->separator);
        if (filled > 0 && !repeats_header(table, &row))
            vec_push(s->arena, &table->rows, row);
    }
    return !s->unclosed ||
           fail(error, "%s:%ld: a quote is opened and never closed", table->name, s->unclosed);
}

/* "1,000" can be read both ways, but "0,5" and "2.25" cannot, and speak for the whole file. */
static char decimal_mark(const struct table *table, char separator)
{
    bool points = false, commas = false;
    vec_each (row, table->rows)
        vec_each (cell, row.cells) {
            double value;
            bool by_point = numeral_read(cell, '.', &value);
            bool by_comma = numeral_read(cell, ',', &value);
            points |= by_point && !by_comma;
            commas |= by_comma && !by_point;
        }
    if (points != commas)
        return points ? '.' : ',';
    return separator == ',' && !commas ? '.' : '\0';
}

bool table_read(struct arena *arena, const char *path, const char *key, struct table *table,
                struct error *error)
{
    *table = (struct table){ .name = same(path, "-") ? "standard input" : path };
    struct scanner s = { arena, read_text(arena, path, table->name, error), .line = 1 };
    if (!s.at)
        return false;
    if (!s.at[strspn(s.at, " \t\r\n")])
        return fail(error, "%s is empty", table->name);
    if (!find_header(&s, key, table))
        return fail(error,
                    "%s:1: no header has a column '%s' beside others, set apart by commas, "
                    "semicolons or tabs",
                    table->name, key);
    if (!scan_rows(&s, table, error))
        return false;
    table->decimal_mark = decimal_mark(table, s.separator);
    return true;
}

int table_column(const struct table *table, const char *heading)
{
    vec_each (cell, table->header.cells)
        if (strcasecmp(cell, heading) == 0)
            return cell_at;
    return -1;
}

const char *table_cell(const struct table_row *row, int column)
{
    return column < row->cells.count ? row->cells.items[column] : "";
}

bool table_is_number(const char *cell)
{
    double value;
    return numeral_read(cell, '.', &value) || numeral_read(cell, ',', &value);
}

bool table_number(const struct table *table, const struct table_row *row, int column, double *value,
                  struct error *error)
{
    const char *cell = table_cell(row, column);
    double by_point = 0, by_comma = 0;
    bool point = numeral_read(cell, '.', &by_point), comma = numeral_read(cell, ',', &by_comma);
    if (!*cell)
        return table_refuse(table, row, column, error, "a number is missing");
    if (!point && !comma)
        return table_refuse(table, row, column, error, "'%.40s' is not a number", cell);
    if (point && comma && by_point != by_comma && !table->decimal_mark)
        return table_refuse(table, row, column, error,
                            "'%s' may be %g or %g; leave out a thousands separator, or add a 0 to "
                            "the decimals",
                            cell, by_point, by_comma);
    *value = comma && (!point || table->decimal_mark == ',') ? by_comma : by_point;
    return true;
}

bool table_refuse(const struct table *table, const struct table_row *row, int column,
                  struct error *error, const char *format, ...)
{
    struct arena arena = { 0 };
    const char *heading = table_cell(&table->header, column);
    va_list arguments;
    va_start(arguments, format);
    fail(error, "%s:%ld: column %d%s: %s", table->name, row->line, column + 1,
         *heading ? arena_format(&arena, " (%.40s)", heading) : "",
         arena_vformat(&arena, format, arguments));
    va_end(arguments);
    arena_free(&arena);
    return false;
}
