/* Dynamic programming over states, launch by launch.
 *
 * States that differ only in what no longer matters are one, and those that cannot beat the best
 * known mapping are dropped. If too many remain, the dearest go too; the least that any of those
 * could have led to then limits the lower bound.
 *
 * A layer stays in the order of its mappings, so that ties go to the first device. */
#include "plan/solve.h"

#include <math.h>

/* Together these keep a search to a few seconds and a few hundred megabytes. */
static const double MOST_WORDS_HANDLED = 1.5e9, MOST_TRACES = 4e7, MOST_WORDS_HELD = 2e7;
/* A step costs about this much besides copying its state. */
static const double WORDS_OF_OVERHEAD = 24;
/* A few units in the last place. TIE would add up over a long profile. */
static const double STEP_ROUNDING = 2e-15;

struct trace {
    int parent;
    uint8_t device;
};

struct candidate {
    double cost;
    struct trace trace;
    state words;
};

struct layer {
    struct candidate *candidates;
    copies *words;
    int count;
};

struct search {
    const struct problem *problem;
    size_t width;
    struct layer now, next;
    double *costs; /* room to rank a layer in */
    int *slots;
    size_t slot_count;
    bool *stale_after;   /* for each use: nothing reads this version of the buffer again */
    size_t *last_launch; /* of each kernel */
    double dropped;
};

static void find_ends(struct arena *arena, struct search *s)
{
    const struct profile *profile = s->problem->profile;
    bool *wanted = arena_allocate(arena, (size_t)profile->buffers.count);
    s->stale_after = arena_allocate(arena, profile->use_count);
    s->last_launch =
        arena_allocate(arena, (size_t)profile->kernel_names.list.count * sizeof *s->last_launch);
    for (size_t i = profile->launch_count; i-- > 0;) {
        size_t *last = &s->last_launch[profile->launches[i].kernel];
        *last = MAX(*last, i);
        each_use (use, profile, i) {
            s->stale_after[use - profile->uses] = !wanted[use->buffer];
            wanted[use->buffer] = use->reads;
        }
    }
}

static void forget_what_is_over(const struct search *s, state words, size_t launch)
{
    const struct problem *problem = s->problem;
    const struct profile *profile = problem->profile;
    each_use (use, profile, launch)
        if (s->stale_after[use - profile->uses] &&
            !problem->limited) /* else it still takes up room */
            words[use->buffer] = 0;
    if (problem->per_kernel && s->last_launch[profile->launches[launch].kernel] == launch)
        *state_kernel(problem, words, launch) = 0;
}

/* The next layer's spare words hold the state. */
static void admit(struct search *s, struct candidate candidate)
{
    size_t words = s->problem->state_words;
    uint64_t hash = 0;
    for (size_t i = 0; i < words; i++)
        hash = (hash ^ candidate.words[i] ^ hash >> 29) * 0x9e3779b97f4a7c15;
    for (size_t at = hash >> 32;; at++) {
        int *slot = &s->slots[at & (s->slot_count - 1)];
        if (*slot >= 0) {
            struct candidate *old = &s->next.candidates[*slot];
            if (memcmp(old->words, candidate.words, words * sizeof(copies)) != 0)
                continue;
            if (candidate.cost >= old->cost * (1 - STEP_ROUNDING))
                return;
            old->cost = INFINITY;
        }
        *slot = s->next.count;
        s->next.candidates[s->next.count++] = candidate;
        return;
    }
}

/* The value that sorting would put at `rank`, by Hoare's selection. Those before it are
 * no larger. */
static double select_rank(double *values, int count, int rank)
{
    for (int low = 0, high = count - 1; low < high;) {
        double pivot = values[rank];
        int left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
    return values[rank];
}

/* Keeps the cheapest of the next layer, and returns the least cost of those that go. */
static double trim(struct search *s)
{
    struct layer *layer = &s->next;
    double limit = INFINITY;
    int at_limit = 0, kept = 0;
    if ((size_t)layer->count > s->width) {
        for (int i = 0; i < layer->count; i++)
            s->costs[i] = layer->candidates[i].cost;
        limit = select_rank(s->costs, layer->count, (int)s->width);
        for (size_t i = 0; limit < INFINITY && i < s->width; i++)
            at_limit += s->costs[i] == limit;
    }
    for (int i = 0; i < layer->count; i++) {
        double cost = layer->candidates[i].cost;
        if (cost < limit || (cost == limit && at_limit-- > 0))
            layer->candidates[kept++] = layer->candidates[i];
    }
    layer->count = kept;
    return limit;
}

/* `rest` is the least that the later launches cost. */
static void advance(struct search *s, size_t launch, double rest, double to_beat)
{
    const struct problem *problem = s->problem;
    size_t words = problem->state_words;
    for (s->slot_count = 2; s->slot_count < 2 * (size_t)s->now.count * (size_t)problem->devices;)
        s->slot_count *= 2;
    memset(s->slots, 0xff, s->slot_count * sizeof *s->slots);
    s->next.count = 0;
    for (int parent = 0; parent < s->now.count; parent++) {
        const struct candidate *from = &s->now.candidates[parent];
        each_device (device, launch_devices(problem, launch)) {
            double cost = from->cost + step_cost(problem, from->words, launch, device);
            if (cost == INFINITY || cost + rest > to_beat * (1 + TIE))
                continue;
            state after = memcpy(s->next.words + (size_t)s->next.count * words, from->words,
                                 words * sizeof(copies));
            step_take(problem, after, launch, device);
            forget_what_is_over(s, after, launch);
            admit(s, (struct candidate){ cost, { parent, (uint8_t)device }, after });
        }
    }
    s->dropped = fmin(s->dropped, trim(s) + rest);
    struct layer done = s->now;
    s->now = s->next;
    s->next = done;
}

static size_t choose_width(const struct problem *problem, double effort)
{
    double launches = (double)problem->profile->launch_count + 1,
           words = (double)problem->state_words;
    double by_time =
        MOST_WORDS_HANDLED / (launches * problem->devices * (words + WORDS_OF_OVERHEAD));
    double by_room = MOST_WORDS_HELD / (problem->devices * (words + WORDS_OF_OVERHEAD));
    return (size_t)(effort * MIN(MIN(by_time, by_room), MOST_TRACES / launches));
}

static struct layer new_layer(struct arena *arena, const struct search *s)
{
    size_t most = s->width * (size_t)s->problem->devices + 1;
    return (struct layer){ .candidates = arena_allocate(arena, most * sizeof(struct candidate)),
                           .words = arena_allocate(arena, most * s->problem->state_words *
                                                              sizeof(copies)) };
}

void search_states(const struct problem *problem, double effort, struct solution *solution)
{
    size_t launches = problem->profile->launch_count;
    struct search s = { .problem = problem,
                        .width = choose_width(problem, effort),
                        .dropped = INFINITY };
    if (s.width < 2)
        return;
    struct arena arena = { 0 };
    struct trace **traces = arena_allocate(&arena, launches * sizeof *traces);
    double *rest = arena_allocate(&arena, (launches + 1) * sizeof *rest);
    for (size_t i = launches; i-- > 0;)
        rest[i] = rest[i + 1] + cheapest_run(problem, i);
    find_ends(&arena, &s);
    s.slots = arena_allocate(&arena, 4 * s.width * (size_t)problem->devices * sizeof *s.slots);
    s.costs = arena_allocate(&arena, s.width * (size_t)problem->devices * sizeof *s.costs);
    s.now = new_layer(&arena, &s);
    s.next = new_layer(&arena, &s);
    s.now.candidates[s.now.count++] = (struct candidate){ .words = state_new(&arena, problem) };

    for (size_t i = 0; i < launches; i++) {
        advance(&s, i, rest[i + 1], solution->cost);
        traces[i] = arena_allocate(&arena, (size_t)s.now.count * sizeof **traces);
        for (int at = 0; at < s.now.count; at++)
            traces[i][at] = s.now.candidates[at].trace;
    }
    int best = 0;
    for (int at = 1; at < s.now.count; at++)
        best = s.now.candidates[at].cost < s.now.candidates[best].cost * (1 - TIE) ? at : best;
    if (s.now.count > 0) {
        mapping devices = mapping_new(problem, solution);
        for (size_t i = launches; i-- > 0; best = traces[i][best].parent)
            devices[i] = traces[i][best].device;
        solution_offer(problem, solution, devices);
    }
    solution_bound(solution, MIN(solution->cost, s.dropped));
    arena_free(&arena);
}

void solve_states(const struct problem *problem, struct solution *solution)
{
    search_states(problem, 1, solution);
}
