"""C types, and expressions that know their range, so that none overflows or rounds.

An integer object may hold any value of its type. A floating object holds a multiple of 1/4 no
larger than STORED_LIMIT, in each part if it is complex.
"""

from dataclasses import dataclass, replace

MAX_SIZE = 10_000
MAX_RUNS = 3
# A float still holds, in quarters, the sum of MAX_SIZE * MAX_RUNS such values: 15.4M < 2^24.
STORED_LIMIT = 128
# The product of two such numbers, or of one and an unsigned short, fits an int.
SMALL = 30_000


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    kind: str

    def __str__(self):
        return self.name

    @property
    def is_integer(self):
        return self.kind in ("signed", "unsigned")

    @property
    def low(self):
        return -(1 << self.bits - 1) if self.kind == "signed" else 0

    @property
    def high(self):
        return self.low + (1 << self.bits) - 1


def _signed_and_unsigned(name, bits):
    signed = "signed char" if name == "char" else name
    return Type(signed, bits, "signed"), Type(f"unsigned {name}", bits, "unsigned")


CHAR, UCHAR = _signed_and_unsigned("char", 8)
SHORT, USHORT = _signed_and_unsigned("short", 16)
INT, UINT = _signed_and_unsigned("int", 32)
LONG, ULONG = _signed_and_unsigned("long", 64)
LLONG, ULLONG = _signed_and_unsigned("long long", 64)
FLOAT, DOUBLE = Type("float", 32, "real"), Type("double", 64, "real")
COMPLEXES = [Type("float complex", 32, "complex"), Type("double complex", 64, "complex")]
INTEGERS = [CHAR, UCHAR, SHORT, USHORT, INT, INT, UINT, UINT, LONG, ULONG, LLONG, ULLONG]
REALS = [FLOAT, DOUBLE, DOUBLE]
NUMBERS = INTEGERS + REALS * 2


@dataclass(frozen=True)
class Value:
    """An expression without side effects: a multiple of 2^-fraction in [low, high]."""

    text: str
    type: Type
    low: int
    high: int
    fraction: int = 0

    def __str__(self):
        return self.text

    @property
    def size(self):
        return max(-self.low, self.high)


@dataclass(frozen=True)
class Array:
    """Cells of one type. `flat` is a format of {k}; `grid`, if there is one, of {r} and {c}."""

    type: Type
    length: int
    flat: str
    grid: str = ""

    def at(self, index):
        return stored(self.flat.format(k=index), self.type)

    def at_grid(self, row, column):
        return stored(self.grid.format(r=row, c=column), self.type)


def stored(text, ctype):
    if ctype.is_integer:
        return Value(text, ctype, ctype.low, ctype.high)
    return Value(text, ctype, -STORED_LIMIT, STORED_LIMIT, 2)


def literal(number, ctype=INT):
    suffix = ("u" if ctype.kind == "unsigned" else "") + ("l" if ctype.bits == 64 else "")
    return Value(
        f"({number}{suffix})" if number < 0 else f"{number}{suffix}", ctype, number, number
    )


def ranged(text, ctype, low, high):
    """An integer that wraps if the range is too wide for its type."""
    fits = ctype.low <= low and high <= ctype.high
    return Value(text, ctype, low, high) if fits else stored(text, ctype)


def promoted(ctype):
    return INT if ctype.bits < 32 else ctype


def common(first, second):
    """The type that the usual arithmetic conversions give."""
    if first.is_integer and second.is_integer:
        pair = promoted(first), promoted(second)
        return max(pair, key=lambda each: (each.bits, each.kind == "unsigned"))
    floating = [each for each in (first, second) if not each.is_integer]
    family = COMPLEXES if "complex" in (first.kind, second.kind) else [FLOAT, DOUBLE]
    return family[max(each.bits for each in floating) == 64]


def unsigned_of(ctype):
    return ULONG if ctype.bits == 64 else UINT


def cast(value, ctype):
    return ranged(f"(({ctype}){value})", ctype, value.low, value.high)


def within(value, limit):
    """The integer itself if its magnitude is under the limit, or else a remainder."""
    if value.size < limit:
        return value
    ctype = common(value.type, INT if limit <= INT.high else LONG)
    return Value(f"({value} % {limit})", ctype, 1 - limit if value.low < 0 else 0, limit - 1)


def index_below(value, limit):
    if value.low >= 0 and value.high < limit:
        return value
    return within(value if value.low >= 0 else cast(value, UINT), limit)


def extremes(operator, a, b):
    if operator == "+":
        return a.low + b.low, a.high + b.high
    if operator == "-":
        return a.low - b.high, a.high - b.low
    products = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    return min(products), max(products)


def arithmetic(operator, a, b):
    """Integer +, - or *, made unsigned where it could overflow."""
    ctype = common(a.type, b.type)
    low, high = extremes(operator, a, b)
    if ctype.kind == "signed" and not ctype.low <= low <= high <= ctype.high:
        ctype = unsigned_of(ctype)
        a = cast(a, ctype)
    return ranged(f"({a} {operator} {b})", ctype, low, high)


def is_exact(value, ctype):
    return value.size << value.fraction < 1 << (24 if ctype.bits == 32 else 50)


def part(value, function):
    """creal or cimag."""
    ctype, suffix = (FLOAT, "f") if value.type.bits == 32 else (DOUBLE, "")
    return replace(value, text=f"{function}{suffix}({value})", type=ctype)


def to_integer(value):
    """An integer that depends on all of a value."""
    if value.type.is_integer:
        return value
    if value.type.kind == "complex":
        real, imaginary = (to_integer(part(value, name)) for name in ("creal", "cimag"))
        return arithmetic("+", real, arithmetic("*", imaginary, literal(3)))
    size = value.size * 4
    ctype = INT if size <= INT.high else LONG
    return Value(f"(({ctype})({value} * 4))", ctype, -size, size)


def storable(value, ctype):
    """A value that an object of the type may hold. The conversion may be left to the assignment."""
    if ctype.is_integer:
        return to_integer(value)
    fits = value.size <= STORED_LIMIT and value.fraction <= 2
    if fits and (value.type.kind != "complex" or ctype.kind == "complex"):
        return value
    real = FLOAT if ctype.bits == 32 else DOUBLE
    if ctype.kind == value.type.kind == "complex":
        x, y = (storable(part(value, name), real) for name in ("creal", "cimag"))
        return stored(f"({x} + {y} * I)", ctype)
    return stored(f"(({real}){within(to_integer(value), STORED_LIMIT * 4)} / 4)", real)


def floating(operator, a, b):
    """Exact floating +, - or *. Operands that would make it round are reduced first."""
    ctype = common(a.type, b.type)
    if operator == "*":
        size = a.size * b.size * (2 if ctype.kind == "complex" else 1)
        fraction = a.fraction + b.fraction
    else:
        size, fraction = a.size + b.size, max(a.fraction, b.fraction)
    result = Value(f"({a} {operator} {b})", ctype, -size, size, fraction)
    if all(is_exact(each, ctype) for each in (a, b, result)):
        return result
    a, b = (storable(each, DOUBLE if each.type.is_integer else each.type) for each in (a, b))
    return floating(operator, a, b)


def blend(target, value):
    """A statement after which the target depends on its old value and on this one."""
    total = arithmetic("+", arithmetic("*", to_integer(target), literal(3)), to_integer(value))
    return f"{target} = {storable(total, target.type)};"
