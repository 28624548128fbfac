/* Calls PoCL's devices GPUs: as a layer under the loader, or as a vendor behind hetmap's platform.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <dlfcn.h>

static const cl_icd_dispatch *below;

static cl_int device_info(cl_device_id device, cl_device_info name, size_t bytes, void *value,
                          size_t *written)
{
    cl_int status = below->clGetDeviceInfo(device, name, bytes, value, written);
    if (status == CL_SUCCESS && name == CL_DEVICE_TYPE && value)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return status;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    if (param_name != CL_LAYER_API_VERSION ||
        (param_value && param_value_size < sizeof(cl_layer_api_version)))
        return CL_INVALID_VALUE;
    if (param_value)
        *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret)
        *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    static const cl_icd_dispatch layer = { .clGetDeviceInfo = device_info };
    const cl_uint own_entries = sizeof layer / sizeof(void *);
    below = target_dispatch;
    *num_entries_ret = num_entries < own_entries ? num_entries : own_entries;
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}

/* Each OpenCL object begins with its table of functions. */
static cl_int list_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    static cl_icd_dispatch table;
    void *(*find)(const char *) =
        dlsym(dlopen("libpocl.so.2", RTLD_NOW), "clGetExtensionFunctionAddress");
    cl_int (*list)(cl_uint, cl_platform_id *, cl_uint *) = find("clIcdGetPlatformIDsKHR");
    cl_int status = list(room, platforms, count);
    below = *(const cl_icd_dispatch **)platforms[0];
    table = *below;
    table.clGetDeviceInfo = device_info;
    *(const cl_icd_dispatch **)platforms[0] = &table;
    return status;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    return __builtin_strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0 ? list_platforms : NULL;
}
