/* The one device. Each limit that it reports holds on every real device behind it. */
#include "icd/icd.h"

#include <pthread.h>
#include <stdlib.h>

struct _cl_device_id the_device = { { .dispatch = &dispatch, .kind = DEVICE } };

static const struct guest_machine *listed;
static struct limits shared_limits;

enum rule { LEAST, MOST, COMMON_BITS, FIRST, FIXED };

static const struct property {
    cl_device_info name;
    size_t bytes;
    enum rule rule;
    cl_ulong value;
} properties[] = {
/* clang-format off */
#define UINT(name, rule, ...) { CL_DEVICE_##name, sizeof(cl_uint), rule, __VA_ARGS__ + 0 }
#define ULONG(name, rule, ...) { CL_DEVICE_##name, sizeof(cl_ulong), rule, __VA_ARGS__ + 0 }
#define SIZE(name, rule, ...) { CL_DEVICE_##name, sizeof(size_t), rule, __VA_ARGS__ + 0 }
#define WIDTHS(type)                                                                               \
    UINT(PREFERRED_VECTOR_WIDTH_##type, LEAST), UINT(NATIVE_VECTOR_WIDTH_##type, LEAST)
    WIDTHS(CHAR), WIDTHS(SHORT), WIDTHS(INT), WIDTHS(LONG), WIDTHS(FLOAT), WIDTHS(DOUBLE),
    WIDTHS(HALF),
    /* Hints, for the device that most launches will go to. */
    ULONG(TYPE, FIRST), UINT(MAX_COMPUTE_UNITS, FIRST), UINT(MAX_CLOCK_FREQUENCY, FIRST),
    UINT(GLOBAL_MEM_CACHE_TYPE, FIRST), UINT(GLOBAL_MEM_CACHELINE_SIZE, FIRST),
    ULONG(GLOBAL_MEM_CACHE_SIZE, FIRST), UINT(LOCAL_MEM_TYPE, FIRST),
    /* Limits. */
    SIZE(MAX_WORK_GROUP_SIZE, LEAST), UINT(ADDRESS_BITS, LEAST), ULONG(MAX_MEM_ALLOC_SIZE, LEAST),
    SIZE(MAX_PARAMETER_SIZE, LEAST), UINT(MEM_BASE_ADDR_ALIGN, MOST),
    UINT(MIN_DATA_TYPE_ALIGN_SIZE, MOST), ULONG(GLOBAL_MEM_SIZE, LEAST),
    ULONG(MAX_CONSTANT_BUFFER_SIZE, LEAST), UINT(MAX_CONSTANT_ARGS, LEAST),
    ULONG(LOCAL_MEM_SIZE, LEAST), SIZE(PRINTF_BUFFER_SIZE, LEAST),
    SIZE(PROFILING_TIMER_RESOLUTION, MOST), UINT(ERROR_CORRECTION_SUPPORT, LEAST),
    UINT(LINKER_AVAILABLE, LEAST), ULONG(SINGLE_FP_CONFIG, COMMON_BITS),
    ULONG(DOUBLE_FP_CONFIG, COMMON_BITS), ULONG(HALF_FP_CONFIG, COMMON_BITS),
    /* The platform's own. */
    UINT(VENDOR_ID, FIXED), UINT(MAX_WORK_ITEM_DIMENSIONS, FIXED, 3), UINT(ENDIAN_LITTLE, FIXED, 1),
    UINT(AVAILABLE, FIXED, 1), UINT(COMPILER_AVAILABLE, FIXED, 1), UINT(HOST_UNIFIED_MEMORY, FIXED),
    UINT(REFERENCE_COUNT, FIXED, 1), UINT(PREFERRED_INTEROP_USER_SYNC, FIXED, 1),
    ULONG(EXECUTION_CAPABILITIES, FIXED, CL_EXEC_KERNEL),
    ULONG(QUEUE_PROPERTIES, FIXED, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE + CL_QUEUE_PROFILING_ENABLE),
    /* No images, and no sub-devices. */
    UINT(IMAGE_SUPPORT, FIXED), UINT(MAX_READ_IMAGE_ARGS, FIXED), UINT(MAX_WRITE_IMAGE_ARGS, FIXED),
    SIZE(IMAGE2D_MAX_WIDTH, FIXED), SIZE(IMAGE2D_MAX_HEIGHT, FIXED), SIZE(IMAGE3D_MAX_WIDTH, FIXED),
    SIZE(IMAGE3D_MAX_HEIGHT, FIXED), SIZE(IMAGE3D_MAX_DEPTH, FIXED),
    SIZE(IMAGE_MAX_BUFFER_SIZE, FIXED), SIZE(IMAGE_MAX_ARRAY_SIZE, FIXED), UINT(MAX_SAMPLERS, FIXED),
    SIZE(PARENT_DEVICE, FIXED), UINT(PARTITION_MAX_SUB_DEVICES, FIXED),
    SIZE(PARTITION_PROPERTIES, FIXED), SIZE(PARTITION_TYPE, FIXED),
    ULONG(PARTITION_AFFINITY_DOMAIN, FIXED),
    /* clang-format on */
};

/* Those of the language alone, which need no functions of the platform's. */
static const char EXTENSIONS[] =
    "cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_fp64 cl_khr_global_int32_base_atomics "
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
    "cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";

/* A device that does not answer leaves the value as it is. */
static void ask(int at, cl_device_info name, void *value, size_t bytes)
{
    cl_device_id id = listed->devices[listed->units[at]];
    REAL(id)->clGetDeviceInfo(id, name, bytes, value, NULL);
}

/* Hosts are little-endian, so a shorter number is the start of a longer one. */
static cl_ulong combined(const struct property *property)
{
    cl_ulong all = property->value;
    for (int at = 0; at < listed->unit_count && property->rule != FIXED; at++) {
        cl_ulong own = 0;
        ask(at, property->name, &own, property->bytes);
        all = at == 0                         ? own
              : property->rule == LEAST       ? MIN(all, own)
              : property->rule == MOST        ? MAX(all, own)
              : property->rule == COMMON_BITS ? all & own
                                              : all;
    }
    return property->name == CL_DEVICE_TYPE ? all & ~(cl_ulong)CL_DEVICE_TYPE_DEFAULT : all;
}

static const struct property *property_named(cl_device_info name)
{
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        if (properties[i].name == name)
            return &properties[i];
    return NULL;
}

static void list_machine(void)
{
    listed = hm_rt_guest_begin();
    struct limits *all = &shared_limits;
    all->buffer_bytes = combined(property_named(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    all->alignment_bits = (cl_uint)combined(property_named(CL_DEVICE_MEM_BASE_ADDR_ALIGN));
    all->is_cpu = combined(property_named(CL_DEVICE_TYPE)) & CL_DEVICE_TYPE_CPU;
    all->group = combined(property_named(CL_DEVICE_MAX_WORK_GROUP_SIZE));
    for (int at = 0; at < listed->unit_count; at++) {
        size_t sides[8] = { 0 };
        ask(at, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides, sizeof sides);
        for (int axis = 0; axis < 3; axis++)
            all->group_sides[axis] = MIN(at ? all->group_sides[axis] : all->group, sides[axis]);
    }
}

const struct guest_machine *machine(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_machine);
    return listed;
}

const struct limits *limits(void)
{
    machine();
    return &shared_limits;
}

const struct opencl_handles *unit_handles(int unit)
{
    static struct opencl_handles handles[MOST_PLACES];
    if (!handles[unit].queue)
        handles[unit] = hm_rt_guest_open(unit);
    return &handles[unit];
}

static cl_int answer_extensions(struct question question)
{
    enum { MOST_BYTES = 16384 };
    struct arena arena = { 0 };
    struct text common = { .arena = &arena };
    char *own = arena_allocate(&arena, MOST_BYTES);
    for (char *rest = arena_format(&arena, "%s", EXTENSIONS), *name; (name = strsep(&rest, " "));) {
        bool everywhere = true;
        for (int at = 0; at < listed->unit_count; at++) {
            *own = '\0';
            ask(at, CL_DEVICE_EXTENSIONS, own, MOST_BYTES);
            everywhere &= among(name, own);
        }
        if (everywhere)
            text_join(&common, " ", name);
    }
    cl_int status = answer_text(question, text_string(&common));
    arena_free(&arena);
    return status;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void *value,
                       size_t *bytes)
{
    struct question question = { capacity, value, bytes };
    const struct property *property = property_named(name);
    if (device != &the_device)
        return CL_INVALID_DEVICE;
    if (property)
        return answer(question, &(cl_ulong){ combined(property) }, property->bytes);
    switch (name) {
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return answer(question, limits()->group_sides, sizeof limits()->group_sides);
    case CL_DEVICE_PLATFORM:
        return ANSWER(question, cl_platform_id, &the_platform);
    case CL_DEVICE_NAME:
    case CL_DEVICE_VENDOR:
        return answer_text(question, "hetmap");
    case CL_DRIVER_VERSION:
        return answer_text(question, HETMAP_VERSION);
    case CL_DEVICE_PROFILE:
        return answer_text(question, "FULL_PROFILE");
    case CL_DEVICE_VERSION:
        return answer_text(question, "OpenCL 1.2 hetmap");
    case CL_DEVICE_OPENCL_C_VERSION:
        return answer_text(question, "OpenCL C 1.2 ");
    case CL_DEVICE_EXTENSIONS:
        return answer_extensions(question);
    case CL_DEVICE_BUILT_IN_KERNELS:
        return answer_text(question, "");
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int check_devices(cl_uint count, const cl_device_id *devices)
{
    if (!devices != !count)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (devices[i] != &the_device)
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

cl_int clRetainDevice(cl_device_id device)
{
    return check_devices(1, &device);
}

cl_int clReleaseDevice(cl_device_id device)
{
    return check_devices(1, &device);
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *partition,
                          cl_uint capacity, cl_device_id *devices, cl_uint *count)
{
    (void)partition, (void)capacity, (void)devices;
    if (count)
        *count = 0;
    return device == &the_device ? CL_INVALID_VALUE : CL_INVALID_DEVICE;
}
