/* Mapping onto two sides as a minimum cut.
 *
 * Each launch, or each kernel, is a node, and its side of the cut is its device. A version of a
 * buffer lasts from one write to the next. It is copied across once if any of its readers is on the
 * other side from its writer, however many are: two helper nodes charge for that, one each way.
 *
 * One side is a single device. The other stands for all the rest, with the best time and the
 * cheapest link of any of them, so with more than two devices the cut's cost is a lower bound. */
#include "plan/mincut.h"
#include "plan/solve.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { ALONE = -1, REST = -2 }; /* in place of a node whose side is fixed */

struct version {
    int writer;
    int reader;          /* the only one so far that is a node, or ALONE for none */
    int outward, inward; /* helper nodes, or ALONE until they are needed */
    bool read_alone, read_rest;
};

struct cutting {
    const struct problem *problem;
    int alone;
    double ceiling;    /* no mapping worth having pays this much for one thing */
    double scale;      /* from costs to capacities */
    size_t rounded;    /* costs that no capacity equals */
    double (*copy)[2]; /* for each buffer: out of the lone device, and into it */
    int *nodes;        /* of each launch */
    struct version *versions;
    struct network network;
};

static double side_cost(const struct cutting *c, size_t launch, bool rest)
{
    copies possible = launch_devices(c->problem, launch), alone = copies_only(c->alone);
    double least = INFINITY;
    each_device (device, possible & (rest ? ~alone : alone))
        least = MIN(least, run_cost(c->problem, launch, device));
    return least;
}

/* ALONE or REST if the other side is impossible, or dearer by more than all the copies that the
 * choice could save; else 0. That keeps prohibitive times from coarsening the capacities. */
static int fixed_side(const struct cutting *c, size_t launch, double alone, double rest)
{
    double at_stake = c->problem->per_kernel ? DBL_MAX : 0;
    each_use (use, c->problem->profile, launch)
        at_stake +=
            (use->reads + use->writes) * MAX(c->copy[use->buffer][0], c->copy[use->buffer][1]);
    return rest - alone > at_stake ? ALONE : alone - rest > at_stake ? REST : 0;
}

static int64_t capacity(struct cutting *c, double cost)
{
    cost = MIN(cost, c->ceiling);
    c->rounded += floor(cost * c->scale) != cost * c->scale;
    return (int64_t)(cost * c->scale);
}

/* Charges `forward` if `a` is alone and `b` is not, and `backward` for the reverse. */
static void charge(struct cutting *c, int a, int b, int64_t forward, int64_t backward)
{
    if (a >= 0 && b >= 0 && a != b)
        network_join(&c->network, a, b, forward, backward);
    else if (a >= 0 && b < 0)
        network_bias(&c->network, a, b == ALONE ? backward : -forward);
    else if (a < 0 && b >= 0)
        network_bias(&c->network, b, a == ALONE ? forward : -backward);
}

static void attach(struct cutting *c, struct version *version, int reader)
{
    network_join(&c->network, version->outward, reader, UNCUTTABLE, 0);
    network_join(&c->network, reader, version->inward, UNCUTTABLE, 0);
}

static void add_reader(struct cutting *c, struct version *version, int reader)
{
    version->read_alone |= reader == ALONE;
    version->read_rest |= reader == REST;
    if (reader < 0 || reader == version->writer || reader == version->reader)
        return;
    if (version->reader >= 0 && version->outward < 0) {
        version->outward = network_add_node(&c->network);
        version->inward = network_add_node(&c->network);
        attach(c, version, version->reader);
    }
    if (version->outward >= 0)
        attach(c, version, reader);
    version->reader = reader;
}

/* A reader whose side is fixed settles its direction, whatever the others do. */
static void close_version(struct cutting *c, int buffer, int next_writer)
{
    struct version *v = &c->versions[buffer];
    bool read = v->read_alone || v->read_rest || v->reader >= 0;
    int64_t out = read ? capacity(c, c->copy[buffer][0]) : 0,
            in = read ? capacity(c, c->copy[buffer][1]) : 0;
    if (v->read_rest)
        charge(c, v->writer, REST, out, 0);
    if (v->read_alone)
        charge(c, v->writer, ALONE, 0, in);
    out = v->read_rest ? 0 : out;
    in = v->read_alone ? 0 : in;
    if (v->outward >= 0) {
        charge(c, v->writer, v->outward, out, 0);
        charge(c, v->writer, v->inward, 0, in);
    } else if (v->reader >= 0) {
        charge(c, v->writer, v->reader, out, in);
    }
    *v = (struct version){ .writer = next_writer, .reader = ALONE, .outward = ALONE };
}

static void describe(struct cutting *c)
{
    const struct problem *problem = c->problem;
    const struct profile *profile = problem->profile;
    for (int kernel = 0; problem->per_kernel && kernel < profile->kernel_names.list.count; kernel++)
        network_add_node(&c->network);
    vec_each (buffer, profile->buffers)
        c->versions[buffer_at] = (struct version){ .writer = buffer.home == c->alone ? ALONE : REST,
                                                   .reader = ALONE,
                                                   .outward = ALONE };
    for (size_t i = 0; i < profile->launch_count; i++) {
        double alone = side_cost(c, i, false), rest = side_cost(c, i, true);
        int node = fixed_side(c, i, alone, rest);
        if (node == 0)
            node =
                problem->per_kernel ? profile->launches[i].kernel : network_add_node(&c->network);
        c->nodes[i] = node;
        if (node >= 0)
            network_bias(&c->network, node, capacity(c, rest) - capacity(c, alone));
        each_use (use, profile, i) {
            if (use->reads)
                add_reader(c, &c->versions[use->buffer], node);
            if (use->writes)
                close_version(c, use->buffer, node);
        }
    }
    for (int buffer = 0; buffer < profile->buffers.count; buffer++)
        close_version(c, buffer, ALONE);
}

static void set_costs(struct cutting *c)
{
    const struct problem *problem = c->problem;
    const struct profile *profile = problem->profile;
    for (int buffer = 0; buffer < profile->buffers.count; buffer++) {
        double *copy = c->copy[buffer];
        copy[0] = copy[1] = INFINITY;
        for (int other = 0; other < problem->devices; other++)
            if (other != c->alone) {
                copy[0] = MIN(copy[0], copy_cost(problem, buffer, c->alone, other));
                copy[1] = MIN(copy[1], copy_cost(problem, buffer, other, c->alone));
            }
    }
    double total = 0;
    for (size_t i = 0; i < profile->launch_count; i++) {
        double alone = side_cost(c, i, false), rest = side_cost(c, i, true);
        if (!fixed_side(c, i, alone, rest))
            total += MIN(alone, c->ceiling) + MIN(rest, c->ceiling);
        each_use (use, profile, i)
            for (int way = 0; use->reads && way < 2; way++)
                total += MIN(c->copy[use->buffer][way], c->ceiling);
    }
    c->scale = ldexp(1, MIN(58 - ilogb(MAX(total, 1e-200)), 900));
}

static bool is_rest(const struct cutting *c, size_t launch)
{
    int node = c->nodes[launch];
    return node < 0 ? node == REST : network_on_sink_side(&c->network, node);
}

/* The cost of the cut's sides, in the two-sided model that the capacities stand for. */
static double cut_cost(const struct cutting *c, copies *valid)
{
    const struct profile *profile = c->problem->profile;
    double cost = 0;
    vec_each (buffer, profile->buffers)
        valid[buffer_at] = copies_only(buffer.home != c->alone);
    for (size_t i = 0; i < profile->launch_count; i++) {
        bool rest = is_rest(c, i);
        double run = side_cost(c, i, rest);
        cost += run == INFINITY ? run : MIN(run, c->ceiling);
        each_use (use, profile, i) {
            cost += use->reads && !copies_has(valid[use->buffer], rest)
                        ? MIN(c->copy[use->buffer][!rest], c->ceiling)
                        : 0;
            valid[use->buffer] = copies_after(valid[use->buffer], rest, use->writes);
        }
    }
    return cost;
}

/* The cut's sides, with each launch of the rest on the cheapest of them in turn. A launch
 * that does not fit its side goes to the other. */
static void offer_sides(const struct cutting *c, struct solution *solution)
{
    const struct problem *problem = c->problem;
    state now = state_new(solution->arena, problem);
    mapping devices = mapping_new(problem, solution);
    for (size_t i = 0; i < problem->profile->launch_count; i++) {
        copies possible = launch_devices(problem, i), alone = copies_only(c->alone);
        copies side = possible & (is_rest(c, i) ? ~alone : alone);
        each_device (device, side & problem->limited)
            if (step_cost(problem, now, i, device) == INFINITY)
                side &= ~copies_only(device);
        step_greedily(problem, now, i, side ? side : possible, &devices[i]);
    }
    solution_offer(problem, solution, devices);
}

/* Start-up is outside the cut. A mapping that uses both sides pays at least the cheapest start-up
 * of each; one that uses a single side is costed as such. */
static double least_cost(struct cutting *c, copies *valid)
{
    const struct problem *problem = c->problem;
    size_t launches = problem->profile->launch_count;
    double alone_s = startup_cost(problem, c->alone), rest_s = INFINITY;
    for (int other = 0; other < problem->devices; other++)
        rest_s = other == c->alone ? rest_s : MIN(rest_s, startup_cost(problem, other));
    double least = cut_cost(c, valid) + alone_s + rest_s;
    for (int side = ALONE; side >= REST; side--) {
        for (size_t i = 0; i < launches; i++)
            c->nodes[i] = side;
        least = MIN(least, cut_cost(c, valid) + (launches == 0   ? 0
                                                 : side == ALONE ? alone_s
                                                                 : rest_s));
    }
    return least;
}

void solve_cuts(const struct problem *problem, struct solution *solution)
{
    const struct profile *profile = problem->profile;
    size_t buffers = (size_t)profile->buffers.count;
    struct cutting c = { .problem = problem,
                         .copy = must_allocate(buffers * sizeof *c.copy),
                         .nodes = must_allocate(profile->launch_count * sizeof *c.nodes),
                         .versions = must_allocate(buffers * sizeof *c.versions) };
    copies *valid = must_allocate(buffers * sizeof *valid);
    /* Each launch is a node at most, and two helpers serve at least two reads. */
    size_t most_nodes = profile->launch_count + profile->use_count;
    for (; most_nodes < INT32_MAX / 8 && c.alone < (problem->devices == 2 ? 1 : problem->devices) &&
           !solution_is_optimal(solution);
         c.alone++) {
        c.ceiling = 2 * solution->cost;
        set_costs(&c);
        c.network = network_start((int)most_nodes);
        describe(&c);
        network_prepare(&c.network);
        c.rounded = 0;
        describe(&c);
        network_cut(&c.network);
        offer_sides(&c, solution);
        /* Rounding to capacities loses less than one unit for each term that it changes. */
        double slack = 2 * (double)c.rounded / c.scale;
        solution_bound(solution, least_cost(&c, valid) - slack);
        network_free(&c.network);
    }
    free(valid);
    free(c.copy);
    free(c.nodes);
    free(c.versions);
}
