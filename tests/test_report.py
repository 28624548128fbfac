"""hetmap report: the page as a browser reads it, and the trace."""

import json
import lzma
import re
import shutil
from html.parser import HTMLParser

import cases
import pytest

HETMAP = cases.BUILD / "asan" / "bin" / "hetmap"
PROFILES = cases.ROOT / "tests" / "profiles"
HOSTILE = "</script><b>\"'&amp;"


class Page(HTMLParser):
    """The text under each heading, and every tag."""

    def __init__(self, html):
        super().__init__()
        self.sections, self.tags, self.heading, self.within = {"": ""}, [], "", None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self.within = tag
        self.sections[self.heading] += " "

    def handle_endtag(self, tag):
        self.within = None

    def handle_data(self, data):
        if self.within == "h2":
            self.heading = data
            self.sections[data] = ""
        elif self.within != "style":
            self.sections[self.heading] += data

    def __getitem__(self, heading):
        return " ".join(self.sections[heading].split())


def report(folder, profile, *options):
    if isinstance(profile, dict):
        (folder / "p.json").write_text(json.dumps(profile))
        profile = "p.json"
    cases.succeed([HETMAP, "report", profile, "-o", "page.html", *options], folder)
    return Page((folder / "page.html").read_text())


def profile_of(launches, device="gpu", buffer="grid"):
    link = {"latency_s": 0.25}
    return {
        "format": "hetmap-profile",
        "version": 1,
        "devices": [{"name": "cpu", "watts": 100}, {"name": device, "watts": 300}],
        "links": [{"from": "cpu", "to": device} | link, {"from": device, "to": "cpu"} | link],
        "buffers": [{"name": buffer, "bytes": 1e6}],
        "launches": [
            {
                "kernel": name,
                "seconds": seconds,
                "work": work,
                "reads": [buffer],
                "writes": [buffer],
            }
            for name, seconds, work in launches
        ],
    }


def bouncing(step="step", device="gpu", buffer="grid"):
    launches = []
    for size in range(1, 9):
        launches += [(step, {"cpu": 2 * size, device: 1}, size), ("check", {"cpu": 0.5}, 0)]
        launches += [("small", {"cpu": 0.2, device: 0.1}, 0), ("host", {"cpu": 0.1}, 0)]
    return profile_of(launches, device, buffer)


def test_it_says_what_runs_where_and_what_would_help(tmp_path):
    page = report(tmp_path, bouncing())
    assert "The best mapping of 32 launches takes 18.4 s, against 78.4 s on cpu alone" in page[""]
    assert "check is the costliest loop left on cpu" in page["What would help most"]
    assert "4 s (22%). grid bounces: its 1 MB are copied as 16 MB" in page["What would help most"]
    kernels = page["What runs where, and why"]
    assert "step 8 on gpu 8 s 43% 2 s It would take 72 s on cpu" in kernels
    assert "800 ms on gpu, but moving its data would cost more" in kernels
    assert "exact 18.4 s optimal" in page["Solvers"] and "only:cpu 78.4 s 4.26" in page["Solvers"]
    assert "At five times, it has 25 on cpu, 7 on gpu" in page["If copies cost more or less"]
    assert "Extrapolated crossover at 0.5: cpu is fastest below" in page["Time curves"]
    assert "The one above 18.4 s 3040 J" in page["Energy"]


def test_names_stay_text_in_a_browser(tmp_path):
    stats = {"kernels": [{"name": HOSTILE + "2", "hindrance": HOSTILE}]}
    (tmp_path / "s.json").write_text(json.dumps(stats))
    plain = report(tmp_path, bouncing())
    page = report(tmp_path, bouncing(HOSTILE, HOSTILE, HOSTILE), "--stats", "s.json")
    if shutil.which("chromium"):
        browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}/browser"]
        page = Page(cases.run([*browser, "--dump-dom", tmp_path / "page.html"]).stdout)
    assert f"{HOSTILE} 8 on {HOSTILE}" in page["What runs where, and why"]
    assert f"{HOSTILE}2 Within host {HOSTILE}" in page["What runs where, and why"]
    tags = [[tag for tag, _ in each.tags] for each in (plain, page)]
    assert "script" not in tags[1] and tags[0].count("b") == tags[1].count("b")
    assert not any({"src", "href"} & set(attributes) for _, attributes in page.tags)
    assert tags[1].count("svg") == 3


def test_the_trace_has_every_event_in_turn(tmp_path):
    report(tmp_path, bouncing(HOSTILE), "--trace", "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    spans, now = [event for event in events if event["ph"] == "X"], 0
    for span in spans:
        assert span["ts"] == pytest.approx(now)
        now += span["dur"]
    assert now == pytest.approx(18.4e6) and len(spans) == 32 + 16
    assert [(tracks[span["tid"]], span["name"]) for span in spans[:2]] == [
        ("copies", "grid"),
        ("gpu", HOSTILE),
    ]


def test_a_record_of_one_run_is_shown_as_it_ran(built_steps, tmp_path):
    run = ["run", "--device", "opencl", "--record", "r.json", built_steps / "steps", 1 << 16, 5]
    cases.succeed([cases.HETMAP, *run], tmp_path)
    page = report(tmp_path, "r.json", "--timings", cases.ROOT / "examples" / "timings.csv")
    assert "This run of" in page[""] and "5 on opencl0" in page["What runs where, and why"]
    assert "hetmap tune" in page["What would help most"] and "Solvers" not in page.sections
    assert re.search(r"Crossover at 59\d", page["Time curves"])


@pytest.mark.parametrize("name", ["three-devices.json", "cg-large.json.xz"])
def test_stored_profiles(name, tmp_path):
    data = (PROFILES / name).read_bytes()
    profile = json.loads(lzma.decompress(data) if name.endswith(".xz") else data)
    page = report(tmp_path, profile, "--solver", "greedy")
    assert "The mapping by greedy" in page[""] and "optimal" in page["Solvers"]


def test_its_size_does_not_grow_with_the_launches(tmp_path):
    launches = [(f"k{i % 997}", {"cpu" if i % 7 < 3 else "gpu": i % 13}, i) for i in range(30000)]
    page = report(tmp_path, profile_of(launches))
    assert "967 more kernels" in page["What runs where, and why"]
    assert (tmp_path / "page.html").stat().st_size < 1e6


@pytest.mark.parametrize("launches", [[], [("k", {"cpu": 0, "gpu": 0}, 0)]])
def test_nothing_to_show_is_no_fault(launches, tmp_path):
    assert not re.search("nan|inf", report(tmp_path, profile_of(launches))[""])


def test_a_failure_loses_nothing(tmp_path):
    report(tmp_path, bouncing())
    before = (tmp_path / "page.html").read_text()
    (tmp_path / "bad.json").write_text(json.dumps(bouncing()).replace("0.5", "-1"))
    done = cases.run([HETMAP, "report", "bad.json", "-o", "page.html"], tmp_path)
    assert done.returncode == 1 and "bad.json:1" in done.stderr
    for clash in ["./p.json"], ["bad.json", "--stats=bad.json"], ["x", "--trace=x"]:
        assert cases.run([HETMAP, "report", "p.json", "-o", *clash], tmp_path).returncode == 2
    assert (tmp_path / "page.html").read_text() == before
