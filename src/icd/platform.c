/* What the loader sees: the entry points, the table, and the one platform. */
#include "icd/icd.h"

struct _cl_platform_id the_platform = { { .dispatch = &dispatch, .kind = PLATFORM } };

atomic_bool cpu_requested;

static bool is_platform(cl_platform_id platform)
{
    return !platform || platform == &the_platform;
}

static cl_int list_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if ((platforms && capacity == 0) || (!platforms && !count))
        return CL_INVALID_VALUE;
    if (platforms)
        *platforms = &the_platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

EXPORT cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                void *value, size_t *bytes)
{
    struct question question = { capacity, value, bytes };
    if (!is_platform(platform))
        return CL_INVALID_PLATFORM;
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return answer_text(question, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return answer_text(question, "OpenCL 1.2 hetmap " HETMAP_VERSION);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
        return answer_text(question, "hetmap");
    case CL_PLATFORM_EXTENSIONS:
        return answer_text(question, "cl_khr_icd");
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return answer_text(question, "HETMAP");
    default:
        return CL_INVALID_VALUE;
    }
}

EXPORT void *clGetExtensionFunctionAddress(const char *name)
{
    if (!name)
        return NULL;
    if (same(name, "clIcdGetPlatformIDsKHR") || same(name, OWN_PLATFORM_SIGN))
        return (void *)list_platforms;
    return same(name, "clGetPlatformInfo") ? (void *)clGetPlatformInfo : NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return platform == &the_platform ? clGetExtensionFunctionAddress(name) : NULL;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    return platform == &the_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

cl_int check_device_type(cl_device_type type)
{
    const cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    if (type != CL_DEVICE_TYPE_ALL && (type == 0 || (type & ~known)))
        return CL_INVALID_DEVICE_TYPE;
    if (type == CL_DEVICE_TYPE_CPU)
        cpu_requested = true;
    /* A custom device is one that runs no OpenCL C. */
    return machine()->unit_count > 0 && type != CL_DEVICE_TYPE_CUSTOM ? CL_SUCCESS
                                                                      : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *devices, cl_uint *count)
{
    if (!is_platform(platform))
        return CL_INVALID_PLATFORM;
    if ((devices && capacity == 0) || (!devices && !count))
        return CL_INVALID_VALUE;
    cl_int status = check_device_type(type);
    if (devices && status == CL_SUCCESS)
        *devices = &the_device;
    if (count)
        *count = status == CL_SUCCESS;
    return status;
}

#define ENTRY(name) .cl##name = cl##name,
/* clang-format off */
cl_icd_dispatch dispatch = {
    .clGetPlatformIDs = list_platforms,
    ENTRY(GetPlatformInfo) ENTRY(GetExtensionFunctionAddress)
    ENTRY(GetExtensionFunctionAddressForPlatform) ENTRY(UnloadCompiler) ENTRY(UnloadPlatformCompiler)
    ENTRY(GetDeviceIDs) ENTRY(GetDeviceInfo) ENTRY(CreateSubDevices) ENTRY(RetainDevice)
    ENTRY(ReleaseDevice)
    ENTRY(CreateContext) ENTRY(CreateContextFromType) ENTRY(RetainContext) ENTRY(ReleaseContext)
    ENTRY(GetContextInfo)
    ENTRY(CreateCommandQueue) ENTRY(CreateCommandQueueWithProperties) ENTRY(RetainCommandQueue)
    ENTRY(ReleaseCommandQueue) ENTRY(GetCommandQueueInfo) ENTRY(Flush) ENTRY(Finish)
    ENTRY(CreateBuffer) ENTRY(CreateSubBuffer) ENTRY(RetainMemObject) ENTRY(ReleaseMemObject)
    ENTRY(GetMemObjectInfo) ENTRY(SetMemObjectDestructorCallback)
    ENTRY(CreateProgramWithSource) ENTRY(CreateProgramWithBinary) ENTRY(RetainProgram)
    ENTRY(ReleaseProgram) ENTRY(BuildProgram) ENTRY(CompileProgram) ENTRY(LinkProgram)
    ENTRY(GetProgramInfo) ENTRY(GetProgramBuildInfo)
    ENTRY(CreateKernel) ENTRY(CreateKernelsInProgram) ENTRY(RetainKernel) ENTRY(ReleaseKernel)
    ENTRY(SetKernelArg) ENTRY(GetKernelInfo) ENTRY(GetKernelArgInfo) ENTRY(GetKernelWorkGroupInfo)
    ENTRY(CreateUserEvent) ENTRY(SetUserEventStatus) ENTRY(RetainEvent) ENTRY(ReleaseEvent)
    ENTRY(WaitForEvents) ENTRY(GetEventInfo) ENTRY(GetEventProfilingInfo) ENTRY(SetEventCallback)
    ENTRY(EnqueueReadBuffer) ENTRY(EnqueueWriteBuffer) ENTRY(EnqueueReadBufferRect)
    ENTRY(EnqueueWriteBufferRect) ENTRY(EnqueueMapBuffer) ENTRY(EnqueueUnmapMemObject)
    ENTRY(EnqueueCopyBuffer) ENTRY(EnqueueCopyBufferRect) ENTRY(EnqueueFillBuffer)
    ENTRY(EnqueueMigrateMemObjects) ENTRY(EnqueueNDRangeKernel) ENTRY(EnqueueTask)
    ENTRY(EnqueueMarker) ENTRY(EnqueueMarkerWithWaitList) ENTRY(EnqueueBarrier)
    ENTRY(EnqueueBarrierWithWaitList) ENTRY(EnqueueWaitForEvents)
};
/* clang-format on */
