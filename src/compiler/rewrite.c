/* Rewriting a file: the runtime's declarations first, stubs at the loops, descriptors last. */
#include "compiler/rewrite.h"
#include "compiler/print.h"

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
    const struct directive *directive = loop->loop.site->directive;
    text_format(head, "static int hm_rt_count_%d(void);\n", number);
    source_insert(unit->source, directive->line.start,
                  arena_format(unit->arena, "if (hm_rt_count_%d()) {} else\n", number));
    text_format(tail,
                "static int hm_rt_count_%d(void)\n"
                "{ if (hm_rt_count) hm_rt_count(&hm_rt_kernel_%d, %d); return 0; }\n",
                number, number, !among("parallel", directive->name));
}

static void add_descriptor(const struct verdict *loop, int number, struct text *tail)
{
    const char *members = descriptor_members(loop, number, tail);
    if (loop->kernel && loop->loop.waits) {
        const char *linked = linked_symbol(loop, number);
        text_format(
            tail,
            "__attribute__((weak, visibility(\"hidden\"))) extern const struct hm_rt_kernel %s;\n",
            linked);
        members = arena_format(tail->arena, "%s    .linked = &%s,\n", members, linked);
    }
    text_format(tail, "static struct hm_rt_kernel hm_rt_kernel_%d = {\n%s};\n", number, members);
}

/* Each thread of a region learns its team, for any `omp for` that it comes to, here or in
 * a callee. */
static bool splice_region(struct unit *unit, const struct site *site)
{
    const struct directive *directive = site->directive;
    if (!same(directive->name, "parallel") || site->outer || clang_Cursor_isNull(site->statement) ||
        parse_error_in(unit->parse, site->function))
        return false;
    source_insert(unit->source, directive->line.start,
                  "{ void *hm_rt_team = hm_rt_team_begin ? hm_rt_team_begin() : 0;\n");
    source_insert(unit->source, directive->line.end,
                  " firstprivate(hm_rt_team)\n{ if (hm_rt_team) hm_rt_team_join(hm_rt_team);");
    source_insert(unit->source, statement_end(unit->parse, site->statement),
                  " } if (hm_rt_team) hm_rt_team_end(hm_rt_team); }");
    return true;
}

static void add_registration(int loop_count, struct text *tail)
{
    text_add(tail, "static struct hm_rt_kernel *const hm_rt_kernels[] = { ");
    for (int number = 0; number < loop_count; number++)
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
                HM_RT_VERSION, loop_count);
}

const char *rewrite_preamble(struct arena *arena)
{
    const char *declarations = strchr(strstr(abi_text, "#pragma once"), '\n');
    return arena_format(arena, "# 1 \"<hetmap>\"%s%s%s", declarations, shape_helper_source,
                        stub_helper_source);
}

bool unit_rewrite(struct unit *unit, verdicts judged)
{
    if (unit->host.obstacle)
        return false;
    struct text head = { .arena = unit->arena }, tail = { .arena = unit->arena };
    bool changed = statics_align(unit) || judged.count > 0;
    text_add(&head, rewrite_preamble(unit->arena));
    text_add(&tail, "\n# 1 \"<hetmap>\"\n");
    vec_each (loop, judged) {
        text_format(&head, "static struct hm_rt_kernel hm_rt_kernel_%d;\n", loop_at);
        if (loop->kernel)
            stub_splice(loop, loop_at, &head, &tail);
        else
            splice_counter(unit, loop, loop_at, &head, &tail);
        add_descriptor(loop, loop_at, &tail);
    }
    countdowns_splice(unit, judged);
    for (int i = 0; i < unit->directives.count; i++) /* after the stubs, as it closes after them */
        changed |= splice_region(unit, &unit->sites[i]);
    if (!changed)
        return false;
    add_registration(judged.count, &tail);
    source_insert(unit->source, unit->source->first_code, head.data);
    source_insert(unit->source, unit->source->length, tail.data);
    return true;
}
