// Every library function that devices provide agrees with the host's, in double and in float.
// offload: 4
// flags: -D_GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void show(const char *name, const void *data, size_t bytes)
{
    unsigned long h = 1;
    for (size_t i = 0; i < bytes; i++)
        h = h * 1000003 + ((const unsigned char *)data)[i];
    printf("%s %016lx\n", name, h);
}

enum { N = 64, MOST = 48 };
static double wide[N][MOST], exact[N][2 * MOST];
static float narrow[N][MOST];
static long whole[N][MOST];

#define ROUNDED(out, type, F)                                                                      \
    do {                                                                                           \
        type x = (i + 1) / (type)80, s, c, *o = out;                                               \
        *o++ = hypot##F(x, 2), *o++ = cbrt##F(x), *o++ = exp##F(x), *o++ = exp2##F(x);             \
        *o++ = exp10##F(x), *o++ = expm1##F(x), *o++ = log##F(x), *o++ = log2##F(x);               \
        *o++ = log10##F(x), *o++ = log1p##F(x), *o++ = sin##F(x), *o++ = cos##F(x);                \
        *o++ = tan##F(x), *o++ = asin##F(x), *o++ = acos##F(x), *o++ = atan##F(x);                 \
        *o++ = atan2##F(x, -1), *o++ = sinh##F(x), *o++ = cosh##F(x), *o++ = tanh##F(x);           \
        *o++ = asinh##F(x), *o++ = acosh##F(1 + x), *o++ = atanh##F(x), *o++ = erf##F(x);          \
        *o++ = erfc##F(x), *o++ = tgamma##F(x), *o++ = lgamma##F(x), *o++ = pow##F(x, 1.5);        \
        *o++ = sqrt##F(x);                                                                         \
        sincos##F(x, &s, &c);                                                                      \
        *o++ = s, *o++ = c;                                                                        \
    } while (0)

#define EXACT(out, type, F)                                                                        \
    do {                                                                                           \
        type x = (i - 30.5f) / 2 + 0.25f * (i % 2), part;                                          \
        double *o = out;                                                                           \
        int exponent;                                                                              \
        *o++ = fabs##F(x), *o++ = floor##F(x), *o++ = ceil##F(x), *o++ = trunc##F(x);              \
        *o++ = round##F(x), *o++ = rint##F(x), *o++ = nearbyint##F(x), *o++ = logb##F(x + 99);     \
        *o++ = fmin##F(x, 1), *o++ = fmax##F(x, NAN), *o++ = fdim##F(x, 2);                        \
        *o++ = copysign##F(3, x), *o++ = nextafter##F(x + 99, 0), *o++ = fmod##F(x, 3);            \
        *o++ = remainder##F(x + 99, 3), *o++ = fma##F(x, x, 1), *o++ = ldexp##F(x, i < 9);         \
        *o++ = scalbn##F(x, -3), *o++ = ilogb##F(x + 99), *o++ = lround##F(x);                     \
        *o++ = llround##F(x), *o++ = lrint##F(x), *o++ = llrint##F(x), *o++ = pow##F(i % 7, 5);    \
        *o++ = modf##F(x, &part), *o++ = part, *o++ = frexp##F(x, &exponent), *o++ = exponent;     \
        type odd = i % 4 == 0 ? NAN : i % 4 == 1 ? -INFINITY : i % 4 == 2 ? HUGE_VAL : x;          \
        *o++ = !isnan(odd), *o++ = isinf(odd), *o++ = !isfinite(odd), *o++ = !signbit(x);          \
    } while (0)

int main(void)
{
    #pragma omp parallel for
    for (int i = 0; i < N; i++)
        ROUNDED(wide[i], double, );

    #pragma omp parallel for
    for (int i = 0; i < N; i++)
        ROUNDED(narrow[i], float, f);

    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        EXACT(exact[i], double, );
        EXACT(exact[i] + MOST, float, f);
    }

    #pragma omp parallel for
    for (int i = 0; i < N; i++) {
        long *o = __builtin_assume_aligned(whole[i], 8);
        unsigned long bits = (i * 0x9e3779b97f4a7c15UL | 1) << i % 20;
        float real = i;
        unsigned image;
        __builtin_prefetch(&whole[i + 1], 1, 3);
        memset(o, i, 30 * sizeof *o);
        memcpy(&image, &real, sizeof image);
        *o++ = abs(i - 30) - 40, *o++ = labs(i - 5000000000L), *o++ = llabs(-i), *o++ = image;
        *o++ = __builtin_popcount(bits), *o++ = __builtin_popcountl(bits), *o++ = __builtin_popcountll(i > 3);
        *o++ = __builtin_clz(i + 1), *o++ = __builtin_clzl(bits), *o++ = __builtin_clzll(i + 1);
        *o++ = __builtin_ctz(bits), *o++ = __builtin_ctzl(bits), *o++ = __builtin_ctzll(bits);
        *o++ = __builtin_bswap32(bits), *o++ = __builtin_bswap64(bits), *o++ = __builtin_expect(i > 3, 1);
    }

    /* The host computes the same again, and only a large difference shows. */
    int wrong = 0;
    for (int i = 0; i < N; i++) {
        double want[MOST] = { 0 };
        ROUNDED(want, double, );
        for (int k = 0; k < MOST; k++) {
            wrong += !(fabs(wide[i][k] - want[k]) <= 1e-13 * (1 + fabs(want[k])));
            wrong += !(fabs(narrow[i][k] - want[k]) <= 1e-5 * (1 + fabs(want[k])));
        }
    }
    printf("%d wrong\n", wrong);
    show("exact", exact, sizeof exact);
    show("whole", whole, sizeof whole);
    return 0;
}
