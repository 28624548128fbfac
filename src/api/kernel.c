/* The calls for maps and kernels: checking their arguments, and then doing what a stub does. */
#include "api/api.h"
#include "runtime/mapping.h"
#include "runtime/power.h"

#include <limits.h>
#include <stdlib.h>

static struct hm_kernel *not_created(const char *message)
{
    api_refuse(message);
    return NULL;
}

static struct hm_kernel *create(struct hm_kernel fields, const struct hm_use *uses)
{
    struct hm_kernel *kernel = must_allocate(sizeof *kernel);
    *kernel = fields;
    kernel->objective = runtime.settings.goal.objective;
    kernel->name = arena_format(&kernel->arena, "%s", fields.name);
    for (int dialect = 0; dialect < HM_RT_DIALECTS; dialect++)
        if (fields.sources[dialect])
            kernel->sources[dialect] = arena_format(&kernel->arena, "%s", fields.sources[dialect]);
    for (int i = 0; i < fields.array_count; i++)
        kernel->uses[i] = uses[i];
    return kernel;
}

struct hm_kernel *hm_map_create(const char *name, hm_map_function *host, const char *cuda,
                                const char *opencl, size_t in_item_bytes, size_t out_item_bytes,
                                size_t constant_bytes)
{
    if (!name || !*name || !host)
        return not_created("hm_map_create: a map needs a name and a host function");
    if (in_item_bytes == 0 || out_item_bytes == 0)
        return not_created("hm_map_create: an item cannot have 0 bytes");
    return create((struct hm_kernel){ .name = name,
                                      .sources = { [HM_RT_CUDA] = cuda, [HM_RT_OPENCL] = opencl },
                                      .map = host,
                                      .array_count = 2,
                                      .constant_bytes = constant_bytes },
                  (struct hm_use[]){ { HM_READS, in_item_bytes }, { HM_WRITES, out_item_bytes } });
}

struct hm_kernel *hm_kernel_create(const char *name, hm_kernel_function *host, const char *cuda,
                                   const char *opencl, const struct hm_use *uses, int array_count,
                                   size_t constant_bytes)
{
    if (!name || !*name || !host)
        return not_created("hm_kernel_create: a kernel needs a name and a host function");
    if (!uses || array_count < 1 || array_count > MOST_ARRAYS)
        return not_created("hm_kernel_create: a kernel declares from 1 to 32 arrays");
    for (int i = 0; i < array_count; i++)
        if (uses[i].access < HM_READS || uses[i].access > HM_READS_AND_WRITES)
            return not_created("hm_kernel_create: an array's access must be HM_READS, HM_WRITES or "
                               "HM_READS_AND_WRITES");
    return create((struct hm_kernel){ .name = name,
                                      .sources = { [HM_RT_CUDA] = cuda, [HM_RT_OPENCL] = opencl },
                                      .general = host,
                                      .array_count = array_count,
                                      .constant_bytes = constant_bytes },
                  uses);
}

static void run(struct call *call, size_t count, const size_t *bytes)
{
    union hm_rt_value values[MOST_ARRAYS + 1];
    struct hm_rt_pointer pointers[MOST_ARRAYS + 1];
    void *results[] = { &call->result };
    int arrays = form_arrays(call->kernel, call->form), team = crew_size();
    for (int i = 0; i < arrays; i++)
        pointers[i] = (struct hm_rt_pointer){ call->arrays[i], bytes[i] };
    pointers[arrays] = (struct hm_rt_pointer){ call->constants, call->kernel->constant_bytes };
    form_values(call->kernel, call->form, values);
    struct hm_rt_launch launch = { .kernel = form_of(call->kernel, call->form),
                                   .values = values,
                                   .pointers = pointers,
                                   .results = results,
                                   .count = (long)count,
                                   .to = (long)count,
                                   .finished = true };
    team = runtime.settings.goal.capped ? MIN(team, power_team()) : team;
    launch.threads = team > 1 ? team : 0; /* 1 would mean that it must stay on the host */
    while (hm_rt_step(&launch) == HM_RT_RUN_HOST) {
        crew_run(call, (size_t)launch.from, (size_t)launch.to, team);
        if (launch.finished)
            break;
    }
}

static bool size_of(size_t count, size_t item_bytes, size_t *bytes)
{
    return count <= LONG_MAX && !__builtin_mul_overflow(count, item_bytes, bytes) &&
           *bytes <= LONG_MAX;
}

static bool lacks_constants(const struct hm_kernel *kernel, const void *constants)
{
    return kernel->constant_bytes > 0 && !constants;
}

/* Whether one item's part of a written array is another's part of some array. */
static bool items_collide(const struct hm_kernel *kernel, void *const *arrays, size_t count)
{
    const struct hm_use *uses = kernel->uses;
    for (int i = 0; i < kernel->array_count; i++)
        for (int j = 0; (uses[i].access & HM_WRITES) && j < kernel->array_count; j++) {
            struct range a = { arrays[i], (char *)arrays[i] + count * uses[i].item_bytes };
            struct range b = { arrays[j], (char *)arrays[j] + count * uses[j].item_bytes };
            if (a.low < a.high && b.low < b.high && ranges_overlap(a, b) &&
                (a.low != b.low || a.high != b.high))
                return true;
        }
    return false;
}

int hm_map(struct hm_kernel *map, const void *in, void *out, size_t count, const void *constants)
{
    size_t bytes[2];
    if (!map || !map->map)
        return api_refuse("hm_map: its first argument must come from hm_map_create");
    if ((count > 0 && (!in || !out)) || lacks_constants(map, constants))
        return api_refuse("hm_map: an array or the constants are NULL");
    if (!size_of(count, map->uses[0].item_bytes, &bytes[0]) ||
        !size_of(count, map->uses[1].item_bytes, &bytes[1]))
        return api_refuse("hm_map: no array has that many items");
    void *arrays[] = { (void *)in, out };
    if (count > 0 && items_collide(map, arrays, count))
        return api_refuse("hm_map: in and out overlap, but not item by item");
    run(&(struct call){ map, FORM_PLAIN, arrays, constants, 0 }, count, bytes);
    return 0;
}

int hm_map_reduce(struct hm_kernel *map, const void *in, size_t count, const void *constants,
                  enum hm_reduction reduction, double *result)
{
    size_t bytes;
    if (!map || !map->map || map->uses[1].item_bytes != sizeof(double))
        return api_refuse("hm_map_reduce: its first argument must be a map that gives doubles");
    if ((count > 0 && !in) || !result || lacks_constants(map, constants))
        return api_refuse("hm_map_reduce: the array, the constants or the result are NULL");
    if ((unsigned)reduction > HM_MAX)
        return api_refuse("hm_map_reduce: there is no such reduction");
    if (!size_of(count, map->uses[0].item_bytes, &bytes))
        return api_refuse("hm_map_reduce: no array has that many items");
    struct call call = { map, (int)reduction, (void *[]){ (void *)in }, constants,
                         reducers[reduction].identity };
    run(&call, count, &bytes);
    *result = call.result;
    return 0;
}

int hm_kernel_run(struct hm_kernel *kernel, size_t count, void *const *arrays, const size_t *bytes,
                  const void *constants)
{
    if (!kernel || !kernel->general)
        return api_refuse("hm_kernel_run: its first argument must come from hm_kernel_create");
    if (!arrays || !bytes || lacks_constants(kernel, constants))
        return api_refuse("hm_kernel_run: the arrays, their sizes or the constants are NULL");
    for (int i = 0; i < kernel->array_count; i++) {
        size_t needed;
        if (!size_of(count, kernel->uses[i].item_bytes, &needed) || needed > bytes[i])
            return api_refuse("hm_kernel_run: an array is too short for that many items");
        if (bytes[i] > LONG_MAX || (bytes[i] > 0 && !arrays[i]))
            return api_refuse("hm_kernel_run: an array is NULL, or larger than memory");
    }
    if (count > 0 && items_collide(kernel, arrays, count))
        return api_refuse("hm_kernel_run: a written array overlaps another, but not item by item");
    run(&(struct call){ kernel, FORM_PLAIN, arrays, constants, 0 }, count, bytes);
    return 0;
}

static struct loop *loop_of(const struct hm_kernel *kernel, int form)
{
    return kernel && kernel->forms[form] ? kernel->forms[form]->described.state : NULL;
}

int hm_kernel_set_objective(struct hm_kernel *kernel, enum hm_objective objective)
{
    if (!kernel || (unsigned)objective > HM_ED2P)
        return api_refuse("hm_kernel_set_objective: there is no such kernel or objective");
    static const enum objective objectives[] = { [HM_TIME] = OBJECTIVE_TIME,
                                                 [HM_ENERGY] = OBJECTIVE_ENERGY,
                                                 [HM_EDP] = OBJECTIVE_EDP,
                                                 [HM_ED2P] = OBJECTIVE_ED2P };
    runtime_lock();
    kernel->objective = objectives[objective];
    for (int form = 0; form < FORMS; form++)
        if (loop_of(kernel, form))
            loop_of(kernel, form)->objective = kernel->objective;
    runtime_unlock();
    return 0;
}

const char *hm_kernel_hindrance(const struct hm_kernel *kernel)
{
    const char *hindrance = NULL;
    runtime_lock();
    for (int form = 0; form < FORMS && !hindrance; form++)
        hindrance = loop_of(kernel, form) ? loop_of(kernel, form)->hindrance : NULL;
    runtime_unlock();
    return hindrance;
}

void hm_kernel_destroy(struct hm_kernel *kernel)
{
    if (!kernel)
        return;
    runtime_lock();
    for (int form = 0; form < FORMS; form++)
        if (loop_of(kernel, form))
            loop_of(kernel, form)->kernel = NULL;
    runtime_unlock();
    arena_free(&kernel->arena);
    free(kernel);
}
