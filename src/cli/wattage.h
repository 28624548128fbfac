/* Measuring power, for `hetmap calibrate`. Each fails, with the reason, where there is no meter. */
#pragma once
#include "device/meter.h"
#include "model/cpu_power.h"
#include "model/gpu_laws.h"

/* Idle, and Lenzi's line through one busy core and all. */
bool wattage_of_host(struct arena *arena, struct cpu_power *power, struct error *error);
/* The card must not be open yet, and is left open. `sleeping` gets the reference's samples. */
bool wattage_of_card(struct device *card, struct meter *meter, struct card_power *power,
                     struct gpu_sample sleeping[FITTING_SAMPLES], struct error *error);
