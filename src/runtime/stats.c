/* Counting, and deciding which of several processes writes the summary. */
#include "runtime/stats.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static size_t transfer_count, transfer_bytes;
static bool launched, claimed;

static bool is_untouched(const char *path)
{
    struct arena arena = { 0 };
    struct text content = { .arena = &arena };
    struct error ignored;
    bool untouched =
        file_read(path, &content, &ignored) && same(text_string(&content), EMPTY_STATS);
    arena_free(&arena);
    return untouched;
}

/* The lock, held until exit, turns away the programs that this one starts. */
static void claim(void)
{
    const char *path = runtime.settings.stats;
    launched = true;
    runtime_lock(); /* for errno */
    if (access(path, F_OK) == 0 && !file_is_regular(path)) {
        claimed = true;
    } else if (!runtime.forked) {
        int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        bool taken = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        claimed = !taken && (!getenv(STATS_PREPARED_VARIABLE) || is_untouched(path));
        if (!claimed && fd >= 0)
            close(fd);
    }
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
                                   "{\"name\": \"%s\", \"started_ms\": %ld, \"ready_ms\": %ld}",
                                   place->device.name, (long)(1e3 * place->started_s),
                                   (long)(1e3 * place->ready_s)));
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
                "],\n \"devices\": [%s],\n \"transfers\": {\"count\": %zu, \"bytes\": %zu}}\n",
                started_devices(&arena), transfer_count, transfer_bytes);
    if (!file_write(path, out.data, out.length, &error))
        complain("%s", error.message);
    arena_free(&arena);
    runtime_unlock();
}
