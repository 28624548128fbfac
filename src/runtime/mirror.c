/* Mirrors, of which the most recently used are kept. */
#include "runtime/mirror.h"

#include "base/file.h"
#include "runtime/place.h"
#include "runtime/residence.h"

#include <stdlib.h>

enum { KEPT = 2 * HM_RT_MAX_ROOTS };
/* Snapshots double what they mirror, so idle ones are let go beyond this. */
static const size_t MOST_IDLE_BYTES = (size_t)4 << 30;

static struct mirror kept[KEPT];
static unsigned long current_launch;

/* A region takes in neighbours and a sanitizer's red zones, so these stay out of libc, where a
 * sanitizer would see them. */
#define RAW                                                                                        \
    __attribute__((no_sanitize("address", "thread"),                                               \
                   optimize("O3", "no-tree-loop-distribute-patterns")))

/* Returns whether that changed anything. */
RAW static bool refresh(char *restrict snapshot, const char *restrict host, size_t bytes)
{
    unsigned char differences = 0;
    for (size_t i = 0; i < bytes; i++) {
        differences |= (unsigned char)(snapshot[i] ^ host[i]);
        snapshot[i] = host[i];
    }
    return differences != 0;
}

RAW static void write_changes(char *restrict host, const char *restrict before,
                              const char *restrict after, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if (before[i] != after[i])
            host[i] = after[i];
}

/* Whether mappings that can be read, and written if need be, cover the region. The process's own
 * list is empty once its main thread has ended. */
static bool is_mapped(const struct region *region)
{
    struct arena arena = { 0 };
    struct text maps = { .arena = &arena };
    struct error ignored;
    uintptr_t covered = (uintptr_t)region->low;
    file_read("/proc/thread-self/maps", &maps, &ignored);
    for (char *line = maps.data, *at; line && *line; line = strchrnul(line, '\n') + 1) {
        uintptr_t start = strtoul(line, &at, 16), end = strtoul(at + 1, &at, 16);
        if (start <= covered && covered < end && at[1] == 'r' && (at[2] == 'w' || !region->writes))
            covered = end;
    }
    arena_free(&arena);
    return covered >= (uintptr_t)region->high;
}

static void drop(struct mirror *mirror)
{
    if (mirror->buffer)
        place_release(mirror->place, mirror->buffer);
    free(mirror->snapshot); /* NOLINT(clang-analyzer-unix.Malloc): the next line clears it */
    *mirror = (struct mirror){ 0 };
}

static void drop_idle(size_t allowed_bytes)
{
    size_t idle_bytes = 0;
    for (struct mirror *mirror = kept; mirror < kept + KEPT; mirror++)
        if (mirror->launch != current_launch && (idle_bytes += mirror->capacity) > allowed_bytes)
            drop(mirror);
}

/* The mirror of this very range; else an idle one that overlaps it and is large enough; else the
 * one that was used longest ago. */
static struct mirror *choose(const char *low, const char *high, int place)
{
    struct mirror *oldest = NULL, *near = NULL;
    for (struct mirror *mirror = kept; mirror < kept + KEPT; mirror++) {
        if (mirror->place == place && mirror->low == low && mirror->high == high)
            return mirror;
        if (mirror->launch == current_launch)
            continue;
        if (mirror->place == place && mirror->low < high && low < mirror->high &&
            mirror->capacity >= (size_t)(high - low))
            near = mirror;
        if (!oldest || mirror->launch < oldest->launch)
            oldest = mirror;
    }
    return near ? near : oldest;
}

static bool provide(struct mirror *mirror, size_t bytes, int place, struct error *error)
{
    if (mirror->place == place && mirror->capacity >= bytes)
        return true;
    drop(mirror);
    drop_idle(MOST_IDLE_BYTES);
    size_t padded_bytes = bytes + 3 * (size_t)MARGIN_BYTES;
    struct buffer *buffer = residences_allocate(place, padded_bytes, error);
    if (!buffer) {
        drop_idle(0);
        buffer = place_allocate(place, padded_bytes);
    }
    *mirror = (struct mirror){
        .place = place, .buffer = buffer, .capacity = bytes, .snapshot = calloc(bytes, 1)
    };
    if (buffer && mirror->snapshot)
        return true;
    drop(mirror);
    return buffer && fail(error, "the host has no room for a snapshot of %zu bytes", bytes);
}

static struct mirror *send(char *low, char *high, int place, struct error *error)
{
    struct mirror *mirror = choose(low, high, place);
    size_t bytes = (size_t)(high - low);
    if (mirror->launch == current_launch)
        return mirror;
    if (!provide(mirror, bytes, place, error))
        return NULL;
    bool stale = !mirror->current || mirror->low != low || mirror->high != high;
    mirror->low = low;
    mirror->high = high;
    mirror->offset = MARGIN_BYTES + (uintptr_t)low % PAGE_BYTES; /* keeps every alignment */
    mirror->launch = current_launch;
    stale |= refresh(mirror->snapshot, low, bytes);
    mirror->current = !stale || place_upload(place, mirror->buffer, mirror->offset,
                                             mirror->snapshot, bytes, false, error);
    return mirror->current ? mirror : NULL;
}

static bool is_mirrored(const struct region *region)
{
    return !region->block && region->low < region->high;
}

bool mirrors_send(const struct region *regions, int count, int place, struct mirror **mirrors,
                  struct error *error)
{
    current_launch++;
    for (int i = 0; i < count; i++)
        if (is_mirrored(&regions[i]) && regions[i].foreign && !is_mapped(&regions[i]))
            return fail(error, "its subscripts may reach memory that is not there");
    for (int i = 0; i < count; i++) {
        mirrors[i] = NULL;
        if (!is_mirrored(&regions[i]))
            continue;
        char *low = regions[i].low, *high = regions[i].high;
        for (int j = 0; j < count; j++) {
            const struct region *other = &regions[j];
            bool touches = is_mirrored(other) && other->low < high && low < other->high;
            if (touches && (other->low < low || other->high > high)) {
                low = MIN(low, other->low);
                high = MAX(high, other->high);
                j = -1; /* the wider range may touch earlier ones */
            }
        }
        if (!(mirrors[i] = send(low, high, place, error)))
            return false;
    }
    return true;
}

void mirror_collect(struct mirror *mirror, const struct region *region)
{
    static char fetched[1 << 20]; /* stays in the cache, and dwarfs a copy's latency */
    for (struct region part = *region; part.low < region->high; part.low = part.high) {
        size_t bytes = MIN(sizeof fetched, (size_t)(region->high - part.low));
        part.high = part.low + bytes;
        place_download(mirror->place, fetched, mirror->buffer,
                       mirror->offset + (size_t)(part.low - mirror->low), bytes, false);
        mirror_accept(mirror, &part, fetched, true);
    }
}

char *mirror_fetch(const struct mirror *mirror, const struct region *region)
{
    size_t bytes = (size_t)(region->high - region->low);
    char *fetched = must_resize(NULL, bytes);
    place_download(mirror->place, fetched, mirror->buffer,
                   mirror->offset + (size_t)(region->low - mirror->low), bytes, false);
    return fetched;
}

void mirror_accept(struct mirror *mirror, const struct region *region, const char *fetched,
                   bool to_host)
{
    size_t bytes = (size_t)(region->high - region->low);
    char *snapshot = mirror->snapshot + (region->low - mirror->low);
    if (to_host)
        write_changes(region->low, snapshot, fetched, bytes);
    memcpy(snapshot, fetched, bytes);
}
