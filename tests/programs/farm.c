/* Holds hetmap.h's farm to serial results, in every kind of configuration and after failures. */
#include <hetmap.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, hm_error()), exit(EXIT_FAILURE)))

enum { ITEMS = 211, SECTIONS = 5, FAILING_ITEM = 100, FAILURE = 7 };

/* Nothing here is atomic but the count, so ThreadSanitizer sees any section that comes too soon. */
static struct workset {
    long inputs[ITEMS], general[ITEMS], special[ITEMS], results[ITEMS];
    int failing_section;
    atomic_int states;
    int pinned;
} work;

static int status_of(const struct hm_job *job, int section)
{
    return section == work.failing_section && job->from <= FAILING_ITEM && FAILING_ITEM < job->to
               ? FAILURE
               : 0;
}

static int prologue(struct hm_job *job, void *context)
{
    CHECK(context == &work && !job->state && job->from < job->to);
    job->state = malloc(sizeof(long));
    work.states++;
    for (size_t i = job->from; i < job->to; i++)
        work.inputs[i] += (long)i;
    return status_of(job, 0);
}

static int issue(struct hm_job *job, void *context)
{
    (void)context;
    *(long *)job->state = 3;
    return status_of(job, 1);
}

static int gp_work(struct hm_job *job, void *context)
{
    (void)context;
    for (size_t i = job->from; i < job->to; i++)
        work.general[i] += work.inputs[i] * work.inputs[i];
    return status_of(job, 2);
}

static int sp_work(struct hm_job *request, void *context)
{
    (void)context;
    cpu_set_t own;
    CHECK(request->from < request->to && sched_getaffinity(0, sizeof own, &own) == 0);
    CHECK(!work.pinned || CPU_COUNT(&own) == 1);
    for (size_t i = request->from; i < request->to; i++)
        work.special[i] += *(long *)request->state * work.inputs[i];
    return status_of(request, 3);
}

static int release(struct hm_job *job, void *context)
{
    (void)context;
    free(job->state);
    work.states--;
    return 0;
}

static int epilogue(struct hm_job *job, void *context)
{
    for (size_t i = job->from; i < job->to; i++)
        work.results[i] += work.general[i] + work.special[i];
    release(job, context);
    return status_of(job, 4);
}

static void try_out(struct hm_farm *farm, struct hm_farm_configuration c, int failing_section)
{
    static const char *const names[] = { "prologue", "issue", "gp_work", "sp_work", "epilogue" };
    cpu_set_t all;
    sched_getaffinity(0, sizeof all, &all);
    work = (struct workset){ .failing_section = failing_section,
                             .pinned = c.gp + c.sp <= CPU_COUNT(&all) };
    int status = hm_farm_run(farm, &c);
    CHECK(work.states == 0 && status == (failing_section < 0 ? 0 : FAILURE));
    CHECK(failing_section < 0 || strstr(hm_error(), names[failing_section]));
    CHECK(failing_section < 0 || failing_section == 4 || work.results[FAILING_ITEM] == 0);
    for (long i = 0; i < ITEMS; i++)
        CHECK(work.results[i] == i * i + 3 * i || (status && work.results[i] == 0));
}

static void misuse(struct hm_farm *farm, const struct hm_sections *sections)
{
    struct hm_farm_configuration c = { 0 };
    CHECK(!hm_farm_create(sections, 0, HM_ON_CORES, NULL));
    CHECK(!hm_farm_create(&(struct hm_sections){ .prologue = prologue }, 1, HM_ON_CORES, NULL));
    CHECK(hm_farm_run(farm, &c) == -1 && hm_farm_configure(farm, &c, NULL) == -1);
    c = (struct hm_farm_configuration){ 1, 1, ITEMS, 2, 0 };
    CHECK(hm_farm_run(farm, &c) == -1 && strstr(hm_error(), "need 422 items"));
    CHECK(hm_farm_load(farm, "absent.json") == -1 && strstr(hm_error(), "absent.json"));
    CHECK(hm_farm_characterise(farm, "absent/farm.json") == -1);
    struct hm_farm *idle = hm_farm_create(sections, ITEMS, HM_ON_DEVICES, &work);
    c.parts = 1;
    CHECK(hm_farm_run(idle, &c) == -1 && strstr(hm_error(), "devices"));
    hm_farm_destroy(idle);
}

static void configure(struct hm_farm *farm, const struct hm_sections *sections)
{
    struct hm_farm *other = hm_farm_create(sections, ITEMS, HM_ON_CORES, &work);
    struct hm_farm_configuration own = { 0 }, loaded = { 0 }, partly = { .jobs = 5, .sync = 1 };
    double own_s, loaded_s;
    work = (struct workset){ .failing_section = -1 };
    CHECK(hm_farm_characterise(farm, "farm.json") == 0 && hm_farm_load(other, "farm.json") == 0);
    CHECK(hm_farm_configure(farm, &own, &own_s) == 0);
    CHECK(hm_farm_configure(other, &loaded, &loaded_s) == 0);
    CHECK(own_s > 0 && loaded_s > 0.999 * own_s && loaded_s < 1.001 * own_s);
    CHECK(hm_farm_configure(farm, &partly, NULL) == 0 && partly.jobs == 5 && partly.sync);
    try_out(farm, own, -1);
    try_out(farm, partly, -1);
    hm_farm_destroy(other);
}

int main(void)
{
    const struct hm_sections sections = { prologue, issue, gp_work, sp_work, epilogue, release };
    struct hm_farm *farm = hm_farm_create(&sections, ITEMS, HM_ON_CORES, &work);
    misuse(farm, &sections);
    unsigned seed = 1;
    for (int trial = 0; trial < 240; trial++) {
        struct hm_farm_configuration c = { .gp = 1 + rand_r(&seed) % 4 };
        c.sp = 1 + rand_r(&seed) % 3;
        c.jobs = 1 + rand_r(&seed) % (trial % 3 ? 12 : ITEMS);
        c.parts = 1 + rand_r(&seed) % (ITEMS / c.jobs);
        c.sync = rand_r(&seed) % 2;
        try_out(farm, c, trial % 2 ? -1 : trial / 2 % SECTIONS);
    }
    configure(farm, &sections);
    hm_farm_destroy(farm);
    puts("the farm is right");
    return 0;
}
