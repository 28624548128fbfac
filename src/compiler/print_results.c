/* Printing how a kernel hands back its reductions, picks and last values. */
#include "compiler/printer.h"
#include "compiler/sharing.h"

enum {
    PARTIAL_BYTES = 8,
    /* Reductions share a tree, since PoCL takes over a minute to compile nine in a row. This many
     * need half of the 32 KiB of group memory that OpenCL promises. */
    TREE_RESULTS = 8,
};

static void add_partial(struct arena *arena, struct results *results,
                        const struct private_var *entry, long iteration_offset)
{
    vec_push(arena, &results->all, (struct result){ entry, results->row_bytes, iteration_offset });
    results->row_bytes += PARTIAL_BYTES;
}

static void add_pick(const struct kernel *kernel, struct results *results,
                     const struct private_var *key)
{
    long iteration_offset = results->row_bytes;
    results->row_bytes += PARTIAL_BYTES;
    vec_each (entry, kernel->privates)
        if (entry->key == key && entry != key)
            add_partial(kernel->arena, results, entry, iteration_offset);
    add_partial(kernel->arena, results, key, iteration_offset);
}

struct results results_of(const struct kernel *kernel)
{
    struct results results = { .last_bytes = kernel->stops.count ? sizeof(struct hm_rt_stop) : 0 };
    vec_each (entry, kernel->privates) {
        const struct type *type = entry->var->type;
        if (entry->key == entry) {
            add_pick(kernel, &results, entry);
        } else if (!entry->key && (entry->reduction || entry->carried)) {
            add_partial(kernel->arena, &results, entry, 0);
        } else if (entry->last) {
            long offset = (long)round_up((size_t)results.last_bytes, (size_t)type->align);
            vec_push(kernel->arena, &results.all, (struct result){ entry, offset, 0 });
            results.last_bytes = (long)round_up((size_t)(offset + type->size), PARTIAL_BYTES);
        }
    }
    return results;
}

/* A key that nothing displaces is the worst of its type. */
void print_accumulators(struct printer *p)
{
    vec_each (entry, p->kernel->privates) {
        int operation = entry->reduction;
        if (!operation)
            continue;
        if (operation > HM_RT_LATEST)
            operation = operation >= HM_RT_FIRST_MAX ? HM_RT_MAX : HM_RT_MIN;
        print_line(p, "%s = %s;", print_declarator(p, entry->var),
                   print_expr(p, reduction_identity(p->arena, entry->var->type, operation)));
        if (entry->picked)
            print_line(p, "%s = -1;", print_declarator(p, entry->picked));
    }
}

static const char *combined(struct printer *p, const struct private_var *entry, const char *a,
                            const char *b)
{
    enum op op = reduction_operator(entry->reduction);
    /* `most = most > x ? most : x` can leave a thread with NaN, which must not hide the others. */
    const char *or_nan =
        entry->var->type->kind == TYPE_FLOAT ? arena_format(p->arena, " || %s != %s", a, a) : "";
    if (op == OP_MIN || op == OP_MAX)
        return arena_format(p->arena, "%s %s %s%s ? %s : %s", b, operator_text(op), a, or_nan, b,
                            a);
    if (op == OP_AND || op == OP_OR)
        return arena_format(p->arena, "%s != 0 %s %s != 0", a, operator_text(op), b);
    return arena_format(p->arena, "%s %s %s", a, operator_text(op), b);
}

static const char *result_slot(struct printer *p, const struct type *type, const char *offset)
{
    return arena_format(p->arena, "(%s%s *)(hm_results + %s)", p->dialect->shared,
                        print_type(p, type, NULL), offset);
}

/* A tree within each group, in a fixed order, so that a result repeats from run to run. */
static void print_tree(struct printer *p, const struct result *batch, int count)
{
    const char *space = p->dialect_index == HM_RT_OPENCL ? "__local " : "";
    const char *parts[TREE_RESULTS];
    for (int i = 0; i < count; i++) {
        const struct var *var = batch[i].entry->var;
        const char *type = print_type(p, var->type, NULL);
        parts[i] = arena_format(p->arena, "hm_parts%d", var->id);
        print_line(p, "%s%s *%s = (%s%s *)hm_shared[%d];", space, type, parts[i], space, type, i);
        print_line(p, "%s[hm_member] = %s;", parts[i], print_name(p, var));
    }
    print_line(p, "%s;", p->dialect->barrier);
    print_open(p, "for (unsigned hm_half = %s / 2; hm_half > 0; hm_half /= 2)",
               p->dialect->members);
    print_open(p, "if (hm_member < hm_half)");
    for (int i = 0; i < count; i++) {
        const char *name = print_name(p, batch[i].entry->var);
        const char *other = arena_format(p->arena, "%s[hm_member + hm_half]", parts[i]);
        print_line(p, "%s[hm_member] = %s = %s;", parts[i], name,
                   combined(p, batch[i].entry, name, other));
    }
    print_close(p);
    print_line(p, "%s;", p->dialect->barrier);
    print_close(p);
}

static void print_partial(struct printer *p, const struct var *var, long offset)
{
    print_line(p, "*%s = %s;",
               result_slot(p, var->type, arena_format(p->arena, "hm_row + %ld", offset)),
               print_name(p, var));
}

/* Each member compares its pick with all the others', and the one that none beats fills the row. */
static void print_pick(struct printer *p, const struct results *results, struct result key)
{
    int operation = key.entry->reduction;
    const char *space = p->dialect_index == HM_RT_OPENCL ? "__local " : "";
    const char *type = print_type(p, key.entry->var->type, NULL);
    const char *own = print_name(p, key.entry->var), *picked = print_name(p, key.entry->picked);
    bool first = operation == HM_RT_FIRST_MIN || operation == HM_RT_FIRST_MAX;
    const char *beats =
        arena_format(p->arena, "hm_shared[0][hm_other] %c %s", first ? '<' : '>', picked);
    if (operation != HM_RT_LATEST)
        beats = arena_format(p->arena, "hm_keys[hm_other] %c %s || (hm_keys[hm_other] == %s && %s)",
                             operation >= HM_RT_FIRST_MAX ? '>' : '<', own, own, beats);
    print_open(p, "%s", "");
    print_line(p, "%s%s *hm_keys = (%s%s *)hm_shared[1];", space, type, space, type);
    print_line(p, "hm_shared[0][hm_member] = %s;", picked);
    print_line(p, "hm_keys[hm_member] = %s;", own);
    print_line(p, "%s;", p->dialect->barrier);
    print_line(p, "int hm_wins = %s >= 0 || hm_member == 0;", picked);
    print_line(p, "for (unsigned hm_other = 0; hm_wins && hm_other < %s; hm_other++)",
               p->dialect->members);
    print_line(p, "    hm_wins = hm_shared[0][hm_other] < 0 || (%s >= 0 && !(%s));", picked, beats);
    print_open(p, "if (hm_wins)");
    print_partial(p, key.entry->picked, key.iteration_offset);
    vec_each (result, results->all)
        if (result.entry->key == key.entry)
            print_partial(p, result.entry->var, result.offset);
    print_close(p);
    print_line(p, "%s;", p->dialect->barrier);
    print_close(p);
}

/* Each group leaves a row of partials, which the host folds. */
void print_reductions(struct printer *p, const struct results *results)
{
    VEC(struct result) folded = { 0 };
    vec_each (result, results->all)
        if (result.entry->reduction && !result.entry->key)
            vec_push(p->arena, &folded, result);
    print_line(p, "unsigned hm_member = %s;", p->dialect->member);
    print_line(p, "long hm_row = %ld + %ldL * (%s);", results->last_bytes, results->row_bytes,
               p->dialect->group);
    print_line(p, "%s long hm_shared[%d][%d];", p->dialect->group_local,
               MAX(MIN(folded.count, TREE_RESULTS), 2 * p->kernel->by_thread), HM_RT_MAX_GROUP);
    vec_each (result, results->all)
        if (result.entry->picked)
            print_pick(p, results, result);
    for (int done = 0; done < folded.count; done += TREE_RESULTS)
        print_tree(p, folded.items + done, MIN(folded.count - done, TREE_RESULTS));
    print_open(p, "if (hm_member == 0)");
    vec_each (result, folded)
        print_partial(p, result.entry->var, result.offset);
    print_close(p);
}

void print_last_values(struct printer *p, const struct results *results, int place)
{
    bool any = false;
    vec_each (result, results->all)
        any |= !result.entry->reduction;
    if (!any)
        return;
    print_open(p, "if (hm_index%d == hm_count%d - 1)", place, place);
    vec_each (result, results->all) {
        const struct var *var = result.entry->var;
        const char *name = print_name(p, var);
        if (result.entry->reduction)
            continue;
        if (var->type->kind != TYPE_ARRAY) {
            print_line(p, "*%s = %s;",
                       result_slot(p, var->type, arena_format(p->arena, "%ld", result.offset)),
                       name);
            continue;
        }
        print_line(p, "for (int hm_byte = 0; hm_byte < %ld; hm_byte++)", var->type->size);
        print_line(p, "    hm_results[%ld + hm_byte] = ((char *)%s)[hm_byte];", result.offset,
                   name);
    }
    print_close(p);
}
