/* edges: smooths a noisy grey image again and again, and counts its edges at each scale.
 * Two convolutions on bytes, with clamped borders and little work for each pixel. */
#include "program.h"

enum { SCALES = 6, THRESHOLD = 48 };

static int clamp(int i, int n)
{
    return i < 0 ? 0 : i >= n ? n - 1 : i;
}

/* A chequerboard under noise. */
static void draw(int n, uint8_t *image)
{
#pragma omp parallel for
    for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++)
            image[y * n + x] = (uint8_t)((x / 23 + y / 17) % 2 * 128 + hash(y * n + x) % 128);
}

static void blur(int n, const uint8_t *in, uint8_t *out)
{
    static const int binomial[5] = { 1, 4, 6, 4, 1 };
#pragma omp parallel for
    for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) {
            int sum = 0;
            for (int dy = -2; dy <= 2; dy++)
                for (int dx = -2; dx <= 2; dx++)
                    sum += binomial[dy + 2] * binomial[dx + 2] *
                           in[clamp(y + dy, n) * n + clamp(x + dx, n)];
            out[y * n + x] = (uint8_t)((sum + 128) >> 8);
        }
}

/* Counts the pixels at which Sobel's gradient is over the threshold. */
static int count_edges(int n, const uint8_t *image)
{
    int count = 0;
#pragma omp parallel for reduction(+ : count)
    for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < n - 1; x++) {
            const uint8_t *p = &image[y * n + x];
            int gx = p[1 - n] + 2 * p[1] + p[1 + n] - p[-1 - n] - 2 * p[-1] - p[-1 + n];
            int gy = p[n - 1] + 2 * p[n] + p[n + 1] - p[-n - 1] - 2 * p[-n] - p[-n + 1];
            count += abs(gx) + abs(gy) > THRESHOLD;
        }
    return count;
}

static void detect(int n)
{
    uint8_t *image = allocate(n * n, sizeof *image), *smooth = allocate(n * n, sizeof *smooth);
    long edges = 0;
    draw(n, image);
    for (int scale = 0; scale < SCALES; scale++) {
        blur(n, image, smooth);
        edges += count_edges(n, smooth);
        uint8_t *old = image;
        image = smooth;
        smooth = old;
    }
    printf("%d: edges %ld\n", n, edges);
    free(image);
    free(smooth);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "the side of the image in pixels",
        .least = 3,
        .most = 32768,
        .defaults = { 52, 135, 350, 900, 2300 },
    };
    return run_sizes(argc, argv, &sizes, detect);
}
