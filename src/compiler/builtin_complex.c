/* The helpers for complex numbers, written in C. */
#include "compiler/builtin.h"

/* clang-format off */
#define HEAD(type, f, name, parameters) "static " type " hm_rt_" name f "(" parameters ") {\n"
#define MAKES(type, f, name, parameters, real, imaginary)                                          \
    HEAD(type " _Complex", f, name, parameters)                                                    \
    "    return hm_rt_cmake" f "(" real ", " imaginary ");\n}\n"
#define Z(type) type " _Complex z"
#define Z_W(type) Z(type) ", " type " _Complex w"
#define Z_X(type) Z(type) ", " type " x"
#define RE "__real__ "
#define IM "__imag__ "
#define PARTS(type) "    " type " a = " RE "z, b = " IM "z, c = " RE "w, d = " IM "w"

/* The helpers for `type`, whose library functions end in `f`. */
#define PLAIN_HELPERS(type, f, other)                                                              \
    HEAD(type " _Complex", f, "cmake", type " x, " type " y")                                      \
    "    " Z(type) ";\n    " RE "z = x;\n    " IM "z = y;\n    return z;\n}\n"                     \
    HEAD(type, f, "creal", Z(type)) "    return " RE "z;\n}\n"                                     \
    HEAD(type, f, "cimag", Z(type)) "    return " IM "z;\n}\n"                                     \
    HEAD(type, f, "cabs", Z(type)) "    return __builtin_hypot" f "(" RE "z, " IM "z);\n}\n"       \
    HEAD(type, f, "carg", Z(type)) "    return __builtin_atan2" f "(" IM "z, " RE "z);\n}\n"       \
    HEAD("int", f, "cdiffer", Z_W(type))                                                           \
    "    return " RE "z != " RE "w || " IM "z != " IM "w;\n}\n"                                    \
    MAKES(type, f, "cconvert", Z(other), RE "z", IM "z")                                           \
    MAKES(type, f, "conj", Z(type), RE "z", "-" IM "z")                                            \
    MAKES(type, f, "cneg", Z(type), "-" RE "z", "-" IM "z")                                        \
    MAKES(type, f, "cadd", Z_W(type), RE "z + " RE "w", IM "z + " IM "w")                          \
    MAKES(type, f, "csub", Z_W(type), RE "z - " RE "w", IM "z - " IM "w")                          \
    MAKES(type, f, "craise", Z_X(type), RE "z + x", IM "z")                                        \
    MAKES(type, f, "clower", Z_X(type), RE "z - x", IM "z")                                        \
    MAKES(type, f, "cscale", Z_X(type), RE "z * x", IM "z * x")                                    \
    MAKES(type, f, "cshrink", Z_X(type), RE "z / x", IM "z / x")                                   \
    MAKES(type, f, "clog", Z(type), "__builtin_log" f "(hm_rt_cabs" f "(z))", "hm_rt_carg" f "(z)") \
    MAKES(type, f, "cexp", Z(type), "__builtin_exp" f "(" RE "z) * __builtin_cos" f "(" IM "z)",   \
          IM "z == 0 ? " IM "z : __builtin_exp" f "(" RE "z) * __builtin_sin" f "(" IM "z)")       \
    HEAD(type " _Complex", f, "csqrt", Z(type))                                                    \
    "    " type " t = __builtin_sqrt" f "(hm_rt_cabs" f "(z) / 2 + __builtin_fabs" f "(" RE "z) / 2);\n" \
    "    " type " u = t == 0 ? 0 : __builtin_fabs" f "(" IM "z) / t / 2;\n"                        \
    "    return hm_rt_cmake" f "(" RE "z < 0 ? u : t,\n"                                           \
    "        __builtin_copysign" f "(" RE "z < 0 ? t : u, " IM "z));\n}\n"

/* C's Annex G keeps an infinite result from turning into two NaNs, so that an orbit which has
 * overflowed still counts as large. The result is then the product of the operands' directions. */
#define PRODUCT_HELPERS(type, f)                                                                   \
    HEAD("int", f, "chuge", type " x, " type " y")                                                 \
    "    return __builtin_fabs" f "(x) == __builtin_inf" f "() ||\n"                               \
    "        __builtin_fabs" f "(y) == __builtin_inf" f "();\n}\n"                                 \
    HEAD(type, f, "cside", type " x, " type " y")                                                  \
    "    return !hm_rt_chuge" f "(x, y) && x == x ? x\n"                                           \
    "        : __builtin_copysign" f "(hm_rt_chuge" f "(x, 0), x);\n}\n"                           \
    HEAD(type " _Complex", f, "caim", Z_W(type) ", " type " size")                                 \
    "    " type " a = hm_rt_cside" f "(" RE "z, " IM "z), b = hm_rt_cside" f "(" IM "z, " RE "z);\n" \
    "    " type " c = hm_rt_cside" f "(" RE "w, " IM "w), d = hm_rt_cside" f "(" IM "w, " RE "w);\n" \
    "    return hm_rt_cmake" f "(size * (a * c - b * d), size * (a * d + b * c));\n}\n"            \
    HEAD(type " _Complex", f, "cmul", Z_W(type))                                                   \
    PARTS(type) ", x = a * c - b * d, y = a * d + b * c;\n"                                        \
    "    if (hm_rt_expect(x != x && y != y, 0)) {\n"                                               \
    "        if (hm_rt_chuge" f "(a, b) || hm_rt_chuge" f "(c, d) ||\n"                            \
    "            hm_rt_chuge" f "(a * c, b * d) || hm_rt_chuge" f "(a * d, b * c))\n"              \
    "            return hm_rt_caim" f "(z, w, __builtin_inf" f "());\n"                            \
    "    }\n"                                                                                      \
    "    return hm_rt_cmake" f "(x, y);\n}\n"                                                      \
    HEAD(type " _Complex", f, "cquotient", Z_W(type) ", " type " x, " type " y")                   \
    PARTS(type) ";\n"                                                                              \
    "    if (hm_rt_expect(x != x && y != y, 0)) {\n"                                               \
    "        if (c == 0 && d == 0) return hm_rt_cmake" f "(a / c, b / c);\n"                       \
    "        if (hm_rt_chuge" f "(a, b) && __builtin_isfinite(c) && __builtin_isfinite(d))\n"      \
    "            return hm_rt_caim" f "(z, hm_rt_conj" f "(w), __builtin_inf" f "());\n"           \
    "        if (hm_rt_chuge" f "(c, d) && __builtin_isfinite(a) && __builtin_isfinite(b))\n"      \
    "            return hm_rt_caim" f "(z, hm_rt_conj" f "(w), 0);\n"                              \
    "    }\n"                                                                                      \
    "    return hm_rt_cmake" f "(x, y);\n}\n"

const char builtin_complex_source[] =
    PLAIN_HELPERS("double", "", "float")
    PLAIN_HELPERS("float", "f", "double")
    PRODUCT_HELPERS("double", "")
    PRODUCT_HELPERS("float", "f")
    /* Smith's method, which squares nothing and so seldom overflows. */
    HEAD("double _Complex", "", "cdiv", Z_W("double"))
    PARTS("double") ";\n"
    "    int tall = __builtin_fabs(c) < __builtin_fabs(d);\n"
    "    double r = tall ? c / d : d / c, n = tall ? c * r + d : d * r + c;\n"
    "    return hm_rt_cquotient(z, w, (tall ? a * r + b : b * r + a) / n,\n"
    "        (tall ? b * r - a : b - a * r) / n);\n"
    "}\n"
    HEAD("float _Complex", "f", "cdiv", Z_W("float"))
    PARTS("double") ", n = c * c + d * d;\n"
    "    return hm_rt_cquotientf(z, w, (a * c + b * d) / n, (b * c - a * d) / n);\n"
    "}\n";
/* clang-format on */
