/* Launch shapes and the kernel cache. The tests run with HETMAP_HOME in an empty folder. */
#include "base/file.h"
#include "check.h"
#include "device/cache.h"
#include "device/device.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

TEST(every_grid_is_one_that_cuda_accepts)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct device device = { .units = (int)draw(&seed, 1, 300),
                                 .is_cpu = draw(&seed, 0, 3) == 0 };
        long lengths[HM_RT_AXES];
        for (int axis = 0; axis < HM_RT_AXES; axis++)
            lengths[axis] = draw(&seed, 0, 1L << draw(&seed, 0, 30));
        int most = (int)draw(&seed, 1, 1024);
        struct grid grid =
            grid_choose(&device, lengths, most, draw(&seed, 0, 1), (double)draw(&seed, 0, 1 << 30));
        size_t members = grid.members[0] * grid.members[1] * grid.members[2];
        assert_in_range(members, 1, MIN(most, HM_RT_MAX_GROUP));
        assert_int_equal(members & (members - 1), 0);
        assert_in_range(grid.members[2], 1, 64);
        for (int axis = 0; axis < HM_RT_AXES; axis++)
            assert_in_range(grid.groups[axis], 1, axis ? 65535 : INT32_MAX);
    }
}

TEST(a_short_loop_is_spread_over_the_whole_card)
{
    struct device card = { .units = 132 };
    struct grid grid = grid_choose(&card, (long[]){ 5000, 1, 1 }, 1024, false, 0);
    assert_true(grid_group_count(&grid) >= 132);
}

static const char *only_entry(struct arena *arena)
{
    glob_t found;
    assert_int_equal(
        glob(arena_format(arena, "%s/*", path_cache(arena, "kernels")), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    const char *path = arena_format(arena, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

TEST(the_cache_returns_only_what_was_stored_whole)
{
    struct arena arena = { 0 };
    struct text binary = { .arena = &arena }, loaded = { .arena = &arena },
                entry = { .arena = &arena };
    struct error error;
    text_append(&binary, "\177ELF\0code", 9);
    assert_false(cache_load("key", &loaded));
    cache_store("key", &binary);
    assert_false(cache_load("another key", &loaded));
    assert_true(cache_load("key", &loaded));
    assert_int_equal(loaded.length, 9);
    assert_memory_equal(loaded.data, binary.data, 9);

    const char *path = only_entry(&arena);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 077, 0);
    assert_true(file_read(path, &entry, &error));
    for (size_t at = 0; at < entry.length; at++) {
        assert_true(file_write(path, entry.data, at, &error));
        assert_false(cache_load("key", &loaded));
        entry.data[at] ^= 1;
        assert_true(file_write(path, entry.data, entry.length, &error));
        assert_false(cache_load("key", &loaded));
        entry.data[at] ^= 1;
    }

    assert_true(file_write(path, entry.data, entry.length, &error));
    assert_int_equal(chmod(path_cache(&arena, "kernels"), 0777), 0);
    assert_false(cache_load("key", &loaded)); /* anyone could have put it there */
    arena_free(&arena);
}

RUN_TESTS(CASE(every_grid_is_one_that_cuda_accepts),
          CASE(a_short_loop_is_spread_over_the_whole_card),
          CASE(the_cache_returns_only_what_was_stored_whole))
