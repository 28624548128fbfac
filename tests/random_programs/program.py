"""One program under construction: its random source, names, variables and sections of text."""

import random
import re

from .values import COMPLEXES, MAX_SIZE, NUMBERS, stored

# The share of programs that may use each family of features. They are rare enough that many loops
# have one alone, since one that stays on the host hides whatever else is wrong with its loop.
FAMILIES = {
    "callee": 0.35,
    "second-file": 0.15,
    "guard": 0.12,
    "stored-pointers": 0.2,
    "linked": 0.12,
    "private-array": 0.2,
    "array-reduction": 0.14,
    "atomic": 0.2,
    "partial": 0.18,
    "threadprivate": 0.1,
    "complex": 0.1,
    "simd": 0.15,
}
MARK = "// uses:"


def words(lines):
    return set(re.findall(r"[A-Za-z_]\w*", "\n".join(lines)))


class Program:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.count = 0
        self.families = {name for name, share in FAMILIES.items() if self.chance(share)}
        # File scope: what both files start with, and what each then defines.
        self.header, self.main, self.second = [], [], []
        # The seed's function, in order.
        self.setup, self.body, self.report, self.cleanup = [], [], [], []
        # What default(none) must list, what an orphaned loop must be passed, and what the second
        # file cannot see.
        self.shared, self.parameters, self.statics = ["stderr"], {}, set()
        # The feature that a loop gains by mentioning a name.
        self.features = {}
        # What loops may read, and edits that the host may make between them.
        self.scalars, self.arrays, self.functions, self.changes = [], [], [], []
        self.is_trap = False
        self._choose_size()

    def _choose_size(self):
        low, high = self.pick([(3, 12), (3, 12), (12, 40), (40, 70), (64, 100), (91, 100)])
        self.rows, self.columns = self.between(low, high), self.between(low, high)
        if self.chance(0.1):
            self.rows, self.columns = self.pick([(64, 64), (128, 64), (65, 63), (3, 2731)])
        self.size = self.rows * self.columns
        assert self.size <= MAX_SIZE
        self.size_text, self.columns_text = str(self.size), str(self.columns)
        if self.chance(0.6):
            self.size_text = self.variable("int {}", self.size, "n", is_global=False)
            self.columns_text = self.variable("int {}", self.columns, "columns", is_global=False)

    def chance(self, share):
        return self.random.random() < share

    def between(self, low, high):
        return low + int(self.random.random() * (high - low + 1))

    def pick(self, options):
        return options[self.between(0, len(options) - 1)]

    def may(self, family, share=0.7):
        return family in self.families and self.chance(share)

    def number_type(self):
        return self.pick(COMPLEXES if self.may("complex", 0.45) else NUMBERS)

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def global_name(self, stem):
        return f"s{self.seed}_{self.name(stem)}"

    def variable(self, declarator, initial=None, stem="v", is_global=None):
        """Defines a variable that threads share. `declarator` has {} in place of the name."""
        if is_global is None:
            is_global = self.chance(0.3)
        name = self.global_name(stem) if is_global else self.name(stem)
        declaration = declarator.format(name)
        self.shared.append(name)
        if not is_global:
            self.parameters[name] = declaration
            self.setup.append(declaration + (";" if initial is None else f" = {initial};"))
            return name
        if self.may("second-file"):
            self.header.append(f"extern {declaration};")
            self.pick([self.main, self.second]).append(f"{declaration};")
            self.features[name] = "extern-global"
        else:
            self.main.append(f"static {declaration};")
            self.statics.add(name)
        if initial is not None:
            self.setup.append(f"{name} = {initial};")
        return name

    def scalar(self, ctype, initial=None, is_global=None):
        initial = self.between(0, 100) if initial is None else initial
        return stored(self.variable(f"{ctype} {{}}", initial, "v", is_global), ctype)

    def print_digest(self, label, lines):
        """Prints `h` after these lines, which mix values into it."""
        label = label.removeprefix(f"s{self.seed}_")
        self.report += ["h = 1;", *lines, f'show("{label}", h);']

    def print_scalar(self, value):
        self.print_digest(value.text, mixed(value))

    def print_array(self, label, array):
        self.print_digest(label, each(array.length, mixed(array.at("k"))))

    def mark(self, features, lines):
        """The comment from which the runner learns what a loop uses."""
        named = {self.features[word] for word in words(lines) if word in self.features}
        return f"{MARK} {' '.join(sorted(named | set(features)))}"


def each(count, lines, counter="k"):
    return [f"for (int {counter} = 0; {counter} < {count}; {counter}++) {{", *lines, "}"]


def mixed(value):
    if value.type.is_integer:
        return [f"h = mix(h, {value});"]
    parts = [value] if value.type.kind == "real" else [f"creal({value})", f"cimag({value})"]
    return [f"h = mix(h, (long)({text} * 4));" for text in parts]
