"""Nests whose inner loops may, or may not, pass values to each other through a private array."""

from .storage import allocate
from .values import ULONG, Array

PLANES, ROWS, COLUMNS, PARTS = 3, 14, 64, 3
# A subscript is at most this far from a counter, and counters start at least this far in.
REACH = 1


class Nest:
    """Its array has a cell for each column and part. A large one has those for each row too."""

    def __init__(self, program):
        p = self.program = program
        self.is_large, self.looks_back = p.chance(0.45), p.chance(0.2)
        self.out = allocate(p, ULONG, PLANES * ROWS)
        p.print_array(self.out, Array(ULONG, PLANES * ROWS, f"{self.out}[{{k}}]"))
        self.ends = [self._bound(COLUMNS - 2 * REACH) for _ in range(p.between(1, 2))]
        self.last_row = self._bound(ROWS - 2 * REACH)

    def _bound(self, most):
        p = self.program
        value = p.between(most - 4, most)
        if p.chance(0.3):
            return p.variable("int {}[2]", f"{{ 0, {value} }}", "extent", is_global=False) + "[1]"
        return p.variable("int {}", value, "end") if p.chance(0.7) else str(value)

    def _cell(self, counters, odds):
        p = self.program
        other_row = f"[j {p.pick('+-') if self.looks_back else '+'} {REACH}]"
        row = (other_row if p.chance(odds / 5) else "[j]") * self.is_large
        column = f"i {p.pick('+-')} {REACH}" if p.chance(odds) else "i"
        column = column if "i" in counters else p.pick(["0", "1", *self.ends])
        return f"t{row}[{column}][{'m' if 'm' in counters else p.between(0, PARTS - 1)}]"

    def _header(self, counter, end, odds):
        p = self.program
        step = 1 + p.chance(odds / 2)
        if p.chance(odds):
            return f"for (int {counter} = {end}; {counter} >= {REACH}; {counter} -= {step}) {{"
        first, test = REACH + p.chance(odds / 2), "<" if p.chance(odds / 2) else "<="
        return f"for (int {counter} = {first}; {counter} {test} {end}; {counter} += {step}) {{"

    def _statement(self, counters, writes):
        p = self.program
        result = f"{self.out}[k * {ROWS} + j]"
        if "i" not in counters and p.chance(0.8):
            body = self._statements([*counters, "i"], writes)
            return [self._header("i", p.pick(self.ends), 0.2), *body, "}"]
        if "m" not in counters and p.chance(0.85 if writes else 0.3):
            body = self._statements([*counters, "m"], writes)
            return [f"for (int m = 0; m < {PARTS - p.chance(0.05)}; m++) {{", *body, "}"]
        test = f"if (({result} + {' + '.join(counters)}) % 3 == 0) "
        if len(counters) > 1 and p.chance(0.05):
            return [test + p.pick(["break;", "continue;"])]
        read, written = self._cell(counters, 0.25), self._cell(counters, 0.1)
        value = f"{result} * 3 + {' + '.join(counters)}"
        uses = [f"{result} = {value} + {read};", f"{written} = {read} * 5 + j;"]
        return [test * p.chance(0.08) + (f"{written} = {value};" if writes else p.pick(uses))]

    def _statements(self, counters, writes):
        lines = self._statement(counters, writes)
        while self.program.chance(0.3):
            lines += self._statement(counters, self.program.chance(0.3))
        return lines

    def _lane(self):
        p = self.program
        ends = [end for end in ["0", f"{self.ends[0]} + 1"] if p.chance(0.7)]
        row = "[j]" * self.is_large
        lines = [f"t{row}[{end}][{m}] = j + {m};" for end in ends for m in range(PARTS)]
        for writes in True, False:
            lines += self._statements(["j"], writes)
        return [self._header("j", self.last_row, 0.08), *lines, "}"]

    def lines(self):
        """Every iteration starts by setting the whole array, so the schedule cannot matter."""
        start = [f"unsigned long t[{COLUMNS}][{PARTS}] = {{ 0 }};"]
        if self.is_large:
            first = 0 if self.looks_back else REACH
            start = [
                f"unsigned long t[{ROWS}][{COLUMNS}][{PARTS}];",
                f"for (int j = {first}; j < {ROWS}; j++) for (int i = 0; i < {COLUMNS}; i++)",
                f"for (int m = 0; m < {PARTS}; m++) t[j][i][m] = k + j;",
            ]
        lanes = [line for _ in range(self.program.between(1, 2)) for line in self._lane()]
        pragma = f"#pragma omp parallel for {self.program.mark(['private-nest'], [])}"
        return [pragma, f"for (int k = 0; k < {PLANES}; k++) {{", *start, *lanes, "}"]
