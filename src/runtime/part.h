/* One device's part of a tandem: queueing it, and waiting for it. Needs the lock. */
#pragma once
#include "runtime/loop.h"
#include "runtime/outcome.h"
#include "runtime/survey.h"

struct part {
    int place;
    long from, to;
    bool copies; /* it has its own of what is written, and needs no seam */
    bool joined;
    double work;
    struct demand timed; /* the last of its kernels, which is the one in `outcome.seconds` */
    struct outcome outcome;
};

/* False if none of it could be queued. If only its end could, `from` moves up to there. */
bool part_send(struct part *part, const struct hm_rt_launch *launch, struct loop *loop);
void part_join(struct part *part, struct loop *loop);
/* After that: the time of its kernels alone. */
double part_run_s(const struct part *part);
