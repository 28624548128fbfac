/* Kernels and their arguments. The unit that built the program answers for what they take. */
#include "icd/icd.h"

#include <stdlib.h>

static cl_kernel first_real(cl_kernel kernel)
{
    return kernel->versions[kernel->program->first].real;
}

static void destroy(void *object)
{
    cl_kernel kernel = object;
    for (struct version *version = kernel->versions; version < kernel->versions + MOST_PLACES;
         version++) {
        if (version->real)
            REAL(version->real)->clReleaseKernel(version->real);
        free(version->stamps);
    }
    settings_free(kernel->settings, kernel->count);
    free(kernel->parameters);
    free(kernel->name);
    kernel->program->kernels--;
    object_drop(kernel->program);
}

void settings_free(struct setting *settings, cl_uint count)
{
    for (cl_uint i = 0; i < count; i++)
        free(settings[i].value);
    free(settings);
}

static void adopt(cl_kernel kernel, int unit, cl_kernel real)
{
    kernel->versions[unit] =
        (struct version){ .real = real,
                          .stamps = must_allocate((kernel->count + 1) * sizeof(unsigned long)) };
}

/* A source may define a kernel otherwise for each device. */
bool kernel_reach(cl_kernel kernel, int unit, struct error *error)
{
    if (kernel->versions[unit].real)
        return true;
    if (!program_reach(kernel->program, unit, error))
        return false;
    cl_program program = kernel->program->real[unit];
    cl_kernel real = REAL(program)->clCreateKernel(program, kernel->name, NULL);
    cl_uint count = 0;
    if (real)
        REAL(real)->clGetKernelInfo(real, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (real && count == kernel->count) {
        adopt(kernel, unit, real);
        return true;
    }
    if (real)
        REAL(real)->clReleaseKernel(real);
    kernel->lacking |= copies_only(unit);
    return fail(error, "a device's build of the program has no such kernel");
}

static cl_int read_parameter(cl_kernel real, cl_uint index, struct parameter *parameter)
{
    cl_kernel_arg_type_qualifier qualifier = 0;
    char type[sizeof "sampler_t"] = "";
    const cl_icd_dispatch *cl = REAL(real);
    cl->clGetKernelArgInfo(real, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifier, &qualifier,
                           NULL);
    cl->clGetKernelArgInfo(real, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
    cl_int status = cl->clGetKernelArgInfo(real, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                           sizeof parameter->space, &parameter->space, NULL);
    parameter->is_const = qualifier & CL_KERNEL_ARG_TYPE_CONST;
    parameter->sampler = memcmp(type, "sampler_t", sizeof type) == 0;
    return status;
}

static cl_kernel create(cl_program program, const char *name, cl_int *status)
{
    cl_program built = program->real[program->first];
    cl_kernel real = REAL(built)->clCreateKernel(built, name, status);
    if (!real)
        return NULL;
    cl_kernel kernel = object_new(sizeof *kernel, KERNEL, program->head.context, destroy);
    kernel->program = object_hold(program);
    program->kernels++;
    kernel->name = must_copy(name);
    REAL(real)->clGetKernelInfo(real, CL_KERNEL_NUM_ARGS, sizeof kernel->count, &kernel->count,
                                NULL);
    kernel->parameters = must_allocate((kernel->count + 1) * sizeof *kernel->parameters);
    kernel->settings = must_allocate((kernel->count + 1) * sizeof *kernel->settings);
    adopt(kernel, program->first, real);
    for (cl_uint i = 0; i < kernel->count; i++)
        if (read_parameter(real, i, &kernel->parameters[i]) != CL_SUCCESS) {
            object_abandon(kernel);
            return created(NULL, CL_INVALID_KERNEL_DEFINITION, status);
        }
    kernel->loop = hm_rt_guest_loop(name, hash_bytes(program->recipe.data, program->recipe.length) ^
                                              hash_bytes(name, strlen(name)));
    return kernel;
}

static cl_int check_program(cl_program program)
{
    return !object_is(program, PROGRAM)      ? CL_INVALID_PROGRAM
           : !program_is_executable(program) ? CL_INVALID_PROGRAM_EXECUTABLE
                                             : CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status_out)
{
    LOCKED;
    cl_int status = check_program(program);
    status = status ? status : name ? CL_SUCCESS : CL_INVALID_VALUE;
    cl_kernel kernel = status ? NULL : create(program, name, &status);
    return created(kernel, status, status_out);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels,
                                cl_uint *count_out)
{
    LOCKED;
    cl_int status = check_program(program);
    if (status != CL_SUCCESS)
        return status;
    cl_program real = program->real[program->first];
    size_t count = 0, bytes = 0, made = 0;
    REAL(real)->clGetProgramInfo(real, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
    if (kernels && capacity < count)
        return CL_INVALID_VALUE;
    REAL(real)->clGetProgramInfo(real, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &bytes);
    char *names = must_allocate(bytes + 1), *rest = names;
    REAL(real)->clGetProgramInfo(real, CL_PROGRAM_KERNEL_NAMES, bytes, names, NULL);
    while (kernels && made < count && rest &&
           (kernels[made] = create(program, strsep(&rest, ";"), &status)))
        made++;
    free(names);
    while (status != CL_SUCCESS && made > 0)
        object_abandon(kernels[--made]);
    if (count_out)
        *count_out = (cl_uint)count;
    return status;
}

cl_int clRetainKernel(cl_kernel kernel)
{
    return object_retain(kernel, KERNEL, CL_INVALID_KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    return object_release(kernel, KERNEL, CL_INVALID_KERNEL);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    LOCKED;
    static unsigned long stamp;
    if (!object_is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->count)
        return CL_INVALID_ARG_INDEX;
    struct setting *setting = &kernel->settings[index];
    if (kernel->parameters[index].sampler)
        return bytes == sizeof(cl_sampler) ? CL_INVALID_SAMPLER : CL_INVALID_ARG_SIZE;
    if (takes_buffer(&kernel->parameters[index])) {
        cl_mem buffer = NULL;
        if (bytes != sizeof(cl_mem))
            return CL_INVALID_ARG_SIZE;
        if (value)
            memcpy((void *)&buffer, value, bytes);
        if (buffer && !object_is(buffer, BUFFER))
            return CL_INVALID_MEM_OBJECT;
        *setting = (struct setting){ .stamp = ++stamp, .buffer = buffer };
        return CL_SUCCESS;
    }
    cl_kernel real = first_real(kernel);
    cl_int status = REAL(real)->clSetKernelArg(real, index, bytes, value);
    if (status != CL_SUCCESS)
        return status;
    if (value)
        setting->value =
            memcpy(setting->bytes == bytes ? setting->value : must_resize(setting->value, bytes),
                   value, bytes);
    setting->bytes = bytes;
    setting->stamp = kernel->versions[kernel->program->first].stamps[index] = ++stamp;
    return CL_SUCCESS;
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t capacity, void *value,
                       size_t *bytes)
{
    LOCKED;
    struct question question = { capacity, value, bytes };
    if (!object_is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
        return answer_text(question, kernel->name);
    case CL_KERNEL_NUM_ARGS:
        return ANSWER(question, cl_uint, kernel->count);
    case CL_KERNEL_REFERENCE_COUNT:
        return ANSWER(question, cl_uint, kernel->head.references);
    case CL_KERNEL_CONTEXT:
        return ANSWER(question, cl_context, kernel->head.context);
    case CL_KERNEL_PROGRAM:
        return ANSWER(question, cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return REAL(first_real(kernel))
            ->clGetKernelInfo(first_real(kernel), name, capacity, value, bytes);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t capacity,
                          void *value, size_t *bytes)
{
    LOCKED;
    if (!object_is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    cl_kernel real = first_real(kernel);
    cl_program program = kernel->program;
    if (index < kernel->count && program->source && program->options &&
        !strstr(program->options, "-cl-kernel-arg-info"))
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    return REAL(real)->clGetKernelArgInfo(real, index, name, capacity, value, bytes);
}

/* It has to hold wherever the kernel is meant to go, so those units build it now. */
static size_t largest_group(cl_kernel kernel)
{
    size_t least = limits()->group;
    struct error ignored;
    each_unit(unit)
    {
        size_t own = least;
        if ((!copies_has(machine()->chosen, unit) && unit != kernel->program->first) ||
            !kernel_reach(kernel, unit, &ignored))
            continue;
        cl_kernel real = kernel->versions[unit].real;
        REAL(real)->clGetKernelWorkGroupInfo(real, machine()->devices[unit],
                                             CL_KERNEL_WORK_GROUP_SIZE, sizeof own, &own, NULL);
        least = MIN(least, own);
    }
    return least;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t capacity, void *value,
                                size_t *bytes)
{
    LOCKED;
    if (!object_is(kernel, KERNEL))
        return CL_INVALID_KERNEL;
    if (device && device != &the_device)
        return CL_INVALID_DEVICE;
    if (name == CL_KERNEL_WORK_GROUP_SIZE)
        return ANSWER(((struct question){ capacity, value, bytes }), size_t, largest_group(kernel));
    cl_kernel real = first_real(kernel);
    return REAL(real)->clGetKernelWorkGroupInfo(real, machine()->devices[kernel->program->first],
                                                name, capacity, value, bytes);
}
