/* The translator's entry point. See translate.h. */
#include "base/file.h"
#include "base/parcel.h"
#include "compiler/explain.h"
#include "compiler/rewrite.h"
#include "compiler/translate.h"

#include <stdlib.h>

static int produce(struct program *program, const char *mode, struct text *out)
{
    bool rewrites = among(mode, "rewrite host"), changed = false;
    verdicts all = { 0 };
    program->whole = !rewrites;
    vec_each (unit, program->units) {
        struct program alone = { .arena = program->arena, .units = { &unit, 1 } };
        verdicts judged = verdicts_list(unit);
        vec_each (loop, judged) {
            verdict_reach(rewrites ? &alone : program, loop);
            vec_push(program->arena, &all, loop);
        }
        farms_find(judged);
        if (rewrites) {
            changed |= unit_rewrite(unit, judged);
            source_write_edited(unit->source, out);
        }
    }
    if (among(mode, "cuda opencl"))
        explain_code(all, same(mode, "cuda") ? HM_RT_CUDA : HM_RT_OPENCL, out);
    else if (same(mode, "json"))
        explain_json(all, out);
    else if (!rewrites)
        explain_text(all, out);
    return same(mode, "rewrite") && !changed ? TRANSLATE_UNCHANGED : EXIT_SUCCESS;
}

/* From `TAG [SOURCE PREPROCESSED]... -- FLAGS`. */
static bool read_sources(struct program *program, char **arguments, struct error *error)
{
    struct arena *arena = program->arena;
    const char *tag = **arguments ? *arguments : NULL;
    char **at = arguments + 1;
    for (; at[0] && at[1] && !same(at[0], "--"); at += 2) {
        struct unit *unit =
            NEW(arena, struct unit, .arena = arena, .name = at[0], .tag = tag, .text.arena = arena);
        if (!file_read(at[1], &unit->text, error))
            return false;
        vec_push(arena, &program->units, unit);
    }
    while (*at && *++at)
        vec_each (unit, program->units)
            vec_push(arena, &unit->flags, *at);
    return true;
}

/* From `program|library SURE... -- OTHERS...`. A clone from an opaque parcel cannot be compared
 * with what was linked, so its object must be sure to be. */
static void read_parcels(struct program *program, char **arguments)
{
    struct arena *arena = program->arena;
    parcels found = { 0 };
    bool sure = true;
    program->whole = true;
    program->library = same(*arguments, "library");
    while (*++arguments) {
        int before = found.count;
        sure &= !same(*arguments, "--");
        parcels_find(arena, *arguments, &found);
        bool known = found.count > before;
        for (; before < found.count; before++) {
            struct parcel *parcel = arena_duplicate(arena, &found.items[before], sizeof *parcel);
            bool opaque = parcel_is_opaque(parcel);
            vec_push(arena, &program->units,
                     NEW(arena, struct unit, .arena = arena, .name = parcel->name,
                         .tag = parcel->tag, .text = parcel->source, .flags = parcel->flags,
                         .waits = parcel->waits, .symbols = &parcel->symbols, .opaque = opaque,
                         .sure = opaque && sure));
        }
        if (!known)
            vec_push(arena, &program->others, *arguments);
    }
}

static int translate(struct program *program, const char *mode, const char *path, char **rest)
{
    struct text output = { .arena = program->arena };
    struct error error;
    int status = EXIT_SUCCESS;
    if (same(mode, "link")) {
        read_parcels(program, rest);
        linked_write(program, &output);
    } else {
        status =
            read_sources(program, rest, &error) ? produce(program, mode, &output) : EXIT_FAILURE;
    }
    if (status == EXIT_SUCCESS && !file_write(path, text_string(&output), output.length, &error))
        status = EXIT_FAILURE;
    if (status == EXIT_FAILURE)
        complain("%s", error.message);
    return status;
}

int main(int count, char **arguments)
{
    if (count < 5) {
        complain("this program is run by 'hetmap cc' and 'hetmap explain'");
        return EXIT_USAGE;
    }
    struct arena arena = { 0 };
    struct program program = { .arena = &arena };
    int status = translate(&program, arguments[1], arguments[2], arguments + 3);
    vec_each (unit, program.units)
        unit_close(unit);
    arena_free(&arena);
    return status;
}
