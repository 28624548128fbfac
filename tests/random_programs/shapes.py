"""Loop headers in every canonical form. Each gives its iterations cells of their own."""

from .storage import allocate
from .values import (
    INT,
    LLONG,
    LONG,
    SHORT,
    UCHAR,
    UINT,
    ULONG,
    USHORT,
    Array,
    Value,
    stored,
)


def add_headers(loop):
    loop.program.pick([_line] * 6 + [_nest] * 4 + [_pointer])(loop)


def _counter(loop, limit, limit_text, may_be_last):
    """A header whose counter stays in [0, limit), the counter, and whether it rises."""
    p = loop.program
    ctype = p.pick([INT] * 6 + [LONG, UINT, ULONG, LLONG, SHORT, USHORT] + [UCHAR] * (limit < 200))
    step = p.pick([1, 1, 1, 1, 1, 2, 3, 7]) if limit > 20 else 1
    low, margin = p.pick([0, 0, 1]), p.pick([0, 0, 1])
    rises = p.chance(0.7)
    if not rises and ctype.kind == "unsigned":
        low = step
        # gcc 12 skips all of a narrow unsigned countdown under schedule dynamic or guided.
        loop.may_schedule &= ctype.bits == 64
    end = f"{limit_text} - {margin}" if margin else limit_text
    last = f"{limit_text} - {margin + 1}"
    if p.chance(0.75):
        name = p.name("i")
        start = f"{ctype} {name}"
    else:
        name = start = loop.scalar(ctype).text
        loop.privatised.add(name)
        if may_be_last and not loop.is_simd and p.chance(0.5):
            loop.add_clause("lastprivate", name)
            p.print_scalar(stored(name, ctype))
    if rises:
        tests = [f"{name} < {end}"] * 3 + [f"{name} <= {last}", f"{end} > {name}"]
        unequal, first, sign = f"{name} != {end}", low, "+"
    else:
        tests = [f"{name} >= {low}", f"{name} > {low - 1}", f"{low} <= {name}"]
        unequal, first, sign = f"{name} != {low - 1}", last, "-"
    moves = [f"{name} {sign}= {step}", f"{name} = {name} {sign} {step}"]
    if step == 1:
        tests.append(unequal)
        moves += [f"{name}{sign * 2}", f"{sign * 2}{name}"] * 2
    header = f"for ({start} = {first}; {p.pick(tests)}; {p.pick(moves)}) {{"
    return header, Value(name, ctype, low, limit - 1 - margin), rises


def _line(loop):
    p = loop.program
    header, i, loop.rises = _counter(loop, p.size, p.size_text, may_be_last=True)
    loop.headers, loop.position = [header], i
    loop.scope.readable.append(i)
    # A prime above every size permutes the indices.
    own = p.pick([i] * 4 + [f"{p.size_text} - 1 - {i}", f"{i} * 10007L % {p.size_text}"])
    loop.own_cell = lambda array: array.at(own)
    near = [i] + [f"{i} - 1"] * (i.low > 0) + [f"{i} + 1"] * (i.high < p.size - 1)
    loop.near_cell = lambda array: array.at(p.pick(near))
    if loop.kind == "combined" and not loop.is_simd and p.chance(0.08):
        count, step = loop.scalar(INT), p.between(1, 3)
        loop.add_clause("linear", count, f"{count} : {step}")
        loop.scope.readable.append(count)
        loop.ending.append(f"{count} += {step};")
        p.print_scalar(count)


def _pointer(loop):
    p = loop.program
    ctype, cursor, i = p.number_type(), p.name("p"), p.name("i")
    base = allocate(p, ctype, p.size)
    p.print_array(base, Array(ctype, p.size, f"{base}[{{k}}]"))
    end = f"{base} + {p.size_text}"
    loop.rises = p.chance(0.7)
    if loop.rises:
        control = f"{base}; {cursor} {p.pick(['<', '!='])} {end}; {cursor}++"
    else:
        control = f"{end} - 1; {cursor} > {base}; {cursor}--"
    loop.features.add("pointer-counter")
    loop.headers = [f"for ({ctype} *{cursor} = {control}) {{"]
    loop.body.append(f"long {i} = {cursor} - {base};")
    loop.position = Value(i, LONG, 0, p.size - 1)
    loop.scope.readable.append(loop.position)
    loop.outputs.append(stored(f"(*{cursor})", ctype))
    loop.own_cell = loop.near_cell = lambda array: array.at(i)


def _nest(loop):
    p = loop.program
    collapsed, triangular = p.chance(0.5), p.chance(0.2)
    column = p.name("j")
    if triangular:
        row = p.name("i")
        side = min(p.rows, p.columns)
        outer, i = f"for (int {row} = 0; {row} < {side}; {row}++) {{", Value(row, INT, 0, side - 1)
        control = p.pick([f"0; {column} <= {row}", f"{row}; {column} < {p.columns_text}"])
        inner = f"for (int {column} = {control}; {column}++) {{"
        j = Value(column, INT, 0, p.columns - 1)
        loop.features.add("triangular")
    else:
        outer, i, _ = _counter(loop, p.rows, str(p.rows), may_be_last=False)
        known = set(loop.privatised)
        inner, j, _ = _counter(loop, p.columns, p.columns_text, may_be_last=False)
        if not collapsed and loop.privatised != known:
            loop.add_clause("private", j)
    loop.headers = [outer, inner]
    loop.scope.readable += [i, j]
    loop.position = Value(f"((int){i} * {p.columns_text} + (int){j})", INT, 0, p.size - 1)
    loop.own_cell = lambda array: array.at_grid(i, j)
    rows = [i] + [f"({i} - 1)"] * (i.low > 0) + [f"({i} + 1)"] * (i.high < p.rows - 1)
    columns = [j] + [f"({j} - 1)"] * (j.low > 0) + [f"({j} + 1)"] * (j.high < p.columns - 1)
    loop.near_cell = lambda array: array.at_grid(p.pick(rows), p.pick(columns))
    if collapsed:
        loop.clauses.append("collapse(2)")
        loop.features.add("collapse")
        loop.may_schedule &= not triangular
    elif p.chance(0.4):
        # One thread runs a whole row, so its inner iterations may depend on each other.
        loop.features.add("inner-dependence")
        loop.earlier_cell = lambda array: array.at_grid(i, p.pick([*columns[1:], 0]))
