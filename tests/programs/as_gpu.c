/* An OpenCL layer that calls every device a GPU, so that PoCL is given a GPU's shapes of group. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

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
