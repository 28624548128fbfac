/* A layer under the loader, which gives every device the version VERSION. */
#define clInitLayer init_as_gpu
#include "as_gpu.c"
#undef clInitLayer

#include <stdio.h>

#ifndef VERSION
#define VERSION "1.2"
#endif

static cl_int with_version(cl_device_id device, cl_device_info name, size_t bytes, void *value,
                           size_t *written)
{
    cl_int status = below->clGetDeviceInfo(device, name, bytes, value, written);
    if (status == CL_SUCCESS && name == CL_DEVICE_VERSION && value)
        snprintf(value, bytes, "OpenCL " VERSION " ");
    return status;
}

cl_int clInitLayer(cl_uint room, const cl_icd_dispatch *target, cl_uint *count,
                   const cl_icd_dispatch **table)
{
    static const cl_icd_dispatch layer = { .clGetDeviceInfo = with_version };
    cl_int status = init_as_gpu(room, target, count, table);
    *table = &layer;
    return status;
}
