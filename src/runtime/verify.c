/* Comparing by type: integers exactly, floating point within what rounding can explain. */
#include "runtime/verify.h"

#include "runtime/scalar.h"

#include <math.h>
#include <stdlib.h>

/* Shares of the largest magnitude in an array, since cancellation makes small elements inexact.
 * A float sum of millions of terms drifts on the host, which adds them one at a time. */
static const double DOUBLE_TOLERANCE = 1e-9, FLOAT_TOLERANCE = 1e-4,
                    FLOAT_REDUCTION_TOLERANCE = 1e-2;

struct expectation {
    struct expectation *next;
    const char *name, *layout;
    const char *origin; /* the host's element 0 */
    const char *host;
    size_t bytes;
    char *device;
    char *before; /* if set, only what the device changed is the loop's to compare */
    long double least_scale;
    bool is_array, is_reduction;
};

struct difference {
    long count, element;
    long double host, device;
};

static atomic_long launches, differing;

static struct expectation *expect(struct hm_rt_launch *launch, struct expectation fields,
                                  const void *device)
{
    struct expectation *e = must_allocate(sizeof *e);
    *e = fields;
    e->device = memcpy(must_allocate(e->bytes), device, e->bytes);
    e->next = launch->check;
    launch->check = e;
    return e;
}

/* Objects that stored pointers reach start anywhere in a piece, so all is taken for one type. */
static const char *layout_in_pieces(const char *layout)
{
    return !layout[1] ? layout : strchr(layout, 'd') ? "d" : strchr(layout, 'f') ? "f" : "B";
}

/* A team's own arrays are compared with nothing, as they do not stay together. */
void verify_expect_memory(struct hm_rt_launch *launch, int root, const struct region *region,
                          struct piece piece, const char *before, const char *after)
{
    const struct hm_rt_root *about = &launch->kernel->roots[root];
    if (about->flags & HM_RT_PARTIAL)
        return;
    bool scattered = (about->flags & HM_RT_REACHED) && (region->pieces.count > 1 || !piece.block);
    struct expectation *e = expect(
        launch,
        (struct expectation){ .name = about->name,
                              .layout = scattered ? layout_in_pieces(about->layout) : about->layout,
                              .origin = region->origin,
                              .host = piece.low,
                              .bytes = (size_t)(piece.high - piece.low),
                              .is_array = true },
        after);
    if (region->guessed || region->pieces.count)
        e->before = memcpy(must_allocate(e->bytes), before, e->bytes);
}

/* The terms of a sum may cancel, which leaves a total as small as its rounding error. */
static long double magnitude_of_terms(const struct hm_rt_kernel *kernel,
                                      const struct hm_rt_result *result,
                                      const struct outcome *outcome)
{
    long double magnitude = 0;
    const char *partial = outcome->results + kernel->last_bytes + result->offset;
    for (size_t group = 0; result->operation == HM_RT_SUM && group < outcome->groups; group++)
        magnitude +=
            fabsl(scalar_load(result->layout[0], partial + group * (size_t)kernel->row_bytes));
    return isfinite(magnitude) ? magnitude : 0;
}

void verify_expect_results(struct hm_rt_launch *launch, const struct outcome *outcome)
{
    void **expected = must_allocate((size_t)(launch->kernel->result_count + 1) * sizeof *expected);
    for (int i = 0; i < launch->kernel->result_count; i++) {
        const struct hm_rt_result *result = &launch->kernel->results[i];
        struct expectation *e =
            expect(launch,
                   (struct expectation){ .name = result->name,
                                         .layout = result->layout,
                                         .origin = launch->results[i],
                                         .host = launch->results[i],
                                         .bytes = (size_t)result->bytes,
                                         .is_reduction = result->operation != HM_RT_LAST },
                   launch->results[i]);
        e->least_scale = magnitude_of_terms(launch->kernel, result, outcome);
        expected[i] = e->device;
    }
    outcome_apply(outcome, launch->kernel, 0, expected);
    free((void *)expected);
}

/* The letter at each byte of an element where a scalar starts, and 0 at the others. */
static char *spell_out(const char *layout, size_t *element_bytes)
{
    char *letters = NULL;
    *element_bytes = 0;
    for (char *letter; *layout; layout = letter + 1) {
        size_t count = strtoul(layout, &letter, 10), bytes = scalar_bytes(*letter);
        count = letter == layout ? 1 : count;
        letters = must_resize(letters, *element_bytes + count * bytes);
        memset(letters + *element_bytes, 0, count * bytes);
        for (; count > 0; count--, *element_bytes += bytes)
            if (*letter != 'x')
                letters[*element_bytes] = *letter;
    }
    return letters;
}

static bool agree(const struct expectation *e, char letter, long double host, long double device,
                  long double scale)
{
    if (host == device || (isnan(host) && isnan(device)))
        return true;
    double tolerance = letter == 'd'     ? DOUBLE_TOLERANCE
                       : e->is_reduction ? FLOAT_REDUCTION_TOLERANCE
                                         : FLOAT_TOLERANCE;
    return scalar_is_real(letter) && fabsl(host - device) <= tolerance * scale;
}

static struct difference compare(const struct expectation *e)
{
    struct difference difference = { 0 };
    size_t period;
    char *letters = spell_out(e->layout, &period);
    long double scale = e->least_scale;
    for (int pass = 0; letters && pass < 2; pass++) { /* the first finds the scale */
        long distance = e->host - e->origin;
        size_t phase = (size_t)(distance % (long)period + (long)period) % period;
        for (size_t at = 0; at < e->bytes; at++, phase = phase + 1 == period ? 0 : phase + 1) {
            char letter = letters[phase];
            size_t bytes = letter ? scalar_bytes(letter) : 0;
            if (!letter || at + bytes > e->bytes ||
                (e->before && memcmp(e->before + at, e->device + at, bytes) == 0))
                continue;
            long double host = scalar_load(letter, e->host + at),
                        device = scalar_load(letter, e->device + at);
            if (pass == 0 && scalar_is_real(letter) && isfinite(host))
                scale = fmaxl(scale, fabsl(host));
            if (pass == 1 && !agree(e, letter, host, device, scale) && difference.count++ == 0)
                difference =
                    (struct difference){ 1, (distance + (long)at - (long)phase) / (long)period,
                                         host, device };
        }
    }
    free(letters);
    return difference;
}

static void report(const struct loop *loop, int place, const struct expectation *e,
                   struct difference difference)
{
    struct arena arena = { 0 };
    const char *where =
        e->is_array ? arena_format(&arena, "element %ld of '%s'", difference.element, e->name)
                    : arena_format(&arena, "'%s'", e->name);
    complain("verify: %s: %s is %.17Lg on the host but %.17Lg on %s%s", loop->name, where,
             difference.host, difference.device, places[place].device.name,
             difference.count > 1 ? arena_format(&arena, " (%ld numbers differ)", difference.count)
                                  : "");
    arena_free(&arena);
}

void verify_compare(struct hm_rt_launch *launch, int place)
{
    struct loop *loop = launch->kernel->state;
    bool differs = false;
    for (struct expectation *e = launch->check, *next; e; e = next) {
        struct difference difference = compare(e);
        if (difference.count && !atomic_exchange(&loop->differs, true))
            report(loop, place, e, difference);
        differs |= difference.count > 0;
        next = e->next;
        free(e->device);
        free(e->before);
        free(e);
    }
    launch->check = NULL;
    launches++;
    differing += differs;
}

void verify_summarise(void)
{
    if (runtime.settings.verify)
        complain("verify: %ld of %ld offloaded launches differed from the host", (long)differing,
                 (long)launches);
}
