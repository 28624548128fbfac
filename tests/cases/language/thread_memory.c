// Memory that belongs to a host thread: each loop is right on a device or stays on the host.
// offload: 1
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 3000, WIDTH = 32 };
static long out[N];
static long argument, line[WIDTH + 2], marks[64], table[64];
#pragma omp threadprivate(argument, line, marks, table)

static void show(const char *name)
{
    unsigned long digest = 0;
    for (int i = 0; i < N; i++) digest = digest * 31 + out[i];
    printf("%s %lx\n", name, digest);
}

static long rate(void) { return 2 * argument + 1; }

static void implicit_argument(void)
{
    #pragma omp parallel
    {
        #pragma omp for
        for (int i = 0; i < N; i++) {
            argument = i;
            out[i] = rate();
        }
    }
    show("argument");
    argument = 5;
    printf("%ld\n", rate());
}

static int count_distinct(long *seen, int i)
{
    int count = 0;
    for (int j = 0; j < 20; j++) count += seen[i * j % 64]++ == 0;
    for (int j = 0; j < 20; j++) seen[i * j % 64] = 0;
    return count;
}

static void cells_that_stay_zero(void)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        for (int j = 1; j <= WIDTH; j++) line[j] = i + j;
        for (int j = 1; j <= WIDTH; j++) out[i] += line[j - 1] + line[j + 1];
    }
    #pragma omp parallel for
    for (int i = 0; i < N; i++) out[i] += count_distinct(marks, i);
    show("zeros");
}

static void fill(long *cells) { for (int j = 0; j < 64; j++) cells[j] = (long)j * j; }
static long look_up(const long *cells, int i) { return cells[i]; }

static void table_filled_by_an_earlier_loop(void)
{
    int team = omp_get_max_threads();
    #pragma omp parallel for schedule(static, 1)
    for (int t = 0; t < team; t++) fill(table);
    #pragma omp parallel for
    for (int i = 0; i < N; i++) out[i] = look_up(table, i % 64);
    show("table");
}

static void array_read_by_a_later_loops_callee(void)
{
    #pragma omp parallel
    {
        long kept[N];
        #pragma omp for schedule(static) /* stays: is used outside the loop too */
        for (int i = 0; i < N; i++) kept[i] = 3L * i;
        #pragma omp for schedule(static)
        for (int i = 0; i < N; i++) out[i] = look_up(kept, i);
    }
    show("kept");
}

static void section_reduced_by_the_region(int count)
{
    long bins[4096] = { 0 };
    #pragma omp parallel reduction(+ : bins[:count])
    {
        #pragma omp for /* stays: its region reduces a section */
        for (int i = 0; i < N; i++) bins[i % count]++;
    }
    printf("%ld %ld\n", bins[0], bins[count - 1]);
}

static void buffers_of_a_lone_thread(void)
{
    #pragma omp parallel num_threads(1)
    {
        long *window = malloc((N + 400) * sizeof *window), cell = 0, *alias = &cell;
        #pragma omp for
        for (int i = 0; i < N; i++) {
            for (int j = 0; j < 400; j++) window[i + j] = 3L * i + j;
            for (int j = 0; j < 400; j++) out[i] += window[i + j] * window[i + 399 - j];
        }
        #pragma omp for
        for (int i = 0; i < N; i++) {
            cell = i;
            out[i] += look_up(alias, 0);
        }
        free(window);
    }
    show("lone");
}

int main(void)
{
    implicit_argument();
    cells_that_stay_zero();
    table_filled_by_an_earlier_loop();
    array_read_by_a_later_loops_callee();
    section_reduced_by_the_region(11);
    buffers_of_a_lone_thread();
    return 0;
}
