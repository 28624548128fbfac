/* Listing and measuring devices. Each step runs in a child, so that a driver always starts cold,
 * and one that hangs or crashes costs only its own figures. */
#pragma once
#include "base/text.h"
#include "history/history.h"

/* Those that `names` give, each once. Without names, every GPU, or else every other device. */
bool measure_list(strings names, struct device_list *list, struct error *error);
/* Sets the processor's start-up and links. */
bool measure_device(struct processor *device, struct error *error);
/* Sets the power of the host or a GPU. */
bool measure_power(struct arena *arena, struct processor *processor, struct error *error);
