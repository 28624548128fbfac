/* What a user asks to have least of. */
#pragma once
#include <stdbool.h>

enum objective { OBJECTIVE_TIME, OBJECTIVE_ENERGY, OBJECTIVE_EDP, OBJECTIVE_ED2P };
#define OBJECTIVE_CHOICES "time, energy, edp or ed2p"

/* In any letter case. False if there is no such name. */
bool objective_parse(const char *name, enum objective *objective);
double objective_value(enum objective objective, double seconds, double joules);

/* Zeroed, it is least time at any power. */
struct goal {
    enum objective objective;
    bool capped;
    double cap_watts;
};

/* From a number, with or without its unit, whatever the locale. */
bool goal_parse_cap(const char *text, struct goal *goal);
const char *objective_name(enum objective objective);

static inline double goal_cap_watts(struct goal goal)
{
    return goal.capped ? goal.cap_watts : __builtin_inf();
}
