/* A recipe is a heading, a letter for its kind, and fields. A field is four bytes of length, least
 * first, then its bytes and a zero. */
#include "icd/icd.h"

static const char HEADING[] = "hetmap-opencl 1\n";
enum { HEADING_BYTES = sizeof HEADING - 1, MOST_DEPTH = 16 };

struct field {
    const char *start;
    size_t bytes;
};
typedef VEC(struct field) fields;

void recipe_add(struct text *recipe, const char *field, size_t bytes)
{
    uint32_t length = (uint32_t)bytes;
    text_append(recipe, (const char *)&length, sizeof length);
    text_append(recipe, field, bytes);
    text_append(recipe, "", 1);
}

struct text recipe_new(struct arena *arena, enum recipe_kind kind, const char *options)
{
    struct text recipe = { .arena = arena };
    text_format(&recipe, "%s%c", HEADING, kind);
    recipe_add(&recipe, options ? options : "", options ? strlen(options) : 0);
    return recipe;
}

static enum recipe_kind split(struct arena *arena, struct field recipe, fields *all)
{
    if (recipe.bytes <= HEADING_BYTES || memcmp(recipe.start, HEADING, HEADING_BYTES) != 0)
        return RECIPE_NONE;
    for (size_t at = HEADING_BYTES + 1; at < recipe.bytes;) {
        uint32_t length;
        if (recipe.bytes - at <= sizeof length)
            return RECIPE_NONE;
        memcpy(&length, recipe.start + at, sizeof length);
        at += sizeof length;
        if (length >= recipe.bytes - at || recipe.start[at + length] != '\0')
            return RECIPE_NONE;
        vec_push(arena, all, (struct field){ recipe.start + at, length });
        at += (size_t)length + 1;
    }
    return all->count >= 2 ? (enum recipe_kind)recipe.start[HEADING_BYTES] : RECIPE_NONE;
}

static enum recipe_kind check(struct arena *arena, struct field recipe, int depth)
{
    fields all = { 0 };
    enum recipe_kind kind = depth < MOST_DEPTH ? split(arena, recipe, &all) : RECIPE_NONE;
    if (kind == RECIPE_SOURCE || kind == RECIPE_OBJECT)
        return all.count % 2 == 0 ? kind : RECIPE_NONE;
    if (kind != RECIPE_LIBRARY && kind != RECIPE_LINKED)
        return RECIPE_NONE;
    for (int i = 1; i < all.count; i++) {
        enum recipe_kind part = check(arena, all.items[i], depth + 1);
        if (part != RECIPE_OBJECT && part != RECIPE_LIBRARY)
            return RECIPE_NONE;
    }
    return kind;
}

enum recipe_kind recipe_check(const char *recipe, size_t bytes)
{
    struct arena arena = { 0 };
    enum recipe_kind kind = check(&arena, (struct field){ recipe, bytes }, 0);
    arena_free(&arena);
    return kind;
}

struct building {
    struct arena arena;
    cl_context context;
    cl_device_id device;
    struct text *log;
    cl_int status;
};

static cl_program from_source(struct building *b, struct field source)
{
    cl_int status;
    cl_program program =
        REAL(b->context)->clCreateProgramWithSource(b->context, 1, &source.start, NULL, &status);
    b->status = b->status ? b->status : status;
    return program;
}

static void add_log(struct building *b, cl_program program)
{
    size_t bytes = 0;
    REAL(program)->clGetProgramBuildInfo(program, b->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = arena_allocate(&b->arena, bytes + 1);
    REAL(program)->clGetProgramBuildInfo(program, b->device, CL_PROGRAM_BUILD_LOG, bytes, log,
                                         NULL);
    text_add(b->log, log);
}

/* Arguments' qualifiers tell which buffers a kernel may write. */
static const char *with_qualifiers(struct building *b, const char *options)
{
    return arena_format(&b->arena, "%s -cl-kernel-arg-info", options);
}

/* The option for qualifiers is the compiler's, so a linker may refuse it. But PoCL's drops them if
 * it has options without that one. */
static cl_program link_parts(struct building *b, const char *options, cl_uint count,
                             const cl_program *parts)
{
    const cl_icd_dispatch *cl = REAL(b->context);
    cl_program program =
        cl->clLinkProgram(b->context, 1, &b->device, *options ? with_qualifiers(b, options) : NULL,
                          count, parts, NULL, NULL, &b->status);
    if (b->status != CL_INVALID_LINKER_OPTIONS)
        return program;
    if (program)
        cl->clReleaseProgram(program);
    return cl->clLinkProgram(b->context, 1, &b->device, options, count, parts, NULL, NULL,
                             &b->status);
}

static cl_program build(struct building *b, struct field recipe)
{
    fields all = { 0 };
    VEC(cl_program) parts = { 0 };
    strings names = { 0 };
    enum recipe_kind kind = split(&b->arena, recipe, &all);
    if (kind == RECIPE_NONE)
        return NULL;
    bool links = kind == RECIPE_LIBRARY || kind == RECIPE_LINKED;
    const cl_icd_dispatch *cl = REAL(b->context);
    const char *options = links ? all.items[0].start : with_qualifiers(b, all.items[0].start);
    for (int i = 1; links && i < all.count && b->status == CL_SUCCESS; i++)
        vec_push(&b->arena, &parts, build(b, all.items[i]));
    for (int i = 2; !links && i < all.count; i += 2) {
        vec_push(&b->arena, &names, all.items[i].start);
        vec_push(&b->arena, &parts, from_source(b, all.items[i + 1]));
    }
    cl_program program = links ? NULL : from_source(b, all.items[1]);
    if (b->status == CL_SUCCESS && links)
        program = link_parts(b, options, (cl_uint)parts.count, parts.items);
    else if (b->status == CL_SUCCESS && kind == RECIPE_OBJECT)
        b->status = cl->clCompileProgram(program, 1, &b->device, options, (cl_uint)parts.count,
                                         parts.items, names.items, NULL, NULL);
    else if (b->status == CL_SUCCESS)
        b->status = cl->clBuildProgram(program, 1, &b->device, options, NULL, NULL);
    vec_each (part, parts)
        if (part)
            cl->clReleaseProgram(part);
    if (program)
        add_log(b, program);
    if (program && b->status != CL_SUCCESS)
        cl->clReleaseProgram(program);
    return b->status == CL_SUCCESS ? program : NULL;
}

cl_program recipe_build(const char *recipe, size_t bytes, int unit, struct text *log,
                        cl_int *status)
{
    const struct opencl_handles *handles = unit_handles(unit);
    struct building b = { .context = handles->context, .device = handles->device, .log = log };
    cl_program program = handles->queue ? build(&b, (struct field){ recipe, bytes }) : NULL;
    *status = handles->queue ? b.status : CL_OUT_OF_RESOURCES;
    arena_free(&b.arena);
    return program;
}
