"""Prints programs as one executable's two source files."""

from .program import MARK

HEADERS = ["assert", "complex", "math", "omp", "stdio", "stdlib", "string"]
HELPERS = """
static inline unsigned long mix(unsigned long h, unsigned long x)
{
    h = (h ^ x) * 0x9e3779b97f4a7c15;
    return h ^ h >> 29;
}

static inline unsigned long noise(unsigned long k)
{
    return mix(mix(1, k), 7);
}

static void show(const char *name, unsigned long h)
{
    printf(" %s=%08lx", name, (h ^ h >> 32) & 0xffffffff);
}
"""
MAIN = """
static void run(int seed)
{
    for (size_t k = 0; k < sizeof programs / sizeof *programs; k++) {
        if (seed < 0 || seed == programs[k].seed) {
            printf("%d", programs[k].seed);
            programs[k].run();
            printf("\\n");
            fflush(stdout);
        }
    }
}

int main(int argc, char **argv)
{
    for (int k = 1; k < argc; k++) {
        run(atoi(argv[k]));
    }
    if (argc == 1) {
        run(-1);
    }
    return 0;
}
"""


def _indented(lines):
    depth, result = 0, []
    for line in map(str.strip, lines):
        depth -= line.startswith("}")
        result.append("    " * depth + line if line else "")
        depth += line.endswith("{")
    return "\n".join(result) + "\n"


def sources(programs):
    """The text of each file, by name."""
    start = [f"#include <{name}.h>" for name in HEADERS]
    main, second = [*start, *HELPERS.splitlines()], start
    for p in programs:
        main += ["", *p.header, *p.main, "", f"static void seed_{p.seed}(void)", "{"]
        main += ["unsigned long h;", *p.setup, "", *p.body, "", *p.report, *p.cleanup, "}"]
        if p.second:
            second += ["", *p.header, *p.second]
    main += ["", "static const struct { int seed; void (*run)(void); } programs[] = {"]
    main += [*(f"{{ {p.seed}, seed_{p.seed} }}," for p in programs), "};", *MAIN.splitlines()]
    return {"main.c": _indented(main), "second.c": _indented(second)}


def loop_features(files):
    """What each worksharing loop uses, by the name that hetmap's summary gives it."""
    return {
        f"{name}:{number}": line.partition(MARK)[2].split()
        for name, text in files.items()
        for number, line in enumerate(text.splitlines(), 1)
        if MARK in line
    }
