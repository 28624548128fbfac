/* RAPL's counters, through Linux's powercap tree. AMD's processors appear there as
 * intel-rapl too. */
#include "base/file.h"
#include "device/meter.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static bool read_number(const char *path, uint64_t *number, struct error *error)
{
    char text[32] = "", *end;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool got = file >= 0 && read(file, text, sizeof text - 1) >= 0;
    int cause = errno;
    if (file >= 0)
        close(file);
    if (!got)
        return fail(error, "cannot read %s: %s%s", path, strerror(cause),
                    cause == EACCES ? "; root can allow it with chmod a+r" : "");
    *number = strtoull(text, &end, 10);
    return end > text || fail(error, "%s holds no number", path);
}

static bool count(const struct counter *counter, uint64_t *microjoules, struct error *error)
{
    return read_number(counter->own, microjoules, error);
}

static const struct meter_source rapl = { .name = "RAPL",
                                          .joules_per_count = 1e-6,
                                          .count = count };

/* A package's count includes its cores and graphics, but not its memory. "psys" includes them all,
 * and intel-rapl-mmio repeats the package. */
static bool is_wanted(struct arena *arena, const char *zone)
{
    char name[32];
    file_peek(arena_format(arena, "%s/name", zone), name, sizeof name);
    return starts_with(base_name(zone), "intel-rapl:") &&
           (starts_with(name, "package-") || starts_with(name, "dram"));
}

struct meter powercap_find(struct arena *arena)
{
    struct meter meter = { .device = "cpu", .source = &rapl };
    const char *root = secure_getenv("HETMAP_POWERCAP");
    root = root && *root ? root : "/sys/class/powercap";
    DIR *folder = opendir(root);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *zone = arena_format(arena, "%s/%s", root, entry->d_name);
        struct counter counter = { .own = arena_format(arena, "%s/energy_uj", zone) };
        if (is_wanted(arena, zone) && count(&counter, &counter.last, &meter.trouble) &&
            read_number(arena_format(arena, "%s/max_energy_range_uj", zone), &counter.range,
                        &meter.trouble))
            vec_push(arena, &meter.counters, counter);
    }
    if (folder)
        closedir(folder);
    if (meter.counters.count == 0 && !meter.trouble.message[0])
        fail(&meter.trouble, "%s has no RAPL zone", root);
    return meter;
}
