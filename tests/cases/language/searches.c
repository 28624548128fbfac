// A search that keeps its best value in a register picks the index that gcc's does.
// offload: 3
#include <math.h>
#include <stdio.h>

enum { ROWS = 600, COLUMNS = 37 };
static double a[ROWS][COLUMNS];
static int lengths[ROWS], found[ROWS][9];

static int pivot(const double *row, int from, int to)
{
    int best = from;
    for (int j = from + 1; j < to; j++)
        if (fabs(row[best]) < fabs(row[j])) best = j;
    return best;
}

int main(void)
{
    for (int i = 0; i < ROWS; i++) {
        lengths[i] = i % (COLUMNS + 1);
        for (int j = 0; j < COLUMNS; j++)
            a[i][j] = (i + 3 * j) % 53 == 7 ? NAN : (i * 31 + j * j * 17) % 11 - 5;
    }

    #pragma omp parallel for
    for (int i = 0; i < ROWS; i++) {
        int first = 0, last = 0, j;
        for (j = 1; j < lengths[i]; j++)
            if (a[i][j] < a[i][first]) first = j;
        for (j = lengths[i] - 1; j >= 0; j -= 2)
            if (a[i][j] >= a[i][last]) { last = j; }
        found[i][0] = first, found[i][1] = last + 100 * j;
        found[i][2] = pivot(a[i], i % 5, lengths[i]);
    }

    // With no trips, nothing may be read.
    #pragma omp parallel for
    for (int i = 0; i < ROWS; i++) {
        long best = lengths[i] ? 0 : 1L << 40;
        for (long j = 0; j < lengths[i]; j++)
            if (a[i][j] > a[i][best]) best = j;
        found[i][3] = best % 1000;
    }

    // These only look like searches.
    #pragma omp parallel for
    for (int i = 0; i < ROWS; i++) {
        int shifted = 0, moving = 0, added = 0, signs = 0, seen = 0, *through = &seen;
        for (int j = 1; j < COLUMNS; j++)
            if (a[i][j] < a[i][shifted] + 1) shifted = j;
        for (int j = 1; j < COLUMNS; j++)
            if (a[i][j] * j < a[i][moving] * j) moving = j;
        for (int j = 1; j < 8; j++)
            if (a[i][j] < a[i][added]) added += j;
        for (int j = 1; j < COLUMNS; j++)
            if (a[i][j] - *through < a[i][seen] - *through) seen = j;
        for (int j = 1; j < COLUMNS; j++)
            if (copysign(a[i][j], 0.0) > copysign(a[i][signs], -0.0)) signs = j;
        found[i][8] = signs;
        found[i][4] = shifted, found[i][5] = moving, found[i][6] = added, found[i][7] = seen;
    }

    for (int k = 0; k < 9; k++) {
        unsigned long hash = 1;
        for (int i = 0; i < ROWS; i++) hash = hash * 1000003 + found[i][k];
        printf("%016lx\n", hash);
    }
}
