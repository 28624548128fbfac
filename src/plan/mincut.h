/* A minimum cut between a source and a sink. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Capacities are integers, so that the result is exact. All finite ones together must stay below
 * this. */
#define UNCUTTABLE ((int64_t)1 << 61)

/* Arcs are laid out by node, so a graph is described twice: once to count, and after
 * network_prepare, again in just the same way. */
struct network {
    int node_count;
    bool counting;
    uint32_t *first; /* of each node's arcs, and one more */
    uint32_t *filled;
    struct arc *arcs;
    int64_t *excess; /* capacity from the source, less that to the sink */
    int *labels;
};

struct network network_start(int most_nodes);
void network_prepare(struct network *network);
void network_free(struct network *network);

int network_add_node(struct network *network);
/* `forward` is paid if `a` is on the source's side and `b` on the sink's; `backward` for the
 * reverse. */
void network_join(struct network *network, int a, int b, int64_t forward, int64_t backward);
/* How much more it costs to have the node on the sink's side than on the source's; may
 * be negative. */
void network_bias(struct network *network, int node, int64_t amount);

/* Finds the minimum cut with the fewest nodes on the sink's side. */
void network_cut(struct network *network);
bool network_on_sink_side(const struct network *network, int node);
