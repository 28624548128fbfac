/* Nodes: workers on other machines, as devices. All start together, when the first is
 * looked for. */
#pragma once
#include "device/device.h"

enum { MOST_NODES = 7 };

struct node_settings {
    int count;
    double patience_s; /* for joining, and for any silence later */
};
/* `prefix` is that of this installation, and must last. */
void nodes_configure(struct node_settings settings, const char *prefix);
/* 1 for "node1" or "node"; 0 for any name that is no node's. */
int node_number(const char *name);
bool node_find(int number, struct device *device, struct error *error);
/* What a node is taken to be until it has joined: a machine like this one. */
struct device node_guess(void);
