/* The OpenCL 1.2 back end, through the ICD loader. Vendors keep their own caches of binaries. */
#include "base/library.h"
#include "base/text.h"
#include "device/device.h"

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_PLATFORMS = 16,
    MOST_QUEUED = 256, /* OpenCL sets no limit of its own on the memory that a queue takes */
};

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(GetPlatformIDs) X(GetDeviceIDs) X(GetDeviceInfo) X(CreateContext) X(CreateCommandQueue)      \
    X(CreateBuffer) X(ReleaseMemObject) X(EnqueueWriteBuffer) X(EnqueueReadBuffer)                 \
    X(CreateProgramWithSource) X(BuildProgram) X(GetProgramBuildInfo) X(ReleaseProgram)            \
    X(CreateKernel) X(GetKernelWorkGroupInfo) X(SetKernelArg) X(EnqueueNDRangeKernel) X(Flush)     \
    X(Finish) X(EnqueueFillBuffer) X(EnqueueMarkerWithWaitList) X(GetEventProfilingInfo)           \
    X(ReleaseEvent)
/* clang-format on */
#define MEMBER(name) __typeof__(cl##name) *name;
#define IMPORT(name) { "cl" #name, (void *)&cl.name },

static struct {
    FUNCTIONS(MEMBER)
} cl;

struct unit {
    cl_device_id id;
    pthread_mutex_t opening;
    cl_context context;
    cl_command_queue queue;
    int queued;
    cl_event marks[MARKS];
};

static struct unit units[MOST_DEVICES];
static int unit_count;
static struct error absence;

static bool check(cl_int status, const char *action, struct error *error)
{
    return status == CL_SUCCESS || fail(error, "OpenCL could not %s: error %d", action, status);
}

#define INFO(id, name, variable)                                                                   \
    (cl.GetDeviceInfo(id, name, sizeof(variable), &(variable), NULL) == CL_SUCCESS)

/* Kernels share data with the host byte for byte, and come as source. */
static bool is_usable(cl_device_id id)
{
    cl_bool little_endian = CL_FALSE, compiles = CL_FALSE;
    return INFO(id, CL_DEVICE_ENDIAN_LITTLE, little_endian) && little_endian &&
           INFO(id, CL_DEVICE_COMPILER_AVAILABLE, compiles) && compiles;
}

static void load(void)
{
    static const struct import imports[] = { FUNCTIONS(IMPORT) };
    if (!library_load((const char *const[]){ "libOpenCL.so.1", NULL }, imports, COUNT_OF(imports),
                      &absence)) {
        fail(&absence, "no OpenCL loader; install ocl-icd-libopencl1: %s", absence.message);
        return;
    }
    fail(&absence, "no OpenCL driver has a device; install your vendor's, or pocl-opencl-icd");
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    if (cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (cl_uint p = 0; p < MIN(platform_count, MOST_PLATFORMS); p++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint count = 0;
        if (cl.GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (cl_uint i = 0; i < MIN(count, MOST_DEVICES) && unit_count < MOST_DEVICES; i++)
            if (is_usable(ids[i])) {
                pthread_mutex_init(&units[unit_count].opening, NULL);
                units[unit_count++].id = ids[i];
            }
    }
}

static bool opencl_list(struct device_list *list, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    for (int i = 0; i < unit_count; i++) {
        struct device *device = &list->items[list->count++];
        cl_device_id id = units[i].id;
        cl_ulong memory_bytes = 0;
        cl_uint compute_units = 1;
        cl_device_type type = 0;
        device->own = &units[i];
        if (!INFO(id, CL_DEVICE_NAME, device->model))
            strcpy(device->model, "unnamed");
        device->memory_bytes = INFO(id, CL_DEVICE_GLOBAL_MEM_SIZE, memory_bytes) ? memory_bytes : 0;
        device->largest_buffer_bytes =
            INFO(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, memory_bytes) ? memory_bytes : 0;
        device->units =
            INFO(id, CL_DEVICE_MAX_COMPUTE_UNITS, compute_units) ? (int)compute_units : 1;
        device->is_cpu = INFO(id, CL_DEVICE_TYPE, type) && (type & CL_DEVICE_TYPE_CPU);
        device->has_uuid = !device->is_cpu && INFO(id, CL_DEVICE_UUID_KHR, device->uuid);
    }
    return unit_count > 0 || fail(error, "%s", absence.message);
}

static bool opencl_open(struct device *device, struct error *error)
{
    struct unit *unit = device->own;
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&unit->opening);
    if (!unit->context)
        unit->context = cl.CreateContext(NULL, 1, &unit->id, NULL, NULL, &status);
    if (unit->context && !unit->queue)
        unit->queue =
            cl.CreateCommandQueue(unit->context, unit->id, CL_QUEUE_PROFILING_ENABLE, &status);
    pthread_mutex_unlock(&unit->opening);
    return check(status, "open the device", error);
}

static struct buffer *opencl_allocate(struct device *device, size_t bytes)
{
    const struct unit *unit = device->own;
    return (struct buffer *)cl.CreateBuffer(unit->context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
}

static void opencl_release(struct device *device, struct buffer *buffer)
{
    (void)device;
    cl.ReleaseMemObject((cl_mem)buffer);
}

static bool opencl_upload(struct device *device, struct buffer *to, size_t offset, const void *from,
                          size_t bytes, enum copy_manner manner, struct error *error)
{
    (void)manner; /* nothing can be pinned */
    const struct unit *unit = device->own;
    return check(
        cl.EnqueueWriteBuffer(unit->queue, (cl_mem)to, CL_TRUE, offset, bytes, from, 0, NULL, NULL),
        "copy to the device", error);
}

static bool opencl_download(struct device *device, void *to, struct buffer *from, size_t offset,
                            size_t bytes, enum copy_manner manner, struct error *error)
{
    (void)manner;
    const struct unit *unit = device->own;
    return check(
        cl.EnqueueReadBuffer(unit->queue, (cl_mem)from, CL_TRUE, offset, bytes, to, 0, NULL, NULL),
        "copy from the device", error);
}

static bool opencl_clear(struct device *device, struct buffer *buffer, size_t offset, size_t bytes,
                         struct error *error)
{
    static const cl_long zero;
    const struct unit *unit = device->own;
    return check(cl.EnqueueFillBuffer(unit->queue, (cl_mem)buffer, &zero, sizeof zero, offset,
                                      bytes, 0, NULL, NULL),
                 "clear memory", error);
}

static void report_build(const struct unit *unit, cl_program program, struct error *error)
{
    size_t bytes = 0;
    cl.GetProgramBuildInfo(program, unit->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = must_allocate(bytes + 1);
    cl.GetProgramBuildInfo(program, unit->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    fail(error, "the OpenCL compiler failed: %s", log);
    free(log);
}

static struct program *opencl_build(struct device *device, const char *source, bool fuses,
                                    int *most_members, struct error *error)
{
    (void)fuses; /* the source has a pragma for it */
    const struct unit *unit = device->own;
    const cl_device_fp_config needed = CL_FP_DENORM | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    cl_device_fp_config floats = 0;
    bool exact = INFO(unit->id, CL_DEVICE_SINGLE_FP_CONFIG, floats) && (floats & needed) == needed;
    if (!exact && strstr(source, "float")) {
        fail(error, "%s does not round floats as the host does", device->name);
        return NULL;
    }
    cl_int status;
    if (!opencl_open(device, error))
        return NULL;
    cl_program program = cl.CreateProgramWithSource(unit->context, 1, &source, NULL, &status);
    if (!check(status, "take a kernel", error))
        return NULL;
    const char *options =
        exact ? "-w -cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt" : "-w -cl-std=CL1.2";
    cl_kernel kernel = NULL;
    if (cl.BuildProgram(program, 1, &unit->id, options, NULL, NULL) == CL_SUCCESS)
        kernel = cl.CreateKernel(program, "hm_main", NULL);
    size_t members = 1;
    if (kernel)
        cl.GetKernelWorkGroupInfo(kernel, unit->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof members,
                                  &members, NULL);
    else
        report_build(unit, program, error);
    *most_members = (int)MIN(members, (size_t)HM_RT_MAX_GROUP);
    cl.ReleaseProgram(program);
    return (struct program *)kernel;
}

static bool opencl_finish(struct device *device, struct error *error)
{
    struct unit *unit = device->own;
    unit->queued = 0;
    return check(cl.Finish(unit->queue), "finish its kernels", error);
}

static cl_int set_arguments(cl_kernel kernel, const struct argument *arguments, int count)
{
    cl_int status = CL_SUCCESS;
    cl_uint index = 0;
    for (const struct argument *a = arguments; a < arguments + count && status == CL_SUCCESS; a++) {
        if (a->kind == ARGUMENT_NUMBER)
            status = cl.SetKernelArg(kernel, index++, a->bytes, a->number);
        else
            status = cl.SetKernelArg(kernel, index++, sizeof(cl_mem), (const void *)&a->buffer);
        if (a->kind == ARGUMENT_POINTER && status == CL_SUCCESS)
            status = cl.SetKernelArg(kernel, index++, sizeof a->offset, &a->offset);
    }
    return status;
}

static bool opencl_launch(struct device *device, struct program *program, const struct grid *grid,
                          const struct argument *arguments, int count, struct error *error)
{
    struct unit *unit = device->own;
    size_t threads[HM_RT_AXES];
    for (int axis = 0; axis < HM_RT_AXES; axis++)
        threads[axis] = grid->groups[axis] * grid->members[axis];
    if ((++unit->queued > MOST_QUEUED && !opencl_finish(device, error)) ||
        !check(set_arguments((cl_kernel)program, arguments, count), "pass the arguments", error) ||
        !check(cl.EnqueueNDRangeKernel(unit->queue, (cl_kernel)program, HM_RT_AXES, NULL, threads,
                                       grid->members, 0, NULL, NULL),
               "launch a kernel", error))
        return false;
    cl.Flush(unit->queue);
    return true;
}

static void opencl_mark(struct device *device, enum queue_mark mark)
{
    struct unit *unit = device->own;
    if (unit->marks[mark])
        cl.ReleaseEvent(unit->marks[mark]);
    if (cl.EnqueueMarkerWithWaitList(unit->queue, 0, NULL, &unit->marks[mark]) != CL_SUCCESS)
        unit->marks[mark] = NULL;
    cl.Flush(unit->queue);
}

static bool marked_ns(cl_event mark, cl_ulong *ns)
{
    return mark && cl.GetEventProfilingInfo(mark, CL_PROFILING_COMMAND_END, sizeof *ns, ns, NULL) ==
                       CL_SUCCESS;
}

static double opencl_marked_s(struct device *device, enum queue_mark from, enum queue_mark to)
{
    const struct unit *unit = device->own;
    cl_ulong from_ns, to_ns;
    bool read = marked_ns(unit->marks[from], &from_ns) && marked_ns(unit->marks[to], &to_ns);
    return read && from_ns > 0 && to_ns > from_ns ? 1e-9 * (double)(to_ns - from_ns) : 0;
}

const struct backend opencl_backend = {
    .kind = "opencl",
    .dialect = HM_RT_OPENCL,
    .list = opencl_list,
    .open = opencl_open,
    .allocate = opencl_allocate,
    .release = opencl_release,
    .upload = opencl_upload,
    .download = opencl_download,
    .clear = opencl_clear,
    .build = opencl_build,
    .launch = opencl_launch,
    .finish = opencl_finish,
    .mark = opencl_mark,
    .marked_s = opencl_marked_s,
};
