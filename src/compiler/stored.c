/* Roots for stored pointers, by unification, and the leads that tell the runtime where they lie. */
#include "compiler/stored.h"

#include "compiler/pointers.h"

/* With more stretches of pointers in an element, every word is taken for one. */
enum { MOST_STRETCHES = 32, POINTER_BYTES = 8 };

struct pass {
    struct stored *stored;
    struct kernel *kernel;
    void (*visit_read)(struct pass *, struct expr *);
    bool changed, last_resort;
    struct objects loose, bytewise; /* seen through another type; written as bytes */
};

static bool find_reads(struct expr *expr, void *context)
{
    struct pass *pass = context;
    bool only_names =
        expr->kind == EXPR_ADDRESS || (expr->kind == EXPR_ASSIGN && expr->op == OP_NONE);
    if (only_names && expr_is_stored_pointer(expr->a)) {
        walk_expr(expr->a->a, find_reads, pass);
        walk_expr(expr->b, find_reads, pass);
        return false;
    }
    if (expr_is_stored_pointer(expr))
        pass->visit_read(pass, expr);
    return true;
}

static void walk_reads(struct pass *pass, void (*visit)(struct pass *, struct expr *))
{
    pass->visit_read = visit;
    walk_kernel(pass->kernel, find_reads, pass);
}

struct renaming {
    struct var *old, *new;
};

static bool rename_root(struct expr *expr, void *context)
{
    const struct renaming *renaming = context;
    expr->var = expr->var == renaming->old ? renaming->new : expr->var;
    return true;
}

/* `old` keeps its number as an object until the next round, which this asks for. */
static void unify(struct pass *pass, struct var *old, struct var *new)
{
    struct kernel *kernel = pass->kernel;
    walk_kernel(kernel, rename_root, &(struct renaming){ old, new });
    for (int i = 0; i < pass->stored->links.count; i++) {
        struct link *link = &pass->stored->links.items[i];
        link->holder = link->holder == old ? new : link->holder;
        link->root = link->root == old ? new : link->root;
    }
    int kept = 0;
    vec_each (root, kernel->roots)
        if (root != old)
            kernel->roots.items[kept++] = root;
    kernel->roots.count = kept;
    pass->changed = true;
}

static struct var *new_root(struct pass *pass, const struct var *holder, const struct expr *read)
{
    struct kernel *kernel = pass->kernel;
    const char *base = holder ? holder->name : "private";
    const char *name = read->field ? arena_format(kernel->arena, "%s.%s", base, read->field->name)
                                   : arena_format(kernel->arena, "%s[]", base);
    struct var *root = var_new(kernel, VAR_ROOT, name,
                               type_pointer(kernel->arena, read->type->target), read->place);
    root->flags = HM_RT_REACHED | HM_RT_MAPPED | HM_RT_ANYWHERE;
    vec_push(kernel->arena, &kernel->roots, root);
    return root;
}

static void attach(struct pass *pass, struct var *holder, struct expr *read)
{
    const struct var *before = read->var;
    bool linked = false;
    for (int i = 0; i < pass->stored->links.count; i++) {
        struct link link = pass->stored->links.items[i];
        if (link.holder != holder || link.field != read->field ||
            !type_equal(link.type, read->type))
            continue;
        linked = true;
        if (read->var && read->var != link.root) /* the older stays, for its shorter name */
            unify(pass, read->var->id > link.root->id ? read->var : link.root,
                  read->var->id > link.root->id ? link.root : read->var);
        read->var = pass->stored->links.items[i].root;
    }
    read->var = read->var ? read->var : new_root(pass, holder, read);
    if (!linked && (!holder || vars_contain(&pass->kernel->roots, holder)))
        vec_push(pass->kernel->arena, &pass->stored->links,
                 (struct link){ holder, read->field, read->type, read->var });
    pass->changed |= read->var != before;
}

static void give_root(struct pass *pass, struct expr *read)
{
    struct kernel *kernel = pass->kernel;
    struct objects holders = pointer_origins(kernel, read);
    objects_merge(&holders, &pass->stored->copied);
    vec_each (object, kernel->objects)
        if (objects_has(&holders, object_at) && vars_contain(&kernel->roots, object))
            attach(pass, object, read);
    if (!read->var && pass->last_resort)
        attach(pass, NULL, read);
}

bool stored_find_roots(struct stored *s)
{
    struct pass pass = { .stored = s, .kernel = s->kernel };
    walk_reads(&pass, give_root);
    pass.last_resort = !pass.changed;
    if (pass.last_resort)
        walk_reads(&pass, give_root);
    return pass.changed;
}

static void add_lead(struct kernel *kernel, struct hm_rt_lead lead)
{
    vec_each (old, kernel->leads)
        if (memcmp(&old, &lead, sizeof lead) == 0)
            return;
    vec_push(kernel->arena, &kernel->leads, lead);
}

static bool may_alias(const struct type *a, const struct type *b)
{
    return type_equal(a, b) || a->target->size <= 1 || b->target->size <= 1;
}

/* A pointer that has been stored may be read back, by any read of its type. */
static void give_store_root(struct pass *pass, struct expr *store)
{
    struct kernel *kernel = pass->kernel;
    struct objects targets = pointer_targets(store->b);
    vec_each (object, kernel->objects) {
        if (!objects_has(&targets, object_at))
            continue;
        if (object->kind != VAR_ROOT)
            deny(kernel->arena, pass->stored->refusal, store->place,
                 "stores a pointer to the private '%s' in memory", object->name);
        if (store->var && store->var != object) {
            store->var->flags |= HM_RT_JOINED | HM_RT_READS | HM_RT_ANYWHERE;
            object->flags |= HM_RT_JOINED | HM_RT_READS | HM_RT_ANYWHERE;
        }
        store->var = object;
        object->flags |= HM_RT_MAPPED;
        vec_each (link, pass->stored->links)
            if (link.root != object && may_alias(link.type, store->type)) {
                object->flags |= object->flags & HM_RT_REACHED ? 0 : HM_RT_READS | HM_RT_ANYWHERE;
                add_lead(kernel, (struct hm_rt_lead){ object->slot, link.root->slot, 1, 0, 0 });
            }
    }
}

static bool find_stores_and_casts(struct expr *expr, void *context)
{
    struct pass *pass = context;
    if (expr->kind == EXPR_ASSIGN && expr->op == OP_NONE && expr_is_stored_pointer(expr->a))
        give_store_root(pass, expr);
    if (expr->kind == EXPR_ASSIGN && expr->type->size == 1 && expr->a->kind == EXPR_DEREF &&
        expr->a->a->kind == EXPR_OFFSET && expr->a->a->a->kind != EXPR_ADDRESS) {
        struct objects targets = lvalue_objects(expr->a);
        objects_merge(&pass->bytewise, &targets);
    }
    if (expr->kind == EXPR_CAST && expr->type->kind == TYPE_POINTER &&
        type_holds_pointers(expr->type->target)) {
        struct objects targets = pointer_targets(expr);
        objects_merge(&pass->loose, &targets);
    }
    return true;
}

static void check_read(struct pass *pass, struct expr *read)
{
    struct objects holders = lvalue_objects(read);
    int object = objects_common(&holders, &pass->bytewise);
    if (object >= 0)
        deny(pass->kernel->arena, pass->stored->refusal, read->place,
             "reads a pointer from '%s', which it also writes as bytes",
             pass->kernel->objects.items[object]->name);
}

struct stretches {
    const struct link *link;
    struct hm_rt_lead items[MOST_STRETCHES];
    int count; /* may exceed the room */
};

static void find_stretches(struct stretches *found, const struct type *type, long offset)
{
    const struct link *link = found->link;
    bool row = type->kind == TYPE_ARRAY && type->target->kind == TYPE_POINTER;
    if (row || type->kind == TYPE_POINTER) {
        if (type_equal(row ? type->target : type, link->type) && found->count++ < MOST_STRETCHES)
            found->items[found->count - 1] =
                (struct hm_rt_lead){ .offset = offset, .count = type->size / POINTER_BYTES };
        return;
    }
    for (long i = 0; type->kind == TYPE_ARRAY && type_holds_pointers(type) && i < type->count &&
                     found->count <= MOST_STRETCHES;
         i++)
        find_stretches(found, type->target, offset + i * type->target->size);
    vec_each (field, type->fields)
        if (!link->field || field == link->field ||
            type_innermost(field->type)->kind != TYPE_POINTER)
            find_stretches(found, field->type, offset + field->offset);
}

/* Older C declares a flexible array member with one element. */
static bool may_run_on(const struct type *type)
{
    if (type->kind == TYPE_RECORD)
        return type->fields.count > 0 &&
               may_run_on(type->fields.items[type->fields.count - 1]->type);
    return type->kind == TYPE_ARRAY && type->count == 1;
}

static void add_leads(struct pass *pass, const struct link *link)
{
    const struct var *holder = link->holder;
    struct type *element = type_innermost(holder->type->target);
    struct stretches found = { .link = link };
    bool loose = objects_has(&pass->loose, holder->object) || may_run_on(element);
    if (!loose)
        find_stretches(&found, element, 0);
    if (loose || found.count > MOST_STRETCHES)
        add_lead(pass->kernel,
                 (struct hm_rt_lead){ holder->slot, link->root->slot, POINTER_BYTES, 0, 1 });
    for (int i = 0; found.count <= MOST_STRETCHES && i < found.count; i++)
        add_lead(pass->kernel, (struct hm_rt_lead){ holder->slot, link->root->slot, element->size,
                                                    found.items[i].offset, found.items[i].count });
}

bool stored_finish(struct stored *s)
{
    struct kernel *kernel = s->kernel;
    struct pass pass = { .stored = s, .kernel = kernel };
    if (kernel->roots.count > HM_RT_MAX_ROOTS)
        return deny(kernel->arena, s->refusal, kernel->place, "uses more than %d shared arrays",
                    HM_RT_MAX_ROOTS);
    walk_kernel(kernel, find_stores_and_casts, &pass);
    walk_reads(&pass, check_read);
    vec_each (link, s->links)
        if (link.holder)
            add_leads(&pass, &link);
    return !s->refusal->reason;
}
