/* Printing a kernel's entry point: its parameters, the loops over its axes, and its results. */
#include "compiler/printer.h"

#include <math.h>

static const struct dialect dialects[HM_RT_DIALECTS] = {
    [HM_RT_CUDA] = {
        .function = "static __device__ inline",
        .entry = "extern \"C\" __global__ void __launch_bounds__(256)",
        .keep_rolled = "#pragma unroll 1",
        .shared = "",
        .group_local = "__shared__",
        .restricted = "__restrict__ ",
        .barrier = "__syncthreads()",
        .double_from_bits = "__longlong_as_double",
        .thread = { "(long)blockIdx.x * blockDim.x + threadIdx.x",
                    "(long)blockIdx.y * blockDim.y + threadIdx.y",
                    "(long)blockIdx.z * blockDim.z + threadIdx.z" },
        .threads = { "(long)gridDim.x * blockDim.x", "(long)gridDim.y * blockDim.y",
                     "(long)gridDim.z * blockDim.z" },
        .member = "(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x",
        .members = "blockDim.x * blockDim.y * blockDim.z",
        .group = "(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x",
    },
    [HM_RT_OPENCL] = {
        .function = "static inline",
        .entry = "__kernel void",
        .shared = "__global ",
        .group_local = "__local",
        .restricted = "restrict ",
        .barrier = "barrier(CLK_LOCAL_MEM_FENCE)",
        .double_from_bits = "as_double",
        .thread = { "(long)get_global_id(0)", "(long)get_global_id(1)", "(long)get_global_id(2)" },
        .threads = { "(long)get_global_size(0)", "(long)get_global_size(1)",
                     "(long)get_global_size(2)" },
        .member = "(get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + "
                  "get_local_id(0)",
        .members = "get_local_size(0) * get_local_size(1) * get_local_size(2)",
        .group = "(get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + "
                 "get_group_id(0)",
    },
};
_Static_assert(HM_RT_MAX_GROUP == 256, "the CUDA entry point names the same number");

enum {
    PARTIAL_BYTES = 8,
    /* Reductions share a tree, since PoCL takes over a minute to compile nine in a row. This many
     * need half of the 32 KiB of group memory that OpenCL promises. */
    TREE_RESULTS = 8,
};

struct results results_of(const struct kernel *kernel)
{
    struct results results = { 0 };
    vec_each (entry, kernel->privates) {
        const struct type *type = entry->var->type;
        if (entry->reduction) {
            vec_push(kernel->arena, &results.all, (struct result){ entry, results.row_bytes });
            results.row_bytes += PARTIAL_BYTES;
        } else if (entry->last) {
            long offset = (long)round_up((size_t)results.last_bytes, (size_t)type->align);
            vec_push(kernel->arena, &results.all, (struct result){ entry, offset });
            results.last_bytes = (long)round_up((size_t)(offset + type->size), PARTIAL_BYTES);
        }
    }
    return results;
}

static void print_signature(struct printer *p)
{
    bool buffers = p->dialect_index == HM_RT_OPENCL;
    const char *restricted = p->spread ? p->dialect->restricted : "";
    print_line(p, "%s hm_main(", p->dialect->entry);
    p->indent++;
    for (int place = 0; place < HM_RT_AXES; place++)
        print_line(p, "long hm_first%d, long hm_count%d,", place, place);
    vec_each (value, p->kernel->values)
        print_line(p, "%s,", print_declarator(p, value));
    vec_each (root, p->kernel->roots) {
        if (buffers)
            print_line(p, "__global char *%shm_buffer%d, long hm_offset%d,", restricted, root_at,
                       root_at);
        else
            print_line(p, "%s%s%s,", print_type(p, root->type, NULL), restricted,
                       print_name(p, root));
    }
    print_line(p, "%schar *hm_results)", p->dialect->shared);
    p->indent--;
    print_open(p, "%s", "");
    vec_each (root, p->kernel->roots)
        if (buffers)
            print_line(p, "%s = (%s)(hm_buffer%d + hm_offset%d);", print_declarator(p, root),
                       print_type(p, root->type, NULL), root_at, root_at);
}

static const char *identity(struct printer *p, const struct private_var *entry)
{
    const struct type *type = entry->var->type;
    bool least = entry->reduction == HM_RT_MIN;
    if (entry->reduction == HM_RT_PRODUCT || entry->reduction == HM_RT_AND)
        return "1";
    if (type->kind == TYPE_BOOL)
        return least || entry->reduction == HM_RT_BIT_AND ? "1" : "0";
    if (!least && entry->reduction != HM_RT_MAX && entry->reduction != HM_RT_BIT_AND)
        return "0";
    if (type->kind == TYPE_FLOAT)
        return print_real(p, type, least ? HUGE_VAL : -HUGE_VAL);
    unsigned long ones = ~0UL >> (64 - 8 * type->size), bits = ones;
    if (entry->reduction != HM_RT_BIT_AND && type->is_signed)
        bits = least ? ones >> 1 : ones ^ ones >> 1;
    else if (entry->reduction == HM_RT_MAX)
        bits = 0;
    return arena_format(p->arena, "(%s)0x%lxUL", print_type(p, type, NULL), bits);
}

static const char *combined(struct printer *p, const struct private_var *entry, const char *a,
                            const char *b)
{
    static const char *const operators[] = {
        [HM_RT_SUM] = "+",     [HM_RT_PRODUCT] = "*", [HM_RT_MIN] = "<",
        [HM_RT_MAX] = ">",     [HM_RT_BIT_AND] = "&", [HM_RT_BIT_OR] = "|",
        [HM_RT_BIT_XOR] = "^", [HM_RT_AND] = "&&",    [HM_RT_OR] = "||",
    };
    int operation = entry->reduction;
    if (operation == HM_RT_MIN || operation == HM_RT_MAX)
        return arena_format(p->arena, "%s %s %s ? %s : %s", b, operators[operation], a, b, a);
    if (operation == HM_RT_AND || operation == HM_RT_OR)
        return arena_format(p->arena, "%s != 0 %s %s != 0", a, operators[operation], b);
    return arena_format(p->arena, "%s %s %s", a, operators[operation], b);
}

static const char *result_slot(struct printer *p, const struct type *type, const char *offset)
{
    return arena_format(p->arena, "(%s%s *)(hm_results + %s)", p->dialect->shared,
                        print_type(p, type, NULL), offset);
}

/* A tree within each group, in a fixed order, so that a result repeats from run to run. */
static void print_tree(struct printer *p, const struct result *batch, int count)
{
    const char *space = p->dialect_index == HM_RT_OPENCL ? "__local " : "";
    const char *parts[TREE_RESULTS];
    for (int i = 0; i < count; i++) {
        const struct var *var = batch[i].entry->var;
        const char *type = print_type(p, var->type, NULL);
        parts[i] = arena_format(p->arena, "hm_parts%d", var->id);
        print_line(p, "%s%s *%s = (%s%s *)hm_scratch[%d];", space, type, parts[i], space, type, i);
        print_line(p, "%s[hm_member] = %s;", parts[i], print_name(p, var));
    }
    print_line(p, "%s;", p->dialect->barrier);
    print_open(p, "for (unsigned hm_half = %s / 2; hm_half > 0; hm_half /= 2)",
               p->dialect->members);
    print_open(p, "if (hm_member < hm_half)");
    for (int i = 0; i < count; i++) {
        const char *name = print_name(p, batch[i].entry->var);
        const char *other = arena_format(p->arena, "%s[hm_member + hm_half]", parts[i]);
        print_line(p, "%s[hm_member] = %s = %s;", parts[i], name,
                   combined(p, batch[i].entry, name, other));
    }
    print_close(p);
    print_line(p, "%s;", p->dialect->barrier);
    print_close(p);
}

/* Each group leaves a row of partials, which the host folds. */
static void print_reductions(struct printer *p, const struct results *results)
{
    VEC(struct result) folded = { 0 };
    vec_each (result, results->all)
        if (result.entry->reduction)
            vec_push(p->arena, &folded, result);
    print_line(p, "unsigned hm_member = %s;", p->dialect->member);
    print_line(p, "long hm_row = %ld + %ldL * (%s);", results->last_bytes, results->row_bytes,
               p->dialect->group);
    print_line(p, "%s long hm_scratch[%d][%d];", p->dialect->group_local,
               MIN(folded.count, TREE_RESULTS), HM_RT_MAX_GROUP);
    for (int done = 0; done < folded.count; done += TREE_RESULTS)
        print_tree(p, folded.items + done, MIN(folded.count - done, TREE_RESULTS));
    print_open(p, "if (hm_member == 0)");
    vec_each (result, folded)
        print_line(p, "*%s = %s;",
                   result_slot(p, result.entry->var->type,
                               arena_format(p->arena, "hm_row + %ld", result.offset)),
                   print_name(p, result.entry->var));
    print_close(p);
}

static void print_last_values(struct printer *p, const struct results *results, int place)
{
    print_open(p, "if (hm_index%d == hm_count%d - 1)", place, place);
    vec_each (result, results->all) {
        const struct var *var = result.entry->var;
        const char *name = print_name(p, var);
        if (result.entry->reduction)
            continue;
        if (var->type->kind != TYPE_ARRAY) {
            print_line(p, "*%s = %s;",
                       result_slot(p, var->type, arena_format(p->arena, "%ld", result.offset)),
                       name);
            continue;
        }
        print_line(p, "for (int hm_byte = 0; hm_byte < %ld; hm_byte++)", var->type->size);
        print_line(p, "    hm_results[%ld + hm_byte] = ((char *)%s)[hm_byte];", result.offset,
                   name);
    }
    print_close(p);
}

static void print_entry(struct printer *p)
{
    const struct kernel *kernel = p->kernel;
    struct results results = results_of(kernel);
    int axes = p->spread ? p->spread->count : 1, own = p->spread ? p->spread->place[0] : 0;
    print_signature(p);
    vec_each (entry, kernel->privates)
        if (entry->reduction)
            print_line(p, "%s = %s;", print_declarator(p, entry->var), identity(p, entry));
    for (int place = axes - 1; place >= 0; place--) {
        /* Most threads go round once, and unrolling would cost each of them a division. */
        if (p->dialect->keep_rolled)
            print_line(p, "%s", p->dialect->keep_rolled);
        print_open(p, "for (long hm_index%d = %s; hm_index%d < hm_count%d; hm_index%d += %s)",
                   place, p->dialect->thread[place], place, place, place,
                   p->dialect->threads[place]);
    }
    print_line(p, "%s = hm_first%d + hm_index%d;", print_declarator(p, kernel->index), own, own);
    vec_each (entry, kernel->privates)
        if (!entry->reduction)
            print_line(p, "%s;", print_declarator(p, entry->var));
    print_body(p, kernel->prologue);
    print_iteration(p, kernel->body);
    if (results.last_bytes)
        print_last_values(p, &results, own);
    for (int place = 0; place < axes; place++)
        print_close(p);
    if (results.row_bytes)
        print_reductions(p, &results);
    print_close(p);
}

const char *print_kernel(const struct kernel *kernel, const struct spread *spread, int dialect,
                         bool fuses)
{
    struct arena *arena = kernel->arena;
    struct printer p = { .arena = arena,
                         .kernel = kernel,
                         .spread = spread,
                         .dialect = &dialects[dialect],
                         .dialect_index = dialect,
                         .types = { .arena = arena },
                         .code = { .arena = arena } };
    if (dialect == HM_RT_OPENCL)
        text_format(
            &p.types,
            "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL FP_CONTRACT %s\n",
            fuses ? "ON" : "OFF");
    if (dialect == HM_RT_CUDA)
        print_negation_helpers(&p);
    vec_each (function, kernel->functions)
        print_function(&p, function);
    print_entry(&p);
    return arena_format(arena, "%s%s%s", text_string(&p.types), p.types.length ? "\n" : "",
                        p.code.data);
}
