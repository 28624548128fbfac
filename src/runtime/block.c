/* Finding blocks by address, and the table of large statics. */
#include "runtime/block.h"

#include "runtime/heap.h"
#include "runtime/residence.h"

#include <stdlib.h>

/* Sorted by address. A change publishes a new table and leaves the old one to any reader in it. */
struct table {
    struct table *older;
    int count;
    struct block *blocks[];
};
static struct table *_Atomic statics;

static char *pages_end(const struct block *block)
{
    return block->start + round_up(block->bytes, PAGE_BYTES);
}

/* The number of statics that start at or before `address`. */
static int rank_of(const struct table *table, const void *address)
{
    int low = 0;
    for (int high = table ? table->count : 0; low < high;) {
        int middle = low + (high - low) / 2;
        if ((const void *)table->blocks[middle]->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct block *static_before(const void *address)
{
    const struct table *table = atomic_load(&statics);
    int rank = rank_of(table, address);
    return rank ? table->blocks[rank - 1] : NULL;
}

struct block *block_at(const void *address)
{
    struct block *block = heap_owns(address) ? heap_block_near(address) : static_before(address);
    const char *at = address;
    return block && at >= block->start && at < pages_end(block) ? block : NULL;
}

bool object_at(const void *pointer, struct object *object)
{
    if (heap_owns(pointer))
        return heap_object_at(pointer, object);
    struct block *block = static_before(pointer);
    if (!block || (const char *)pointer > pages_end(block))
        return false;
    *object = (struct object){ block->start, block->start + block->bytes, block, block->host_only };
    return true;
}

/* Moves *at to the next object before `end` whose pages are still the runtime's, and returns the
 * flag that would say otherwise. */
static atomic_bool *next_unsurrendered(const char **at, const char *end)
{
    const struct table *table = atomic_load(&statics);
    for (struct span *span; *at < end && heap_owns(*at) && (span = span_at(*at));) {
        atomic_bool *mark = span->kind == SPAN_SLAB ? &span->managed : &span->block.host_only;
        if (!*mark)
            return mark;
        *at = span->base + span->bytes;
    }
    for (int i = MAX(rank_of(table, *at) - 1, 0); table && i < table->count; i++) {
        struct block *block = table->blocks[i];
        if (block->start < end && *at < pages_end(block) && !block->host_only) {
            *at = block->start;
            return &block->host_only;
        }
    }
    return NULL;
}

bool objects_need_surrender(const char *start, size_t bytes)
{
    return next_unsurrendered(&start, start + bytes) != NULL;
}

void objects_surrender(const char *start, size_t bytes)
{
    const char *end = start + bytes;
    for (atomic_bool *mark; (mark = next_unsurrendered(&start, end));) {
        struct block *block = heap_owns(start) ? heap_block_near(start) : block_at(start);
        if (block) {
            residence_evict(block);
            block->guarded = false;
        }
        *mark = true;
    }
}

void statics_exclude(const char *pointer, char **low, char **high)
{
    const struct table *table = atomic_load(&statics);
    int rank = rank_of(table, pointer);
    if (rank > 0)
        *low = MAX(*low, pages_end(table->blocks[rank - 1]));
    if (table && rank < table->count)
        *high = MIN(*high, table->blocks[rank]->start);
}

static struct table *copy_of_table(size_t spare)
{
    struct table *old = atomic_load(&statics);
    size_t count = old ? (size_t)old->count : 0;
    struct table *table = must_allocate(sizeof *table + (count + spare) * sizeof(struct block *));
    table->older = old;
    for (; (size_t)table->count < count; table->count++)
        table->blocks[table->count] = old->blocks[table->count];
    return table;
}

static int by_address(const void *left, const void *right)
{
    const struct block *a = *(struct block *const *)left, *b = *(struct block *const *)right;
    return (a->start > b->start) - (a->start < b->start);
}

static bool is_new_block(const struct hm_rt_static *entry)
{
    char *start = entry->start;
    return (uintptr_t)start % PAGE_BYTES == 0 &&
           (char *)entry->after == start + round_up(entry->bytes, PAGE_BYTES) && !block_at(start);
}

void statics_add(const struct hm_rt_unit *unit)
{
    struct table *table = NULL;
    for (const struct hm_rt_static *entry = unit->statics; entry < unit->statics_end; entry++) {
        if (!is_new_block(entry))
            continue;
        table = table ? table : copy_of_table((size_t)(unit->statics_end - unit->statics));
        struct block *block = table->blocks[table->count++] = must_allocate(sizeof *block);
        block->start = entry->start;
        block->bytes = entry->bytes;
    }
    if (!table)
        return;
    qsort((void *)table->blocks, (size_t)table->count, sizeof(struct block *), by_address);
    atomic_store(&statics, table);
}

void statics_remove(const struct hm_rt_unit *unit)
{
    struct table *table = NULL;
    for (const struct hm_rt_static *entry = unit->statics; entry < unit->statics_end; entry++) {
        struct block *block = block_at(entry->start);
        if (!block)
            continue;
        residence_evict(block);
        table = table ? table : copy_of_table(0);
        int kept = 0;
        for (int i = 0; i < table->count; i++)
            if (table->blocks[i] != block)
                table->blocks[kept++] = table->blocks[i];
        table->count = kept;
    }
    if (table)
        atomic_store(&statics, table);
}
