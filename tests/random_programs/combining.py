"""Features in which iterations add to one result: reductions, atomics and per-thread partials.

Each result is changed by one operator, once an iteration, so the order does not matter.
"""

from . import values
from .privates import declare_threadprivate
from .program import each
from .storage import allocate
from .values import INT, INTEGERS, MAX_RUNS, NUMBERS, SMALL, ULONG, Array, stored


def _operator(p, ctype, ordered=True, logical=True):
    if ctype.kind == "complex":
        return "+"
    options = ["+", "+", "+", "-", "*"] + ["max", "min"] * ordered
    if ctype.is_integer:
        options += ["^", "&", "|"] + ["&&", "||"] * logical
    return p.pick(options)


def _term(loop, ctype, operator):
    """An operand of which any number may be combined without overflow or rounding."""
    p, scope = loop.program, loop.scope
    if operator in ("&&", "||"):
        rare = f"{scope.integer()} % {p.size} == 1"
        return f"({rare})" if operator == "||" else f"!({rare})"
    if operator in ("&", "|"):
        bit = f"(({scope.integer()} % {p.size // 4} == 1) * (1ul << {scope.index(ctype.bits)}))"
        return f"({ctype}){'~' * (operator == '&')}{bit}"
    if operator == "*":
        if ctype.kind == "unsigned" and ctype.bits != 16:
            return f"({ctype})({scope.integer()} | 1)"
        return f"({scope.condition()} ? -1 : 1)"
    term = scope.value(ctype)
    if ctype.kind == "signed" and operator in ("+", "-"):
        # gcc adds the threads' sums without promotion, so narrow ones must not wrap either.
        term = values.within(term, {8: 2, 16: 2, 32: SMALL, 64: 1 << 40}[ctype.bits])
        if ctype.bits == 8:
            term = f"({loop.position} % {p.size // 8 + 1} == 1 ? {term} : 0)"
    return f"({ctype}){term}"


def _initial(p, ctype, operator):
    if operator in ("&&", "||"):
        return int(operator == "&&")
    return f"({ctype})-1" if operator == "&" else p.between(1, 100)


def _combine(p, target, operator, term):
    if operator in ("max", "min"):
        test = f"term {'>' if operator == 'max' else '<'} {target}"
        forms = [[f"if ({test}) {{", f"{target} = term;", "}"]]
        forms.append([f"{target} = {test} ? term : {target};"])
        if not target.type.is_integer:
            forms.append([f"{target} = f{operator}({target}, term);"])
        return ["{", f"{target.type} term = {term};", *p.pick(forms), "}"]
    forms = [f"{target} = {target} {operator} {term};"]
    if operator != "-":
        forms.append(f"{target} = {term} {operator} {target};")
    if operator not in ("&&", "||"):
        forms += [f"{target} {operator}= {term};"] * 4
    return [p.pick(forms)]


def _contribute(loop, lines):
    if loop.program.chance(0.3):
        lines = [f"if {loop.scope.condition()} {{", *lines, "}"]
    loop.body += lines


def _some_cell(loop, array, first=0, length=None):
    name = loop.program.name("bin")
    loop.body.append(f"int {name} = {first} + {loop.scope.index(length or array.length)};")
    return array.at(name)


def reduction(loop):
    p = loop.program
    ctype = p.number_type()
    operator = _operator(p, ctype)
    total = loop.scalar(ctype, _initial(p, ctype, operator))
    loop.add_clause("reduction", total, f"{operator} : {total}")
    _contribute(loop, _combine(p, total, operator, _term(loop, ctype, operator)))
    p.print_scalar(total)
    if ctype.is_integer:
        loop.results.append(total)


def array_reduction(loop):
    p = loop.program
    ctype, length = p.pick(NUMBERS), p.pick([2, 5, 16, 64, 300, 4200])
    operator = _operator(p, ctype)
    on_heap = p.chance(0.4)
    name, array = loop.small_array(ctype, length, _initial(p, ctype, operator), on_heap)
    first, count, item = 0, length, name
    if on_heap or p.chance(0.5):
        first = p.pick([0, p.between(0, length - 1)])
        count = p.between(1, length - first)
        item = f"{name}[{first or ''}:{count}]"
    loop.add_clause("reduction", name, f"{operator} : {item}")
    loop.features.add("array-reduction" if item == name else "section-reduction")
    cell = _some_cell(loop, array, first, count)
    _contribute(loop, _combine(p, cell, operator, _term(loop, ctype, operator)))
    p.print_array(name, array)


def _shared_target(loop, ctype, initial):
    p = loop.program
    if p.chance(0.4):
        target = loop.scalar(ctype, initial)
        p.print_scalar(target)
        return target
    name, array = loop.small_array(ctype, p.pick([3, 17, 250, 9000]), initial, p.chance(0.5))
    p.print_array(name, array)
    return _some_cell(loop, array)


def _atomic_update(loop):
    p = loop.program
    ctype = p.pick(NUMBERS)
    directive = "#pragma omp atomic" + p.pick(["", "", " update", " seq_cst"])
    loop.features.add("atomic-update")
    if p.chance(0.25):
        # These soon leave nothing of the value, so few iterations apply them.
        operator = p.pick(["/", ">>"] + ["<<"] * (ctype.kind == "unsigned"))
        operator = operator if ctype.is_integer else "/"
        initial = f"({ctype}){ctype.high - 5}ul" if ctype.is_integer else 4096
        target = _shared_target(loop, ctype, initial)
        amount = 2 if operator == "/" else 1
        rare = f"if ({loop.position} % {p.size // 2 + 1} == 2) {{"
        loop.body += [rare, directive, f"{target} {operator}= {amount};", "}"]
        return
    operator = _operator(p, ctype, ordered=False, logical=False)
    target = _shared_target(loop, ctype, _initial(p, ctype, operator))
    if operator in "+-" and p.chance(0.3):
        lines = [p.pick([f"{target}{operator * 2};", f"{operator * 2}{target};"])]
    else:
        lines = _combine(p, target, operator, f"({_term(loop, ctype, operator)})")
    _contribute(loop, [directive, *lines])


def _atomic_write(loop):
    p = loop.program
    target = _shared_target(loop, p.pick(NUMBERS), 0)
    loop.features.add("atomic-write")
    write = ["#pragma omp atomic write", f"{target} = {p.between(1, 99)};"]
    loop.body += [f"if {loop.scope.condition()} {{", *write, "}"]


def _atomic_capture(loop):
    """Logs captured values and what came with them, and prints sums, which ignore the order."""
    p = loop.program
    loop.features.add("atomic-capture")
    ctype, got = p.pick(NUMBERS), p.name("got")
    form = p.between(0, 2)
    length = p.size * MAX_RUNS + 1
    log = allocate(p, ULONG, length, "log")
    if form == 0:
        ctype = p.pick([each_type for each_type in INTEGERS if each_type.bits >= 16])
    shared = loop.scalar(ctype, 0)
    captures = [f"{got} = {shared}++;", f"{got} = ++{shared};", f"{got} = {shared} += 1;"]
    captures += [f"{{ {got} = {shared}; {shared} += 1; }}", f"{{ {shared}++; {got} = {shared}; }}"]
    capture, rest = p.pick(captures), "0"
    if form == 0:
        record = f"{log}[{got}] = {loop.scope.integer()} * 2654435761ul;"
    elif form == 1:
        record = f"{log}[{loop.position}] += (long){got} * (long){got};"
    else:
        # Every value that is swapped in is swapped out again, or is the last.
        capture = f"{{ {got} = {shared}; {shared} = ({ctype}){loop.scope.value(ctype)}; }}"
        record = f"{log}[{loop.position}] += (long){values.to_integer(stored(got, ctype))};"
        rest = f"(long){values.to_integer(shared)}"
    if form < 2:
        p.print_scalar(shared)
    _contribute(loop, [f"{ctype} {got};", "#pragma omp atomic capture", capture, record])
    p.print_digest(log, [f"h += {rest};", *each(length, [f"h += {log}[k];"])])


def atomic(loop):
    loop.program.pick([_atomic_update] * 3 + [_atomic_write] + [_atomic_capture] * 2)(loop)


def _critical(p):
    return "#pragma omp critical" + (f"({p.global_name('lock')})" if p.chance(0.3) else "")


def partial(loop, is_threadprivate=False):
    p = loop.program
    if not is_threadprivate and p.chance(0.25):
        _best(loop)
        return
    ctype, by_atomic = p.pick(NUMBERS), p.chance(0.4)
    operator = _operator(p, ctype, ordered=not by_atomic, logical=not by_atomic)
    initial = _initial(p, ctype, operator)
    neutral = {"+": 0, "-": 0, "^": 0, "|": 0, "*": 1}.get(operator, initial)
    length = p.pick([0, 0, p.between(2, 40)])
    declarator = f"{ctype} {{}}[{length}]" if length else f"{ctype} {{}}"
    if is_threadprivate:
        name = declare_threadprivate(p, declarator)
        loop.features.add("threadprivate-partial")
    else:
        name = p.name("part")
        loop.before.append(declarator.format(name) + ";")
        loop.features.add("partial-array" if length else "partial-scalar")
    if length:
        label, totals = loop.small_array(ctype, length, initial)
        p.print_array(label, totals)
        parts = Array(ctype, length, f"{name}[{{k}}]")
        total, mine, target = totals.at("k"), parts.at("k"), _some_cell(loop, parts)
    else:
        total = loop.scalar(ctype, initial)
        p.print_scalar(total)
        mine = target = stored(name, ctype)
    _contribute(loop, _combine(p, target, operator, _term(loop, ctype, operator)))
    start = [f"{mine} = {neutral};"]
    merge = _combine(p, total, "+" if operator == "-" else operator, mine)
    merge = ["#pragma omp atomic", *merge] if by_atomic else merge
    if length:
        start, merge = each(length, start), each(length, merge)
    loop.before += start
    loop.after += merge if by_atomic else [_critical(p), "{", *merge, "}"]


def _best(loop):
    """The greatest or least value, and the lowest position that has it."""
    p = loop.program
    loop.features.add("partial-best")
    ctype, better = p.pick(NUMBERS), p.pick("<>")
    best, best_at = loop.scalar(ctype, 50), loop.scalar(INT, -1)
    mine, mine_at, score = p.name("top"), p.name("top_at"), p.name("score")
    loop.before += [f"{ctype} {mine} = 50;", f"int {mine_at} = -1;"]
    position = f"(int){loop.position}"
    test = f"{score} {better} {mine}"
    if loop.rises and p.chance(0.6):
        loop.may_schedule = False
    else:
        test += f" || ({score} == {mine} && {position} < {mine_at})"
    loop.body.append(f"{ctype} {score} = {loop.scope.value(ctype)};")
    loop.body += [f"if ({test}) {{", f"{mine} = {score};", f"{mine_at} = {position};", "}"]
    wins = f"{mine} {better} {best} || ({mine} == {best} && {mine_at} < {best_at})"
    loop.after += [_critical(p), f"if ({wins}) {{", f"{best} = {mine};"]
    loop.after += [f"{best_at} = {mine_at};", "}"]
    p.print_scalar(best)
    p.print_scalar(best_at)
