// Where gcc's OpenMP differs from serial C, the answer is gcc's.
// offload: 2
#include <stdio.h>

static long count(signed char first, signed char bound)
{
    long trips = 0;
    #pragma omp parallel for reduction(+ : trips) num_threads(2)
    for (signed char c = first; c < bound; c++)
        trips++;
    return trips;
}

static long count_collapsed(unsigned char side)
{
    long trips = 0;
    #pragma omp parallel for collapse(2) reduction(+ : trips) /* stays: a narrow counter */
    for (unsigned char i = 0; i < side; i++)
        for (unsigned char j = 0; j < side; j++)
            trips++;
    return trips;
}

enum { N = 100 };
static int a[N];

static void show(void)
{
    long sum = 0;
    for (int i = 0; i < N; i++)
        sum += a[i] * (i + 1L);
    printf("%ld\n", sum);
}

static void step_linear_variables(void)
{
    int k = 0;
    #pragma omp parallel for linear(k : 2) num_threads(3) /* stays: may not add 2 to the linear */
    for (int i = 0; i < N; i++)
        a[i] += k;
    #pragma omp parallel for linear(k) num_threads(3) /* stays: may not add 1 to the linear */
    for (int i = 0; i < N; i++)
        if (i % 2)
            a[i] += k++;
    #pragma omp parallel for linear(k : -2)
    for (int i = 0; i < N; i++) {
        a[i] += k--;
        k = k - 1;
    }
    a[0] += k;
    show();
}

int in_a_team(int x) { return x + 100; }
#pragma omp declare variant(in_a_team) match(construct = { parallel })
int alone(int x) { return x; }
#pragma omp declare reduction(most : int : omp_out = omp_in > omp_out ? omp_in : omp_out) \
    initializer(omp_priv = 50)

static void follow_declarations(void)
{
    #pragma omp parallel for /* stays: has a 'declare variant' */
    for (int i = 0; i < N; i++)
        a[i] += alone(i);
    #pragma omp parallel for /* stays: contains 'omp simd' */
    for (int i = 0; i < N; i++) {
        int best = 0;
        #pragma omp simd reduction(most : best)
        for (int j = 0; j < i; j++)
            best = j > best ? j : best;
        a[i] += best;
    }
    #pragma omp parallel for /* stays: contains 'omp simd' */
    for (int i = 0; i < N; i++) {
        int any = 0;
        #pragma omp simd reduction(|| : any)
        for (int j = 0; j < i; j++)
            any |= j;
        a[i] += any;
    }
    show();
}

static void capture(void)
{
    int old, taken = 0;
#ifndef __clang__ /* which does not allow this form */
    #pragma omp parallel for private(old) /* stays: may spell its target in two ways */
    for (int i = 0; i < N; i++) {
        #pragma omp atomic capture
        { a[i * i % 7] = (a)[i * i % 7] + 1; old = a[i * i % 7]; }
    }
#endif
    #pragma omp parallel for private(old) /* stays: may spell its target in two ways */
    for (int i = 0; i < N; i++) {
        #pragma omp atomic capture
        { old = a[i * i % 7]; a[i * i % 7] = (a)[i * i % 7] + 1; }
    }
    #pragma omp parallel for private(old) /* stays: atomic capture that orders memory */
    for (int i = 0; i < N; i++) {
        #pragma omp atomic capture seq_cst
        old = taken++;
        a[old]++;
    }
    show();
}

int main(void)
{
    step_linear_variables();
    follow_declarations();
    capture();
    _Bool any = 0;
    #pragma omp parallel for reduction(+ : any) num_threads(2) /* stays: sums the _Bool */
    for (int i = 0; i < 100; i++)
        any += i == 7;
    printf("%d %ld %ld %ld\n", any, count(-20, 100), count(-128, 126), count_collapsed(20));
    return 0;
}
