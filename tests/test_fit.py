"""`hetmap fit` as a user sees it. Tables are read under the sanitizers."""

import csv
import json
import random
import re
import sys

import cases
import pytest

SANITIZED = cases.BUILD / "asan" / "bin" / "hetmap"
EXAMPLE = cases.ROOT / "examples" / "timings.csv"
LONG = EXAMPLE.read_text()
ROWS = list(csv.reader(LONG.splitlines()))
WIDE = "size,cpu,gpu\n" + "".join(
    f"{cpu[0]},{cpu[2]},{gpu[2]}\n" for cpu, gpu in zip(ROWS[1::2], ROWS[2::2], strict=True)
)
GERMAN = LONG.replace(",", ";").replace(".", ",")


@pytest.fixture
def fit(tmp_path):
    def run(content, *options):
        path = tmp_path / "t.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return cases.run([SANITIZED, "fit", "t.csv", *options], tmp_path)

    return run


def result(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(done, status=1):
    assert (done.returncode, done.stdout) == (status, "")
    assert "Sanitizer" not in done.stderr and done.stderr.splitlines()[-1].startswith("hetmap: ")
    return done.stderr


def table(sizes, **laws):
    rows = [f"{size},{name},{law(size)!r}\n" for size in sizes for name, law in laws.items()]
    return "size,device,seconds\n" + "".join(rows)


def crossings(found):
    return [(round(item["size"], 2), item["below"], item["above"]) for item in found]


def thousands(text, written):
    return re.sub(r"^1(\d00)\b", written, text, flags=re.MULTILINE)


SPELLINGS = {
    "plain": LONG,
    "wide": WIDE,
    "byte-order mark": "\ufeff" + LONG,
    "utf-16 with tabs": LONG.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big end first": ("\ufeff" + WIDE).encode("utf-16-be"),
    "carriage returns": LONG.replace("\n", "\r"),
    "no last line end": LONG.strip(),
    "quotes": "".join('"' + '","'.join(row) + '"\n' for row in ROWS),
    "decimal commas": GERMAN,
    "quoted decimal commas": re.sub(r"0\.(\d+)", r'"0,\1"', LONG),
    "sep line": "sep=;\n" + GERMAN,
    "thousands commas": thousands(LONG, r'"1,\1"'),
    "thousands points": thousands(GERMAN, r"1.\1"),
    "thousands spaces": thousands(GERMAN, "1\u202f\\1"),
    "headings": LONG.replace("size,device,seconds", " Size , DEVICE,Seconds "),
    "title": "Timings, by size\n\n" + LONG,
    "blank rows": LONG.replace("\n", "\n\n,,\n  \n"),
    "empty columns": WIDE.replace("\n", ",,\n"),
    "remarks": LONG.replace("\n", ',"a, ""b""\nc"\n'),
    "wide remarks": WIDE.replace("\n", ",note\n"),
    "numbered runs": WIDE.replace("\n", ",1\n").replace("gpu,1", "gpu,Run"),
    "other order": "".join(f"{c},{a},{b}\n" for a, b, c in ROWS),
    "joined files": LONG + LONG,
    "empty cells": WIDE + "1300,,\n1400,0.05498\n",
    "letter case": LONG.replace("cpu", "CPU", 1),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_example_gives_its_true_curves(fit, spelling):
    found = result(fit(SPELLINGS[spelling], "--json"))
    true = {"cpu": [1e-4, 0, 0, 2e-11], "gpu": [3e-3, 0, 3e-9, 1e-12]}
    assert list(found["curves"]) == list(true)
    for name, curve in found["curves"].items():
        assert (curve["degree"], curve["r2"]) == (3, 1)
        assert curve["coefficients"] == pytest.approx(true[name], rel=1e-6, abs=0)
    assert crossings(found["crossovers"]) == [(592.57, "cpu", "gpu")]


def test_the_table_for_people(fit):
    printed = cases.succeed([SANITIZED, "fit", "-"], input=LONG)
    assert "0.003 + 3e-09 n^2 + 1e-12 n^3" in printed
    assert "Crossover at size 592.6: cpu is fastest below, gpu above." in printed
    printed = fit(table(range(1, 6), a=lambda n: n, b=lambda n: 40 + n / 5)).stdout
    assert "a is fastest at every size from 1 to 5." in printed
    assert "Extrapolated crossover at size 50:" in printed


def test_only_the_fastest_devices_cross(fit):
    laws = {"a": lambda n: 3 * n, "b": lambda n: 10 + 2 * n, "c": lambda n: 40 + n}
    found = result(fit(table(range(5, 50, 5), **laws, d=lambda n: 140), "--json"))
    assert crossings(found["crossovers"]) == [(10, "a", "b"), (30, "b", "c")]
    assert crossings(found["extrapolated"]) == [(100, "c", "d")]


def test_a_device_can_win_twice(fit):
    laws = {"a": lambda n: 16 + n * n, "b": lambda n: 10 * n}
    found = result(fit(table(range(1, 12), **laws), "--json"))
    assert crossings(found["crossovers"]) == [(2, "b", "a"), (8, "a", "b")]


def test_noise_and_a_spike_hardly_move_a_crossover(fit):
    rng = random.Random(1)
    text = table(
        [round(100 * 1.3**i) for i in range(24)],
        cpu=lambda n: 1e-9 * n * n * rng.gauss(1, 0.02) * (9 if n == 816 else 1),
        gpu=lambda n: (9e-4 + 1e-7 * n) * rng.gauss(1, 0.02),
    )
    found = result(fit(text, "--json"))
    assert [(c["degree"], c["spikes"]) for c in found["curves"].values()] == [(2, 1), (1, 0)]
    assert [c["size"] for c in found["crossovers"]] == pytest.approx([1000], rel=0.02)


def test_options_bound_the_degree(fit):
    assert result(fit(LONG, "--json", "--max-degree", "2"))["curves"]["cpu"]["degree"] == 2
    assert result(fit(LONG, "--json", "--r2=0.99"))["curves"]["gpu"]["degree"] == 2


@pytest.mark.parametrize("name", ["007", 'a "b" \\', "Grafik ä 显卡", "\x1b[31m"])
def test_names_stay_text(fit, name):
    text = LONG.replace("gpu", '"' + name.replace('"', '""') + '"')
    found = result(fit(text, "--json"))
    assert list(found["curves"]) == ["cpu", name] and found["crossovers"][0]["above"] == name
    assert "\x1b" not in fit(text).stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv is empty"),
        (b"PK\x03\x04\0\0", "save it as CSV"),
        (b"\xff\xfes", "save it as CSV"),
        ("n,cpu\n1,2\n", "no header has a column 'size'"),
        ("size,seconds\n1,2\n", "t.csv:1: there is no column 'device'"),
        ("size,device,seconds\n", "no rows below its header"),
        ("size,a\n1,\n", "holds no timings"),
        ("size,device,seconds,seconds\n1,a,1,2\n", "column 3 has this name too"),
        ("size,a (ms)\n1,1\n2,2\n", "times must be in seconds"),
        (LONG + "5,cpu,fast\n", "t.csv:26: column 3 (seconds): 'fast' is not a number"),
        (LONG + "5,cpu,nan\n", "'nan' is not a number"),
        (LONG + "5,cpu,1e999\n", "'1e999' is not a number"),
        (LONG + "5,cpu,1.2.3\n", "'1.2.3' is not a number"),
        (LONG + "5,cpu,1e200\n", "1e+200 is out of range"),
        (LONG + "-5,cpu,1\n", "column 1 (size): -5 is negative"),
        (LONG + ",cpu,1\n", "column 1 (size): a number is missing"),
        (LONG + "5,,1\n", "column 2 (device): a name is missing"),
        (LONG + "5,cpu\n", "the row ends before this column"),
        (LONG + "5,cpu,0,5\n", "t.csv:26: column 4: the header has only 3 columns"),
        (LONG + '5,"cpu,1\n6,cpu,2\n', "t.csv:26: a quote is opened and never closed"),
        (LONG + "5,cpuu,1\n", "t.csv:26: 'cpuu' is timed at only one size"),
        ('size,a,note\r\n1,1,"x\r\ny"\r\n2,?\r\n', "t.csv:4: column 2 (a)"),
        ("size;a\n1.000;1\n2.000;2\n", "'1.000' may be 1 or 1000"),
        ("size,device,seconds\n" + "".join(f"1,d{i},1\n" for i in range(65)), "more than 64"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_tables(fit, content, message):
    assert message in refusal(fit(content))


@pytest.mark.parametrize(
    ("path", "message"),
    [("absent.csv", "No such file"), (".", "Is a directory"), ("/dev/zero", "larger than the 8")],
)
def test_bad_files(path, message):
    assert message in refusal(cases.run([SANITIZED, "fit", path]))


def test_damaged_tables_never_crash(fit):
    rng = random.Random(2)
    for _ in range(60):
        damaged = bytearray(rng.choice([LONG, WIDE, GERMAN]).encode())
        for _ in range(rng.randint(1, 4)):
            damaged[rng.randrange(len(damaged))] = rng.choice(b'",;\t\r\n.e-09 \xff')
        done = fit(bytes(damaged), "--json")
        assert result(done) if done.returncode == 0 else refusal(done)


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "a.csv b.csv",
        "a.csv --fast",
        "a.csv --r2 2",
        "a.csv --r2",
        "a.csv --max-degree 7",
        "a.csv --max-degree 1.5",
        "a.csv --repeats 3",
        "-- echo {}",
        "--sizes 1:9",
        "--sizes 1:9 -- echo",
        "--sizes 9:1 -- echo {}",
        "--sizes 0:9 -- echo {}",
        "--sizes 1:9:1 -- echo {}",
        "--sizes 1:9 -o - -- echo {}",
    ],
)
def test_bad_usage(arguments):
    assert "hetmap fit --help" in refusal(cases.run([SANITIZED, "fit", *arguments.split()]), 2)


# Claims that the host takes a microsecond an item, and a device 900 more and a tenth as much.
PRETENDER = """
import os, sys, time
size = int(sys.argv[1].removeprefix("n="))
if size > int(os.environ.get("FAIL_ABOVE", size)):
    sys.exit("out of memory")
if size > int(os.environ.get("HANG_ABOVE", size)):
    time.sleep(1000)
print("seconds:", 1e-6 * (size if os.environ["HETMAP_DEVICE"] == "cpu" else 900 + size / 10))
"""


def sample(folder, sizes, *options, **env):
    command = [cases.HETMAP, "fit", "--json", "--device", "opencl", "--repeats", "1", "-o", "t.csv"]
    program = [sys.executable, "-S", "-c", PRETENDER, "n={}"]
    return cases.run(
        [*command, "--self-timed", "--sizes", sizes, *options, "--", *program], folder, env
    )


def sizes_saved(folder):
    rows = csv.DictReader((folder / "t.csv").read_text().splitlines())
    return [int(row["size"]) for row in rows if row["device"] == "cpu"]


def test_a_command_is_timed_at_each_size(tmp_path):
    done = sample(tmp_path, "200:3200:5", "--repeats", "2")
    assert crossings(result(done)["crossovers"]) == [(1000, "cpu", "opencl0")]
    assert sizes_saved(tmp_path) == [200, 200, 400, 400, 800, 800, 1600, 1600, 3200, 3200]
    assert "size 400: opencl0 0.00094 s, cpu 0.0004 s" in done.stderr
    assert cases.succeed([SANITIZED, "fit", "t.csv", "--json"], tmp_path) == done.stdout


@pytest.mark.parametrize("sizes", ["50:200:3", "5000:20000:3"])
def test_the_range_is_extended_to_a_crossover(tmp_path, sizes):
    found = result(sample(tmp_path, sizes))
    assert crossings(found["crossovers"]) == [(1000, "cpu", "opencl0")]
    assert len(sizes_saved(tmp_path)) == 5


@pytest.mark.parametrize(
    ("options", "env", "message"),
    [
        (["--extend-size", "500"], {}, ""),
        (["--extend-seconds", "0"], {}, ""),
        (["--extend-seconds", "1"], {"HANG_ABOVE": 200}, "--extend-seconds"),
        ([], {"FAIL_ABOVE": 200}, "out of memory"),
    ],
)
def test_extending_is_bounded(tmp_path, options, env, message):
    done = sample(tmp_path, "50:200:3", *options, **env)
    assert crossings(result(done)["extrapolated"]) == [(1000, "cpu", "opencl0")]
    assert sizes_saved(tmp_path) == [50, 100, 200] and message in done.stderr


def test_a_failing_command_keeps_its_earlier_timings(tmp_path):
    message = refusal(sample(tmp_path, "50:200:3", FAIL_ABOVE=100))
    assert "at size 200 on opencl0" in message and "status 1: out of memory" in message
    assert sizes_saved(tmp_path) == [50, 100]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-- ./absent {}", "cannot run ./absent"),
        ("--device cuda9 -- echo {}", "no device 'cuda9'"),
        ("-o absent/t.csv -- echo {}", "cannot write absent/t.csv"),
        ("--self-timed -- echo {} done", "not 'done'"),
        ("--self-timed -- true {}", "to end in seconds"),
    ],
)
def test_bad_commands(tmp_path, arguments, message):
    command = [cases.HETMAP, "fit", "--sizes", "1:9", *arguments.split()]
    assert message in refusal(cases.run(command, tmp_path))


def test_whole_runs_are_timed_without_a_shell(tmp_path):
    options = ["--sizes", "1:2", "--device", "cpu", "--json"]
    done = cases.run([SANITIZED, "fit", *options, "--", "touch", "{}-{}; $HOME"], tmp_path)
    assert result(done)["curves"]["cpu"]["sizes"] == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["1-1; $HOME", "2-2; $HOME"]
