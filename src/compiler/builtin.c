/* The table of builtins, and the helpers written in C. */
#include "compiler/builtin.h"

/* Rough costs on a CPU, against an addition: only their order of magnitude matters. */
enum { CHEAP = 1, ROOT = 8, SERIES = 40 };

/* OpenCL overloads one name where C and CUDA add an `f`. */
#define MATH_AS(name, wide, narrow, opencl, cost)                                                  \
    { #name, wide, { #name, opencl }, cost },                                                      \
    {                                                                                              \
        #name "f", narrow, { #name "f", opencl }, cost                                             \
    }
#define MATH1(name, cost) MATH_AS(name, "dd", "ff", #name, cost)
#define MATH2(name, cost) MATH_AS(name, "ddd", "fff", #name, cost)
#define BITS(name, cuda, opencl)                                                                   \
    { #name, "iI", { "__" cuda, opencl }, CHEAP },                                                 \
        { #name "l", "iL", { "__" cuda "ll", opencl }, CHEAP },                                    \
    {                                                                                              \
        #name "ll", "iL", { "__" cuda "ll", opencl }, CHEAP                                        \
    }

/* clang-format off */
static const struct builtin builtins[] = {
    MATH1(fabs, CHEAP), MATH1(floor, CHEAP), MATH1(ceil, CHEAP), MATH1(trunc, CHEAP),
    MATH1(round, CHEAP), MATH1(rint, CHEAP), MATH1(logb, CHEAP),
    MATH2(fmin, CHEAP), MATH2(fmax, CHEAP), MATH2(fdim, CHEAP), MATH2(copysign, CHEAP),
    MATH2(nextafter, CHEAP), MATH1(sqrt, ROOT), MATH2(hypot, SERIES), MATH1(cbrt, SERIES),
    MATH1(exp, SERIES), MATH1(exp2, SERIES), MATH1(exp10, SERIES), MATH1(expm1, SERIES),
    MATH1(log, SERIES), MATH1(log2, SERIES), MATH1(log10, SERIES), MATH1(log1p, SERIES),
    MATH1(sin, SERIES), MATH1(cos, SERIES), MATH1(tan, SERIES),
    MATH1(asin, SERIES), MATH1(acos, SERIES), MATH1(atan, SERIES), MATH2(atan2, SERIES),
    MATH1(sinh, SERIES), MATH1(cosh, SERIES), MATH1(tanh, SERIES),
    MATH1(asinh, SERIES), MATH1(acosh, SERIES), MATH1(atanh, SERIES),
    MATH1(erf, SERIES), MATH1(erfc, SERIES), MATH1(tgamma, SERIES), MATH1(lgamma, SERIES),
    MATH2(pow, SERIES), MATH2(fmod, SERIES), MATH2(remainder, SERIES),
    MATH_AS(nearbyint, "dd", "ff", "rint", CHEAP),
    MATH_AS(fma, "dddd", "ffff", "fma", CHEAP),
    MATH_AS(ldexp, "ddi", "ffi", "ldexp", CHEAP),
    MATH_AS(scalbn, "ddi", "ffi", "ldexp", CHEAP),
    MATH_AS(ilogb, "id", "if", "ilogb", CHEAP),
    MATH_AS(lround, "ld", "lf", "round", CHEAP),
    MATH_AS(llround, "ld", "lf", "round", CHEAP),
    MATH_AS(lrint, "ld", "lf", "rint", CHEAP),
    MATH_AS(llrint, "ld", "lf", "rint", CHEAP),
    { "isnan", "i*", { "isnan", "isnan" }, CHEAP },
    { "isfinite", "i*", { "isfinite", "isfinite" }, CHEAP },
    { "abs", "ii", { "abs", "abs" }, CHEAP },
    { "labs", "ll", { "llabs", "abs" }, CHEAP },
    { "llabs", "ll", { "llabs", "abs" }, CHEAP },
    BITS(popcount, "popc", "popcount"),
    BITS(clz, "clz", "clz"),
};
/* clang-format on */

const struct builtin *builtin_find(const char *name)
{
    if (starts_with(name, "__builtin_"))
        name += strlen("__builtin_");
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (same(builtins[i].name, name))
            return &builtins[i];
    return NULL;
}

/* The helpers for `type`, whose library functions end in `f`. */
#define REAL_HELPERS(type, f, exact_below)                                                         \
    /* The host's pow is exact for whole numbers, and programs truncate it. */                     \
    "static " type " hm_rt_pow" f "(" type " x, " type " y) {\n"                                   \
    "    " type " r;\n"                                                                            \
    "    if (y == 2) return x * x;\n"                                                              \
    "    r = __builtin_pow" f "(x, y);\n"                                                          \
    "    return y >= 0 && y == __builtin_rint" f "(y) && x == __builtin_rint" f "(x) &&\n"         \
    "        __builtin_fabs" f "(r) < " exact_below " ? __builtin_rint" f "(r) : r;\n"             \
    "}\n"                                                                                          \
    "static void hm_rt_sincos" f "(" type " x, " type " *s, " type " *c) {\n"                      \
    "    *s = __builtin_sin" f "(x);\n"                                                            \
    "    *c = __builtin_cos" f "(x);\n"                                                            \
    "}\n"                                                                                          \
    "static " type " hm_rt_modf" f "(" type " x, " type " *whole) {\n"                             \
    "    " type " t = __builtin_trunc" f "(x);\n"                                                  \
    "    *whole = t;\n"                                                                            \
    "    return __builtin_copysign" f "(t == x ? 0 : x - t, x);\n"                                 \
    "}\n"                                                                                          \
    "static " type " hm_rt_frexp" f "(" type " x, int *exponent) {\n"                              \
    "    int e = x == 0 || !__builtin_isfinite(x) ? 0 : __builtin_ilogb" f "(x) + 1;\n"            \
    "    *exponent = e;\n"                                                                         \
    "    return __builtin_ldexp" f "(x, -e);\n"                                                    \
    "}\n"

/* clang-format off */
const char builtin_helper_source[] =
    "# 1 \"<hetmap>\"\n"
    REAL_HELPERS("double", "", "9007199254740992.0")
    REAL_HELPERS("float", "f", "16777216.0f")
    "static int hm_rt_isinf_sign(double x) {\n"
    "    return __builtin_isfinite(x) || x != x ? 0 : x < 0 ? -1 : 1;\n"
    "}\n"
    "static int hm_rt_isinf(double x) { return hm_rt_isinf_sign(x); }\n"
    "static int hm_rt_signbit(double x) { return __builtin_copysign(1.0, x) < 0; }\n"
    "static long hm_rt_expect(long x, long likely) { return x; }\n"
    "static int hm_rt_ctz(unsigned x) { return __builtin_popcount(~x & (x - 1)); }\n"
    "static int hm_rt_ctzl(unsigned long x) { return __builtin_popcountl(~x & (x - 1)); }\n"
    "static int hm_rt_ctzll(unsigned long x) { return hm_rt_ctzl(x); }\n"
    "static unsigned hm_rt_bswap32(unsigned x) {\n"
    "    return x >> 24 | (x >> 8 & 0xff00) | (x & 0xff00) << 8 | x << 24;\n"
    "}\n"
    "static unsigned long hm_rt_bswap64(unsigned long x) {\n"
    "    return (unsigned long)hm_rt_bswap32(x) << 32 | hm_rt_bswap32(x >> 32);\n"
    "}\n"
    "static void *hm_rt_memcpy(void *to, const void *from, unsigned long bytes) {\n"
    "    unsigned long i;\n"
    "    for (i = 0; i < bytes; i++) ((char *)to)[i] = ((const char *)from)[i];\n"
    "    return to;\n"
    "}\n"
    "static void *hm_rt_memset(void *to, int byte, unsigned long bytes) {\n"
    "    unsigned long i;\n"
    "    for (i = 0; i < bytes; i++) ((char *)to)[i] = byte;\n"
    "    return to;\n"
    "}\n";
/* clang-format on */
