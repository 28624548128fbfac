/* Reading --objective and --power-cap. */
#include "cli/goal.h"

#include <stdlib.h>
#include <strings.h>

static bool read_watts(const char *text, double *watts)
{
    const char *unit = option_amount(text, watts);
    if (!unit)
        return false;
    unit += strspn(unit, " ");
    return !*unit || strcasecmp(unit, "W") == 0;
}

bool goal_option(const struct command *command, strings arguments, int *at, struct goal *goal,
                 int *status)
{
    const char *value;
    *status = EXIT_SUCCESS;
    if (option_with_value(arguments, at, "--objective", &value)) {
        if (!objective_parse(value, &goal->objective))
            *status =
                usage_error(command, "--objective takes " OBJECTIVE_CHOICES ", not '%s'", value);
        return true;
    }
    if (!option_with_value(arguments, at, "--power-cap", &value))
        return false;
    goal->capped = true;
    if (!read_watts(value, &goal->cap_watts))
        *status = usage_error(command, "--power-cap takes a number of watts, not '%s'", value);
    return true;
}
