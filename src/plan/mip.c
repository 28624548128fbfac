/* The mapping as a mixed-integer program, after Albayrak's section 3.5, extended to any number of
 * devices, read-only copies, start-up and memory sizes. A buffer has variables only where it is
 * used.
 *
 *     x<i>_<d>      launch i, or kernel i, runs on device d (binary)
 *     y<u>_<s>_<d>  use u copies its buffer from s to d
 *     v<u>_<d>      after use u, which only reads, the buffer is valid on d
 *     s<d>          device d is started
 *     one           is fixed at 1, and stands for a buffer's first copy */
#include "base/file.h"
#include "base/process.h"
#include "plan/solve.h"

#include <math.h>
#include <stdlib.h>

/* GLPK needs about 200 bytes for each term, and cannot solve even the relaxation of this many. */
static const double MOST_TERMS = 1e7;
/* GLPK overlooks costs far below the largest. Its bound is trusted to within this share, and only
 * if no single cost exceeds the mapping's by more than this factor. */
static const double BOUND_TOLERANCE = 1e-6, MOST_COST_SPREAD = 16;

struct program {
    const struct problem *problem;
    double ceiling; /* dearer terms are written as this, which can only lower the optimum */
};

/* What says where a buffer is valid: the x of its writer, the v of its last reader, or its home. */
struct holder {
    char letter;
    size_t index;
    copies devices; /* that have such a variable */
};

static size_t chooser(const struct problem *problem, size_t launch)
{
    return problem->per_kernel ? (size_t)problem->profile->launches[launch].kernel : launch;
}

static void write_held(FILE *out, double coefficient, struct holder holder, int device)
{
    if (!copies_has(holder.devices, device))
        return;
    if (holder.letter)
        fprintf(out, " %+.17g %c%zu_%d\n", coefficient, holder.letter, holder.index, device);
    else
        fprintf(out, " %+.17g one\n", coefficient);
}

static struct holder holder_after(const struct problem *problem, struct holder before,
                                  const struct use *use, size_t launch)
{
    copies devices = launch_devices(problem, launch);
    if (use->writes)
        return (struct holder){ 'x', chooser(problem, launch), devices };
    return (struct holder){ 'v', (size_t)(use - problem->profile->uses), before.devices | devices };
}

static struct holder *first_holders(struct arena *arena, const struct profile *profile)
{
    struct holder *holders =
        arena_allocate(arena, (size_t)profile->buffers.count * sizeof *holders);
    vec_each (buffer, profile->buffers)
        holders[buffer_at].devices = copies_only(buffer.home);
    return holders;
}

static void write_objective(struct arena *arena, const struct problem *problem, size_t choosers,
                            double ceiling, FILE *out)
{
    const struct profile *profile = problem->profile;
    size_t devices = (size_t)problem->devices;
    double *runs = arena_allocate(arena, choosers * devices * sizeof *runs);
    struct holder *holders = first_holders(arena, profile);
    fputs("Minimize\n cost: 0 one\n", out);
    for (size_t i = 0; i < profile->launch_count; i++) {
        each_device (to, launch_devices(problem, i)) {
            runs[chooser(problem, i) * devices + (size_t)to] += run_cost(problem, i, to);
            each_use (use, profile, i)
                each_device (from, use->reads ? holders[use->buffer].devices & ~copies_only(to) : 0)
                    fprintf(out, " %+.17g y%td_%d_%d\n",
                            fmin(copy_cost(problem, use->buffer, from, to), ceiling),
                            use - profile->uses, from, to);
        }
        each_use (use, profile, i)
            holders[use->buffer] = holder_after(problem, holders[use->buffer], use, i);
    }
    for (size_t i = 0; i < choosers * devices; i++)
        if (runs[i] > 0)
            fprintf(out, " %+.17g x%zu_%zu\n", fmin(runs[i], ceiling), i / devices, i % devices);
    for (int d = 0; d < problem->devices; d++)
        fprintf(out, " %+.17g s%d\n", fmin(startup_cost(problem, d), ceiling), d);
}

static void write_arrivals(FILE *out, const char *sign, size_t use, copies sources, int to)
{
    each_device (from, sources & ~copies_only(to))
        fprintf(out, " %s y%zu_%d_%d\n", sign, use, from, to);
}

/* A read needs a valid copy on its device; a copy needs a valid source, and happens only for a
 * read. */
static void write_read(const struct problem *problem, struct holder before, const struct use *use,
                       size_t launch, FILE *out)
{
    size_t u = (size_t)(use - problem->profile->uses), x = chooser(problem, launch);
    copies possible = launch_devices(problem, launch);
    bool own_write = before.letter == 'x' && before.index == x; /* the same kernel wrote it */
    each_device (to, own_write ? 0 : possible) {
        write_held(out, 1, before, to);
        write_arrivals(out, "+", u, before.devices, to);
        fprintf(out, " - x%zu_%d >= 0\n", x, to);
        each_device (from, before.devices & ~copies_only(to)) {
            write_held(out, 1, before, from);
            fprintf(out, " - y%zu_%d_%d >= 0\n", u, from, to);
        }
    }
    each_device (to, use->writes ? 0 : possible | before.devices) {
        bool arrives = copies_has(possible, to) && !own_write;
        if (arrives) {
            write_arrivals(out, "-", u, before.devices, to);
            fprintf(out, " + x%zu_%d >= 0\n", x, to);
            write_arrivals(out, "+", u, before.devices, to);
        }
        write_held(out, 1, before, to);
        fprintf(out, " - v%zu_%d = 0\n", u, to);
    }
}

/* Buffers that one launch wrote share a variable, which a row may name only once. `shared` has a
 * zero for each x, and before them one for the first copies. */
static void write_memory(const struct problem *problem, const struct holder *holders, int device,
                         double *shared, FILE *out)
{
    const struct profile *profile = problem->profile;
    bool any = false;
    for (int pass = 0; pass < 2; pass++)
        vec_each (buffer, profile->buffers) {
            struct holder holder = holders[buffer_at];
            if (!copies_has(holder.devices, device))
                continue;
            double *bytes = holder.letter == 'v' ? &buffer.bytes
                                                 : &shared[holder.letter ? holder.index + 1 : 0];
            if (pass == 0) {
                *bytes += buffer.bytes;
            } else if (*bytes > 0) {
                write_held(out, *bytes, holder, device);
                *bytes = 0;
                any = true;
            }
        }
    if (any)
        fprintf(out, " <= %.17g\n", profile->devices[device].memory_bytes);
}

static void write_choice(const struct problem *problem, size_t x, copies possible, FILE *out)
{
    each_device (d, possible)
        fprintf(out, " + x%zu_%d\n", x, d);
    fputs(" = 1\n", out);
    each_device (d, possible)
        if (startup_cost(problem, d) > 0)
            fprintf(out, " s%d - x%zu_%d >= 0\n", d, x, d);
}

static copies chooser_devices(const struct problem *problem, size_t x)
{
    return problem->per_kernel ? problem->kernel_devices[x] : launch_devices(problem, x);
}

static void write_program(FILE *out, const void *context)
{
    const struct program *program = context;
    const struct problem *problem = program->problem;
    const struct profile *profile = problem->profile;
    struct arena arena = { 0 };
    size_t choosers =
        problem->per_kernel ? (size_t)profile->kernel_names.list.count : profile->launch_count;
    fprintf(out,
            "\\ x<i>_<d> = 1 puts %s i on device d, both counted from 0 in the profile's order.\n",
            problem->per_kernel ? "kernel" : "launch");
    write_objective(&arena, problem, choosers, program->ceiling, out);
    fputs("Subject To\n one = 1\n", out);
    for (size_t x = 0; x < choosers; x++)
        write_choice(problem, x, chooser_devices(problem, x), out);
    struct holder *holders = first_holders(&arena, profile);
    double *shared = arena_allocate(&arena, (choosers + 1) * sizeof *shared);
    for (size_t i = 0; i < profile->launch_count; i++) {
        each_use (use, profile, i) {
            if (use->reads)
                write_read(problem, holders[use->buffer], use, i, out);
            holders[use->buffer] = holder_after(problem, holders[use->buffer], use, i);
        }
        each_device (d, launch_devices(problem, i) & problem->limited)
            write_memory(problem, holders, d, shared, out);
    }
    fputs("Binaries\n one\n", out);
    for (size_t x = 0; x < choosers; x++)
        each_device (d, chooser_devices(problem, x))
            fprintf(out, " x%zu_%d\n", x, d);
    fputs("End\n", out);
    arena_free(&arena);
}

double mip_size(const struct problem *problem)
{
    const struct profile *profile = problem->profile;
    double devices = problem->devices;
    double memory = __builtin_popcountll(problem->limited) * (double)profile->buffers.count;
    return (double)profile->launch_count * (devices + memory) +
           4 * (double)profile->use_count * devices * devices;
}

bool mip_export(const struct problem *problem, const char *path, struct error *error)
{
    return file_save(path, write_program, &(struct program){ problem, INFINITY }, error);
}

/* The solver prints a lower bound, and then the binary variables that are 1, if it found any
 * mapping. Returns the bound. */
static double read_answer(const struct problem *problem, const char *answer,
                          struct solution *solution)
{
    size_t launches = problem->profile->launch_count;
    char *at;
    double bound = strtod(answer, &at);
    mapping chosen = mapping_new(problem, solution), devices = mapping_new(problem, solution);
    bool found = strstr(at, "one") != NULL;
    while ((at = strchr(at, 'x'))) {
        size_t x = strtoul(at + 1, &at, 10);
        chosen[MIN(x, launches)] = (uint8_t)strtoul(at + 1, &at, 10);
    }
    for (size_t i = 0; i < launches; i++)
        devices[i] = chosen[chooser(problem, i)];
    if (found)
        solution_offer(problem, solution, devices);
    return bound;
}

static bool run_program(struct program program, struct solver_options options,
                        struct solution *solution, double *bound, struct error *error)
{
    struct arena *arena = solution->arena;
    const char *model = scratch_file(arena), *answer = scratch_file(arena),
               *log = scratch_file(arena);
    const char *words[] = { options.mip_program, model,
                            arena_format(arena, "%.17g", options.time_limit_s) };
    struct text printed = { .arena = arena };
    pid_t child = file_save(model, write_program, &program, error)
                      ? process_start(arena, (strings){ words, COUNT_OF(words) },
                                      (struct streams){ .out = answer, .err = log }, error)
                      : -1;
    bool solved = child >= 0 && process_wait(child) == 0;
    if (child >= 0 && file_read(solved ? answer : log, &printed, error) && !solved)
        fail(error, "the MIP solver failed: %.*s", (int)strcspn(text_string(&printed), "\n"),
             text_string(&printed));
    if (solved)
        *bound = read_answer(program.problem, text_string(&printed), solution);
    scratch_close(model);
    scratch_close(answer);
    scratch_close(log);
    return solved;
}

/* The best mapping so far caps the costs. One that is far better calls for another round. */
bool solve_mip(const struct problem *problem, struct solver_options options,
               struct solution *solution, struct error *error)
{
    if (!options.mip_program)
        return fail(error, "there is no MIP solver; use --solver exact");
    if (mip_size(problem) > MOST_TERMS)
        return fail(error, "the profile is too large for the MIP solver; use --solver exact");
    double end_s = seconds_now() + options.time_limit_s, bound = 0, ceiling;
    do {
        ceiling = 2 * solution->cost;
        if (!run_program((struct program){ problem, ceiling }, options, solution, &bound, error))
            return false;
        options.time_limit_s = fmax(0, end_s - seconds_now());
    } while (ceiling > MOST_COST_SPREAD * solution->cost);
    if (bound <= solution->cost * (1 + BOUND_TOLERANCE))
        solution_bound(solution, MIN(bound, solution->cost));
    return true;
}
