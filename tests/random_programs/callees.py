"""Random functions for loops to call. None writes to anything that threads share."""

from .expressions import Scope
from .program import each
from .statements import statements
from .storage import allocate, fill
from .values import INT, INTEGERS, NUMBERS, Array, blend, stored


def add_functions(p):
    if "callee" in p.families:
        for _ in range(p.between(1, 2)):
            p.functions.append(_function(p, p.main, p.global_name("f"), list(p.functions)))
    if "second-file" in p.families:
        _add_twins(p)


def _add_twins(p):
    """A static function and variable of the same names in both files, and a way into the second."""
    helper, state, setter = (p.global_name(stem) for stem in ("twin", "state", "advance"))
    p.statics.add(state)
    p.shared.append(state)
    calls = []
    for unit in p.main, p.second:
        ctype = p.pick(INTEGERS)
        unit.append(f"static {ctype} {state} = {p.between(1, 99)};")
        calls.append(_function(p, unit, helper, [], [stored(state, ctype)]))
    p.header.append(f"void {setter}(void);")
    p.second += [f"void {setter}(void)", "{", f"{state} ^= {state} / 2 + 1;", "}"]
    p.changes += [[f"{setter}();"], [f"{state} ^= 21;"]]

    exported = p.global_name("g")
    p.header.append(f"extern int {exported};")
    p.second.append(f"int {exported} = {p.between(1, 99)};")
    p.shared.append(exported)
    p.changes.append([f"{exported} += 7;"])
    outer = stored(exported, INT)
    entry = _function(p, p.second, p.global_name("far"), calls[1:], [outer], is_static=False)
    p.functions += [calls[0], entry, entry]


def _constant_table(p, unit):
    name, ctype, length = p.global_name("table"), p.pick(NUMBERS), p.between(2, 12)
    cells = ", ".join(str(p.between(0, 120)) for _ in range(length))
    unit.append(f"static const {ctype} {name}[{length}] = {{ {cells} }};")
    return Array(ctype, length, f"{name}[{{k}}]")


def _parameter(p, scope):
    """Its declaration, and a function from the caller's scope and a depth to an argument."""
    name, ctype, form = p.name("x"), p.number_type(), p.between(0, 7)
    if form > 2:
        scope.add_variable(stored(name, ctype))
        return f"{ctype} {name}", lambda caller, depth: caller.value(ctype, depth)
    if form == 0:
        # Functions that call this one name the array too, so it is global.
        length = p.between(2, 40)
        array = p.global_name("lookup")
        p.header.append(f"extern {ctype} *{array};")
        p.main.append(f"{ctype} *{array};")
        p.shared.append(array)
        p.setup.append(f"{array} = {allocate(p, ctype, length, is_global=False)};")
        fill(p, Array(ctype, length, f"{array}[{{k}}]"))
        scope.tables.append(Array(ctype, length, f"{name}[{{k}}]"))
        return f"const {ctype} *{name}", lambda _caller, _depth: array
    tag, other = f"struct {p.global_name('pair')}", p.pick(NUMBERS)
    p.header.append(f"{tag} {{ {ctype} a; {other} b; }};")
    star, address, member = ("", "", ".") if form == 1 else ("*", "&", "->")
    scope.readable += [stored(f"{name}{member}a", ctype), stored(f"{name}{member}b", other)]

    def argument(caller, depth):
        caller.features.add("struct-argument")
        return f"({address}({tag}){{ {caller.value(ctype, depth)}, {caller.value(other, -1)} }})"

    return f"const {tag} {star}{name}", argument


def _function(p, unit, name, callees, inputs=(), is_static=True):
    """Defines a function. Returns a maker of calls to it."""
    scope = Scope(p)
    scope.readable += inputs
    if p.chance(0.4):
        scope.tables.append(_constant_table(p, unit))
    parameters = [_parameter(p, scope) for _ in range(p.between(1, 3))]
    ctype = p.number_type()
    result = stored("result", ctype)
    lines = [f"{ctype} result = {scope.value(ctype)};"]
    scope.add_variable(result)
    if p.chance(0.25):
        lines += [f"if {scope.condition()} {{", f"return {scope.value(ctype, 1)};", "}"]
    lines += statements(scope, 1, p.between(0, 2))
    lines += [blend(result, each_input) for each_input in inputs]
    for callee in callees:
        lines += each(p.between(1, 2), [blend(result, callee(scope, 0))])
    signature = f"{ctype} {name}({', '.join(text for text, _ in parameters)})"
    if is_static:
        p.statics.add(name)
        signature = p.pick(["static ", "static inline "]) + signature
    else:
        p.header.append(f"{signature};")
    unit += [signature, "{", *lines, "return result;", "}"]

    def call(caller, depth):
        caller.features |= scope.features | {"callee" if is_static else "second-file"}
        arguments = ", ".join(str(argument(caller, depth)) for _, argument in parameters)
        return stored(f"{name}({arguments})", ctype)

    return call
