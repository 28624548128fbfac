// A thread that takes a tile of a large product gives what one thread for each cell does.
// offload: 7
#include <stdio.h>

enum { ROWS = 735, COLUMNS = 730, DEPTH = 9 };
static double a[ROWS][DEPTH], b[DEPTH][COLUMNS], c[ROWS][COLUMNS], d[ROWS][COLUMNS];

static void show(const char *name)
{
    unsigned long h = 1;
    for (size_t i = 0; i < sizeof c; i++)
        h = h * 1000003 + ((unsigned char *)c)[i] + 7 * ((unsigned char *)d)[i];
    printf("%s %016lx\n", name, h);
}

static void products(int rows, int columns, int depth, double *out)
{
    int j, k;
    #pragma omp parallel for private(j, k) /* tile: 4 */
    for (int i = 0; i < rows; i++)
        for (j = 0; j < columns; j++) {
            c[i][j] *= 0.5;
            for (k = 0; k < depth; k++) c[i][j] += 1.5 * a[i][k] * b[k][j];
        }
    show("inner");

    #pragma omp parallel for /* tile: 4 */
    for (int i = rows - 1; i >= 0; i--)
        for (int k = depth - 1; k >= 0; k -= 2) {
            double factor = a[i][k];
            for (int j = 1; j < columns; j++) {
                out[i * COLUMNS + j] = out[i * COLUMNS + j] / 3 - factor * b[k][j];
                c[i][j] += out[i * COLUMNS + j];
            }
        }
    show("outer");

    #pragma omp parallel for collapse(2) /* tile: 4 */
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) {
            double nearest = 1e9;
            struct { int count; } unused = {};
            if (i == j) nearest = 0.25;
            for (int k = 0; k < depth; k++) {
                double distance = a[i][k] + b[k][j];
                nearest = distance < nearest ? distance : nearest;
            }
            for (int k = 0; k < (i + j) % 3; k++) nearest *= 3;
            d[i][j] += nearest;
        }
    show("nearest");
}

static void untiled(int depth)
{
    #pragma omp parallel for /* tile: none */
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            for (int k = 0; k < depth; k++)
                if (a[i][k] > 0) c[i][j] += a[i][k] * b[k][j];
    #pragma omp parallel for /* tile: none */
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            for (int k = j % 4; k < depth; k++) c[i][j] += a[i][k] * b[k][j];
    #pragma omp parallel for /* tile: none */
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) {
            double *cell = &d[i][j];
            for (int k = 0; k < depth; k++) d[i][j] += *cell * a[i][k] * b[k][j];
        }
    #pragma omp parallel for /* tile: none */
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) {
            if (j % 5 == 0) continue;
            for (int k = 0; k < depth; k++) c[i][j] += a[i][k] * b[k][j];
        }
    show("untiled");
}

int main(void)
{
    for (int k = 0; k < DEPTH; k++) {
        for (int i = 0; i < ROWS; i++) a[i][k] = (i * 7 + k) % 23 / 11.0 - 1;
        for (int j = 0; j < COLUMNS; j++) b[k][j] = (j * 3 + k * k) % 17 / 13.0;
    }
    products(ROWS, COLUMNS, DEPTH, *d);
    products(ROWS - 3, COLUMNS - 2, 0, *d);
    products(40, 30, DEPTH, *d);
    untiled(DEPTH);
}
