/* photons: Monte Carlo transport of light through slabs of cloud of growing thickness.
 * Random walks of unequal length in single precision, with a log and a cosine at each turn. */
#include "program.h"

#include <math.h>

enum { SLABS = 6 };

static const float albedo = 0.95f;   /* the share of the light that survives a collision */
static const float asymmetry = 0.6f; /* the mean cosine of a deflection */
static const float faintest = 0.01f; /* a photon with less weight is dropped */

static float draw(uint32_t *state)
{
    return uniform((*state)++);
}

/* The cosine to the slab's normal after a deflection by Henyey and Greenstein's law. */
static float scatter(float heading, uint32_t *state)
{
    const float g = asymmetry;
    float ratio = (1 - g * g) / (1 - g + 2 * g * draw(state));
    float turn = (1 + g * g - ratio * ratio) / (2 * g);
    float sideways = sqrtf(fabsf((1 - heading * heading) * (1 - turn * turn)));
    return heading * turn + sideways * cosf((float)M_PI * draw(state));
}

/* The weight with which a photon leaves the far side of the slab, or 0. */
static float transmit(float thickness, uint32_t state)
{
    float depth = 0, heading = 1, weight = 1;
    while (weight > faintest) {
        depth -= heading * logf(draw(&state));
        if (depth < 0)
            break;
        if (depth > thickness)
            return weight;
        weight *= albedo;
        heading = scatter(heading, &state);
    }
    return 0;
}

static void shine(int n)
{
    double through = 0.0;
    for (int slab = 0; slab < SLABS; slab++) {
        float thickness = 3 + 0.5f * (float)slab;
#pragma omp parallel for reduction(+ : through)
        for (int photon = 0; photon < n; photon++)
            through += transmit(thickness, hash(slab * n + photon));
    }
    printf("%d: transmitted %.4f\n", n, through / SLABS / n);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "the number of photons for each slab",
        .least = 1,
        .most = 300000000,
        .defaults = { 200, 1400, 9500, 65000, 450000 },
    };
    return run_sizes(argc, argv, &sizes, shine);
}
