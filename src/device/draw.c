/* The power that a device draws under a steady load. */
#include "base/process.h"
#include "device/meter.h"

#include <stdatomic.h>
#include <unistd.h>

/* A step of NVML's counter covers 0.1 s, so the first one after this is all under the load. Two
 * more make the 4 ms that a reading takes an error of 2% at worst. */
enum { SETTLING_US = 110000, METERED_US = 170000 };

struct watch {
    struct meter *meter;
    double watts;
    atomic_bool ended;
};

static void *watch_meter(void *argument)
{
    struct watch *watch = argument;
    struct meter *meter = watch->meter;
    usleep(SETTLING_US);
    meter_await_step(meter);
    double joules = meter->counted_joules, began_s = meter->last_step_s;
    usleep(METERED_US);
    if (meter_await_step(meter))
        watch->watts = (meter->counted_joules - joules) / (meter->last_step_s - began_s);
    watch->ended = true;
    return NULL;
}

bool meter_draw(struct meter *meter, bool (*work)(void *), void *context, struct draw *draw)
{
    struct watch watch = { .meter = meter };
    pthread_t watcher;
    if (meter->trouble.message[0])
        return false;
    if (pthread_create(&watcher, NULL, watch_meter, &watch) != 0)
        return fail(&meter->trouble, "cannot start a thread");
    double began_s = seconds_now(), repeats = 0;
    bool worked;
    do {
        worked = work(context);
        repeats++;
    } while (worked && !watch.ended);
    double seconds = seconds_now() - began_s;
    pthread_join(watcher, NULL);
    *draw = (struct draw){ watch.watts, repeats / seconds };
    return worked && watch.watts > 0;
}
