/* Describing a kernel to the runtime. */
#include "api/api.h"
#include "base/text.h"

void form_values(const struct hm_kernel *kernel, int form,
                 union hm_rt_value values[MOST_ARRAYS + 1])
{
    values[0].i = form_arrays(kernel, form);
    for (int i = 0; i < values[0].i; i++)
        values[1 + i].i = (long)kernel->uses[i].item_bytes;
}

static void shape(const union hm_rt_value *values, const struct hm_rt_pointer *pointers, long from,
                  long to, struct hm_rt_shape *out)
{
    double items = (double)(to - from);
    out->work = items * OPERATIONS_AN_ITEM;
    if (!out->touched)
        return;
    out->exact = out->independent = true;
    out->axes[0] = (struct hm_rt_span){ from, to - 1 };
    memcpy(out->features, demand_of_items(items).features, sizeof out->features);
    for (int i = 0; i <= values[0].i; i++) {
        long item_bytes = i < values[0].i ? values[1 + i].i : 0;
        out->touched[i] = item_bytes ? (struct hm_rt_span){ from * item_bytes, to * item_bytes - 1 }
                                     : (struct hm_rt_span){ 0, (long)pointers[i].bytes - 1 };
        out->features[HM_RT_COALESCED] += items * (double)item_bytes / sizeof(double);
    }
}

static void describe_roots(struct hm_kernel *kernel, int form, struct hm_rt_root *roots)
{
    int count = form_arrays(kernel, form);
    for (int i = 0; i < count; i++) {
        enum hm_access access = kernel->uses[i].access;
        roots[i] = (struct hm_rt_root){ .name = !kernel->map
                                                    ? arena_format(&kernel->arena, "arrays[%d]", i)
                                                : i == 0 ? "in"
                                                         : "out",
                                        .layout = "B",
                                        .flags = (access & HM_READS ? HM_RT_READS : 0) |
                                                 (access & HM_WRITES ? HM_RT_WRITES : 0),
                                        .alignment = 1 };
    }
    roots[count] = (struct hm_rt_root){ "constants", "B", HM_RT_READS, 1 };
}

static struct form *describe(struct hm_kernel *kernel, int form)
{
    struct arena *arena = &kernel->arena;
    struct form *made = NEW(arena, struct form);
    struct hm_rt_kernel *described = &made->described;
    struct text all = { .arena = arena };
    *described = (struct hm_rt_kernel){ .name = kernel->name,
                                        .flags = HM_RT_DIVISIBLE | HM_RT_WORK_GUESSED |
                                                 HM_RT_FUSES | HM_RT_DECLARED,
                                        .shape = shape,
                                        .value_layout = "",
                                        .roots = made->roots,
                                        .root_count = form_arrays(kernel, form) + 1 };
    describe_roots(kernel, form, made->roots);
    if (form != FORM_PLAIN) {
        described->name = arena_format(arena, "%s (%s)", kernel->name, reducers[form].name);
        made->result = (struct hm_rt_result){ .name = reducers[form].name,
                                              .layout = "d",
                                              .operation = reducers[form].operation,
                                              .bytes = sizeof(double) };
        described->results = &made->result;
        described->result_count = 1;
        described->row_bytes = sizeof(double);
    }
    text_add(&all, described->name);
    for (int dialect = 0; dialect < HM_RT_DIALECTS; dialect++) {
        const char *source = entry_source(arena, kernel, form, dialect);
        text_add(&all, source ? source : "");
        for (int variant = 0; variant < HM_RT_VARIANTS; variant++) {
            described->source[dialect][variant] = source;
            described->scratch_bytes[variant] = described->row_bytes;
        }
    }
    described->identity = hash_bytes(all.data, all.length);
    return made;
}

/* A kernel that is created again gets back its loop, with its times and its compiled code. */
static struct loop *loop_for(struct hm_rt_kernel *described)
{
    for (struct loop *loop = loops_first(); loop; loop = loop->next)
        if (!loop->kernel && loop->identity == described->identity) {
            loop->kernel = described;
            return described->state = loop;
        }
    loops_add(&described, 1, true);
    return described->state;
}

struct hm_rt_kernel *form_of(struct hm_kernel *kernel, int form)
{
    if (!kernel->forms[form]) {
        runtime_lock();
        if (!kernel->forms[form]) {
            struct form *made = describe(kernel, form);
            loop_for(&made->described)->objective = kernel->objective;
            kernel->forms[form] = made;
        }
        runtime_unlock();
    }
    return &kernel->forms[form]->described;
}
