"""An installation, from `make install` and from the package, used as a stranger would."""

import json
import shutil

import cases
import pytest

EXAMPLES = cases.ROOT / "examples"
PROJECT = """cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(hetmap 0.1 REQUIRED)
add_executable(map_reduce map_reduce.c)
target_link_libraries(map_reduce hetmap::hetmap m)
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The package is made by the same rules as `make install`, and is unpacked far from /usr."""
    folder = tmp_path_factory.mktemp("package")
    done = cases.run(["cpack", "-G", "DEB", "-B", folder], cases.BUILD)
    assert done.returncode == 0, done.stderr
    [package] = folder.glob("hetmap_*.deb")
    needs = cases.succeed(["dpkg-deb", "-f", package, "Depends"])
    assert all(name in needs for name in ["gcc", "libclang", "libisl", "libglpk", "libsqlite3"])
    cases.succeed(["dpkg-deb", "-x", package, folder])
    return folder / "usr"


def test_it_runs_the_main_job_and_names_no_build_folder(prefix, tmp_path):
    wave = prefix / "share" / "doc" / "hetmap" / "examples" / "wave.c"
    hetmap, size = prefix / "bin" / "hetmap", [128, 10]
    cases.succeed(["gcc", "-O2", "-fopenmp", wave, "-o", "plain", "-lm"], tmp_path)
    cases.succeed([hetmap, "cc", "-O2", "-fopenmp", wave, "-o", "mapped", "-lm"], tmp_path)
    for device in "opencl0", "node1":
        command = [hetmap, "run", "--nodes=1", "--device", device, "--stats=s.json", "./mapped"]
        output = cases.succeed([*command, *size], tmp_path, {"HETMAP_HOME": tmp_path})
        assert output == cases.succeed(["./plain", *size], tmp_path)
        assert sum(cases.launches(json.loads((tmp_path / "s.json").read_text()), device)) >= 10
    for path in [tmp_path / "mapped", *prefix.rglob("*")]:
        assert not path.is_file() or str(cases.BUILD).encode() not in path.read_bytes(), path


def test_pkg_config_and_cmake_find_it(prefix, tmp_path):
    shutil.copy(EXAMPLES / "api" / "map_reduce.c", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    env = {"PKG_CONFIG_PATH": prefix / "lib" / "pkgconfig", "LD_LIBRARY_PATH": prefix / "lib"}
    flags = cases.succeed(["pkg-config", "--cflags", "--libs", "hetmap"], env=env).split()
    cases.succeed(["gcc", "-O2", "map_reduce.c", *flags, "-lm"], tmp_path)
    assert cases.succeed(["./a.out"], tmp_path, env).startswith("mean 3.14159")
    cases.succeed(["cmake", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"], tmp_path)
    cases.succeed(["cmake", "--build", "out"], tmp_path)
    assert cases.succeed(["out/map_reduce"], tmp_path).startswith("mean 3.14159")


def test_the_manual_has_every_command(prefix):
    page = prefix / "share" / "man" / "man1" / "hetmap.1"
    text = cases.succeed(["groff", "-man", "-ww", "-Tascii", "-P-cbou", page])
    assert all(f"usage: hetmap {name}" in text for name in ["run", "plan", "report", "worker"])


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("si", "simulate"),
        ("run --no", "--nodes"),
        ("run --device op", "opencl0"),
        ("plan --objective ed", "edp ed2p"),
        ("run -- ./program --no", ""),
    ],
)
def test_completion(prefix, typed, offered):
    script = """source "$1/share/bash-completion/completions/hetmap"
        COMP_WORDS=("$1/bin/hetmap" $2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _hetmap "$1/bin/hetmap"; echo "${COMPREPLY[*]}" """
    assert cases.succeed(["bash", "-c", script, "bash", prefix, typed]).strip() == offered
