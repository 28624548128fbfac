/* The host's power line. */
#include "model/cpu_power.h"

#include "base/numeral.h"
#include "model/line.h"

#include <stdio.h>
#include <string.h>

/* From Lenzi's 16 Xeon cores (section 6.2.2), which idle at 32 W and draw 38 W + 2.5 W a core. */
static const double IDLE_WATTS_PER_CORE = 2, AWAKE_WATTS = 6, WATTS_PER_CORE = 2.5;

struct cpu_power cpu_power_default(int cores)
{
    double idle_watts = IDLE_WATTS_PER_CORE * cores;
    return (struct cpu_power){ idle_watts, idle_watts + AWAKE_WATTS, WATTS_PER_CORE };
}

bool cpu_power_parse(const char *text, struct cpu_power *power, struct error *error)
{
    double *fields[] = { &power->idle_watts, &power->base_watts, &power->watts_per_core };
    char copy[128], *rest = copy;
    bool read = snprintf(copy, sizeof copy, "%s", text) < (int)sizeof copy;
    for (size_t i = 0; read && i < COUNT_OF(fields); i++) {
        char *word = strsep(&rest, ",");
        read = word && numeral_read(word + strspn(word, " "), '.', fields[i]) && *fields[i] >= 0;
    }
    if (!read || rest)
        return fail(error, "the cpu's watts must be IDLE,BASE,PER_CORE, as in 32,38,2.5; not '%s'",
                    text);
    return (cpu_watts(power, 1) > 0 && cpu_watts(power, 1) >= power->idle_watts) ||
           fail(error, "the cpu's watts '%s' give a busy core no more power than none", text);
}

bool cpu_power_fit(cpu_samples samples, struct cpu_power *power, struct error *error)
{
    struct line_sums sums = { 0 };
    struct line line;
    vec_each (sample, samples)
        line_add(&sums, sample.cores, sample.watts, 1);
    if (!line_fit(&sums, &line))
        return fail(error, "they need two different numbers of cores");
    power->watts_per_core = line.slope;
    power->base_watts = line.intercept;
    return true;
}

double cpu_watts(const struct cpu_power *power, double busy_cores)
{
    return power->idle_watts + MIN(busy_cores, 1) * (power->base_watts - power->idle_watts) +
           busy_cores * power->watts_per_core;
}

double cpu_joules(const struct cpu_power *power, double seconds, double core_s)
{
    return seconds > 0 ? seconds * cpu_watts(power, core_s / seconds) : 0;
}
