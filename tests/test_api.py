"""hetmap.h: its examples, and a program that holds it to plain loops."""

import json

import cases
import pytest

API = cases.ROOT / "tests" / "programs" / "api.c"
EXAMPLES = {
    "map": "the Mandelbrot set's area is about 1.5\n",
    "map_reduce": "mean 3.141592654, greatest 4.000000000\n",
    "kernel": "56.35 at the start, 20.80 ten cells before it\n",
    "farm": "the tone was found in 128 of 128 slices\n",
    "region": "the sum is 1.07080\ncpu: ",
}
WAYS = [
    {},
    {"HETMAP_DEVICE": "opencl"},
    {"HETMAP_DEVICE": "opencl", "HETMAP_SHARE": 0.6},
    {"HETMAP_DEVICE": "opencl", "HETMAP_PROTECT": 0},
]


def run(program, folder, *words, **env):
    """PoCL prints a count of the errors in a source."""
    env = {"HETMAP_HOME": folder, "HETMAP_STATS": "stats.json"} | env
    done = cases.run([program, *words], folder, env)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, json.loads((folder / "stats.json").read_text())["kernels"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name, tmp_path):
    source = cases.ROOT / "examples" / "api" / f"{name}.c"
    flags = ["-O2", "-fopenmp", "-std=c99", "-Wall", "-Wextra", "-pedantic"]
    cases.succeed([cases.HETMAP, "cc", *flags, source, "-o", tmp_path / name, "-lm"])
    cases.succeed([cases.HETMAP, "explain", source])
    for way in WAYS[:3]:
        output, kernels = run(tmp_path / name, tmp_path, *(["device"] if way else []), **way)
        assert output.startswith(EXAMPLES[name])
        assert not way or all(list(kernel["launches"]) == ["opencl0"] for kernel in kernels)


@pytest.mark.parametrize("runtime", ["lib", "ubsan/lib"])
def test_maps_and_kernels_equal_plain_loops(runtime, tmp_path):
    cases.succeed([cases.HETMAP, "cc", "-O2", API, "-o", tmp_path / "api", "-lhetmap", "-lm"])
    libraries = cases.BUILD / runtime
    for way in WAYS:
        output, kernels = run(tmp_path / "api", tmp_path, LD_LIBRARY_PATH=libraries, **way)
        assert output == "the API is right\n"
        assert [kernel["name"] for kernel in kernels].count("gather") == 1
        assert ("shared" in kernels[0]) == ("HETMAP_SHARE" in way)


def test_it_serves_cxx_under_address_sanitizer(tmp_path):
    prefix = cases.BUILD / "asan"
    flags = ["-fsanitize=address,undefined", f"-I{prefix}/include", f"-L{prefix}/lib"]
    cases.succeed(["g++", *flags, "-xc++", API, "-o", tmp_path / "api", "-lhetmap"])
    env = {"LD_LIBRARY_PATH": prefix / "lib", "ASAN_OPTIONS": "detect_leaks=0:use_sigaltstack=0"}
    assert run(tmp_path / "api", tmp_path, **env, **WAYS[1])[0] == "the API is right\n"


def test_a_region_meters_the_card_and_models_the_cpu(user):
    source = cases.ROOT / "examples" / "api" / "region.c"
    cases.succeed([cases.HETMAP, "cc", "-O2", "-fopenmp", source, "-o", "region", "-lm"], user.home)
    env = {"COUNTER_WATTS": 90, "HETMAP_CPU_WATTS": "30,30,0", "HETMAP_POWERCAP": "/nonexistent"}
    output = cases.succeed(["./region"], user.home, user.settings("cpu") | env)
    cpu, gpu = (line.split() for line in output.splitlines()[1:])
    assert (cpu[-1], gpu[-1]) == ("modelled", "measured")
    assert float(gpu[1]) / float(cpu[1]) == pytest.approx(3, rel=0.15)
