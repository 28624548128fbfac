// Arrays of variable length work on the stack, on the heap and as parameters.
// offload: 5
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void show(const char *name, const void *data, size_t bytes)
{
    unsigned long h = 1;
    for (size_t i = 0; i < bytes; i++)
        h = h * 1000003 + ((const unsigned char *)data)[i];
    printf("%s %016lx\n", name, h);
}

static int trace(int n, int a[n][n])
{
    int sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[k][k] * (k + 1);
    return sum;
}

static void run(int n, int m)
{
    int stack[n][m], (*blocks)[3][m][2] = calloc(n, sizeof *blocks), *flat = calloc(n * m, sizeof *flat);
    int saved = m;
    m = 1; /* the rows keep their length */

    #pragma omp parallel for /* threads: i j */
    for (int i = 0; i < n; i++)
        for (int j = 0; j < saved; j++)
            stack[i][j] = i * 100 + j;

    #pragma omp parallel for firstprivate(blocks)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < saved; j++) {
            blocks[i][j % 3][j][1] = *(*(stack + i) + j);
            (*blocks[i])[j][0] = &stack[i] - stack;
        }

    #pragma omp parallel for
    for (int i = 0; i < n; i++) {
        int (*rows)[saved] = (int (*)[saved])flat;
        memcpy(rows[i], stack[n - 1 - i], sizeof rows[i]);
        rows[i][0] = sizeof *blocks + sizeof blocks[0][0];
    }

    const int side = 3;
    int outer[side + 1];
    #pragma omp parallel for private(outer)
    for (int i = 0; i < n; i++) {
        int square[side][side], fixed[2][2] = { { i, 1 }, { 2, 3 } };
        memset(square, 0, sizeof square);
        for (int k = 0; k < side; k++)
            outer[k] = square[k][k] = stack[i][k];
        flat[i * saved + 1] += trace(side, square) + trace(2, fixed) + outer[i % side] + sizeof square[0];
    }

    typedef int row[saved];
    row *typed = (row *)flat;
    #pragma omp parallel for
    for (int i = 0; i < n; i++)
        typed[i][2] += trace(4, (int (*)[4])stack[i]);

    show("stack", stack, sizeof stack);
    show("blocks", blocks, n * sizeof *blocks);
    show("flat", flat, n * saved * sizeof *flat);
}

int main(void)
{
    run(30, 17);
    run(5, 64);
    return 0;
}
