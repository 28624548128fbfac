/* orbits: follows a constellation of satellites round an oblate planet, by Runge-Kutta steps.
 * Narrow: 16 satellites, each a long chain of steps in double precision. */
#include "program.h"

#include <math.h>

enum { SATELLITES = 16, LEGS = 6, STATE = 6 };

/* Lengths are in planet radii, and the planet's GM is 1. */
static const double j2 = 1.08263e-3, dt = 0.01;

/* A state is a position and then a velocity. */
static void derivative(const double *state, double *rate)
{
    double r2 = state[0] * state[0] + state[1] * state[1] + state[2] * state[2];
    double pull = -1 / (r2 * sqrt(r2)), bulge = 1.5 * j2 / r2;
    double polar = 5 * state[2] * state[2] / r2;
    for (int d = 0; d < 3; d++) {
        rate[d] = state[3 + d];
        rate[3 + d] = pull * state[d] * (1 + bulge * ((d == 2 ? 3 : 1) - polar));
    }
}

static void advance(double *state)
{
    double probe[STATE], rate[STATE] = { 0 }, sum[STATE] = { 0 };
    for (int stage = 0; stage < 4; stage++) {
        double reach = stage == 3 ? dt : dt / 2, weight = stage == 0 || stage == 3 ? 1 : 2;
        for (int i = 0; i < STATE; i++)
            probe[i] = state[i] + reach * rate[i];
        derivative(probe, rate);
        for (int i = 0; i < STATE; i++)
            sum[i] += weight * rate[i];
    }
    for (int i = 0; i < STATE; i++)
        state[i] += dt / 6 * sum[i];
}

static void fly(int steps)
{
    double *states = allocate(SATELLITES * STATE, sizeof *states), heights = 0.0;
    for (int s = 0; s < SATELLITES; s++) {
        double radius = 1.1 + 0.05 * s, inclination = 0.1 * s;
        states[s * STATE] = radius;
        states[s * STATE + 4] = cos(inclination) / sqrt(radius);
        states[s * STATE + 5] = sin(inclination) / sqrt(radius);
    }
    for (int leg = 0; leg < LEGS; leg++) {
#pragma omp parallel for
        for (int s = 0; s < SATELLITES; s++) {
            double state[STATE];
            for (int i = 0; i < STATE; i++)
                state[i] = states[s * STATE + i];
            for (int t = 0; t < steps; t++)
                advance(state);
            for (int i = 0; i < STATE; i++)
                states[s * STATE + i] = state[i];
        }
        for (int s = 0; s < SATELLITES; s++)
            heights += fabs(states[s * STATE + 2]);
    }
    printf("%d: distance from the equator %.7g\n", steps, heights / (LEGS * SATELLITES));
    free(states);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "the number of steps in a leg",
        .least = 1,
        .most = 100000000,
        .defaults = { 90, 380, 1600, 6700, 28000 },
    };
    return run_sizes(argc, argv, &sizes, fly);
}
