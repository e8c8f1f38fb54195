"""The built-in variables."""

DEFAULTS: dict[str, float | str] = {
    **dict.fromkeys(["ARGC", "ARGIND", "FNR", "IGNORECASE", "NF", "NR", "RSTART"], 0.0),
    **dict.fromkeys(["ERRNO", "FIELDWIDTHS", "FILENAME", "RT"], ""),
    "CONVFMT": "%.6g",
    "FPAT": "[^[:space:]]+",
    "FS": " ",
    "OFMT": "%.6g",
    "OFS": " ",
    "ORS": "\n",
    "RLENGTH": -1.0,
    "RS": "\n",
    "SUBSEP": "\034",
}
BUILTIN_ARRAYS = frozenset({"ARGV", "ENVIRON", "PROCINFO"})
# Whatever is assigned to these becomes a number.
COUNTERS = frozenset({"FNR", "NF", "NR", "RLENGTH", "RSTART"})
# Assigning to these changes how the runtime behaves.
WATCHED = frozenset({"CONVFMT", "FIELDWIDTHS", "FPAT", "FS", "IGNORECASE", "NF", "OFMT", "OFS", "ORS", "RS"})
