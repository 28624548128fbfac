/* The stub around a loop that can leave the host, and the descriptor that it hands the runtime.
 *
 * The directive and the body stay as they are, and are the host version. Only the bounds change,
 * to variables, so that the runtime can ask for a part of the iterations. The stub takes the
 * address of none of the program's numbers, as that would make gcc's code for the loop slower. */
#include "compiler/print.h"
#include "compiler/unit.h"

struct stub {
    struct arena *arena;
    struct unit *unit;
    const struct verdict *loop;
    const struct header *header;
    const struct kernel *kernel;
    struct results results;
    int number;
    struct text code;
    struct text *head, *tail;
};

static const char *code_of(const struct stub *s, CXCursor cursor)
{
    return source_code(s->unit->source, cursor_extent(cursor));
}

static bool counts_pointers(const struct stub *s)
{
    return s->kernel->counter->type->kind == TYPE_POINTER;
}

/* Each expression of the header is evaluated once, in the counter's type, as gcc does it. */
static void add_bounds(struct stub *s)
{
    const struct header *header = s->header;
    struct text *code = &s->code;
    if (header->declared)
        text_format(code, "    __auto_type hm_rt_first = __extension__({ %s %s; });\n",
                    code_of(s, header->parts.start), header->name);
    else
        text_format(code, "    __auto_type hm_rt_first = (__typeof__(%s))(%s);\n", header->name,
                    code_of(s, header->first));
    text_format(code, "    __auto_type hm_rt_bound = (__typeof__(hm_rt_first))(%s);\n",
                code_of(s, header->bound));
    static const char *const signed_types[] = {
        [1] = "signed char", [2] = "short", [4] = "int", [8] = "long"
    };
    if (s->loop->site.step)
        text_format(code, "    long hm_rt_step_by = %ldL;\n", s->loop->site.step);
    else
        text_format(code, "    long hm_rt_step_by = %s(long)(%s)(%s);\n",
                    header->subtracts ? "-" : "", signed_types[s->kernel->counter->type->size],
                    code_of(s, header->stride));

    bool up = header_counts_up(header), inclusive = header->test == OP_LE || header->test == OP_GE;
    const char *cast = counts_pointers(s) ? "" : "(unsigned long)";
    text_format(code, "    long hm_rt_stride = %shm_rt_step_by;\n", up ? "" : "-");
    text_format(code,
                "    long hm_rt_trips = hm_rt_stride > 0 && hm_rt_first %s hm_rt_bound ? "
                "(%shm_rt_%s - %shm_rt_%s - %d) / hm_rt_stride + 1 : 0;\n",
                operator_text(header->test), cast, up ? "bound" : "first", cast,
                up ? "first" : "bound", !inclusive);
}

/* Evaluates a clause's argument once, into `variable`, which the directive then names. */
static void hoist_clause(struct stub *s, const char *name, const char *variable, const char *prefix,
                         const char *absent)
{
    const char *value = absent;
    vec_each (clause, s->loop->site.directive->clauses)
        if (same(clause.name, name) && !same(clause.modifier, "simd")) {
            value = clause.argument;
            source_replace(s->unit->source, clause.extent, variable);
        }
    text_format(&s->code, "    int %s = %s(%s);\n", variable, prefix, value);
}

/* `initialiser` as it stands, or through a function at the end of the file if it is distant. */
static const char *fetched(struct stub *s, const struct var *var, const char *type,
                           const char *initialiser)
{
    if (!var->distant)
        return initialiser;
    const char *getter = arena_format(s->arena, "hm_rt_get_%d_%d", s->number, var->id);
    text_format(s->head, "static __inline__ %s %s(void);\n", type, getter);
    text_format(s->tail, "static __inline__ %s %s(void) { return (%s)%s; }\n", type, getter, type,
                initialiser);
    return arena_format(s->arena, "%s()", getter);
}

static void add_captures(struct stub *s)
{
    struct arena *arena = s->arena;
    text_add(&s->code, "    const union hm_rt_value hm_rt_values[] = { ");
    vec_each (value, s->kernel->values) {
        int member = value->type->kind == TYPE_FLOAT ? type_layout(arena, value->type)[0] : 'i';
        text_format(&s->code, "%s, ",
                    fetched(s, value, "union hm_rt_value",
                            arena_format(arena, "{ .%c = %s }", member, value->host)));
    }
    text_add(&s->code, "};\n    const struct hm_rt_pointer hm_rt_pointers[] = { ");
    vec_each (root, s->kernel->roots) {
        const char *size = root->sized ? arena_format(arena, "sizeof %s", root->host) : "0";
        text_format(&s->code, "%s, ",
                    fetched(s, root, "struct hm_rt_pointer",
                            arena_format(arena, "{ %s%s, %s }", root->by_address ? "&" : "",
                                         root->host, size)));
    }
    text_add(&s->code, "};\n");
}

static void add_results(struct stub *s)
{
    struct text addresses = { .arena = s->arena };
    vec_each (result, s->results.all) {
        const char *host = result.entry->host;
        if (type_is_aggregate(result.entry->var->type)) {
            text_format(&addresses, "&%s, ", host);
            continue;
        }
        text_format(&s->code, "    __typeof__(%s) hm_rt_result_%d;\n", host, result_at);
        text_format(&addresses, "&hm_rt_result_%d, ", result_at);
    }
    text_format(&s->code, "    void *const hm_rt_results[] = { %s};\n", text_string(&addresses));
}

static const char *result_copies(const struct stub *s, bool inward)
{
    struct text out = { .arena = s->arena };
    vec_each (result, s->results.all) {
        const char *own = arena_format(s->arena, "hm_rt_result_%d", result_at);
        const char *host = result.entry->host;
        if (!type_is_aggregate(result.entry->var->type))
            text_format(&out, " %s = %s;", inward ? own : host, inward ? host : own);
    }
    return text_string(&out);
}

/* The counter's value at an iteration. */
static const char *counter_at(const struct stub *s, const char *iteration)
{
    return arena_format(s->arena, "%shm_rt_first + %s(%s) * hm_rt_step_by",
                        counts_pointers(s) ? "" : "(unsigned long)",
                        counts_pointers(s) ? "" : "(unsigned long)", iteration);
}

/* gcc counts the trips in the counter's own type. Where that overflows, only gcc knows what
 * happens. */
static const char *overflow_test(const struct stub *s)
{
    const struct type *type = s->kernel->counter->type;
    if (type->size == 8)
        return "";
    return arena_format(s->arena, " || (hm_rt_trips + 1) * hm_rt_stride > %ldL",
                        1L << (8 * type->size - type->is_signed));
}

static void add_steps(struct stub *s)
{
    bool inclusive = s->header->test == OP_LE || s->header->test == OP_GE;
    text_format(
        &s->code,
        "    struct hm_rt_launch hm_rt_launch = { &hm_rt_kernel_%d, hm_rt_values, hm_rt_pointers, "
        "hm_rt_results, hm_rt_trips, hm_rt_threads, !hm_rt_if%s, .to = hm_rt_trips, .finished = 1 "
        "};\n"
        "    do {\n"
        "       %s\n"
        "        int hm_rt_next = hm_rt_step ? hm_rt_step(&hm_rt_launch) : HM_RT_RUN_HOST;\n"
        "        if (hm_rt_next == HM_RT_TAKE_RESULTS) {%s }\n"
        "        if (hm_rt_next != HM_RT_RUN_HOST) break;\n"
        "        __typeof__(hm_rt_first) hm_rt_from = %s;\n"
        "        __typeof__(hm_rt_first) hm_rt_to = hm_rt_launch.to == hm_rt_trips ? hm_rt_bound : "
        "(__typeof__(hm_rt_first))(%s);\n",
        s->number, overflow_test(s), result_copies(s, true), result_copies(s, false),
        counter_at(s, "hm_rt_launch.from"),
        counter_at(s, inclusive ? "hm_rt_launch.to - 1" : "hm_rt_launch.to"));
}

/* Debuggers and profilers see all of the stub as the directive's line. */
static const char *on_directive_line(const struct stub *s, const char *code)
{
    struct text out = { .arena = s->arena };
    const char *marker = source_marker(s->unit->source, s->loop->site.directive->line.start);
    for (size_t length; *code; code += length + 1) {
        length = strcspn(code, "\n");
        text_add(&out, marker);
        text_append(&out, code, length);
    }
    return out.data;
}

static void splice(struct stub *s)
{
    struct source *source = s->unit->source;
    const struct site *site = &s->loop->site;
    const struct header *header = s->header;
    text_add(&s->code, "{\n");
    vec_each (check, site->layout_checks)
        text_format(&s->code,
                    "    _Static_assert(%s, \"libclang and gcc disagree on a layout\");\n", check);
    add_bounds(s);
    hoist_clause(s, "if", "hm_rt_if", "!!", "1");
    hoist_clause(s, "num_threads", "hm_rt_threads", "", "0");
    add_captures(s);
    add_results(s);
    add_steps(s);

    source_insert(source, site->directive->line.start, on_directive_line(s, s->code.data));
    source_insert(source, site->directive->line.end,
                  site->step ? " firstprivate(hm_rt_from, hm_rt_to)"
                             : " firstprivate(hm_rt_from, hm_rt_to, hm_rt_stride)");
    source_replace(source, cursor_extent(header->first), "hm_rt_from");
    source_replace(
        source, cursor_extent(header->parts.test),
        arena_format(s->arena, "%s %s hm_rt_to", header->name, operator_text(header->test)));
    if (!site->step)
        source_replace(source, cursor_extent(header->parts.step),
                       arena_format(s->arena, "%s %c= hm_rt_stride", header->name,
                                    header_counts_up(header) ? '+' : '-'));
    source_insert(source, statement_end(s->unit->parse, site->statement),
                  " } while (!hm_rt_launch.finished); }");
}

static void add_source(struct stub *s, const char *program)
{
    for (size_t length; *program; program += length) {
        length = strcspn(program, "\n") + 1;
        text_format(s->tail, "        %s\n",
                    quote_c(s->arena, arena_copy(s->arena, program, length)));
    }
    text_add(s->tail, "        ,\n");
}

static void add_tables(struct stub *s)
{
    struct arena *arena = s->arena;
    text_format(s->tail, "static const struct hm_rt_root hm_rt_roots_%d[] = {\n", s->number);
    vec_each (root, s->kernel->roots)
        text_format(s->tail, "    { %s, %s, %d, %ld },\n", quote_c(arena, root->name),
                    quote_c(arena, type_layout(arena, type_innermost(root->type->target))),
                    root->flags, MAX(root->alignment, 1));
    text_format(s->tail, "};\nstatic const struct hm_rt_result hm_rt_results_%d[] = {\n",
                s->number);
    vec_each (result, s->results.all)
        text_format(s->tail, "    { %s, %s, %d, %ld, %ld },\n", quote_c(arena, result.entry->host),
                    quote_c(arena, type_layout(arena, result.entry->var->type)),
                    result.entry->reduction, result.entry->var->type->size, result.offset);
    text_add(s->tail, "};\n");
}

/* Comments, layout and the rest of the file make no difference to it. */
static uint64_t identity_of(const struct stub *s, const char *program)
{
    struct text content = { .arena = s->arena };
    text_add(&content, s->unit->host.tuning);
    for (size_t length; *program; program += length) {
        length = strcspn(program, "\n") + 1;
        if (length > 1 && !starts_with(program, "#line "))
            text_append(&content, program, length);
    }
    return hash_bytes(content.data, content.length);
}

static void describe(struct stub *s)
{
    const struct kernel *kernel = s->kernel;
    const struct verdict *loop = s->loop;
    bool fuses = s->unit->host.fuses;
    int flags = (kernel->divisible ? HM_RT_DIVISIBLE : 0) | (fuses ? HM_RT_FUSES : 0);
    vec_each (inner, loop->nest->loops)
        flags |= (inner->counter ? 0 : HM_RT_WORK_GUESSED) |
                 (inner->stmt && inner->stmt->collapsed ? HM_RT_COLLAPSED : 0);
    struct text layout = { .arena = s->arena };
    vec_each (value, kernel->values)
        text_add(&layout, type_layout(s->arena, value->type));

    text_format(s->head, "static struct hm_rt_kernel hm_rt_kernel_%d;\n", s->number);
    const char *shape = arena_format(s->arena, "hm_rt_shape_%d", s->number);
    text_add(s->tail, print_shape(kernel, loop->nest, loop->spread, shape));
    add_tables(s);
    text_format(s->tail, "static struct hm_rt_kernel hm_rt_kernel_%d = { 0, %s, %s, {\n", s->number,
                quote_c(s->arena, loop->name), shape);
    const char *plain = "";
    for (int dialect = 0; dialect < HM_RT_DIALECTS; dialect++) {
        text_add(s->tail, "    {\n");
        add_source(s, plain = print_kernel(kernel, NULL, dialect, fuses));
        add_source(s, print_kernel(kernel, loop->spread, dialect, fuses));
        text_add(s->tail, "    },\n");
    }
    text_format(s->tail,
                "    }, %s, hm_rt_roots_%d, hm_rt_results_%d, %d, %d, %ld, %ld, %d, %luUL };\n",
                quote_c(s->arena, text_string(&layout)), s->number, s->number, kernel->roots.count,
                s->results.all.count, s->results.last_bytes, s->results.row_bytes, flags,
                identity_of(s, plain));
}

void stub_splice(struct unit *unit, const struct verdict *loop, int number, struct text *head,
                 struct text *tail)
{
    struct stub s = { .arena = unit->arena,
                      .unit = unit,
                      .loop = loop,
                      .header = &loop->site.header,
                      .kernel = loop->kernel,
                      .results = results_of(loop->kernel),
                      .number = number,
                      .code = { .arena = unit->arena },
                      .head = head,
                      .tail = tail };
    splice(&s);
    describe(&s);
}
