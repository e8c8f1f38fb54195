"""What each built-in function takes and gives."""

from typing import NamedTuple


class Signature(NamedTuple):
    """`parameters` has a letter each: Number, String, Regex, any Value, Array, or Target to assign.

    Small letters are optional, and a final `*` repeats the letter before it.
    """

    parameters: str
    gives_number: bool = True

    def accepts(self, count: int) -> bool:
        required = sum(map(str.isupper, self.parameters))
        return required <= count and (self.parameters.endswith("*") or count <= len(self.parameters))

    def role(self, position: int) -> str:
        letters = self.parameters.removesuffix("*")
        return letters[min(position, len(letters) - 1)].upper()


SIGNATURES = {
    **dict.fromkeys(["sin", "cos", "exp", "log", "sqrt", "int", "compl"], Signature("N")),
    **dict.fromkeys(["atan2", "lshift", "rshift"], Signature("NN")),
    **dict.fromkeys(["and", "or", "xor"], Signature("NNn*")),
    **dict.fromkeys(["rand", "systime"], Signature("")),
    **dict.fromkeys(["sub", "gsub"], Signature("RSt")),
    **dict.fromkeys(["split", "patsplit"], Signature("SAra")),
    **dict.fromkeys(["asort", "asorti"], Signature("Aas")),
    **dict.fromkeys(["tolower", "toupper"], Signature("S", gives_number=False)),
    "close": Signature("S"),
    "fflush": Signature("s"),
    "gensub": Signature("RSVs", gives_number=False),
    "index": Signature("SS"),
    "isarray": Signature("V"),
    "length": Signature("v"),
    "match": Signature("SRa"),
    "mktime": Signature("Sn"),
    "sprintf": Signature("Sv*", gives_number=False),
    "srand": Signature("n"),
    "strftime": Signature("snn", gives_number=False),
    "strtonum": Signature("V"),
    "substr": Signature("SNn", gives_number=False),
    "system": Signature("S"),
    "typeof": Signature("V", gives_number=False),
}

# POSIX doesn't reserve these, so a program may have a function or a variable of the same name.
EXTENSIONS = frozenset(SIGNATURES) - {
    *("atan2", "close", "cos", "exp", "fflush", "gsub", "index", "int", "length", "log", "match", "rand"),
    *("sin", "split", "sprintf", "sqrt", "srand", "sub", "substr", "system", "tolower", "toupper"),
}
