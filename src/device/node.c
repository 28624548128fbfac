/* The back end for nodes, which passes each call on to the worker's own device. Calls that the
 * contract lets queue are not answered, so they cost no round trip. */
#include "device/node_link.h"

#include <string.h>

enum { MOST_QUEUED = 256 }; /* bounds what MPI holds for a worker that is busy */

static bool order(struct device *device, struct wire wire, struct order order, const void *data,
                  size_t bytes, struct error *error)
{
    const struct node *node = device->own;
    return (!node->lost && wire_send(wire, &order, sizeof order) && wire_send(wire, data, bytes)) ||
           node_lose(device, error);
}

static bool hear(struct device *device, struct wire wire, struct answer *answer,
                 struct error *error)
{
    if (!wire_receive(wire, answer, sizeof *answer))
        return node_lose(device, error);
    answer->failure.message[sizeof answer->failure.message - 1] = '\0';
    return !answer->failure.message[0] || fail(error, "%s", answer->failure.message);
}

static bool tell(struct device *device, struct order what, struct error *error)
{
    const struct node *node = device->own;
    return order(device, node->work, what, NULL, 0, error);
}

/* For an order whose answer comes once the device has finished. */
static bool settle(struct device *device, struct order what, struct error *error)
{
    struct node *node = device->own;
    struct answer answer;
    if (!tell(device, what, error) || !hear(device, node->work, &answer, error))
        return false;
    memcpy(node->marks_s, answer.marks_s, sizeof node->marks_s);
    node->queued = 0;
    return true;
}

static bool node_open(struct device *device, struct error *error)
{
    return !((const struct node *)device->own)->lost || node_lose(device, error);
}

static struct buffer *node_allocate(struct device *device, size_t bytes)
{
    const struct node *node = device->own;
    struct answer answer;
    struct error ignored;
    bool answered = tell(device, (struct order){ ORDER_ALLOCATE, .bytes = bytes }, &ignored) &&
                    hear(device, node->work, &answer, &ignored);
    return answered ? (struct buffer *)answer.handle : NULL;
}

static void node_release(struct device *device, struct buffer *buffer)
{
    struct error ignored;
    tell(device, (struct order){ ORDER_RELEASE, (uintptr_t)buffer, 0, 0 }, &ignored);
}

static bool node_upload(struct device *device, struct buffer *to, size_t offset, const void *from,
                        size_t bytes, enum copy_manner manner, struct error *error)
{
    (void)manner; /* nothing can be pinned */
    const struct node *node = device->own;
    return order(device, node->work, (struct order){ ORDER_UPLOAD, (uintptr_t)to, offset, bytes },
                 from, bytes, error);
}

static bool node_download(struct device *device, void *to, struct buffer *from, size_t offset,
                          size_t bytes, enum copy_manner manner, struct error *error)
{
    (void)manner;
    const struct node *node = device->own;
    return settle(device, (struct order){ ORDER_DOWNLOAD, (uintptr_t)from, offset, bytes },
                  error) &&
           (wire_receive(node->work, to, bytes) || node_lose(device, error));
}

static bool node_clear(struct device *device, struct buffer *buffer, size_t offset, size_t bytes,
                       struct error *error)
{
    return tell(device, (struct order){ ORDER_CLEAR, (uintptr_t)buffer, offset, bytes }, error);
}

static struct program *node_build(struct device *device, const char *source, bool fuses,
                                  int *most_members, struct error *error)
{
    struct node *node = device->own;
    struct answer answer;
    size_t bytes = strlen(source);
    pthread_mutex_lock(&node->building);
    bool built = order(device, node->builds, (struct order){ ORDER_BUILD, 0, fuses, bytes }, source,
                       bytes, error) &&
                 hear(device, node->builds, &answer, error);
    pthread_mutex_unlock(&node->building);
    *most_members = built ? (int)answer.most_members : 0;
    return built ? (struct program *)answer.handle : NULL;
}

static bool node_finish(struct device *device, struct error *error)
{
    return settle(device, (struct order){ .operation = ORDER_FINISH }, error);
}

static bool node_launch(struct device *device, struct program *program, const struct grid *grid,
                        const struct argument *arguments, int count, struct error *error)
{
    struct node *node = device->own;
    struct wire_launch *launch = &node->launch;
    size_t bytes = (size_t)count * sizeof *launch->arguments;
    launch->grid = *grid;
    for (int i = 0; i < count; i++) {
        const struct argument *a = &arguments[i];
        launch->arguments[i] =
            (struct wire_argument){ a->kind, a->bytes, (uintptr_t)a->buffer, 0, a->offset };
        if (a->kind == ARGUMENT_NUMBER)
            memcpy(&launch->arguments[i].number, a->number, a->bytes);
    }
    return (++node->queued <= MOST_QUEUED || node_finish(device, error)) &&
           order(device, node->work, (struct order){ ORDER_LAUNCH, (uintptr_t)program, 0, bytes },
                 launch, sizeof *grid + bytes, error);
}

static void node_mark(struct device *device, enum queue_mark mark)
{
    struct error ignored;
    tell(device, (struct order){ ORDER_MARK, .offset = mark }, &ignored);
}

static double node_marked_s(struct device *device, enum queue_mark from, enum queue_mark to)
{
    const struct node *node = device->own;
    return MAX(node->marks_s[to] - node->marks_s[from], 0);
}

#define NODE_BACKEND(which)                                                                        \
    [which] = { .kind = "node",                                                                    \
                .dialect = (which),                                                                \
                .is_remote = true,                                                                 \
                .open = node_open,                                                                 \
                .allocate = node_allocate,                                                         \
                .release = node_release,                                                           \
                .upload = node_upload,                                                             \
                .download = node_download,                                                         \
                .clear = node_clear,                                                               \
                .build = node_build,                                                               \
                .launch = node_launch,                                                             \
                .finish = node_finish,                                                             \
                .mark = node_mark,                                                                 \
                .marked_s = node_marked_s }
const struct backend node_backends[HM_RT_DIALECTS] = { NODE_BACKEND(HM_RT_CUDA),
                                                       NODE_BACKEND(HM_RT_OPENCL) };
