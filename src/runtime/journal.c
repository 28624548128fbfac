/* Writing events to a temporary file, and from there to a profile. */
#include "runtime/journal.h"

#include "base/file.h"
#include "runtime/itinerary.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 16, MOST_STRETCHES = 256 };

struct recorded_object recorded_objects[MOST_OBJECTS];

/* Not stdio, whose buffer a forked child would flush a second time. */
static int fd = -1, failure;
static char pending[BUFFER_BYTES];
static size_t pending_bytes;

/* Beside the profile, since the usual place for temporary files may be memory. */
void journal_open(const char *path)
{
    struct arena arena = { 0 };
    const char *const folders[] = { arena_copy(&arena, path, (size_t)(base_name(path) - path)),
                                    "/var/tmp/" };
    for (size_t i = 0; fd < 0 && i < COUNT_OF(folders); i++) {
        char *name = arena_format(&arena, "%s.hetmap-XXXXXX", folders[i]);
        if (!starts_with(name, "/dev/") && (fd = mkostemp(name, O_CLOEXEC)) >= 0)
            unlink(name);
    }
    failure = fd < 0 ? errno : 0;
    arena_free(&arena);
}

static void flush(void)
{
    errno = ENOSPC; /* what a short write means */
    if (!failure && write(fd, pending, pending_bytes) != (ssize_t)pending_bytes)
        failure = errno;
    pending_bytes = 0;
}

static void append(const void *data, size_t bytes)
{
    if (pending_bytes + bytes > sizeof pending)
        flush();
    memcpy(pending + pending_bytes, data, bytes);
    pending_bytes += bytes;
}

/* The number of cuts at or before an offset, which is the index of the buffer that holds it. */
static int cuts_before(const struct recorded_object *object, size_t offset)
{
    int count = 0;
    while (count < object->cut_count && object->cuts[count] <= offset)
        count++;
    return count;
}

static void add_cut(struct recorded_object *object, size_t offset)
{
    int at = cuts_before(object, offset);
    if (offset == 0 || offset >= object->bytes || object->cut_count == MOST_CUTS ||
        (at > 0 && object->cuts[at - 1] == offset))
        return;
    memmove(object->cuts + at + 1, object->cuts + at,
            (size_t)(object->cut_count++ - at) * sizeof offset);
    object->cuts[at] = offset;
}

void journal_add(struct event event, const struct stretch *stretches)
{
    for (const struct stretch *s = stretches; s < stretches + event.stretch_count; s++) {
        add_cut(&recorded_objects[s->object], round_down(s->start, PAGE_BYTES));
        add_cut(&recorded_objects[s->object], round_up(s->end, PAGE_BYTES));
    }
    append(&event, sizeof event);
    append(stretches, (size_t)event.stretch_count * sizeof *stretches);
}

struct conversion {
    struct profile *profile;
    int devices[MOST_PLACES];
    int first_buffers[MOST_OBJECTS];
};

static void declare_buffers(struct conversion *c)
{
    struct profile *profile = c->profile;
    struct arena *arena = &profile->arena;
    for (int id = 1; id < MOST_OBJECTS && recorded_objects[id].name; id++) {
        const struct recorded_object *object = &recorded_objects[id];
        c->first_buffers[id] = profile->buffers.count;
        for (int piece = 0; piece <= object->cut_count; piece++) {
            size_t start = piece ? object->cuts[piece - 1] : 0;
            size_t end = piece < object->cut_count ? object->cuts[piece] : object->bytes;
            names_add(arena, &profile->buffer_names,
                      arena_format(arena, object->cut_count ? "%s#%d+%zu" : "%s#%d", object->name,
                                   id, start));
            vec_push(arena, &profile->buffers,
                     (struct profile_buffer){ .bytes = (double)(end - start) });
        }
    }
}

static void write_profile(FILE *out, const void *context)
{
    const struct conversion *c = context;
    struct profile *profile = c->profile;
    static struct stretch stretches[MOST_STRETCHES];
    struct event event;
    FILE *in = lseek(fd, 0, SEEK_SET) == 0 ? fdopen(fd, "rb") : NULL;
    profile_write_head(profile, out);
    for (bool first = true; in && fread(&event, sizeof event, 1, in) == 1; first = false) {
        size_t count = fread(stretches, sizeof *stretches, (size_t)event.stretch_count, in);
        if (count != (size_t)event.stretch_count)
            break;
        profile->launch_count = profile->use_count = 0;
        struct launch *launch = profile_add_launch(profile, event.kernel);
        launch->work = round(event.work);
        launch->ahead = event.ahead;
        launch_seconds(profile, 0)[c->devices[event.place]] = journal_round(event.seconds);
        for (const struct stretch *s = stretches; s < stretches + count; s++) {
            const struct recorded_object *object = &recorded_objects[s->object];
            for (int piece = cuts_before(object, s->start);
                 piece <= cuts_before(object, s->end - 1); piece++)
                profile_add_use(profile, (struct use){ c->first_buffers[s->object] + piece,
                                                       s->reads, s->writes });
        }
        profile_write_launch(profile, 0, first, out);
    }
    profile_write_tail(out);
    if (in)
        fclose(in);
}

bool journal_save(const char *path, bool partial, struct error *error)
{
    flush();
    if (failure)
        return fail(error, "cannot record to %s: %s", path, strerror(failure));
    static struct conversion c;
    c.profile = profile_new();
    c.profile->program = program_identity(&c.profile->arena);
    c.profile->partial = partial;
    journal_declare_machine(c.profile, c.devices);
    declare_buffers(&c);
    bool saved = file_save(path, write_profile, &c, error);
    profile_free(c.profile);
    /* `hetmap tune` times the exit from this date, and putting a long profile in place is slow. */
    if (saved && file_is_regular(path))
        utimensat(AT_FDCWD, path, NULL, 0);
    return saved;
}
