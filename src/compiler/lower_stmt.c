/* Lowering statements. */
#include "compiler/lowering.h"
#include "compiler/query.h"

static struct stmt *make_stmt(struct lowering *l, enum stmt_kind kind, struct place place)
{
    return NEW(l->arena, struct stmt, .kind = kind, .place = place);
}

struct stmt *make_block(struct lowering *l, struct place place)
{
    return make_stmt(l, STMT_BLOCK, place);
}

void append_stmt(struct lowering *l, struct stmt *block, struct stmt *stmt)
{
    vec_push(l->arena, &block->children, stmt);
}

void append_expr(struct lowering *l, struct stmt *block, struct expr *expr)
{
    append_stmt(l, block,
                NEW(l->arena, struct stmt, .kind = STMT_EXPR, .place = expr->place, .expr = expr));
}

void append_declaration(struct lowering *l, struct stmt *block, struct var *var, bool zeroed)
{
    append_stmt(l, block,
                NEW(l->arena, struct stmt, .kind = STMT_DECLARE, .place = var->place, .var = var,
                    .zeroed = zeroed));
}

static bool is_constant_table(CXCursor declaration)
{
    CXType type = cursor_type(declaration);
    while (!clang_isConstQualifiedType(type) && type.kind == CXType_ConstantArray)
        type = clang_getArrayElementType(type);
    return clang_isConstQualifiedType(type);
}

static void lower_declaration(struct lowering *l, CXCursor declaration, struct stmt *block)
{
    if (declaration.kind != CXCursor_VarDecl || clang_Cursor_hasVarDeclExternalStorage(declaration))
        return;
    bool is_static = clang_Cursor_hasVarDeclGlobalStorage(declaration);
    if (is_static && !is_constant_table(declaration))
        refuse(l, declaration, "has the static variable '%s', which all iterations share",
               cursor_name(l->arena, declaration));
    cursors parts = cursor_children(l->arena, declaration);
    vec_each (part, parts)
        if (clang_isAttribute(part.kind) &&
            strstr(source_code(l->parse->source, cursor_extent(part)), "cleanup"))
            refuse(l, declaration, "has a variable with a cleanup function");

    struct var *var = declare_var(l, declaration, block);
    CXCursor initialiser = clang_Cursor_getVarDeclInitializer(declaration);
    append_declaration(l, block, var, is_static || initialiser.kind == CXCursor_InitListExpr);
    if (clang_Cursor_isNull(initialiser))
        return;
    exprs assignments = lower_initialiser(l, make_var(l, var, var->place), initialiser);
    vec_each (assignment, assignments)
        append_expr(l, block, assignment);
}

static void lower_into(struct lowering *l, CXCursor cursor, struct stmt *block, bool in_switch)
{
    bool is_case = cursor.kind == CXCursor_CaseStmt;
    if (cursor.kind == CXCursor_DeclStmt) {
        cursors declarations = cursor_children(l->arena, cursor);
        vec_each (declaration, declarations)
            lower_declaration(l, declaration, block);
    } else if (in_switch && (is_case || cursor.kind == CXCursor_DefaultStmt)) {
        cursors parts = cursor_children(l->arena, cursor);
        if (parts.count != 1 + is_case)
            refuse(l, cursor, "uses a range of cases");
        struct stmt *label = make_stmt(l, STMT_CASE, place_of(l, cursor));
        label->expr = is_case ? lower_expr(l, parts.items[0]) : NULL;
        append_stmt(l, block, label);
        lower_into(l, parts.items[is_case], block, true);
    } else {
        struct stmt *stmt = lower_stmt(l, cursor);
        if (stmt->kind != STMT_BLOCK || stmt->children.count)
            append_stmt(l, block, stmt);
    }
}

/* libclang drops statements that use a declaration it could not read, without a word. */
static void require_no_code(struct lowering *l, CXCursor where, size_t start, size_t end)
{
    const struct source *source = l->parse->source;
    if (end > source->length) /* a helper */
        return;
    for (start = source_skip_space(source, start); start < end;
         start = source_skip_space(source, start + 1))
        if (source->plain[start] != ';')
            refuse(l, where, "has a statement that libclang cannot read, on line %d",
                   source_place(source, start).line);
}

static struct stmt *lower_block(struct lowering *l, CXCursor cursor, bool in_switch)
{
    struct stmt *block = make_block(l, place_of(l, cursor));
    cursors children = cursor_children(l->arena, cursor);
    size_t read = cursor_extent(cursor).start + 1;
    for (int next = 0; next < children.count; read = cursor_extent(children.items[next - 1]).end) {
        require_no_code(l, cursor, read, cursor_extent(children.items[next]).start);
        struct stmt *stop = lower_stop(l, children, &next);
        if (stop)
            append_stmt(l, block, stop);
        else
            lower_into(l, children.items[next++], block, in_switch);
    }
    require_no_code(l, cursor, read, cursor_extent(cursor).end - 1);
    return block;
}

struct expr *lower_statement_expr(struct lowering *l, CXCursor cursor)
{
    CXCursor block = cursor_children(l->arena, cursor).items[0];
    cursors parts = cursor_children(l->arena, block);
    vec_each (part, parts)
        if (part.kind != CXCursor_DeclStmt && part.kind != CXCursor_NullStmt &&
            !clang_isExpression(part.kind))
            refuse(l, cursor, "uses the value of a statement expression with control flow");
    struct expr *chain = NULL;
    stmts steps = lower_block(l, block, false)->children;
    vec_each (step, steps) {
        if (step->kind != STMT_DECLARE && step->kind != STMT_EXPR)
            refuse(l, cursor, "uses the value of a statement expression with control flow");
        if (step->zeroed)
            refuse(l, cursor, "has an initialiser in braces within a statement expression");
        if (step->kind == STMT_DECLARE) {
            append_stmt(l, l->frame->temporaries, step);
            continue;
        }
        struct expr *value = decayed(l, step->expr);
        chain = chain ? make_binary(l, OP_COMMA, chain, value) : value;
    }
    return convert(l, chain ? chain : make_int(l, TYPE_OF_INT, 0, place_of(l, cursor)),
                   lower_usable_type(l, cursor, cursor_type(cursor)));
}

static struct stmt *lower_for(struct lowering *l, CXCursor cursor)
{
    struct for_parts parts = for_parts_of(l->parse, cursor);
    struct stmt *scope = make_block(l, place_of(l, cursor));
    struct stmt *loop = make_stmt(l, STMT_LOOP, scope->place);
    vec_each (collapsed, l->collapsed_loops)
        loop->collapsed |= cursor_offset(collapsed) == cursor_offset(cursor);
    const struct directive *simd = directive_over(l, cursor, "simd");
    long simd_levels = simd ? directive_depth(simd) : l->simd_levels;
    l->simd_levels = 0; /* the header's callees may have loops */
    if (!clang_Cursor_isNull(parts.start))
        lower_into(l, parts.start, scope, false);
    int count = scope->children.count;
    if (count && scope->children.items[count - 1]->kind == STMT_EXPR)
        loop->start = scope->children.items[--scope->children.count]->expr;
    if (!clang_Cursor_isNull(parts.test))
        loop->expr = loop->collapsed || simd_levels > 0 ? lower_counted_test(l, cursor, parts.test)
                                                        : lower_condition(l, parts.test);
    loop->step = clang_Cursor_isNull(parts.step) ? NULL : lower_expr(l, parts.step);
    bool open = !loop->step || !loop->expr;
    l->open_loops += open;
    l->simd_levels = MAX(simd_levels - 1, 0);
    loop->body = lower_stmt(l, parts.body);
    l->open_loops -= open;
    if (scope->children.count == 0)
        return loop;
    append_stmt(l, scope, loop);
    return scope;
}

static struct stmt *lower_branch(struct lowering *l, CXCursor cursor)
{
    struct branch around = l->branch, own = { .unit = l->unit, .offset = cursor_offset(cursor) };
    vec_each (known, l->dormant)
        if (known.unit == own.unit && known.offset == own.offset)
            return NEW(l->arena, struct stmt, .kind = STMT_DORMANT, .place = place_of(l, cursor),
                       .refusal = &l->dormant.items[known_at].refusal);
    /* A switch can jump past the test. */
    if (!code_has_word(l->unit, cursor, "case") && !code_has_word(l->unit, cursor, "default"))
        l->branch = own;
    struct stmt *stmt = lower_stmt(l, cursor);
    l->branch = around;
    return stmt;
}

static struct stmt *lower_control(struct lowering *l, enum stmt_kind kind, CXCursor cursor)
{
    cursors parts = cursor_children(l->arena, cursor);
    struct stmt *stmt = make_stmt(l, kind, place_of(l, cursor));
    CXCursor test = parts.items[kind == STMT_DO], body = parts.items[kind != STMT_DO];
    bool open = kind == STMT_LOOP || kind == STMT_DO;
    l->open_loops += open;
    stmt->expr = lower_condition(l, test);
    if (kind == STMT_SWITCH && body.kind != CXCursor_CompoundStmt)
        refuse(l, cursor, "has a switch without braces");
    stmt->body = kind == STMT_SWITCH ? lower_block(l, body, true)
                 : kind == STMT_IF   ? lower_branch(l, body)
                                     : lower_stmt(l, body);
    stmt->other = parts.count > 2 ? lower_branch(l, parts.items[2]) : NULL;
    l->open_loops -= open;
    return stmt;
}

static struct stmt *lower_return(struct lowering *l, CXCursor cursor)
{
    struct stmt *stmt = make_stmt(l, STMT_RETURN, place_of(l, cursor));
    cursors operands = cursor_operands(l->arena, cursor);
    const struct function *function = l->frame->function;
    if (!function || (operands.count == 0 && function->returns->kind != TYPE_VOID))
        refuse(l, cursor, "returns without a value");
    if (operands.count)
        stmt->expr = convert(l, lower_expr(l, operands.items[0]), function->returns);
    return stmt;
}

/* An expression without a value may hold statements, as that of assert() does. */
static struct stmt *lower_discarded(struct lowering *l, CXCursor cursor)
{
    struct place place = place_of(l, cursor);
    CXCursor inner = cursor_unwrapped(l->arena, cursor);
    cursors parts = cursor_children(l->arena, inner);
    struct stmt *stop = lower_stop(l, (cursors){ &cursor, 1 }, &(int){ 0 });
    if (stop)
        return stop;
    if (cursor_type(inner).kind == CXType_Void) {
        if (inner.kind == CXCursor_StmtExpr ||
            clang_getCursorUnaryOperatorKind(inner) == CXUnaryOperator_Extension)
            return lower_stmt(l, parts.items[0]);
        if (inner.kind == CXCursor_ConditionalOperator)
            return lower_control(l, STMT_IF, inner);
        if (inner.kind == CXCursor_BinaryOperator) { /* a comma */
            struct stmt *both = make_block(l, place);
            vec_each (part, parts)
                append_stmt(l, both, lower_stmt(l, part));
            return both;
        }
    }
    return NEW(l->arena, struct stmt, .kind = STMT_EXPR, .place = place,
               .expr = lower_expr(l, cursor));
}

struct stmt *lower_stmt(struct lowering *l, CXCursor cursor)
{
    struct place place = place_of(l, cursor);
    struct stmt *exclusive = lower_exclusive(l, cursor);
    if (exclusive)
        return exclusive;
    if (clang_isExpression(cursor.kind))
        return lower_discarded(l, cursor);
    switch (cursor.kind) {
    case CXCursor_CompoundStmt:
        return lower_block(l, cursor, false);
    case CXCursor_IfStmt:
        return lower_control(l, STMT_IF, cursor);
    case CXCursor_WhileStmt:
        return lower_control(l, STMT_LOOP, cursor);
    case CXCursor_DoStmt:
        return lower_control(l, STMT_DO, cursor);
    case CXCursor_SwitchStmt:
        return lower_control(l, STMT_SWITCH, cursor);
    case CXCursor_ForStmt:
        return lower_for(l, cursor);
    case CXCursor_BreakStmt:
        return make_stmt(l, STMT_BREAK, place);
    case CXCursor_ContinueStmt:
        return make_stmt(l, STMT_CONTINUE, place);
    case CXCursor_ReturnStmt:
        return lower_return(l, cursor);
    case CXCursor_NullStmt:
        require_no_code(l, cursor, cursor_offset(cursor), cursor_offset(cursor) + 1);
        return make_block(l, place);
    case CXCursor_UnexposedStmt: /* a statement with attributes */
    case CXCursor_LabelStmt: {
        cursors parts = cursor_children(l->arena, cursor);
        if (parts.count == 1)
            return lower_stmt(l, parts.items[0]);
        break;
    }
    case CXCursor_GotoStmt:
    case CXCursor_IndirectGotoStmt:
        refuse(l, cursor, "uses goto");
    case CXCursor_GCCAsmStmt:
        refuse(l, cursor, "uses inline assembly");
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        refuse(l, cursor, "has a case label inside a nested statement");
    default:
        break;
    }
    refuse(l, cursor, "uses a kind of statement that hetmap does not translate");
}
