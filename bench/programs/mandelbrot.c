/* mandelbrot: renders the frames of a zoom into the Mandelbrot set, and meters their brightness.
 * Neighbouring pixels take very different numbers of steps, and there is no input to move. */
#include "program.h"

enum { FRAMES = 6, MAX_STEPS = 255 };

static int escape_time(double cx, double cy)
{
    double x = 0.0, y = 0.0;
    int steps = 0;
    while (steps < MAX_STEPS && x * x + y * y <= 4.0) {
        double next_x = x * x - y * y + cx;
        y = 2.0 * x * y + cy;
        x = next_x;
        steps++;
    }
    return steps;
}

static void render(int n, double left, double top, double pitch, uint8_t *image)
{
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < n; row++)
        for (int col = 0; col < n; col++)
            image[row * n + col] = (uint8_t)escape_time(left + col * pitch, top - row * pitch);
}

static double brightness(int pixels, const uint8_t *image)
{
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < pixels; i++)
        sum += image[i];
    return (double)sum / pixels;
}

static void zoom(int n)
{
    const double centre_x = -0.7453, centre_y = 0.1127;
    uint8_t *image = allocate(n * n, sizeof *image);
    double width = 2.5, total = 0.0;
    for (int frame = 0; frame < FRAMES; frame++) {
        render(n, centre_x - width / 2, centre_y + width / 2, width / n, image);
        total += brightness(n * n, image);
        width *= 0.8;
    }
    printf("%d: brightness %.4g\n", n, total / FRAMES);
    free(image);
}

int main(int argc, char **argv)
{
    const struct sizes sizes = {
        .meaning = "the side of a frame in pixels",
        .least = 1,
        .most = 32768,
        .defaults = { 11, 29, 77, 200, 530 },
    };
    return run_sizes(argc, argv, &sizes, zoom);
}
