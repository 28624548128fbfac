/* Splitting a `#pragma omp` line into its name and clauses. */
#include "compiler/directive.h"

#include <ctype.h>
#include <stdlib.h>

static const char name_words[] =
    "parallel for simd loop sections section single master masked task taskloop taskgroup "
    "taskwait taskyield target teams distribute barrier flush atomic declare end scope scan";

static const char *trimmed(struct arena *arena, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return arena_copy(arena, start, (size_t)(end - start));
}

/* The first `stop` outside brackets, or `end`. */
static const char *find_outside(const char *at, const char *end, char stop)
{
    for (int depth = 0; at < end && (depth > 0 || *at != stop); at++)
        depth += *at == '(' || *at == '[' ? 1 : *at == ')' || *at == ']' ? -1 : 0;
    return at;
}

static void read_argument(const struct source *source, struct clause *clause, const char *start,
                          const char *end)
{
    struct arena *arena = source->arena;
    const char *colon = find_outside(start, end, ':');
    if (colon < end && find_outside(start, colon, '?') == colon) {
        clause->modifier = trimmed(arena, start, colon);
        start = colon + 1;
    }
    clause->argument = trimmed(arena, start, end);
    clause->extent =
        (struct extent){ (size_t)(start - source->text), (size_t)(end - source->text) };
    for (const char *comma; start < end; start = comma + 1) {
        comma = find_outside(start, end, ',');
        vec_push(arena, &clause->items, trimmed(arena, start, comma));
    }
}

struct directive *directive_parse(const struct source *source, struct extent line)
{
    struct arena *arena = source->arena;
    struct directive *directive =
        NEW(arena, struct directive, .line = line, .place = source_place(source, line.start));
    struct text name = { .arena = arena };
    const char *at = source->text + line.start + strlen("#pragma omp");
    const char *end = source->text + line.end;
    while ((at += strspn(at, " \t,")) < end) {
        const char *word = at++;
        while (isalnum((unsigned char)*at) || *at == '_')
            at++;
        struct clause clause = { .name = trimmed(arena, word, at), .modifier = "", .argument = "" };
        bool names = !name.length || (!directive->clauses.count && among(clause.name, name_words));
        if (names)
            text_join(&name, " ", clause.name);
        at += strspn(at, " \t");
        bool bracketed = *at == '(';
        if (bracketed) {
            const char *close = find_outside(at + 1, end, ')');
            read_argument(source, &clause, at + 1, close);
            at = MIN(close + 1, end);
        }
        if (!names || bracketed)
            vec_push(arena, &directive->clauses, clause);
    }
    directive->name = text_string(&name);
    return directive;
}

static bool lists(const struct clause *clause, const char *variable)
{
    vec_each (item, clause->items)
        if (starts_with(item, variable) && strchr(" [", item[strlen(variable)]))
            return true;
    return false;
}

const struct clause *directive_lists(const struct directive *directive, const char *name,
                                     const char *variable)
{
    for (int i = 0; i < directive->clauses.count; i++) {
        const struct clause *clause = &directive->clauses.items[i];
        if (same(clause->name, name) && (!variable || lists(clause, variable)))
            return clause;
    }
    return NULL;
}

const struct clause *directive_clause(const struct directive *directive, const char *name)
{
    return directive_lists(directive, name, NULL);
}

bool directive_has_body(const struct directive *directive)
{
    if (starts_with(directive->name, "declare") || starts_with(directive->name, "end") ||
        starts_with(directive->name, "cancel") || directive_clause(directive, "depend"))
        return starts_with(directive->name, "task") && !same(directive->name, "taskwait");
    return !among(directive->name,
                  "barrier flush taskwait taskyield threadprivate requires depobj scan nothing");
}

bool directive_shares_loop(const struct directive *directive)
{
    return among("for", directive->name) || same(directive->name, "parallel loop");
}

long directive_depth(const struct directive *directive)
{
    const struct clause *collapse = directive_clause(directive, "collapse");
    long depth = 1;
    return !collapse || clause_number(collapse->argument, &depth) ? depth : 0;
}

bool clause_number(const char *argument, long *value)
{
    char *end;
    argument += strspn(argument, "( ");
    *value = strtol(argument, &end, 0);
    return end > argument && end[strspn(end, "uUlL) ")] == '\0';
}
