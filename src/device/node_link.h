/* What the back end for nodes shares with the code that starts them. */
#pragma once
#include "device/node.h"
#include "device/wire.h"

#include <pthread.h>

struct node {
    struct wire work, builds;
    struct pulse pulse;
    double marks_s[MARKS];
    int queued;
    atomic_bool lost;
    pthread_mutex_t building;
    struct wire_launch launch; /* too large for the stacks that some programs give their threads */
};
/* One for each dialect, as a worker may have cores or a GPU. */
extern const struct backend node_backends[HM_RT_DIALECTS];
/* After a wire has failed: gives the cause, and makes all later calls fail. Returns false. */
bool node_lose(struct device *device, struct error *error);
