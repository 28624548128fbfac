/* The stubs' way in. At an `omp for`, a whole team comes through it, and makes one launch. */
#include "runtime/farming.h"
#include "runtime/scalar.h"
#include "runtime/team.h"

#include <math.h>
#include <stdlib.h>

/* Threads wait for a straggler about as long as the loop will take them, and longer after each
 * failure. One that never comes may be spinning until another has done its part. */
static const double LEAST_PATIENCE_S = 2e-3, PATIENCE_S_PER_OPERATION = 1e-10;
static const double FORCED_PATIENCE_S = 1;
/* Waits that come to nothing may take this share of the time. */
static const double WAITING_SHARE = 0.02;
enum { MOST_DOUBLINGS = 8 };

static bool wants_meeting(struct meetings *meetings, double work)
{
    if (!runtime.offloads ||
        (work < PEEK(meetings->least_work) && PEEK(meetings->epoch) == PEEK(runtime.epoch)))
        return false;
    return PEEK(meetings->failures) == 0 || clock_seconds() >= PEEK(meetings->next_s);
}

static bool try_meeting(struct hm_rt_launch *launch, struct loop *loop)
{
    struct meetings *meetings = &loop->meetings;
    double work = launch_work(launch, launch->count);
    if (!wants_meeting(meetings, work)) {
        team_pass();
        return false;
    }
    int failures = PEEK(meetings->failures);
    double least_s = runtime.settings.forced ? FORCED_PATIENCE_S : LEAST_PATIENCE_S;
    double patience_s =
        ldexp(MAX(least_s, work * PATIENCE_S_PER_OPERATION), MIN(failures, MOST_DOUBLINGS));
    enum attendance attendance = team_meet(launch, patience_s);
    if (attendance == TIMED_OUT) {
        POKE(meetings->next_s, clock_seconds() + patience_s / WAITING_SHARE);
        POKE(meetings->failures, failures + 1);
        loop_hindered_by(loop, "its threads did not come to it together");
    } else if (attendance == MET && failures) {
        POKE(meetings->failures, 0);
    }
    return attendance == MET;
}

static bool roots_agree(const struct hm_rt_root *root, const struct hm_rt_pointer *a,
                        const struct hm_rt_pointer *b)
{
    if (root->flags & (HM_RT_REACHED | HM_RT_PARTIAL))
        return true;
    if (root->flags & HM_RT_OWN)
        return a->bytes == b->bytes &&
               memcmp((const void *)a->address, (const void *)b->address, a->bytes) == 0;
    return a->address == b->address;
}

/* A private variable that differs may be a thread's number, or its own buffer. */
static bool threads_agree(const struct hm_rt_launch *launch)
{
    const struct hm_rt_kernel *kernel = launch->kernel;
    for (int seat = 1; seat < launch->threads; seat++) {
        const struct hm_rt_launch *other = team_launch(seat);
        if (other->kernel != kernel || other->count != launch->count ||
            other->serial > launch->serial)
            return false;
        for (int i = 0; kernel->value_layout[i]; i++)
            if (memcmp(&launch->values[i], &other->values[i],
                       scalar_bytes(kernel->value_layout[i])) != 0)
                return false;
        for (int i = 0; i < kernel->root_count; i++)
            if (!roots_agree(&kernel->roots[i], &launch->pointers[i], &other->pointers[i]))
                return false;
    }
    return true;
}

/* The threads' own arrays travel side by side, as one. */
static void exchange_partials(const struct hm_rt_launch *launch, const struct hm_rt_pointer *own,
                              bool outward)
{
    for (int i = 0; i < launch->kernel->root_count; i++)
        for (int seat = 0;
             (launch->kernel->roots[i].flags & HM_RT_PARTIAL) && seat < launch->threads; seat++) {
            char *all = (char *)launch->pointers[i].address + (size_t)seat * own[i].bytes;
            char *its = (char *)(seat ? team_launch(seat)->pointers : own)[i].address;
            memcpy(outward ? all : its, outward ? its : all, own[i].bytes);
        }
}

static int step_with_partials(struct hm_rt_launch *launch, struct loop *loop)
{
    const struct hm_rt_kernel *kernel = launch->kernel;
    const struct hm_rt_pointer *own = launch->pointers;
    struct hm_rt_pointer gathered[HM_RT_MAX_ROOTS];
    struct arena arena = { 0 };
    bool was_in_runtime = in_runtime;
    in_runtime = true; /* so that none of this becomes a block */
    for (int i = 0; i < kernel->root_count; i++) {
        gathered[i] = kernel->roots[i].flags & HM_RT_REACHED ? (struct hm_rt_pointer){ 0 } : own[i];
        if (kernel->roots[i].flags & HM_RT_PARTIAL) {
            gathered[i].bytes *= (unsigned long)launch->threads;
            gathered[i].address = arena_allocate(&arena, gathered[i].bytes);
        }
    }
    in_runtime = was_in_runtime;
    launch->pointers = gathered;
    exchange_partials(launch, own, true);
    int answer = launch_step(launch, loop);
    if (answer == HM_RT_TAKE_RESULTS)
        exchange_partials(launch, own, false);
    launch->pointers = own;
    arena_free(&arena);
    return answer;
}

static int step(struct hm_rt_launch *launch, struct loop *loop)
{
    bool gathers = (launch->kernel->flags & HM_RT_BY_THREAD) && launch->company != COMPANY_AHEAD &&
                   launch->stage == STAGE_NEW && runtime.offloads;
    return gathers ? step_with_partials(launch, loop) : launch_step(launch, loop);
}

/* The stub reads the shared variables of reductions only while it leads. That takes a step of its
 * own, since until the meeting other threads may be adding to them. */
static int lead(struct hm_rt_launch *launch, struct loop *loop, bool first)
{
    int answer = HM_RT_STEP_AGAIN;
    launch->finished = false;
    if (first && !threads_agree(launch)) {
        loop_hindered_by(loop, "it uses a private variable that differs between threads");
        loop_settle_meetings(loop, launch_work(launch, launch->count));
        answer = launch_on_host(launch);
    } else if (launch->leads || launch->kernel->result_count == 0) {
        answer = step(launch, loop);
    }
    launch->leads = answer != HM_RT_RUN_HOST;
    for (int seat = 1; seat < launch->threads; seat++) {
        struct hm_rt_launch *other = team_launch(seat);
        other->from = launch->from;
        other->to = launch->to;
        other->finished = launch->finished;
    }
    team_release(answer);
    return answer;
}

static int step_alone(struct hm_rt_launch *launch, struct loop *loop)
{
    if (launch->leads)
        return step(launch, loop);
    launch->leads = true;
    launch->finished = false;
    return HM_RT_STEP_AGAIN;
}

static int step_in_team(struct hm_rt_launch *launch, struct loop *loop)
{
    if (launch->company == COMPANY_AHEAD)
        return launch_step(launch, loop);
    launch->threads = team_begin_turn();
    if (launch->threads == 1)
        return step_alone(launch, loop);
    bool first = launch->company == COMPANY_NONE;
    if (!first) {
        team_meet(launch, INFINITY);
    } else if (launch->threads > 1 && try_meeting(launch, loop)) {
        launch->company = COMPANY_MET;
    } else if (team_seat() > 0) {
        return HM_RT_RUN_HOST;
    } else {
        launch->company = COMPANY_AHEAD;
        return launch->threads > 1 ? launch_step(launch, loop) : launch_on_host(launch);
    }
    return team_seat() == 0 ? lead(launch, loop, first) : team_answer();
}

EXPORT int hm_rt_step(struct hm_rt_launch *launch)
{
    struct hm_rt_kernel *kernel = launch->kernel;
    if (!kernel->state)
        return HM_RT_RUN_HOST;
    if (kernel->shape && (runtime.offloads || runtime.settings.history))
        return kernel->flags & HM_RT_TEAM     ? step_in_team(launch, kernel->state)
               : kernel->flags & HM_RT_FARMED ? farmed_step(launch, kernel->state)
                                              : launch_step(launch, kernel->state);
    hm_rt_count(kernel, kernel->flags & HM_RT_TEAM);
    return HM_RT_RUN_HOST;
}
