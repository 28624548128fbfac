/* Building a kernel's OpenCL text with the worker's own C compiler. A prelude supplies what OpenCL
 * has and C lacks, and an entry point unpacks the arguments. */
#include "base/file.h"
#include "base/process.h"
#include "device/cache.h"
#include "worker/worker.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>

#ifdef __x86_64__
#define THIS_PROCESSOR "-march=native"
#else
#define THIS_PROCESSOR "-mcpu=native"
#endif

static const char prelude[] =
    "#define __kernel static inline __attribute__((always_inline))\n"
    "#define __global\n#define global\n#define __local\n#define __constant const\n"
    "typedef __SIZE_TYPE__ size_t;\n"
    "typedef unsigned char uchar;\ntypedef unsigned short ushort;\n"
    "typedef unsigned uint;\ntypedef unsigned long ulong;\n"
    "static __thread const size_t *hm_own_thread, *hm_own_threads;\n"
    "#define get_global_id(axis) hm_own_thread[axis]\n"
    "#define get_global_size(axis) hm_own_threads[axis]\n"
    "#define get_group_id get_global_id\n#define get_num_groups get_global_size\n"
    "#define get_local_id(axis) 0UL\n#define get_local_size(axis) 1UL\n"
    "#define barrier(fence)\n"
    "#define hm_share(count, axis, after) \\\n"
    "    (long)((__int128)(count) * (hm_own_thread[axis] + after) / hm_own_threads[axis])\n"
    "#define as_double(x) ((union { long bits; double real; }){ x }.real)\n"
    "#define isnan __builtin_isnan\n#define isinf __builtin_isinf\n"
    "#define isfinite __builtin_isfinite\n"
    "static inline unsigned hm_abs4(int x) { return x < 0 ? -(unsigned)x : x; }\n"
    "static inline ulong hm_abs8(long x) { return x < 0 ? -(ulong)x : x; }\n"
    "#define hm_popcount4 __builtin_popcount\n#define hm_popcount8 __builtin_popcountl\n"
    "#define hm_clz4(x) (x ? __builtin_clz(x) : 32)\n#define hm_clz8(x) (x ? __builtin_clzl(x) : "
    "64)\n"
    "#define hm_sized(name, x) ({ __auto_type hm_x = (x); _Static_assert(sizeof hm_x >= 4); \\\n"
    "    __builtin_choose_expr(sizeof hm_x == 8, name##8(hm_x), name##4(hm_x)); })\n"
    "#define abs(x) hm_sized(hm_abs, x)\n#define popcount(x) hm_sized(hm_popcount, x)\n"
    "#define clz(x) hm_sized(hm_clz, x)\n"
    "#define hm_pick(a, test, b) \\\n"
    "    ({ __auto_type hm_a = (a); __auto_type hm_b = (b); hm_b test hm_a ? hm_b : hm_a; })\n"
    "#define min(a, b) hm_pick(a, <, b)\n#define max(a, b) hm_pick(a, >, b)\n"
    "#define mad(a, b, c) ((a) * (b) + (c))\n#define rsqrt(x) (1 / sqrt(x))\n"
    "#define atomic_cmpxchg __sync_val_compare_and_swap\n#define atom_cmpxchg atomic_cmpxchg\n"
    "#define atomic_add __sync_fetch_and_add\n#define atom_add atomic_add\n"
    "#define atomic_and __sync_fetch_and_and\n#define atomic_or __sync_fetch_and_or\n"
    "#define atomic_xor __sync_fetch_and_xor\n";

/* Those that OpenCL overloads for float and double. */
static const char overloaded[] =
    "fabs floor ceil trunc round rint logb ilogb fmin fmax fdim copysign nextafter sqrt hypot cbrt "
    "exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh "
    "asinh acosh atanh erf erfc tgamma lgamma pow fmod remainder fma ldexp";

/* A GPU's threads stride over an axis, so that neighbours share cache lines. A core does best with
 * one run of it, which also lets the compiler vectorise. Any other loop strides as it stands. */
static void add_line(struct text *out, const char *line)
{
    char counter[32], end[32];
    int axis = 0, length = 0;
    /* NOLINTNEXTLINE(cert-err34-c): the axis is a digit that hetmap printed */
    sscanf(line,
           " for (long %31s = (long)get_global_id(%1d); %*s < %31[^;]; %*s += "
           "(long)get_global_size(%*1d))%n",
           counter, &axis, end, &length);
    if (length > 0)
        text_format(
            out,
            "for (long %s = hm_share(%s, %d, 0), %s_end = hm_share(%s, %d, 1); %s < %s_end; %s++)",
            counter, end, axis, counter, end, axis, counter, counter, counter);
    text_format(out, "%s\n", line + length);
}

static const char *as_c(struct arena *arena, const char *source)
{
    struct text out = { .arena = arena };
    text_add(&out, prelude);
    for (char *rest = arena_format(arena, "%s", overloaded), *name; (name = strsep(&rest, " "));)
        text_format(&out,
                    "#define %s(...) __builtin_tgmath(__builtin_%sf, __builtin_%s, __VA_ARGS__)\n",
                    name, name, name);
    for (char *rest = arena_format(arena, "%s", source), *line; (line = strsep(&rest, "\n"));)
        add_line(&out, line);
    return out.data;
}

/* To preprocessed text, in which each parameter is a type and a name. */
static bool add_entry(struct text *code, struct error *error)
{
    const char *at = strstr(text_string(code), " hm_main(");
    struct text arguments = { .arena = code->arena };
    if (!at)
        return fail(error, "the kernel has no function hm_main");
    at += strlen(" hm_main");
    for (int slot = 0; *at && *at != ')'; slot++) {
        int length = (int)strcspn(++at, ",)"), type_length = length;
        while (type_length > 0 &&
               (isalnum((unsigned char)at[type_length - 1]) || at[type_length - 1] == '_'))
            type_length--;
        text_join(&arguments, ", ",
                  arena_format(code->arena, "*(%.*s *)&slots[%d]", type_length, at, slot));
        at += length;
    }
    text_format(
        code,
        "\nvoid hm_enter(const ulong *slots, const size_t *thread, const size_t *threads)\n"
        "{\n    hm_own_thread = thread;\n    hm_own_threads = threads;\n    hm_main(%s);\n}\n",
        text_string(&arguments));
    return true;
}

/* Appends to `output` what the compiler makes of `input` with these flags. */
static bool compile(const char *flags, const char *input, struct text *output, struct error *error)
{
    struct arena *arena = output->arena;
    struct text log = { .arena = arena };
    const char *in = scratch_file(arena), *out = scratch_file(arena), *err = scratch_file(arena);
    strings command = host_compiler(arena);
    for (char *rest = arena_format(arena, "-xc - -o %s %s", out, flags), *word;
         (word = strsep(&rest, " "));)
        vec_push(arena, &command, word);
    pid_t child =
        file_write(in, input, strlen(input), error)
            ? process_start(arena, command, (struct streams){ in, "/dev/null", err }, error)
            : -1;
    bool made = process_wait(child) == 0 && file_read(out, output, error);
    if (!made && child >= 0 && file_read(err, &log, error))
        fail(error, "the worker's C compiler failed: %s", text_string(&log));
    scratch_close(in);
    scratch_close(out);
    scratch_close(err);
    return made;
}

/* The file stays open, as the loader would take another of the same name for this one. */
static kernel_entry *load(const struct text *library, struct error *error)
{
    const char *path = scratch_file(library->arena);
    if (!file_write(path, library->data, library->length, error))
        return NULL;
    void *handle = dlopen(path, RTLD_NOW), *entry = handle ? dlsym(handle, "hm_enter") : NULL;
    if (!entry)
        fail(error, "the worker failed to load a kernel: %s", dlerror());
    return (kernel_entry *)entry;
}

/* Machines may share a cache, so its key has what "native" means to the compiler on this one. */
static const char *describe_target(struct error *error)
{
    static struct arena arena;
    static struct text macros = { .arena = &arena };
    return macros.length || compile("-E -dM " THIS_PROCESSOR, "", &macros, error)
               ? text_string(&macros)
               : NULL;
}

/* One of OpenCL's functions that the prelude lacks must not be taken for libc's of that name. */
kernel_entry *cores_build(const char *source, bool fuses, struct error *error)
{
    const char *target = describe_target(error);
    if (!target)
        return NULL;
    struct arena arena = { 0 };
    struct text code = { .arena = &arena }, library = { .arena = &arena };
    const char *c = as_c(&arena, source);
    const char *flags =
        arena_format(&arena,
                     "-O3 " THIS_PROCESSOR " -ffp-contract=%s -fno-math-errno -fno-strict-aliasing "
                     "-Werror=implicit-function-declaration -Werror=incompatible-pointer-types "
                     "-fsigned-char -pipe -shared -fPIC -lm",
                     fuses ? "fast" : "off");
    const char *key =
        arena_format(&arena, "cores %016lx %s\n%s", hash_bytes(target, strlen(target)), flags, c);
    bool built = cache_load(key, &library);
    if (!built && compile("-E -P", c, &code, error) && add_entry(&code, error) &&
        (built = compile(flags, code.data, &library, error)))
        cache_store(key, &library);
    kernel_entry *entry = built ? load(&library, error) : NULL;
    arena_free(&arena);
    return entry;
}
