/* The two layouts of a table of timings: a row for each timing, or a column for each device. */
#include "cli/timings.h"

#include "base/file.h"
#include "base/table.h"

/* More than any machine has: such a table has its columns mixed up. */
enum { MOST_DEVICES = 64 };
/* Beyond these, powers of a size and squares of a time leave the range of a double. */
static const double LEAST_AMOUNT = 1e-30, MOST_AMOUNT = 1e30;

struct reader {
    struct arena *arena;
    struct table table;
    int size_column;
    timing_set *set;
    long first_lines[MOST_DEVICES];
    struct error *error;
};

static bool read_amount(struct reader *r, const struct table_row *row, int column, double *value)
{
    if (!table_number(&r->table, row, column, value, r->error))
        return false;
    if (*value == 0 || (*value >= LEAST_AMOUNT && *value <= MOST_AMOUNT))
        return true;
    return table_refuse(&r->table, row, column, r->error, "%g is %s", *value,
                        *value < 0 ? "negative" : "out of range");
}

/* "CPU" and "cpu" are one device, which gets the second spelling. NULL if there are too many. */
static struct series *series_of(struct reader *r, const char *device, long line)
{
    for (int i = 0; i < r->set->count; i++) {
        struct series *known = &r->set->items[i];
        if (strcasecmp(known->device, device) != 0)
            continue;
        known->device = strcmp(device, known->device) > 0 ? device : known->device;
        return known;
    }
    if (r->set->count == MOST_DEVICES)
        return NULL;
    r->first_lines[r->set->count] = line;
    vec_push(r->arena, r->set, (struct series){ .device = device });
    return &r->set->items[r->set->count - 1];
}

/* An empty cell is a timing that was not taken. */
static bool add_timing(struct reader *r, const struct table_row *row, int column,
                       const char *device)
{
    struct timing timing;
    if (!*table_cell(row, column))
        return true;
    if (!read_amount(r, row, r->size_column, &timing.size) ||
        !read_amount(r, row, column, &timing.seconds))
        return false;
    struct series *series = series_of(r, device, row->line);
    if (!series)
        return fail(r->error, "%s:%ld: there are more than %d devices", r->table.name, row->line,
                    MOST_DEVICES);
    vec_push(r->arena, &series->timings, timing);
    return true;
}

static bool is_unique(struct reader *r, int column)
{
    const struct table_row *header = &r->table.header;
    for (int other = column + 1; other < header->cells.count; other++)
        if (strcasecmp(table_cell(header, other), table_cell(header, column)) == 0)
            return table_refuse(&r->table, header, other, r->error,
                                "column %d has this name too; rename one", column + 1);
    return true;
}

static bool read_rows(struct reader *r, int device_column, int seconds_column)
{
    if (device_column < 0 || seconds_column < 0)
        return fail(r->error,
                    "%s:%ld: there is no column '%s'; give size, device and seconds, or size and a "
                    "column named after each device",
                    r->table.name, r->table.header.line, device_column < 0 ? "device" : "seconds");
    if (!is_unique(r, device_column) || !is_unique(r, seconds_column))
        return false;
    vec_each (row, r->table.rows) {
        const char *device = table_cell(&row, device_column);
        if (row.cells.count <= seconds_column)
            return table_refuse(&r->table, &row, seconds_column, r->error,
                                "the row ends before this column");
        if (!*device && *table_cell(&row, seconds_column))
            return table_refuse(&r->table, &row, device_column, r->error, "a name is missing");
        if (!add_timing(r, &row, seconds_column, device))
            return false;
    }
    return true;
}

static bool holds_numbers(const struct table *table, int column)
{
    vec_each (row, table->rows)
        if (table_is_number(table_cell(&row, column)))
            return true;
    return false;
}

static bool numbers_runs(const char *heading)
{
    static const char *const names[] = { "run", "repeat", "trial", "index", "id", "#" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(heading, names[i]) == 0)
            return true;
    return false;
}

/* Such as "gpu (ms)" or "gpu_us". */
static bool names_another_unit(struct arena *arena, const char *heading)
{
    char *rest = arena_format(arena, "%s", heading);
    strsep(&rest, " _([");
    for (const char *word; (word = strsep(&rest, " _()[]"));)
        if (among(word, "ms us \u00b5s ns min"))
            return true;
    return false;
}

/* Columns with the same name are repeats. One without a name is a row number or a remark. */
static bool read_columns(struct reader *r)
{
    vec_each (heading, r->table.header.cells) {
        if (heading_at == r->size_column || !*heading)
            continue;
        if (numbers_runs(heading) || !holds_numbers(&r->table, heading_at)) {
            complain("%s: leaving out column %d (%s), which holds no times", r->table.name,
                     heading_at + 1, printable(r->arena, heading));
            continue;
        }
        if (names_another_unit(r->arena, heading))
            return table_refuse(&r->table, &r->table.header, heading_at, r->error,
                                "times must be in seconds");
        vec_each (row, r->table.rows)
            if (!add_timing(r, &row, heading_at, heading))
                return false;
    }
    return true;
}

static bool has_two_sizes(const struct series *series)
{
    vec_each (timing, series->timings)
        if (timing.size != series->timings.items[0].size)
            return true;
    return false;
}

bool timings_read(struct arena *arena, const char *path, timing_set *set, struct error *error)
{
    struct reader r = { .arena = arena, .set = set, .error = error };
    if (!table_read(arena, path, "size", &r.table, error))
        return false;
    if (r.table.rows.count == 0)
        return fail(error, "%s has no rows below its header", r.table.name);
    r.size_column = table_column(&r.table, "size");
    int device = table_column(&r.table, "device"), seconds = table_column(&r.table, "seconds");
    if (!is_unique(&r, r.size_column) ||
        !(device >= 0 || seconds >= 0 ? read_rows(&r, device, seconds) : read_columns(&r)))
        return false;
    vec_each (series, *set)
        if (!has_two_sizes(&series))
            return fail(error, "%s:%ld: '%.40s' is timed at only one size, and a curve needs two",
                        r.table.name, r.first_lines[series_at], series.device);
    return set->count > 0 || fail(error, "%s holds no timings", r.table.name);
}

static void write_rows(FILE *out, const void *context)
{
    const timing_set *set = context;
    fputs("size,device,seconds\n", out);
    vec_each (series, *set)
        vec_each (timing, series.timings)
            fprintf(out, "%.0f,%s,%.9g\n", timing.size, series.device, timing.seconds);
}

bool timings_save(const timing_set *set, const char *path, struct error *error)
{
    return file_save(path, write_rows, set, error);
}
