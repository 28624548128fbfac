/* Starting devices and compiling kernels in background threads, while the host keeps working. */
#include "runtime/place.h"

#include "base/file.h"
#include "runtime/module.h"

#include <pthread.h>
#include <stdlib.h>

/* More would take too many cores from the program's own loops. */
enum { MOST_COMPILERS = 3 };

struct place places[MOST_PLACES];
int place_count = 1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int jobs, compilers;
static unsigned builds_asked, builds_begun; /* they begin in turn, as the first are wanted first */
static bool started;
static atomic_bool stopping;

/* The workers are installed beside this library. */
static void configure_nodes(void)
{
    static struct arena arena;
    struct segment own = { .module = "" };
    segment_find((const void *)configure_nodes, &own);
    char *folder = arena_format(&arena, "%s", path_absolute(&arena, own.module));
    *strrchr(folder, '/') = '\0';
    nodes_configure(runtime.settings.nodes, arena_format(&arena, "%s/..", folder));
    for (struct place *place = places + 1; place < places + place_count; place++) {
        struct device guess = node_guess();
        place->remote = node_number(place->request) > 0;
        if (!place->remote)
            continue;
        place->processor = processor_new(&guess);
        place->processor.key[0] = '\0';
    }
}

void places_configure(void)
{
    places[HOST].processor = processor_new(&(struct device){ .units = runtime.cores });
    vec_each (name, runtime.settings.devices)
        places[place_count++] =
            (struct place){ .request = name, .processor = processor_new(NULL), .allowed = true };
    if (runtime.settings.nodes.count > 0)
        configure_nodes();
}

bool places_started(void)
{
    return started;
}

bool places_stopping(void)
{
    return stopping;
}

static void announce(int job_change, int compiler_change)
{
    pthread_mutex_lock(&lock);
    jobs += job_change;
    compilers += compiler_change;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static bool begin_job(void *(*run)(void *), void *argument, _Atomic enum progress *progress,
                      struct error *failure)
{
    started = true;
    *progress = PENDING;
    announce(1, 0);
    if (!stopping && runtime_spawn(run, argument))
        return true;
    fail(failure, "cannot start a thread for a device");
    *progress = FAILED;
    announce(-1, 0);
    return false;
}

static void *run_start(void *argument)
{
    struct place *place = argument;
    struct device *device = &place->device;
    place->started_s = clock_seconds() - runtime.began_s;
    place->found = place->guest || device_find(place->request, device, &place->failure);
    announce(0, 0);
    bool open = place->found && !stopping && device->backend->open(device, &place->failure);
    place->ready_s = clock_seconds() - runtime.began_s;
    place->progress = open ? READY : FAILED;
    announce(-1, 0);
    return NULL;
}

void place_start(int place)
{
    if (places[place].progress == NOT_BEGUN)
        begin_job(run_start, &places[place], &places[place].progress, &places[place].failure);
}

static void *run_build(void *argument)
{
    struct build *build = argument;
    struct place *place = &places[build->place];
    pthread_mutex_lock(&lock);
    while ((!place->found && place->progress == PENDING) || compilers == MOST_COMPILERS ||
           build->turn > builds_begun)
        pthread_cond_wait(&changed, &lock);
    compilers++;
    builds_begun++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);

    struct device *device = &place->device;
    const char *source = place->found ? build->sources[device->backend->dialect] : NULL;
    if (place->found && !source)
        fail(&build->failure, "it has no source for %s", device->name);
    if (source && !stopping)
        build->program = device->backend->build(device, source, build->fuses, &build->most_members,
                                                &build->failure);
    for (int dialect = 0; dialect < HM_RT_DIALECTS; dialect++)
        free(build->sources[dialect]);
    progress_await(&place->progress);
    if (place->progress == FAILED)
        build->failure = place->failure;
    build->progress = build->program && place->progress == READY ? READY : FAILED;
    announce(-1, -1);
    return NULL;
}

struct build *build_start(int place, const struct hm_rt_kernel *kernel, int variant)
{
    struct build *build = must_allocate(sizeof *build);
    build->place = place;
    build->fuses = kernel->flags & HM_RT_FUSES;
    for (int dialect = 0; dialect < HM_RT_DIALECTS; dialect++)
        if (kernel->source[dialect][variant]) /* its library may be unloaded meanwhile */
            build->sources[dialect] = must_copy(kernel->source[dialect][variant]);
    place_start(place);
    build->turn = builds_asked;
    builds_asked += begin_job(run_build, build, &build->progress, &build->failure);
    return build;
}

void progress_await(_Atomic enum progress *progress)
{
    int cancellable;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    pthread_mutex_lock(&lock);
    while (*progress == PENDING)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancellable, NULL);
}

/* A driver's destructors must not run while one of its calls is in progress. */
void places_stop(void)
{
    stopping = true;
    pthread_mutex_lock(&lock);
    while (jobs > 0)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    runtime_lock();
    for (int place = HOST + 1; place < place_count; place++)
        if (!places[place].guest) /* whose driver may have begun to shut down */
            place_finish(place);
    runtime_unlock();
}
