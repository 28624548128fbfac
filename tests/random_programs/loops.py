"""One worksharing loop, with a random shape, body and set of features."""

from . import combining, privates
from .expressions import Scope
from .linked import linked
from .program import each, words
from .shapes import add_headers
from .statements import declaration, statements
from .storage import add_array, allocate, fill
from .values import Array, blend

SCHEDULES = ["static", "static", "static, 1", "static, 5", "dynamic", "dynamic, 16", "guided"]


class Loop:
    """`kind` is combined, region or orphan. `busy` are unfinished loops, which it must not race."""

    def __init__(self, program, kind, readable=(), busy=()):
        self.program, self.kind = program, kind
        self.features = {kind}
        self.is_simd = program.may("simd", 0.6)
        self.outside = Scope(program)
        self.outside.readable = [*program.scalars, *readable]
        self.scope = Scope(program, self.features)
        self.scope.readable = list(self.outside.readable)
        self.scope.functions = list(program.functions)
        self.scope.in_simd = self.is_simd
        # Clauses of the `for` and of its `parallel`, and the names that the former make private.
        self.clauses, self.team_clauses, self.privatised = [], [], set()
        # What each thread runs before and after the loop, and what ends each iteration.
        self.before, self.after, self.body, self.ending = [], [], [], []
        # Cells and private arrays of an iteration, and scalars that later loops may read.
        self.outputs, self.summarised, self.results = [], [], []
        self.may_schedule, self.rises = True, False
        # The shape sets these. `position` differs between iterations, and is below the size.
        self.headers, self.position = [], None
        self.own_cell = self.near_cell = self.earlier_cell = None
        add_headers(self)
        self._choose_arrays(busy)
        self._write_body()
        if self.may_schedule and program.chance(0.4):
            self.clauses.append(f"schedule({program.pick(SCHEDULES)})")

    def variable(self, declarator, stem):
        """Only a global is shared in an orphaned loop."""
        return self.program.variable(declarator, None, stem, self.kind == "orphan" or None)

    def scalar(self, ctype, initial=None):
        return self.program.scalar(ctype, initial, self.kind == "orphan" or None)

    def small_array(self, ctype, length, initial=None, on_heap=False):
        p = self.program
        if on_heap:
            name = allocate(p, ctype, length, "b", self.kind == "orphan" or None)
        else:
            name = self.variable(f"{ctype} {{}}[{length}]", "b")
        array = Array(ctype, length, f"{name}[{{k}}]")
        if initial is None:
            fill(p, array)
        else:
            p.setup += each(length, [f"{name}[k] = {initial};"])
        return name, array

    def add_clause(self, clause, name, argument=None):
        self.clauses.append(f"{clause}({argument or name})")
        self.privatised.add(str(name))
        self.features.add(clause)

    def _choose_arrays(self, busy):
        p = self.program
        written = [array for loop in busy for array in loop.writes]
        touched = written + [array for loop in busy for array in loop.reads]
        self.writes = []
        for _ in range(p.pick([1, 1, 2])):
            free = [array for array in p.arrays if array not in touched + self.writes]
            self.writes.append(p.pick(free) if len(free) > 1 and p.chance(0.7) else add_array(p))
        self.reads = [array for array in p.arrays if array not in written + self.writes]
        self.scope.readable += [self.near_cell(array) for array in self.reads * 2]
        if p.chance(0.5):
            self.scope.tables += self.reads
        self.outputs += [self.own_cell(array) for array in self.writes]
        if self.earlier_cell:
            self.scope.readable += [self.earlier_cell(array) for array in self.writes]

    def _write_body(self):
        p, scope = self.program, self.scope
        if self.is_simd:
            self.features.add("for-simd")
        # Half the outputs are stored only at the end, so that some loops never read them.
        for output in self.outputs:
            if p.chance(0.5):
                scope.add_variable(output)
        self.body += declaration(scope)
        for feature in self._inputs():
            feature(self)
        self.body += statements(scope, 2, p.between(0, 3))
        for feature in self._effects():
            feature(self)
        total = next(each for each in scope.writable if each not in self.outputs)
        for array in self.summarised:
            self.body += each(array.length, [blend(total, array.at("k"))])
        others = [each for each in scope.writable if each not in (*self.outputs, total)]
        self.body += [blend(total, other) for other in others]
        if scope.functions:
            self.body.append(blend(total, p.pick(scope.functions)(scope, 0)))
        if not self.ending and p.chance(0.1):
            self.body += [f"if {scope.condition()} {{", "continue;", "}"]
        first, *rest = self.outputs
        if first in scope.writable:
            self.body.append(blend(first, total))
        else:
            last = Scope(p, self.features)
            last.readable.append(total)
            self.body.append(f"{first} = {last.value(first.type, 0)};")
        self.body += [f"{output} = {scope.value(output.type)};" for output in rest]

    def _inputs(self):
        p = self.program
        in_region, threaded = self.kind == "region", not self.is_simd
        wanted = [
            (privates.firstprivate, p.chance(0.15)),
            (privates.region_constant, in_region and p.chance(0.5)),
            (privates.private_scalar, p.chance(0.2)),
            (privates.lastprivate, "triangular" not in self.features and p.chance(0.15)),
            (privates.region_scratch, in_region and threaded and p.chance(0.3)),
            (privates.private_array, p.may("private-array")),
            (privates.threadprivate, threaded and p.may("threadprivate")),
        ]
        return [feature for feature, chosen in wanted if chosen]

    def _effects(self):
        p = self.program
        threaded = not self.is_simd
        merges = threaded and self.kind == "region"
        wanted = [
            (linked, threaded and p.may("linked")),
            (combining.reduction, p.chance(0.35)),
            (combining.reduction, p.chance(0.12)),
            (combining.array_reduction, threaded and p.may("array-reduction")),
            (combining.atomic, threaded and p.may("atomic", 0.8)),
            (combining.atomic, threaded and p.may("atomic", 0.3)),
            (combining.partial, merges and p.may("partial", 0.9)),
            (combining.partial, merges and p.may("partial", 0.3)),
            (lambda loop: combining.partial(loop, True), merges and p.may("threadprivate", 0.5)),
        ]
        return [feature for feature, chosen in wanted if chosen]

    def nest(self):
        return [*self.headers, *self.body, *self.ending, *["}"] * len(self.headers)]

    def lines(self, extra_clauses=()):
        """The directive and the loop."""
        name = "parallel " * (self.kind == "combined") + "for" + " simd" * self.is_simd
        clauses = [*self.clauses, *extra_clauses]
        features = self.features | ({"nowait", "default(none)"} & set(clauses))
        mark = self.program.mark(features, self.nest())
        return [" ".join(["#pragma omp", name, *clauses, mark]), *self.nest()]


def default_none(p, lines, excluded=()):
    used = words(lines)
    names = [name for name in p.shared if name in used and name not in excluded]
    return ["default(none)", *([f"shared({', '.join(names)})"] if names else [])]
