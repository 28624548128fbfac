/* Matching arguments with options, and checking their values. */
#include "cli/options.h"

#include "base/numeral.h"

#include <math.h>
#include <stdlib.h>

bool option_with_value(strings arguments, int *at, const char *name, const char **value)
{
    const char *word = arguments.items[*at], *rest = word + MIN(strlen(name), strlen(word));
    if (!starts_with(word, name) || (*rest != '\0' && *rest != '='))
        return false;
    bool follows = *at + 1 < arguments.count && !starts_with(arguments.items[*at + 1], "--");
    *value = *rest == '=' ? rest + 1 : follows ? arguments.items[++*at] : "";
    return true;
}

/* A comma may be meant as a decimal mark, so it does not set thousands apart here. */
bool option_number(const char *text, double least, double most, bool whole, double *value)
{
    return !strchr(text, ',') && numeral_read(text, '.', value) && *value >= least &&
           *value <= most && (!whole || *value == floor(*value));
}

static int set_number(const struct command *command, const struct option *option, const char *text)
{
    double number, most = option->most > 0 ? option->most : INFINITY;
    const char *kind = option->count ? "whole number" : "number";
    if (!option_number(text, option->least, most, option->count, &number))
        return isinf(most) ? usage_error(command, "%s takes a %s from %.15g up, not '%s'",
                                         option->name, kind, option->least, text)
                           : usage_error(command, "%s takes a %s from %.15g to %.15g, not '%s'",
                                         option->name, kind, option->least, most, text);
    if (option->count)
        *option->count = (long)number;
    else if (option->number)
        *option->number = number;
    return EXIT_SUCCESS;
}

static int set(const struct command *command, const struct option *option, const char *value)
{
    if (option->witness)
        *option->witness = option->name;
    if (option->on)
        *option->on = true;
    else if (!*value)
        return usage_error(command, "%s needs a value", option->name);
    else if (option->text)
        *option->text = value;
    else if (option->variable)
        setenv(option->variable, value, true);
    else
        return set_number(command, option, value);
    return EXIT_SUCCESS;
}

/* The programs that the command starts get the goal too. */
static bool match_goal(struct syntax syntax, strings arguments, int *at, int *status)
{
    const char *value;
    *status = EXIT_SUCCESS;
    if (option_with_value(arguments, at, "--objective", &value)) {
        if (!objective_parse(value, &syntax.goal->objective))
            *status = usage_error(syntax.command,
                                  "--objective takes " OBJECTIVE_CHOICES ", not '%s'", value);
        setenv("HETMAP_OBJECTIVE", value, 1);
        return true;
    }
    if (!option_with_value(arguments, at, "--power-cap", &value))
        return false;
    if (!goal_parse_cap(value, syntax.goal))
        *status =
            usage_error(syntax.command, "--power-cap takes a number of watts, not '%s'", value);
    setenv("HETMAP_POWER_CAP", value, 1);
    return true;
}

/* Returns whether the argument is one of the options; `status` is then whether it is valid. */
static bool match(struct syntax syntax, strings arguments, int *at, int *status)
{
    const char *value = "";
    for (const struct option *option = syntax.options; option->name; option++)
        if (option->on ? same(arguments.items[*at], option->name)
                       : option_with_value(arguments, at, option->name, &value)) {
            *status = set(syntax.command, option, value);
            return true;
        }
    return syntax.goal && match_goal(syntax, arguments, at, status);
}

int option_read(struct syntax syntax, strings arguments, int *at)
{
    int status;
    return match(syntax, arguments, at, &status)
               ? status
               : usage_error(syntax.command, "unknown option '%s'", arguments.items[*at]);
}

int options_read(struct arena *arena, struct syntax syntax, strings arguments, strings *operands)
{
    int status = EXIT_SUCCESS;
    for (int at = 0; at < arguments.count && status == EXIT_SUCCESS; at++) {
        const char *word = arguments.items[at];
        if (operands && (word[0] != '-' || !word[1]))
            vec_push(arena, operands, word);
        else if (operands)
            status = option_read(syntax, arguments, &at);
        else if (!match(syntax, arguments, &at, &status))
            status = usage_error(syntax.command, "unknown argument '%s'", word);
    }
    return status;
}
