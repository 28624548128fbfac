/* The stub around a loop that can leave the host.
 *
 * The directive and the body stay as they are, and are the host version. Only the bounds change,
 * to variables, so that the runtime can ask for a part of the iterations. The stub takes the
 * address of none of the program's numbers, as that would make gcc's code for the loop slower. */
#include "compiler/print.h"
#include "compiler/rewrite.h"

/* Reading a larger shared array could bring it back from a device. */
enum { MOST_SEARCHED_BYTES = LARGE_BYTES - 1 };

/* In C89, as that may be the program's dialect. */
const char stub_helper_source[] =
    "static __inline__ int hm_rt_has_nan(struct hm_rt_pointer array, unsigned long width)\n"
    "{ unsigned long i;\n"
    "  for (i = 0; i < array.bytes / width; i++)\n"
    "      if (width == 4 ? __builtin_isnan(((const float *)array.address)[i])\n"
    "                     : __builtin_isnan(((const double *)array.address)[i])) return 1;\n"
    "  return 0; }\n"
    "static __inline__ int hm_rt_wraps_up(unsigned long high, unsigned long stride, "
    "unsigned long most)\n"
    "{ return stride == 0 || stride > most / 2 || high > most - stride; }\n"
    "static __inline__ int hm_rt_wraps_down(unsigned long high, unsigned long low, "
    "unsigned long stride, unsigned long most)\n"
    "{ return high >= low && (hm_rt_wraps_up(high - low, stride, most) || high % stride >= low); "
    "}\n";

struct stub {
    struct arena *arena;
    struct unit *unit;
    const struct worksharing *loop;
    const struct directive *directive;
    const struct header *header;
    const struct kernel *kernel;
    struct results results;
    bool in_team;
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
    if (s->loop->step)
        text_format(code, "    long hm_rt_step_by = %ldL;\n", s->loop->step);
    else
        text_format(code, "    long hm_rt_step_by = %s(long)(%s)(%s);\n",
                    header->subtracts ? "-" : "", signed_types[s->kernel->counter->type->size],
                    code_of(s, header->stride));

    bool up = header_counts_up(header), inclusive = header_is_inclusive(header);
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
    vec_each (clause, s->directive->clauses)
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
        return arena_format(s->arena, "(%s)%s", type, initialiser);
    const char *getter = arena_format(s->arena, "hm_rt_get_%d_%d", s->number, var->id);
    text_format(s->head, "static __inline__ %s %s(void);\n", type, getter);
    text_format(s->tail, "static __inline__ %s %s(void) { return (%s)%s; }\n", type, getter, type,
                initialiser);
    return arena_format(s->arena, "%s()", getter);
}

/* The link may add captures of its own. */
static void add_captures(struct stub *s)
{
    struct arena *arena = s->arena;
    const struct kernel *kernel = s->kernel;
    text_format(&s->code,
                "    union hm_rt_value hm_rt_values[%d];\n"
                "    struct hm_rt_pointer hm_rt_pointers[%d];\n",
                s->loop->waits ? HM_RT_MAX_VALUES : kernel->values.count + 1,
                s->loop->waits ? HM_RT_MAX_ROOTS : kernel->roots.count + 1);
    vec_each (value, kernel->values)
        text_format(
            &s->code, "    hm_rt_values[%d] = %s;\n", value_at,
            fetched(s, value, "union hm_rt_value", value_initialiser(arena, value, value->host)));
    vec_each (root, kernel->roots) {
        if (root->flags & HM_RT_REACHED)
            continue;
        const char *size = root->sized ? arena_format(arena, "sizeof %s", root->host) : "0";
        text_format(&s->code, "    hm_rt_pointers[%d] = %s;\n", root_at,
                    fetched(s, root, "struct hm_rt_pointer",
                            arena_format(arena, "{ %s%s, %s }", root->by_address ? "&" : "",
                                         root->host, size)));
    }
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
    text_format(&s->code, "    void *hm_rt_results[] = { %s0 };\n", text_string(&addresses));
    if (s->loop->waits)
        text_format(&s->code,
                    "    if (hm_rt_kernel_of_%d()->complete)\n"
                    "        hm_rt_kernel_of_%d()->complete(hm_rt_values, hm_rt_pointers, "
                    "hm_rt_results);\n",
                    s->number, s->number);
}

/* In a team, the variables that are not each thread's own are the leader's concern. */
static const char *result_copies(const struct stub *s, bool inward)
{
    struct text out = { .arena = s->arena };
    vec_each (result, s->results.all) {
        const char *own = arena_format(s->arena, "hm_rt_result_%d", result_at);
        const char *host = result.entry->host;
        if (!type_is_aggregate(result.entry->var->type))
            text_format(&out, "%s %s = %s;",
                        s->in_team && !result.entry->carried ? " if (hm_rt_launch.leads)" : "",
                        inward ? own : host, inward ? host : own);
    }
    return text_string(&out);
}

/* What the directive would have done beside running the iterations. */
static const char *remaining_duties(const struct stub *s)
{
    struct text copies = { .arena = s->arena };
    bool barrier = s->in_team && !directive_clause(s->directive, "nowait");
    vec_each (result, s->results.all)
        barrier |= s->in_team && !result.entry->carried;
    vec_each (clause, s->directive->clauses)
        if (same(clause.name, "copyin"))
            text_format(&copies, " copyin(%s)", clause.argument);
    if (copies.length)
        return arena_format(
            s->arena, "\n#pragma omp parallel%s%s\n{ __asm__(\"\"); }", copies.data,
            directive_clause(s->directive, "num_threads") ? " num_threads(hm_rt_threads)" : "");
    return barrier ? "\n#pragma omp barrier\n" : "";
}

/* The counter's value at an iteration. */
static const char *counter_at(const struct stub *s, const char *iteration)
{
    return arena_format(s->arena, "%shm_rt_first + %s(%s) * hm_rt_step_by",
                        counts_pointers(s) ? "" : "(unsigned long)",
                        counts_pointers(s) ? "" : "(unsigned long)", iteration);
}

/* gcc counts the trips in the counter's own type. Where that overflows, only gcc knows what
 * happens. It also moves an inclusive bound by one, which wraps at the end of an unsigned type. */
static const char *overflow_test(const struct stub *s)
{
    const struct type *type = s->kernel->counter->type;
    struct text test = { .arena = s->arena };
    if (type->size < 8)
        text_format(&test, " || (hm_rt_trips + 1) * hm_rt_stride > %ldL",
                    1L << (8 * type->size - type->is_signed));
    if (type->kind == TYPE_INT && !type->is_signed && header_is_inclusive(s->header))
        text_format(&test, " || hm_rt_bound == (__typeof__(hm_rt_bound))%d",
                    header_counts_up(s->header) ? -1 : 0);
    vec_each (wraps, s->loop->wrap_tests)
        text_format(&test, " || (hm_rt_trips && %s)", wraps);
    return text_string(&test);
}

/* What a loop that waits for the link does with a thread's own variables is not yet known. */
static bool may_be_real_extreme(const struct stub *s, const struct type *type, int operation,
                                bool own)
{
    return type->kind == TYPE_FLOAT &&
           (operation == HM_RT_MIN || operation == HM_RT_MAX || (own && s->loop->waits));
}

/* Whether an extreme that starts as NaN stays so depends on the order of operands: in the body,
 * and in gcc's merging of the threads' copies, where it changes with the optimisation level. */
static const char *nan_test(const struct stub *s)
{
    struct text test = { .arena = s->arena };
    vec_each (entry, s->kernel->privates)
        if (may_be_real_extreme(s, entry->var->type, entry->reduction, entry->carried))
            text_format(&test, " || __builtin_isnan(%s)", entry->host);
    vec_each (root, s->kernel->roots) {
        const struct type *type = type_innermost(root->type->target);
        bool own = root->flags & HM_RT_PARTIAL;
        if (!root->sized || !may_be_real_extreme(s, type, root->reduction, own))
            continue;
        text_add(&test, " || ");
        if (!own)
            text_format(&test, "hm_rt_pointers[%d].bytes <= %d && ", root_at, MOST_SEARCHED_BYTES);
        text_format(&test, "hm_rt_has_nan(hm_rt_pointers[%d], %ld)", root_at, type->size);
    }
    return text_string(&test);
}

static void add_steps(struct stub *s)
{
    bool inclusive = header_is_inclusive(s->header);
    text_format(
        &s->code,
        "    struct hm_rt_launch hm_rt_launch = { hm_rt_kernel_of_%d(), hm_rt_values, "
        "hm_rt_pointers, hm_rt_results, hm_rt_trips, hm_rt_threads, !hm_rt_if%s%s, "
        ".to = hm_rt_trips, .finished = 1 };\n"
        "    do {\n"
        "       %s\n"
        "        int hm_rt_next = hm_rt_step ? hm_rt_step(&hm_rt_launch) : HM_RT_RUN_HOST;\n"
        "        if (hm_rt_next == HM_RT_TAKE_RESULTS) {%s%s }\n"
        "        if (hm_rt_next == HM_RT_STEP_AGAIN) continue;\n"
        "        if (hm_rt_next != HM_RT_RUN_HOST) break;\n"
        "        __typeof__(hm_rt_first) hm_rt_from = %s;\n"
        "        __typeof__(hm_rt_first) hm_rt_to = hm_rt_launch.to == hm_rt_trips ? hm_rt_bound : "
        "(__typeof__(hm_rt_first))(%s);\n",
        s->number, overflow_test(s), nan_test(s), result_copies(s, true), result_copies(s, false),
        remaining_duties(s), counter_at(s, "hm_rt_launch.from"),
        counter_at(s, inclusive ? "hm_rt_launch.to - 1" : "hm_rt_launch.to"));
}

/* Debuggers and profilers see all of the stub as the directive's line. */
static const char *on_directive_line(const struct stub *s, const char *code)
{
    struct text out = { .arena = s->arena };
    const char *marker = source_marker(s->unit->source, s->directive->line.start);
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
    const struct site *site = s->loop->site;
    const struct header *header = s->header;
    /* A function, unlike a variable, may be named inside a region with default(none). */
    text_format(s->head,
                "static __inline__ struct hm_rt_kernel *hm_rt_kernel_of_%d(void)\n"
                "{ return &hm_rt_kernel_%d; }\n",
                s->number, s->number);
    text_add(&s->code, "{\n");
    vec_each (check, s->loop->layout_checks)
        text_format(&s->code,
                    "    _Static_assert(%s, \"libclang and gcc disagree on a layout\");\n", check);
    add_bounds(s);
    hoist_clause(s, "if", "hm_rt_if", "!!", "1");
    hoist_clause(s, "num_threads", "hm_rt_threads", "", "0");
    add_captures(s);
    add_results(s);
    add_steps(s);

    source_insert(source, s->directive->line.start, on_directive_line(s, s->code.data));
    if (!s->in_team) /* else they are private already */
        source_insert(source, s->directive->line.end,
                      s->loop->step ? " firstprivate(hm_rt_from, hm_rt_to)"
                                    : " firstprivate(hm_rt_from, hm_rt_to, hm_rt_stride)");
    source_replace(source, cursor_extent(header->first), "hm_rt_from");
    source_replace(
        source, cursor_extent(header->parts.test),
        arena_format(s->arena, "%s %s hm_rt_to", header->name, operator_text(header->test)));
    if (!s->loop->step)
        source_replace(source, cursor_extent(header->parts.step),
                       arena_format(s->arena, "%s %c= hm_rt_stride", header->name,
                                    header_counts_up(header) ? '+' : '-'));
    source_insert(source, statement_end(s->unit->parse, site->statement),
                  " } while (!hm_rt_launch.finished); }");
}

void stub_splice(const struct verdict *loop, int number, struct text *head, struct text *tail)
{
    struct stub s = { .arena = loop->unit->arena,
                      .unit = loop->unit,
                      .loop = &loop->loop,
                      .directive = loop->loop.site->directive,
                      .header = &loop->loop.header,
                      .kernel = loop->kernel,
                      .results = results_of(loop->kernel),
                      .in_team = worksharing_is_in_team(&loop->loop),
                      .number = number,
                      .code = { .arena = loop->unit->arena },
                      .head = head,
                      .tail = tail };
    splice(&s);
}
