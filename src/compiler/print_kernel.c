/* Printing a kernel's entry point: its parameters, and the loops over its axes. */
#include "compiler/printer.h"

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
        .swap = { "atomicCAS", "atomicCAS" },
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
        .swap = { "atomic_cmpxchg", "atom_cmpxchg" },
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
        if (root->flags & HM_RT_MAPPED)
            print_line(p, "unsigned long %s_origin,", print_name(p, root));
    }
    if (p->kernel->has_scratch)
        print_line(p, "%schar *hm_scratch,", p->dialect->shared);
    print_line(p, "%schar *hm_results)", p->dialect->shared);
    p->indent--;
    print_open(p, "%s", "");
    vec_each (root, p->kernel->roots)
        if (buffers)
            print_line(p, "%s = (%s)(hm_buffer%d + hm_offset%d);", print_declarator(p, root),
                       print_type(p, root->type, NULL), root_at, root_at);
}

/* The run of iterations that gcc's static schedule gives the team's thread, and its own arrays. */
static void print_seat(struct printer *p)
{
    print_line(p, "long hm_seat = %s, hm_seats = %s;", p->dialect->thread[1],
               p->dialect->threads[1]);
    print_line(p, "long hm_least = hm_count0 / hm_seats, hm_rest = hm_count0 %% hm_seats;");
    print_line(p, "long hm_start = hm_seat * hm_least + (hm_seat < hm_rest ? hm_seat : hm_rest);");
    print_line(p, "long hm_end = hm_start + hm_least + (hm_seat < hm_rest);");
    vec_each (root, p->kernel->roots)
        if (root->flags & HM_RT_PARTIAL)
            print_line(p, "%s += hm_seat * %ld;", print_name(p, root),
                       root->bytes / root->type->target->size);
}

/* A worker knows this line by its text (worker/cores_build.c), to give each core one run. */
void print_stride(struct printer *p, const char *name, const char *start, const char *end,
                  int place)
{
    /* Most threads go round once, and unrolling would cost each of them a division. */
    if (p->dialect->keep_rolled)
        print_line(p, "%s", p->dialect->keep_rolled);
    print_open(p, "for (long %s = %s; %s < %s; %s += %s)", name, start, name, end, name,
               p->dialect->threads[place]);
}

static void print_axis(struct printer *p, int place)
{
    bool seated = p->kernel->by_thread;
    print_stride(
        p, arena_format(p->arena, "hm_index%d", place),
        arena_format(p->arena, "%s%s", seated ? "hm_start + " : "", p->dialect->thread[place]),
        seated ? "hm_end" : arena_format(p->arena, "hm_count%d", place), place);
}

/* The buffer holds each iteration's pool, and then each thread's own part. */
static void print_scratch(struct printer *p)
{
    const struct dialect *dialect = p->dialect;
    long pool_bytes = scratch_bytes(p->kernel, p->spread, true, NULL);
    long own_bytes = scratch_bytes(p->kernel, p->spread, false, NULL);
    if (p->spread && pool_bytes) {
        print_line(p, "%schar *hm_pools = hm_scratch;", dialect->shared);
        print_line(p, "hm_scratch += %ldL * hm_count%d;", pool_bytes, p->spread->place[0]);
    }
    if (own_bytes)
        print_line(p, "hm_scratch += %ldL * ((long)(%s) * (%s) + (%s));", own_bytes, dialect->group,
                   dialect->members, dialect->member);
}

static int own_place(const struct printer *p)
{
    return p->spread ? p->spread->place[0] : 0;
}

void print_iteration_start(struct printer *p)
{
    const struct kernel *kernel = p->kernel;
    print_line(p, "%s = hm_first%d + hm_index%d;", print_declarator(p, kernel->index), own_place(p),
               own_place(p));
    if (p->spread)
        print_pool(p);
    vec_each (entry, kernel->privates)
        if (!entry->reduction)
            print_declaration(p, entry->var, false);
    print_body(p, kernel->prologue);
}

static void print_iterations(struct printer *p, const struct results *results)
{
    int axes = p->spread ? p->spread->count : 1;
    bool tiled = p->spread && p->spread->tile;
    if (tiled)
        print_tiles(p);
    for (int place = axes - 1; place >= 0; place--)
        print_axis(p, place);
    if (tiled)
        print_tile_skip(p);
    if (p->kernel->stops.count)
        print_line(p, "if (*(volatile %sunsigned *)hm_results) goto hm_done;", p->dialect->shared);
    print_iteration_start(p);
    print_iteration(p, p->kernel->body);
    print_last_values(p, results, own_place(p));
    for (int place = 0; place < axes; place++)
        print_close(p);
}

static void print_entry(struct printer *p)
{
    const struct kernel *kernel = p->kernel;
    struct results results = results_of(kernel);
    p->function = NULL;
    print_signature(p);
    print_scratch(p);
    if (kernel->stops.count)
        print_line(p, "int hm_stopped[1] = { 0 };");
    if (kernel->by_thread)
        print_seat(p);
    vec_each (var, kernel->all)
        if (var->lasting)
            print_declaration(p, var, true);
    print_accumulators(p);
    if (p->gang)
        print_gangs(p);
    else
        print_iterations(p, &results);
    if (kernel->stops.count)
        print_line(p, "hm_done:;");
    if (results.row_bytes)
        print_reductions(p, &results);
    print_close(p);
}

const char *print_kernel(const struct kernel *kernel, const struct spread *spread, int dialect)
{
    struct arena *arena = kernel->arena;
    struct printer p = { .arena = arena,
                         .kernel = kernel,
                         .spread = spread,
                         .gang = spread && dialect == HM_RT_CUDA ? spread->gang : NULL,
                         .dialect = &dialects[dialect],
                         .dialect_index = dialect,
                         .types = { .arena = arena },
                         .code = { .arena = arena } };
    if (dialect == HM_RT_OPENCL)
        text_format(
            &p.types,
            "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL FP_CONTRACT %s\n",
            kernel->fuses ? "ON" : "OFF");
    if (dialect == HM_RT_CUDA)
        print_negation_helpers(&p);
    vec_each (function, kernel->functions)
        print_function(&p, function);
    print_entry(&p);
    return arena_format(arena, "%s%s%s", text_string(&p.types), p.types.length ? "\n" : "",
                        p.code.data);
}
