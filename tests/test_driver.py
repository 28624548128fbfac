"""Whatever gcc builds, `hetmap cc` builds, with gcc's messages, side files and exit status."""

import json
import os
import shutil

import cases
import pytest

GCC = ["gcc"]
HETMAP = [cases.HETMAP, "cc"]
FLAGS = ["-O1", "-fopenmp"]

# One kernel for all tests, so that the device compiles it once. It is strict C89.
LOOP = """\
#include "loop.h"
double squares[COUNT];
double total(void)
{
    int i;
    double sum = 0;
#pragma omp parallel for
    for (i = 0; i < COUNT; i++)
        squares[i] = (double)i * i;
    for (i = 0; i < COUNT; i++)
        sum += squares[i];
    return sum;
}
"""
MAIN = """\
#include "loop.h"
#include <stdio.h>
int main(void)
{
    printf("%.0f\\n", total());
    return 0;
}
"""
HEADER = "#define COUNT 10000\ndouble total(void);\n"
ANSWER = f"{sum(i * i for i in range(10000))}\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in ("loop.c", LOOP), ("main.c", MAIN), ("loop.h", HEADER):
        write(name, text)


def write(name, content, executable=False):
    with open(name, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    if executable:
        os.chmod(name, 0o755)


def read(name):
    with open(name, "rb") as file:
        return file.read()


def cc(*arguments, compiler=HETMAP, **options):
    return cases.succeed([*compiler, *FLAGS, *arguments], **options)


def outcome(program):
    """What the program prints when forced onto a device, and how many launches went there."""
    stats = os.path.abspath("stats.json")
    if os.path.exists(stats):
        os.remove(stats)
    env = {"HETMAP_DEVICE": "opencl", "HETMAP_HOME": os.path.abspath("home"), "HETMAP_STATS": stats}
    output = cases.succeed([program], env=env | {"LD_LIBRARY_PATH": ""})
    if not os.path.exists(stats):
        return output, 0
    return output, sum(cases.launches(json.loads(read(stats)), "opencl"))


def assert_offloads(program="./a.out"):
    assert outcome(program) == (ANSWER, 1)


def assert_stays(program="./a.out"):
    assert outcome(program) == (ANSWER, 0)


def assert_like_gcc(*arguments, same_files=(), **options):
    """Equal status, output and messages, the same files made, and `same_files` equal in content."""
    before, results = set(os.listdir()), []
    for compiler in GCC, HETMAP:
        done = cases.run([*compiler, *FLAGS, *arguments], **options)
        made = set(os.listdir()) - before
        contents = [read(name) for name in same_files]
        results.append((done.returncode, done.stdout, done.stderr, made, contents))
        for name in made:
            os.remove(name)
    assert results[1] == results[0]
    return done


@pytest.mark.parametrize(
    "flags",
    [
        "-O0 -g -pipe",
        "-O3 -g3 -gsplit-dwarf",
        "-flto",
        "-flto -g -ffat-lto-objects -fPIC",
        "-save-temps",
        "-save-temps -g3",
        "-no-integrated-cpp",
        "-std=c89 -pedantic -Wall -Wextra -Werror",
        "-std=c2x -pedantic-errors",
        "-fcommon -no-pie -fno-pie",
        "-ffunction-sections -fdata-sections -Wl,--gc-sections",
        "-Wl,--as-needed -Wl,-z,now -Wl,--no-undefined -s",
        "-fuse-ld=gold",
        "-fvisibility=hidden -fstack-protector-strong -Wp,-D_FORTIFY_SOURCE=2",
        "-include immintrin.h",
        "-Wp,-C,-P -iquote . -idirafter . -U UNUSED",
    ],
)
def test_flags(flags):
    cc(*flags.split(), "main.c", "loop.c")
    assert_offloads()


@pytest.mark.parametrize("flags", ["-static", "-static-pie", "--coverage", "-fno-openmp"])
def test_flags_that_keep_loops_on_the_host(flags):
    done = cases.run([*HETMAP, *FLAGS, flags, "main.c", "loop.c"])
    assert done.returncode == 0 and "hetmap" not in done.stderr
    assert_stays()


@pytest.mark.parametrize("sanitizer", ["address", "undefined"])
def test_sanitizers(sanitizer):
    cc(f"-fsanitize={sanitizer}", "main.c", "loop.c")
    assert cases.succeed(["./a.out"]) == ANSWER


def test_statics_beyond_two_gigabytes():
    write("big.c", "char big[3UL << 30];\nint last(void) { return big[sizeof big - 1]; }\n")
    cc("-mcmodel=medium", "main.c", "big.c", "loop.c")
    assert_offloads()


def test_old_code_with_its_errors_withdrawn():
    write("loop.c", LOOP + "int *old(void) { return abs(1); }\n")
    cc("-Wno-implicit-function-declaration", "-Wno-int-conversion", "main.c", "loop.c")
    assert_offloads()


def test_tentative_definitions_merge():
    write("again.c", '#include "loop.h"\ndouble squares[COUNT];\n')
    cc("-fcommon", "main.c", "again.c", "loop.c")
    assert_offloads()


@pytest.mark.parametrize("output", ["loop.s", "-", "/dev/stdout"])
def test_assembly(output):
    text = cc("-S", "loop.c", "-o", output)
    if text:
        write("loop.s", text)
    cc("main.c", "loop.s")
    assert_offloads()


@pytest.mark.parametrize("flags", [[], ["-g3"]])
def test_standard_input(flags):
    cc(*flags, "main.c", "-x", "c", "-", input=LOOP)
    assert_offloads()


@pytest.mark.parametrize("flags", [[], ["-P"], ["-C"], ["-g3"]])
def test_preprocessed_input(flags):
    cc("-E", *flags, "loop.c", "-o", "loop.i", compiler=GCC)
    cc("main.c", "loop.i")
    assert_offloads()


def test_input_with_macros_left_to_expand():
    cases.succeed(["gcc", "-E", "-fdirectives-only", "loop.c", "-o", "loop.i"])
    cc("-c", "-fdirectives-only", "loop.i")
    cc("main.c", "loop.o")
    assert_offloads()


def test_response_files():
    write("compile", "-c 'main.c'\n\"loop.c\" -I. -DUNUSED='a b'")
    cc("@compile")
    write("link", "main.o loop.o -lgomp")
    cases.succeed([*HETMAP, "@link"])
    assert_offloads()


@pytest.mark.parametrize("library", ["-lgomp", "-l:libgomp.so.1", "-Wl,-l,gomp"])
def test_openmp_library_named_by_hand(library):
    cc("-c", "main.c", "loop.c")
    cases.succeed([*HETMAP, "main.o", "loop.o", library])
    assert_offloads()


@pytest.mark.parametrize("flags", [[], ["-include", "loop.h"]])
def test_precompiled_header(flags):
    write("loop.h", "#ifndef COUNT\n" + HEADER + "#endif\n")
    cc("loop.h")
    cc("-Winvalid-pch", *flags, "main.c", "loop.c")
    assert_offloads()


def test_precompiled_header_behind_preprocessed_input():
    cc("loop.h")
    done = cases.run([*HETMAP, *FLAGS, "-save-temps", "main.c", "loop.c"])
    assert done.returncode == 0 and done.stderr.count("precompiled header") == 1
    assert_stays()


def test_archive_and_gcc_objects():
    cc("-c", "main.c", compiler=GCC)
    cc("-c", "loop.c")
    cases.succeed(["ar", "rcs", "libloop.a", "loop.o"])
    cc("main.o", "-L.", "-lloop")
    assert_offloads()


def test_partial_link():
    cc("-c", "main.c", "loop.c")
    cc("-r", "main.o", "loop.o", "-o", "both.o")
    cc("both.o")
    assert_offloads()


@pytest.mark.parametrize("linker", ["gcc", "g++"])
@pytest.mark.parametrize("flags", [[], ["-flto"], ["-no-pie"]])
def test_linked_without_hetmap(linker, flags):
    cc(*flags, "-c", "main.c", "loop.c")
    cc(*flags, "main.o", "loop.o", compiler=[linker])
    assert_stays()


def test_shared_library():
    cc("-shared", "-fPIC", "-Wl,-z,defs", "loop.c", "-o", "libloop.so")
    cc("main.c", "./libloop.so")
    assert_offloads()
    cases.succeed(["gcc", "main.c", "./libloop.so"])
    assert outcome("./a.out")[0] == ANSWER


def test_library_loaded_and_unloaded_by_a_plain_program():
    cc("-shared", "-fPIC", "loop.c", "-o", "libloop.so")
    write(
        "host.c",
        """#include <dlfcn.h>
        #include <stdio.h>
        int main(void) {
            dlopen("libgomp.so.1", RTLD_NOW); /* its threads outlive the library */
            for (int i = 0; i < 2; i++) {
                void *library = dlopen("./libloop.so", RTLD_NOW);
                printf("%.0f\\n", ((double (*)(void))dlsym(library, "total"))());
                dlclose(library);
            }
        }""",
    )
    cases.succeed(["gcc", "host.c", "-ldl"])
    assert outcome("./a.out")[0] == 2 * ANSWER


@pytest.mark.parametrize("name", ["a b", "it's", 'a"b', "a,b", "a\\b", "é%s$", "-a", "a\nb"])
def test_odd_paths(name):
    os.mkdir(name)
    for file in "loop.c", "loop.h":
        os.rename(file, f"{name}/{file}")
    cc("-g", f"-I./{name}", f"-B./{name}", "main.c", f"./{name}/loop.c", "-o", f"./{name}/out")
    assert_offloads(f"./{name}/out")


@pytest.mark.parametrize(
    "source",
    [
        b"\xef\xbb\xbf" + LOOP.encode(),
        LOOP.replace("parallel for", "parallel \\\nfor").replace("\n", "\r\n").encode(),
        LOOP.replace("\n", "\r").encode(),
        LOOP.encode() + b'/* caf\xe9 */ const char *name = "caf\xe9";',
        LOOP.replace("sum", "größe").encode(),
    ],
    ids=["bom", "crlf", "cr", "latin-1", "utf-8"],
)
def test_encodings(source):
    write("loop.c", source)
    cc("main.c", "loop.c")
    assert_offloads()


@pytest.mark.parametrize(
    "flags", [[], ["-finput-charset=latin1"], ["-finput-charset=latin1", "-save-temps"]]
)
def test_strings_keep_their_bytes(flags):
    main = MAIN.replace("return 0", 'return printf("%d\\n", (int)sizeof "\xe9") < 0')
    write("both.c", (LOOP + main).encode("latin-1"))
    cc(*flags, "both.c", compiler=GCC)
    want = cases.succeed(["./a.out"])
    cc(*flags, "both.c")
    assert outcome("./a.out") == (want, 1)


@pytest.mark.parametrize(
    ("arguments", "files"),
    [
        ("-E loop.c", ""),
        ("-E -dM loop.c -o macros", "macros"),
        ("-M loop.c", ""),
        ("-c -MD loop.c main.c", "loop.d main.d"),
        ("-c -MMD -MP -MF deps -MT target loop.c", "deps"),
        ("-c -MMD -MF - loop.c", ""),
        ("-c -Wp,-MD,deps loop.c", "deps"),
        ("-c -H loop.c", ""),
        ("-c -save-temps loop.c", "loop.i"),
        ("-c -fstack-usage -fopt-info-all=notes -aux-info names loop.c", "loop.su names"),
        ("-c -fsave-optimization-record loop.c", ""),
        ("-c -fdump-tree-original loop.c", ""),
        ("-c loop.c -o /dev/null", ""),
        ("-S main.c", "main.s"),
        ("-fsyntax-only loop.c", ""),
        ("--version", ""),
        ("-dumpmachine", ""),
        ("", ""),
        ("-c missing.c", ""),
        ("-c -fno-such-flag loop.c", ""),
        ("-S loop.c -o missing/loop.s", ""),
        ("-S loop.c -o .", ""),
        ("-S loop.c -o loop.c", ""),
        ("-c main.c loop.c -o both.o", ""),
    ],
)
def test_same_as_gcc(arguments, files):
    assert_like_gcc(*arguments.split(), same_files=files.split())


def test_an_object_without_loops_differs_from_gccs_only_in_what_it_carries():
    assert_like_gcc("-c", "main.c", same_files=["main.o"], env={"HETMAP_CARRY": 0})
    code = []
    for compiler in GCC, HETMAP:
        cc("-c", "main.c", compiler=compiler)
        code.append(cases.succeed(["objdump", "-dr", "main.o"]))
    assert code[1] == code[0]


def test_dependencies_asked_for_by_the_environment():
    assert_like_gcc("-c", "loop.c", same_files=["deps"], env={"DEPENDENCIES_OUTPUT": "deps"})


@pytest.mark.parametrize(
    ("old", "new", "flags"),
    [
        ("int i;", "int i, unused;\n#warning mind\n#pragma message COUNT", ""),
        ("int i;", "int i, unused;", "-Werror -fdiagnostics-color=always"),
        ("int i;", "int i, unused;", "-fdiagnostics-format=json"),
        ("(double)i * i;", "(double)i * j;", ""),
        ("(double)i * i;", "(double)i * i", "-pipe"),
        ("i++)\n        squares", "i *= 2)\n        squares", ""),
        ("parallel for", "parallel for private(", ""),
        ("loop.h", "missing.h", ""),
        ("return sum;", "return squares[COUNT + 1];", "-O2"),
    ],
)
def test_diagnostics(old, new, flags):
    write("loop.c", LOOP.replace(old, new))
    assert assert_like_gcc("-Wall", *flags.split(), "-c", "loop.c").stderr


def test_link_error():
    cc("-c", "main.c")
    assert "undefined reference" in assert_like_gcc("main.o").stderr


def test_objects_are_reproducible():
    objects = []
    for folder in "one", "another":
        os.mkdir(folder)
        for name in "loop.c", "loop.h":
            shutil.copy(name, folder)
        where = os.path.abspath(folder)
        cc("-g", f"-ffile-prefix-map={where}=.", "-c", f"{where}/loop.c", cwd=folder)
        objects.append(read(f"{folder}/loop.o"))
    assert objects[0] == objects[1]


@pytest.mark.parametrize("setting", ["./wrapper", "env gcc -g", "./renamed"])
def test_host_compiler(setting):
    write("wrapper", '#!/bin/sh\nexec gcc "$@"\n', executable=True)
    os.symlink(shutil.which("gcc"), "renamed")
    cc("main.c", "loop.c", env={"HETMAP_CC": setting})
    assert_offloads()


def test_missing_host_compiler():
    done = cases.run([*HETMAP, "loop.c"], env={"HETMAP_CC": "no-such-gcc"})
    assert done.returncode == 127 and "no-such-gcc" in done.stderr


def test_cmake():
    write(
        "CMakeLists.txt",
        """cmake_minimum_required(VERSION 3.18)
        project(sample C)
        find_package(OpenMP REQUIRED)
        add_library(loop STATIC loop.c)
        target_link_libraries(loop OpenMP::OpenMP_C)
        add_executable(sample main.c)
        target_link_libraries(sample loop)
        """,
    )
    env = {"CC": f"{cases.HETMAP} cc", "CMAKE_NINJA_FORCE_RESPONSE_FILE": 1}
    cases.succeed(["cmake", "-S.", "-Bbuild", "-GNinja"], env=env)
    cases.succeed(["cmake", "--build", "build"])
    assert_offloads("build/sample")


@pytest.mark.skipif(not shutil.which("autoconf"), reason="needs autoconf")
def test_autoconf():
    write("configure.ac", "AC_INIT([a], [1])\nAC_PROG_CC\nAC_OPENMP\nAC_OUTPUT(Makefile)\n")
    write("Makefile.in", "a.out:\n\t@CC@ @CFLAGS@ @OPENMP_CFLAGS@ main.c loop.c\n")
    cases.succeed(["autoconf", "-Wnone"])
    cases.succeed(["./configure", f"CC={cases.HETMAP} cc"])
    cases.succeed(["make"], env={"MAKEFLAGS": ""})
    assert_offloads()


def install(prefix):
    cases.succeed(["cmake", "--install", cases.BUILD, "--prefix", os.path.abspath(prefix)])
    return [f"./{prefix}/bin/hetmap", "cc"]


def test_installation_moves_and_so_do_its_programs():
    install("first")
    os.rename("first", "it's, moved")
    os.symlink("it's, moved/bin/hetmap", "link")
    cc("main.c", "loop.c", compiler=["./link", "cc"])
    assert str(cases.BUILD) not in cases.succeed(["readelf", "-d", "a.out"])
    assert_offloads()

    os.mkdir("elsewhere")
    os.rename("a.out", "elsewhere/a.out")
    shutil.copy("it's, moved/lib/libhetmap.so.1", "elsewhere")
    shutil.rmtree("it's, moved")
    assert_offloads("elsewhere/a.out")


@pytest.mark.parametrize("script", ["kill -SEGV $$", "echo 'no libclang' >&2; exit 127"])
def test_a_failed_translation_warns_and_builds(script):
    compiler = install("prefix")
    write("prefix/libexec/hetmap/translate", f"#!/bin/sh\n{script}\n")
    done = cases.run([*compiler, *FLAGS, "-Werror", "main.c", "loop.c"])
    assert done.returncode == 0 and "the loops of loop.c stay on the host" in done.stderr
    assert_stays()
