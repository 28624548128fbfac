"""The program's arrays, in many layouts, and the host's edits to them."""

from .expressions import Scope
from .program import each
from .values import INT, Array, Value, blend


def add_array(p):
    """A new array of the program's size, filled and printed."""
    layouts = POINTER_LAYOUTS if p.may("stored-pointers", 0.6) else PLAIN_LAYOUTS
    layout = p.pick(layouts)
    name, array = layout(p, p.number_type())
    if layouts is POINTER_LAYOUTS:
        p.features[name] = layout.__name__.replace("_", "-")
    elif array.type.kind == "complex":
        p.features[name] = "complex"
    fill(p, array)
    p.print_array(name, array)
    p.arrays.append(array)
    p.changes.append([blend(array.at(p.between(0, p.size - 1)), array.at(0))])
    return array


def fill(p, array):
    scope = Scope(p)
    noise = f"noise(k + {p.between(0, 9999)})"
    scope.readable.append(Value(f"((int){noise})", INT, INT.low, INT.high))
    value = scope.value(array.type, 0)
    if array.type.is_integer and p.chance(0.6):
        value = noise
    p.setup += each(array.length, [f"{array.at('k')} = {value};"])


def _flat(p, ctype, cell):
    return Array(ctype, p.size, cell, cell.replace("{k}", f"{{r}} * {p.columns_text} + {{c}}"))


def _rows(p, ctype, base):
    flat = f"{base}[({{k}}) / {p.columns_text}][({{k}}) % {p.columns_text}]"
    return Array(ctype, p.size, flat, f"{base}[{{r}}][{{c}}]")


def _move(ctype, pointer, count):
    """Replaces a block by a copy at another address."""
    size = f"{count} * sizeof({ctype})"
    copy = f"{ctype} *fresh = memcpy(malloc({size}), {pointer}, {size});"
    return ["{", copy, f"free({pointer});", f"{pointer} = fresh;", "}"]


def allocate(p, ctype, count, stem="a", is_global=None):
    """A pointer to zeroed cells that are freed at the end."""
    name = p.variable(f"{ctype} *{{}}", f"calloc({count}, sizeof({ctype}))", stem, is_global)
    p.cleanup.append(f"free({name});")
    return name


def heap(p, ctype):
    name = allocate(p, ctype, p.size)
    p.changes.append(_move(ctype, name, p.size))
    return name, _flat(p, ctype, f"{name}[{{k}}]")


def fixed(p, ctype):
    name = p.variable(f"{ctype} {{}}[{p.size}]", stem="a", is_global=p.chance(0.6))
    return name, _flat(p, ctype, f"{name}[{{k}}]")


def matrix(p, ctype):
    name = p.variable(f"{ctype} {{}}[{p.rows}][{p.columns}]", stem="a", is_global=p.chance(0.7))
    return name, _rows(p, ctype, name)


def variable_length(p, ctype):
    if p.chance(0.4):
        name = p.variable(f"{ctype} {{}}[{p.size_text}]", stem="a", is_global=False)
        return name, _flat(p, ctype, f"{name}[{{k}}]")
    block = f"malloc({p.size} * sizeof({ctype}))"
    name = p.variable(f"{ctype} (*{{}})[{p.columns_text}]", block, "a", is_global=False)
    p.cleanup.append(f"free({name});")
    return name, _rows(p, ctype, name)


def interior(p, ctype):
    offset = p.pick([1, p.size // 2, p.size])
    name = p.variable(f"{ctype} *{{}}", f"{allocate(p, ctype, p.size)} + {offset}", "a")
    return name, _flat(p, ctype, f"{name}[(long)({{k}}) - {offset}]")


def records(p, ctype):
    tag = f"struct {p.global_name('record')}"
    p.header.append(f"{tag} {{ {p.pick(['char', 'short', 'double'])} a; {ctype} x; char b; }};")
    name = allocate(p, tag, p.size)
    return name, _flat(p, ctype, f"{name}[{{k}}].x")


def _swap_rows(p, ctype, name):
    a, b = (f"{name}[{p.between(0, p.rows - 1)}]" for _ in range(2))
    return ["{", f"{ctype} *row = {a};", f"{a} = {b};", f"{b} = row;", "}"]


def single_rows(p, ctype):
    name = p.variable(f"{ctype} **{{}}", f"malloc({p.rows} * sizeof(void *))", "a")
    p.setup += each(p.rows, [f"{name}[k] = malloc({p.columns} * sizeof({ctype}));"])
    p.cleanup += [*each(p.rows, [f"free({name}[k]);"]), f"free({name});"]
    moved = _move(ctype, f"{name}[{p.between(0, p.rows - 1)}]", p.columns)
    p.changes += [_swap_rows(p, ctype, name), moved]
    return name, _rows(p, ctype, name)


def carved_rows(p, ctype):
    if p.chance(0.7):
        block = allocate(p, ctype, p.size)
    else:
        block = p.variable(f"{ctype} {{}}[{p.size}]", stem="a")
    if p.chance(0.6):
        name = allocate(p, f"{ctype} *", p.rows)
    else:
        name = p.variable(f"{ctype} *{{}}[{p.rows}]", stem="a")
    p.setup += each(p.rows, [f"{name}[k] = {block} + k * {p.columns};"])
    p.changes += [_swap_rows(p, ctype, name)] * 2
    return name, _rows(p, ctype, name)


def _holder(p, ctype):
    tag = f"struct {p.global_name('holder')}"
    p.header.append(f"{tag} {{ int first; {ctype} *cells; void *spare; }};")
    return tag


def _held(p, ctype, holder):
    first = p.between(0, 3)
    p.setup += [
        f"{holder}first = {first};",
        f"{holder}cells = calloc({p.size + first}, sizeof({ctype}));",
        f"{holder}spare = {p.pick(['NULL', 'stdout', f'{holder}cells'])};",
    ]
    p.cleanup.insert(0, f"free({holder}cells);")
    p.changes += [_move(ctype, f"{holder}cells", p.size + first)] * 2
    return _flat(p, ctype, f"{holder}cells[{f'{holder}first + ' if first else ''}{{k}}]")


def struct_by_pointer(p, ctype):
    name = allocate(p, _holder(p, ctype), 1)
    return name, _held(p, ctype, f"{name}->")


def struct_by_value(p, ctype):
    name = p.variable(f"{_holder(p, ctype)} {{}}", stem="a")
    return name, _held(p, ctype, f"{name}.")


PLAIN_LAYOUTS = [heap, heap, heap, fixed, fixed, matrix, variable_length, interior, records]
POINTER_LAYOUTS = [single_rows, carved_rows, struct_by_pointer, struct_by_value]
