/* The objectives of Lenzi's section 1.4.3. */
#include "model/objective.h"

#include "base/numeral.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *const names[] = { "time", "energy", "edp", "ed2p" };

const char *objective_name(enum objective objective)
{
    return names[objective];
}

bool objective_parse(const char *name, enum objective *objective)
{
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

bool goal_parse_cap(const char *text, struct goal *goal)
{
    char number[64];
    size_t length = strcspn(text, " Ww");
    const char *unit = text + length + strspn(text + length, " ");
    goal->capped = true;
    return snprintf(number, sizeof number, "%.*s", (int)length, text) < (int)sizeof number &&
           numeral_read(number, '.', &goal->cap_watts) && goal->cap_watts >= 0 &&
           (!*unit || strcasecmp(unit, "W") == 0);
}
