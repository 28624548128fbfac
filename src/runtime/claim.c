/* A lock on the file, held until exit, turns away the programs that this one starts. */
#include "runtime/claim.h"

#include "base/file.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds(const char *path, const char *placeholder)
{
    struct arena arena = { 0 };
    struct text content = { .arena = &arena };
    struct error ignored;
    struct stat status;
    bool untouched = stat(path, &status) == 0 && (size_t)status.st_size == strlen(placeholder) &&
                     file_read(path, &content, &ignored) &&
                     same(text_string(&content), placeholder);
    arena_free(&arena);
    return untouched;
}

bool claim_output(const char *path, const char *prepared, const char *placeholder)
{
    if (runtime.forked)
        return false;
    if (access(path, F_OK) == 0 && !file_is_regular(path))
        return true;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    bool taken = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    bool claimed = !taken && (!getenv(prepared) || holds(path, placeholder));
    if (!claimed && fd >= 0)
        close(fd);
    return claimed;
}
