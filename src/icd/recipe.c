/* A recipe is a heading, a letter for its kind, and fields. A field is four bytes of length, least
 * first, then its bytes and a zero. */
#include "device/cache.h"
#include "icd/icd.h"

#include <inttypes.h>

static const char HEADING[] = "hetmap-opencl 1\n";
enum { HEADING_BYTES = sizeof HEADING - 1, MOST_DEPTH = 16 };

/* Put before a source, this has a compiler that is built on Clang refuse to take `const` off a
 * pointer. A warning would not do, since a build that comes from a cache may have no log. */
static const char KEEPING_CONST[] =
    "#pragma clang diagnostic error \"-Wcast-qual\"\n"
    "#pragma clang diagnostic error \"-Wincompatible-pointer-types\"\n"
    "#line 1\n";
static const char NO_WARNINGS[] = "#pragma clang diagnostic ignored \"-Weverything\"\n";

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
    bool keeps_const;
};

static cl_program from_source(struct building *b, const char *source)
{
    cl_int status;
    cl_program program =
        REAL(b->context)->clCreateProgramWithSource(b->context, 1, &source, NULL, &status);
    b->status = b->status ? b->status : status;
    return program;
}

/* -w would silence those errors too, so a pragma takes its place in `options`. */
static const char *keeping_const(struct building *b, const char *source, const char **options)
{
    char *changed = arena_format(&b->arena, " %s ", *options);
    bool quiet = false;
    for (char *at; (at = strstr(changed, " -w ")); quiet = true)
        at[1] = at[2] = ' ';
    *options = quiet ? changed : *options;
    return arena_format(&b->arena, "%s%s%s", quiet ? NO_WARNINGS : "", KEEPING_CONST, source);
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
        vec_push(&b->arena, &parts, from_source(b, all.items[i + 1].start));
    }
    const char *source = all.items[1].start;
    if (!links && b->keeps_const)
        source = keeping_const(b, source, &options);
    cl_program program = links ? NULL : from_source(b, source);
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

static cl_program build_for(int unit, struct field recipe, bool keeps_const, struct text *log,
                            cl_int *status)
{
    const struct opencl_handles *handles = unit_handles(unit);
    struct building b = { .context = handles->context,
                          .device = handles->device,
                          .log = log,
                          .keeps_const = keeps_const };
    cl_program program = handles->queue ? build(&b, recipe) : NULL;
    *status = handles->queue ? b.status : CL_OUT_OF_RESOURCES;
    arena_free(&b.arena);
    return program;
}

static bool mentions(struct field recipe, const char *text)
{
    return memmem(recipe.start, recipe.bytes, text, strlen(text));
}

/* Most programs keep their `const`, and so are built only once. Drivers cache no refusal, so one is
 * remembered here, and later runs are spared its time and its message. */
cl_program recipe_build(const char *recipe, size_t bytes, int unit, bool *drops_const,
                        struct text *log, cl_int *status)
{
    struct field whole = { recipe, bytes };
    struct text first_log = { .arena = log->arena }, refusal = { .arena = log->arena };
    const char *key =
        arena_format(log->arena, "drops const %016" PRIx64, hash_bytes(recipe, bytes));
    bool may_silence = mentions(whole, "-Wcast-qual") ||
                       mentions(whole, "-Wincompatible-pointer") || mentions(whole, "-Weverything");
    bool tries = !*drops_const && !may_silence && !cache_load(key, &refusal);
    cl_program program = tries ? build_for(unit, whole, true, &first_log, status) : NULL;
    if (program) {
        text_add(log, text_string(&first_log));
        return program;
    }
    program = build_for(unit, whole, false, log, status);
    *drops_const |= program != NULL;
    if (program && tries) {
        text_format(&refusal, "refused\n%s", text_string(&first_log));
        cache_store(key, &refusal);
    }
    return program;
}
