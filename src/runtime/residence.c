/* The coherence of blocks between the host and devices. */
#include "runtime/residence.h"

#include "runtime/fault.h"
#include "runtime/place.h"
#include "runtime/record.h"
#include "runtime/resident.h"

#include <stdlib.h>

enum {
    /* Each run is a mapping, of which a process may have 65530 (vm.max_map_count). */
    MOST_RUNS = 16384,
    /* A lone touch fetches little; each further one twice as much, until latency is negligible. */
    FIRST_CHUNK_BYTES = 32 << 10,
    LAST_CHUNK_BYTES = 32 << 20,
    /* A host that is expected to touch everything gets it in three faults. */
    THOROUGH_GROWTH = 4,
};
/* A fault, two thread switches, a copy's latency and two changes of protection. */
static const double TOUCH_S = 60e-6;

static struct residence *newest, *oldest;
static unsigned long current_launch;
static int run_total;

static void unlist(struct residence *r)
{
    *(r->newer ? &r->newer->older : &newest) = r->older;
    *(r->older ? &r->older->newer : &oldest) = r->newer;
}

static void list_first(struct residence *r)
{
    r->newer = NULL;
    r->older = newest;
    *(newest ? &newest->newer : &oldest) = r;
    newest = r;
}

enum access resident_access(const struct residence *r, copies valid)
{
    valid &= r->watched ? ~(copies)0 : WATCH_WRITES - 1;
    if (!copies_has(valid, HOST) || (valid & WATCH_READS))
        return ACCESS_NONE;
    return valid == copies_only(HOST) ? ACCESS_WRITE : ACCESS_READ;
}

void resident_allow(const struct residence *r, size_t start, size_t end, enum access access)
{
    if (!r->block->declared)
        pages_allow(r->block->start + start, end - start, access);
}

void resident_record(struct residence *r, struct run stretch)
{
    run_total -= r->runs.count;
    runs_set(&r->runs, stretch);
    run_total += r->runs.count;
}

void resident_change(struct residence *r, struct run piece, copies valid)
{
    if (resident_access(r, valid) != resident_access(r, piece.valid))
        resident_allow(r, piece.start, piece.end, resident_access(r, valid));
    if (valid != piece.valid)
        resident_record(r, (struct run){ piece.start, piece.end, valid });
}

/* No thread may see a half-filled page, so they are filled out of sight. */
static void bring_home(struct residence *r, struct run piece, copies valid)
{
    int from = copies_source(piece.valid);
    char *pages = r->block->start + piece.start;
    size_t bytes = bytes_to_copy(r, piece.start, piece.end);
    char *hidden =
        r->pinned_by == from || r->block->declared ? pages : pages_withdraw(pages, bytes);
    if (r->pinned_by == from && (piece.valid & LANDED))
        place_finish(from);
    else
        place_download(from, hidden, r->buffers[from], margin(r) + piece.start, bytes,
                       r->pinned_by == from ? COPY_PINNED : COPY_PAGEABLE);
    r->fetched_bytes += bytes;
    if (!r->block->declared)
        pages_publish(hidden, pages, bytes, resident_access(r, valid));
    resident_record(r, (struct run){ piece.start, piece.end, valid });
}

static void unpin(struct residence *r)
{
    if (r->pinned_by != HOST)
        place_unpin(r->pinned_by, r->block->start);
    r->pinned_by = HOST;
}

void residence_fetch(struct block *block, size_t start, size_t end, bool writes)
{
    struct residence *r = block->residence;
    end = MIN(round_up(end, PAGE_BYTES), paged_bytes(block));
    for (size_t at = round_down(start, PAGE_BYTES); r && at < end;) {
        struct run piece = runs_piece(&r->runs, at, end);
        copies valid =
            copies_after(piece.valid, HOST, writes) & ~(LANDED | (r->watched ? WATCH_READS : 0));
        if (copies_has(piece.valid, HOST)) {
            resident_change(r, piece, valid);
        } else {
            if (r->pinned_by != copies_source(piece.valid))
                unpin(r); /* its pages are about to be replaced */
            bring_home(r, piece, valid);
        }
        at = piece.end;
    }
}

void residence_relay(struct block *block, size_t start, size_t end, int place)
{
    for (size_t at = start; block->residence && at < end;) {
        struct run piece = runs_piece(&block->residence->runs, at, end);
        if (!copies_has(piece.valid, place))
            residence_fetch(block, piece.start, piece.end, false);
        at = piece.end;
    }
}

/* What the policy should know: the copy back, and the copy out again if the host writes. */
static void charge_touch(struct residence *r, size_t start, size_t end, bool writes)
{
    for (size_t at = start; at < end;) {
        struct run piece = runs_piece(&r->runs, at, end);
        double bytes = (double)(piece.end - piece.start);
        for (int place = HOST + 1; place < place_count; place++) {
            bool fetched = !copies_has(piece.valid, HOST);
            if (copies_has(piece.valid, place) && (fetched || writes))
                policy_touch(&r->block->policy, place,
                             TOUCH_S +
                                 link_seconds(place_link(place, DOWN, true), fetched ? bytes : 0) +
                                 link_seconds(place_link(place, UP, true), writes ? bytes : 0));
        }
        at = piece.end;
    }
}

bool resident_is_open(const struct residence *r, size_t start, size_t end, bool writes)
{
    for (size_t at = start; at < end; at = runs_at(&r->runs, at).end)
        if (resident_access(r, runs_at(&r->runs, at).valid) < (writes ? ACCESS_WRITE : ACCESS_READ))
            return false;
    return true;
}

static void grow_chunk(struct residence *r)
{
    if (r->thorough && r->chunk_bytes < r->block->bytes)
        r->chunk_bytes *= THOROUGH_GROWTH;
    else if (r->chunk_bytes < LAST_CHUNK_BYTES)
        r->chunk_bytes *= 2;
}

void residence_touch(struct block *block, size_t start, size_t end, bool writes)
{
    struct residence *r = block->residence;
    end = MIN(end, paged_bytes(block));
    if (!r || start >= end)
        return;
    /* Another thread's touch may have served this one. */
    if (!resident_is_open(r, start, end, writes)) {
        uintptr_t base = (uintptr_t)block->start;
        size_t low = MAX(round_down(base + start, r->chunk_bytes), base) - base;
        size_t high = MIN(round_up(base + end, r->chunk_bytes) - base, paged_bytes(block));
        struct run touched = runs_at(&r->runs, start);
        if (touched.valid & LANDED) { /* all of it is as cheap as a page */
            low = touched.start;
            high = MAX(touched.end, round_up(end, PAGE_BYTES));
        }
        grow_chunk(r);
        r->touched_bytes += high - low;
        double began_s = clock_seconds();
        charge_touch(r, low, high, writes);
        residence_fetch(block, low, high, writes);
        record_touch(r->object, low, high, true, writes, clock_seconds() - began_s);
    }
    struct run open = runs_at(&r->runs, start);
    atomic_store(writes ? &block->writable_pages : &block->readable_pages,
                 open.start / PAGE_BYTES << 32 | open.end / PAGE_BYTES);
    if (run_total > MOST_RUNS)
        residence_evict(block);
}

void residence_use(struct block *block, size_t start, size_t end, bool reads, bool writes)
{
    struct residence *r = block->residence;
    if (!r || resident_is_open(r, start, end, writes))
        return;
    double began_s = clock_seconds();
    size_t low = round_up(start, PAGE_BYTES);
    size_t high = end == block->bytes ? paged_bytes(block) : round_down(end, PAGE_BYTES);
    for (size_t at = low; !reads && at < high;) { /* what the host has is as good as any */
        struct run piece = runs_piece(&r->runs, at, high);
        resident_record(r, (struct run){ piece.start, piece.end, piece.valid | copies_only(HOST) });
        at = piece.end;
    }
    charge_touch(r, start, end, writes);
    residence_fetch(block, start, end, writes);
    record_touch(r->object, start, end, reads || low > start || high < end, writes,
                 clock_seconds() - began_s);
}

void residence_discard(struct block *block)
{
    struct residence *r = block->residence;
    if (!r)
        return;
    for (int place = HOST + 1; place < place_count; place++)
        if (r->buffers[place])
            place_release(place, r->buffers[place]);
    resident_allow(r, 0, paged_bytes(block), ACCESS_WRITE);
    unpin(r);
    record_release(r->object);
    unlist(r);
    run_total -= r->runs.count;
    runs_free(&r->runs);
    block->residence = NULL;
    free(r);
}

void residence_evict(struct block *block)
{
    double began_s = clock_seconds();
    residence_fetch(block, 0, block->bytes, true);
    if (block->residence)
        record_touch(block->residence->object, 0, block->bytes, true, true,
                     clock_seconds() - began_s);
    residence_discard(block);
}

void residences_evict_all(void)
{
    while (oldest)
        residence_evict(oldest->block);
}

void residences_begin_launch(void)
{
    current_launch++;
    while (run_total > MOST_RUNS && oldest)
        residence_evict(oldest->block);
}

struct buffer *residences_allocate(int place, size_t bytes, struct error *error)
{
    struct buffer *buffer = place_allocate(place, bytes);
    bool could_fit = bytes <= places[place].device.largest_buffer_bytes;
    for (struct residence *r = oldest, *next; !buffer && could_fit && r; r = next) {
        next = r->newer;
        if (r->buffers[place] && r->launch != current_launch) {
            residence_evict(r->block);
            buffer = place_allocate(place, bytes);
        }
    }
    if (!buffer)
        fail(error, "%s has no room for %zu bytes", places[place].device.name, bytes);
    return buffer;
}

/* A host that keeps going through all of a launch's data will probably do so again. Large chunks
 * would make a few touches look the same, so now and then they start small to check. */
static void expect_touches(struct residence *r)
{
    enum { LEAST_CHUNKS = 16, TELLING_PASSES = 2, PASSES_BETWEEN_CHECKS = 16 };
    r->passes = r->touched_bytes >= r->used_bytes ? r->passes + 1 : 0;
    r->thorough = r->passes > TELLING_PASSES && r->passes % PASSES_BETWEEN_CHECKS != 0;
    r->chunk_bytes = FIRST_CHUNK_BYTES;
    while (r->thorough && r->chunk_bytes < LAST_CHUNK_BYTES &&
           2 * r->chunk_bytes <= r->used_bytes / LEAST_CHUNKS)
        r->chunk_bytes *= 2;
    r->used_bytes = r->touched_bytes = 0;
}

/* A system call on a page that becomes protected fails with EFAULT. It announces itself and then
 * looks at the block; this does the reverse, so one of the two sees the other. */
struct residence *resident_claim(struct block *block, struct error *error)
{
    if (!block->declared && !faults_start(error))
        return NULL;
    struct residence *r = block->residence;
    if (r) {
        unlist(r);
    } else {
        r = must_allocate(sizeof *r);
        r->block = block;
        runs_start(&r->runs, paged_bytes(block), copies_only(HOST));
        run_total++;
        if (!block->declared)
            pages_prepare(block->start);
        block->guarded = !block->declared;
        block->residence = r;
    }
    list_first(r);
    if (r->launch != current_launch || r->used_bytes == 0)
        expect_touches(r);
    r->launch = current_launch;
    block->readable_pages = block->writable_pages = 0;
    if (block->system_calls == 0)
        return r;
    fail(error, "a system call or an MPI request is using its data");
    return NULL;
}

void residence_missing(const struct block *block, size_t start, size_t end, int place,
                       size_t bytes_from[MOST_PLACES])
{
    const struct residence *r = block->residence;
    for (size_t at = start; at < end;) {
        struct run piece =
            r ? runs_piece(&r->runs, at, end) : (struct run){ at, end, copies_only(HOST) };
        if (!copies_has(piece.valid, place))
            bytes_from[copies_source(piece.valid)] += piece.end - piece.start;
        at = piece.end;
    }
}

bool residence_has_buffer(const struct block *block, int place)
{
    const struct residence *r = block->residence;
    return r && r->buffers[place];
}
