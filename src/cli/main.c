/* Dispatching to a command. */
#include "cli/cli.h"
#include "device/vendors.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static const struct command *const commands[] = {
    &cc_command,      &explain_command,  &devices_command, &calibrate_command, &run_command,
    &history_command, &tune_command,     &plan_command,    &report_command,    &fit_command,
    &split_command,   &simulate_command, &worker_command
};

int usage_error(const struct command *command, const char *format, ...)
{
    struct arena arena = { 0 };
    va_list arguments;
    va_start(arguments, format);
    complain("%s; see 'hetmap %s%s--help'", arena_vformat(&arena, format, arguments),
             command ? command->name : "", command ? " " : "");
    va_end(arguments);
    arena_free(&arena);
    return EXIT_USAGE;
}

void offer_platform(struct arena *arena)
{
    vendors_hide(arena, path_installed(arena, CLI_DEPTH, "lib/libhetmap-icd.so"));
}

int report(const struct error *error)
{
    struct arena arena = { 0 };
    complain("%s", printable(&arena, error->message)); /* it may quote a file */
    arena_free(&arena);
    return EXIT_FAILURE;
}

static void print_overview(FILE *out)
{
    fputs("usage: hetmap COMMAND [ARGUMENTS]\n\n"
          "Runs each loop of an unmodified OpenMP C program on the CPU or GPU that suits it:\n\n"
          "    CC=\"hetmap cc\" make && ./program\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'hetmap COMMAND --help' tells more, and 'hetmap --version' gives the version.\n", out);
}

static int dispatch(struct arena *arena, const char *name, strings arguments)
{
    if (among(name, "--help -h help")) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (same(name, "--version")) {
        puts("hetmap " HETMAP_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const struct command *command = commands[i];
        if (!same(name, command->name))
            continue;
        if (!command->help || arguments.count == 0 || !among(arguments.items[0], "--help -h"))
            return command->run(arena, arguments);
        fputs(command->help, stdout);
        return EXIT_SUCCESS;
    }
    return usage_error(NULL, "there is no command '%s'", name);
}

int main(int count, char **words)
{
    /* For builds that want one word, or that look for "gcc" in it. */
    bool is_compiler = among(base_name(words[0]), "hetmap-cc hetmap-gcc");
    if (count < 2 && !is_compiler) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    struct arena arena = { 0 };
    int status = is_compiler
                     ? cc_command.run(&arena, (strings){ (const char **)words + 1, count - 1 })
                     : dispatch(&arena, words[1], (strings){ (const char **)words + 2, count - 2 });
    arena_free(&arena);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("cannot write the output: %s", strerror(errno));
    return EXIT_FAILURE;
}
