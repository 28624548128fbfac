// Every operator, type and usual spelling of a scalar reduction gives gcc's result.
// offload: 5
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))

enum { N = 4001 };
static int v[N];

static long larger(long a, long b)
{
    if (a < b)
        return b;
    return a;
}

int main(void)
{
    for (int i = 0; i < N; i++)
        v[i] = (int)(i * 2654435761u % 2001) - 1000;

    signed char c = 3;
    unsigned short s = 9;
    long l = -5, picked = 0;
    unsigned long product = 3;
    float f = 1;
    double d = 0.5, fused = 0, scale = 3;
    #pragma omp parallel for reduction(+ : c, s, f, d, fused, picked) reduction(- : l) reduction(* : product, scale)
    for (int i = 0; i < N; i++) {
        c += v[i];
        s++;
        l -= v[i], l = 2 + l - i;
        product *= v[i] | 1;
        f = v[i] % 8 + f;
        d += v[i] / 4.0;
        fused = fma(v[i], 0.25, fused);
        v[i] > 0 ? picked++ : (picked -= 3);
        (void)(v[i] == 5 && ++picked);
        if (i % 500 == 0)
            scale /= 2;
    }
    printf("%d %u %ld %lu %.1f %.2f %.2f %ld %a\n", c, s, l, product, f, d, fused, picked, scale);

    signed char low_c = 100;
    unsigned char high_c = 0;
    short high_s = SHRT_MIN;
    unsigned low_u = UINT_MAX;
    long high_l = LONG_MIN;
    unsigned long long high_ul = 0;
    float low_f = INFINITY;
    double high_d = -1e300, untouched = 7;
    #pragma omp parallel for reduction(min : low_c, low_u, low_f, untouched) reduction(max : high_c, high_s, high_l, high_ul, high_d)
    for (int i = 0; i < N; i++) {
        signed char small = v[i] / 10;
        low_c = MIN(low_c, small);
        if (high_c < (unsigned char)v[i])
            high_c = (unsigned char)v[i];
        if (v[i] < 0 && v[i] >= high_s) {
            high_s = v[i];
        }
        low_u = MIN((unsigned)v[i] - 2000, low_u);
        high_l = larger(high_l, v[i] - 5000000000L);
        high_ul = high_ul > (unsigned long long)v[i] ? high_ul : (unsigned long long)v[i];
        low_f = fminf(low_f, v[i]);
        high_d = fmax(-fabs(v[i] + 0.5), high_d);
        if (v[i] > 5000)
            untouched = fmin(untouched, 0);
    }
    printf("%d %d %d %u %ld %llu %g %g %g\n", low_c, high_c, high_s, low_u, high_l, high_ul, low_f, high_d, untouched);

    unsigned char all_bits = 0xf7;
    short any_bits = 0;
    long odd_bits = 1;
    #pragma omp parallel for reduction(& : all_bits) reduction(| : any_bits) reduction(^ : odd_bits)
    for (int i = 0; i < N; i++) {
        all_bits &= v[i] | 0x3c;
        any_bits = any_bits | (v[i] & 0x4141);
        odd_bits ^= (long)v[i] * 1000000007;
    }
    printf("%x %x %lx\n", all_bits, any_bits, odd_bits);

    bool all = true, some = false, least = true;
    int none = 7, found = 0;
    double real = 2.5;
    #pragma omp parallel for reduction(&& : all, none, real) reduction(|| : some, found) reduction(min : least)
    for (int i = 0; i < N; i++) {
        all &= v[i] >= -1000;
        some = some || v[i] == 1000;
        none = none && v[i] != 5000;
        real = real && v[i] < 999;
        least = MIN(least, v[i] != 0);
        if (v[i] == 17)
            found = 1;
    }
    printf("%d %d %d %d %g %d\n", all, some, none, found, real, least);

    register int total = 0;
    #pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < N / 8; i++) {
        #pragma omp simd reduction(+ : total)
        for (int j = 0; j < 8; j++)
            total += v[8 * i + j];
    }
    printf("%d\n", total);
    return 0;
}
