/* Writing a profile, a launch to a line. */
#include "base/file.h"
#include "base/json.h"
#include "plan/profile.h"

static void add_amount(struct text *out, const char *key, double value, double unsaid)
{
    if (value != unsaid)
        text_format(out, ", \"%s\": %s", key, json_number(out->arena, value));
}

static void add_links(struct text *out, const struct profile *profile)
{
    const char *separator = "";
    vec_each (from, profile->device_names.list)
        vec_each (to, profile->device_names.list) {
            const struct profile_link *link = &profile->links[from_at][to_at];
            if (from_at == to_at)
                continue;
            text_format(out, "%s\n  {\"from\": %s, \"to\": %s", separator,
                        quote_json(out->arena, from), quote_json(out->arena, to));
            add_amount(out, "latency_s", link->latency_s, ABSENT);
            add_amount(out, "bytes_per_s", link->bytes_per_s, 0);
            add_amount(out, "watts", link->watts, 0);
            text_add(out, "}");
            separator = ",";
        }
}

void profile_write_head(const struct profile *profile, FILE *out)
{
    struct arena arena = { 0 };
    struct text head = { .arena = &arena };
    text_format(&head, "{\"format\": \"" PROFILE_FORMAT "\", \"version\": %d,", PROFILE_VERSION);
    if (profile->program)
        text_format(&head, " \"program\": %s,", quote_json(&arena, profile->program));
    text_format(&head, "%s\n \"devices\": [", profile->partial ? " \"partial\": true," : "");
    vec_each (name, profile->device_names.list) {
        const struct profile_device *device = &profile->devices[name_at];
        text_format(&head, "%s\n  {\"name\": %s", name_at ? "," : "", quote_json(&arena, name));
        add_amount(&head, "startup_s", device->startup_s, 0);
        add_amount(&head, "memory_bytes", device->memory_bytes, ABSENT);
        add_amount(&head, "watts", device->watts, ABSENT);
        add_amount(&head, "idle_watts", device->idle_watts, 0);
        add_amount(&head, "startup_watts", device->startup_watts, ABSENT);
        text_add(&head, "}");
    }
    text_add(&head, "],\n \"links\": [");
    add_links(&head, profile);
    text_add(&head, "],\n \"buffers\": [");
    vec_each (buffer, profile->buffers) {
        text_format(&head, "%s\n  {\"name\": %s", buffer_at ? "," : "",
                    quote_json(&arena, profile->buffer_names.list.items[buffer_at]));
        add_amount(&head, "bytes", buffer.bytes, ABSENT);
        if (buffer.home != 0)
            text_format(&head, ", \"home\": %s",
                        quote_json(&arena, profile->device_names.list.items[buffer.home]));
        text_add(&head, "}");
    }
    fprintf(out, "%s],\n \"launches\": [", head.data);
    arena_free(&arena);
}

void profile_write_launch(const struct profile *profile, size_t index, bool is_first, FILE *out)
{
    struct arena arena = { 0 };
    struct text times = { .arena = &arena }, reads = times, writes = times, amounts = times;
    vec_each (name, profile->device_names.list) {
        double seconds = launch_seconds(profile, index)[name_at];
        if (seconds != ABSENT)
            text_join(&times, ", ",
                      arena_format(&arena, "%s: %s", quote_json(&arena, name),
                                   json_number(&arena, seconds)));
    }
    each_use (use, profile, index) {
        const char *name = quote_json(&arena, profile->buffer_names.list.items[use->buffer]);
        if (use->reads)
            text_join(&reads, ", ", name);
        if (use->writes)
            text_join(&writes, ", ", name);
    }
    add_amount(&amounts, "work", profile->launches[index].work, 0);
    add_amount(&amounts, "ahead", profile->launches[index].ahead, ABSENT);
    fprintf(out, "%s\n  {\"kernel\": %s, \"seconds\": {%s}, \"reads\": [%s], \"writes\": [%s]%s}",
            is_first ? "" : ",", quote_json(&arena, kernel_name(profile, index)),
            text_string(&times), text_string(&reads), text_string(&writes), text_string(&amounts));
    arena_free(&arena);
}

void profile_write_tail(FILE *out)
{
    fputs("]}\n", out);
}

static void write_whole(FILE *out, const void *context)
{
    const struct profile *profile = context;
    profile_write_head(profile, out);
    for (size_t i = 0; i < profile->launch_count; i++)
        profile_write_launch(profile, i, i == 0, out);
    profile_write_tail(out);
}

bool profile_save(const struct profile *profile, const char *path, struct error *error)
{
    return file_save(path, write_whole, profile, error);
}
