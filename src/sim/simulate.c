/* Simulating the farm's Petri net, from one event to the next.
 *
 * An event is a GP coming free. All jobs are alike, so they issue in the order that they start, and
 * SPs come free in turn. A job's requests can therefore be placed as soon as it starts. */
#include "sim/farm.h"

#include <stdlib.h>

/* Sums of the same times in another order differ in their last digits, yet are one moment. */
static const double SAME_MOMENT = 1 + 1e-12;

struct net {
    struct configuration c;
    double lead_s, work_s, request_s, epilogue_s;
    double *gp_free_s; /* a heap, earliest first */
    double *sp_free_s; /* a ring, earliest at `next_sp` */
    double *ready_s;   /* when each started job could have its epilogue */
    long next_sp, started, ended;
    double end_s, blocked_s, request_wait_s, epilogue_wait_s;
};

/* The earliest GP is now free at a later time. */
static void occupy_gp(struct net *net, double until_s)
{
    double *heap = net->gp_free_s;
    long at = 0;
    for (long child; (child = 2 * at + 1) < net->c.gp; at = child) {
        child += child + 1 < net->c.gp && heap[child + 1] < heap[child];
        if (heap[child] >= until_s)
            break;
        heap[at] = heap[child];
    }
    heap[at] = until_s;
}

/* Returns when the last is done. */
static double serve_requests(struct net *net, double issued_s)
{
    double done_s = issued_s;
    for (long part = 0; part < net->c.parts; part++) {
        double *free_s = &net->sp_free_s[net->next_sp];
        double begun_s = MAX(*free_s, issued_s);
        net->request_wait_s += begun_s - issued_s;
        done_s = *free_s = begun_s + net->request_s;
        net->next_sp = net->next_sp + 1 == net->c.sp ? 0 : net->next_sp + 1;
    }
    return done_s;
}

static void end_job(struct net *net, double now_s)
{
    net->end_s = now_s + net->epilogue_s;
    net->ended++;
    occupy_gp(net, net->end_s);
}

static void start_job(struct net *net, double now_s)
{
    double worked_s = now_s + net->lead_s + net->work_s;
    double served_s = serve_requests(net, now_s + net->lead_s), ready_s = MAX(worked_s, served_s);
    if (net->c.sync) {
        net->blocked_s += ready_s - worked_s;
        end_job(net, ready_s);
    } else {
        net->ready_s[net->started] = ready_s;
        occupy_gp(net, worked_s);
    }
    net->started++;
}

static void run(struct net *net)
{
    while (net->ended < net->c.jobs) {
        double now_s = net->gp_free_s[0];
        bool due = net->ended < net->started && net->ready_s[net->ended] <= now_s * SAME_MOMENT;
        if (!due && net->started < net->c.jobs) {
            start_job(net, now_s);
            continue;
        }
        double ready_s = net->ready_s[net->ended];
        net->epilogue_wait_s += MAX(now_s - ready_s, 0);
        end_job(net, MAX(now_s, ready_s));
    }
}

struct forecast farm_simulate(const struct farm_model *model, struct configuration c)
{
    struct section_cost costs[SECTIONS];
    farm_crowded_costs(model, c, costs);
    double jobs = (double)c.jobs, requests = jobs * (double)c.parts;
    double *times = must_allocate((size_t)(c.gp + c.sp + (c.sync ? 1 : c.jobs)) * sizeof *times);
    struct net net = {
        .c = c,
        .lead_s = section_seconds(costs[PROLOGUE], jobs) + section_seconds(costs[ISSUE], jobs),
        .work_s = section_seconds(costs[GP_WORK], jobs),
        .request_s = section_seconds(costs[SP_WORK], requests),
        .epilogue_s = section_seconds(costs[EPILOGUE], jobs),
        .gp_free_s = times,
        .sp_free_s = times + c.gp,
        .ready_s = times + c.gp + c.sp,
    };
    run(&net);
    free(times);
    double gp_s = (double)c.gp * net.end_s;
    return (struct forecast){
        .configuration = c,
        .seconds = net.end_s + model->overhead_s,
        .speedup = farm_serial_s(model) / (net.end_s + model->overhead_s),
        .gp_busy = jobs * (net.lead_s + net.work_s + net.epilogue_s) / gp_s,
        .gp_blocked = net.blocked_s / gp_s,
        .sp_busy = requests * net.request_s / ((double)c.sp * net.end_s),
        .request_wait_s = net.request_wait_s / requests,
        .epilogue_wait_s = net.epilogue_wait_s / jobs,
    };
}

bool configuration_check(const struct farm_model *model, struct configuration c,
                         struct error *error)
{
    if (MIN(c.gp, c.sp) < 1 || MAX(c.gp, c.sp) > MOST_PROCESSORS)
        return fail(error, "a farm has from 1 to %d processors of each kind", MOST_PROCESSORS);
    if (c.jobs < 1 || c.jobs > MOST_JOBS)
        return fail(error, "a farm has from 1 to %d jobs", MOST_JOBS);
    if (c.parts < 1 || c.parts > MOST_REQUESTS / c.jobs)
        return fail(error, "a job has at least 1 part, and a farm at most %d", MOST_REQUESTS);
    return model->items == 0 || c.jobs * c.parts <= model->items ||
           fail(error, "%ld jobs of %ld parts need %ld items, and the farm has %ld", c.jobs,
                c.parts, c.jobs * c.parts, model->items);
}

enum bottleneck farm_bottleneck(const struct farm_model *model, const struct forecast *forecast)
{
    static const double WORTH_SAYING = 0.99;
    enum bottleneck found = BOTTLENECK_NONE;
    double least_s = WORTH_SAYING * forecast->seconds;
    struct error ignored;
    for (enum bottleneck which = BOTTLENECK_GP; which <= BOTTLENECK_PARTS; which++) {
        struct configuration c = forecast->configuration;
        *(long *[]){ &c.gp, &c.sp, &c.jobs, &c.parts }[which - BOTTLENECK_GP] *= 2;
        double seconds =
            configuration_check(model, c, &ignored) ? farm_simulate(model, c).seconds : least_s;
        found = seconds < least_s ? which : found;
        least_s = MIN(least_s, seconds);
    }
    return found;
}
