/* The objectives of Lenzi's section 1.4.3. */
#include "model/objective.h"

#include <strings.h>

bool objective_parse(const char *name, enum objective *objective)
{
    static const char *const names[] = { "time", "energy", "edp", "ed2p" };
    for (enum objective each = OBJECTIVE_TIME; each <= OBJECTIVE_ED2P; each++)
        if (strcasecmp(name, names[each]) == 0) {
            *objective = each;
            return true;
        }
    return false;
}

double objective_value(enum objective objective, double seconds, double joules)
{
    if (objective == OBJECTIVE_TIME)
        return seconds;
    return joules * (objective >= OBJECTIVE_EDP ? seconds : 1) *
           (objective == OBJECTIVE_ED2P ? seconds : 1);
}
