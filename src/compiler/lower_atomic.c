/* Lowering `omp atomic`, and the critical sections that amount to it. */
#include "compiler/lowering.h"

static bool is_same_code(struct lowering *l, CXCursor a, CXCursor b)
{
    const struct source *source = l->parse->source;
    const char *one = source_code(source, cursor_extent(cursor_unwrapped(l->arena, a)));
    const char *other = source_code(source, cursor_extent(cursor_unwrapped(l->arena, b)));
    while (*(one += strspn(one, " ")) == *(other += strspn(other, " ")) && *one)
        one++, other++;
    return *one == *other;
}

static bool is_assignment(CXCursor cursor)
{
    return cursor.kind == CXCursor_BinaryOperator && operator_of(cursor) == OP_NONE;
}

/* `x op= operand` in any of its spellings. The target is null for anything else. */
struct update {
    CXCursor target, operand; /* a null operand is 1 */
    enum op op;
    bool postfix, reversed;
};

static struct update update_of(struct lowering *l, CXCursor cursor)
{
    struct update update = { .target = clang_getNullCursor(), .operand = clang_getNullCursor() };
    cursor = cursor_unwrapped(l->arena, cursor);
    cursors parts = cursor_operands(l->arena, cursor);
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(cursor);
    if (kind >= CXUnaryOperator_PostInc && kind <= CXUnaryOperator_PreDec) {
        update.target = parts.items[0];
        update.postfix = kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PostDec;
        update.op =
            kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PreInc ? OP_ADD : OP_SUB;
    } else if (cursor.kind == CXCursor_CompoundAssignOperator) {
        update =
            (struct update){ parts.items[0], parts.items[1], operator_of(cursor), false, false };
    } else if (is_assignment(cursor)) {
        CXCursor value = cursor_unwrapped(l->arena, parts.items[1]);
        cursors sides = cursor_operands(l->arena, value);
        enum op op = value.kind == CXCursor_BinaryOperator ? operator_of(value) : OP_NONE;
        for (int side = 0; op != OP_NONE && op <= OP_BIT_XOR && side < 2; side++)
            if (is_same_code(l, parts.items[0], sides.items[side]))
                return (struct update){ parts.items[0], sides.items[!side], op, false, side == 1 };
    }
    return update;
}

static struct expr *make_atomic(struct lowering *l, CXCursor where, struct update update)
{
    if (clang_Cursor_isNull(update.target))
        refuse(l, where, "has an atomic or critical statement that is not a simple update");
    struct expr *target = lower_expr(l, update.target);
    struct type *type = target->type;
    struct expr *operand =
        clang_Cursor_isNull(update.operand)
            ? convert(l, make_int(l, TYPE_OF_INT, 1, target->place), promoted(type))
            : lower_value(l, update.operand);
    if (update.op == OP_NONE && type_is_number(type))
        operand = convert(l, operand, type);
    if (!type_is_number(type) || !type_is_number(operand->type) ||
        (update.op != OP_NONE && type->kind != TYPE_FLOAT &&
         (type->kind == TYPE_BOOL || operand->type->kind == TYPE_FLOAT)))
        refuse(l, where, "has an atomic operation on a type that devices lack it for");
    bool commutes = update.op == OP_ADD || update.op == OP_MUL || update.op >= OP_BIT_AND;
    return NEW(l->arena, struct expr, .kind = EXPR_ASSIGN, .op = update.op, .type = type,
               .a = target, .b = operand, .place = target->place, .atomic = true,
               .postfix = update.postfix, .reversed = update.reversed && !commutes);
}

static struct expr *make_write(struct lowering *l, CXCursor assignment)
{
    cursors sides = cursor_operands(l->arena, cursor_unwrapped(l->arena, assignment));
    return make_atomic(l, assignment,
                       (struct update){ .target = sides.items[0], .operand = sides.items[1] });
}

/* The variable that an lvalue is, or is reached from; NULL if there is none. */
static const struct var *base_of(const struct expr *lvalue)
{
    while (lvalue && lvalue->kind != EXPR_VAR)
        lvalue = lvalue->a;
    return lvalue ? lvalue->var : NULL;
}

/* `v = UPDATE`, `{ v = x; UPDATE; }`, `{ UPDATE; v = x; }` or `{ v = x; x = e; }`. gcc has checked
 * that it is one of them, but it also knows `x` in two different spellings. */
static struct expr *make_capture(struct lowering *l, CXCursor code)
{
    if (l->open_loops > 0)
        refuse(l, code, "repeats an atomic capture, so it may be waiting for another thread");
    cursors parts = cursor_children(l->arena, cursor_unwrapped(l->arena, code));
    if (parts.count != 2)
        refuse(l, code, "has an atomic capture of a form that hetmap does not translate");
    if (code.kind != CXCursor_CompoundStmt)
        return make_assign(l, lower_expr(l, parts.items[0]),
                           make_atomic(l, code, update_of(l, parts.items[1])));
    bool reads_first = clang_Cursor_isNull(update_of(l, parts.items[0]).target);
    CXCursor change = parts.items[reads_first];
    CXCursor read = cursor_unwrapped(l->arena, parts.items[!reads_first]);
    struct update update = update_of(l, change);
    bool swaps = clang_Cursor_isNull(update.target);
    struct expr *atomic = swaps ? make_write(l, change) : make_atomic(l, code, update);
    if (swaps &&
        (!is_same_code(l, cursor_operands(l->arena, read).items[1],
                       cursor_operands(l->arena, cursor_unwrapped(l->arena, change)).items[0]) ||
         expr_mentions(atomic->b, base_of(atomic->a))))
        refuse(l, code, "has an atomic capture that may spell its target in two ways");
    atomic->postfix = reads_first;
    return make_assign(l, lower_expr(l, cursor_operands(l->arena, read).items[0]), atomic);
}

/* Whether the thread is promised to see what others wrote before their own atomic operations. A
 * device's atomics order nothing. */
static bool acquires(const struct lowering *l, const struct directive *atomic)
{
    vec_each (clause, atomic->clauses)
        if (among(clause.name, "seq_cst acq_rel acquire release relaxed"))
            return !among(clause.name, "release relaxed");
    vec_each (directive, l->unit->directives) {
        const struct clause *usual = directive_clause(directive, "atomic_default_mem_order");
        if (usual)
            return !same(usual->argument, "relaxed");
    }
    return false;
}

static struct expr *lower_atomic(struct lowering *l, CXCursor code,
                                 const struct directive *directive)
{
    if (directive_clause(directive, "read"))
        refuse(l, code, "has an atomic read, so it may be waiting for another thread");
    if (directive_clause(directive, "compare"))
        refuse(l, code, "has an atomic compare");
    if (directive_clause(directive, "capture") && acquires(l, directive))
        refuse(l, code, "has an atomic capture that orders memory, which devices' atomics do not");
    if (directive_clause(directive, "write"))
        return make_write(l, code);
    return directive_clause(directive, "capture") ? make_capture(l, code)
                                                  : make_atomic(l, code, update_of(l, code));
}

/* `if (e > x) x = e;` and its like. The target is null for anything else. */
static struct update extreme_of(struct lowering *l, CXCursor code)
{
    struct update none = { .target = clang_getNullCursor() };
    cursors parts = cursor_children(l->arena, code);
    if (parts.count != 2)
        return none;
    CXCursor test = cursor_unwrapped(l->arena, parts.items[0]), body = parts.items[1];
    if (body.kind == CXCursor_CompoundStmt && cursor_children(l->arena, body).count == 1)
        body = cursor_children(l->arena, body).items[0];
    enum op op = test.kind == CXCursor_BinaryOperator ? operator_of(test) : OP_NONE;
    if (op < OP_LT || op > OP_GE || !is_assignment(body))
        return none;
    cursors sides = cursor_operands(l->arena, test), set = cursor_operands(l->arena, body);
    if (!clang_equalTypes(cursor_type(sides.items[0]), cursor_type(body)))
        return none;
    for (int side = 0; side < 2; side++)
        if (is_same_code(l, set.items[1], sides.items[side]) &&
            is_same_code(l, set.items[0], sides.items[!side]))
            return (struct update){ .target = set.items[0],
                                    .operand = set.items[1],
                                    .op = (op >= OP_GT) == (side == 0) ? OP_MAX : OP_MIN };
    return none;
}

/* Sums and extremes need no lock, provided that nothing else in the loop uses them, which is
 * checked later. */
static void lower_critical(struct lowering *l, cursors statements, struct stmt *block)
{
    for (int next = 0; next < statements.count;) {
        struct stmt *stop = lower_stop(l, statements, &next);
        if (stop) {
            append_stmt(l, block, stop);
            continue;
        }
        CXCursor code = statements.items[next++];
        if (code.kind == CXCursor_CompoundStmt) {
            lower_critical(l, cursor_children(l->arena, code), block);
            continue;
        }
        struct update update =
            code.kind == CXCursor_IfStmt ? extreme_of(l, code) : update_of(l, code);
        bool commutes =
            update.op == OP_ADD || (update.op == OP_SUB && !update.reversed) || update.op >= OP_MIN;
        struct expr *atomic = commutes ? make_atomic(l, code, update) : NULL;
        if (!atomic || !expr_is_pure(atomic->a) || !expr_is_pure(atomic->b))
            refuse(l, code, "has a critical section that does more than keep sums and extremes");
        atomic->was_critical = true;
        append_expr(l, block, atomic);
    }
}

struct stmt *lower_exclusive(struct lowering *l, CXCursor cursor)
{
    const struct directive *atomic = directive_over(l, cursor, "atomic");
    if (!atomic && !directive_over(l, cursor, "critical"))
        return NULL;
    struct stmt *block = make_block(l, place_of(l, cursor));
    if (atomic)
        append_expr(l, block, lower_atomic(l, cursor, atomic));
    else
        lower_critical(l, (cursors){ &cursor, 1 }, block);
    return block;
}
