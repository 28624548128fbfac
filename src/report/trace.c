/* Every event of a mapping, with a track for each device and one for copies. */
#include "report/page.h"

struct tracing {
    FILE *out;
    const struct profile *profile;
    struct arena arena;
};

static void write_event(const struct event *event, void *context)
{
    struct tracing *t = context;
    const struct profile *profile = t->profile;
    const char *const *devices = profile->device_names.list.items;
    bool is_copy = event->kind == EVENT_COPY;
    const char *name = is_copy                    ? profile->buffer_names.list.items[event->buffer]
                       : event->kind == EVENT_RUN ? kernel_name(profile, event->launch)
                                                  : "start-up";
    fprintf(t->out, ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"ts\":%.3f,\"dur\":%.3f,\"name\":%s",
            1 + (is_copy ? device_count(profile) : event->device), 1e6 * event->start_s,
            1e6 * event->seconds, quote_json(&t->arena, name));
    if (is_copy)
        fprintf(t->out, ",\"args\":{\"from\":%s,\"to\":%s,\"bytes\":%.0f}",
                quote_json(&t->arena, devices[event->from]),
                quote_json(&t->arena, devices[event->device]),
                profile->buffers.items[event->buffer].bytes);
    fputc('}', t->out);
    arena_reset(&t->arena);
}

void report_trace(FILE *out, const void *context)
{
    const struct report *report = context;
    struct tracing t = { .out = out, .profile = report->problem->profile };
    strings devices = t.profile->device_names.list;
    fprintf(out,
            "{\"version\":1,\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":%s}}",
            quote_json(&t.arena, report->title));
    for (int track = 0; track <= devices.count; track++)
        fprintf(out,
                ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%d,\"name\":\"thread_name\",\"args\":{\"name\":"
                "%s}}",
                1 + track,
                quote_json(&t.arena, track < devices.count ? devices.items[track] : "copies"));
    schedule_walk(report->problem, report->shown.devices, write_event, &t);
    fputs("\n]}\n", out);
    arena_free(&t.arena);
}
