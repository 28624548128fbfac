// Pointers in data keep their host values, however the loop follows, compares or stores them.
// offload: 7
// flags: -fno-aggressive-loop-optimizations
#include <stdio.h>
#include <stdlib.h>

enum { N = 3000, ROWS = 40 };
struct node { struct node *left, *right; long key; };
struct grid { int rows; double **cells; const float *weights; };
struct particle { struct particle *nearest; long place; };
static long answers[N];

static void show(const char *name)
{
    unsigned long digest = 0;
    for (int i = 0; i < N; i++) digest = digest * 31 + answers[i];
    printf("%s %lx\n", name, digest);
}

static void insert(struct node **at, long key)
{
    while (*at) at = key < (*at)->key ? &(*at)->left : &(*at)->right;
    *at = calloc(1, sizeof **at);
    (*at)->key = key;
}

static void search(const struct node *root)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        long depth = 0;
        for (const struct node *n = root; n && n->key != i; n = i < n->key ? n->left : n->right) depth++;
        answers[i] = depth;
    }
    show("tree");
}

/* Rows are small and large objects, and some point into the middle of theirs. */
static void rows(void)
{
    static const float weights[3] = { 1, 0.5f, 0.25f };
    struct grid g = { ROWS, malloc(ROWS * sizeof *g.cells), weights };
    for (int r = 0; r < ROWS; r++) g.cells[r] = (double *)calloc(r % 5 ? 80 : 9000, sizeof(double)) + r % 3;
    for (int pass = 0; pass < 3; pass++) {
        #pragma omp parallel for
        for (int r = 0; r < g.rows; r++)
            for (int c = -(r % 3); c < 75; c++) g.cells[r][c] += g.weights[pass] * (r + c);
        double *swapped = g.cells[3];
        g.cells[3] = g.cells[30];
        g.cells[30] = swapped;
        g.cells[5][7] = -pass;
    }
    for (int i = 0; i < N; i++) answers[i] = 4 * g.cells[i / 75][i % 75];
    show("rows");
}

static void links(void)
{
    struct particle *all = calloc(N, sizeof *all), **order = calloc(N, sizeof *order);
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        all[i].place = i * i % 101;
        all[i].nearest = i % 10 ? &all[i * 7 % N] : NULL;
        order[N - 1 - i] = all + i;
    }
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        const struct particle *p = order[i]->nearest;
        answers[i] = !p ? -1 : p == order[i] ? -2 : p->place + (p - all);
    }
    for (int i = 0; i < N; i++) answers[i] += order[i]->nearest ? order[i]->nearest->place : order[i] - all;
    show("links");
}

/* Pointers that the loop never follows may be stale or unset. */
static void leftovers(void)
{
    long on_stack[2][50], *table[4] = { on_stack[0], on_stack[1], (long *)0x10, (long *)0x7000deadbe00 };
    long **slots = malloc(3 * sizeof *slots);
    slots[0] = calloc(50, sizeof(long));
    free(slots[1] = malloc(1 << 20));
    #pragma omp parallel for
    for (int i = 0; i < 100; i++) table[i / 50][i % 50] = i * i;
    #pragma omp parallel for
    for (int i = 0; i < 50; i++) slots[0][i] = on_stack[1][i] - on_stack[0][i];
    printf("%ld %ld\n", on_stack[1][49], slots[0][49]);
}

static void rows_past_a_one_element_array(void)
{
    struct { int count; long *row[1]; } *m = malloc(sizeof *m + ROWS * sizeof(long *));
    for (int i = 0; i < ROWS; i++) *(m->row[i] = malloc(sizeof(long))) = i + 1;
    #pragma omp parallel for
    for (int i = 0; i < ROWS; i++) answers[i] = *m->row[i];
    show("trailing");
}

int main(void)
{
    struct node *root = NULL;
    for (long i = 0; i < N / 2; i++) insert(&root, i * 7919 % N);
    search(root);
    for (long i = 0; i < 200; i++) insert(&root, 15 * i);
    search(root);
    rows();
    links();
    leftovers();
    rows_past_a_one_element_array();
    return 0;
}
