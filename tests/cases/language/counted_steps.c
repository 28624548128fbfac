// Counting down the serial loops around a kernel changes neither their trips nor their side effects.
// offload: 2
#include <setjmp.h>
#include <stdio.h>

enum { N = 500 };
static long x[N];
static int asked;
static jmp_buf out;

static void step(long by)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++) x[i] = (x[i] * 3 + by + i) % 1000003;
    if (by == -77) longjmp(out, 1);
}

static int limit(void) { return asked++, 4; }

static void recurse(int depth)
{
    for (int k = 0; k < 2; k++) { // counted
        step(depth);
        if (depth) recurse(depth - 1);
    }
}

int main(void)
{
    struct { int steps[2]; } input = { { 3, 7 } }, *given = &input;
    int t, left = 5;
    volatile int watched = 3;
    for (t = 0; t < given->steps[1] * 2 - 1; t += 3) step(t); // counted
    for (unsigned char c = 9; c != 2; c--) step(c); // counted
    for (long down = 5; -3 <= down; down = down - 2) // counted
        for (int inner = 0; inner < down; inner++) step(inner); // counted
    for (int i = 0; i < limit(); i++) step(i);
    for (int i = 0; i < left--; i++) step(i);
    for (int i = 0; i < watched; i++) step(i);
    for (double time = 0; time < 1; time += 0.25) step(8 * time);
    #pragma GCC unroll 2
    for (int i = 0; i < 5; i++) step(i); // counted
    for (int i = 0; i < 9; i++) {
        step(i);
        if (x[0] % 4 == 0) break;
    }
    for (int i = 0; i < 9; i++)
        if (i % 4 == 0) step(i);
    for (unsigned i = 0; i < sizeof(struct once { int a; }); i++) step(i);
    recurse(6);
    if (!setjmp(out))
        for (int i = -80; i < 0; i++) step(i); // counted

    #pragma omp parallel default(none) shared(x, given)
    for (int s = 0; s < given->steps[0]; s++) { // counted
        #pragma omp for
        for (int i = 0; i < N; i++) x[i] += s;
    }
    long sum = 0;
    for (int i = 0; i < N; i++) sum += x[i];
    printf("%ld %d %d %d\n", sum, t, left, asked);
}
