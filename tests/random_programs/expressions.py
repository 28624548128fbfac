"""Random expression trees over what is in scope."""

from dataclasses import replace

from . import values
from .values import COMPLEXES, INT, INTEGERS, REALS, SMALL, Value, literal, ranged, stored


class Scope:
    """What code at one place may read and write without a race."""

    def __init__(self, program, features=None):
        self.program = program
        self.features = set() if features is None else features
        self.readable, self.writable = [], []
        # Arrays that may be read at any index, and those that may be written too.
        self.tables, self.scratch = [], []
        self.functions = []
        self.in_simd = False

    def inner(self):
        scope = Scope(self.program, self.features)
        scope.in_simd = self.in_simd
        for name in "readable", "writable", "tables", "scratch", "functions":
            setattr(scope, name, list(getattr(self, name)))
        return scope

    def add_variable(self, value):
        self.readable.append(value)
        self.writable.append(value)

    def add_scratch(self, array):
        self.tables.append(array)
        self.scratch.append(array)

    def value(self, ctype, depth=2):
        """An expression that an object of this type may be given."""
        if ctype.is_integer:
            return self.integer(depth)
        made = self.complex(depth) if ctype.kind == "complex" else self.real(depth)
        return values.storable(made, ctype)

    def index(self, limit, depth=1):
        return values.index_below(self.integer(depth), limit)

    def cell(self, array, depth=0):
        return array.at(self.index(array.length, depth))

    def leaf(self, depth, kind):
        """Something in scope, if possible of this kind."""
        p = self.program
        if depth >= 0 and self.tables and p.chance(0.25):
            return self.cell(p.pick(self.tables), depth - 1)
        if depth >= 0 and self.functions and p.chance(0.2):
            return p.pick(self.functions)(self, depth - 1)
        fitting = [each for each in self.readable if each.type.kind in kind]
        options = fitting if fitting and p.chance(0.8) else self.readable
        if not options:
            return literal(p.between(1, 99))
        return p.pick(options[-4:] if p.chance(0.4) else options)

    def constant(self):
        p = self.program
        if p.chance(0.7):
            return literal(p.between(-9, 40))
        ctype = values.promoted(p.pick(INTEGERS))
        edges = [ctype.high, ctype.low + 1, 255, 65536, p.between(0, ctype.high >> 1)]
        return literal(p.pick(edges), ctype)

    def condition(self, depth=1):
        p = self.program
        form = p.between(0, 9)
        if form < 2 and depth > 0:
            text = f"{self.condition(depth - 1)} {p.pick(['&&', '||'])} {self.condition(depth - 1)}"
        elif form < 5:
            text = f"{self.integer(depth)} % {p.between(2, 5)} {p.pick(['==', '!='])} 0"
        elif form < 6:
            text = f"{p.pick(['!', '(_Bool)'])}({self.integer(depth)} & {1 << p.between(0, 4)})"
        else:
            operand = self.real if form < 8 else self.integer
            text = f"{operand(depth)} {p.pick(['<', '<=', '>', '>=', '!='])} {operand(depth - 1)}"
        return Value(f"({text})", INT, 0, 1)

    def integer(self, depth=2):
        p = self.program
        if depth <= 0 or p.chance(0.1):
            return values.to_integer(self.leaf(depth, ("signed", "unsigned")))
        forms = [self._arithmetic] * 4 + [self._bitwise, self._division] * 2
        forms += [self._shift, self._unary, self._unary, self._choice]
        return p.pick(forms)(self.integer(depth - 1), depth - 1)

    def _operand(self, depth):
        return self.constant() if self.program.chance(0.3) else self.integer(depth)

    def _arithmetic(self, a, depth):
        b = self._operand(depth)
        if self.program.chance(0.4):
            a, b = values.within(a, SMALL), values.within(b, SMALL)
        return values.arithmetic(self.program.pick("++-*"), a, b)

    def _bitwise(self, a, depth):
        b = self._operand(depth)
        text, ctype = f"({a} {self.program.pick('^^^&|')} {b})", values.common(a.type, b.type)
        if min(a.low, b.low) < 0:
            return stored(text, ctype)
        return ranged(text, ctype, 0, (1 << max(a.high, b.high).bit_length()) - 1)

    def _division(self, a, depth):
        p = self.program
        if p.chance(0.5):
            b = literal(p.pick([2, 3, 7, 8, 10, 251, 1000, -2, -5]))
        else:
            b = values.arithmetic("+", self.index(p.between(2, 99), depth), literal(1))
        operator, ctype = p.pick("/%"), values.common(a.type, b.type)
        text = f"({a} {operator} {b})"
        negative = min(a.low, b.low) < 0
        if negative and ctype.kind == "unsigned":
            return stored(text, ctype)
        size = a.size if operator == "/" else b.size - 1
        return ranged(text, ctype, -size if negative else 0, size)

    def _shift(self, a, depth):
        p = self.program
        ctype = values.promoted(a.type)
        amount = self.index(ctype.bits, depth) if p.chance(0.4) else literal(p.between(1, 12))
        if p.chance(0.5):
            return Value(f"({a} >> {amount})", ctype, min(a.low, 0), max(a.high, 0))
        if ctype.kind == "signed" and (a.low < 0 or a.high << amount.high > ctype.high):
            ctype = values.unsigned_of(ctype)
            a = values.cast(a, ctype)
        return ranged(f"({a} << {amount})", ctype, 0, a.high << amount.high)

    def _unary(self, a, depth):
        p = self.program
        form, ctype = p.between(0, 7), values.promoted(a.type)
        if form == 0:
            return ranged(f"(~{a})", ctype, -a.high - 1, -a.low - 1)
        if form == 1:
            a = values.within(a, SMALL)
            return ranged(f"(-{a})", values.promoted(a.type), -a.high, -a.low)
        if form == 2:
            return Value(f"abs((int){values.within(a, SMALL)})", INT, 0, SMALL)
        if form == 3:
            return Value(f"__builtin_popcountl({a})", INT, 0, 64)
        if form == 4:
            return values.arithmetic("+", a, self.condition(depth))
        if form == 5:
            return values.arithmetic("+", a, values.to_integer(self.real(depth)))
        return values.cast(a, p.pick(INTEGERS))

    def _choice(self, a, depth):
        b = self._operand(depth)
        text = f"({self.condition(depth)} ? {a} : {b})"
        return ranged(text, values.common(a.type, b.type), min(a.low, b.low), max(a.high, b.high))

    def real(self, depth=2):
        p = self.program
        ctype = p.pick(REALS)
        if depth <= 0 or p.chance(0.1):
            leaf = self.leaf(depth, ("real",))
            if leaf.type.kind == "real":
                return leaf
            if leaf.type.kind == "complex":
                return values.part(leaf, p.pick(["creal", "cimag"]))
            leaf = values.within(leaf, p.between(5, 60))
            return Value(f"(({ctype}){leaf})", ctype, -leaf.size, leaf.size)
        a, form = self.real(depth - 1), p.between(0, 9)
        suffix = "f" if a.type.bits == 32 else ""
        if form < 4:
            return values.floating(p.pick("+-*"), a, self.real(depth - 1))
        if form == 4:
            quarters = f"({p.between(-12, 12) / 4}{suffix})"
            return values.floating(p.pick("+-*"), a, Value(quarters, a.type, -3, 3, 2))
        if form == 5:
            return values.floating(p.pick("+-*"), a, values.within(self.integer(depth - 1), 20))
        if form == 6:
            a = values.storable(a, a.type)
            return replace(a, text=f"({a} / {p.pick(['2', '4.0f'])})", fraction=a.fraction + 2)
        if form == 7:
            function = p.pick(["fabs", "floor", "ceil", "trunc", "rint", "round"])
            return replace(a, text=f"{function}{suffix}({a})")
        a, b = values.storable(a, a.type), self.value(a.type, depth - 1)
        if form == 8:
            return stored(f"{p.pick(['fmin', 'fmax'])}{suffix}({a}, {b})", a.type)
        return stored(f"({self.condition(depth - 1)} ? {a} : {b})", values.common(a.type, b.type))

    def complex(self, depth=2):
        p = self.program
        self.features.add("complex")
        # Reducing a complex value repeats its text, so these trees are kept shallow.
        depth = min(depth, 2)
        if depth <= 0:
            leaf = self.leaf(depth, ("complex",))
            if leaf.type.kind == "complex":
                return leaf
            x, y = (values.within(self.integer(-1), p.between(3, 8)) for _ in range(2))
            ctype = p.pick(COMPLEXES)
            return Value(f"(({ctype}){x} + {y} * I)", ctype, -8, 8)
        a, form = self.complex(depth - 1), p.between(0, 6)
        if form < 4:
            return values.floating(p.pick("+-**"), a, self.complex(depth - 1))
        if form == 4:
            return values.floating(p.pick("+-*"), *p.pick([(a, self.real(0)), (self.real(0), a)]))
        if form == 5:
            function = p.pick(["-", "conjf" if a.type.bits == 32 else "conj"])
            return replace(a, text=f"({function}({a}))")
        a = values.storable(a, a.type)
        divisor = p.pick(["2", "2.0f", "(2 * I)", "(1 + I)", "(1 - I)"])
        return replace(a, text=f"({a} / {divisor})", fraction=a.fraction + 1)
