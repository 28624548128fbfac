// Structures, unions, initialisers, compound literals and flexible members keep the host's layout and values.
// offload: 7
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static void show(const char *name, const void *data, size_t bytes)
{
    unsigned long h = 1;
    for (size_t i = 0; i < bytes; i++)
        h = h * 1000003 + ((const unsigned char *)data)[i];
    printf("%s %016lx\n", name, h);
}

enum { N = 500 };
typedef struct { double x, y, z; } vec;
struct mixed {
    char tag;
    union {
        struct { short low, high; };
        int both;
    };
    bool on;
    unsigned flags : 3;
    const char *name;
    vec corners[2];
} __attribute__((aligned(32)));
struct series {
    int count;
    long items[];
};
struct handle;

static struct mixed things[N];
static long out[N];

static vec add(vec a, vec b) { return (vec){ a.x + b.x, a.y + b.y, .z = a.z + b.z }; }
static long total(const int *v, int n) { return n ? v[0] + 2 * v[n - 1] : 0; }
static struct trio { int v[3]; } trio_of(int i) { return (struct trio){ { i, 1, 2 } }; }
static long scaled(const struct handle *h, int i);

static void use_handle(const struct handle *h)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++)
        out[i] += scaled(h, i);
}

struct handle { char pad; long scale; };
static long scaled(const struct handle *h, int i) { return h->scale * i; }

int main(void)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        struct mixed *t = &things[i];
        t->tag = i;
        t->both = i * 70001;
        t->on = t->low & 6;
        t->corners[0] = (vec){ .y = i };
        t->corners[1] = add(t->corners[0], add((vec){ 1, 2, 3 }, (vec){ t->high }));
    }

    things[7].flags = 5;
    things[7].name = "seven";
    static struct mixed copies[N];
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        struct mixed held = things[i];
        held.corners[i & 1] = i % 3 ? held.corners[0] : add(held.corners[1], held.corners[1]);
        held.corners[0] = (vec){ held.corners[0].y, held.corners[0].x };
        copies[N - 1 - i] = held;
        out[i] = add(held.corners[0], held.corners[1]).x + held.on + held.tag;
    }
    printf("%d %s %g\n", copies[N - 8].flags, copies[N - 8].name, copies[3].corners[0].x);

    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        int grid[3][2] = { 1, 2, { i }, [2][1] = 9 }, sparse[] = { [3] = i, 4, [0] = 7 }, one = { i };
        struct { vec v; int k[2]; } flat = { 1, 2, 3, 4 }, named = { .k = { i }, .v.z = 2 }, empty = {};
        union { char c; long l; } first = { 5 }, second = { .l = -i };
        union { float f; unsigned u; } pun = { i };
        static const short table[] = { 3, 1, 4, 1, 5 };
        out[i] += total(grid[i % 3], 2) + sparse[i % 5] + one + flat.k[i & 1] + named.k[0] + named.v.z + empty.k[1];
        out[i] += first.c + second.c + pun.u + table[i % 5] + total((int[]){ i, 2, 3 }, 3);
        out[i] += total(trio_of(i).v, 3) + trio_of(i).v[i % 3];
    }

    struct series *s = malloc(sizeof *s + N * sizeof(long));
    s->count = 3;
    #pragma omp parallel for
    for (int i = 0; i < N; i++)
        s->items[i] = out[i] * s->count;

    vec offset = { 1, 2, 3 }, last;
    int weights[3] = { 2, 3, 5 }, scratch[3], kept[2];
    #pragma omp parallel for firstprivate(offset, weights) private(scratch) lastprivate(last, kept)
    for (int i = 0; i < N; i++) {
        for (int k = 0; k < 3; k++)
            scratch[k] = weights[k] * i;
        last = add(offset, (vec){ scratch[i % 3] });
        kept[0] = i, kept[1] = total(scratch, 3);
        out[i] += last.x;
    }
    printf("%g %g %d %d\n", last.x, last.z, kept[0], kept[1]);

    struct { int n; short cells[N]; } local = { 4 };
    #pragma omp parallel for
    for (int i = 0; i < N; i++)
        local.cells[i] = local.n * i;

    use_handle(&(struct handle){ .scale = 11 });
    show("out", out, sizeof out);
    show("items", s->items, N * sizeof(long));
    show("local", local.cells, sizeof local.cells);
    return 0;
}
