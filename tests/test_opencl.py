"""OpenCL programs that hetmap did not build, on two PoCL devices behind its platform."""

import json

import cases
import pytest

BYTES, STEPS = 4 << 16, 6
ALL = ["chain", "shuffle", "siblings", "empty", "events", "profile", "failure", "threads", "local"]
ALL += ["linked", "binary", "chain"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("opencl") / "opencl"
    source = cases.ROOT / "tests" / "programs" / "opencl.c"
    cases.succeed(["gcc", "-O1", "-pthread", source, "-o", path, "-lOpenCL"])
    return path


def hetmap(folder, *words, build=cases.BUILD, **env):
    env = {"POCL_DEVICES": "pthread basic", "HETMAP_HOME": folder} | env
    return cases.run([build / "bin" / "hetmap", *words], folder, env)


def run(program, folder, options, scenarios, **settings):
    done = hetmap(folder, "run", "--stats", "s.json", *options, program, *scenarios, **settings)
    assert (done.returncode, done.stdout) == (0, "right on hetmap\n"), done.stderr
    stats = json.loads((folder / "s.json").read_text())
    return {kernel["name"]: kernel for kernel in stats["kernels"]}, stats["transfers"]


def plan(folder, **routes):
    kernels = [
        {"name": name, "legs": [{"device": device, "launches": 1} for device in devices]}
        for name, devices in routes.items()
    ]
    content = {"format": "hetmap-plan", "version": 1, "kernels": kernels}
    (folder / "plan.json").write_text(json.dumps(content))
    return ["--plan", "plan.json"]


def test_the_test_program_is_right_on_pocl_itself(program):
    output = cases.succeed(
        [program, "chain", "shuffle", "profile", "threads", "local", "unmapped", "linked"]
    )
    assert output == "right on Portable Computing Language\n"


@pytest.mark.parametrize("device", ["auto", "cpu", "opencl0", "opencl1", "opencl0,opencl1"])
def test_results_are_right_on_each_device(program, device, tmp_path):
    kernels, transfers = run(program, tmp_path, ["--device", device], ALL)
    if "," not in device:
        assert list(kernels["add"]["launches"]) == [device.replace("auto", "cpu")]
        assert (transfers["bytes"] == 0) == (device in ("auto", "cpu"))


def test_results_are_right_when_launches_go_round(program, tmp_path):
    places = ["opencl0", "opencl1", "cpu"] * 200
    kernels, _ = run(program, tmp_path, plan(tmp_path, add=places, mirror=places[1:]), ALL)
    assert all(kernels["add"]["launches"][place] > 40 for place in places)


def test_it_is_clean_under_address_sanitizer(program, tmp_path):
    library = cases.succeed(["gcc", "-print-file-name=libasan.so"]).strip()
    env = {"LD_PRELOAD": library, "ASAN_OPTIONS": "detect_leaks=0:use_sigaltstack=0"}
    options = plan(tmp_path, add=["opencl0", "opencl1", "cpu"] * 200)
    run(program, tmp_path, options, ALL, build=cases.BUILD / "asan", **env)


@pytest.mark.parametrize("device", ["cpu", "opencl1"])
def test_a_program_may_use_its_own_memory_as_on_a_cpu(program, device, tmp_path):
    kernels, _ = run(program, tmp_path, ["--device", device], ["unmapped"])
    assert kernels["add"]["launches"][device] >= STEPS


@pytest.mark.parametrize("device", ["cpu", "opencl0", "opencl1"])
def test_openmp_loops_and_opencl_kernels_in_one_program(device, tmp_path):
    source = cases.ROOT / "tests" / "programs" / "opencl.c"
    cases.succeed([cases.HETMAP, "cc", "-fopenmp", source, "-o", tmp_path / "both", "-lOpenCL"])
    kernels, _ = run(tmp_path / "both", tmp_path, ["--device", device], ["lend", "chain"])
    assert all(set(kernel["launches"]) == {device} for kernel in kernels.values())


def test_what_is_only_read_moves_once_to_each_device(program, tmp_path):
    _, transfers = run(program, tmp_path, ["--device", "opencl1"], ["chain"])
    assert transfers == {"count": 4, "bytes": 4 * BYTES}
    options = plan(tmp_path, add=["opencl0"] * STEPS, twice=["opencl1"] * STEPS)
    kernels, transfers = run(program, tmp_path, options, ["chain"])
    assert [kernel["launches"] for kernel in kernels.values()] == [
        {"opencl1": STEPS},
        {"opencl0": STEPS},
    ]
    copies = 2 + 2 * 2 * STEPS  # the written buffer goes in and out of each launch
    assert transfers == {"count": copies, "bytes": copies * BYTES}


def test_a_write_through_a_const_parameter_is_kept(program, tmp_path):
    options = plan(tmp_path, add=["opencl1"] * 6)
    kernels, _ = run(program, tmp_path, options, ["unconst", "unconst-later"])
    assert kernels["add"]["launches"] == {"opencl1": 6}
    again = hetmap(tmp_path, "run", *options, program, "unconst")
    assert again.stdout == "right on hetmap\n" and "error" not in again.stderr


def test_a_kernel_that_one_device_cannot_build_runs_on_another(program, tmp_path):
    options = plan(tmp_path, add=["opencl1"] * STEPS)
    kernels, _ = run(program, tmp_path, options, ["elsewhere", "chain"])
    assert kernels["add"]["launches"] == {"cpu": STEPS}
    assert "passing.h" in kernels["add"]["hindrance"]


def test_records_merge_and_tune_keeps_a_plan(program, tmp_path):
    for device in "cpu", "opencl1":
        run(program, tmp_path, ["--device", device, "--record", "p.json"], ["chain"])
    launches = json.loads((tmp_path / "p.json").read_text())["launches"]
    adds = [launch for launch in launches if launch["kernel"] == "add"]
    assert len(adds) == STEPS and set(adds[0]["seconds"]) == {"cpu", "opencl1"}
    assert (len(adds[0]["reads"]), len(adds[0]["writes"])) == (2, 1)
    assert launches[-1]["kernel"] == "host" or launches[-2]["reads"] == adds[0]["writes"]

    done = hetmap(tmp_path, "tune", "--json", "--", program, "chain")
    result = json.loads(done.stdout)
    assert [row["name"] for row in result["runs"]] == ["opencl0", "opencl1", "cpu", "plan"]
    plan(tmp_path, twice=["opencl1"] * STEPS)
    (tmp_path / "plan.json").rename(result["plan"])
    assert run(program, tmp_path, [], ["chain"])[0]["twice"]["launches"] == {"opencl1": STEPS}


def test_tune_does_without_a_driver_for_the_cpu(program, tmp_path):
    source, vendor = cases.ROOT / "tests" / "programs" / "as_gpu.c", tmp_path / "vendor.so"
    cases.succeed(["gcc", "-shared", "-fPIC", "-w", source, "-o", vendor])
    env = {"OCL_ICD_VENDORS": vendor, "POCL_DEVICES": "basic"}
    done = hetmap(tmp_path, "tune", "--json", "--", program, "chain", **env)
    assert "cpu is left out" in done.stderr
    assert [row["name"] for row in json.loads(done.stdout)["runs"]] == ["opencl0", "plan"]


@pytest.mark.parametrize(("version", "listed"), [("1.1", False), ("1.2", True)])
def test_devices_from_before_opencl_1_2_are_left_out(version, listed, tmp_path):
    source, layer = cases.ROOT / "tests" / "programs" / "opencl_version.c", tmp_path / "layer.so"
    cases.succeed(["gcc", "-shared", "-fPIC", "-w", f'-DVERSION="{version}"', source, "-o", layer])
    assert ("opencl0" in hetmap(tmp_path, "devices", OPENCL_LAYERS=layer).stdout) == listed


def test_a_program_sees_one_platform_whose_device_answers_to_any_type(tmp_path):
    listing = hetmap(tmp_path, "run", "--", "clinfo").stdout
    assert listing.split("\n")[0].split() == ["Number", "of", "platforms", "1"]
    assert "error" not in listing.replace("Error Correction", "")
    for kind in "CPU", "GPU", "ACCELERATOR":
        assert f"CL_DEVICE_TYPE_{kind})  Success (1)" in listing


def test_options_that_cannot_be_met_are_refused(program, tmp_path):
    done = hetmap(tmp_path, "run", "--verify", program)
    assert done.returncode == 1 and "do not work for OpenCL programs" in done.stderr
