/* What comes before solving: making records, reading profiles, and the solvers' defaults. */
#include "cli/planning.h"

#include "cli/cli.h"
#include "runtime/settings.h"

#include <stdlib.h>
#include <sys/stat.h>

struct solver_options default_solver_options(struct arena *arena)
{
    return (struct solver_options){ .time_limit_s = 60,
                                    .mip_program =
                                        path_installed(arena, CLI_DEPTH, "libexec/hetmap/mip") };
}

struct profile *read_profiles(strings paths, struct error *error)
{
    struct profile *profile = profile_read(paths.items[0], error);
    for (int i = 1; profile && i < paths.count; i++) {
        struct profile *other = profile_read(paths.items[i], error);
        bool merged = other && (profile_merge(profile, other, error) ||
                                fail(error, "cannot merge %s into %s: %s", paths.items[i],
                                     paths.items[0], error->message));
        profile_free(other);
        if (!merged) {
            profile_free(profile);
            profile = NULL;
        }
    }
    return profile;
}

bool prepare_record(const char *path, struct error *error)
{
    setenv("HETMAP_RECORD", path, 1);
    setenv(RECORD_PREPARED_VARIABLE, "1", 1);
    return file_write(path, "", 0, error);
}

bool has_record(const char *path, struct error *error)
{
    struct stat status;
    return (stat(path, &status) == 0 && status.st_size > 0) ||
           fail(error, "nothing was recorded: the program must be built by 'hetmap cc -fopenmp' "
                       "and run a loop that can leave the host, or launch an OpenCL kernel; and it "
                       "must end by exit() or by returning");
}
