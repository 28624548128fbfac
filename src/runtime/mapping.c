/* Reading the process's list of mappings. */
#include "runtime/mapping.h"

#include "base/file.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

struct mapping {
    uintptr_t start, end;
    bool writable;
    unsigned long inode;
};
typedef VEC(struct mapping) mappings;

/* Of those that the program has made of whole pages. The kernel's list does not tell those. */
static atomic_uintptr_t ends[1024];
static atomic_size_t end_count; /* beyond the table's size, some are unknown */

bool mapping_may_end_at(const void *address)
{
    size_t count = end_count;
    for (size_t i = 0; i < MIN(count, COUNT_OF(ends)); i++)
        if (ends[i] == (uintptr_t)address)
            return true;
    return count > COUNT_OF(ends);
}

void mapping_note(const void *start, size_t bytes)
{
    const char *end = (const char *)start + bytes;
    if (bytes % PAGE_BYTES != 0 || mapping_may_end_at(end))
        return;
    size_t at = end_count++;
    if (at < COUNT_OF(ends))
        ends[at] = (uintptr_t)end;
}

/* From lines of "START-END rwxp OFFSET DEVICE INODE PATH". The process's own list is empty once its
 * main thread has ended. */
static mappings readable_mappings(struct arena *arena)
{
    struct text maps = { .arena = arena };
    struct error ignored;
    mappings all = { 0 };
    file_read("/proc/thread-self/maps", &maps, &ignored);
    for (char *line = maps.data, *at; line && *line; line = strchrnul(line, '\n') + 1) {
        struct mapping mapping = { .start = strtoul(line, &at, 16) };
        mapping.end = strtoul(at + 1, &at, 16);
        if (at[1] != 'r')
            continue;
        mapping.writable = at[2] == 'w';
        for (int field = 0; field < 3; field++)
            at = strchrnul(at + 1, ' ');
        mapping.inode = strtoul(at, NULL, 10);
        vec_push(arena, &all, mapping);
    }
    return all;
}

static void *page_of(const void *address)
{
    return (void *)round_down((uintptr_t)address, PAGE_BYTES);
}

bool mapping_exists(const void *address)
{
    unsigned char resident;
    return mincore(page_of(address), 1, &resident) == 0 || errno != ENOMEM;
}

bool mapping_covers(struct range range, bool writes)
{
    struct arena arena = { 0 };
    uintptr_t covered = (uintptr_t)range.low;
    mappings all = readable_mappings(&arena);
    vec_each (mapping, all)
        if (mapping.start <= covered && covered < mapping.end && (mapping.writable || !writes))
            covered = mapping.end;
    arena_free(&arena);
    /* Reading past the end of a mapped file raises SIGBUS, where this gives an error. */
    return covered >= (uintptr_t)range.high &&
           (madvise(page_of(range.high - 1), 1, MADV_POPULATE_READ) == 0 || errno != EFAULT);
}

bool mapping_of_file(const void *address, struct range *range)
{
    struct arena arena = { 0 };
    struct mapping stretch = { 0 };
    mappings all = readable_mappings(&arena);
    vec_each (mapping, all) {
        if (mapping.inode == stretch.inode && mapping.start == stretch.end)
            stretch.end = mapping.end;
        else if (mapping.start <= (uintptr_t)address)
            stretch = mapping;
    }
    arena_free(&arena);
    *range = (struct range){ (char *)stretch.start, (char *)stretch.end };
    return stretch.inode != 0 && (uintptr_t)address <= stretch.end;
}
