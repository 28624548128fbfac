"""Features that give each iteration, or each thread, variables of its own."""

from .program import each
from .values import INT, NUMBERS, Array, Value, blend, literal, stored


def private_scalar(loop):
    ctype = loop.program.number_type()
    variable = loop.scalar(ctype)
    loop.add_clause("private", variable)
    loop.body.append(f"{variable} = {loop.scope.value(ctype)};")
    loop.scope.add_variable(variable)


def firstprivate(loop):
    p = loop.program
    if p.chance(0.6):
        variable = loop.scalar(p.number_type())
        loop.add_clause("firstprivate", variable)
        loop.scope.readable.append(variable)
        p.changes.append([blend(variable, literal(5))])
    else:
        name, array = loop.small_array(p.pick(NUMBERS), p.between(2, 9))
        loop.add_clause("firstprivate", name)
        loop.scope.tables.append(array)


def lastprivate(loop):
    variable = loop.scalar(loop.program.number_type())
    loop.add_clause("lastprivate", variable)
    loop.body.append(f"{variable} = {loop.scope.value(variable.type)};")
    loop.scope.add_variable(variable)
    loop.program.print_scalar(variable)
    loop.results.append(variable)


def _start_scratch(loop, array):
    counter = loop.program.name("k")
    inner = loop.scope.inner()
    inner.readable.append(Value(counter, INT, 0, array.length - 1))
    line = f"{array.at(counter)} = {inner.value(array.type, 1)};"
    loop.body += each(array.length, [line], counter)
    loop.scope.add_scratch(array)
    loop.summarised.append(array)


def private_array(loop):
    """A large array is touched at a few cells far apart, which keeps the program quick."""
    p = loop.program
    ctype, used = p.number_type(), p.between(2, 8)
    is_large = not loop.is_simd and p.chance(0.4)
    stride = p.between(17_000, 24_000) * 8 // ctype.bits // used if is_large else 1
    declarator = f"{ctype} {{}}[{used * stride}]"
    loop.features.add("large-private-array" if is_large else "private-array")
    place = p.pick(["body", "clause"] + ["region"] * (loop.kind == "region"))
    if loop.is_simd or place != "clause":
        name = p.name("w")
        in_region = place == "region" and not loop.is_simd
        (loop.before if in_region else loop.body).append(declarator.format(name) + ";")
    else:
        name = loop.variable(declarator, "w")
        loop.add_clause("private", name)
    index = "{k}"
    if is_large:
        offset = p.name("offset")
        loop.body.append(f"int {offset} = {loop.scope.index(stride)};")
        index = f"{offset} + {{k}} * {stride}"
    _start_scratch(loop, Array(ctype, used, f"{name}[{index}]"))


def region_constant(loop):
    """A variable of the region that is the same in all threads, and may be read after the loop."""
    p = loop.program
    variable = stored(p.name("r"), p.number_type())
    loop.before.append(f"{variable.type} {variable} = {loop.outside.value(variable.type)};")
    loop.scope.readable.append(variable)
    loop.features.add("region-constant")
    if p.chance(0.5):
        _use_after(loop, variable)


def region_scratch(loop):
    p = loop.program
    variable = stored(p.name("r"), p.number_type())
    loop.before.append(f"{variable.type} {variable};")
    loop.body.append(f"{variable} = {loop.scope.value(variable.type)};")
    loop.scope.add_variable(variable)
    loop.features.add("region-scratch")
    if p.chance(0.3):
        loop.after.append(f"{variable} = {p.between(0, 99)};")
        _use_after(loop, variable)


def _use_after(loop, variable):
    seen = loop.scalar(loop.program.pick(NUMBERS))
    loop.after += ["#pragma omp master", blend(seen, variable)]
    loop.program.print_scalar(seen)
    loop.features.add("live-after")


def declare_threadprivate(p, declarator):
    name = p.global_name("mine")
    p.main += [f"static {declarator.format(name)};", f"#pragma omp threadprivate({name})"]
    p.statics.add(name)
    return name


def threadprivate(loop):
    p = loop.program
    ctype = p.pick(NUMBERS)
    form = p.pick(["scalar", "array"] + ["copyin"] * 2 * (loop.kind != "orphan"))
    loop.features.add("threadprivate-copyin" if form == "copyin" else "threadprivate-scratch")
    if form == "array":
        length = p.between(2, 8)
        name = declare_threadprivate(p, f"{ctype} {{}}[{length}]")
        _start_scratch(loop, Array(ctype, length, f"{name}[{{k}}]"))
        return
    variable = stored(declare_threadprivate(p, f"{ctype} {{}}"), ctype)
    if form == "copyin":
        p.setup.append(f"{variable} = {p.between(1, 99)};")
        loop.team_clauses.append(f"copyin({variable})")
        loop.scope.readable.append(variable)
        p.print_scalar(variable)
        return
    loop.body.append(f"{variable} = {loop.scope.value(ctype)};")
    loop.scope.add_variable(variable)
    if p.chance(0.6):
        stir = p.global_name("stir")
        p.main += [f"static void {stir}(void)", "{", blend(variable, literal(5)), "}"]
        loop.body.append(f"{stir}();")
