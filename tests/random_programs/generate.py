"""Turns a seed into a program: its data, and loops arranged in regions and serial loops."""

from .callees import add_functions
from .loops import Loop, default_none
from .nests import Nest
from .program import Program, each, words
from .storage import add_array
from .traps import add_trap
from .values import INT, MAX_RUNS, Value, blend, literal

TRAP_SHARE, NEST_SHARE = 0.12, 0.1


def generate(seed):
    p = Program(seed)
    for _ in range(p.between(1, 3)):
        scalar = p.scalar(p.number_type())
        p.scalars.append(scalar)
        p.changes.append([blend(scalar, literal(5))])
    for _ in range(p.between(1, 2)):
        add_array(p)
    if p.chance(TRAP_SHARE):
        add_trap(p)
        return p
    if p.chance(NEST_SHARE):
        p.body += Nest(p).lines()
        return p
    add_functions(p)
    count, runs = p.pick([1, 1, 1, 1, 2, 2, 2, 3]), p.between(1, MAX_RUNS)
    if p.chance(0.9 if "partial" in p.families else 0.35):
        if p.chance(0.6):
            p.body += _region(p, count, runs)
        else:
            p.body += _repeated(p, runs, lambda steps: _region(p, count, 1, steps) + _changes(p))
    else:
        p.body += _repeated(p, runs, lambda steps: _sequence(p, count, runs, steps))
    return p


def _repeated(p, runs, make_lines):
    """A serial loop around the lines that `make_lines` gives for the counters that it may read."""
    if runs == 1:
        return make_lines([])
    step = p.name("step")
    p.parameters[step] = f"int {step}"
    return each(runs, make_lines([Value(step, INT, 0, runs - 1)]), step)


def _changes(p):
    return [line for _ in range(p.between(0, 3)) for line in p.pick(p.changes)]


def _sequence(p, count, runs, steps):
    """Loops in serial code."""
    p.shared += [step.text for step in steps]
    lines = []
    for _ in range(count):
        loop = Loop(p, "orphan" if p.chance(0.12) else "combined", steps)
        if loop.kind == "orphan":
            loop.features.add("orphan-outside")
            call = _orphan(p, loop, [])
            lines += [call, "#pragma omp parallel", call] if runs == 1 else [call]
        else:
            clauses = list(loop.team_clauses)
            if p.chance(0.2):
                clauses += default_none(p, loop.nest(), loop.privatised)
            if p.chance(0.08):
                clauses.append(p.pick(["num_threads(2)", "if (parallel : 1)"]))
            lines += loop.lines(clauses)
        p.scalars += loop.results
        lines += _changes(p)
    return lines


def _orphan(p, loop, clauses):
    """Defines a function that holds the loop, and returns a call to it."""
    name, lines = p.global_name("work"), loop.lines(clauses)
    used = words(lines)
    used |= words([text for word, text in p.parameters.items() if word in used])
    names = [word for word in p.parameters if word in used]
    signature = f"void {name}({', '.join(p.parameters[word] for word in names) or 'void'})"
    if "second-file" in p.families and not used & p.statics:
        p.header.append(f"{signature};")
        p.second += [signature, "{", *lines, "}"]
    else:
        p.main += [f"static {signature}", "{", *lines, "}"]
    return f"{name}({', '.join(names)});"


def _region(p, count, runs, outer_steps=()):
    clauses = []

    def phases(steps):
        lines, busy = [], []
        for number in range(count):
            kind = "orphan" if p.chance(0.2) else "region"
            loop = Loop(p, kind, [*outer_steps, *steps], busy)
            clauses.extend(loop.team_clauses)
            nowait = ["nowait"] * p.chance(0.35)
            if steps:
                loop.features.add("serial-loop-in-region")
            if kind == "orphan":
                lines.append(_orphan(p, loop, nowait))
            else:
                lines += [*loop.before, *loop.lines(nowait), *loop.after]
            busy = [*busy, loop] if nowait else []
            changes = _changes(p) if p.chance(0.6) else []
            repeats = steps and number == count - 1
            if busy and (changes or repeats or p.chance(0.2)):
                lines.append("#pragma omp barrier")
                busy = []
            if not busy:
                p.scalars += loop.results
            if changes:
                construct = p.pick(["single", "single", "master", "single nowait"])
                lines += [f"#pragma omp {construct}", "{", *changes, "}"]
                lines += ["#pragma omp barrier"] * (construct != "single")
        return lines

    p.shared += [step.text for step in outer_steps]
    body = _repeated(p, runs, phases)
    if p.chance(0.25):
        clauses += default_none(p, body)
    return [" ".join(["#pragma omp parallel", *clauses]), "{", *body, "}"]
