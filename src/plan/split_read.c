/* Reading a map's model, whose laws are given as coefficients or as samples to fit them to. */
#include "base/json.h"
#include "plan/split.h"

#include <math.h>

enum { VERSION = 1, MOST_SAMPLES = 500 };
/* With the reader's upper limit on amounts, this keeps every product finite. */
static const double SMALLEST = 1e-30, HIGHEST_EXPONENT = 2;

static double positive(struct json_file *file, const struct json *object, const char *key,
                       double otherwise)
{
    double value = json_member_amount(file, object, key, otherwise);
    if (value < SMALLEST)
        json_refuse(file, json_member(object, key), "\"%s\" must be above 0", key);
    return value;
}

static int count(struct json_file *file, const struct json *object, const char *key)
{
    double value = json_member_amount(file, object, key, JSON_REQUIRED);
    if (value >= 1 && value <= MOST_CONFIGURATIONS && value == floor(value))
        return (int)value;
    json_refuse(file, json_member(object, key),
                "\"%s\" must be a whole number from 1 to %d, not %g", key, MOST_CONFIGURATIONS,
                value);
    return 1;
}

/* NULL if it has none. */
static const struct json *samples_of(struct json_file *file, const struct json *device)
{
    const struct json *list = json_expect(file, device, "samples", JSON_ARRAY, false);
    int seen = 0;
    json_each (sample, list) {
        if (sample->kind != JSON_OBJECT)
            json_refuse(file, sample, "a sample must be an object");
        if (++seen > MOST_SAMPLES)
            json_refuse(file, sample, "there are over %d samples", MOST_SAMPLES);
    }
    return file->failed ? NULL : list;
}

static void refuse_both(struct json_file *file, const struct json *device, const char *keys)
{
    json_each (member, device)
        if (member->kind != JSON_NULL && among(member->key, keys))
            json_refuse(file, member, "\"%s\" is also fitted to the samples; remove one of them",
                        member->key);
}

static void read_cpu(struct arena *arena, struct json_file *file, const struct json *cpu,
                     struct map_model *model)
{
    struct cpu_power *power = &model->cpu.power;
    const struct json *list = samples_of(file, cpu);
    cpu_samples samples = { 0 };
    struct error error;
    model->cpu.cores = count(file, cpu, "cores");
    model->cpu.seconds_per_item = positive(file, cpu, "seconds_per_item", JSON_REQUIRED);
    power->idle_watts = json_member_amount(file, cpu, "idle_watts", 0);
    json_each (sample, list)
        vec_push(arena, &samples,
                 (struct cpu_sample){ count(file, sample, "cores"),
                                      positive(file, sample, "watts", JSON_REQUIRED) });
    if (!list) {
        power->base_watts = json_member_amount(file, cpu, "base_watts", JSON_REQUIRED);
        power->watts_per_core = json_member_amount(file, cpu, "watts_per_core", JSON_REQUIRED);
        return;
    }
    refuse_both(file, cpu, "base_watts watts_per_core");
    if (!cpu_power_fit(samples, power, &error))
        json_refuse(file, list, "cannot fit the cpu's samples: %s", error.message);
    else if (cpu_watts(power, 1) < 0 || cpu_watts(power, model->cpu.cores) < 0)
        json_refuse(file, list, "the line through the cpu's samples falls below 0 W");
}

static struct gpu_sample gpu_sample(struct json_file *file, const struct json *sample,
                                    const char *key)
{
    return (struct gpu_sample){ count(file, sample, "blocks"), count(file, sample, "warps"),
                                positive(file, sample, key, JSON_REQUIRED) };
}

/* Being linear in each variable, the law is least at a corner. */
static bool is_never_negative(const struct map_model *model)
{
    for (int corner = 0; corner < 4; corner++)
        if (gpu_watts(&model->gpu.power, corner & 1 ? model->gpu.blocks : 1,
                      corner & 2 ? model->gpu.warps : 1) < 0)
            return false;
    return true;
}

/* Coefficients are those of Lenzi's law unless the model says otherwise. */
static bool is_total_law(struct json_file *file, const struct json *gpu, bool sampled)
{
    const struct json *law = json_expect(file, gpu, "law", JSON_STRING, false);
    bool total = law ? same(law->string, "total") : sampled;
    if (law && !total && !same(law->string, "sqrt"))
        json_refuse(file, law, "\"law\" must be \"total\" or \"sqrt\"");
    json_each (member, gpu)
        if (total && !sampled && member->kind != JSON_NULL &&
            among(member->key, "watts_per_block watts_per_warp"))
            json_refuse(file, member, "the total law has no \"%s\"", member->key);
    return total;
}

static void read_gpu_power(struct json_file *file, const struct json *gpu, gpu_samples watts,
                           struct map_model *model)
{
    struct gpu_power *power = &model->gpu.power;
    const struct json *list = json_member(gpu, "samples");
    const struct json *one = json_expect(file, gpu, "one_sample", JSON_OBJECT, false);
    struct error error;
    power->total = is_total_law(file, gpu, watts.count > 0);
    power->warp_exponent = power->total ? TOTAL_EXPONENT : ROOT_EXPONENT;
    if (json_member(gpu, "warp_exponent"))
        power->warp_exponent = positive(file, gpu, "warp_exponent", JSON_REQUIRED);
    else if (power->total && watts.count && !one) /* a reference's own would not carry over */
        power->warp_exponent = 0;
    if (power->warp_exponent > HIGHEST_EXPONENT)
        json_refuse(file, json_member(gpu, "warp_exponent"), "\"warp_exponent\" is above %g",
                    HIGHEST_EXPONENT);
    if (watts.count) {
        refuse_both(file, gpu, "base_watts watts_per_block watts_per_warp watts_per_warp_block");
        if (!file->failed && !gpu_power_fit(watts, power, &error))
            json_refuse(file, list, "cannot fit the gpu's samples: %s", error.message);
    } else {
        power->base_watts = json_member_amount(file, gpu, "base_watts", JSON_REQUIRED);
        power->watts_per_block = json_member_amount(file, gpu, "watts_per_block", 0);
        power->watts_per_warp = json_member_amount(file, gpu, "watts_per_warp", 0);
        power->watts_per_warp_block = json_member_amount(file, gpu, "watts_per_warp_block", 0);
    }
    power->alpha = json_member_amount(file, gpu, "alpha", 1);
    if (one) {
        refuse_both(file, gpu, "alpha");
        if (!gpu_power_scale(gpu_sample(file, one, "watts"), power, &error))
            json_refuse(file, one, "cannot scale the gpu's power to this sample: %s",
                        error.message);
    }
    if (!is_never_negative(model))
        json_refuse(file, gpu, "the law fitted to the gpu's samples falls below 0 W");
}

static void read_gpu(struct arena *arena, struct json_file *file, const struct json *gpu,
                     struct map_model *model)
{
    const struct json *list = samples_of(file, gpu);
    gpu_samples watts = { 0 }, rates = { 0 };
    model->gpu.blocks = count(file, gpu, "blocks");
    model->gpu.warps = count(file, gpu, "warps");
    model->gpu.idle_watts = json_member_amount(file, gpu, "idle_watts", 0);
    json_each (sample, list) {
        if (json_member(sample, "items_per_s"))
            vec_push(arena, &rates, gpu_sample(file, sample, "items_per_s"));
        if (json_member(sample, "watts") || !json_member(sample, "items_per_s"))
            vec_push(arena, &watts, gpu_sample(file, sample, "watts"));
    }
    read_gpu_power(file, gpu, watts, model);
    if (rates.count == 0) {
        model->gpu.speed =
            (struct gpu_speed){ positive(file, gpu, "seconds_per_item", JSON_REQUIRED),
                                positive(file, gpu, "saturation_warps", INFINITY),
                                positive(file, gpu, "most_items_per_s", INFINITY),
                                json_member_amount(file, gpu, "serial_seconds_per_item", 0) };
        return;
    }
    refuse_both(file, gpu,
                "seconds_per_item saturation_warps most_items_per_s serial_seconds_per_item");
    if (!file->failed)
        model->gpu.speed = gpu_speed_fit(rates);
}

static void read_model(struct arena *arena, struct json_file *file, const struct json *root,
                       struct map_model *model)
{
    const struct json *cpu = json_expect(file, root, "cpu", JSON_OBJECT, true);
    const struct json *gpu = json_expect(file, root, "gpu", JSON_OBJECT, true);
    const struct json *link = json_expect(file, root, "link", JSON_OBJECT, true);
    if (file->failed)
        return;
    model->items = positive(file, root, "items", JSON_REQUIRED);
    model->other_watts = json_member_amount(file, root, "other_watts", 0);
    read_cpu(arena, file, cpu, model);
    read_gpu(arena, file, gpu, model);
    model->link.latency_s = json_member_amount(file, link, "latency_s", 0);
    model->link.bytes_per_s = positive(file, link, "bytes_per_s", INFINITY);
    model->link.watts = json_member_amount(file, link, "watts", 0);
    model->link.bytes_in = json_member_amount(file, link, "bytes_in", 0);
    model->link.bytes_out = json_member_amount(file, link, "bytes_out", 0);
    if ((double)model->cpu.cores * model->gpu.blocks * model->gpu.warps > MOST_CONFIGURATIONS)
        json_refuse(file, gpu, "cores times blocks times warps is above %d", MOST_CONFIGURATIONS);
}

bool map_model_read(const char *path, struct map_model *model, struct error *error)
{
    struct arena arena = { 0 };
    struct json_file file = json_file_at(path, error);
    const struct json *root = json_read(&arena, &file, NULL);
    *model = (struct map_model){ 0 };
    if (root && json_check_format(&file, root, "hetmap-split", VERSION))
        read_model(&arena, &file, root, model);
    arena_free(&arena);
    return root && !file.failed;
}
