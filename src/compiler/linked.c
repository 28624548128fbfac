/* The kernels that the link makes, for loops whose call graphs leave their files.
 *
 * Such a loop's stub was compiled knowing only its own file. The link lowers it twice: as it was
 * then, to learn what the stub captures, and with the whole program. Every symbol is referred to
 * weakly, since the linker may not take the file that has it. */
#include "base/parcel.h"
#include "compiler/print.h"
#include "compiler/rewrite.h"

struct linking {
    struct arena *arena;
    const struct kernel *stub;
    struct verdict *loop;
    struct text declarations;
    int number, symbols;
};

static bool is_same_capture(const struct var *a, const struct var *b)
{
    return a->declared_at == b->declared_at && same(a->host, b->host) &&
           a->by_address == b->by_address &&
           (a->declared_at || (!a->symbol && !b->symbol && !b->distant));
}

/* It covers the stub's captures, so a later release that would capture others makes no match. */
const char *linked_symbol(const struct verdict *loop, int number)
{
    struct arena *arena = loop->unit->arena;
    struct text captures = { .arena = arena };
    struct results results = results_of(loop->kernel);
    text_format(&captures, "%d", HM_RT_VERSION);
    vec_each (value, loop->kernel->values)
        text_format(&captures, " %s %s", value->host, type_layout(arena, value->type));
    vec_each (root, loop->kernel->roots)
        text_format(&captures, " %s %d", root->host, root->by_address);
    vec_each (result, results.all)
        text_format(&captures, " %s %d", result.entry->host, result.entry->carried);
    return arena_format(arena, LINKED_PREFIX "%s_%d_%08x", loop->unit->tag, number,
                        (unsigned)hash_bytes(captures.data, captures.length));
}

static const char *declare(struct linking *k, const char *symbol, bool per_thread)
{
    const char *name = arena_format(k->arena, "hm_rt_symbol_%d_%d", k->number, k->symbols++);
    text_format(&k->declarations, "extern %schar %s[] __asm__(%s) __attribute__((weak));\n",
                per_thread ? "__thread " : "", name, quote_c(k->arena, symbol));
    return name;
}

static const char *fetch(struct linking *k, const struct var *var)
{
    struct arena *arena = k->arena;
    bool is_value = var->kind == VAR_VALUE;
    if (var->flags & HM_RT_REACHED)
        return "{ 0 }";
    vec_each (old, *(is_value ? &k->stub->values : &k->stub->roots))
        if (is_same_capture(old, var))
            return arena_format(arena, "%s[%d]", is_value ? "values" : "pointers", old_at);
    if (!var->symbol) {
        deny(arena, &k->loop->refusal, var->place, "uses '%s', which the link cannot reach",
             var->name);
        return "";
    }
    const char *name = declare(k, var->symbol, var->per_thread);
    if (!is_value)
        return var->by_address
                   ? arena_format(arena, "{ %s, %ld }", name, var->sized ? var->bytes : 0)
                   : arena_format(arena, "{ *(void **)%s, 0 }", name);
    return value_initialiser(arena, var,
                             arena_format(arena, "*(%s *)%s", host_type(arena, var->type), name));
}

static int stub_result(struct linking *k, const struct private_var *entry)
{
    struct results results = results_of(k->stub);
    vec_each (result, results.all)
        if (same(result.entry->host, entry->host))
            return result_at;
    deny(k->arena, &k->loop->refusal, k->stub->place, "changes '%s', which the link cannot reach",
         entry->host);
    return 0;
}

static const char *completion(struct linking *k)
{
    const struct kernel *kernel = k->loop->kernel;
    struct results results = results_of(kernel);
    struct text out = { .arena = k->arena };
    text_format(&out,
                "static void hm_rt_complete_%d(union hm_rt_value *values, "
                "struct hm_rt_pointer *pointers, void **results)\n{\n"
                "    const union hm_rt_value all_values[] = { ",
                k->number);
    vec_each (value, kernel->values)
        text_format(&out, "%s, ", fetch(k, value));
    text_add(&out, "};\n    const struct hm_rt_pointer all_pointers[] = { ");
    vec_each (root, kernel->roots)
        text_format(&out, "%s, ", fetch(k, root));
    text_add(&out, "};\n    void *const all_results[] = { ");
    vec_each (result, results.all)
        text_format(&out, "results[%d], ", stub_result(k, result.entry));
    text_format(&out,
                "};\n    __builtin_memcpy(values, all_values, sizeof all_values);\n"
                "    __builtin_memcpy(pointers, all_pointers, sizeof all_pointers);\n"
                "    __builtin_memcpy(results, all_results, sizeof all_results);\n}\n"
                "static int hm_rt_stands_%d(void)\n{\n    return 1",
                k->number);
    vec_each (import, kernel->imports)
        text_format(&out, " && %s == %s", declare(k, import.symbol, false),
                    declare(k, import.alias, false));
    text_add(&out, ";\n}\n");
    return out.data;
}

static void add_kernel(struct program *program, struct verdict *early, const char *symbol,
                       int number, struct text *out)
{
    struct arena *arena = program->arena;
    struct verdict loop = { .unit = early->unit,
                            .loop.site = early->loop.site,
                            .name = early->name };
    struct linking k = { arena, early->kernel, &loop, { .arena = arena }, number, 0 };
    verdict_reach(program, &loop);
    const char *code = loop.kernel ? completion(&k) : NULL, *more = "";
    if (loop.refusal.reason) {
        loop.nest = NULL;
    } else {
        text_format(out, "%s%s", text_string(&k.declarations), code);
        more =
            arena_format(arena, "    .complete = hm_rt_complete_%d, .stands = hm_rt_stands_%d,\n",
                         number, number);
    }
    const char *members = descriptor_members(&loop, number, out);
    text_format(out,
                "__attribute__((weak, visibility(\"hidden\"))) const struct hm_rt_kernel %s = {\n"
                "%s%s};\n",
                symbol, members, more);
}

void linked_write(struct program *program, struct text *out)
{
    int number = 0;
    text_add(out, rewrite_preamble(program->arena));
    vec_each (unit, program->units) {
        struct program alone = { .arena = program->arena };
        verdicts judged = unit->waits ? verdicts_list(unit) : (verdicts){ 0 };
        vec_push(program->arena, &alone.units, unit);
        vec_each (loop, judged) {
            verdict_lower(&alone, loop);
            if (loop->kernel && loop->loop.waits)
                add_kernel(program, loop, linked_symbol(loop, loop_at), number++, out);
        }
    }
}
