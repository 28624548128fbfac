/* The bounds of OpenMP loops, where gcc gives them another meaning than plain C has. */
#include "compiler/lowering.h"
#include "compiler/query.h"

static void require_original(struct lowering *l, CXCursor reference)
{
    const struct directive *directive = l->directive;
    const char *name = cursor_name(l->arena, reference);
    bool unset = directive_lists(directive, "private", name) ||
                 directive_lists(directive, "lastprivate", name) ||
                 directive_lists(directive, "reduction", name);
    if (unset && !directive_lists(directive, "firstprivate", name))
        refuse(l, reference, "its header reads '%s', which its directive makes private", name);
}

/* The definition that the call leads to, or a null cursor for a function of the C library. */
static CXCursor callee_of_header(struct lowering *l, CXCursor call)
{
    static const char remedy[] = "compute the bounds before the loop";
    CXCursor callee = call_target(l->arena, call);
    if (clang_Cursor_isNull(callee))
        refuse(l, call, "its header calls a function through a pointer; %s", remedy);
    const char *name = cursor_name(l->arena, callee);
    CXCursor definition = clang_getCursorDefinition(callee);
    if (starts_with(name, "omp_") || has_variant(l, callee) ||
        (clang_Cursor_isNull(definition) && !is_from_library(l, callee)))
        refuse(l, call, "its header calls %s(), whose result may differ within the team; %s", name,
               remedy);
    return definition;
}

/* `entered` is the functions that the header has led to. */
static void require_same_outside(struct lowering *l, CXCursor code, cursors *entered, bool direct)
{
    bool forks = !worksharing_is_in_team(l->loop);
    if (clang_Cursor_isNull(code) || code.kind == CXCursor_UnaryExpr)
        return;
    if (code.kind == CXCursor_DeclRefExpr && direct)
        require_original(l, code);
    if (code.kind == CXCursor_DeclRefExpr && forks) {
        const char *name = cursor_name(l->arena, code);
        if (is_threadprivate(l, clang_getCursorReferenced(code)) &&
            !directive_lists(l->directive, "copyin", name))
            refuse(l, code, "its header reads '%s', of which each host thread has its own", name);
    }
    if (code.kind == CXCursor_CallExpr && forks) {
        CXCursor callee = callee_of_header(l, code);
        if (!cursors_have(*entered, callee)) {
            vec_push(l->arena, entered, callee);
            require_same_outside(l, callee, entered, false);
        }
    }
    cursors parts = cursor_children(l->arena, code);
    vec_each (part, parts)
        require_same_outside(l, part, entered, direct);
}

void require_hoistable_bounds(struct lowering *l)
{
    const struct header *header = &l->loop->header;
    cursors entered = { 0 };
    require_same_outside(l, header->first, &entered, true);
    require_same_outside(l, header->bound, &entered, true);
    require_same_outside(l, header->stride, &entered, true);
}

/* A part of a collapsed loop's header, for the stub to evaluate. */
static const char *hoisted(struct lowering *l, CXCursor part, strings outer)
{
    vec_each (name, outer)
        if (code_has_word(l->unit, part, name))
            refuse(l, part, "collapses a loop whose unsigned counter may wrap, depending on '%s'",
                   name);
    require_same_outside(l, part, &(cursors){ 0 }, true);
    return source_code(l->unit->source, cursor_extent(part));
}

/* OpenMP does not allow such a loop, and in C it may never end. Under gcc it mostly does, but its
 * trips or its counter's values depend on the number of threads. */
void guard_against_wrapping(struct lowering *l, const struct header *header, strings outer)
{
    const struct type *counter = lower_var_type(l, header->counter, false);
    long constant;
    if (counter->kind != TYPE_INT || counter->is_signed || clang_Cursor_isNull(header->stride) ||
        (cursor_integer(l->arena, header->stride, &constant) && (constant == 1 || constant == -1)))
        return;
    bool up = header_counts_up(header), inner = outer.count > 0;
    const char *type = host_type(l->arena, counter);
    const char *stride =
        inner ? arena_format(l->arena, "%s(%s)(%s)", up == header->subtracts ? "-" : "", type,
                             hoisted(l, header->stride, outer))
              : "hm_rt_stride";
    const char *bound = inner ? hoisted(l, header->bound, outer) : "hm_rt_bound";
    const char *first = inner && !up ? hoisted(l, header->first, outer) : "hm_rt_first";
    const char *test = up ? arena_format(l->arena, "hm_rt_wraps_up((%s)(%s)", type, bound)
                          : arena_format(l->arena, "hm_rt_wraps_down((%s)(%s), (%s)(%s) + %dUL",
                                         type, first, type, bound, !header_is_inclusive(header));
    vec_push(l->arena, &l->loop->wrap_tests,
             arena_format(l->arena, "%s, (%s)%s, (%s)-1)", test, type, stride, type));
}

/* Whether comparing in the type `common` gives what comparing in the counter's does. */
static bool compares_alike(const struct type *counter, const struct type *common,
                           struct expr *bound)
{
    return type_equal(counter, common) ||
           (common->is_signed && counter->size < common->size && bound->kind == EXPR_INT &&
            bound->integer >= 0 && bound->integer < 1L << (8 * counter->size - counter->is_signed));
}

/* gcc converts the bound to the counter's type, where C may convert the counter, and moves an
 * inclusive bound by one, which may wrap. So `j < size - 1` and `u <= size - 1` both have no trips
 * if `size` is an unsigned 0. It also reads != as < or >, so a counter never wraps to its bound. */
struct expr *lower_counted_test(struct lowering *l, CXCursor loop, CXCursor test)
{
    struct expr *plain = lower_condition(l, test);
    struct header header;
    if (!header_read(l->parse, loop, &header) || plain->kind != EXPR_BINARY)
        return plain;
    if (plain->op == OP_NE)
        plain->op = header_counts_up(&header) != header.bound_on_left ? OP_LT : OP_GT;
    struct type *type = lower_var_type(l, header.counter, false);
    struct expr *counter = header.bound_on_left ? plain->b : plain->a;
    struct expr *bound = header.bound_on_left ? plain->a : plain->b;
    bool may_wrap = !type->is_signed && header_is_inclusive(&header);
    if (type->kind != TYPE_INT || (!may_wrap && compares_alike(type, counter->type, bound)))
        return plain;
    struct type *compared = promoted(type);
    enum op op = header.test;
    bound = convert(l, bound, type);
    if (may_wrap) {
        bound = make_binary(l, op == OP_LE ? OP_ADD : OP_SUB, convert(l, bound, compared),
                            make_int(l, compared, 1, bound->place));
        bound = convert(l, bound, type);
        op = op == OP_LE ? OP_LT : OP_GT;
    }
    return make_binary(l, op, convert(l, without_casts(counter), compared),
                       convert(l, bound, compared));
}
