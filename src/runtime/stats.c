/* Counting launches and transfers, and writing the summary. */
#include "runtime/stats.h"

#include "base/file.h"
#include "runtime/claim.h"
#include "runtime/load.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>

static size_t transfer_count, transfer_bytes;
static bool launched, claimed;

static void claim(void)
{
    runtime_lock();
    launched = true;
    claimed = claim_output(runtime.settings.stats, STATS_PREPARED_VARIABLE, EMPTY_STATS);
    runtime_unlock();
}

void stats_count_launch(struct loop *loop, int place)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, claim);
    atomic_fetch_add_explicit(&loop->launches[place], 1, memory_order_relaxed);
}

void stats_count_transfer(size_t bytes)
{
    transfer_count++;
    transfer_bytes += bytes;
}

static void add_loop(struct text *out, const struct loop *loop)
{
    struct text launches = { .arena = out->arena };
    for (int place = 0; place < place_count; place++)
        if (loop->launches[place])
            text_join(&launches, ", ",
                      arena_format(out->arena, "\"%s\": %ld",
                                   place == HOST ? "cpu" : places[place].device.name,
                                   (long)loop->launches[place]));
    text_format(out, "\n  {\"name\": %s, \"launches\": {%s}", quote_json(out->arena, loop->name),
                text_string(&launches));
    if (loop->tandem.launches)
        text_format(out, ", \"shared\": {\"launches\": %ld, \"cpu_percent\": %ld}",
                    loop->tandem.launches,
                    lround(100 * loop->tandem.host_shares / (double)loop->tandem.launches));
    if (loop->hindrance)
        text_format(out, ", \"hindrance\": %s", quote_json(out->arena, loop->hindrance));
    text_add(out, loop->next ? "}," : "}");
}

/* In whole milliseconds, which no locale prints with a comma. */
static const char *started_devices(struct arena *arena)
{
    struct text list = { .arena = arena };
    for (const struct place *place = places + HOST + 1; place < places + place_count; place++)
        if (place->found)
            text_join(&list, ", ",
                      arena_format(arena,
                                   "{\"name\": \"%s\", \"started_ms\": %ld, \"ready_ms\": %ld, "
                                   "\"outside_wait_us\": %ld}",
                                   place->device.name, (long)(1e3 * place->started_s),
                                   (long)(1e3 * place->ready_s),
                                   (long)(1e6 * load_most_delay_s((int)(place - places)))));
    return text_string(&list);
}

void stats_write(void)
{
    const char *path = runtime.settings.stats;
    if (!path || (launched ? !claimed : access(path, F_OK) == 0))
        return;
    struct arena arena = { 0 };
    struct text out = { .arena = &arena };
    struct error error;
    runtime_lock();
    text_add(&out, "{\"version\": 1, \"kernels\": [");
    for (const struct loop *loop = loops_first(); loop; loop = loop->next)
        add_loop(&out, loop);
    text_format(&out,
                "],\n \"devices\": [%s], \"outside_cores\": %ld,\n \"transfers\": {\"count\": %zu, "
                "\"bytes\": %zu}}\n",
                started_devices(&arena), lround(load_most_cores()), transfer_count, transfer_bytes);
    if (!file_write(path, out.data, out.length, &error))
        complain("%s", error.message);
    arena_free(&arena);
    runtime_unlock();
}
