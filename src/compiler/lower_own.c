/* Lowering variables that belong to a host thread rather than to the loop: those private to a
 * parallel region, and threadprivate ones. */
#include "compiler/lowering.h"
#include "compiler/query.h"
#include "compiler/usage.h"

/* The launch checks that it is the same in all threads. */
static struct var *capture_input(struct lowering *l, CXCursor declaration)
{
    struct var *var = capture(l, declaration);
    bool is_pointer = var->kind == VAR_ROOT && !var->by_address;
    var->flags |= is_pointer ? 0 : HM_RT_OWN;
    if (var->by_address && !var->sized)
        refuse(l, declaration, "uses the private '%s', whose size is not known", var->name);
    return var;
}

/* Whether gcc gives each thread one run of the outer iterations, or might do so by chance. */
static bool deals_single_runs(const struct lowering *l)
{
    const struct clause *schedule = directive_clause(l->directive, "schedule");
    const char *kind = schedule ? schedule->items.items[0] : "auto";
    return l->collapsed_loops.count == 0 && !same(kind, "runtime") &&
           !(same(kind, "static") && schedule->items.count > 1);
}

/* Each host thread is to end up with what its own iterations would have left. */
static struct var *capture_carried(struct lowering *l, CXCursor where, CXCursor declaration)
{
    const char *name = cursor_name(l->arena, declaration);
    struct type *type = own_type(l, declaration);
    if (!type_is_number(type_innermost(type)))
        refuse(l, where, "the private '%s' carries a value into the loop or out of it", name);
    if (!deals_single_runs(l))
        refuse(l, where,
               "the private '%s' outlives the loop, and threads get several runs of iterations",
               name);
    l->kernel->by_thread = true;
    l->kernel->divisible = false;
    if (type->kind == TYPE_ARRAY) {
        struct var *root = capture(l, declaration);
        root->flags |= HM_RT_PARTIAL | HM_RT_FOLDED | HM_RT_ANYWHERE;
        root->bytes = type->size;
        return remember(l, &l->frame->bindings, declaration, root);
    }
    struct private_var *entry = privatise(l, declaration);
    entry->carried = true;
    return entry->var;
}

static bool is_private_to_region(const struct lowering *l, CXCursor declaration)
{
    const struct site *region = l->loop->site->outer;
    const char *name = cursor_name(l->arena, declaration);
    bool automatic = clang_Cursor_hasVarDeclGlobalStorage(declaration) != 1;
    if (!worksharing_is_in_team(l->loop))
        return false;
    if (!region || cursor_offset(declaration) > region->directive->line.start)
        return automatic;
    return directive_lists(region->directive, "private", name) ||
           directive_lists(region->directive, "firstprivate", name) ||
           directive_lists(region->directive, "reduction", name);
}

static enum role role_of(struct lowering *l, CXCursor where, CXCursor declaration)
{
    const struct site *region = l->loop->site->outer;
    const char *name = cursor_name(l->arena, declaration);
    const struct clause *reduction =
        region ? directive_lists(region->directive, "reduction", name) : NULL;
    /* Each thread's copy then holds only the section. */
    if (reduction && !strings_contain(&reduction->items, name))
        refuse(l, where, "uses '%s', of which its region reduces a section", name);
    enum role role = usage_in_region(l->program, l->unit, l->loop->site, declaration);
    if (role == ROLE_UNSURE)
        wait_for_link(l, where,
                      arena_format(l->arena, "the private '%s' is passed to another file", name));
    return role == ROLE_UNSURE ? ROLE_SCRATCH : role;
}

struct var *lower_region_private(struct lowering *l, CXCursor where, CXCursor declaration)
{
    if (!is_private_to_region(l, declaration))
        return NULL;
    enum role role = role_of(l, where, declaration);
    if (role == ROLE_SCRATCH) {
        struct private_var *entry = privatise(l, declaration);
        entry->by_region = true;
        return entry->var;
    }
    struct var *var = role == ROLE_CARRIED ? capture_carried(l, where, declaration)
                                           : remember(l, &l->frame->bindings, declaration,
                                                      capture_input(l, declaration));
    var->symbol = NULL; /* which would name the original */
    return var;
}

bool counter_is_shared(struct lowering *l, CXCursor counter)
{
    if (!is_private_to_region(l, counter))
        return true;
    if (role_of(l, counter, counter) != ROLE_SCRATCH)
        refuse(l, counter, "leaves its counter's last value to one thread");
    return false;
}

bool is_threadprivate(const struct lowering *l, CXCursor declaration)
{
    if (clang_Cursor_hasVarDeclGlobalStorage(declaration) != 1)
        return false;
    const char *name = cursor_name(l->arena, declaration);
    vec_each (directive, l->unit->directives)
        if (directive_lists(directive, "threadprivate", name))
            return true;
    return clang_getCursorTLSKind(declaration) != CXTLS_None;
}

/* Whether the loop's body has a copy of its own, which a callee would not see. */
static bool is_carried(const struct lowering *l, CXCursor declaration)
{
    struct query query = query_begin(l->program, l->unit, declaration);
    const struct frame *body = l->frame;
    query.global = true;
    while (body->caller)
        body = body->caller;
    vec_each (binding, body->bindings)
        if (query_is_variable(&query, binding.declaration))
            return true;
    return false;
}

struct var *lower_threadprivate(struct lowering *l, CXCursor where, CXCursor declaration)
{
    if (!is_threadprivate(l, declaration))
        return NULL;
    const char *name = cursor_name(l->arena, declaration);
    bool in_team = worksharing_is_in_team(l->loop);
    if (!l->program->whole)
        wait_for_link(l, where, arena_format(l->arena, "uses the threadprivate '%s'", name));
    if (l->program->whole && usage_is_scratch(l->program, l->unit, declaration))
        return lend_scratch(l, declaration, false);
    if (l->program->whole && cursor_is_array(declaration) &&
        usage_is_left_to(l->program, l->home, l->loop->site, declaration))
        return lend_scratch(l, declaration, true);
    if (l->program->whole && is_carried(l, declaration))
        refuse(l, where, "passes the threadprivate '%s' to a callee, and other code may read it",
               name);
    bool assigned =
        !l->frame->function && usage_assigns(l->unit, l->loop->site->statement, declaration);
    /* Before the link, whatever the stub can capture may turn out to be wanted. */
    bool capturable =
        type_is_number(type_innermost(own_type(l, declaration))) && deals_single_runs(l);
    if (in_team && assigned && (l->program->whole || capturable))
        return capture_carried(l, where, declaration);
    if (!l->program->whole)
        return lend_scratch(l, declaration, false);
    if (assigned)
        refuse(l, where, "changes the threadprivate '%s', which other code may read", name);
    if (!in_team && !directive_lists(l->directive, "copyin", name))
        refuse(l, where, "uses '%s', of which each host thread has its own", name);
    struct var *var = capture_input(l, declaration);
    var->per_thread = true;
    return remember(l, &l->captures, declaration, var);
}
