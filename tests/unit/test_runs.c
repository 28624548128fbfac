/* Runs against an array with a state for every byte. */
#include "check.h"
#include "runtime/runs.h"

enum { BYTES = 97 };

TEST(runs_match_a_plain_array_and_stay_merged)
{
    uint64_t seed = 3;
    struct runs runs;
    copies plain[BYTES];
    runs_start(&runs, BYTES, 1);
    for (int i = 0; i < BYTES; i++)
        plain[i] = 1;
    for (int round = 0; round < 20000; round++) {
        long start = draw(&seed, 0, BYTES - 1);
        struct run piece = runs_piece(&runs, (size_t)start, (size_t)draw(&seed, start + 1, BYTES));
        piece.valid = (copies)draw(&seed, 1, 3);
        runs_set(&runs, piece);
        for (size_t i = piece.start; i < piece.end; i++)
            plain[i] = piece.valid;

        int changes = 0;
        for (size_t i = 0; i < BYTES; i++) {
            assert_int_equal(runs_at(&runs, i).valid, plain[i]);
            changes += i > 0 && plain[i] != plain[i - 1];
        }
        assert_int_equal(runs.count, changes + 1);
    }
    runs_free(&runs);
}

RUN_TESTS(CASE(runs_match_a_plain_array_and_stay_merged))
