/* Protecting pages beyond what their copies call for: for a record, or ahead of a part's waves. */
#include "runtime/resident.h"

static void set_watched(struct residence *r, bool watched)
{
    for (const struct run *run = r->runs.items; run < r->runs.items + r->runs.count; run++) {
        r->watched = !watched;
        enum access before = resident_access(r, run->valid);
        r->watched = watched;
        if (resident_access(r, run->valid) != before)
            resident_allow(r, run->start, run->end, resident_access(r, run->valid));
    }
}

int *residence_unwatch(struct block *block)
{
    struct error ignored;
    resident_claim(block, &ignored);
    struct residence *r = block->residence;
    if (r && r->watched)
        set_watched(r, false);
    return r ? &r->object : NULL;
}

int residence_watch(struct block *block, size_t start, size_t end, bool writes)
{
    struct error ignored;
    struct residence *r = block->residence;
    if (!r || !resident_claim(block, &ignored))
        return r ? r->object : 0;
    end = round_up(end, PAGE_BYTES);
    for (size_t at = round_down(start, PAGE_BYTES); at < end;) {
        struct run piece = runs_piece(&r->runs, at, end);
        resident_change(r, piece, piece.valid | WATCH_WRITES | (writes ? WATCH_READS : 0));
        at = piece.end;
    }
    if (!r->watched)
        set_watched(r, true);
    return r->object;
}

/* Only registered pages can be sent while they are inaccessible. */
void residence_seal(struct block *block, size_t start, size_t end, int place, bool writes)
{
    struct residence *r = block->residence;
    if (!r || r->pinned_by != place)
        return;
    residence_watch(block, start, end, writes);
    r->used_bytes = MAX(r->used_bytes, end - start);
}

void residence_unseal(struct block *block)
{
    struct residence *r = block->residence;
    if (!r || !r->watched)
        return;
    for (size_t at = 0; at < paged_bytes(block);) {
        struct run piece = runs_piece(&r->runs, at, paged_bytes(block));
        resident_change(r, piece, piece.valid & ~(WATCH_WRITES | WATCH_READS));
        at = piece.end;
    }
    r->watched = false;
}
