/* A part with much to copy back goes in waves, from its last iterations to its first. One wave's
 * results then come down the link while the next one's input goes up. */
#include "runtime/part.h"

#include "runtime/offload.h"
#include "runtime/residence.h"
#include "runtime/seam.h"

enum {
    /* Copying this much takes 150 us, several times as long as queueing a wave. */
    LEAST_WAVE_BYTES = 8 << 20,
    /* The first upload and the last download overlap nothing. With eight, they add an eighth. */
    MOST_WAVES = 8,
};

static struct survey survey;

/* A place has room for one kernel's reductions at a time. */
static long count_waves(const struct part *part, const struct hm_rt_kernel *kernel)
{
    if (part->copies || places[part->place].remote || kernel->last_bytes + kernel->row_bytes > 0)
        return 1;
    size_t bytes = 0;
    for (const struct region *r = survey.regions; r < survey.regions + kernel->root_count; r++)
        bytes += offload_sends_back(r) ? region_bytes(r) : 0;
    long waves = MIN((long)(bytes / LEAST_WAVE_BYTES), MIN(part->to - part->from, MOST_WAVES));
    while (waves > 1 && !place_is_filled(part->place, survey.demand.device_width / (double)waves))
        waves--;
    return MAX(waves, 1);
}

/* Queues the iterations that have just been surveyed. */
static bool send_wave(struct part *part, struct hm_rt_launch wave, struct loop *loop)
{
    int root_count = wave.kernel->root_count;
    if (part->copies)
        seam_copy_written(&survey, root_count);
    else if (!survey_writes_only_blocks(&survey, root_count))
        return false;
    const struct build *build = loop_build(loop, part->place, survey.variant);
    enum offload_manner manner = wave.count == part->to ? OFFLOAD_ALONGSIDE : OFFLOAD_FOLLOWING;
    struct outcome outcome;
    struct error error;
    if (build->progress != READY)
        return false;
    if (!offload(&wave, &survey, build, manner, &outcome, &error)) {
        loop_hindered(loop, &error);
        return false;
    }
    outcome.deferred_s += part->outcome.deferred_s;
    part->outcome = outcome;
    part->timed = survey.demand;
    part->work += survey.demand.work;
    return true;
}

static void send_waves(struct part *part, const struct hm_rt_launch *launch, struct loop *loop,
                       long waves)
{
    struct block *blocks[HM_RT_MAX_ROOTS];
    int block_count = 0;
    for (struct region *r = survey.regions; r < survey.regions + launch->kernel->root_count; r++)
        if (r->block)
            residence_seal(blocks[block_count++] = r->block, region_start(r), region_end(r),
                           part->place, r->writes);
    long end = part->to;
    for (; waves > 0; waves--) {
        long start = end - (end - part->from) / waves;
        if (!survey_part(launch, start, end, &survey) ||
            !send_wave(part, launch_part(launch, start, end), loop))
            break;
        end = start;
    }
    part->from = end;
    while (block_count > 0)
        residence_unseal(blocks[--block_count]);
}

bool part_send(struct part *part, const struct hm_rt_launch *launch, struct loop *loop)
{
    if (!survey_part(launch, part->from, part->to, &survey))
        return false;
    residences_begin_launch();
    long waves = count_waves(part, launch->kernel);
    if (waves == 1)
        return send_wave(part, launch_part(launch, part->from, part->to), loop);
    send_waves(part, launch, loop, waves);
    return part->from < part->to;
}

void part_join(struct part *part, struct loop *loop)
{
    offload_join(loop->kernel, part->place, &part->outcome);
    part->joined = true;
    loop->work += part->work - part->timed.work;
    timing_observe(loop, part->place, &part->timed, part->outcome.seconds);
}

double part_run_s(const struct part *part)
{
    return part->outcome.seconds * part->work / MAX(part->timed.work, 1);
}
