"""Where launches run and how much data moves, as the summary tells."""

import cases
import pytest

WORKLOADS = cases.ROOT / "bench" / "workloads"

# The first range of iterations goes to the host, so that it can be timed. Each iteration checks in.
SLICED = """
#include <stdio.h>
#include <stdlib.h>
int main(void)
{
    enum { N = 40001 };
    unsigned *v = calloc(N, sizeof *v), last = 0, total = 5, h = 1;
    long i;
    #pragma omp parallel for reduction(+ : total) lastprivate(last, i)
    for (i = %s) {
        unsigned x = i;
        while (x %% 97 != 0)
            x = x * 1664525 + 1013904223;
        total += last = v[i] += x + 1;
    }
    for (int k = 0; k < N; k++)
        h = h * 31 + v[k];
    printf("%%u %%u %%u %%ld\\n", h, total, last, i);
}
"""


def workload(name, folder, device, **settings):
    cases.succeed(
        [cases.HETMAP, "cc", "-O2", "-fopenmp", WORKLOADS / f"{name}.c", "-o", "program", "-lm"],
        folder,
    )
    (folder / "mapped").write_text(f'#!/bin/sh\nexec "{folder}/program" small\n')
    (folder / "mapped").chmod(0o755)
    return cases.run_mapped(folder, device, **settings)[1]


def test_heat_keeps_its_grids_on_the_device(tmp_path):
    stats = workload("heat", tmp_path, "opencl")
    assert cases.launches(stats, "opencl") == [1200, 24, 1, 1]
    assert stats["transfers"]["bytes"] <= 3 * (2 * 512 * 512 * 8)


def test_data_that_both_sides_only_read_moves_once(tmp_path):
    stats = workload("kmeans", tmp_path, "opencl")
    points, labels, iterations = 50000 * 8 * 8, 50000 * 4, 10
    assert cases.launches(stats, "opencl") == [iterations, 1]
    assert stats["transfers"]["bytes"] < 2 * points + 2 * iterations * labels


def test_short_launches_never_start_a_candidate(tmp_path):
    stats = workload("tiny", tmp_path, "cpu,opencl", OMP_NUM_THREADS=1)
    assert cases.launches(stats, "cpu") == [1, 1500, 1500, 1500]
    assert stats["devices"] == []


@pytest.mark.parametrize(
    "header",
    ["0; i < N; i++", "3; i <= N - 1; i += 7", "N - 1; i >= 0; i--", "N - 1; i > 4; i -= 3"],
)
def test_a_launch_run_in_slices_does_each_iteration_once(header, tmp_path):
    source = tmp_path / "sliced.c"
    source.write_text(SLICED % header)
    cases.build(source, tmp_path)
    output, stats = cases.run_mapped(tmp_path, "cpu,opencl")
    assert output == cases.run_plain(tmp_path)
    assert sum(cases.launches(stats, "")) == 1


def test_pages_that_the_host_never_used_are_not_sent(tmp_path):
    cases.build(cases.CASES / "memory" / "blank_pages.c", tmp_path)
    array_bytes = 8 * (5 << 20)
    # Three of the five short-lived arrays are mostly blank around their middles.
    assert cases.run_mapped(tmp_path, "opencl")[1]["transfers"]["bytes"] < 8 * array_bytes
