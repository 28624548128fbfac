"""The runtime under limits, failures and tools, against gcc's output and exit status."""

import json
import resource
import shutil
import signal

import cases
import pytest

PROGRAMS = cases.ROOT / "tests" / "programs"
FLAGS = ["-O2", "-w", "-fopenmp", "-pthread"]
COMPILERS = {"plain": ["gcc"], "mapped": [cases.HETMAP, "cc"]}
HANG_S = 60


def build(folder, source, *flags, suffix=""):
    for name, compiler in COMPILERS.items():
        output = folder / (name + suffix)
        cases.succeed([*compiler, *FLAGS, PROGRAMS / source, *flags, "-o", output])
    return folder


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory):
    return build(tmp_path_factory.mktemp("scenarios"), "scenarios.c")


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    folder = build(tmp_path_factory.mktemp("plugins"), "plugin_host.c", "-ldl")
    return build(folder, "plugin.c", "-shared", "-fPIC", suffix=".so")


class Runner:
    def __init__(self, work):
        self.work = work

    def run(self, command, env=None, **options):
        settings = {
            "HETMAP_DEVICE": "opencl",
            "HETMAP_HOME": self.work,
            "HETMAP_STATS": "stats.json",
            "OMP_WAIT_POLICY": "passive",  # spinning teams crawl on a busy machine
        }
        return cases.run(command, self.work, settings | (env or {}), timeout=HANG_S, **options)

    def compare(self, folder, scenario, env=None, tool=(), **options):
        want = self.run([folder / "plain", scenario], env, **options)
        got = self.run([*tool, folder / "mapped", scenario], env, **options)
        assert (got.returncode, got.stdout) == (want.returncode, want.stdout), got.stderr
        return got

    def launches(self, device):
        return sum(cases.launches(json.loads((self.work / "stats.json").read_text()), device))


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


@pytest.mark.parametrize(
    "scenario", ["null_write", "jump_to_data", "write_to_own_read_only", "sent_segv"]
)
def test_a_real_fault_kills(runner, scenarios, scenario):
    assert runner.compare(scenarios, scenario).returncode == -signal.SIGSEGV


def test_an_overflow_handler_sees_device_data(runner, scenarios):
    assert runner.compare(scenarios, "stack_overflow").returncode == 7


@pytest.mark.parametrize(
    "scenario", ["main_thread_exits", "own_address_limit", "mappings_merge", "many_blocks"]
)
def test_stays_on_the_device(runner, scenarios, scenario):
    assert runner.compare(scenarios, scenario).returncode == 0
    assert runner.launches("cpu") == 0


@pytest.mark.parametrize("scenario", ["realloc_peak", "fork_after_huge_requests"])
def test_the_heap_costs_what_glibcs_does(runner, scenarios, scenario):
    assert runner.compare(scenarios, scenario).returncode == 0


def test_text_from_the_environment_is_sent_whole(runner, scenarios):
    for _ in range(8):  # where it lies is random
        runner.compare(scenarios, "count_letters", {"TEXT": "x" * 20000})
        assert runner.launches("opencl") == 1


@pytest.mark.parametrize(
    "env",
    [{"HETMAP_PROTECT": 0}, {"HETMAP_DEVICE": "opencl1", "POCL_DEVICES": "pthread basic"}],
    ids=["unprotected", "second device"],
)
def test_settings(runner, scenarios, env):
    runner.compare(scenarios, "kinds", env)
    assert runner.launches("cpu") == 0


@pytest.mark.parametrize(
    "prepare",
    [
        lambda: resource.setrlimit(resource.RLIMIT_AS, (32 << 30, 32 << 30)),
        lambda: resource.setrlimit(resource.RLIMIT_DATA, (32 << 30, 32 << 30)),
        lambda: signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()),
    ],
    ids=["ulimit -v", "ulimit -d", "blocked signals"],
)
def test_inherited_state(runner, scenarios, prepare):
    runner.compare(scenarios, "kinds", preexec_fn=prepare)
    assert runner.launches("cpu") == 0


def test_a_full_device_loses_nothing(runner, scenarios):
    runner.compare(scenarios, "full_device", {"POCL_MEMORY_LIMIT": 1})
    assert runner.launches("opencl") == 18
    assert runner.launches("cpu") == 3


def test_a_kernel_that_fails_to_build_runs_on_the_host(runner, scenarios):
    runner.compare(scenarios, "kinds", {"POCL_EXTRA_BUILD_FLAGS": "-Dhm_main=+"})
    assert runner.launches("opencl") == 0


@pytest.mark.parametrize("scenario", ["kinds", "cancelling_sum"])
def test_verify_passes_a_right_program(runner, scenarios, scenario):
    report = runner.compare(scenarios, scenario, {"HETMAP_VERIFY": 1}).stderr
    assert report.startswith("hetmap: verify: 0 of")
    assert runner.launches("opencl") > 0


def test_verify_reports_a_difference(runner, scenarios):
    report = runner.compare(scenarios, "hidden_dependence", {"HETMAP_VERIFY": 1}).stderr
    assert "element 2 of 'v' is 2 on the host but 1 on opencl0" in report
    assert "1 of 1 offloaded launches differed" in report


def test_address_sanitizer(runner, tmp_path):
    build(tmp_path, "scenarios.c", "-fsanitize=address")
    assert runner.compare(tmp_path, "kinds").returncode == 0
    assert runner.launches("cpu") == 0


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_valgrind(runner, scenarios):
    tool = ["valgrind", "-q", "--error-exitcode=9"]
    runner.compare(scenarios, "kinds", {"HETMAP_DEVICE": "auto"}, tool)


def test_another_allocator(runner, tmp_path):
    build(tmp_path, "scenarios.c", "-fno-builtin", PROGRAMS / "own_allocator.c")
    assert runner.compare(tmp_path, "grown_array").returncode == 0


@pytest.mark.parametrize("host", COMPILERS)
@pytest.mark.parametrize(
    ("function", "env"),
    [("plugin_run", {}), ("plugin_start", {}), ("plugin_run", {"LOOP_ON_LOAD": 1})],
    ids=["used", "unloaded at once", "loop in a constructor"],
)
def test_libraries_come_and_go(runner, plugins, host, function, env):
    want = runner.run([plugins / "plain", plugins / "plain.so", function], env)
    got = runner.run([plugins / host, plugins / "mapped.so", function], env)
    assert (got.returncode, got.stdout, got.stderr) == (0, want.stdout, "")
    assert runner.launches("opencl") >= 3
