/* The loop's largest launch on a GPU is the map, and each iteration is an item. */
#include "cli/recollect.h"

#include "base/text.h"
#include "cli/energy.h"
#include "cli/machine.h"

#include <math.h>

struct search {
    struct recollection *wanted;
    struct error *error;
    bool found;
};

static bool find_kernel(struct store *store, struct recollection *wanted, uint64_t *kernel)
{
    bool found = false;
    struct query *query =
        store_query(store,
                    "SELECT kernel, program FROM samples WHERE name = ? AND program = "
                    "coalesce(?, program) ORDER BY used DESC LIMIT 1",
                    "tt", wanted->loop, wanted->program);
    for (; query_next(query); found = true) {
        *kernel = (uint64_t)query_integer(query);
        wanted->program = printable(store_arena(store), query_text(query));
    }
    return found;
}

static struct sample largest(samples all)
{
    struct sample best = all.items[0];
    vec_each (sample, all)
        best = sample.demand.work > best.demand.work ? sample : best;
    return best;
}

/* Returns whether the kernel's own power is known. The laws depend on the total of warps alone. */
static bool model_gpu(struct arena *arena, const struct processor *card, struct experience known,
                      struct map_model *model)
{
    struct sample launch = largest(known.samples);
    double most_warps = MIN(ceil(launch.demand.device_width / WARP), USEFUL_WARPS * card->lanes);
    gpu_samples rates = { 0 };
    struct error ignored;
    bool drawn = false;
    model->gpu.blocks = (int)MAX(MIN(card->lanes, most_warps), 1);
    model->gpu.warps = (int)MAX(ceil(most_warps / card->lanes), 1);
    model->gpu.idle_watts = card->card_power.idle_watts;
    model->gpu.power = card_reference(&card->card_power);
    model->gpu.power.alpha = USUAL_ALPHA;
    vec_push(arena, &rates, (struct gpu_sample){ most_warps, 1, model->items / launch.seconds });
    vec_each (draw, known.draws) {
        double items_per_s = draw.work_per_s * model->items / launch.demand.work;
        struct gpu_sample watts = { MIN(draw.warps, most_warps), 1, draw.watts };
        if (draw.warps < most_warps)
            vec_push(arena, &rates, (struct gpu_sample){ draw.warps, 1, items_per_s });
        drawn |= gpu_power_scale(watts, &model->gpu.power, &ignored);
    }
    model->gpu.speed = gpu_speed_fit(rates);
    return drawn;
}

static void model_link(const struct processor *card, double bytes, struct map_model *model)
{
    const struct link *link = &card->links[UP][starts_with(card->key, "cuda")];
    model->link.latency_s = link->latency_s;
    model->link.bytes_per_s = link->bytes_per_s;
    model->link.watts = card->card_power.copy_watts;
    model->link.bytes_in = bytes / model->items;
}

static bool build_model(struct store *store, struct recollection *wanted, struct error *error)
{
    struct arena *arena = store_arena(store);
    struct map_model *model = &wanted->model;
    struct processor host = machine_host(store);
    uint64_t kernel = 0;
    if (!find_kernel(store, wanted, &kernel))
        return fail(error, "the history has no loop '%s'; 'hetmap history' lists those it has",
                    wanted->loop);
    const struct processor *card = processor_find(history_devices(store, host.key), "auto");
    struct experience on_host = history_experience(store, kernel, host.key, host.lanes);
    struct experience on_card = history_experience(store, kernel, card ? card->key : "", 0);
    if (!card || on_card.samples.count == 0 || on_host.samples.count == 0)
        return fail(error, "%s has not been timed on %s; run its program once with --device %s",
                    wanted->loop, on_host.samples.count ? "a GPU" : "the cpu",
                    on_host.samples.count ? "cuda" : "cpu");

    struct demand demand = largest(on_card.samples).demand;
    int threads = on_host.samples.items[0].lanes;
    double host_s = cost_seconds(experience_cost(&on_host, &host.predictor, &demand, threads));
    model->items = MAX(demand.host_width, 1);
    model->cpu.cores = (int)MIN(host.lanes, model->items);
    model->cpu.seconds_per_item = host_s * MIN(threads, model->items) / model->items;
    model->cpu.power = cpu_power_of(&host);
    model_link(card, wanted->resident ? 0 : demand.bytes, model);
    bool drawn = model_gpu(arena, card, on_card, model);
    wanted->basis =
        arena_format(arena,
                     "From %s, with %.0f items. Times are measured; the card's power is %s, and "
                     "this kernel's is %s.",
                     wanted->program, model->items,
                     card->metered ? "measured" : "assumed ('hetmap calibrate' measures it)",
                     drawn ? "measured" : "assumed (a run under a power cap measures it)");
    return true;
}

static void search_store(struct store *store, void *context)
{
    struct search *search = context;
    search->found = build_model(store, search->wanted, search->error);
}

bool recollect_model(struct arena *arena, struct recollection *recollection, struct error *error)
{
    struct search search = { recollection, error, false };
    return store_use(arena, STORE_READ, search_store, &search, error) && search.found;
}
