/* Reading --objective and --power-cap. */
#include "cli/goal.h"

#include <stdlib.h>

bool goal_option(const struct command *command, strings arguments, int *at, struct goal *goal,
                 int *status)
{
    const char *value;
    *status = EXIT_SUCCESS;
    if (option_with_value(arguments, at, "--objective", &value)) {
        if (!objective_parse(value, &goal->objective))
            *status =
                usage_error(command, "--objective takes " OBJECTIVE_CHOICES ", not '%s'", value);
        setenv("HETMAP_OBJECTIVE", value, 1);
        return true;
    }
    if (!option_with_value(arguments, at, "--power-cap", &value))
        return false;
    if (!goal_parse_cap(value, goal))
        *status = usage_error(command, "--power-cap takes a number of watts, not '%s'", value);
    setenv("HETMAP_POWER_CAP", value, 1);
    return true;
}
