/* Naming and finding devices across back ends. */
#include "base/file.h"
#include "device/node.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const struct backend *const backends[BACKEND_COUNT] = { &cuda_backend, &opencl_backend };

static const struct device *listed(const struct device_list *list, const struct device *device)
{
    for (int i = 0; device->has_uuid && i < list->count; i++)
        if (list->items[i].has_uuid && memcmp(list->items[i].uuid, device->uuid, UUID_BYTES) == 0)
            return &list->items[i];
    return NULL;
}

static void add_backend(struct device_list *list, const struct backend *backend,
                        struct error *missing)
{
    struct device_list *found = must_allocate(sizeof *found);
    int added = 0;
    if (backend->list(found, missing))
        fail(missing, "its devices are listed under another back end");
    for (int i = 0; i < found->count && list->count < MOST_DEVICES; i++) {
        struct device *device = &found->items[i];
        if (listed(list, device))
            continue;
        device->backend = backend;
        snprintf(device->name, sizeof device->name, "%s%d", backend->kind, added++);
        list->items[list->count++] = *device;
        missing->message[0] = '\0';
    }
    free(found);
}

void devices_list(struct device_list *list, struct error missing[BACKEND_COUNT])
{
    list->count = 0;
    for (int i = 0; i < BACKEND_COUNT; i++)
        add_backend(list, backends[i], &missing[i]);
}

void devices_list_opencl(struct device_list *list)
{
    struct device_list *cards = must_allocate(sizeof *cards);
    struct error ignored;
    bool has_card = false;
    int others = list->count = 0;
    opencl_backend.list(list, &ignored);
    for (int i = 0; i < list->count; i++)
        has_card |= list->items[i].has_uuid;
    if (has_card)
        add_backend(cards, &cuda_backend, &ignored);
    for (struct device *device = list->items; device < list->items + list->count; device++) {
        const struct device *card = listed(cards, device);
        device->backend = &opencl_backend;
        if (card)
            memcpy(device->name, card->name, sizeof device->name);
        else
            snprintf(device->name, sizeof device->name, "%s%d", opencl_backend.kind, others++);
    }
    free(cards);
}

void devices_prefer_gpus(struct device_list *list)
{
    int gpus = 0;
    for (int i = 0; i < list->count; i++)
        if (!list->items[i].is_cpu)
            list->items[gpus++] = list->items[i];
    list->count = gpus ? gpus : list->count;
}

/* Its number among the ranks on this machine, as Open MPI, MPICH or Slurm gives it. */
static unsigned long local_rank(void)
{
    static const char *const variables[] = { "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                             "SLURM_LOCALID" };
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value)
            return strtoul(value, NULL, 10);
    }
    return 0;
}

static const struct device *take_turns(const struct device_list *list, const struct device *first)
{
    const struct device *alike[MOST_DEVICES] = { first };
    size_t count = 1;
    for (const struct device *other = first + 1; other < list->items + list->count; other++)
        if (!other->is_cpu && other->units == first->units)
            alike[count++] = other;
    return alike[local_rank() % count];
}

static const struct device *pick(const struct device_list *list, const char *name)
{
    const struct device *best = NULL;
    for (int i = 0; i < list->count; i++) {
        const struct device *device = &list->items[i];
        if (same(name, device->name) || same(name, device->backend->kind))
            return device;
        if (same(name, "auto") && !device->is_cpu && (!best || device->units > best->units))
            best = device;
    }
    return best ? take_turns(list, best) : NULL;
}

static void explain_absence(const char *name, const struct device_list *list,
                            const struct error *missing, struct error *error)
{
    fail(error, "there is no device '%s'", name);
    for (int i = 0; i < BACKEND_COUNT; i++)
        if (starts_with(name, backends[i]->kind) && missing[i].message[0])
            fail(error, "%s (%s)", error->message, missing[i].message);
    fail(error, "%s; this machine has cpu", error->message);
    for (int i = 0; i < list->count; i++)
        fail(error, "%s, %s", error->message, list->items[i].name);
}

bool device_find(const char *name, struct device *device, struct error *error)
{
    if (node_number(name))
        return node_find(node_number(name), device, error);
    struct device_list *list = must_allocate(sizeof *list);
    struct error missing[BACKEND_COUNT];
    const struct device *found = NULL;
    for (int i = 0; i < BACKEND_COUNT && !found; i++) {
        add_backend(list, backends[i], &missing[i]);
        found = pick(list, name);
    }
    if (found)
        *device = *found;
    else
        explain_absence(name, list, missing, error);
    free(list);
    return found != NULL;
}

/* After and before its first use. */
bool nvidia_may_exist(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || access("/proc/driver/nvidia", F_OK) == 0;
}

bool gpu_may_exist(void)
{
    /* Tegra; AMD; Windows's Linux subsystem; Mali. */
    static const char *const signs[] = { "/dev/nvhost-gpu", "/dev/kfd", "/dev/dxg", "/dev/mali0" };
    if (nvidia_may_exist())
        return true;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (access(signs[i], F_OK) == 0)
            return true;
    bool found = false;
    DIR *folder = opendir("/dev/dri");
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));)
        found = starts_with(entry->d_name, "renderD");
    if (folder)
        closedir(folder);
    return found;
}

int host_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

struct device host_device(void)
{
    struct device host = { .name = "cpu",
                           .model = "unnamed",
                           .units = host_cores(),
                           .is_cpu = true,
                           .memory_bytes =
                               (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) };
    char info[1024] = ""; /* the first core's entry; the rest takes long on a large machine */
    file_peek("/proc/cpuinfo", info, sizeof info);
    const char *line = strstr(info, "model name"), *model = line ? strstr(line, ": ") : NULL;
    if (model)
        snprintf(host.model, sizeof host.model, "%.*s", (int)strcspn(model + 2, "\n"), model + 2);
    return host;
}
