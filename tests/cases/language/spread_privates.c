// An inner loop that uses a private array becomes threads only if nothing passes through the array.
// offload: 16
#include <stdio.h>

enum { PLANES = 5, ROWS = 45, COLUMNS = 50, PARTS = 3 };
static unsigned long grid[PLANES][ROWS][COLUMNS];
int extent[2] = { ROWS - 1, COLUMNS - 2 };

static unsigned long line[COLUMNS][PARTS], sheet[ROWS][COLUMNS], carry;
#pragma omp threadprivate(line, sheet, carry)

static void show(const char *name)
{
    unsigned long h = 1;
    for (int k = 0; k < PLANES; k++)
        for (int j = 0; j < ROWS; j++)
            for (int i = 0; i < COLUMNS; i++) h = h * 1000003 + grid[k][j][i];
    printf("%s %016lx\n", name, h);
}

static void set_end(unsigned long *parts, unsigned long value)
{
    for (int m = 0; m < PARTS; m++) parts[m] = value + m;
}

static void written_first(int n, int written)
{
    #pragma omp parallel for /* threads: k j */
    for (int k = 0; k < PLANES; k++)
        for (int j = 0; j < extent[0]; j++) {
            set_end(line[0], j);
            set_end(line[n], k);
            for (int i = 1; i < n; i++) {
                carry = grid[k][j][i] * 3 + j;
                for (int m = 0; m < PARTS; m++) line[i][m] = line[i - 1][PARTS - 1 - m] * 5 + carry;
            }
            for (int i = n - 1; i >= 0; i--) grid[k][j][i] = grid[k][j][i + 1] + line[i + 1][1];
        }
    show("solved");

    #pragma omp parallel for /* threads: k j */
    for (int k = 0; k < PLANES; k++) {
        unsigned long kept[COLUMNS];
        kept[0] = k;
        for (int j = 0; j < ROWS; j++) grid[k][j][0] += kept[0] + j;
    }
    show("only read");

    /* With fewer written than read, the launch must not spread. */
    #pragma omp parallel for /* threads: k j */
    for (int k = 0; k < PLANES; k++) {
        unsigned long kept[COLUMNS] = { 0 };
        for (int j = 0; j < ROWS; j++) {
            for (int i = 0; i < written; i++) kept[i] = grid[k][j][i] + 1;
            for (int i = 1; i < n; i++) kept[i] += kept[i - 1];
            grid[k][j][1] = kept[n - 1];
        }
    }
    show("guarded");
}

static void passed_on(int n)
{
    #pragma omp parallel for /* threads: k */
    for (int k = 0; k < PLANES; k++) {
        unsigned long kept[COLUMNS] = { 0 };
        for (int j = 0; j < ROWS; j++) {
            if (grid[k][j][2] % 3) kept[0] = j;
            grid[k][j][2] += kept[0];
        }
    }
    show("sometimes written");

    #pragma omp parallel for /* threads: k */
    for (int k = 0; k < PLANES; k++) {
        unsigned long kept[COLUMNS] = { 0 };
        for (int j = 0; j < ROWS; j++)
            for (int i = 0; i < n; i++) {
                kept[i] = grid[k][j][i];
                grid[k][j][3] += kept[i + 1];
            }
    }
    show("read ahead");

    #pragma omp parallel for /* threads: k */
    for (int k = 0; k < PLANES; k++) {
        unsigned long kept[COLUMNS] = { 0 };
        for (int j = 0; j < ROWS; j++) {
            for (int i = 0; i < n; i++) {
                kept[i] = grid[k][j][i] + j;
                if (kept[i] % 7 == 0) break;
            }
            grid[k][j][4] += kept[n - 1];
        }
    }
    show("left early");

    #pragma omp parallel for /* threads: k */
    for (int k = 0; k < PLANES; k++) {
        unsigned long kept[COLUMNS] = { 0 };
        for (int j = 0; j < ROWS; j++) {
            for (int i = 0; i < n; i += 2) kept[i] = grid[k][j][i];
            for (int i = 0; i < n; i++) grid[k][j][5] += kept[i]++;
        }
    }
    show("gaps");

    #pragma omp parallel for /* threads: k */
    for (int k = 0; k < PLANES; k++) {
        unsigned long kept[2] = { 0 };
        for (int j = 0; j < ROWS; j++) kept[1] = grid[k][j][6] += j;
        for (int j = 0; j < ROWS; j++) grid[k][j][7] += kept[1];
    }
    show("next loop");

    #pragma omp parallel for /* threads: k */
    for (int k = 0; k < PLANES; k++) {
        struct { unsigned long a, b; } pair = { 1, 2 }, copy;
        for (int j = 0; j < ROWS; j++) {
            pair.a = j;
            copy = pair;
            pair.b = grid[k][j][8] += copy.a + copy.b;
        }
    }
    show("whole copy");

    #pragma omp parallel for /* threads: k */
    for (int k = 0; k < PLANES; k++) {
        unsigned long kept[1] = { 7 };
        for (int j = 0; j < ROWS; j++) {
            int trips = 0;
            do
                grid[k][j][10] += kept[0];
            while (kept[0] = j, ++trips < 2);
        }
    }
    show("written in a test");
}

static void start_rows(int rows, unsigned long value)
{
    for (int j = 0; j < rows; j++) sheet[j][0] = value + j;
}

static void pooled(int shift)
{
    #pragma omp parallel for /* threads: k j */
    for (int k = 0; k < PLANES; k++) {
        start_rows(extent[0], k);
        for (int j = 0; j < extent[0]; j++)
            for (int i = 1; i < extent[1]; i++) sheet[j][i] = sheet[j][i - 1] * 3 + grid[k][j][i];
        for (int j = 0; j < extent[0]; j++) /* the last column is never written */
            for (int i = extent[1]; i > 0; i--) grid[k][j][i - 1] += grid[k][j][i] + sheet[j][i];
    }
    show("rows");

    #pragma omp parallel for /* threads: k j */
    for (int k = 0; k < PLANES; k++) {
        unsigned long plane[ROWS][COLUMNS];
        for (int j = 0; j < ROWS; j++) plane[j][0] = grid[k][j][0] + j;
        for (int j = 0; j < ROWS - 1; j++) grid[k][j][9] += plane[j + shift][0];
    }
    show("shifted");
}

static void fill_plane(unsigned long (*plane)[COLUMNS], int rows, int k)
{
    for (int j = 0; j < rows; j++)
        for (int i = 0; i < COLUMNS; i++) plane[j][i] = (unsigned long)(k + 1) * j * j + i;
}

static void scattered(void)
{
    static int opposite[9] = { 0, 3, 4, 1, 2, 7, 8, 5, 6 };
    #pragma omp parallel for /* threads: k */
    for (int k = 0; k < PLANES; k++) {
        unsigned long kept[9];
        for (int j = 0; j < ROWS; j++) {
#define PUT(i) kept[opposite[i]] = grid[k][j][i]
            PUT(0), PUT(1), PUT(2), PUT(3), PUT(4), PUT(5), PUT(6), PUT(7), PUT(8);
            for (int i = 0; i < 9; i++) grid[k][j][i] = kept[i];
        }
    }
    show("scattered");
}

static void counted(void)
{
    unsigned long few[8] = { 0 }, most[3] = { 0 };
    #pragma omp parallel for collapse(2) reduction(+ : few) /* threads: k j */
    for (int k = 0; k < PLANES; k++)
        for (int j = 0; j < ROWS; j++) few[grid[k][j][0] % 8] += j;
    #pragma omp parallel for reduction(+ : few) reduction(max : most)
    for (int k = 0; k < PLANES; k++)
        for (int j = 0; j < ROWS; j++) {
            few[grid[k][j][1] % 7]++;
            if (grid[k][j][2] > most[j % 3]) most[j % 3] = grid[k][j][2];
        }
    for (int i = 0; i < 8; i++) printf("%lu %lu\n", few[i], most[i % 3]);
}

/* The first iteration moves its own bound. */
static void change_extent(int *alias)
{
    #pragma omp parallel for
    for (int k = 0; k < 1; k++)
        for (int j = 0; j < extent[0]; j++) {
            grid[k][j][0] += j;
            if (j == 0) alias[0] = ROWS;
        }
    show("moving bound");
}

int main(void)
{
    #pragma omp parallel for /* threads: k j i */
    for (int k = 0; k < PLANES; k++) fill_plane(grid[k], ROWS, k);
    written_first(COLUMNS - 1, COLUMNS - 1);
    written_first(COLUMNS - 1, 9);
    passed_on(COLUMNS - 1);
    pooled(0);
    pooled(1);
    scattered();
    counted();
    change_extent(extent);
}
