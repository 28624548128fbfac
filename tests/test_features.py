"""The static features and the tests of a candidate, as `explain` gives them."""

import json

import cases
import pytest

SOURCE = """
#include <math.h>
static float weight(float x) { return x > 1 ? expf(x) : x; }
void f(int n, float *y, const float *a, const float *x, const int *index, double *z)
{
    #pragma omp parallel for
    %s
}
"""


def explained(folder, loop, *flags):
    (folder / "f.c").write_text(SOURCE % loop)
    report = cases.succeed([cases.HETMAP, "explain", "f.c", "--json", *flags], folder)
    return json.loads(report)["loops"][0]


def counts(loop):
    return {name: each["count"] for name, each in loop["features"].items() if each["count"]}


MATRIX = (
    "for (int i = 0; i < n; i++) { float s = 0; for (int j = 0; j < 50; j++) s += %s; y[i] = s; }"
)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("a[i * n + j] * x[j]", {"uncoalesced": 50, "broadcast": 50, "coalesced": 1}),
        ("a[j * n + i] * x[j]", {"coalesced": 51, "broadcast": 50, "strided": 50}),
        (
            "x[index[j]] * x[index[j + 1]]",
            {"uncoalesced": 100, "broadcast": 100, "coalesced": 1, "strided": 100},
        ),
    ],
)
def test_accesses_are_sorted_by_stride_and_weighted_by_trips(term, expected, tmp_path):
    found = counts(explained(tmp_path, MATRIX % term))
    assert found["float"] == 100
    memory = ("coalesced", "broadcast", "uncoalesced", "strided")
    assert {name: found[name] for name in memory if name in found} == expected


def test_callees_count_at_each_call_and_branches_for_half(tmp_path):
    loop = explained(
        tmp_path, "for (int i = 0; i < n; i++) z[i] = weight(x[i]) * 2.0 + weight(a[i]);"
    )
    found = counts(loop)
    assert (found["special"], found["branch"], found["float"], found["double"]) == (40, 3, 2, 2)
    assert loop["tests"]["capability"]["needs"] == ["double precision", "math functions"]


def test_only_what_gcc_can_vectorise_is_not_scalar(tmp_path):
    plain = "for (int i = 0; i < n; i++) y[i] = 2 * x[i];"
    assert "scalar" not in counts(explained(tmp_path, plain, "-O3"))
    assert counts(explained(tmp_path, plain, "-O1"))["scalar"] == 4
    assert counts(explained(tmp_path, MATRIX % "a[i * n + j]", "-O3"))["scalar"] > 100


@pytest.mark.parametrize(
    ("loop", "cost", "intensity"),
    [
        ("for (int i = 0; i < 100; i++) y[i] = x[i];", False, False),
        ("for (int i = 9999999; i >= 0; i -= 2) y[i] = x[i];", True, False),
        ("for (int i = 0; i < n; i++) for (int j = 0; j < 999; j++) y[i] += x[i + j];", None, True),
        ("for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) y[i] += x[j];", None, True),
    ],
)
def test_cost_and_intensity(loop, cost, intensity, tmp_path):
    tests = explained(tmp_path, loop)["tests"]
    assert (tests["cost"]["passes"], tests["intensity"]["passes"]) == (cost, intensity)


def test_a_loop_that_stays_fails_on_capability(tmp_path):
    loop = explained(tmp_path, 'for (int i = 0; i < n; i++) __builtin_puts("");')
    assert loop["tests"] == {"capability": {"passes": False}}


def test_the_text_gives_formulas_in_the_programs_terms(tmp_path):
    explained(tmp_path, "for (int i = 0; i < n; i++) for (int j = 1; j < n; j++) y[i] += x[j] * 2;")
    text = cases.succeed([cases.HETMAP, "explain", "f.c"], tmp_path)
    assert "float        (n - 1) * 2\n" in text
    assert "tests    cost         passes from " in text


def test_constant_trips_are_folded(tmp_path):
    body = "for (int j = 0; j < 10; j += 3) y[i] += x[j]; for (int k = 5; k < 2; k++) y[i] *= 2;"
    loop = explained(tmp_path, f"for (int i = 0; i < n; i++) {{ {body} }}")
    assert loop["features"]["float"] == {"formula": "4", "count": 4}
