/* A map: the steps that each point of a grid takes to escape under z = z * z + c.
 *
 *     hetmap cc -O2 -fopenmp map.c -o map && ./map */
#include <hetmap.h>
#include <stdio.h>
#include <stdlib.h>

struct point {
    double x, y;
};

static void escape(const void *in, void *out, size_t count, const void *constants)
{
    const struct point *c = in;
    int *steps = out, most = *(const int *)constants;
    for (size_t i = 0; i < count; i++) {
        struct point z = { 0, 0 };
        int step = 0;
        for (; step < most && z.x * z.x + z.y * z.y < 4; step++)
            z = (struct point){ z.x * z.x - z.y * z.y + c[i].x, 2 * z.x * z.y + c[i].y };
        steps[i] = step;
    }
}

/* This is both CUDA and OpenCL. */
static const char source[] =
    "struct point { double x, y; };\n"
    "HM_DEVICE void hm_item(HM_GLOBAL const struct point *c, HM_GLOBAL int *steps,\n"
    "                       HM_GLOBAL const int *most)\n"
    "{\n"
    "    double x = 0, y = 0;\n"
    "    int step = 0;\n"
    "    for (; step < *most && x * x + y * y < 4; step++) {\n"
    "        double next = x * x - y * y + c->x;\n"
    "        y = 2 * x * y + c->y;\n"
    "        x = next;\n"
    "    }\n"
    "    *steps = step;\n"
    "}\n";

int main(void)
{
    enum { SIDE = 1000, POINTS = SIDE * SIDE };
    const int most = 500;
    struct point *points = malloc(POINTS * sizeof *points);
    int *steps = malloc(POINTS * sizeof *steps), inside = 0;
    if (!points || !steps)
        return EXIT_FAILURE;
    for (int i = 0; i < POINTS; i++)
        points[i] = (struct point){ 4.0 * (i % SIDE) / SIDE - 2, 4.0 * (i / SIDE) / SIDE - 2 };

    struct hm_kernel *map =
        hm_map_create("escape", escape, source, source, sizeof *points, sizeof *steps, sizeof most);
    if (!map || hm_kernel_set_objective(map, HM_ENERGY) ||
        hm_map(map, points, steps, POINTS, &most)) {
        fprintf(stderr, "%s\n", hm_error());
        return EXIT_FAILURE;
    }
    if (hm_kernel_hindrance(map))
        fprintf(stderr, "it stayed on the host: %s\n", hm_kernel_hindrance(map));

    for (int i = 0; i < POINTS; i++)
        inside += steps[i] == most;
    printf("the Mandelbrot set's area is about %.1f\n", 16.0 * inside / POINTS);
    hm_kernel_destroy(map);
    free(points), free(steps);
    return EXIT_SUCCESS;
}
