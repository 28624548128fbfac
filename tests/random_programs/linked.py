"""Features that follow, store and relink pointers in data: lists, trees and chosen cells."""

from .program import each, mixed
from .statements import block
from .storage import allocate, fill
from .values import NUMBERS, UINT, Array, blend, stored


def _new_node(p, tag, capacity):
    """An expression for a zeroed node, from a pool or allocated singly, and freed at the end."""
    used = p.variable("int {}", 0, "used")
    if p.chance(0.5):
        return f"&{allocate(p, tag, capacity, 'pool')}[{used}++]"
    nodes = allocate(p, "void *", capacity, "nodes")
    p.cleanup[:0] = each(used, [f"free({nodes}[k]);"])
    return f"({nodes}[{used}++] = calloc(1, sizeof({tag})))"


def _lists(loop):
    p = loop.program
    ctype, tag, node = p.pick(NUMBERS), f"struct {p.global_name('node')}", p.name("node")
    p.header.append(f"{tag} {{ {ctype} x; {tag} *next; }};")
    heads = allocate(p, f"{tag} *", p.size, "heads")
    # Each edit by the host adds a node.
    new = _new_node(p, tag, 3 * p.size + 100)

    def push(head, value):
        lines = [f"{tag} *e = {new};", f"e->x = {value};", f"e->next = {head};", f"{head} = e;"]
        return ["{", *lines, "}"]

    pushes = each("(int)(noise(k) % 4)", push(f"{heads}[k]", "noise(k + j) % 100"), "j")
    p.setup += each(p.size, pushes)
    a, b = (f"{heads}[{p.between(0, p.size - 1)}]" for _ in range(2))
    p.changes += [push(a, 7), ["{", f"{tag} *e = {a};", f"{a} = {b};", f"{b} = e;", "}"]]
    walk = [f"for ({tag} *e = {heads}[k]; e; e = e->next) {{", *mixed(stored("e->x", ctype)), "}"]
    p.print_digest(heads, each(p.size, [*walk, "h++;"]))

    head, item = f"{heads}[{loop.position}]", stored(f"{node}->x", ctype)
    inner = loop.scope.inner()
    inner.add_variable(item)
    loop.features.add("list")
    loop.body += [f"for ({tag} *{node} = {head}; {node}; {node} = {node}->next) {{"]
    loop.body += [*block(inner, 0), blend(p.pick(loop.scope.writable), item), "}"]
    if p.chance(0.5):
        loop.features.add("list-relinked")
        reverse = [f"{tag} *e = {head};", f"{head} = e->next;", "e->next = done;", "done = e;"]
        loop.body += [f"if {loop.scope.condition()} {{", f"{tag} *done = NULL;"]
        loop.body += [f"while ({head}) {{", *reverse, "}", f"{head} = done;", "}"]


def _tree(loop):
    p = loop.program
    tag, node, key = f"struct {p.global_name('tree')}", p.name("node"), p.name("key")
    p.header.append(f"{tag} {{ {tag} *child[2]; unsigned key; }};")
    count = p.pick([5, 60, 1500])
    root, new = p.variable(f"{tag} *{{}}", "NULL", "root"), _new_node(p, tag, count + 100)

    def insert(value):
        descend = ["while (*link) {", f"link = &(*link)->child[{value} > (*link)->key];", "}"]
        attach = [f"*link = {new};", f"(*link)->key = {value};"]
        return ["{", f"{tag} **link = &{root};", *descend, *attach, "}"]

    p.setup += each(count, insert("noise(k) % 5000"))
    p.changes += [insert(p.between(0, 4999))] * 2
    loop.features.add("tree")
    step = f"{node} = {node}->child[{key} > {node}->key]"
    loop.body += [f"unsigned {key} = {loop.scope.index(5000, 2)};"]
    loop.body += [f"for (const {tag} *{node} = {root}; {node}; {step}) {{"]
    loop.body += [blend(p.pick(loop.scope.writable), stored(f"{node}->key", UINT)), "}"]


def _chosen_cells(loop):
    """Each iteration reads through its own pointer, then aims it elsewhere."""
    p = loop.program
    ctype, length = p.pick(NUMBERS), p.pick([7, 500, 9000])
    if p.chance(0.7):
        pool = allocate(p, ctype, length, "pool")
    else:
        pool = p.variable(f"{ctype} {{}}[{length}]", stem="pool")
    cells = Array(ctype, length, f"{pool}[{{k}}]")
    fill(p, cells)
    chosen = allocate(p, f"{ctype} *", p.size, "chosen")
    p.setup += each(p.size, [f"{chosen}[k] = k % 3 ? {pool} + k % {length} : NULL;"])
    p.changes += [[f"{chosen}[{p.between(0, p.size - 1)}] = {pool};"], [f"{cells.at(0)} = 3;"]]
    p.print_digest(chosen, each(p.size, [f"h = mix(h, {chosen}[k] ? {chosen}[k] - {pool} : -1);"]))
    loop.features.add("pointer-stored")
    mine, scope = f"{chosen}[{loop.position}]", loop.scope
    loop.body += [
        f"if ({mine}) {{",
        blend(p.pick(scope.writable), stored(f"(*{mine})", ctype)),
        "}",
    ]
    neighbour = f"{mine} && {mine} > {pool} ? {mine} - 1 : NULL"
    loop.body += [f"{mine} = {scope.condition()} ? &{scope.cell(cells)} : {neighbour};"]


def linked(loop):
    loop.program.pick([_lists, _lists, _tree, _chosen_cells])(loop)
