/* Running a farm: a thread for each processor, and the two queues between them. */
#include "api/farm.h"
#include "runtime/farming.h"
#include "runtime/openmp.h"

#include <pthread.h>
#include <stdlib.h>

/* Waking a thread takes up to 50 us, so one with a core of its own looks for work for as long. */
static const double SPINNING_S = 100e-6;

/* Those who wait for one kind of thing. */
struct bell {
    pthread_cond_t rung;
    atomic_uint rings;
};

struct job {
    struct hm_job own;
    struct bell *starter;      /* on which a synchronous job's general processor waits */
    long served, unfinished;   /* the last counts its requests, and its general work */
    struct job *next;          /* in a queue, or among the spare */
    struct job *older, *newer; /* among those in progress */
};

struct queue {
    struct job *first, **end;
};

struct floor {
    const struct shift *shift;
    bool spins;
    pthread_mutex_t lock; /* over the rest */
    struct queue requests, epilogues;
    struct bell general, specialised;
    struct job *newest, *spare;
    long started, ended;
    int status; /* of the first failure, after which nothing begins */
    struct error failure;
};

struct worker {
    struct floor *floor;
    pthread_t thread;
    int place;
    struct bell own;
    double spent_s[SECTIONS];
};

static void push(struct queue *queue, struct job *job)
{
    job->next = NULL;
    *(queue->first ? queue->end : &queue->first) = job;
    queue->end = &job->next;
}

static void ring(struct bell *bell)
{
    POKE(bell->rings, PEEK(bell->rings) + 1);
    pthread_cond_broadcast(&bell->rung);
}

static void await(struct floor *floor, struct bell *bell)
{
    unsigned seen = PEEK(bell->rings);
    if (floor->spins) {
        pthread_mutex_unlock(&floor->lock);
        for (double until_s = clock_seconds() + SPINNING_S;
             PEEK(bell->rings) == seen && clock_seconds() < until_s;)
            continue;
        pthread_mutex_lock(&floor->lock);
    }
    if (PEEK(bell->rings) == seen)
        pthread_cond_wait(&bell->rung, &floor->lock);
}

static void stop(struct floor *floor, int status)
{
    floor->status = status;
    ring(&floor->general);
    ring(&floor->specialised);
    for (const struct job *job = floor->newest; job; job = job->older)
        ring(job->starter);
}

/* The share of a range that piece `index` of `count` has. */
static struct hm_job piece_of(struct hm_job whole, long index, long count)
{
    size_t items = whole.to - whole.from, each = items / (size_t)count,
           extra = items % (size_t)count, at = (size_t)index;
    size_t from = whole.from + at * each + at * extra / (size_t)count;
    size_t to = whole.from + (at + 1) * each + (at + 1) * extra / (size_t)count;
    return (struct hm_job){ from, to, whole.state };
}

/* Lets go of the lock meanwhile. Returns whether the farm goes on. */
static bool perform(struct worker *worker, enum section section, struct hm_job *job)
{
    struct floor *floor = worker->floor;
    const struct shift *shift = floor->shift;
    hm_section *function = shift->farm->sections[section];
    if (!function)
        return true;
    pthread_mutex_unlock(&floor->lock);
    double began_s = shift->spent_s ? clock_seconds() : 0;
    int status = function(job, shift->farm->context);
    if (worker->place != HOST)
        lane_drain();
    worker->spent_s[section] += shift->spent_s ? clock_seconds() - began_s : 0;
    pthread_mutex_lock(&floor->lock);
    if (status != 0 && floor->status == 0) {
        fail(&floor->failure, "the farm's %s returned %d for the items from %zu up to %zu",
             section_names[section], status, job->from, job->to);
        stop(floor, status);
    }
    return floor->status == 0;
}

static struct job *admit(struct floor *floor)
{
    struct configuration c = floor->shift->configuration;
    struct job *job = floor->spare ? floor->spare : must_allocate(sizeof *job);
    floor->spare = job->next;
    *job = (struct job){ .own = piece_of((struct hm_job){ .to = floor->shift->items },
                                         floor->started++, c.jobs),
                         .unfinished = c.parts + 1,
                         .older = floor->newest };
    if (floor->newest)
        floor->newest->newer = job;
    return floor->newest = job;
}

static void dismiss(struct floor *floor, struct job *job)
{
    *(job->newer ? &job->newer->older : &floor->newest) = job->older;
    if (job->older)
        job->older->newer = job->newer;
    job->next = floor->spare;
    floor->spare = job;
}

static void end_job(struct worker *worker, struct job *job)
{
    struct floor *floor = worker->floor;
    perform(worker, EPILOGUE, &job->own);
    dismiss(floor, job);
    if (++floor->ended == floor->shift->configuration.jobs)
        stop(floor, floor->status);
}

/* Requests see the job as `issue` left it, so `gp_work` gets a copy as they do. */
static void start_job(struct worker *worker)
{
    struct floor *floor = worker->floor;
    struct job *job = admit(floor);
    job->starter = &worker->own;
    if (!perform(worker, PROLOGUE, &job->own) || !perform(worker, ISSUE, &job->own))
        return;
    struct hm_job copy = job->own;
    push(&floor->requests, job);
    ring(&floor->specialised);
    if (!perform(worker, GP_WORK, &copy))
        return;
    while (floor->shift->configuration.sync && job->unfinished > 1 && floor->status == 0)
        await(floor, job->starter);
    if (--job->unfinished == 0 && floor->status == 0)
        end_job(worker, job);
}

static bool is_working(const struct floor *floor)
{
    return floor->status == 0 && floor->ended < floor->shift->configuration.jobs;
}

static void take_post(struct worker *worker)
{
    lane = worker->place;
    if (omp_set_num_threads)
        omp_set_num_threads(1);
    pthread_mutex_lock(&worker->floor->lock);
}

/* The job that is furthest along comes first. */
static void *work_generally(void *argument)
{
    struct worker *worker = argument;
    struct floor *floor = worker->floor;
    for (take_post(worker); is_working(floor);) {
        struct job *job = floor->epilogues.first;
        if (job) {
            floor->epilogues.first = job->next;
            end_job(worker, job);
        } else if (floor->started < floor->shift->configuration.jobs) {
            start_job(worker);
        } else {
            await(floor, &floor->general);
        }
    }
    pthread_mutex_unlock(&floor->lock);
    return NULL;
}

static void serve(struct worker *worker, struct job *job)
{
    struct floor *floor = worker->floor;
    struct configuration c = floor->shift->configuration;
    struct hm_job request = piece_of(job->own, job->served++, c.parts);
    if (job->served == c.parts)
        floor->requests.first = job->next;
    if (!perform(worker, SP_WORK, &request) || --job->unfinished > c.sync)
        return;
    if (!c.sync)
        push(&floor->epilogues, job);
    ring(c.sync ? job->starter : &floor->general);
}

static void *work_specially(void *argument)
{
    struct worker *worker = argument;
    struct floor *floor = worker->floor;
    for (take_post(worker); is_working(floor);)
        if (floor->requests.first)
            serve(worker, floor->requests.first);
        else
            await(floor, &floor->specialised);
    pthread_mutex_unlock(&floor->lock);
    return NULL;
}

/* With more processors than the machine has, none is pinned. */
static int hire(struct floor *floor, struct worker *workers, const int *devices)
{
    struct configuration c = floor->shift->configuration;
    const int *order;
    int cores, hired = 0, status = 0;
    floor->spins = c.gp + c.sp <= cores_in_order(&order, &cores);
    while (status == 0 && hired < c.gp + c.sp) {
        bool specialised = hired < c.sp;
        struct worker *worker = &workers[hired];
        pthread_attr_t attributes;
        cpu_set_t own = runtime.allowed;
        if (floor->spins) {
            CPU_ZERO(&own);
            CPU_SET((size_t)order[hired], &own);
        }
        *worker = (struct worker){ floor, .place = specialised && devices ? devices[hired] : HOST,
                                   .own.rung = PTHREAD_COND_INITIALIZER };
        pthread_attr_init(&attributes);
        pthread_attr_setaffinity_np(&attributes, sizeof own, &own);
        status = pthread_create(&worker->thread, &attributes,
                                specialised ? work_specially : work_generally, worker);
        pthread_attr_destroy(&attributes);
        hired += status == 0;
    }
    if (status != 0) {
        fail(&floor->failure, "the farm cannot start thread %d: %s", hired + 1, strerror(status));
        floor->status = -1;
    }
    return hired;
}

static void clear_up(struct floor *floor)
{
    const struct hm_farm *farm = floor->shift->farm;
    for (struct job *job; (job = floor->newest); free(job)) {
        floor->newest = job->older;
        if (farm->abandon)
            farm->abandon(&job->own, farm->context);
    }
    for (struct job *job; (job = floor->spare); free(job))
        floor->spare = job->next;
}

int shift_run(const struct shift *shift)
{
    struct configuration c = shift->configuration;
    struct floor floor = { .shift = shift,
                           .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                           .general.rung = PTHREAD_COND_INITIALIZER,
                           .specialised.rung = PTHREAD_COND_INITIALIZER };
    int devices[MOST_PLACES], device_count = shift->farm->on_devices ? lanes_open(devices) : 0;
    if (shift->farm->on_devices && c.sp > device_count)
        return api_fail("the farm needs %ld devices, and %d could be opened; name them in "
                        "HETMAP_DEVICE",
                        c.sp, device_count);
    struct worker *workers = must_allocate((size_t)(c.gp + c.sp) * sizeof *workers);
    pthread_mutex_lock(&floor.lock); /* so that nothing begins unless all can */
    int hired = hire(&floor, workers, device_count ? devices : NULL);
    pthread_mutex_unlock(&floor.lock);
    for (int i = 0; i < hired; i++) {
        pthread_join(workers[i].thread, NULL);
        for (int section = 0; section < SECTIONS && shift->spent_s; section++)
            shift->spent_s[section] += workers[i].spent_s[section];
    }
    free(workers);
    clear_up(&floor);
    if (floor.status != 0)
        api_fail("%s", floor.failure.message);
    return floor.status;
}
