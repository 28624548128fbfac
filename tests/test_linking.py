"""Loops whose call graphs leave their files, and error exits from a device."""

import json
import signal
from pathlib import Path

import cases
import pytest

GCC = ["gcc"]
HETMAP = [cases.HETMAP, "cc"]

# Each file has a `scale` and a `step` of its own.
FILES = {
    "main.c": """\
#include <stdio.h>
long shape(long), grain(long);
void set_bias(long);
static long scale = 2, values[5000];
static long step(long x) { return x * scale; }
int main(void)
{
    for (int round = 0; round < 2; round++) {
        long sum = 0;
        set_bias(scale++);
#pragma omp parallel for
        for (int i = 0; i < 5000; i++)
            values[i] = shape(step(i));
        for (int i = 0; i < 5000; i++)
            sum += values[i];
        printf("%ld\\n", sum);
    }
}
""",
    "shape.c": """\
long grain(long);
extern long weights[3];
static long scale = 100;
static long step(long x) { return x + scale; }
void set_bias(long bias) { scale += bias; weights[1] += bias; }
long shape(long x) { return step(grain(x)); }
""",
    "grain.c": """\
long weights[3] = { 5, 6, 7 };
static long step(long x) { return x % 3; }
long grain(long x) { return x * weights[step(x)]; }
""",
    "other.c": "long weights[3];\nlong grain(long x) { return -x; }\n",
    "weak.c": "long grain(long x) { return 1; }\nlong grain(long) __attribute__((weak));\n",
    "wrap.c": "long __real_grain(long);\nlong __wrap_grain(long x) { return -__real_grain(x); }\n",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)


def is_written(path):
    return path.exists() and path.stat().st_size > 0


def forced(*command):
    """The finished process, and the summary of its first loop if it wrote one."""
    stats = Path("stats.json")
    stats.unlink(missing_ok=True)
    env = {"HETMAP_DEVICE": "opencl", "HETMAP_HOME": Path("home").resolve(), "HETMAP_STATS": stats}
    done = cases.run(command, env=env)
    return done, json.loads(stats.read_text())["kernels"][0] if is_written(stats) else {}


def built_by(recipe):
    """Runs a shell recipe with each compiler as $CC, and returns the summary of hetmap's loop."""
    outputs = []
    for compiler in "gcc", cases.BUILD / "bin" / "hetmap-gcc":
        cases.succeed(["sh", "-ec", f"rm -rf *.o *.a *.lib *.so d; {recipe}"], env={"CC": compiler})
        done, loop = forced("./a.out")
        outputs.append((done.returncode, done.stdout, done.stderr))
    assert outputs[1] == outputs[0] and outputs[0][0] == 0
    return loop


@pytest.mark.parametrize(
    "recipe",
    [
        "$CC -O2 -fopenmp main.c shape.c grain.c",
        "$CC -c shape.c grain.c; $CC -fopenmp -c main.c; $CC -fopenmp *.o -s",
        "$CC -c shape.c grain.c; ar rcs libs.a shape.o grain.o; $CC -fopenmp main.c -L. -ls",
        "$CC -c shape.c grain.c; mkdir d; ar rcT d/t.a shape.o grain.o; $CC -fopenmp main.c d/t.a",
        "$CC -c shape.c grain.c; $CC -r shape.o grain.o -o both.o; $CC -fopenmp main.c both.o",
        "$CC -c other.c; ar rcs libs.a other.o; $CC -fopenmp main.c shape.c grain.c libs.a",
        "$CC -c shape.c grain.c; echo shape.o grain.o >list; $CC -fopenmp main.c @list",
        "$CC -O2 -fopenmp -ffunction-sections -Wl,--gc-sections main.c shape.c grain.c",
        "$CC -c shape.c; $CC -O2 -flto -fopenmp main.c shape.o grain.c",
    ],
    ids=[
        "files",
        "objects",
        "archive",
        "thin",
        "partial-link",
        "unused-member",
        "response-file",
        "collected",
        "lto",
    ],
)
def test_callees_are_cloned_from(recipe):
    assert built_by(recipe)["launches"] == {"opencl0": 2}


@pytest.mark.parametrize(
    ("recipe", "reason"),
    [
        ("gcc -c grain.c; $CC -fopenmp main.c shape.c grain.o", "grain()"),
        ("$CC -O2 -flto -fopenmp main.c shape.c grain.c", "'scale', which the link cannot reach"),
        (
            "$CC -flto -c grain.c; $CC -fopenmp main.c shape.c grain.o wrap.c -Wl,--wrap=grain",
            "-flto",
        ),
        (
            "$CC -flto -c grain.c; gcc-ar rcs s.lib grain.o; $CC -fopenmp main.c shape.c s.lib",
            "-flto",
        ),
        ("gcc -c other.c; $CC -flto -c weak.c; $CC -fopenmp main.c shape.c weak.o other.o", "weak"),
        (
            "$CC -c shape.c; $CC -flto -fno-use-linker-plugin -fopenmp main.c shape.o grain.c",
            "-flto",
        ),
        ("HETMAP_CARRY=0 $CC -c grain.c; $CC -fopenmp main.c shape.c grain.o", "grain()"),
        (
            "$CC -fPIC -shared grain.c -o libg.so; $CC -fopenmp main.c shape.c ./libg.so",
            "grain()",
        ),
        ("$CC -fopenmp main.c shape.c grain.c wrap.c -Wl,--wrap=grain", "link"),
        (
            "$CC -c grain.c; gcc -c other.c; ar rcs libs.a grain.o;"
            "$CC -fopenmp main.c shape.c other.o libs.a",
            "link",
        ),
    ],
    ids=[
        "gccs-object",
        "lto-static",
        "lto-wrapped",
        "lto-archive",
        "lto-weak",
        "lto-no-plugin",
        "no-source",
        "shared-library",
        "wrapped",
        "overridden",
    ],
)
def test_a_callee_that_cannot_be_cloned_keeps_its_loop_on_the_host(recipe, reason):
    loop = built_by(recipe)
    assert loop["launches"] == {"cpu": 2} and reason in loop["hindrance"]


def test_statics_that_gcc_folds_away_or_renames_are_cloned():
    Path("grain.c").write_text("""\
long weights[3];
static const long primes[3] = { 2, 3, 5 };
long grain(long x) { for (const long *p = primes; p < primes + 3; p++) x *= *p; return x; }
""")
    for flags in "", "-flto -fwhole-program":
        recipe = f"$CC -c shape.c; $CC -O3 {flags} -fopenmp main.c shape.o grain.c"
        assert built_by(recipe)["launches"] == {"opencl0": 2}
    Path("shape.c").write_text(FILES["shape.c"].replace("scale", "\u00e9chelle"))
    built_by("$CC -O3 -fopenmp main.c shape.c grain.c")


def test_a_program_holds_none_of_the_source_that_its_objects_carry():
    cases.succeed([*HETMAP, "-fopenmp", "-c", "main.c", "shape.c", "grain.c"])
    cases.succeed([*HETMAP, "-fopenmp", "main.o", "shape.o", "grain.o"])
    line = b"void set_bias(long bias)"
    assert line in Path("shape.o").read_bytes() and line not in Path("a.out").read_bytes()


def test_explain_follows_calls_into_the_files_that_it_is_given():
    def verdict(*files):
        (loop,) = json.loads(cases.succeed([cases.HETMAP, "explain", "--json", *files]))["loops"]
        return loop

    assert "grain()" in verdict("main.c", "shape.c")["reason"]
    assert verdict("main.c", "shape.c", "grain.c")["offloadable"]


STOPPING = """\
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
static int cells[5000];
static void fail(const char *what, int at)
{
    fprintf(stderr, "%s at %d, %.2f\\n", what, at, at / 8.0);
    exit(3);
}
int main(int argc, char **argv)
{
    int trouble = atoi(argv[argc - 1]);
    cells[4321] = trouble;
    puts("before");
#pragma omp parallel for
    for (int i = 0; i < 5000; i++) {
        assert(cells[i] != 1 && "no ones");
        if (cells[i] == 2)
            fail("a two", i);
        cells[i] += i;
    }
    printf("after %d\\n", cells[4999]);
}
"""


def test_error_exits_from_a_device_are_the_programs_own():
    Path("stopping.c").write_text(STOPPING)
    endings = {}
    for compiler in GCC, HETMAP:
        cases.succeed([*compiler, "-O2", "-fopenmp", "stopping.c"])
        for trouble, status in (0, 0), (1, -signal.SIGABRT), (2, 3):
            done, loop = forced("./a.out", trouble)
            ending = (done.stdout, done.stderr)
            assert done.returncode == status and endings.setdefault(trouble, ending) == ending
    assert loop["launches"] == {"opencl0": 1}


def test_a_search_that_only_its_exit_ends_stays_on_the_host():
    Path("search.c").write_text("""\
#include <stdio.h>
#include <stdlib.h>
int main(void)
{
#pragma omp parallel for
    for (long i = 0; i < 1L << 42; i++)
        if (i * i == 1522756) { printf("%ld\\n", i); exit(0); }
}
""")
    assert "end by its exit" in built_by("$CC -O2 -fopenmp search.c")["hindrance"]
