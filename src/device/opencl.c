/* The OpenCL 1.2 back end, through the ICD loader unless that shows only hetmap. Vendors keep their
 * own caches of binaries. */
#include "base/library.h"
#include "base/text.h"
#include "device/vendors.h"

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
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
#define IMPORT(name) { "cl" #name, (void *)&loader.cl##name },

static cl_icd_dispatch loader;

struct unit {
    const cl_icd_dispatch *cl; /* the loader's functions, or else the vendor's own */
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

#define INFO(unit, name, variable)                                                                 \
    ((unit)->cl->clGetDeviceInfo((unit)->id, name, sizeof(variable), &(variable), NULL) ==         \
     CL_SUCCESS)

/* An older driver's table lacks functions that are called here and by the platform. */
static bool is_recent(const struct unit *unit)
{
    char version[1024] = "";
    return INFO(unit, CL_DEVICE_VERSION, version) && !starts_with(version, "OpenCL 1.0") &&
           !starts_with(version, "OpenCL 1.1");
}

/* Kernels share data with the host byte for byte, and come as source. */
static bool is_usable(const struct unit *unit)
{
    cl_bool little_endian = CL_FALSE, compiles = CL_FALSE, available = CL_FALSE;
    return is_recent(unit) && INFO(unit, CL_DEVICE_AVAILABLE, available) && available &&
           INFO(unit, CL_DEVICE_ENDIAN_LITTLE, little_endian) && little_endian &&
           INFO(unit, CL_DEVICE_COMPILER_AVAILABLE, compiles) && compiles;
}

static void add_units(const cl_icd_dispatch *cl, cl_platform_id platform)
{
    cl_device_id ids[MOST_DEVICES];
    cl_uint count = 0;
    if (cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < MIN(count, MOST_DEVICES) && unit_count < MOST_DEVICES; i++) {
        units[unit_count] =
            (struct unit){ .cl = cl, .id = ids[i], .opening = PTHREAD_MUTEX_INITIALIZER };
        unit_count += is_usable(&units[unit_count]);
    }
}

static bool is_cpu(const struct unit *unit)
{
    cl_device_type type = 0;
    return INFO(unit, CL_DEVICE_TYPE, type) && (type & CL_DEVICE_TYPE_CPU);
}

/* One loader sorts platforms and another does not, but a name must mean the same to both. */
static void put_cpus_last(void)
{
    for (int at = 0, others = 0; at < unit_count; at++) {
        struct unit unit = units[at];
        if (is_cpu(&unit))
            continue;
        memmove(units + others + 1, units + others, (size_t)(at - others) * sizeof unit);
        units[others++] = unit;
    }
}

static void load(void)
{
    static const struct import imports[] = { FUNCTIONS(IMPORT) };
    void *platforms[MOST_PLATFORMS];
    int hidden = vendors_load(platforms, MOST_PLATFORMS);
    cl_uint count = 0;
    if (hidden < 0 && !library_load((const char *const[]){ "libOpenCL.so.1", NULL }, imports,
                                    COUNT_OF(imports), &absence)) {
        fail(&absence, "no OpenCL loader; install ocl-icd-libopencl1: %s", absence.message);
        return;
    }
    fail(&absence, "no OpenCL driver has a device; install your vendor's, or pocl-opencl-icd");
    for (int i = 0; i < hidden; i++)
        add_units(*(const cl_icd_dispatch **)platforms[i], platforms[i]);
    if (hidden < 0 &&
        loader.clGetPlatformIDs(MOST_PLATFORMS, (cl_platform_id *)platforms, &count) == CL_SUCCESS)
        for (cl_uint i = 0; i < MIN(count, MOST_PLATFORMS); i++)
            add_units(&loader, platforms[i]);
    put_cpus_last();
}

struct opencl_handles opencl_handles(const struct device *device)
{
    const struct unit *unit = device->own;
    return (struct opencl_handles){ unit->id, unit->context, unit->queue };
}

static bool opencl_list(struct device_list *list, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    for (int i = 0; i < unit_count; i++) {
        struct device *device = &list->items[list->count++];
        const struct unit *unit = &units[i];
        cl_ulong memory_bytes = 0;
        cl_uint compute_units = 1;
        device->own = &units[i];
        if (!INFO(unit, CL_DEVICE_NAME, device->model))
            strcpy(device->model, "unnamed");
        device->memory_bytes =
            INFO(unit, CL_DEVICE_GLOBAL_MEM_SIZE, memory_bytes) ? memory_bytes : 0;
        device->largest_buffer_bytes =
            INFO(unit, CL_DEVICE_MAX_MEM_ALLOC_SIZE, memory_bytes) ? memory_bytes : 0;
        device->units =
            INFO(unit, CL_DEVICE_MAX_COMPUTE_UNITS, compute_units) ? (int)compute_units : 1;
        device->is_cpu = is_cpu(unit);
        device->has_uuid = !device->is_cpu && INFO(unit, CL_DEVICE_UUID_KHR, device->uuid);
    }
    return unit_count > 0 || fail(error, "%s", absence.message);
}

static bool opencl_open(struct device *device, struct error *error)
{
    struct unit *unit = device->own;
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&unit->opening);
    if (!unit->context)
        unit->context = unit->cl->clCreateContext(NULL, 1, &unit->id, NULL, NULL, &status);
    if (unit->context && !unit->queue)
        unit->queue = unit->cl->clCreateCommandQueue(unit->context, unit->id,
                                                     CL_QUEUE_PROFILING_ENABLE, &status);
    pthread_mutex_unlock(&unit->opening);
    return check(status, "open the device", error);
}

static struct buffer *opencl_allocate(struct device *device, size_t bytes)
{
    const struct unit *unit = device->own;
    return (struct buffer *)unit->cl->clCreateBuffer(unit->context, CL_MEM_READ_WRITE, bytes, NULL,
                                                     NULL);
}

static void opencl_release(struct device *device, struct buffer *buffer)
{
    const struct unit *unit = device->own;
    unit->cl->clReleaseMemObject((cl_mem)buffer);
}

static bool opencl_upload(struct device *device, struct buffer *to, size_t offset, const void *from,
                          size_t bytes, enum copy_manner manner, struct error *error)
{
    (void)manner; /* nothing can be pinned */
    const struct unit *unit = device->own;
    return check(unit->cl->clEnqueueWriteBuffer(unit->queue, (cl_mem)to, CL_TRUE, offset, bytes,
                                                from, 0, NULL, NULL),
                 "copy to the device", error);
}

static bool opencl_download(struct device *device, void *to, struct buffer *from, size_t offset,
                            size_t bytes, enum copy_manner manner, struct error *error)
{
    (void)manner;
    const struct unit *unit = device->own;
    return check(unit->cl->clEnqueueReadBuffer(unit->queue, (cl_mem)from, CL_TRUE, offset, bytes,
                                               to, 0, NULL, NULL),
                 "copy from the device", error);
}

static bool opencl_clear(struct device *device, struct buffer *buffer, size_t offset, size_t bytes,
                         struct error *error)
{
    static const cl_long zero;
    const struct unit *unit = device->own;
    return check(unit->cl->clEnqueueFillBuffer(unit->queue, (cl_mem)buffer, &zero, sizeof zero,
                                               offset, bytes, 0, NULL, NULL),
                 "clear memory", error);
}

static void report_build(const struct unit *unit, cl_program program, struct error *error)
{
    size_t bytes = 0;
    unit->cl->clGetProgramBuildInfo(program, unit->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = must_allocate(bytes + 1);
    unit->cl->clGetProgramBuildInfo(program, unit->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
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
    bool exact = INFO(unit, CL_DEVICE_SINGLE_FP_CONFIG, floats) && (floats & needed) == needed;
    if (!exact && strstr(source, "float")) {
        fail(error, "%s does not round floats as the host does", device->name);
        return NULL;
    }
    cl_int status;
    if (!opencl_open(device, error))
        return NULL;
    cl_program program =
        unit->cl->clCreateProgramWithSource(unit->context, 1, &source, NULL, &status);
    if (!check(status, "take a kernel", error))
        return NULL;
    const char *options =
        exact ? "-w -cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt" : "-w -cl-std=CL1.2";
    cl_kernel kernel = NULL;
    if (unit->cl->clBuildProgram(program, 1, &unit->id, options, NULL, NULL) == CL_SUCCESS)
        kernel = unit->cl->clCreateKernel(program, "hm_main", NULL);
    size_t members = 1;
    if (kernel)
        unit->cl->clGetKernelWorkGroupInfo(kernel, unit->id, CL_KERNEL_WORK_GROUP_SIZE,
                                           sizeof members, &members, NULL);
    else
        report_build(unit, program, error);
    *most_members = (int)MIN(members, (size_t)HM_RT_MAX_GROUP);
    unit->cl->clReleaseProgram(program);
    return (struct program *)kernel;
}

static bool opencl_finish(struct device *device, struct error *error)
{
    struct unit *unit = device->own;
    unit->queued = 0;
    return check(unit->cl->clFinish(unit->queue), "finish its kernels", error);
}

static cl_int set_arguments(const struct unit *unit, cl_kernel kernel,
                            const struct argument *arguments, int count)
{
    cl_int status = CL_SUCCESS;
    cl_uint index = 0;
    for (const struct argument *a = arguments; a < arguments + count && status == CL_SUCCESS; a++) {
        if (a->kind == ARGUMENT_NUMBER)
            status = unit->cl->clSetKernelArg(kernel, index++, a->bytes, a->number);
        else
            status =
                unit->cl->clSetKernelArg(kernel, index++, sizeof(cl_mem), (const void *)&a->buffer);
        if (a->kind == ARGUMENT_POINTER && status == CL_SUCCESS)
            status = unit->cl->clSetKernelArg(kernel, index++, sizeof a->offset, &a->offset);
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
        !check(set_arguments(unit, (cl_kernel)program, arguments, count), "pass the arguments",
               error) ||
        !check(unit->cl->clEnqueueNDRangeKernel(unit->queue, (cl_kernel)program, HM_RT_AXES, NULL,
                                                threads, grid->members, 0, NULL, NULL),
               "launch a kernel", error))
        return false;
    unit->cl->clFlush(unit->queue);
    return true;
}

static void opencl_mark(struct device *device, enum queue_mark mark)
{
    struct unit *unit = device->own;
    if (unit->marks[mark])
        unit->cl->clReleaseEvent(unit->marks[mark]);
    if (unit->cl->clEnqueueMarkerWithWaitList(unit->queue, 0, NULL, &unit->marks[mark]) !=
        CL_SUCCESS)
        unit->marks[mark] = NULL;
    unit->cl->clFlush(unit->queue);
}

static bool marked_ns(const struct unit *unit, cl_event mark, cl_ulong *ns)
{
    return mark && unit->cl->clGetEventProfilingInfo(mark, CL_PROFILING_COMMAND_END, sizeof *ns, ns,
                                                     NULL) == CL_SUCCESS;
}

static double opencl_marked_s(struct device *device, enum queue_mark from, enum queue_mark to)
{
    const struct unit *unit = device->own;
    cl_ulong from_ns, to_ns;
    bool read =
        marked_ns(unit, unit->marks[from], &from_ns) && marked_ns(unit, unit->marks[to], &to_ns);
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
