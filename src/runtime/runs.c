/* A sorted array of runs. A block seldom has more than a few. */
#include "runtime/runs.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void runs_start(struct runs *runs, size_t bytes, copies valid)
{
    *runs = (struct runs){ .items = must_allocate(sizeof(struct run)), .count = 1, .capacity = 1 };
    runs->items[0] = (struct run){ 0, bytes, valid };
}

void runs_free(struct runs *runs)
{
    free(runs->items);
}

static int index_of(const struct runs *runs, size_t offset)
{
    int low = 0;
    for (int high = runs->count - 1; low < high;) {
        int middle = low + (high - low) / 2;
        if (runs->items[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct run runs_at(const struct runs *runs, size_t offset)
{
    return runs->items[index_of(runs, offset)];
}

struct run runs_piece(const struct runs *runs, size_t offset, size_t end)
{
    struct run run = runs_at(runs, offset);
    return (struct run){ offset, MIN(run.end, end), run.valid };
}

void runs_set(struct runs *runs, struct run stretch)
{
    int at = index_of(runs, stretch.start), first = MAX(at - 1, 0),
        last = MIN(at + 1, runs->count - 1);
    struct run old = runs->items[at], none = { 0 };
    const struct run parts[] = {
        first < at ? runs->items[first] : none, { old.start, stretch.start, old.valid }, stretch,
        { stretch.end, old.end, old.valid },    last > at ? runs->items[last] : none,
    };
    struct run merged[COUNT_OF(parts)];
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].start == parts[i].end)
            continue;
        if (count && merged[count - 1].valid == parts[i].valid)
            merged[count - 1].end = parts[i].end;
        else
            merged[count++] = parts[i];
    }
    int after = runs->count - last - 1;
    runs->count = first + count + after;
    if (runs->count > runs->capacity) {
        runs->capacity = 2 * runs->count;
        runs->items = must_resize(runs->items, (size_t)runs->capacity * sizeof(struct run));
    }
    memmove(runs->items + first + count, runs->items + last + 1,
            (size_t)after * sizeof(struct run));
    memcpy(runs->items + first, merged, (size_t)count * sizeof(struct run));
}
