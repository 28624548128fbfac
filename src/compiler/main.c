/* The translator's entry point. See translate.h. */
#include "base/file.h"
#include "compiler/explain.h"
#include "compiler/translate.h"

#include <stdlib.h>

static int produce(struct unit *unit, const char *mode, struct text *out)
{
    if (same(mode, "rewrite") || same(mode, "host")) {
        if (!unit_rewrite(unit) && same(mode, "rewrite"))
            return TRANSLATE_UNCHANGED;
        source_write_edited(unit->source, out);
    } else if (same(mode, "cuda") || same(mode, "opencl")) {
        explain_code(unit, same(mode, "cuda") ? HM_RT_CUDA : HM_RT_OPENCL, out);
    } else if (same(mode, "json")) {
        explain_json(unit, out);
    } else {
        explain_text(unit, out);
    }
    return EXIT_SUCCESS;
}

static int translate(struct arena *arena, char **arguments, strings flags)
{
    struct text input = { .arena = arena }, output = { .arena = arena };
    struct error error;
    if (!file_read(arguments[3], &input, &error)) {
        complain("%s", error.message);
        return EXIT_FAILURE;
    }
    struct source *source =
        source_scan(arena, arguments[2], &input, strings_contain(&flags, "-dD"));
    struct unit *unit = unit_analyse(source, flags);
    int status = produce(unit, arguments[1], &output);
    unit_close(unit);
    if (status == EXIT_SUCCESS &&
        !file_write(arguments[4], text_string(&output), output.length, &error)) {
        complain("%s", error.message);
        return EXIT_FAILURE;
    }
    return status;
}

int main(int count, char **arguments)
{
    if (count < 5) {
        complain("this program is run by 'hetmap cc' and 'hetmap explain'");
        return EXIT_USAGE;
    }
    struct arena arena = { 0 };
    strings flags = { 0 };
    for (int i = 5; i < count; i++)
        vec_push(&arena, &flags, arguments[i]);
    int status = translate(&arena, arguments, flags);
    arena_free(&arena);
    return status;
}
