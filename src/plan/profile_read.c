/* Reading and checking a profile. Launches are taken one at a time, so memory is that of the
 * result. */
#include "base/file.h"
#include "base/json.h"
#include "plan/profile.h"

enum { MOST_USES = 4096 }; /* of one launch */

struct reading {
    struct json_file file;
    struct profile *profile;
    bool declared; /* the devices and buffers have been read */
    bool deferred; /* launches came before them, and need a second pass */
};

/* The number of a name that must have been declared, or -1. */
static int declared(struct reading *r, const struct names *names, const char *what,
                    const struct json *at, const char *name)
{
    int index = name ? names_find(names, name) : -1;
    if (name && index < 0)
        json_refuse(&r->file, at, "there is no %s \"%s\"", what, name);
    return index;
}

static int named_device(struct reading *r, const struct json *object, const char *key,
                        bool required)
{
    const struct json *name = json_expect(&r->file, object, key, JSON_STRING, required);
    return name ? declared(r, &r->profile->device_names, "device", name, name->string) : -1;
}

static const char *new_name(struct reading *r, const struct json *object, const struct names *names,
                            const char *what)
{
    const struct json *name = json_expect(&r->file, object, "name", JSON_STRING, true);
    if (name && names_find(names, name->string) >= 0)
        json_refuse(&r->file, name, "the %s \"%s\" is declared twice", what, name->string);
    return r->file.failed || !name ? NULL : name->string;
}

static void read_declarations(struct reading *r, const struct json *root)
{
    struct profile *profile = r->profile;
    const struct json *devices = json_expect(&r->file, root, "devices", JSON_ARRAY, true);
    const struct json *buffers = json_expect(&r->file, root, "buffers", JSON_ARRAY, false);
    r->declared = true;
    if (devices && !devices->first)
        json_refuse(&r->file, devices, "there are no devices");
    json_each (item, devices) {
        if (device_count(profile) == MOST_PROFILE_DEVICES)
            json_refuse(&r->file, item, "there are more than %d devices", MOST_PROFILE_DEVICES);
        const char *name = new_name(r, item, &profile->device_names, "device");
        if (name)
            profile_add_device(
                profile, name,
                (struct profile_device){
                    .watts = json_member_amount(&r->file, item, "watts", ABSENT),
                    .idle_watts = json_member_amount(&r->file, item, "idle_watts", 0),
                    .startup_watts = json_member_amount(&r->file, item, "startup_watts", ABSENT),
                    .startup_s = json_member_amount(&r->file, item, "startup_s", 0),
                    .memory_bytes = json_member_amount(&r->file, item, "memory_bytes", ABSENT) });
    }
    json_each (item, buffers) {
        const char *name = new_name(r, item, &profile->buffer_names, "buffer");
        if (!name)
            return;
        int home = named_device(r, item, "home", false);
        names_add(&profile->arena, &profile->buffer_names, name);
        vec_push(&profile->arena, &profile->buffers,
                 (struct profile_buffer){
                     json_member_amount(&r->file, item, "bytes", JSON_REQUIRED), MAX(home, 0) });
    }
}

static void read_links(struct reading *r, const struct json *root)
{
    struct profile *profile = r->profile;
    const struct json *links = json_expect(&r->file, root, "links", JSON_ARRAY, false);
    const char *const *names = profile->device_names.list.items;
    copies given[MOST_PROFILE_DEVICES] = { 0 };
    json_each (item, links) {
        int from = named_device(r, item, "from", true), to = named_device(r, item, "to", true);
        if (from < 0 || to < 0)
            return;
        if (from == to || copies_has(given[from], to))
            json_refuse(&r->file, item, "the link from \"%s\" to \"%s\" %s", names[from], names[to],
                        from == to ? "goes nowhere" : "is given twice");
        double rate = json_member_amount(&r->file, item, "bytes_per_s", ABSENT);
        if (rate != ABSENT && rate < 1e-30)
            json_refuse(&r->file, item,
                        "\"bytes_per_s\" must be above 0; leave it out for latency alone");
        given[from] |= copies_only(to);
        profile->links[from][to] =
            (struct profile_link){ json_member_amount(&r->file, item, "latency_s",
                                                      rate == ABSENT ? JSON_REQUIRED : 0),
                                   MAX(rate, 0), json_member_amount(&r->file, item, "watts", 0) };
    }
    for (int from = 0; from < device_count(profile); from++)
        for (int to = 0; to < device_count(profile); to++)
            if (from != to && !copies_has(given[from], to))
                json_refuse(&r->file, links ? links : root,
                            "the link from \"%s\" to \"%s\" is missing; links are one-way",
                            names[from], names[to]);
}

static void read_uses(struct reading *r, const struct json *launch, const char *key, bool writes)
{
    const struct json *list = json_expect(&r->file, launch, key, JSON_ARRAY, false);
    int count = 0;
    json_each (item, list) {
        if (item->kind != JSON_STRING)
            json_refuse(&r->file, item, "\"%s\" must list the names of buffers", key);
        if (++count > MOST_USES)
            json_refuse(&r->file, item, "\"%s\" lists more than %d buffers", key, MOST_USES);
        int buffer = declared(r, &r->profile->buffer_names, "buffer", item, item->string);
        if (r->file.failed)
            return;
        profile_add_use(r->profile, (struct use){ buffer, !writes, writes });
    }
}

static void read_launch(const struct json *root, const struct json *item, void *context)
{
    struct reading *r = context;
    struct profile *profile = r->profile;
    r->deferred |= !r->declared && (!json_member(root, "devices") || !json_member(root, "buffers"));
    if (!r->declared && !r->deferred)
        read_declarations(r, root);
    if (r->deferred || r->file.failed)
        return;
    const struct json *kernel = json_expect(&r->file, item, "kernel", JSON_STRING, true);
    const struct json *seconds = json_expect(&r->file, item, "seconds", JSON_OBJECT, true);
    if (profile->launch_count == MOST_LAUNCHES)
        json_refuse(&r->file, item, "there are more than %d launches", MOST_LAUNCHES);
    if (!kernel || !seconds || r->file.failed)
        return;
    struct launch *launch = profile_add_launch(profile, kernel->string);
    launch->work = json_member_amount(&r->file, item, "work", 0);
    launch->ahead = json_member_amount(&r->file, item, "ahead", ABSENT);
    double *times = launch_seconds(profile, profile->launch_count - 1);
    bool runnable = false;
    json_each (time, seconds) {
        int device = declared(r, &profile->device_names, "device", time, time->key);
        if (time->kind == JSON_NUMBER && time->number < 0)
            json_refuse(&r->file, time, "the time of \"%s\" on \"%s\" is negative: %g",
                        kernel->string, time->key, time->number);
        if (device >= 0 && times[device] != ABSENT)
            json_refuse(&r->file, time, "the time on \"%s\" is given twice", time->key);
        if (device >= 0 && time->kind != JSON_NULL)
            times[device] = json_amount(&r->file, time, 0);
        runnable |= time->kind != JSON_NULL;
    }
    if (!runnable)
        json_refuse(&r->file, seconds, "\"%s\" can run on no device: \"seconds\" has no time",
                    kernel->string);
    read_uses(r, item, "reads", false);
    read_uses(r, item, "writes", true);
}

static void read_whole(struct arena *arena, struct reading *r)
{
    const struct json_stream stream = { "launches", read_launch, r };
    const struct json *root = json_read(arena, &r->file, &stream);
    if (!root || !json_check_format(&r->file, root, PROFILE_FORMAT, PROFILE_VERSION))
        return;
    json_expect(&r->file, root, "launches", JSON_ARRAY, true);
    if (!r->declared)
        read_declarations(r, root);
    read_links(r, root);
    const struct json *program = json_expect(&r->file, root, "program", JSON_STRING, false);
    const struct json *partial = json_expect(&r->file, root, "partial", JSON_BOOLEAN, false);
    r->profile->program = program ? arena_format(&r->profile->arena, "%s", program->string) : NULL;
    r->profile->partial = partial && partial->number != 0;
    if (r->deferred && !r->file.failed) {
        r->deferred = false;
        json_read(arena, &r->file, &stream);
    }
}

struct profile *profile_read(const char *path, struct error *error)
{
    struct arena arena = { 0 };
    struct reading r = { .file = json_file_at(path, error), .profile = profile_new() };
    if (same(path, "-") ||
        (!file_is_regular(path) && !file_is_folder(path))) { /* a pipe cannot be read twice */
        struct text content = { .arena = &arena };
        r.file.path = scratch_file(&arena);
        r.file.failed = !file_read(path, &content, error) ||
                        !file_write(r.file.path, text_string(&content), content.length, error);
    }
    if (!r.file.failed)
        read_whole(&arena, &r);
    arena_free(&arena);
    if (!r.file.failed)
        return r.profile;
    profile_free(r.profile);
    return NULL;
}
