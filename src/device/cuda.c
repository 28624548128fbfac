/* The CUDA back end, on the driver API. Declaring its few entry points here spares users the
 * toolkit. */
#include "base/library.h"
#include "device/cache.h"
#include "device/device.h"
#include "device/nvrtc.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    ATTRIBUTE_MULTIPROCESSORS = 16,
    ATTRIBUTE_CAPABILITY_MAJOR = 75,
    ATTRIBUTE_CAPABILITY_MINOR = 76,
    FUNCTION_MAX_THREADS = 0,
    STREAM_NON_BLOCKING = 1,
    EVENT_UNTIMED = 2,
    HOST_REGISTER_PORTABLE = 1,
    STAGED_BYTES = 64 << 10, /* a pageable copy this small is staged before the call returns */
};

typedef unsigned long long address;

static struct {
    int (*init)(unsigned);
    int (*version)(int *);
    int (*error_string)(int, const char **);
    int (*count)(int *);
    int (*get)(int *, int);
    int (*name)(char *, int, int);
    int (*uuid)(unsigned char *, int);
    int (*memory)(size_t *, int);
    int (*attribute)(int *, int, int);
    int (*retain_context)(void **, int);
    int (*push_context)(void *);
    int (*pop_context)(void **);
    int (*create_stream)(void **, unsigned);
    int (*synchronise)(void *);
    int (*allocate)(address *, size_t);
    int (*release)(address);
    int (*upload)(address, const void *, size_t, void *);
    int (*download)(void *, address, size_t, void *);
    int (*fill)(address, unsigned char, size_t, void *);
    int (*pin)(void *, size_t, unsigned);
    int (*unpin)(void *);
    int (*load_module)(void **, const void *);
    int (*function)(void **, void *, const char *);
    int (*function_attribute)(int *, int, void *);
    int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  void *, void **, void **);
    int (*create_event)(void **, unsigned);
    int (*record_event)(void *, void *);
    int (*await_event)(void *, void *, unsigned);
    int (*elapsed_ms)(float *, void *, void *);
} cu;

struct card {
    int handle, architecture;
    pthread_mutex_t opening;
    void *context, *stream, *marks[MARKS];
    void *returns, *baton; /* a stream for queued downloads, and the event that orders the two */
    bool returning;        /* it has some that the main stream has not been made to wait for */
};

/* The driver's other hardware queues would add 115 ms to a process. Copies in the two directions
 * overlap without them. */
const struct driver_setting driver_settings[DRIVER_SETTINGS] = {
    { "CUDA_DEVICE_MAX_CONNECTIONS", "1" },
    { "CUDA_DEVICE_MAX_COPY_CONNECTIONS", "1" },
};

static struct card cards[MOST_DEVICES];
static int card_count, driver_version;
static struct error absence;

static bool check(int status, const char *action, struct error *error)
{
    const char *cause = NULL;
    if (status == 0)
        return true;
    cu.error_string(status, &cause);
    return fail(error, "CUDA could not %s: %s", action, cause ? cause : "unknown error");
}

static void load(void)
{
    static const struct import imports[] = {
        { "cuInit", (void *)&cu.init },
        { "cuDriverGetVersion", (void *)&cu.version },
        { "cuGetErrorString", (void *)&cu.error_string },
        { "cuDeviceGetCount", (void *)&cu.count },
        { "cuDeviceGet", (void *)&cu.get },
        { "cuDeviceGetName", (void *)&cu.name },
        /* For a MIG instance, _v2 would give that instance's, but NVML meters whole cards. */
        { "cuDeviceGetUuid", (void *)&cu.uuid },
        { "cuDeviceTotalMem_v2", (void *)&cu.memory },
        { "cuDeviceGetAttribute", (void *)&cu.attribute },
        { "cuDevicePrimaryCtxRetain", (void *)&cu.retain_context },
        { "cuCtxPushCurrent_v2", (void *)&cu.push_context },
        { "cuCtxPopCurrent_v2", (void *)&cu.pop_context },
        { "cuStreamCreate", (void *)&cu.create_stream },
        { "cuStreamSynchronize", (void *)&cu.synchronise },
        { "cuMemAlloc_v2", (void *)&cu.allocate },
        { "cuMemFree_v2", (void *)&cu.release },
        { "cuMemcpyHtoDAsync_v2", (void *)&cu.upload },
        { "cuMemcpyDtoHAsync_v2", (void *)&cu.download },
        { "cuMemsetD8Async", (void *)&cu.fill },
        { "cuMemHostRegister_v2", (void *)&cu.pin },
        { "cuMemHostUnregister", (void *)&cu.unpin },
        { "cuModuleLoadData", (void *)&cu.load_module },
        { "cuModuleGetFunction", (void *)&cu.function },
        { "cuFuncGetAttribute", (void *)&cu.function_attribute },
        { "cuLaunchKernel", (void *)&cu.launch },
        { "cuEventCreate", (void *)&cu.create_event },
        { "cuEventRecord", (void *)&cu.record_event },
        { "cuStreamWaitEvent", (void *)&cu.await_event },
        { "cuEventElapsedTime", (void *)&cu.elapsed_ms },
    };
    int count = 0;
    if (!library_load((const char *const[]){ "libcuda.so.1", NULL }, imports, COUNT_OF(imports),
                      &absence))
        fail(&absence, "no NVIDIA driver: %s", absence.message);
    else if (check(cu.init(0), "start", &absence) &&
             check(cu.count(&count), "count its cards", &absence) &&
             (count > 0 || fail(&absence, "the NVIDIA driver sees no card")) &&
             check(cu.version(&driver_version), "tell its version", &absence) &&
             nvrtc_load_for(driver_version, &absence))
        card_count = MIN(count, MOST_DEVICES);
    for (int i = 0; i < card_count; i++) {
        int major = 0, minor = 0;
        pthread_mutex_init(&cards[i].opening, NULL);
        cu.get(&cards[i].handle, i);
        cu.attribute(&major, ATTRIBUTE_CAPABILITY_MAJOR, cards[i].handle);
        cu.attribute(&minor, ATTRIBUTE_CAPABILITY_MINOR, cards[i].handle);
        cards[i].architecture = 10 * major + minor;
    }
}

static bool cuda_list(struct device_list *list, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    for (int i = 0; i < card_count; i++) {
        struct device *device = &list->items[list->count++];
        int handle = cards[i].handle;
        device->own = &cards[i];
        cu.name(device->model, sizeof device->model, handle);
        cu.memory(&device->memory_bytes, handle);
        device->largest_buffer_bytes = device->memory_bytes;
        cu.attribute(&device->units, ATTRIBUTE_MULTIPROCESSORS, handle);
        device->has_uuid = cu.uuid(device->uuid, handle) == 0;
    }
    return card_count > 0 || fail(error, "%s", absence.message);
}

/* The calling thread may have a context of its own, so each call borrows ours and gives it back. */
static struct card *enter(const struct device *device)
{
    struct card *card = device->own;
    cu.push_context(card->context);
    return card;
}

static bool leave(int status, const char *action, struct error *error)
{
    void *context;
    struct error ignored;
    cu.pop_context(&context);
    return check(status, action, error ? error : &ignored);
}

/* Makes one stream wait for what the other holds so far. */
static int follow(struct card *card, void *waiter, void *other)
{
    int status = card->baton ? 0 : cu.create_event(&card->baton, EVENT_UNTIMED);
    status = status ? status : cu.record_event(card->baton, other);
    return status ? status : cu.await_event(waiter, card->baton, 0);
}

static int branch_off(struct card *card)
{
    int status = card->returns ? 0 : cu.create_stream(&card->returns, STREAM_NON_BLOCKING);
    card->returning = status == 0;
    return status ? status : follow(card, card->returns, card->stream);
}

static int rejoin(struct card *card)
{
    int status = card->returning ? follow(card, card->stream, card->returns) : 0;
    card->returning = false;
    return status;
}

static int drain(struct card *card)
{
    int status = rejoin(card);
    return status ? status : cu.synchronise(card->stream);
}

static bool cuda_open(struct device *device, struct error *error)
{
    struct card *card = device->own;
    pthread_mutex_lock(&card->opening);
    bool open = card->stream ||
                (check(cu.retain_context(&card->context, card->handle), "open the card", error) &&
                 leave(cu.create_stream(&enter(device)->stream, STREAM_NON_BLOCKING),
                       "make a queue", error));
    pthread_mutex_unlock(&card->opening);
    return open;
}

static struct buffer *cuda_allocate(struct device *device, size_t bytes)
{
    address start = 0;
    enter(device);
    return leave(cu.allocate(&start, bytes), "allocate", NULL) ? (struct buffer *)start : NULL;
}

static void cuda_release(struct device *device, struct buffer *buffer)
{
    drain(enter(device));
    leave(cu.release((address)buffer), "free memory", NULL);
}

static bool cuda_upload(struct device *device, struct buffer *to, size_t offset, const void *from,
                        size_t bytes, enum copy_manner manner, struct error *error)
{
    void *stream = enter(device)->stream;
    int status = cu.upload((address)to + offset, from, bytes, stream);
    if (status == 0 && (manner == COPY_PINNED || (manner == COPY_PAGEABLE && bytes > STAGED_BYTES)))
        status = cu.synchronise(stream);
    return leave(status, "copy to the card", error);
}

static bool cuda_download(struct device *device, void *to, struct buffer *from, size_t offset,
                          size_t bytes, enum copy_manner manner, struct error *error)
{
    struct card *card = enter(device);
    bool queued = manner == COPY_QUEUED;
    int status = queued ? branch_off(card) : rejoin(card);
    void *stream = queued ? card->returns : card->stream;
    status = status ? status : cu.download(to, (address)from + offset, bytes, stream);
    if (status == 0 && !queued)
        status = cu.synchronise(stream);
    return leave(status, "copy from the card", error);
}

static bool cuda_clear(struct device *device, struct buffer *buffer, size_t offset, size_t bytes,
                       struct error *error)
{
    void *stream = enter(device)->stream;
    return leave(cu.fill((address)buffer + offset, 0, bytes, stream), "clear memory", error);
}

static bool cuda_pin(struct device *device, void *start, size_t bytes)
{
    enter(device);
    return leave(cu.pin(start, bytes, HOST_REGISTER_PORTABLE), "register memory", NULL);
}

static void cuda_unpin(struct device *device, void *start)
{
    enter(device);
    leave(cu.unpin(start), "unregister memory", NULL);
}

static struct program *load_program(struct device *device, const struct text *binary,
                                    int *most_members, struct error *error)
{
    void *module, *function = NULL;
    if (!cuda_open(device, error))
        return NULL;
    enter(device);
    int status = cu.load_module(&module, binary->data);
    status = status ? status : cu.function(&function, module, "hm_main");
    status = status ? status : cu.function_attribute(most_members, FUNCTION_MAX_THREADS, function);
    return leave(status, "load a kernel", error) ? function : NULL;
}

static struct program *cuda_build(struct device *device, const char *source, bool fuses,
                                  int *most_members, struct error *error)
{
    const struct card *card = device->own;
    struct arena arena = { 0 };
    struct text binary = { .arena = &arena };
    const char *key = arena_format(&arena, "cuda %d nvrtc %d sm_%d fuses %d\n%s", driver_version,
                                   nvrtc_release(), card->architecture, fuses, source);
    bool cached = cache_load(key, &binary);
    struct program *program = NULL;
    if (cached || nvrtc_compile(source, card->architecture, fuses, &binary, error))
        program = load_program(device, &binary, most_members, error);
    if (program && !cached)
        cache_store(key, &binary);
    arena_free(&arena);
    return program;
}

static bool cuda_launch(struct device *device, struct program *program, const struct grid *grid,
                        const struct argument *arguments, int count, struct error *error)
{
    address pointers[MOST_ARGUMENTS];
    const void *parameters[MOST_ARGUMENTS];
    for (int i = 0; i < count; i++) {
        pointers[i] = (address)arguments[i].buffer + (address)arguments[i].offset;
        parameters[i] = arguments[i].kind == ARGUMENT_NUMBER ? arguments[i].number : &pointers[i];
    }
    void *stream = enter(device)->stream;
    const size_t *groups = grid->groups, *members = grid->members;
    return leave(cu.launch(program, (unsigned)groups[0], (unsigned)groups[1], (unsigned)groups[2],
                           (unsigned)members[0], (unsigned)members[1], (unsigned)members[2], 0,
                           stream, (void **)parameters, NULL),
                 "launch a kernel", error);
}

static bool cuda_finish(struct device *device, struct error *error)
{
    return leave(drain(enter(device)), "finish its kernels", error);
}

static void cuda_mark(struct device *device, enum queue_mark mark)
{
    struct card *card = enter(device);
    int status = card->marks[mark] ? 0 : cu.create_event(&card->marks[mark], 0);
    bool after_returns = mark == MARK_ENDED && card->returning;
    status = status || !after_returns ? status : branch_off(card);
    void *stream = after_returns ? card->returns : card->stream;
    leave(status ? status : cu.record_event(card->marks[mark], stream), "note a time", NULL);
}

static double cuda_marked_s(struct device *device, enum queue_mark from, enum queue_mark to)
{
    const struct card *card = enter(device);
    float ms = 0;
    int status = cu.elapsed_ms(&ms, card->marks[from], card->marks[to]);
    return leave(status, "read a time", NULL) ? 1e-3 * ms : 0;
}

const struct backend cuda_backend = {
    .kind = "cuda",
    .dialect = HM_RT_CUDA,
    .list = cuda_list,
    .open = cuda_open,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .upload = cuda_upload,
    .download = cuda_download,
    .clear = cuda_clear,
    .pin = cuda_pin,
    .unpin = cuda_unpin,
    .build = cuda_build,
    .launch = cuda_launch,
    .finish = cuda_finish,
    .mark = cuda_mark,
    .marked_s = cuda_marked_s,
};
