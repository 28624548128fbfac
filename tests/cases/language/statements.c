// Switches, inner loops of every kind, statement expressions and callees behave as in C.
// offload: 6
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX(a, b) ({ __typeof__(a) a_ = (a); __typeof__(b) b_ = (b); a_ > b_ ? a_ : b_; })

static void show(const char *name, const void *data, size_t bytes)
{
    unsigned long h = 1;
    for (size_t i = 0; i < bytes; i++)
        h = h * 1000003 + ((const unsigned char *)data)[i];
    printf("%s %016lx\n", name, h);
}

enum { N = 700 };
static long out[N];
static const int primes[] = { 2, 3, 5, 7 };
int bias = 4;

static int old_style(c, x)
char c;
float x;
{
    return c + (int)x;
}

static unsigned next(unsigned *state) { return *state = *state * 1664525 + 1013904223; }
static const long *later(const long *a, const long *b) { return *a > *b ? a : b; }
static int uses_later_global(int i);

static void split(long value, long *high, long *low)
{
    if (high)
        *high = value >> 4;
    if (!low)
        return;
    *low = value & 15;
}

static int valueless(long *p)
{
    ++*p;
}

int main(void)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        switch ((unsigned char)i % 7) {
            int hidden;
        case 0:
            hidden = i;
            out[i] += hidden;
        case 1 + 1: {
            int doubled = 2 * i;
            out[i] += doubled;
            break;
        }
        default:
            switch (i > 300) {
            case true:
                continue;
            }
        case 'a' - 94:;
            int late = 3;
            for (int k = 0; k < late; k++)
                out[i] += k;
        }
        out[i] += 1000;
    }

    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        int n = i + 1, steps = 0;
        while (n != 1)
            n = n & 1 ? 3 * n + 1 : n / 2, steps++;
        do
            if (++steps % 3)
                continue;
        while (steps % 5);
        for (;;)
            if (++n > 3)
                break;
        for (int a = 0, b = 9; a < b; a++, b--)
            steps += a * b;
        for (float x = 0; x < 1; x += 0.25f)
            steps++;
        for (const int *p = primes; p < primes + 4; p++)
            steps += *p;
    unused:
        out[i] += steps + n;
    }

    long *copy = calloc(N, sizeof *copy);
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        unsigned state = i;
        long low, high;
        split(out[i], &copy[i], &low);
        split(out[i], &high, NULL);
        valueless(&low);
        copy[i] += next(&state) % 100;
        copy[i] += *later(&low, &high) + *later(out + i, copy + i) + old_style(i, 2.5) + uses_later_global(i);
    }

    #pragma omp parallel for /* threads: i j */
    for (int i = 0; i < N / 20; i++)
        for (int j = 0; j < 20; j++)
            out[i * 20 + j] += MAX(MAX(i, 2.5 * j), primes[j % 4]);

    bool seen = false;
    long at_five = 0;
    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        extern int bias;
        if (out[i] > 1000 + bias)
            seen = true;
        if (i == 5)
            at_five = out[i];
    }

    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        unsigned char byte = i;
        short half = -i;
        bool flag = 0.25 * (i % 3);
        byte <<= 3, byte /= -1, half >>= 1u, half *= 1.5, flag ^= i & 2;
        copy[i] += byte++ + half-- + flag - -i + ~(i < 3) + (-i >> 1) + -i % 7 + (i - 5 < 3u) + 1[primes];
        copy[i] += (unsigned char)(i * 0.3) + (unsigned)(i * 6e6) + sizeof(i < 2) + sizeof 'a' + '\xff' + (1LL << i % 40);
    }

    printf("%d %ld\n", seen, at_five);
    show("out", out, sizeof out);
    show("copy", copy, N * sizeof *copy);
    return 0;
}

static short below[4] = { 9, 8, 7, 6 };
static int uses_later_global(int i) { return below[i % 4] + bias; }
