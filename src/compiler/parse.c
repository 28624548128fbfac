/* Parsing with libclang, and working round the gaps in its C API. */
#include "compiler/parse.h"

#include "compiler/builtin.h"

/* What gcc's headers use and clang lacks. */
static const char *const fixed_flags[] = {
    "-xc",
    "-undef",
    "-nostdinc",
    "-Wno-everything",
    "-ferror-limit=0",
    "-fno-spell-checking",
    "-fbracket-depth=1024",
    "-D_Float32=float",
    "-D_Float64=double",
    "-D_Float32x=double",
    "-D_Float64x=long double",
    "-D_Float128=long double",
    "-D__malloc__(...)=__malloc__",
};

static const char *take_string(struct arena *arena, CXString string)
{
    const char *chars = clang_getCString(string);
    const char *copy = arena_format(arena, "%s", chars ? chars : "");
    clang_disposeString(string);
    return copy;
}

static size_t offset_of(CXSourceLocation location)
{
    unsigned offset;
    clang_getExpansionLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

static void collect_errors(struct parse *parse)
{
    unsigned count = clang_getNumDiagnostics(parse->unit);
    for (unsigned i = 0; i < count; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(parse->unit, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
            struct parse_error error = {
                .offset = offset_of(clang_getDiagnosticLocation(diagnostic)),
                .message = take_string(parse->arena, clang_getDiagnosticSpelling(diagnostic)),
            };
            vec_push(parse->arena, &parse->errors, error);
        }
        clang_disposeDiagnostic(diagnostic);
    }
}

struct parse *parse_open(struct source *source, const struct host *host, struct error *error)
{
    struct arena *arena = source->arena;
    strings flags = { 0 };
    for (size_t i = 0; i < COUNT_OF(fixed_flags); i++)
        vec_push(arena, &flags, fixed_flags[i]);
    vec_each (flag, host->parser_flags)
        vec_push(arena, &flags, flag);

    char *text = arena_format(arena, "%s\n%s%s", source->plain, builtin_helper_source,
                              builtin_complex_source);
    struct CXUnsavedFile file = { .Filename = "unit.c", .Contents = text, .Length = strlen(text) };
    struct parse *parse = NEW(arena, struct parse, .arena = arena, .source = source,
                              .with_helpers = { .plain = text, .length = file.Length },
                              .index = clang_createIndex(0, 0));
    if (clang_parseTranslationUnit2(parse->index, file.Filename, flags.items, flags.count, &file, 1,
                                    CXTranslationUnit_KeepGoing, &parse->unit) != CXError_Success) {
        clang_disposeIndex(parse->index);
        fail(error, "libclang could not parse it");
        return NULL;
    }
    parse->top_level = cursor_children(arena, clang_getTranslationUnitCursor(parse->unit));
    collect_errors(parse);
    return parse;
}

void parse_close(struct parse *parse)
{
    clang_disposeTranslationUnit(parse->unit);
    clang_disposeIndex(parse->index);
}

const struct parse_error *parse_error_in(const struct parse *parse, CXCursor cursor)
{
    struct extent extent = cursor_extent(cursor);
    vec_each (error, parse->errors)
        if (error.offset >= extent.start && error.offset < extent.end)
            return &parse->errors.items[error_at];
    return NULL;
}

struct gathering {
    struct arena *arena;
    cursors found;
    bool only_expressions;
};

static enum CXChildVisitResult gather(CXCursor child, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct gathering *gathering = data;
    if (!gathering->only_expressions || clang_isExpression(child.kind))
        vec_push(gathering->arena, &gathering->found, child);
    return CXChildVisit_Continue;
}

bool cursors_have(cursors list, CXCursor cursor)
{
    vec_each (item, list)
        if (clang_equalCursors(item, cursor))
            return true;
    return false;
}

cursors cursor_children(struct arena *arena, CXCursor cursor)
{
    struct gathering gathering = { .arena = arena };
    clang_visitChildren(cursor, gather, &gathering);
    return gathering.found;
}

cursors cursor_operands(struct arena *arena, CXCursor cursor)
{
    struct gathering gathering = { .arena = arena, .only_expressions = true };
    clang_visitChildren(cursor, gather, &gathering);
    return gathering.found;
}

const char *cursor_name(struct arena *arena, CXCursor cursor)
{
    return take_string(arena, clang_getCursorSpelling(cursor));
}

const char *cursor_symbol(struct arena *arena, CXCursor declaration)
{
    const char *symbol = take_string(arena, clang_Cursor_getMangling(declaration));
    return *symbol ? symbol : cursor_name(arena, declaration);
}

bool cursor_is_array(CXCursor declaration)
{
    return declaration.kind == CXCursor_VarDecl &&
           clang_getArrayElementType(cursor_type(declaration)).kind != CXType_Invalid;
}

bool cursor_is_loop(CXCursor statement)
{
    return statement.kind == CXCursor_ForStmt || statement.kind == CXCursor_WhileStmt ||
           statement.kind == CXCursor_DoStmt;
}

size_t cursor_offset(CXCursor cursor)
{
    return offset_of(clang_getCursorLocation(cursor));
}

struct extent cursor_extent(CXCursor cursor)
{
    CXSourceRange range = clang_getCursorExtent(cursor);
    return (struct extent){ offset_of(clang_getRangeStart(range)),
                            offset_of(clang_getRangeEnd(range)) };
}

CXType cursor_type(CXCursor cursor)
{
    return clang_getCanonicalType(clang_getCursorType(cursor));
}

const char *type_spelling(struct arena *arena, CXType type)
{
    return take_string(arena, clang_getTypeSpelling(type));
}

CXCursor cursor_wrapped(struct arena *arena, CXCursor cursor)
{
    if (cursor.kind != CXCursor_ParenExpr && cursor.kind != CXCursor_UnexposedExpr)
        return clang_getNullCursor();
    cursors inside = cursor_children(arena, cursor);
    if (inside.count != 1 || !clang_isExpression(inside.items[0].kind))
        return clang_getNullCursor();
    /* An implicit conversion has no kind of its own, but neither has it text of its own. */
    struct extent outer = cursor_extent(cursor), inner = cursor_extent(inside.items[0]);
    bool textless = outer.start == inner.start && outer.end == inner.end;
    return textless || cursor.kind == CXCursor_ParenExpr ? inside.items[0] : clang_getNullCursor();
}

CXCursor cursor_unwrapped(struct arena *arena, CXCursor cursor)
{
    for (CXCursor inner; !clang_Cursor_isNull(inner = cursor_wrapped(arena, cursor));)
        cursor = inner;
    return cursor;
}

static CXCursor entity_of(CXCursor cursor)
{
    return clang_getCanonicalCursor(
        cursor.kind == CXCursor_DeclRefExpr ? clang_getCursorReferenced(cursor) : cursor);
}

bool cursor_same_entity(CXCursor a, CXCursor b)
{
    return clang_equalCursors(entity_of(a), entity_of(b));
}

/* libclang evaluates right past side effects, so look for anything that could have one. */
static bool may_be_constant(struct arena *arena, CXCursor cursor)
{
    switch (cursor.kind) {
    case CXCursor_UnaryExpr: /* sizeof and _Alignof */
        return true;
    case CXCursor_DeclRefExpr: {
        CXCursor declaration = clang_getCursorReferenced(cursor);
        return declaration.kind == CXCursor_EnumConstantDecl ||
               (declaration.kind == CXCursor_VarDecl &&
                clang_isConstQualifiedType(cursor_type(declaration)));
    }
    case CXCursor_CallExpr:
        return among(cursor_name(arena, cursor),
                     "__builtin_inf __builtin_inff __builtin_huge_val "
                     "__builtin_huge_valf __builtin_nan __builtin_nanf");
    case CXCursor_StmtExpr:
    case CXCursor_CompoundAssignOperator:
    case CXCursor_CompoundLiteralExpr:
        return false;
    default: {
        cursors operands = cursor_operands(arena, cursor);
        vec_each (operand, operands)
            if (!may_be_constant(arena, operand))
                return false;
        return true;
    }
    }
}

static bool evaluate(struct arena *arena, CXCursor cursor, long *integer, double *real)
{
    CXEvalResult result = may_be_constant(arena, cursor) ? clang_Cursor_Evaluate(cursor) : NULL;
    if (!result)
        return false;
    bool known = clang_EvalResult_getKind(result) == (integer ? CXEval_Int : CXEval_Float);
    if (known && integer)
        *integer = clang_EvalResult_isUnsignedInt(result)
                       ? (long)clang_EvalResult_getAsUnsigned(result)
                       : (long)clang_EvalResult_getAsLongLong(result);
    else if (known && real)
        *real = clang_EvalResult_getAsDouble(result);
    clang_EvalResult_dispose(result);
    return known;
}

bool cursor_integer(struct arena *arena, CXCursor cursor, long *value)
{
    return evaluate(arena, cursor, value, NULL);
}

bool cursor_real(struct arena *arena, CXCursor cursor, double *value)
{
    return evaluate(arena, cursor, NULL, value);
}

size_t statement_end(const struct parse *parse, CXCursor statement)
{
    switch (statement.kind) {
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_IfStmt:
    case CXCursor_SwitchStmt:
    case CXCursor_LabelStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
    case CXCursor_UnexposedStmt: {
        cursors parts = cursor_children(parse->arena, statement);
        return parts.count ? statement_end(parse, parts.items[parts.count - 1])
                           : cursor_extent(statement).end;
    }
    case CXCursor_CompoundStmt:
    case CXCursor_NullStmt:
    case CXCursor_DeclStmt:
        return cursor_extent(statement).end;
    default:
        return source_skip_space(parse->source, cursor_extent(statement).end) + 1;
    }
}

struct for_parts for_parts_of(const struct parse *parse, CXCursor loop)
{
    const struct source *source = &parse->with_helpers;
    size_t open = source_find(source, cursor_extent(loop).start, "(");
    size_t first = source_find(source, MIN(open + 1, source->length), ";");
    size_t second = source_find(source, MIN(first + 1, source->length), ";");
    size_t close = source_find(source, MIN(second + 1, source->length), ")");
    CXCursor none = clang_getNullCursor();
    struct for_parts parts = { none, none, none, none };
    cursors children = cursor_children(parse->arena, loop);
    vec_each (child, children) {
        size_t at = cursor_extent(child).start;
        *(at < first    ? &parts.start
          : at < second ? &parts.test
          : at < close  ? &parts.step
                        : &parts.body) = child;
    }
    return parts;
}
