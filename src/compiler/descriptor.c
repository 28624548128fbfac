/* The descriptor that tells the runtime about a loop: its kernels, roots and results. */
#include "compiler/print.h"
#include "compiler/rewrite.h"

const char *value_initialiser(struct arena *arena, const struct var *value, const char *host)
{
    int member = value->type->kind == TYPE_FLOAT ? type_layout(arena, value->type)[0] : 'i';
    return arena_format(arena, "{ .%c = %s }", member, host);
}

static void add_source(struct text *out, const char *program)
{
    for (size_t length; *program; program += length) {
        length = strcspn(program, "\n") + 1;
        text_format(out, "        %s\n",
                    quote_c(out->arena, arena_copy(out->arena, program, length)));
    }
    text_add(out, "        ,\n");
}

static int index_of(const struct results *results, const struct private_var *entry)
{
    vec_each (result, results->all)
        if (result.entry == entry)
            return result_at;
    return -1;
}

static void add_tables(const struct kernel *kernel, const struct results *results, int number,
                       struct text *out)
{
    struct arena *arena = out->arena;
    text_format(out, "static const struct hm_rt_root hm_rt_roots_%d[] = {\n", number);
    vec_each (root, kernel->roots)
        text_format(out, "    { %s, %s, %d, %ld },\n", quote_c(arena, root->name),
                    quote_c(arena, type_layout(arena, type_innermost(root->type->target))),
                    root->flags, MAX(root->alignment, 1));
    text_format(out, "};\nstatic const struct hm_rt_result hm_rt_results_%d[] = {\n", number);
    vec_each (result, results->all) {
        const struct private_var *entry = result.entry;
        text_format(out, "    { %s, %s, %d, %ld, %ld, %d, %ld, %d },\n",
                    quote_c(arena, entry->host),
                    quote_c(arena, type_layout(arena, entry->var->type)), entry->reduction,
                    entry->var->type->size, result.offset, entry->carried, result.iteration_offset,
                    index_of(results, entry->key));
    }
    text_format(out, "};\nstatic const struct hm_rt_lead hm_rt_leads_%d[] = {\n", number);
    vec_each (lead, kernel->leads)
        text_format(out, "    { %d, %d, %ld, %ld, %ld },\n", lead.from, lead.to, lead.period,
                    lead.offset, lead.count);
    text_add(out, "};\n");
}

/* The library's functions go by other names here, as the file may not have declared them all. */
static void add_stop(const struct kernel *kernel, int number, struct text *out)
{
    text_format(
        out,
        "static void hm_rt_stop_%d(const struct hm_rt_stop *stop)\n{\n"
        "    extern void *hm_rt_stdout __asm__(\"stdout\"), *hm_rt_stderr __asm__(\"stderr\");\n",
        number);
    vec_each (calls, kernel->stops) {
        text_format(out, "    if (stop->site == %d) {\n", calls_at + 1);
        vec_each (call, calls) {
            const char *name =
                arena_format(out->arena, "hm_rt_call_%d_%d_%d", number, calls_at, call_at);
            text_format(out, "        extern void %s(%s%s) __asm__(\"%s\");\n        %s(%s);\n",
                        name, call.first_type ? call.first_type : "void",
                        call.first_type ? ", ..." : "", call.function, name, call.arguments);
        }
        text_add(out, "    }\n");
    }
    text_add(out, "}\n");
}

/* Comments, layout and the rest of the file make no difference to it. */
static uint64_t identity_of(const struct unit *unit, const char *program)
{
    struct text content = { .arena = unit->arena };
    text_add(&content, unit->host.tuning);
    for (size_t length; *program; program += length) {
        length = strcspn(program, "\n") + 1;
        if (length > 1 && !starts_with(program, "#line "))
            text_append(&content, program, length);
    }
    return hash_bytes(content.data, content.length);
}

static int flags_of(const struct verdict *loop)
{
    const struct kernel *kernel = loop->kernel;
    int flags = (kernel->divisible ? HM_RT_DIVISIBLE : 0) | (kernel->fuses ? HM_RT_FUSES : 0) |
                (kernel->by_thread ? HM_RT_BY_THREAD : 0) | (loop->farm ? HM_RT_FARMED : 0) |
                (loop->spread->gang ? HM_RT_GANGED : 0) | (loop->spread->tile ? HM_RT_TILED : 0);
    flags |= verdict_common_sum(loop) ? HM_RT_COMMON_SUM : 0;
    flags |= nest_writes_apart(loop->nest) ? HM_RT_APART : 0;
    vec_each (object, kernel->objects)
        flags |= object->lasting && object->in_scratch ? HM_RT_CLEARS : 0;
    vec_each (inner, loop->nest->loops)
        flags |= (inner->counter ? 0 : HM_RT_WORK_GUESSED) |
                 (inner->stmt && inner->stmt->collapsed ? HM_RT_COLLAPSED : 0);
    return flags | (!kernel->by_thread && nest_moves_evenly(loop->nest) ? HM_RT_EVEN : 0);
}

const char *descriptor_members(const struct verdict *loop, int number, struct text *out)
{
    struct arena *arena = out->arena;
    const struct kernel *kernel = loop->kernel;
    struct text members = { .arena = arena }, layout = { .arena = arena };
    text_format(&members, "    .name = %s,\n    .flags = %d,\n", quote_c(arena, loop->name),
                (worksharing_is_in_team(&loop->loop) ? HM_RT_TEAM : 0) |
                    (loop->nest ? flags_of(loop) : 0));
    if (loop->refusal.reason)
        text_format(&members, "    .hindrance = %s,\n",
                    quote_c(arena, refusal_text(arena, &loop->refusal)));
    if (!loop->nest)
        return members.data;

    struct results results = results_of(kernel);
    const char *shape = arena_format(arena, "hm_rt_shape_%d", number), *plain = "";
    text_add(out, print_shape(kernel, loop->nest, loop->spread, shape));
    add_tables(kernel, &results, number, out);
    if (kernel->stops.count) {
        add_stop(kernel, number, out);
        text_format(&members, "    .stop = hm_rt_stop_%d,\n", number);
    }
    text_format(&members, "    .shape = %s,\n    .source = {\n", shape);
    for (int dialect = 0; dialect < HM_RT_DIALECTS; dialect++) {
        text_add(&members, "    {\n");
        add_source(&members, plain = print_kernel(kernel, NULL, dialect));
        add_source(&members, print_kernel(kernel, loop->spread, dialect));
        text_add(&members, "    },\n");
    }
    vec_each (value, kernel->values)
        text_add(&layout, type_layout(arena, value->type));
    text_format(&members,
                "    },\n    .value_layout = %s,\n"
                "    .roots = hm_rt_roots_%d, .root_count = %d,\n"
                "    .results = hm_rt_results_%d, .result_count = %d,\n"
                "    .leads = hm_rt_leads_%d, .lead_count = %d,\n"
                "    .last_bytes = %ld, .row_bytes = %ld,\n"
                "    .scratch_bytes = { %ld, %ld }, .pool_bytes = %ld,\n"
                "    .identity = %luUL,\n",
                quote_c(arena, text_string(&layout)), number, kernel->roots.count, number,
                results.all.count, number, kernel->leads.count, results.last_bytes,
                results.row_bytes, scratch_bytes(kernel, NULL, false, NULL),
                scratch_bytes(kernel, loop->spread, false, NULL),
                scratch_bytes(kernel, loop->spread, true, NULL), identity_of(loop->unit, plain));
    return members.data;
}
