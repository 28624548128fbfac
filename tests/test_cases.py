"""Every program in tests/cases prints what it does under gcc."""

import json
import re

import cases
import pytest

CASES = cases.all_cases(*cases.GROUPS)
WORKLOADS = sorted((cases.ROOT / "bench" / "workloads").glob("*.c"))
SANITIZED_HETMAP = cases.BUILD / "asan" / "bin" / "hetmap"
NVRTC_MISSING = 77


def each(items):
    return pytest.mark.parametrize("case", items, ids=lambda case: case.stem)


def explain(case, *options):
    flags = cases.annotation(case, "flags").split()
    return cases.succeed([SANITIZED_HETMAP, "explain", *cases.units_of(case), *options, *flags])


@each(CASES)
def test_output_equals_gccs(case, tmp_path):
    cases.build(case, tmp_path)
    cases.check(tmp_path, "auto")
    cases.check(tmp_path, "opencl")
    cases.check(tmp_path, "opencl", LD_LIBRARY_PATH=cases.BUILD / "ubsan" / "lib")
    cases.check(tmp_path, "cpu,opencl")
    cases.check(tmp_path, "opencl", HETMAP_SHARE=0.6)


@each(CASES)
def test_verdicts_are_as_annotated(case):
    loops = {loop["name"]: loop for loop in json.loads(explain(case, "--json"))["loops"]}
    source = cases.main_of(case)
    assert loops
    for number, line in enumerate(source.read_text(errors="replace").splitlines(), 1):
        for kind, text in re.findall(r"/\* (stays|threads|gang|tile): (.*?) \*/", line):
            loop = loops[f"{source.name}:{number}"]
            if kind == "stays":
                assert text in loop.get("reason", ""), loop
            elif kind == "threads":
                assert loop.get("threads") == text.split(), loop
            else:
                assert loop["offloadable"] and str(loop.get(kind, "none")) == text, loop
    host = explain(case, "--code", "host")
    stubs, waiting = host.count("struct hm_rt_launch hm_rt_launch"), host.count("->complete(")
    assert stubs - waiting <= sum(loop["offloadable"] for loop in loops.values()) <= stubs


@each(CASES + WORKLOADS)
def test_cuda_text_compiles(case, tmp_path):
    programs = re.split(r"^// .*\n", explain(case, "--code", "cuda"), flags=re.MULTILINE)[1:]
    assert programs or cases.annotation(case, "offload") == "0"
    files = [tmp_path / f"{number}.cu" for number in range(len(programs))]
    for file, program in zip(files, programs, strict=True):
        file.write_text(program)
    compiler = cases.BUILD / "asan" / "tests" / "unit" / "compile_cuda"
    done = cases.run([compiler, *files], env={"ASAN_OPTIONS": "detect_leaks=0"})
    if done.returncode == NVRTC_MISSING:
        pytest.skip("NVRTC is not installed")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", ["core/reductions", "language/combining", "language/extremes"])
def test_members_of_a_group_combine_their_results(name, tmp_path):
    """On a CPU device such groups have one member, so PoCL is presented as a GPU."""
    source, layer = cases.ROOT / "tests" / "programs" / "as_gpu.c", tmp_path / "as_gpu.so"
    cases.succeed(["gcc", "-shared", "-fPIC", source, "-o", layer])
    listing = cases.succeed([cases.HETMAP, "devices", "--json"], env={"OPENCL_LAYERS": layer})
    devices = {device["name"]: device for device in json.loads(listing)["devices"]}
    assert devices["opencl0"]["automatic"]
    cases.build(cases.CASES / f"{name}.c", tmp_path)
    cases.check(tmp_path, "opencl", OPENCL_LAYERS=layer)


def test_only_loops_that_always_launch_and_never_leave_early_are_counted():
    case = cases.CASES / "language" / "counted_steps.c"
    counted = explain(case, "--code", "host").count("hm_rt_countdown ?")
    assert counted == case.read_text().count("// counted")


def test_verify_agrees_in_regions(tmp_path):
    cases.build(cases.CASES / "language" / "regions.c", tmp_path)
    env = {"HETMAP_DEVICE": "opencl", "HETMAP_HOME": tmp_path, "HETMAP_VERIFY": 1}
    done = cases.run([tmp_path / "mapped"], env=env)
    assert done.stdout == cases.run_plain(tmp_path)
    assert re.fullmatch(r"hetmap: verify: 0 of [1-9].*\n", done.stderr)


@pytest.mark.parametrize("name", ["reductions", "shared_page", "alias_swap"])
def test_runtime_is_clean_under_address_sanitizer(name, tmp_path):
    case = cases.CASES / "core" / f"{name}.c"
    cases.build(case, tmp_path)
    flags = ["-O2", "-fopenmp", "-fsanitize=address,undefined"]
    cases.succeed([SANITIZED_HETMAP, "cc", *flags, case, "-o", tmp_path / "mapped"])
    output, stats = cases.run_mapped(
        tmp_path, "opencl", LD_LIBRARY_PATH="", ASAN_OPTIONS="detect_leaks=0:use_sigaltstack=0"
    )
    assert output == cases.run_plain(tmp_path)
    assert sum(cases.launches(stats, "opencl")) > 0
