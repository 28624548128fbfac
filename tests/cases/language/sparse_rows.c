// Threads that share a sparse row give what one thread does, bit for bit.
// offload: 12
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 3001 };
static int start[ROWS + 1], *column;
static double *value, x[ROWS], y[ROWS], *rows[ROWS];

static void show(const char *name)
{
    double digest = 0;
    unsigned long bits = 0;
    for (int i = 0; i < ROWS; i++) {
        union { double real; unsigned long bits; } cell = { y[i] };
        bits = bits * 31 + cell.bits;
        digest += y[i];
    }
    printf("%s %lx %a\n", name, bits, digest);
}

static void shared(int count)
{
    #pragma omp parallel for /* gang: e */
    for (int i = 0; i < count; i++) {
        double sum = 0;
        for (int e = start[i]; e < start[i + 1]; e++) sum += value[e] * x[column[e]];
        y[i] = sum;
    }
    show("product");

    long entries = 0, changed = 0;
    #pragma omp parallel for reduction(+ : entries, changed) /* gang: e */
    for (int i = 0; i < count; i++) {
        float narrow = (float)y[i];
        unsigned hash = 1;
        size_t e = start[i];
        for (; e < (size_t)start[i + 1]; e++) {
            double scaled = value[e] / 3;
            entries++;
            if (column[e] == i % 7) continue;
            if (scaled > 0) narrow -= scaled;
            hash *= 2u * column[e] + 1;
        }
        if (i % 5 == 0) continue;
        changed += y[i] != narrow;
        y[i] = narrow + (double)(hash % 1000) + (double)e;
    }
    printf("%ld %ld\n", entries, changed);
    show("mixed");

    int j;
    double total;
    #pragma omp parallel private(j, total)
    {
        #pragma omp for /* gang: j */
        for (int i = count - 1; i >= 0; i--) {
            total = -0.0;
            for (j = 0; j <= start[i + 1] - start[i] - 1; j++) total = total + rows[i][j];
            for (int k = 0; k < i % 3; k++) total *= 1.5;
            y[i] = total;
        }
    }
    show("pointers");
}

static void kept_whole(void)
{
    #pragma omp parallel for /* gang: none */
    for (int i = 0; i < ROWS; i++) {
        double running = 0, area = 0;
        for (int e = start[i]; e < start[i + 1]; e++) {
            running += value[e];
            area += running;
        }
        y[i] = area;
    }
    show("area");
    #pragma omp parallel for /* gang: none */
    for (int i = 0; i < ROWS; i++) {
        double last = 0;
        for (int e = start[i]; e < start[i + 1]; e++)
            if (value[e] > 0) last = value[e];
        y[i] = last;
    }
    show("last");
    #pragma omp parallel for /* gang: none */
    for (int i = 0; i < ROWS; i++) {
        double sum = 0;
        for (int e = start[i]; e < start[i + 1]; e++) {
            if (column[e] % 11 == 0) break;
            sum += value[e];
        }
        y[i] = sum;
    }
    show("broken");
    #pragma omp parallel for /* gang: none */
    for (int i = 0; i < ROWS; i++) {
        double sum = 0;
        y[i] += 1;
        for (int e = start[i]; e < start[i + 1]; e++) sum += value[e];
        y[i] *= sum;
    }
    show("written first");
    #pragma omp parallel for /* gang: none */
    for (int i = 0; i < ROWS; i++) {
        double sum = 0;
        if (i % 2) continue;
        for (int e = start[i]; e < start[i + 1]; e++) sum += value[e];
        y[i] = sum;
    }
    show("skipped");
    #pragma omp parallel for /* gang: none */
    for (int i = 0; i < ROWS; i++) {
        double sum = 0;
        for (int e = start[i]; e < start[i + 1]; e++)
            for (int k = 0; k < 3; k++) sum += value[e] * k;
        y[i] = sum;
    }
    show("nested");
    #pragma omp parallel for /* gang: none */
    for (int i = 0; i < ROWS; i++) {
        double sum = 0;
        for (int e = start[i], k = 0; e < start[i + 1]; e++) sum += value[e] * x[k++ % ROWS];
        y[i] = sum;
    }
    show("counted");
    long visits = 0;
    #pragma omp parallel for reduction(+ : visits) /* gang: none */
    for (int i = 0; i < ROWS; i++) {
        visits++;
        for (int e = start[i]; e < start[i + 1]; e++) visits += column[e];
    }
    printf("%ld\n", visits);
    #pragma omp parallel for /* gang: none */
    for (int i = 0; i < ROWS; i++) {
        double bins[2] = { 0, 0 };
        for (int e = start[i]; e < start[i + 1]; e++) bins[column[e] % 2] += value[e];
        y[i] = bins[0] - bins[1];
    }
    show("binned");
}

int main(void)
{
    for (int i = 0; i < ROWS; i++) start[i + 1] = start[i] + (i % 500 == 3 ? 1000 : i % 1000 < 2 ? 9000 + i : i * 7 % 37);
    column = malloc(start[ROWS] * sizeof *column);
    value = malloc(start[ROWS] * sizeof *value);
    for (int e = 0; e < start[ROWS]; e++) {
        column[e] = (int)(e * 7919L % ROWS);
        value[e] = (e % 101 - 50) / (1.0 + e % 13 * 1000.1);
    }
    for (int i = 0; i < ROWS; i++) {
        x[i] = 1.0 / (i + 3);
        rows[i] = value + start[i];
    }
    shared(ROWS);
    shared(1);
    shared(37);
    kept_whole();
    return 0;
}
