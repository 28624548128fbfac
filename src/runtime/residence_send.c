/* Sending blocks to devices, and registering their pages where that pays. */
#include "runtime/place.h"
#include "runtime/resident.h"

enum {
    /* Registering costs less than it saves on the first copy, from about this size. */
    PINNED_BYTES = 256 << 10,
    /* From this size it pays to ask whether the host has ever used the pages. */
    BLANK_BYTES = 8 << 20,
};

bool residence_seems_blank(const struct block *block)
{
    size_t bytes = paged_bytes(block);
    return bytes >= BLANK_BYTES &&
           pages_blank(block->start + round_down(bytes / 2, PAGE_BYTES), PAGE_BYTES).end > 0;
}

/* Registering needs writable pages, and makes all of them real. */
static void pin(struct residence *r, int place)
{
    size_t bytes = paged_bytes(r->block);
    r->pin_waits = residence_seems_blank(r->block);
    if (!r->pin_waits && r->pinned_by == HOST && resident_is_open(r, 0, bytes, true) &&
        place_pin(place, r->block->start, bytes))
        r->pinned_by = place;
}

static bool provide_buffer(struct residence *r, size_t needed_bytes, int place, struct error *error)
{
    size_t bytes = paged_bytes(r->block);
    if (r->buffers[place] && r->pin_waits && places[place].device.backend->pin &&
        (r->fetched_bytes >= bytes / 2 || r->sent_bytes >= bytes + bytes / 2)) {
        residence_fetch(r->block, 0, bytes, true);
        pin(r, place);
        r->fetched_bytes = r->sent_bytes = 0;
    }
    if (r->buffers[place])
        return true;
    r->buffers[place] = residences_allocate(place, bytes + 2 * margin(r), error);
    bool pins = r->buffers[place] && bytes >= PINNED_BYTES && places[place].device.backend->pin;
    if (pins && needed_bytes >= bytes / 2)
        pin(r, place);
    else if (pins)
        r->pin_waits = r->pinned_by == HOST;
    return r->buffers[place] != NULL;
}

static bool upload(struct residence *r, size_t start, size_t end, int place, struct error *error)
{
    enum copy_manner manner = r->pinned_by == HOST ? COPY_PAGEABLE
                              : r->queues          ? COPY_QUEUED
                                                   : COPY_PINNED;
    r->sent_bytes += end - start;
    return start == end ||
           place_upload(place, r->buffers[place], margin(r) + start, r->block->start + start,
                        bytes_to_copy(r, start, end), manner, error);
}

/* Reading pages that have never been used would make them real. */
static bool copy_out(struct residence *r, struct run piece, int place, struct error *error)
{
    size_t bytes = piece.end - piece.start;
    struct blank blank = { 0 };
    if (r->pinned_by == HOST && bytes >= BLANK_BYTES && !r->block->declared)
        blank = pages_blank(r->block->start + piece.start, bytes);
    if (blank.start == blank.end)
        return upload(r, piece.start, piece.end, place, error);
    return upload(r, piece.start, piece.start + blank.start, place, error) &&
           upload(r, piece.start + blank.end, piece.end, place, error) &&
           place_clear(place, r->buffers[place], margin(r) + piece.start + blank.start,
                       blank.end - blank.start, error);
}

static bool send_piece(struct residence *r, struct run piece, int place, struct error *error)
{
    bool sealed_in = r->watched && r->pinned_by == HOST; /* it has lost its registration since */
    if (!copies_has(piece.valid, HOST) || sealed_in)
        residence_fetch(r->block, piece.start, piece.end, false);
    piece = runs_piece(&r->runs, piece.start, piece.end);
    /* Read-only first, so that a write by another thread is not lost on the way. */
    struct run shared = { piece.start, piece.end, copies_after(piece.valid, place, false) };
    resident_change(r, piece, shared.valid);
    if (copy_out(r, piece, place, error))
        return true;
    resident_change(r, shared, piece.valid);
    return false;
}

struct buffer *residence_send(struct block *block, size_t start, size_t end, int place, bool queued,
                              struct error *error)
{
    struct residence *r = resident_claim(block, error);
    if (!r || !provide_buffer(r, queued ? block->bytes : end - start, place, error))
        return NULL;
    r->queues = queued;
    r->used_bytes = MAX(r->used_bytes, end - start);
    end = round_up(end, PAGE_BYTES);
    for (size_t at = round_down(start, PAGE_BYTES); at < end;) {
        struct run piece = runs_piece(&r->runs, at, end);
        if (!copies_has(piece.valid, place) && !send_piece(r, piece, place, error))
            return NULL;
        at = piece.end;
    }
    return r->buffers[place];
}

void residence_written(struct block *block, size_t start, size_t end, int place)
{
    struct residence *r = block->residence;
    end = round_up(end, PAGE_BYTES);
    for (size_t at = round_down(start, PAGE_BYTES); at < end;) {
        struct run piece = runs_piece(&r->runs, at, end);
        resident_change(r, piece, copies_after(piece.valid, place, true));
        at = piece.end;
    }
}

bool residence_land(struct block *block, size_t start, size_t end, int place)
{
    struct residence *r = block->residence;
    struct run run = { round_down(start, PAGE_BYTES), round_up(end, PAGE_BYTES),
                       copies_only(place) | LANDED };
    if (r->pinned_by != place)
        return false;
    place_download(place, block->start + run.start, r->buffers[place], margin(r) + run.start,
                   run.end - run.start, COPY_QUEUED);
    resident_record(r, run);
    return true;
}
