/* The output of `hetmap explain`. */
#include "compiler/explain.h"

#include "base/file.h"
#include "compiler/print.h"

struct facts {
    strings reads, writes, values, results, threads, dormant;
    const char *adjacent; /* the counter that differs between neighbouring threads */
};

static void add_name(struct arena *arena, strings *names, const char *name)
{
    if (!strings_contain(names, name))
        vec_push(arena, names, name);
}

static struct facts facts_of(struct arena *arena, const struct verdict *loop)
{
    struct facts facts = { 0 };
    vec_each (root, loop->kernel->roots) {
        if (root->flags & HM_RT_READS)
            add_name(arena, &facts.reads, root->name);
        if (root->flags & HM_RT_WRITES)
            add_name(arena, &facts.writes, root->name);
    }
    vec_each (value, loop->kernel->values)
        if (same(value->name, value->host))
            add_name(arena, &facts.values, value->name);
    vec_each (entry, loop->kernel->privates)
        if (entry->reduction || entry->last)
            add_name(arena, &facts.results, entry->host);
    vec_each (dormant, loop->nest->must_miss)
        add_name(arena, &facts.dormant, refusal_text(arena, dormant.refusal));
    for (int axis = 0; axis < loop->spread->count; axis++) {
        const char *name = loop->spread->axes[axis].items[0]->var->name;
        vec_push(arena, &facts.threads, name);
        if (loop->spread->place[axis] == 0)
            facts.adjacent = name;
    }
    return facts;
}

static const char *listed(struct arena *arena, strings names, bool quoted)
{
    struct text list = { .arena = arena };
    vec_each (name, names)
        text_join(&list, ", ", quoted ? quote_json(arena, name) : name);
    return text_string(&list);
}

static void add_row(struct text *out, const char *label, strings names)
{
    if (names.count)
        text_format(out, "    %-8s %s\n", label, listed(out->arena, names, false));
}

static void add_source_line(struct text *out, struct place place)
{
    struct text file = { .arena = out->arena };
    struct error error;
    if (place.file[0] == '<' || !file_read(place.file, &file, &error))
        return;
    const char *line = text_string(&file);
    for (int number = 1; line && number < place.line; number++)
        line = (line = strchr(line, '\n')) ? line + 1 : NULL;
    if (!line)
        return;
    line += strspn(line, " \t");
    text_format(out, "    %5d | %.*s\n", place.line, (int)MIN(strcspn(line, "\r\n"), 120), line);
}

static void explain_loop(const struct verdict *loop, struct text *out)
{
    text_add(out, loop->name);
    if (loop->function)
        text_format(out, " in %s()", loop->function);
    if (!loop->kernel) {
        struct place place = loop->refusal.place;
        text_format(out, ": %s\n    %s:%d: %s\n",
                    loop->refusal.for_want_of_a_file
                        ? "stays on the host unless another file is linked in; name that one too"
                        : "stays on the host",
                    base_name(place.file), place.line, loop->refusal.reason);
        add_source_line(out, place);
        return;
    }
    struct facts facts = facts_of(out->arena, loop);
    text_add(out, ": can leave the host\n");
    if (loop->farm)
        text_format(out, "    farm     each job of %s hands it to a device, and waits\n",
                    loop->farm->name);
    vec_each (dormant, facts.dormant)
        text_format(out, "    unless   a launch may come to %s\n", dormant);
    add_row(out, "reads", facts.reads);
    add_row(out, "writes", facts.writes);
    add_row(out, "values", facts.values);
    add_row(out, "returns", facts.results);
    text_format(out, "    threads  one for each %s", listed(out->arena, facts.threads, false));
    if (facts.threads.count > 1)
        text_format(out, "; neighbours differ in %s", facts.adjacent);
    if (loop->spread->gang)
        text_format(out, "; under CUDA, %d share its loop over %s", HM_RT_GANG,
                    loop->spread->gang->counter->name);
    if (loop->spread->tile)
        text_format(out, "; in a large launch, each takes %d by %d", HM_RT_TILE, HM_RT_TILE);
    text_add(out, "\n");
    explain_cost_text(loop, out);
}

void explain_text(verdicts judged, struct text *out)
{
    int movable = 0;
    vec_each (loop, judged) {
        explain_loop(loop, out);
        text_add(out, "\n");
        movable += loop->kernel != NULL;
    }
    if (judged.count)
        text_format(out, "%d of %d worksharing loops can leave the host.\n", movable, judged.count);
    else
        text_add(out, "No worksharing loops.\n");
}

void explain_json(verdicts judged, struct text *out)
{
    struct arena *arena = out->arena;
    text_add(out, "{\"version\": 1, \"loops\": [");
    vec_each (loop, judged) {
        text_format(out, "%s\n  {\"name\": %s, \"function\": %s, \"offloadable\": %s, ",
                    loop_at ? "," : "", quote_json(arena, loop->name),
                    loop->function ? quote_json(arena, loop->function) : "null",
                    loop->kernel ? "true" : "false");
        if (!loop->kernel) {
            text_format(out,
                        "\"reason\": %s, \"file\": %s, \"line\": %d, "
                        "\"tests\": {\"capability\": {\"passes\": false}}}",
                        quote_json(arena, loop->refusal.reason),
                        quote_json(arena, loop->refusal.place.file), loop->refusal.place.line);
            continue;
        }
        struct facts facts = facts_of(arena, loop);
        text_format(out,
                    "\"reads\": [%s], \"writes\": [%s], \"values\": [%s], \"returns\": [%s], "
                    "\"threads\": [%s], \"adjacent\": %s, ",
                    listed(arena, facts.reads, true), listed(arena, facts.writes, true),
                    listed(arena, facts.values, true), listed(arena, facts.results, true),
                    listed(arena, facts.threads, true), quote_json(arena, facts.adjacent));
        text_format(out, "\"unless\": [%s], ", listed(arena, facts.dormant, true));
        if (loop->farm)
            text_format(out, "\"farm\": %s, ", quote_json(arena, loop->farm->name));
        if (loop->spread->gang)
            text_format(out, "\"gang\": %s, ",
                        quote_json(arena, loop->spread->gang->counter->name));
        if (loop->spread->tile)
            text_format(out, "\"tile\": %d, ", HM_RT_TILE);
        explain_cost_json(loop, out);
        text_add(out, "}");
    }
    text_add(out, "]}\n");
}

void explain_code(verdicts judged, int dialect, struct text *out)
{
    vec_each (loop, judged)
        if (loop->kernel)
            text_format(out, "// %s\n%s\n", loop->name,
                        print_kernel(loop->kernel, loop->spread, dialect));
}
