"""Scripts for testing the shell: tables of them, and a generator."""

import random

PRELUDE = r"""shopt -s extglob
a='one two' b= c='x*y' n=3 list=(p 'q r' '' s); declare -A map=([k]=v); set -- 1 '2 3' ''
show() { printf '<%s>' "$@"; echo; }
f() { local a=$1; show f "$a" $#; return $#; }
"""

SCALARS = ["a", "b", "c", "unset"]
PARAMETERS = [*SCALARS, *SCALARS, "n", "1", "2", "list[1]", "list[n]", "map[k]", "map[z]"]
LISTS = ["@", "*", "list[@]", "list[*]"]
TEXTS = ["o", "x", "y", "two", "1", "-", ":", ".", "é", r"\*", "' '", "''", '""', r"$'\t'", "'q r'"]
PATTERNS = ["*", "?", "o", "[a-o]", "[!x]", "[[:space:]]", r"\*", "' '", '"$c"', "$c", "+(o|n)", "@(x|q)"]
NUMBERS = ["0", "1", "7", "n", "$n", "010", "0x1f", "2#101", "${#a}", "9223372036854775807"]
OPERATORS = ["+", "-", "*", "<", ">=", "==", "!=", "&", "|", "^", "&&", "||", "<<", ">>", ","]


def tables(folder):
    """Each script by its file and line. A script is one line, and those after it that start with `>`."""
    scripts, place = {}, None
    for path in sorted(folder.glob("*.txt")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if line == ">" or line.startswith("> "):
                scripts[place] += "\n" + line[2:]
            elif line and not line.startswith("#"):
                place = f"{path.name}:{number}"
                scripts[place] = line
    return scripts


class Generator:
    """Random scripts that always end, and whose output doesn't depend on the machine or on timing."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def script(self, lines):
        return PRELUDE + "".join(f"{self.command(3)}\necho $?\n" for _ in range(lines))

    def several(self, make, separator="", most=3):
        return separator.join(make() for _ in range(self.random.randint(1, most)))

    def number(self, depth):
        if not depth:
            return self.pick(NUMBERS)
        left, right = self.number(depth - 1), self.number(self.random.randrange(depth))
        return self.pick(
            [
                f"{left} {self.pick(OPERATORS)} {right}",
                f"({left}) {self.pick(OPERATORS)} {right}",
                f"{left} {self.pick('/%')} {self.pick(['3', '-2'])}",
                f"{self.pick('-!~')}({left})",
                f"({left} ? {right} : m++)",
                f"(m {self.pick(['=', '+=', '*=', '^='])} {left})",
            ]
        )

    def pattern(self):
        return self.several(lambda: self.pick(PATTERNS))

    def parameter(self, depth):
        name = self.pick(PARAMETERS + LISTS)
        forms = [
            lambda: name,
            lambda: name,
            lambda: f"#{name}",
            lambda: name + self.pick(["-", ":-", "+", ":+"]) + self.word(depth - 1),
            lambda: name + self.pick(["#", "##", "%", "%%"]) + self.pattern(),
            lambda: (
                name + self.pick(["/", "//", "/#", "/%"]) + self.pattern() + self.pick(["", "/_", "/[&]"])
            ),
            lambda: f"{name}:{self.pick(['1', '2', ' -1', 'n'])}{self.pick(['', ':0', ':1', ':2'])}",
            lambda: name + self.pick(["^", "^^", ",,", "@Q", "@U"]),
        ]
        return "${" + self.pick(forms)() + "}"

    def expansion(self, depth):
        kind = self.random.random()
        if kind < 0.8:
            return self.parameter(depth)
        return f"$(({self.number(2)}))" if kind < 0.9 else f"$(echo {self.word(depth - 1)})"

    def word(self, depth=2):
        if depth <= 0:
            return self.pick([*TEXTS, "$a", '"$a"', "$b"])
        forms = [
            lambda: self.pick(TEXTS),
            lambda: self.expansion(depth),
            lambda: f'"{self.expansion(depth)}{self.pick(["", "", " ", "x"])}"',
        ]
        return self.several(lambda: self.pick(forms)(), most=2)

    def words(self):
        return self.several(lambda: self.pick(["", "", "", "", "{x,y}"]) + self.word(), " ")

    def simple(self):
        forms = [
            lambda: f"show {self.words()}",
            lambda: f"show {self.words()}",
            lambda: f"f {self.words()}",
            lambda: f"{self.pick('abc')}={self.word(1)}",
            lambda: f"list{self.pick(['=', '+='])}({self.word(1)} {self.word(0)})",
            lambda: f"list[{self.pick('015')}]{self.pick(['=', '+='])}{self.word(0)}",
            lambda: f"set -- {self.word(1)} {self.word(0)}",
            lambda: "IFS=" + self.pick(["' :'", ":", "o", "''", r"$' \t\n'"]),
            lambda: f'read {self.pick(["a b", "-r a b c", "-a list"])} <<<"${{{self.pick(PARAMETERS)}}}"',
            lambda: f"(({self.number(3)}))",
            lambda: f"[[ {self.word(1)} {self.pick(['==', '!='])} {self.pattern()} ]]",
            lambda: f"[ {self.pick(['-n', '-z', '!'])} {self.word(1)} ]",
            lambda: self.pick(["true", "false", "shift", "unset 'list[1]'", "declare -p a list"]),
        ]
        return self.pick(forms)()

    def command(self, depth):
        if not depth or self.random.random() < 0.4:
            return self.simple()

        def body():
            return self.several(lambda: self.command(depth - 1), "; ", 2)

        def clause():
            return f"{self.pattern()}) {body()} {self.pick([';;', ';&', ';;&'])}"

        def jump():
            return self.pick(["", "", f"{self.simple()} && break; ", f"{self.simple()} || continue; "])

        forms = [
            lambda: f"{{ {body()}; }} {self.pick(['&&', '||'])} {self.simple()}",
            lambda: f"if {body()}; then {body()}; else {body()}; fi",
            lambda: f"for c in {self.word(1)} z; do {jump()}{body()}; done",
            lambda: f"for ((i{depth} = 0; i{depth} < 2; i{depth}++)); do {jump()}{body()}; done",
            lambda: f"case {self.word(1)} in {clause()} {clause()} esac",
            lambda: f"( {self.pick(['', 'set -e; ', 'set -u; ', 'set -f; '])}{body()} )",
            lambda: f"( trap 'echo exit $?' EXIT; {body()}; exit )",
            lambda: f'show "$( {body()} )"',
            lambda: f'{{ {body()}; }} | {{ mapfile lines; show "${{lines[@]}}"; }}',
            lambda: f"g{depth}() {{ local b=in; {body()}; }}; g{depth} {self.words()}",
        ]
        return self.pick(forms)()
