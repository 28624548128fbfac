/* Mirrors, of which the most recently used are kept. */
#include "runtime/mirror.h"

#include "base/text.h"
#include "runtime/place.h"
#include "runtime/residence.h"

#include <stdlib.h>

enum { KEPT = 2 * HM_RT_MAX_ROOTS };
/* Snapshots double what they mirror, so idle ones are let go beyond this. */
static const size_t MOST_IDLE_BYTES = (size_t)4 << 30;

static struct mirror kept[KEPT];
static unsigned long current_launch;
static struct arena arena; /* for one launch */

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

static void drop(struct mirror *mirror)
{
    if (mirror->buffer)
        place_release(mirror->place, mirror->buffer);
    free(mirror->snapshot); /* NOLINT(clang-analyzer-unix.Malloc): the next line clears it */
    *mirror = (struct mirror){ 0 };
}

static bool is_idle(const struct mirror *mirror)
{
    return mirror->launch != current_launch && !mirror->held;
}

static void drop_idle(size_t allowed_bytes)
{
    size_t idle_bytes = 0;
    for (struct mirror *mirror = kept; mirror < kept + KEPT; mirror++)
        if (is_idle(mirror) && (idle_bytes += mirror->capacity) > allowed_bytes)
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
        if (!is_idle(mirror))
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

static int by_address(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    return (a->low > b->low) - (a->low < b->low);
}

/* The pieces of the regions that lie in a range, in order, and joined where they overlap. */
static pieces pieces_within(struct range range, const struct region *regions, int count)
{
    pieces all = { 0 }, joined = { 0 };
    for (const struct region *region = regions; region < regions + count; region++)
        for (int i = 0; i < region_piece_count(region); i++)
            if (ranges_overlap(range, (struct range){ region->low, region->high }))
                vec_push(&arena, &all, region_piece(region, i));
    if (all.count > 1)
        qsort(all.items, (size_t)all.count, sizeof *all.items, by_address);
    vec_each (piece, all) {
        struct piece *last = joined.count ? &joined.items[joined.count - 1] : NULL;
        if (last && piece.low <= last->high)
            last->high = MAX(last->high, piece.high);
        else
            vec_push(&arena, &joined, (struct piece){ .low = piece.low, .high = piece.high });
    }
    return joined;
}

static struct mirror *send(struct range range, const struct region *regions, int count, int place,
                           struct error *error)
{
    struct mirror *mirror = choose(range.low, range.high, place);
    if (mirror->launch == current_launch)
        return mirror;
    if (!provide(mirror, (size_t)(range.high - range.low), place, error))
        return NULL;
    pieces all = pieces_within(range, regions, count);
    uint64_t contents = hash_bytes(all.items, (size_t)all.count * sizeof *all.items);
    bool stale = !mirror->current || mirror->low != range.low || mirror->contents != contents;
    mirror->low = range.low;
    mirror->high = range.high;
    mirror->contents = contents;
    mirror->offset = MARGIN_BYTES + (uintptr_t)range.low % PAGE_BYTES; /* keeps every alignment */
    mirror->launch = current_launch;
    mirror->current = true;
    vec_each (piece, all) {
        size_t at = (size_t)(piece.low - range.low), bytes = (size_t)(piece.high - piece.low);
        if (mirror->current && (refresh(mirror->snapshot + at, piece.low, bytes) || stale))
            mirror->current = place_upload(place, mirror->buffer, mirror->offset + at,
                                           mirror->snapshot + at, bytes, COPY_PAGEABLE, error);
    }
    return mirror->current ? mirror : NULL;
}

/* Makes a region safe for the runtime to touch. */
static bool open_up(const struct region *region, struct error *error)
{
    for (int i = 0; i < region_piece_count(region); i++) {
        struct piece piece = region_piece(region, i);
        if (piece.block)
            residence_fetch_at(piece.block, piece.low, piece.high, region->writes);
        else if (region->foreign &&
                 !mapping_covers((struct range){ piece.low, piece.high }, region->writes))
            return fail(error, "its subscripts may reach memory that is not there");
    }
    return true;
}

bool mirrors_send(const struct region *regions, int count, int place, struct mirror **mirrors,
                  struct error *error)
{
    current_launch++;
    arena_reset(&arena);
    for (int i = 0; i < count; i++)
        if (!open_up(&regions[i], error))
            return false;
    for (int i = 0; i < count; i++) {
        mirrors[i] = NULL;
        if (!region_piece_count(&regions[i]))
            continue;
        struct range range = { regions[i].low, regions[i].high };
        for (int j = 0; j < count; j++) {
            struct range other = { regions[j].low, regions[j].high };
            bool touches = region_piece_count(&regions[j]) && ranges_overlap(range, other);
            if (touches && (other.low < range.low || other.high > range.high)) {
                range = (struct range){ MIN(range.low, other.low), MAX(range.high, other.high) };
                j = -1; /* the wider range may touch earlier ones */
            }
        }
        if (!(mirrors[i] = send(range, regions, count, place, error)))
            return false;
    }
    return true;
}

void mirror_collect(struct mirror *mirror, struct piece piece)
{
    static char fetched[1 << 20]; /* stays in the cache, and dwarfs a copy's latency */
    for (struct piece part = piece; part.low < piece.high; part.low = part.high) {
        size_t bytes = MIN(sizeof fetched, (size_t)(piece.high - part.low));
        part.high = part.low + bytes;
        place_download(mirror->place, fetched, mirror->buffer,
                       mirror->offset + (size_t)(part.low - mirror->low), bytes, COPY_PAGEABLE);
        mirror_accept(mirror, part, fetched, true);
    }
}

char *mirror_fetch(const struct mirror *mirror, struct piece piece)
{
    size_t bytes = (size_t)(piece.high - piece.low);
    char *fetched = must_resize(NULL, bytes);
    place_download(mirror->place, fetched, mirror->buffer,
                   mirror->offset + (size_t)(piece.low - mirror->low), bytes, COPY_PAGEABLE);
    return fetched;
}

void mirror_accept(struct mirror *mirror, struct piece piece, const char *fetched, bool to_host)
{
    size_t bytes = (size_t)(piece.high - piece.low);
    char *snapshot = mirror->snapshot + (piece.low - mirror->low);
    if (to_host)
        write_changes(piece.low, snapshot, fetched, bytes);
    memcpy(snapshot, fetched, bytes);
}
