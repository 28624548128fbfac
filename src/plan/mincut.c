/* Push-relabel, in waves.
 *
 * The graphs here are long and thin, as time is. Taking active nodes from the highest label down
 * lets flow gather as it travels, so a chain costs one pass. A node that is relabelled waits for
 * the next wave, so that no one pocket of trapped flow can use up the time between exact
 * relabellings. */
#include "plan/mincut.h"

#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { UNREACHABLE = INT_MAX / 2 };
/* Most flow ends near where it starts, so it is first moved within blocks that fit the cache. */
enum { FIRST_BLOCK = 1 << 12, BLOCK_GROWTH = 13 };

struct arc {
    int head;
    uint32_t reverse;
    int64_t room;
};

struct network network_start(int most_nodes)
{
    size_t nodes = (size_t)most_nodes + 1;
    return (struct network){ .counting = true, .first = must_allocate(nodes * sizeof(uint32_t)) };
}

void network_prepare(struct network *network)
{
    size_t nodes = (size_t)network->node_count;
    uint32_t total = 0;
    for (size_t node = 0; node <= nodes; node++) {
        uint32_t degree = network->first[node];
        network->first[node] = total;
        total += degree;
    }
    network->arcs = must_resize(NULL, total * sizeof *network->arcs);
    network->filled =
        memcpy(must_allocate(nodes * sizeof(uint32_t)), network->first, nodes * sizeof(uint32_t));
    network->excess = must_allocate(nodes * sizeof *network->excess);
    network->labels = must_allocate(nodes * sizeof *network->labels);
    network->counting = false;
    network->node_count = 0;
}

void network_free(struct network *network)
{
    free(network->first);
    free(network->filled);
    free(network->arcs);
    free(network->excess);
    free(network->labels);
}

int network_add_node(struct network *network)
{
    return network->node_count++;
}

void network_join(struct network *network, int a, int b, int64_t forward, int64_t backward)
{
    if (network->counting) {
        network->first[a]++;
        network->first[b]++;
        return;
    }
    uint32_t out = network->filled[a]++, back = network->filled[b]++;
    network->arcs[out] = (struct arc){ b, back, forward };
    network->arcs[back] = (struct arc){ a, out, backward };
}

void network_bias(struct network *network, int node, int64_t amount)
{
    if (!network->counting)
        network->excess[node] += amount;
}

bool network_on_sink_side(const struct network *network, int node)
{
    return network->labels[node] != UNREACHABLE;
}

/* A label is at most the distance to a node that can still take flow. */
struct flow {
    struct network *network;
    int low, high; /* the nodes being worked on; all others are labelled unreachable */
    int *order;    /* nodes by distance, at the last exact labelling */
    int *buckets;  /* the first active node with each label, or -1 */
    int *next;     /* in a bucket, or among those that wait */
    int waiting, highest;
    size_t work; /* arcs looked at since the last exact labelling */
};

static void activate(struct flow *flow, int node)
{
    int label = flow->network->labels[node];
    flow->next[node] = flow->buckets[label];
    flow->buckets[label] = node;
    flow->highest = MAX(flow->highest, label);
}

/* Returns whether any flow can still move. */
static bool label_exactly(struct flow *flow)
{
    struct network *n = flow->network;
    int reached = 0;
    for (int node = flow->low; node < flow->high; node++) {
        n->labels[node] = n->excess[node] < 0 ? 0 : UNREACHABLE;
        n->filled[node] = n->first[node];
        flow->buckets[node - flow->low] = -1;
        if (n->excess[node] < 0)
            flow->order[reached++] = node;
    }
    flow->highest = flow->waiting = -1;
    flow->work = 0;
    for (int done = 0; done < reached; done++) {
        int node = flow->order[done];
        if (n->excess[node] > 0)
            activate(flow, node);
        for (const struct arc *arc = n->arcs + n->first[node]; arc < n->arcs + n->first[node + 1];
             arc++)
            if (arc->head >= flow->low && arc->head < flow->high &&
                n->labels[arc->head] == UNREACHABLE && n->arcs[arc->reverse].room > 0) {
                n->labels[arc->head] = n->labels[node] + 1;
                flow->order[reached++] = arc->head;
            }
    }
    return flow->highest >= 0;
}

static void relabel(struct flow *flow, int node)
{
    struct network *n = flow->network;
    int lowest = UNREACHABLE;
    for (uint32_t at = n->first[node]; at < n->first[node + 1]; at++)
        if (n->arcs[at].room > 0 && n->labels[n->arcs[at].head] < lowest) {
            lowest = n->labels[n->arcs[at].head];
            n->filled[node] = at;
        }
    flow->work += n->first[node + 1] - n->first[node] + 1;
    n->labels[node] = lowest + 1 < flow->high - flow->low ? lowest + 1 : UNREACHABLE;
    if (n->labels[node] != UNREACHABLE) {
        flow->next[node] = flow->waiting;
        flow->waiting = node;
    }
}

static void discharge(struct flow *flow, int node)
{
    struct network *n = flow->network;
    int below = n->labels[node] - 1;
    flow->work++;
    for (uint32_t *at = &n->filled[node]; *at < n->first[node + 1]; ++*at) {
        struct arc *arc = &n->arcs[*at];
        if (arc->room == 0 || n->labels[arc->head] != below)
            continue;
        int64_t amount = MIN(arc->room, n->excess[node]), had = n->excess[arc->head];
        arc->room -= amount;
        n->arcs[arc->reverse].room += amount;
        n->excess[node] -= amount;
        n->excess[arc->head] += amount;
        if (had <= 0 && had + amount > 0)
            activate(flow, arc->head);
        if (n->excess[node] == 0)
            return;
    }
    relabel(flow, node);
}

static void run_wave(struct flow *flow)
{
    for (; flow->highest >= 0; flow->highest--, flow->work++)
        for (int node; (node = flow->buckets[flow->highest]) >= 0;) {
            flow->buckets[flow->highest] = flow->next[node];
            discharge(flow, node);
        }
    for (int node = flow->waiting, next; node >= 0; node = next) {
        next = flow->next[node];
        activate(flow, node);
    }
    flow->waiting = -1;
}

/* Moves all the flow that can move among these nodes. */
static void drain(struct flow *flow, int low, int high)
{
    size_t work_between = (size_t)(high - low);
    flow->low = low;
    flow->high = high;
    while (label_exactly(flow))
        while (flow->highest >= 0 && flow->work < 2 * work_between)
            run_wave(flow);
}

static void forget_labels(struct network *network, int low, int high)
{
    for (int node = low; node < high; node++)
        network->labels[node] = UNREACHABLE;
}

void network_cut(struct network *network)
{
    size_t nodes = (size_t)network->node_count, bytes = nodes * sizeof(int);
    struct flow flow = { .network = network,
                         .order = must_allocate(bytes),
                         .buckets = must_allocate(bytes),
                         .next = must_allocate(bytes) };
    for (int size = FIRST_BLOCK; size < network->node_count / BLOCK_GROWTH; size *= BLOCK_GROWTH) {
        forget_labels(network, 0, network->node_count);
        for (int low = 0; low < network->node_count; low += size) {
            drain(&flow, low, MIN(low + size, network->node_count));
            forget_labels(network, flow.low, flow.high);
        }
    }
    drain(&flow, 0, network->node_count);
    free(flow.order);
    free(flow.buckets);
    free(flow.next);
}
