/* Starting the workers, and taking them in. The program never loads MPI, which would bind its cores
 * and take its signals: a keeper process runs mpirun, and the first rank connects back. */
#include "base/process.h"
#include "base/sort.h"
#include "base/text.h"
#include "device/node_link.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

/* mpirun takes about two seconds to end the other ranks when one has died. */
enum { LAST_WORDS_MS = 5000 };
enum { PINGS = 5, PROBE_BYTES = 2 << 20 };
/* Ten-gigabit Ethernet. */
static const double USUAL_LATENCY_S = 100e-6, USUAL_BYTES_PER_S = 1e9;

static struct node_settings settings;
static const char *installation;
static int keeper = -1; /* it ends the workers when this closes, and writes why if they end first */

static struct member {
    struct node node;
    struct device device;
    struct error failure; /* why it has not joined, or has been lost */
    bool joined;
} members[MOST_NODES];

void nodes_configure(struct node_settings given, const char *prefix)
{
    settings = given;
    installation = prefix;
}

int node_number(const char *name)
{
    if (!starts_with(name, "node"))
        return 0;
    const char *digits = name + strlen("node");
    size_t length = strspn(digits, "0123456789");
    return !*digits ? 1 : digits[length] || length > 4 ? 0 : (int)strtol(digits, NULL, 10);
}

struct device node_guess(void)
{
    return (struct device){ .backend = &node_backends[HM_RT_OPENCL],
                            .units = host_cores(),
                            .is_cpu = true,
                            .latency_s = USUAL_LATENCY_S,
                            .bytes_per_s = USUAL_BYTES_PER_S };
}

static const char *last_words(void)
{
    static char words[320] = "";
    struct pollfd watched = { keeper, POLLIN, 0 };
    if (!*words && (poll(&watched, 1, LAST_WORDS_MS) <= 0 ||
                    /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): it is ready */
                    read(keeper, words, sizeof words - 1) <= 0))
        strcpy(words, "mpirun gave no reason");
    words[strcspn(words, "\n")] = '\0';
    return words;
}

bool node_lose(struct device *device, struct error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct member *member = &members[node_number(device->name) - 1];
    bool silent = errno == ETIMEDOUT;
    pthread_mutex_lock(&lock);
    if (!member->node.lost && silent)
        fail(&member->failure, "%s has been silent for %g s (HETMAP_NODE_TIMEOUT)", device->name,
             settings.patience_s);
    else if (!member->node.lost)
        fail(&member->failure, "%s has ended: %s", device->name, last_words());
    if (!member->node.lost && member->joined)
        complain("%s", member->failure.message);
    member->node.lost = true;
    pthread_mutex_unlock(&lock);
    return fail(error, "%s", member->joined ? "its worker was lost" : member->failure.message);
}

/* The keeper detaches itself, so that the program has no child that it does not know of. */
static bool start_keeper(struct arena *arena, const char *name, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot make a socket for the workers: %s", strerror(errno));
    const char *words[] = { arena_format(arena, "%s/libexec/hetmap/worker", installation), "--keep",
                            arena_format(arena, "%d", settings.count), "--join", name };
    pid_t child = process_start_on(arena, (strings){ words, COUNT_OF(words) }, ends[1], error);
    close(ends[1]);
    keeper = ends[0];
    process_wait(child);
    return child >= 0;
}

static bool accept_channels(int listener, struct node *node, struct error *error)
{
    int fds[CHANNELS];
    struct pollfd watched[] = { { listener, POLLIN, 0 }, { keeper, POLLIN, 0 } };
    for (int count = 0; count < CHANNELS;) {
        int ready = poll(watched, COUNT_OF(watched), (int)(1e3 * settings.patience_s));
        if (ready == 0)
            return fail(error, "the workers have not started within %g s (HETMAP_NODE_TIMEOUT)",
                        settings.patience_s);
        if (ready > 0 && !watched[0].revents)
            return fail(error, "the workers could not be started: %s", last_words());
        if (ready > 0 && (fds[count] = wire_accept(listener)) >= 0)
            count++;
        else if (errno == EMFILE || errno == ENFILE)
            return fail(error, "cannot take the workers in: %s", strerror(errno));
    }
    node->work = (struct wire){ fds[CHANNEL_WORK], &node->pulse };
    node->builds = (struct wire){ fds[CHANNEL_BUILDS], &node->pulse };
    node->pulse = (struct pulse){ .fd = fds[CHANNEL_PULSE], .patience_s = settings.patience_s };
    pthread_mutex_init(&node->building, NULL);
    return true;
}

static bool hear_introduction(struct member *member)
{
    struct device *device = &member->device;
    struct signature own = wire_signature(), its;
    struct introduction self;
    if (!wire_receive(member->node.work, &its, sizeof its))
        return node_lose(device, &member->failure);
    its.text[sizeof its.text - 1] = '\0';
    if (!same(own.text, its.text))
        return fail(&member->failure,
                    "%s cannot share this program's data: it has %s, and this has %s", device->name,
                    its.text, own.text);
    if (!wire_receive(member->node.work, &self, sizeof self))
        return node_lose(device, &member->failure);
    if (self.failure.message[0])
        return fail(&member->failure, "%s: %.400s", device->name, self.failure.message);
    device->backend = &node_backends[self.dialect == HM_RT_CUDA ? HM_RT_CUDA : HM_RT_OPENCL];
    snprintf(device->model, sizeof device->model, "%.127s", self.model);
    device->memory_bytes = self.memory_bytes;
    device->largest_buffer_bytes = self.largest_buffer_bytes;
    device->units = MAX(self.units, 1);
    device->is_cpu = self.is_cpu;
    return true;
}

/* The first copy pays for fresh pages at both ends, so the second is timed. */
static bool measure_link(struct device *device, struct error *error)
{
    const struct backend *backend = device->backend;
    double times[PINGS], began_s = 0;
    bool works = true;
    for (int i = 0; i < PINGS && works; i++) {
        began_s = seconds_now();
        works = backend->finish(device, error);
        times[i] = seconds_now() - began_s;
    }
    struct buffer *buffer = works ? backend->allocate(device, PROBE_BYTES) : NULL;
    if (!buffer)
        return works && backend->finish(device, error) && fail(error, "%s is full", device->name);
    char *bytes = must_allocate(PROBE_BYTES);
    for (int i = 0; i < 2 && works; i++) {
        began_s = seconds_now();
        works = backend->download(device, bytes, buffer, 0, PROBE_BYTES, COPY_PAGEABLE, error);
    }
    device->bytes_per_s = PROBE_BYTES / (seconds_now() - began_s);
    device->latency_s = median_of(times, PINGS);
    free(bytes);
    backend->release(device, buffer);
    return works;
}

/* A child has no use for the workers, and would keep them alive. */
static void let_go_in_child(void)
{
    for (const struct member *member = members; member < members + settings.count; member++)
        if (member->node.work.pulse && keeper >= 0) {
            close(member->node.work.fd);
            close(member->node.builds.fd);
            close(member->node.pulse.fd);
        }
    if (keeper >= 0)
        close(keeper);
    keeper = -1;
}

static void gather(void)
{
    struct arena arena = { 0 };
    struct error error;
    unsigned long secret = 0;
    while (getrandom(&secret, sizeof secret, 0) < 0 && errno == EINTR)
        continue;
    const char *name = arena_format(&arena, "hetmap-%d-%016lx", (int)getpid(), secret);
    int listener = wire_listen(name);
    pthread_atfork(NULL, NULL, let_go_in_child);
    bool started = listener >= 0 ? start_keeper(&arena, name, &error)
                                 : fail(&error, "cannot listen for workers: %s", strerror(errno));
    for (int i = 0; i < settings.count; i++)
        started = started && accept_channels(listener, &members[i].node, &error);
    for (struct member *member = members; member < members + settings.count; member++) {
        member->device.own = &member->node;
        snprintf(member->device.name, sizeof member->device.name, "node%d",
                 (int)(member - members) + 1);
        member->joined =
            started ? hear_introduction(member) && measure_link(&member->device, &member->failure)
                    : fail(&member->failure, "%s", error.message);
    }
    close(listener);
    arena_free(&arena);
}

bool node_find(int number, struct device *device, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (number > settings.count)
        return fail(error, "there is no device 'node%d'; it needs --nodes %d", number, number);
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return fail(error, "a rank of an MPI program cannot start workers of its own");
    pthread_once(&once, gather);
    const struct member *member = &members[number - 1];
    *device = member->device;
    return member->joined || fail(error, "%s", member->failure.message);
}
