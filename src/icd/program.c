/* Programs. One unit builds each at once, for the log and the queries; others when they need it. */
#include "icd/icd.h"

#include <limits.h>

typedef void program_callback(cl_program, void *);

static void forget_builds(cl_program program)
{
    for (int unit = 0; unit < MOST_PLACES; unit++) {
        if (program->real[unit])
            REAL(program->real[unit])->clReleaseProgram(program->real[unit]);
        program->real[unit] = NULL;
    }
    program->failed = 0;
    program->drops_const = false;
}

static void destroy(void *object)
{
    cl_program program = object;
    forget_builds(program);
    arena_free(&program->arena);
}

static cl_program program_new(cl_context context)
{
    cl_program program = object_new(sizeof *program, PROGRAM, context, destroy);
    program->recipe.arena = &program->arena;
    program->status = CL_BUILD_NONE;
    return program;
}

static enum recipe_kind kind_of(cl_program program)
{
    return recipe_check(program->recipe.data, program->recipe.length);
}

bool program_is_executable(cl_program program)
{
    enum recipe_kind kind = kind_of(program);
    return program->status == CL_BUILD_SUCCESS && (kind == RECIPE_SOURCE || kind == RECIPE_LINKED);
}

bool program_reach(cl_program program, int unit, struct error *error)
{
    struct text log = { .arena = &program->arena };
    cl_int status = CL_BUILD_PROGRAM_FAILURE;
    if (!program->real[unit] && !copies_has(program->failed, unit))
        program->real[unit] = recipe_build(program->recipe.data, program->recipe.length, unit,
                                           &program->drops_const, &log, &status);
    program->failed |= program->real[unit] ? 0 : copies_only(unit);
    return program->real[unit] ||
           fail(error, "a device could not build it (error %d): %s", status, text_string(&log));
}

/* The status and the log are those of the unit that succeeds, or else of the first. */
static cl_int make(cl_program program, struct text recipe, const char *options)
{
    cl_int result = CL_SUCCESS;
    forget_builds(program);
    program->options = options ? arena_format(&program->arena, "%s", options) : NULL;
    program->status = CL_BUILD_ERROR;
    each_unit(unit)
    {
        struct text log = { .arena = &program->arena };
        cl_int status;
        program->real[unit] =
            recipe_build(recipe.data, recipe.length, unit, &program->drops_const, &log, &status);
        if (program->real[unit] || result == CL_SUCCESS) {
            program->log = text_string(&log);
            result = status;
        }
        if (program->real[unit]) {
            program->recipe = recipe;
            program->status = CL_BUILD_SUCCESS;
            program->first = unit;
            return CL_SUCCESS;
        }
        program->failed |= copies_only(unit);
    }
    if (program->source)
        program->recipe = (struct text){ .arena = &program->arena };
    return result;
}

static cl_int tell(cl_program program, cl_int status, program_callback *notify, void *data)
{
    if (notify) {
        struct callback *callback = must_allocate(sizeof *callback);
        *callback = (struct callback){ .on_program = notify, .object = program, .data = data };
        callback_put_off(callback);
    }
    return status;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *status)
{
    LOCKED;
    if (!object_is(context, CONTEXT))
        return created(NULL, CL_INVALID_CONTEXT, status);
    bool sound = count > 0 && texts;
    for (cl_uint i = 0; sound && i < count; i++)
        sound = texts[i];
    if (!sound)
        return created(NULL, CL_INVALID_VALUE, status);
    cl_program program = program_new(context);
    struct text source = { .arena = &program->arena };
    for (cl_uint i = 0; i < count; i++) /* a length often counts the final zero */
        text_append(&source, texts[i],
                    strnlen(texts[i], lengths && lengths[i] ? lengths[i] : LONG_MAX));
    program->source = text_string(&source);
    return created(program, CL_SUCCESS, status);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *status_out)
{
    LOCKED;
    cl_int status = !object_is(context, CONTEXT)          ? CL_INVALID_CONTEXT
                    : count == 0 || !lengths || !binaries ? CL_INVALID_VALUE
                                                          : check_devices(count, devices);
    if (status != CL_SUCCESS)
        return created(NULL, status, status_out);
    for (cl_uint i = 0; i < count; i++) {
        cl_int own = !lengths[i] || !binaries[i]                            ? CL_INVALID_VALUE
                     : !recipe_check((const char *)binaries[i], lengths[i]) ? CL_INVALID_BINARY
                                                                            : CL_SUCCESS;
        status = status ? status : own;
        if (statuses)
            statuses[i] = own;
    }
    if (status != CL_SUCCESS)
        return created(NULL, status, status_out);
    cl_program program = program_new(context);
    text_append(&program->recipe, (const char *)binaries[0], lengths[0]);
    return created(program, CL_SUCCESS, status_out);
}

cl_int clRetainProgram(cl_program program)
{
    return object_retain(program, PROGRAM, CL_INVALID_PROGRAM);
}

cl_int clReleaseProgram(cl_program program)
{
    return object_release(program, PROGRAM, CL_INVALID_PROGRAM);
}

static cl_int check_build(cl_program program, cl_uint count, const cl_device_id *devices,
                          program_callback *notify, const void *data)
{
    if (!object_is(program, PROGRAM))
        return CL_INVALID_PROGRAM;
    cl_int status = !notify && data ? CL_INVALID_VALUE : check_devices(count, devices);
    return status ? status : program->kernels > 0 ? CL_INVALID_OPERATION : CL_SUCCESS;
}

/* A binary keeps the options that it was made with. */
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, program_callback *notify, void *data)
{
    LOCKED;
    cl_int status = check_build(program, count, devices, notify, data);
    if (status != CL_SUCCESS)
        return status;
    struct text recipe = program->recipe;
    enum recipe_kind kind = kind_of(program);
    if (program->source) {
        recipe = recipe_new(&program->arena, RECIPE_SOURCE, options);
        recipe_add(&recipe, program->source, strlen(program->source));
    } else if (kind == RECIPE_OBJECT || kind == RECIPE_LIBRARY) {
        recipe = recipe_new(&program->arena, RECIPE_LINKED, NULL);
        recipe_add(&recipe, program->recipe.data, program->recipe.length);
    } else if (kind == RECIPE_NONE) {
        return CL_INVALID_OPERATION;
    }
    status = make(program, recipe, options);
    return tell(program, status == CL_LINK_PROGRAM_FAILURE ? CL_BUILD_PROGRAM_FAILURE : status,
                notify, data);
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **names, program_callback *notify, void *data)
{
    LOCKED;
    cl_int status = check_build(program, count, devices, notify, data);
    if (status != CL_SUCCESS)
        return status;
    if (!header_count != !headers || !header_count != !names)
        return CL_INVALID_VALUE;
    if (!program->source)
        return CL_INVALID_OPERATION;
    struct text recipe = recipe_new(&program->arena, RECIPE_OBJECT, options);
    recipe_add(&recipe, program->source, strlen(program->source));
    for (cl_uint i = 0; i < header_count; i++) {
        if (!names[i] || !object_is(headers[i], PROGRAM) || !headers[i]->source)
            return names[i] ? CL_INVALID_PROGRAM : CL_INVALID_VALUE;
        recipe_add(&recipe, names[i], strlen(names[i]));
        recipe_add(&recipe, headers[i]->source, strlen(headers[i]->source));
    }
    return tell(program, make(program, recipe, options), notify, data);
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                         const char *options, cl_uint part_count, const cl_program *parts,
                         program_callback *notify, void *data, cl_int *status_out)
{
    LOCKED;
    cl_int status = !object_is(context, CONTEXT)                 ? CL_INVALID_CONTEXT
                    : !part_count || !parts || (!notify && data) ? CL_INVALID_VALUE
                                                                 : check_devices(count, devices);
    for (cl_uint i = 0; status == CL_SUCCESS && i < part_count; i++)
        if (!object_is(parts[i], PROGRAM))
            status = CL_INVALID_PROGRAM;
        else if (kind_of(parts[i]) != RECIPE_OBJECT && kind_of(parts[i]) != RECIPE_LIBRARY)
            status = CL_INVALID_OPERATION;
    if (status != CL_SUCCESS)
        return created(NULL, status, status_out);
    cl_program program = program_new(context);
    bool library = options && strstr(options, "-create-library");
    struct text recipe =
        recipe_new(&program->arena, library ? RECIPE_LIBRARY : RECIPE_LINKED, options);
    for (cl_uint i = 0; i < part_count; i++)
        recipe_add(&recipe, parts[i]->recipe.data, parts[i]->recipe.length);
    status = make(program, recipe, options);
    if (status == CL_SUCCESS || status == CL_LINK_PROGRAM_FAILURE) /* which has a log to read */
        return created(program, tell(program, status, notify, data), status_out);
    object_abandon(program);
    return created(NULL, status, status_out);
}

static cl_int answer_binary(cl_program program, struct question question)
{
    char *const *binaries = question.value;
    if (binaries && question.capacity < sizeof *binaries)
        return CL_INVALID_VALUE;
    if (binaries && *binaries && program->recipe.length)
        memcpy(*binaries, program->recipe.data, program->recipe.length);
    if (question.bytes)
        *question.bytes = sizeof *binaries;
    return CL_SUCCESS;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t capacity, void *value,
                        size_t *bytes)
{
    LOCKED;
    struct question question = { capacity, value, bytes };
    if (!object_is(program, PROGRAM))
        return CL_INVALID_PROGRAM;
    cl_program real = program->real[program->first];
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return ANSWER(question, cl_uint, program->head.references);
    case CL_PROGRAM_CONTEXT:
        return ANSWER(question, cl_context, program->head.context);
    case CL_PROGRAM_NUM_DEVICES:
        return ANSWER(question, cl_uint, 1);
    case CL_PROGRAM_DEVICES:
        return ANSWER(question, cl_device_id, &the_device);
    case CL_PROGRAM_SOURCE:
        return answer_text(question, program->source);
    case CL_PROGRAM_BINARY_SIZES:
        return ANSWER(question, size_t, program->recipe.length);
    case CL_PROGRAM_BINARIES:
        return answer_binary(program, question);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return program_is_executable(program)
                   ? REAL(real)->clGetProgramInfo(real, name, capacity, value, bytes)
                   : CL_INVALID_PROGRAM_EXECUTABLE;
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t capacity, void *value, size_t *bytes)
{
    LOCKED;
    struct question question = { capacity, value, bytes };
    if (!object_is(program, PROGRAM))
        return CL_INVALID_PROGRAM;
    if (device != &the_device)
        return CL_INVALID_DEVICE;
    enum recipe_kind kind = kind_of(program);
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return ANSWER(question, cl_build_status, program->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return answer_text(question, program->options ? program->options : "");
    case CL_PROGRAM_BUILD_LOG:
        return answer_text(question, program->log);
    case CL_PROGRAM_BINARY_TYPE:
        return ANSWER(question, cl_program_binary_type,
                      kind == RECIPE_NONE      ? CL_PROGRAM_BINARY_TYPE_NONE
                      : kind == RECIPE_OBJECT  ? CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT
                      : kind == RECIPE_LIBRARY ? CL_PROGRAM_BINARY_TYPE_LIBRARY
                                               : CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    default:
        return CL_INVALID_VALUE;
    }
}
