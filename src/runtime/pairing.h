/* Whether the host and devices should run a launch in tandem, and in which shares. Needs
 * the lock. */
#pragma once
#include "runtime/tandem.h"

/* A correction takes no time of 0. */
static const double LEAST_S = 1e-9;

/* Before a launch: notes what the host's touches cost the last, if a device ran that alone. */
void pairing_observe(struct loop *loop, const struct policy_launch *question, double work);
/* Among the places in `question`, whose times are in seconds. Unless `ready`, devices count that
 * have not started or compiled. Without a gain worth having, it has no sides. */
struct pairing pairing_offer(struct loop *loop, const struct policy_launch *question,
                             const struct demand *demand, int threads, bool ready);
/* Sets the shares with which all sides finish together, and drops those that would add little. */
void pairing_balance(struct pairing *pairing);
/* When the slowest side would finish, with these shares. */
double pairing_finish_s(const struct pairing *pairing, const double *shares);
/* Makes a loop that could not be divided wait before it tries again. */
void pairing_rest(struct loop *loop);
