/* Lowering a worksharing loop: its clauses, its counter, and then its body. */
#include "compiler/lowering.h"

#include <math.h>

enum { MOST_DORMANT_BRANCHES = 24 }; /* each costs another attempt */

struct place place_of(const struct lowering *l, CXCursor cursor)
{
    size_t offset = cursor_offset(cursor);
    if (offset >= l->parse->source->length)
        return (struct place){ "<hetmap>", 1 };
    return source_place(l->parse->source, offset);
}

static _Noreturn void give_up(struct lowering *l, struct place place, const char *reason)
{
    *l->refusal = (struct refusal){ .reason = reason, .place = place };
    longjmp(l->escape, 1);
}

_Noreturn void refuse(struct lowering *l, CXCursor where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *reason = arena_vformat(l->arena, format, arguments);
    va_end(arguments);
    give_up(l, place_of(l, where), reason);
}

void wait_for_link(struct lowering *l, CXCursor where, const char *reason)
{
    if (l->program->whole || !l->home->tag) {
        *l->refusal = (struct refusal){ reason, place_of(l, where), true };
        longjmp(l->escape, 1);
    }
    l->loop->waits = true;
}

const struct directive *directive_over(const struct lowering *l, CXCursor statement,
                                       const char *name)
{
    vec_each (directive, l->unit->directives)
        if (same(directive->name, name) && site_governs(&l->unit->sites[directive_at], statement))
            return directive;
    return NULL;
}

/* `simd` asks for nothing that running its loop in order lacks, unless it makes variables.
 * Combining the lanes by && or || also turns the result into 0 or 1, and a declared reduction may
 * do anything. */
static bool is_only_a_hint(const struct directive *directive)
{
    vec_each (clause, directive->clauses)
        if (same(clause.name, "reduction")
                ? !among(clause.modifier, "+ - * & | ^ min max")
                : !among(clause.name, "safelen simdlen aligned nontemporal collapse order"))
            return false;
    return same(directive->name, "simd") && directive_depth(directive) > 0;
}

void require_plain_code(struct lowering *l, CXCursor function, CXCursor code)
{
    const struct parse_error *error = parse_error_in(l->parse, function);
    if (error)
        give_up(l, source_place(l->parse->source, error->offset),
                arena_format(l->arena, "libclang cannot read %s(): %s",
                             cursor_name(l->arena, function), error->message));
    struct extent extent = cursor_extent(code);
    vec_each (directive, l->unit->directives) {
        bool exclusive = among(directive->name, "atomic critical") &&
                         !clang_Cursor_isNull(l->unit->sites[directive_at].statement);
        if (directive->line.start > extent.start && directive->line.start < extent.end &&
            !exclusive && !is_only_a_hint(directive))
            give_up(l, directive->place,
                    arena_format(l->arena, "contains 'omp %s'", directive->name));
    }
}

static bool lists_plain_names(const struct clause *clause)
{
    vec_each (item, clause->items)
        if (strpbrk(item, "[]().: "))
            return false;
    return true;
}

static void read_clauses(struct lowering *l)
{
    const struct directive *directive = l->directive;
    vec_each (clause, directive->clauses) {
        bool data = among(clause.name, "private firstprivate lastprivate copyin");
        bool known = among(clause.name, "shared schedule collapse num_threads proc_bind order "
                                        "safelen simdlen aligned nontemporal nowait reduction");
        known |= data && lists_plain_names(&clause) && !clause.modifier[0];
        known |= same(clause.name, "linear") && !strpbrk(clause.modifier, ",(") &&
                 (clause.modifier[0] || lists_plain_names(&clause));
        known |= same(clause.name, "default") && among(clause.argument, "shared none");
        known |= same(clause.name, "if");
        if (!known)
            give_up(l, directive->place,
                    arena_format(l->arena, "has the clause '%s%s%s%s'", clause.name,
                                 clause.argument[0] ? "(" : "", clause.argument,
                                 clause.argument[0] ? ")" : ""));
    }
    const struct site *region = l->loop->site->outer;
    const struct clause *rule = region ? directive_clause(region->directive, "default") : NULL;
    if (rule && !among(rule->argument, "shared none"))
        give_up(l, region->directive->place,
                arena_format(l->arena, "its region has the clause 'default(%s)'", rule->argument));
}

static long wrapped_to(const struct type *type, long value)
{
    int spare_bits = 64 - 8 * (int)type->size;
    return (long)((unsigned long)value << spare_bits) >> spare_bits;
}

static struct expr *lower_step(struct lowering *l, const struct type *counter)
{
    const struct header *header = &l->loop->header;
    long stride = 1;
    if (!clang_Cursor_isNull(header->stride) && !cursor_integer(l->arena, header->stride, &stride))
        return make_var(l, capture_value(l, "step", TYPE_OF_LONG, "hm_rt_step_by"),
                        l->kernel->place);
    l->loop->step = wrapped_to(counter, header->subtracts ? (long)-(unsigned long)stride : stride);
    if (l->loop->step == 0 || (l->loop->step > 0) != header_counts_up(header))
        refuse(l, header->parts.step, "steps away from its bound");
    return make_int(l, TYPE_OF_LONG, l->loop->step, l->kernel->place);
}

/* first + iteration * step */
static struct expr *counter_at(struct lowering *l, struct expr *first, struct expr *iteration,
                               struct expr *step)
{
    bool unit = step->kind == EXPR_INT && step->integer == 1;
    struct expr *moved = unit ? iteration : make_binary(l, OP_MUL, iteration, step);
    if (first->type->kind == TYPE_POINTER)
        return make_offset(l, first, moved);
    if (first->kind == EXPR_INT && first->integer == 0)
        return moved;
    return make_binary(l, OP_ADD, convert(l, first, TYPE_OF_LONG), moved);
}

/* OpenMP makes a counter private, and under `simd` also keeps its final value. */
static struct private_var *privatise_counter(struct lowering *l, const struct header *header)
{
    const struct directive *directive = l->directive;
    struct private_var *entry = privatise(l, header->counter);
    entry->last |= among("simd", directive->name) && !header->declared &&
                   !directive_lists(directive, "private", header->name) &&
                   counter_is_shared(l, header->counter);
    return entry;
}

static void lower_counter(struct lowering *l)
{
    const struct header *header = &l->loop->header;
    struct kernel *kernel = l->kernel;
    struct place place = kernel->place;
    struct type *type = lower_var_type(l, header->counter, false);
    bool is_pointer = type->kind == TYPE_POINTER;
    struct type *bound = lower_type(l, cursor_type(header->bound));
    if (is_pointer ? type->rows != NULL : type->kind != TYPE_INT || bound->kind != TYPE_INT)
        refuse(l, header->counter,
               "its counter or bound is neither an integer nor a plain pointer");

    const struct clause *schedule = directive_clause(l->directive, "schedule");
    if (!is_pointer && !type->is_signed && type->size < 8 && !header_counts_up(header) &&
        schedule && !among(schedule->items.items[0], "static auto"))
        refuse(l, header->counter,
               "counts an unsigned number down under a dynamic schedule, which "
               "gcc gets wrong in its own way");

    long constant;
    struct expr *first;
    if (is_pointer)
        first = make_var(l, capture_root(l, header->name, type, "hm_rt_first"), place);
    else if (cursor_integer(l->arena, header->first, &constant))
        first = make_int(l, type, constant, place);
    else
        first = make_var(l, capture_value(l, "first", type, "hm_rt_first"), place);
    struct expr *step = lower_step(l, type), *index = make_var(l, kernel->index, place);

    struct private_var *entry = privatise_counter(l, header);
    kernel->counter = entry->var;
    entry->preset = true;
    append_expr(l, kernel->prologue,
                make_assign(l, make_var(l, entry->var, place), counter_at(l, first, index, step)));
    if (!entry->last || header->declared)
        return;
    /* The value that the loop leaves is one step past the last iteration's. */
    entry->last = false;
    struct var *after = var_new(kernel, VAR_LOCAL, "after", type, place);
    vec_push(l->arena, &kernel->privates,
             NEW(l->arena, struct private_var, .var = after, .host = entry->host, .last = true,
                 .preset = true));
    struct expr *next = make_binary(l, OP_ADD, index, make_int(l, TYPE_OF_LONG, 1, place));
    append_expr(l, kernel->prologue,
                make_assign(l, make_var(l, after, place), counter_at(l, first, next, step)));
}

/* gcc counts a collapsed loop's trips in its counter's type, and their product in the
 * widest one. */
static bool trips_may_wrap(struct lowering *l, const struct header *header, long outer_bytes)
{
    long bytes = lower_var_type(l, header->counter, false)->size, first, bound, stride = 1;
    if (bytes >= (long)sizeof(int))
        return false;
    bool constant =
        cursor_integer(l->arena, header->first, &first) &&
        cursor_integer(l->arena, header->bound, &bound) &&
        (clang_Cursor_isNull(header->stride) || cursor_integer(l->arena, header->stride, &stride));
    return !constant || outer_bytes < (long)sizeof(int) ||
           fabs((double)first) + fabs((double)bound) + fabs((double)stride) >= 1 << (8 * bytes - 1);
}

/* Collapsed loops stay in the body as loops, marked as needing no proof of independence. */
static void read_collapsed_loops(struct lowering *l)
{
    long count = directive_depth(l->directive);
    if (count == 0)
        give_up(l, l->kernel->place, "its collapse count is not a plain number");
    struct header header = l->loop->header;
    strings outer = { 0 };
    while (--count > 0) {
        vec_push(l->arena, &outer, header.name);
        CXCursor loop = header_nested_loop(l->parse, header.parts.body);
        if (!header_read(l->parse, loop, &header))
            give_up(l, l->kernel->place, "its collapsed loops are not perfectly nested");
        if (trips_may_wrap(l, &header, l->kernel->counter->type->size))
            refuse(l, header.counter,
                   "collapses a loop with a narrow counter, where gcc's count of trips can wrap");
        guard_against_wrapping(l, &header, outer);
        vec_push(l->arena, &l->collapsed_loops, loop);
        if (!header.declared)
            privatise_counter(l, &header);
    }
}

/* The host loop gives a variable that the body never names a value all the same. */
static void require_named_results(struct lowering *l)
{
    vec_each (clause, l->directive->clauses) {
        bool normalises = same(clause.name, "reduction") && among(clause.modifier, "&& ||");
        bool linear = same(clause.name, "linear");
        strings names =
            linear && clause.modifier[0] ? (strings){ &clause.modifier, 1 } : clause.items;
        vec_each (name, names) {
            bool named = false;
            vec_each (entry, l->kernel->privates)
                named |= same(entry->host, name);
            if ((normalises || linear) && !named)
                give_up(
                    l, l->kernel->place,
                    arena_format(l->arena, "never uses its %s variable '%s'", clause.name, name));
        }
    }
}

static void lower_whole(struct lowering *l)
{
    const struct site *site = l->loop->site;
    struct header *header = &l->loop->header;
    struct kernel *kernel = l->kernel;
    read_clauses(l);
    const struct clause *schedule = directive_clause(l->directive, "schedule");
    kernel->has_chunks =
        schedule && (schedule->items.count > 1 || same(schedule->argument, "runtime"));
    if (clang_Cursor_isNull(site->statement))
        give_up(l, kernel->place, "libclang cannot read the function around it");
    require_plain_code(l, site->function, site->statement);
    if (!header_read(l->parse, site->statement, header))
        refuse(l, site->statement, "its header is not in OpenMP's canonical form");
    require_hoistable_bounds(l);

    kernel->index = var_new(kernel, VAR_LOCAL, "iteration", TYPE_OF_LONG, kernel->place);
    kernel->prologue = make_block(l, kernel->place);
    kernel->body = make_block(l, kernel->place);
    struct frame *frame = l->frame = NEW(l->arena, struct frame, .temporaries = kernel->body);
    lower_counter(l);
    guard_against_wrapping(l, header, (strings){ 0 });
    read_collapsed_loops(l);
    struct stmt *body = lower_stmt(l, header->parts.body);
    if (frame->temporaries->children.count)
        append_stmt(l, frame->temporaries, body);
    else
        kernel->body = body;
    require_named_results(l);
}

static bool attempt(struct lowering *l)
{
    if (setjmp(l->escape))
        return false;
    lower_whole(l);
    return true;
}

/* A branch that fails is left out of the next attempt, as it may hang on a flag that is off. */
struct kernel *lower_loop(struct program *program, struct unit *unit, struct worksharing *loop,
                          struct refusal *refusal)
{
    struct arena *arena = program->arena;
    const struct directive *directive = loop->site->directive;
    branches dormant = { 0 };
    for (;;) {
        *loop = (struct worksharing){ .site = loop->site };
        struct lowering *l =
            NEW(arena, struct lowering, .arena = arena, .program = program, .home = unit,
                .unit = unit, .parse = unit->parse, .loop = loop, .directive = directive,
                .refusal = refusal, .dormant = dormant,
                .kernel = NEW(arena, struct kernel, .arena = arena, .place = directive->place,
                              .divisible = true, .fuses = unit->host.fuses));
        if (attempt(l))
            return l->kernel;
        if (!l->branch.unit || dormant.count == MOST_DORMANT_BRANCHES)
            return NULL;
        l->branch.refusal = *refusal;
        vec_push(arena, &dormant, l->branch);
        *refusal = (struct refusal){ 0 };
    }
}
