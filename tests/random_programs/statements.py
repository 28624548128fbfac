"""Random nests of statements. Each function returns lines of C."""

from . import values
from .program import each
from .values import INT, SMALL, UINT, ULONG, Value, blend, stored


def block(scope, depth, count=None):
    """Statements in a scope of their own, whose variables all reach something outside it."""
    inner = scope.inner()
    lines = statements(inner, depth, count or scope.program.between(1, 2))
    for local in inner.writable[len(scope.writable) :]:
        lines.append(blend(scope.program.pick(scope.writable), local))
    return lines


def statements(scope, depth, count):
    p = scope.program
    lines = []
    for _ in range(count):
        forms = [declaration, assignment, assignment, update]
        if depth > 0:
            forms += [branch, branch, counted_loop, counted_loop, open_loop, switch]
        if not scope.in_simd and p.may("guard", 0.3):
            forms = [guard]
        elif not scope.in_simd and p.may("simd", 0.12):
            forms = [simd_sum]
        lines += p.pick(forms)(scope, depth - 1)
    return lines


def declaration(scope, _depth=0):
    p = scope.program
    ctype, name = p.number_type(), p.name("t")
    line = f"{ctype} {name} = {scope.value(ctype, p.between(1, 3))};"
    scope.add_variable(stored(name, ctype))
    return [line]


def destination(scope):
    p = scope.program
    if scope.scratch and p.chance(0.4):
        return scope.cell(p.pick(scope.scratch))
    return p.pick(scope.writable)


def assignment(scope, _depth):
    target = destination(scope)
    return [f"{target} = {scope.value(target.type, scope.program.between(1, 3))};"]


def update(scope, _depth):
    p = scope.program
    target, operand = destination(scope), scope.integer(2)
    ctype = target.type
    if not ctype.is_integer:
        return [blend(target, operand)]
    wraps = ctype.kind == "unsigned" or ctype.bits < 32
    operator = p.pick(["^", "^", "|", "/", ">>", *(["+", "+", "-", "*", "++"] if wraps else [])])
    if operator == "++":
        return [p.pick(["{}++;", "{}--;", "++{};", "--{};"]).format(target)]
    if operator in ("/", ">>"):
        operand = f"{values.index_below(operand, 5)} + 1"
    elif operator in "+-*":
        operand = values.within(operand, SMALL)
    return [f"{target} {operator}= {operand};"]


def branch(scope, depth):
    lines = [f"if {scope.condition()} {{", *block(scope, depth)]
    if scope.program.chance(0.5):
        lines += ["} else {", *block(scope, depth)]
    return [*lines, "}"]


def counted_loop(scope, depth):
    p = scope.program
    counter, limit = p.name("j"), p.between(2, 5)
    bound = limit if p.chance(0.5) else f"(int){scope.index(limit + 1)}"
    inner = scope.inner()
    inner.readable.append(Value(counter, INT, 0, limit))
    lines = block(inner, depth)
    if p.chance(0.3):
        jump = [f"if {inner.condition()} {{", p.pick(["break;", "continue;"]), "}"]
        lines = p.pick([jump + lines, lines + jump])
    if p.chance(0.3):
        return [f"for (int {counter} = {bound}; {counter} > 0; {counter}--) {{", *lines, "}"]
    return each(bound, lines, counter)


def open_loop(scope, depth):
    rest = scope.program.name("rest")
    start = f"unsigned {rest} = {scope.index(200)};"
    inner = scope.inner()
    inner.readable.append(Value(rest, UINT, 0, 199))
    lines = [*block(inner, depth), f"{rest} /= 6;"]
    if scope.program.chance(0.5):
        return [start, f"while ({rest}) {{", *lines, "}"]
    return [start, "do {", *lines, f"}} while ({rest});"]


def switch(scope, depth):
    p = scope.program
    lines = [f"switch ({scope.index(4)}) {{"]
    for label in p.pick([("case 0", "case 2", "default"), ("default", "case 1"), ("case 3",)]):
        lines += [f"{label}: {{", *block(scope, depth, 1), *["break;"] * p.chance(0.7), "}"]
    return [*lines, "}"]


def guard(scope, _depth):
    """A check that always passes."""
    p = scope.program
    value = values.within(scope.integer(1), p.between(10, 1000))
    limit = max(value.high, 0) + 1
    if p.chance(0.5):
        scope.features.add("assert")
        return [f"assert({value} < {limit});"]
    scope.features.add("exit-path")
    complaint = f'fprintf(stderr, "out of range: %ld\\n", (long){value});'
    return [f"if ({value} >= {limit}) {{", complaint, p.pick(["exit(3);", "abort();"]), "}"]


def simd_sum(scope, _depth):
    p = scope.program
    scope.features.add("inner-simd")
    total, counter, limit = p.name("t"), p.name("j"), p.between(2, 12)
    inner = scope.inner()
    inner.readable.append(Value(counter, INT, 0, limit - 1))
    operator = p.pick("+^")
    return [
        f"unsigned long {total} = {p.between(0, 9)};",
        f"#pragma omp simd reduction({operator} : {total})",
        *each(limit, [f"{total} {operator}= {inner.integer(2)};"], counter),
        blend(p.pick(scope.writable), stored(total, ULONG)),
    ]
