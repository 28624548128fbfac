/* Telling cores from their hardware threads, by hwloc, which is loaded when it is first needed. */
#include "api/farm.h"
#include "base/library.h"

#include <hwloc.h>
#include <pthread.h>

static struct {
    __typeof__(hwloc_topology_init) *init;
    __typeof__(hwloc_topology_load) *load;
    __typeof__(hwloc_topology_destroy) *destroy;
    __typeof__(hwloc_get_type_depth) *depth_of;
    __typeof__(hwloc_get_obj_by_depth) *object;
    __typeof__(hwloc_bitmap_next) *next;
} hwloc;

static int order[CPU_SETSIZE], count, core_count;
static cpu_set_t left;

static void take(int processor)
{
    order[count++] = processor;
    CPU_CLR((size_t)processor, &left);
}

static void take_one_of_each_core(hwloc_topology_t topology)
{
    int depth = hwloc.depth_of(topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = hwloc.object(topology, depth, 0); core; core = core->next_cousin) {
        int processor = hwloc.next(core->cpuset, -1);
        while (processor >= 0 && !CPU_ISSET((size_t)processor, &left))
            processor = hwloc.next(core->cpuset, processor);
        if (processor >= 0)
            take(processor);
    }
}

/* Without hwloc, each processor counts as a core. */
static void survey_cores(void)
{
    static const struct import imports[] = {
        { "hwloc_topology_init", (void *)&hwloc.init },
        { "hwloc_topology_load", (void *)&hwloc.load },
        { "hwloc_topology_destroy", (void *)&hwloc.destroy },
        { "hwloc_get_type_depth", (void *)&hwloc.depth_of },
        { "hwloc_get_obj_by_depth", (void *)&hwloc.object },
        { "hwloc_bitmap_next", (void *)&hwloc.next },
    };
    struct error ignored;
    hwloc_topology_t topology;
    left = runtime.allowed;
    if (library_load((const char *const[]){ "libhwloc.so.15", NULL }, imports, COUNT_OF(imports),
                     &ignored) &&
        hwloc.init(&topology) == 0) {
        if (hwloc.load(topology) == 0)
            take_one_of_each_core(topology);
        hwloc.destroy(topology);
    }
    core_count = count;
    for (int processor = 0; processor < CPU_SETSIZE; processor++)
        if (CPU_ISSET((size_t)processor, &left))
            take(processor);
    core_count = core_count ? core_count : count;
}

int cores_in_order(const int **ordered, int *whole_cores)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, survey_cores);
    *ordered = order;
    *whole_cores = core_count;
    return count;
}
