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
# These decide how input is cut into records and fields.
SPLITTING = frozenset({"FIELDWIDTHS", "FPAT", "FS", "IGNORECASE", "RS"})
# Assigning to these changes how the runtime behaves.
WATCHED = SPLITTING | {"CONVFMT", "NF", "OFMT", "OFS", "ORS"}
