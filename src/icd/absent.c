/* Images, samplers, sharing with graphics, and later versions' functions. The queries say that
 * there are none, but the loader calls whatever the table has. */
#include "icd/icd.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

/* Every parameter of these functions is an integer or a pointer, and so is passed as a word. */
typedef uintptr_t word;

static cl_int refuse(void)
{
    return CL_INVALID_OPERATION;
}

static cl_int no_sampler(void)
{
    return CL_INVALID_SAMPLER;
}

static cl_int no_image(void)
{
    return CL_INVALID_MEM_OBJECT;
}

static void *nothing(void)
{
    return NULL;
}

#define REFUSAL(name, ...)                                                                         \
    static void *name(__VA_ARGS__, cl_int *status)                                                 \
    {                                                                                              \
        return created(NULL, CL_INVALID_OPERATION, status);                                        \
    }
REFUSAL(after_1, word a)
REFUSAL(after_2, word a, word b)
REFUSAL(after_3, word a, word b, word c)
REFUSAL(after_4, word a, word b, word c, word d)
REFUSAL(after_5, word a, word b, word c, word d, word e)
REFUSAL(after_6, word a, word b, word c, word d, word e, word f)
REFUSAL(after_7, word a, word b, word c, word d, word e, word f, word g)
REFUSAL(after_9, word a, word b, word c, word d, word e, word f, word g, word h, word i)
REFUSAL(after_11, word a, word b, word c, word d, word e, word f, word g, word h, word i, word j,
        word k)

static cl_int list_no_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                              cl_uint capacity, cl_image_format *formats, cl_uint *count)
{
    if (count)
        *count = 0;
    return !object_is(context, CONTEXT) ? CL_INVALID_CONTEXT
           : formats && capacity == 0   ? CL_INVALID_VALUE
                                        : CL_SUCCESS;
}

static cl_program no_built_in_kernels(cl_context context, cl_uint count,
                                      const cl_device_id *devices, const char *names,
                                      cl_int *status)
{
    return created(NULL, object_is(context, CONTEXT) ? CL_INVALID_VALUE : CL_INVALID_CONTEXT,
                   status);
}
/* NOLINTEND(misc-unused-parameters) */

#define SET(name, function) (*(void **)&dispatch.cl##name = (void *)(function))

__attribute__((constructor)) static void complete_dispatch(void)
{
    dispatch.clGetSupportedImageFormats = list_no_formats;
    dispatch.clCreateProgramWithBuiltInKernels = no_built_in_kernels;
    SET(RetainSampler, no_sampler), SET(ReleaseSampler, no_sampler),
        SET(GetSamplerInfo, no_sampler);
    SET(GetImageInfo, no_image), SET(SVMAlloc, nothing);
    SET(CloneKernel, after_1);
    SET(CreateSamplerWithProperties, after_2), SET(CreateEventFromGLsyncKHR, after_2);
    SET(CreateProgramWithIL, after_3), SET(CreateEventFromEGLSyncKHR, after_3);
    SET(CreateFromGLBuffer, after_3), SET(CreateFromGLRenderbuffer, after_3);
    SET(CreateSampler, after_4);
    SET(CreateImage, after_5), SET(CreatePipe, after_5), SET(CreateBufferWithProperties, after_5);
    SET(CreateFromGLTexture, after_5), SET(CreateFromEGLImageKHR, after_5);
    SET(CreateFromGLTexture2D, after_5), SET(CreateFromGLTexture3D, after_5);
    SET(CreateImageWithProperties, after_6), SET(CreateImage2D, after_7);
    SET(CreateImage3D, after_9), SET(EnqueueMapImage, after_11);
    void **entries = (void **)&dispatch;
    for (size_t i = 0; i < sizeof dispatch / sizeof *entries; i++)
        entries[i] = entries[i] ? entries[i] : (void *)refuse;
}
