/* Folding the groups' rows of partials. */
#include "runtime/outcome.h"

#include "runtime/scalar.h"

#include <string.h>

struct rows {
    const char *first;
    size_t count, bytes;
};

static long iteration_in(const char *row, const struct hm_rt_result *result)
{
    long iteration;
    memcpy(&iteration, row + result->iteration_offset, sizeof iteration);
    return iteration;
}

/* Whether a key that comes later takes the place of an earlier one. */
static bool displaces(const struct hm_rt_result *key, const void *later, const void *earlier)
{
    if (key->operation == HM_RT_LATEST)
        return true;
    long double a = scalar_load(key->layout[0], later), b = scalar_load(key->layout[0], earlier);
    switch (key->operation) {
    case HM_RT_FIRST_MIN:
        return a < b;
    case HM_RT_LAST_MIN:
        return a <= b;
    case HM_RT_FIRST_MAX:
        return a > b;
    default:
        return a >= b;
    }
}

/* The row that a thread going through the iterations in order would be left with, or NULL. */
static const char *picked_row(struct rows rows, const struct hm_rt_result *key, const void *before)
{
    const char *best = NULL;
    for (const char *row = rows.first; row < rows.first + rows.count * rows.bytes;
         row += rows.bytes) {
        if (iteration_in(row, key) < 0)
            continue;
        if (!best || (iteration_in(row, key) > iteration_in(best, key)
                          ? displaces(key, row + key->offset, best + key->offset)
                          : !displaces(key, best + key->offset, row + key->offset)))
            best = row;
    }
    return best && displaces(key, best + key->offset, before) ? best : NULL;
}

void outcome_apply(const struct outcome *outcome, const struct hm_rt_kernel *kernel, int seat,
                   void *const *variables)
{
    for (int i = 0; i < kernel->result_count; i++) {
        const struct hm_rt_result *result = &kernel->results[i];
        struct rows rows = { outcome->results + kernel->last_bytes, outcome->groups,
                             (size_t)kernel->row_bytes };
        if (result->own) {
            rows.count /= (size_t)outcome->seats;
            rows.first += (size_t)seat * rows.count * rows.bytes;
        } else if (seat > 0) {
            continue;
        }
        if (result->operation != HM_RT_LAST && result->operation < HM_RT_LATEST) {
            scalar_fold_many(result->layout[0], result->operation, variables[i],
                             rows.first + result->offset, rows.bytes, rows.count);
            continue;
        }
        const char *source =
            result->operation == HM_RT_LAST
                ? outcome->results
                : picked_row(rows, &kernel->results[result->key], variables[result->key]);
        if (source)
            memcpy(variables[i], source + result->offset, (size_t)result->bytes);
    }
}
