// Triangular, downward and three-deep nests become threads, unless a private value passes along them.
// offload: 12
#include <stdio.h>
#include <stdlib.h>

static void show(const char *name, const void *data, size_t bytes)
{
    unsigned long h = 1;
    for (size_t i = 0; i < bytes; i++)
        h = h * 1000003 + ((const unsigned char *)data)[i];
    printf("%s %016lx\n", name, h);
}

enum { SIDE = 37 };
static unsigned m[SIDE][SIDE];

static void cube(int nz, int ny, int nx, unsigned out[nz][ny][nx], unsigned in[nz][ny][nx])
{
    int j, k;
    #pragma omp parallel for private(j, k) /* threads: i j k */
    for (int i = 1; i < nz - 1; i++)
        for (j = 1; j < ny - 1; j++)
            for (k = nx - 2; k > 0; k--)
                out[i][j][k] += in[i - 1][j][k] + 3 * in[i][j + 1][k] + 5 * in[i][j][k - 1];
}

int main(void)
{
    size_t nz = 9, ny = 13, nx = 41, cells = nz * ny * nx;
    unsigned *u = malloc(cells * sizeof *u), *v = calloc(cells, sizeof *v);
    int n = SIDE;

    #pragma omp parallel for /* threads: z y x */
    for (size_t z = 0; z < nz; z++)
        for (size_t y = 0; y != ny; y++)
            for (size_t x = nx; x != 0; x--)
                u[(z * ny + y) * nx + x - 1] = z * 1000 + y * x;
    cube(nz, ny, nx, (void *)v, (void *)u);

    #pragma omp parallel for /* threads: i j */
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++)
            m[i][j] = m[j][i] = i * 7 + j;

    #pragma omp parallel for /* threads: i j */
    for (int i = n - 1; i >= 0; i--)
        for (int j = i; 0 <= j; j -= 3) {
            if (m[i][j] % 2)
                continue;
            m[i][j] += 100;
        }

    long sum = 0;
    unsigned most = 0;
    #pragma omp parallel for reduction(+ : sum) reduction(max : most) /* threads: i j */
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) {
            sum += m[i][j];
            most = m[i][j] > most ? m[i][j] : most;
        }

    #pragma omp parallel for reduction(+ : sum) /* threads: i */
    for (int i = 0; i < n; i++) {
        sum++;
        for (int j = 0; j < n; j++)
            sum += m[i][j];
    }

    unsigned carry;
    #pragma omp parallel for private(carry) /* threads: i */
    for (int i = 0; i < n; i++) {
        carry = i;
        for (int j = 0; j < n; j++) {
            if (j % 5 == 0)
                carry = m[i][j];
            m[i][j] += carry;
        }
    }

    #pragma omp parallel for /* threads: i */
    for (int i = 0; i < n; i++) {
        unsigned *p = m[i];
        for (int j = 0; j < n; j++)
            *p++ += j;
    }

    #pragma omp parallel for /* threads: i */
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            if (m[i][j] % 11 == 0)
                break;
            m[i][j]++;
        }

    #pragma omp parallel for /* threads: i */
    for (int i = 0; i < n; i++) {
        int j;
        for (j = 0; j < i; j++)
            m[i][j] *= 3;
        for (; j < n; j++)
            m[i][j] *= 5;
    }

    #pragma omp parallel for /* threads: i j */
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            unsigned dot = 0, pair[2] = { i, j };
            for (int k = 0; k < n; k++)
                dot += u[i * n + k] * v[k * n + j] + pair[k & 1];
            m[i][j] += dot;
        }

    #pragma omp parallel for collapse(2) /* threads: i j */
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            v[i * (i + 1) / 2 + j] += m[i][j];

    printf("%ld %u\n", sum, most);
    show("m", m, sizeof m);
    show("v", v, cells * sizeof *v);
    return 0;
}
