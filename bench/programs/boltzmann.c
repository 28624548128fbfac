/* boltzmann: two shear layers in a periodic box, by the D2Q9 lattice Boltzmann method.
 * Each cell reads nine planes of floats and writes nine, so large lattices are bound by memory. */
#include "program.h"

enum { Q = 9, STEPS = 8 };

static const int ex[Q] = { 0, 1, 0, -1, 0, 1, -1, -1, 1 };
static const int ey[Q] = { 0, 0, 1, 0, -1, 1, 1, -1, -1 };
static const float relaxation = 1.2f;

static float equilibrium(int q, float density, float ux, float uy)
{
    float weight = q == 0 ? 4.0f / 9 : q < 5 ? 1.0f / 9 : 1.0f / 36;
    float along = 3 * ((float)ex[q] * ux + (float)ey[q] * uy);
    return weight * density * (1 + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
}

static int wrap(int i, int n)
{
    return i < 0 ? i + n : i >= n ? i - n : i;
}

/* Streams and collides. Returns the kinetic energy. */
static double step(int n, const float *from, float *to)
{
    double energy = 0.0;
#pragma omp parallel for collapse(2) reduction(+ : energy)
    for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) {
            float f[Q], density = 0, ux = 0, uy = 0;
            for (int q = 0; q < Q; q++) {
                f[q] = from[(q * n + wrap(y - ey[q], n)) * n + wrap(x - ex[q], n)];
                density += f[q];
                ux += (float)ex[q] * f[q];
                uy += (float)ey[q] * f[q];
            }
            ux /= density;
            uy /= density;
            for (int q = 0; q < Q; q++)
                to[(q * n + y) * n + x] =
                    f[q] + relaxation * (equilibrium(q, density, ux, uy) - f[q]);
            energy += 0.5f * density * (ux * ux + uy * uy);
        }
    return energy;
}

static void simulate(int n)
{
    float *even = allocate(Q * n * n, sizeof *even), *odd = allocate(Q * n * n, sizeof *odd);
#pragma omp parallel for
    for (int cell = 0; cell < n * n; cell++) {
        float ux = cell < n * n / 2 ? 0.08f : -0.08f, uy = 0.1f * (uniform(cell) - 0.5f);
        for (int q = 0; q < Q; q++)
            even[q * n * n + cell] = equilibrium(q, 1, ux, uy);
    }
    double energy = 0.0;
    for (int t = 0; t < STEPS; t++)
        energy = t % 2 ? step(n, odd, even) : step(n, even, odd);
    printf("%d: energy %.4g\n", n, energy);
    free(even);
    free(odd);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "the side of the lattice",
        .least = 2,
        .most = 15000,
        .defaults = { 36, 90, 230, 580, 1450 },
    };
    return run_sizes(argc, argv, &sizes, simulate);
}
