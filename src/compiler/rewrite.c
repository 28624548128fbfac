/* Rewriting a file: the runtime's declarations first, stubs at the loops, descriptors last. */
#include "compiler/print.h"
#include "compiler/unit.h"

__asm__(".pushsection .rodata\n"
        "abi_text: .incbin \"" ABI_HEADER "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char abi_text[] __attribute__((visibility("hidden")));

/* A function, unlike a variable, may be named inside a region with default(none). The `else`
 * makes one statement of the two without knowing where the loop ends. */
static void splice_counter(struct unit *unit, const struct verdict *loop, int number,
                           struct text *head, struct text *tail)
{
    const struct directive *directive = loop->site.directive;
    text_format(head, "static int hm_rt_count_%d(void);\n", number);
    source_insert(unit->source, directive->line.start,
                  arena_format(unit->arena, "if (hm_rt_count_%d()) {} else\n", number));
    text_format(tail, "static struct hm_rt_kernel hm_rt_kernel_%d = { .name = %s };\n", number,
                quote_c(unit->arena, loop->name));
    text_format(tail,
                "static int hm_rt_count_%d(void)\n"
                "{ if (hm_rt_count) hm_rt_count(&hm_rt_kernel_%d, %d); return 0; }\n",
                number, number, !among("parallel", directive->name));
}

static void add_registration(const struct unit *unit, struct text *tail)
{
    text_add(tail, "static struct hm_rt_kernel *const hm_rt_kernels[] = { ");
    for (int number = 0; number < unit->loops.count; number++)
        text_format(tail, "&hm_rt_kernel_%d, ", number);
    /* The earliest priority that is not reserved: first to start, and last to end. */
    text_format(tail,
                "0 };\n"
                "__attribute__((weak, visibility(\"hidden\"))) extern const struct hm_rt_static\n"
                "    __start_hetmap_statics[], __stop_hetmap_statics[];\n"
                "static const struct hm_rt_unit hm_rt_unit =\n"
                "    { %d, %d, hm_rt_kernels, __start_hetmap_statics, __stop_hetmap_statics };\n"
                "__attribute__((constructor(101))) static void hm_rt_load(void)\n"
                "{ if (hm_rt_unit_add) hm_rt_unit_add(&hm_rt_unit); }\n"
                "__attribute__((destructor(101))) static void hm_rt_unload(void)\n"
                "{ if (hm_rt_unit_remove) hm_rt_unit_remove(&hm_rt_unit); }\n",
                HM_RT_VERSION, unit->loops.count);
}

bool unit_rewrite(struct unit *unit)
{
    struct source *source = unit->source;
    if (unit->host.obstacle || (!statics_align(unit) && unit->loops.count == 0))
        return false;
    struct text head = { .arena = unit->arena }, tail = { .arena = unit->arena };
    const char *declarations = strchr(strstr(abi_text, "#pragma once"), '\n');
    text_format(&head, "# 1 \"<hetmap>\"%s%s", declarations, shape_helper_source);
    text_add(&tail, "\n# 1 \"<hetmap>\"\n");
    vec_each (loop, unit->loops) {
        if (loop->kernel)
            stub_splice(unit, loop, loop_at, &head, &tail);
        else
            splice_counter(unit, loop, loop_at, &head, &tail);
    }
    add_registration(unit, &tail);
    source_insert(source, source->first_code, head.data);
    source_insert(source, source->length, tail.data);
    return true;
}
