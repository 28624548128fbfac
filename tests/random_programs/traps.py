"""Programs that a careless offloading gets wrong.

Their output may depend on the number of threads, but under gcc's static schedule on nothing else.
"""

from .expressions import Scope
from .program import each
from .statements import block
from .storage import allocate
from .values import INT, UINT, ULONG, USHORT, Array, Value, stored

MAX_THREADS = 64


class Trap:
    def __init__(self, program, name):
        self.program, self.name = program, name
        self.type = program.pick([UINT, ULONG, ULONG, USHORT])
        self.size = program.size_text
        self.schedule = program.pick(["", " schedule(static)", " schedule(static, 3)"])
        self.scope = Scope(program)
        self.scope.readable = [*program.scalars, Value("i", INT, 0, program.size - 1)]
        self.scope.readable += [array.at("i") for array in program.arrays * 2]

    def array(self, length):
        name = allocate(self.program, self.type, length)
        self.program.print_array(name, Array(self.type, length, f"{name}[{{k}}]"))
        return name

    def value(self):
        """Declares `x`, from iteration i's data."""
        inner = self.scope.inner()
        first = f"unsigned long x = i + 1ul + {inner.integer()};"
        inner.add_variable(stored("x", ULONG))
        return [first, *(block(inner, 1) if self.program.chance(0.4) else [])]

    def loop(self, lines, clauses="", directive="for", count=None):
        mark = self.program.mark([f"trap-{self.name}"], [])
        pragma = f"#pragma omp {directive}{self.schedule}{clauses} {mark}"
        return [pragma, *each(count or self.size, lines, "i")]


def _team(*lines):
    return ["#pragma omp parallel", "{", "int me = omp_get_thread_num();", *lines, "}"]


def thread_buffer(t):
    p = t.program
    width = p.between(1, 8)
    buffers, out = t.array(MAX_THREADS * width), t.array(p.size)
    before, cell = p.pick(
        [
            ([], f"{buffers}[me * {width} + i % {width}]"),
            ([f"{t.type} *mine = {buffers} + me * {width};"], f"mine[i % {width}]"),
            ([f"int first = me * {width};"], f"{buffers}[first + i % {width}]"),
        ]
    )
    uses = [[f"{cell} += x;"], [f"{cell} = x;", f"{out}[i] = {cell} + 1;"]]
    uses.append([f"{out}[i] = {cell};", f"{cell} ^= x;"])
    return _team(*before, *t.loop([*t.value(), *p.pick(uses)]))


def prefix_sum(t):
    p = t.program
    counts, out = t.array(MAX_THREADS + 1), t.array(p.size)
    test = f"if {t.scope.condition()} {{"
    return _team(
        "int count = 0;",
        *t.loop([test, "count++;", "}"], p.pick(["", " nowait"])),
        f"{counts}[me + 1] = count;",
        "#pragma omp barrier",
        "#pragma omp single",
        *each("omp_get_num_threads()", [f"{counts}[k + 1] += {counts}[k];"]),
        f"int at = {counts}[me];",
        *t.loop([test, *t.value(), f"{out}[at++] = x;", "}"]),
    )


def same_schedule(t):
    p = t.program
    t.schedule = t.schedule or " schedule(static)"
    first, second = t.array(p.size), t.array(p.size)
    # The second loop may stay on the host, and must then wait for the first.
    extra = p.pick(["", " + me", " + omp_get_thread_num()"])
    return _team(
        *t.loop([*t.value(), f"{first}[i] += x;"], " nowait"),
        *t.loop([*t.value(), f"{second}[i] = {first}[i] * 3ul + x{extra};"], " nowait"),
    )


def carried_private(t):
    p = t.program
    out = t.array(p.size)
    step = p.pick([["carry = carry * 3ul + x;"], ["if (x % 5 == 0) {", "carry = x;", "}"]])
    lines = [*t.value(), *p.pick([[*step, f"{out}[i] = carry;"], [f"{out}[i] = carry;", *step]])]
    start = f"{t.type} carry = {p.between(0, 9)};"
    if p.chance(0.5):
        return _team(start, *t.loop(lines))
    return ["{", start, *t.loop(lines, " firstprivate(carry)", "parallel for"), "}"]


def escaping_private(t):
    p = t.program
    out, ends = t.array(p.size), t.array(MAX_THREADS)
    step = p.pick(
        [
            ["last = x;"],
            ["last += x;"],
            ["last = last * 3ul + x;"],
            ["if (x % 7 == 0) {", "last = i;", "}"],
        ]
    )
    after = p.pick(
        [
            [f"{ends}[me] += last;"],
            ["#pragma omp critical", f"{ends}[0] += (unsigned long)last * last;"],
            ["#pragma omp atomic", f"{ends}[0] ^= last;"],
            ["#pragma omp master", f"{ends}[0] += last;"],
        ]
    )
    loop = t.loop([*t.value(), *step, f"{out}[i] = x;"], p.pick(["", " nowait"]))
    return _team(f"{t.type} last = {p.pick(['0', '1', 'me'])};", *loop, *after)


def negative_offset(t):
    p = t.program
    whole, out = t.array(2 * p.size), t.array(p.size)
    p.setup += each(2 * p.size, [f"{whole}[k] = noise(k);"])
    middle = p.variable(f"{t.type} *{{}}", f"{whole} + {p.pick([p.size, 2 * p.size])}")
    uses = [f"{out}[i] = {middle}[-1 - (long)(x % {t.size})];", f"{middle}[-1 - i] += x;"]
    uses.append(f"{out}[i] = *({middle} - {t.size} + i) + x;")
    return t.loop([*t.value(), p.pick(uses)], directive="parallel for")


def reused_scratch(t):
    p = t.program
    scratch, out = t.array(p.rows), t.array(p.size)
    cell, own = f"{scratch}[i]", f"{out}[i * {p.columns_text} + j]"
    inner = p.pick(
        [
            [f"{cell} = x + j;", f"{own} = {cell} * 3ul;"],
            [f"{own} = {cell};", f"{cell} = x ^ j;"],
            [f"{cell} = 0;", *each(3, [f"{cell} += x * k + j;"]), f"{own} = {cell};"],
        ]
    )
    lines = [*t.value(), *each(p.columns_text, inner, "j")]
    return t.loop(lines, directive="parallel for", count=p.rows)


def pipeline(t):
    p = t.program
    # With small chunks, threads that outnumber the cores would spin for a time slice at each.
    t.schedule = " schedule(static)"
    first, second = t.array(p.size), t.array(p.size)
    ready = allocate(p, INT, p.size, "ready")
    p.changes = [[f"memset({ready}, 0, {p.size} * sizeof(int));"]]
    publish = ["#pragma omp atomic write seq_cst", f"{ready}[i] = 1;"]

    def wait(index):
        read = ["#pragma omp atomic read seq_cst", f"seen = {ready}[{index}];"]
        return ["int seen;", "do {", *read, "} while (!seen);"]

    if p.chance(0.5):
        chain = ["if (i > 0) {", *wait("i - 1"), f"x += {first}[i - 1];", "}"]
        return _team(*t.loop([*t.value(), *chain, f"{first}[i] = x;", *publish], " nowait"))
    other = f"{t.size} - 1 - i"
    return _team(
        *t.loop([*t.value(), f"{first}[i] = x;", *publish], " nowait"),
        *t.loop([*wait(other), f"{second}[i] += {first}[{other}];"], " nowait"),
    )


TRAPS = [
    thread_buffer,
    prefix_sum,
    same_schedule,
    carried_private,
    escaping_private,
    negative_offset,
    reused_scratch,
    pipeline,
]


def add_trap(p):
    p.is_trap = True
    trap = p.pick(TRAPS)
    lines = trap(Trap(p, trap.__name__.replace("_", "-")))
    p.body += each(p.between(1, 2), [*lines, *p.pick(p.changes)], "step")
