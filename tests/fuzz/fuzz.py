"""Fuzzes the C kernels, the wheel converter and the parsers. Run it with `make fuzz`.

Guest code runs natively here, so that Atheris can see which branches an input takes. The kernels are tried
under AddressSanitizer, since WebAssembly doesn't notice a stray read inside its own memory.
Each target is a module in targets/ with `SEEDS`, and a `check(data)` that raises if it finds a fault.
"""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORK = ROOT / ".tools" / "fuzz"
TARGETS = sorted(path.stem for path in HERE.glob("targets/*.py"))
IMPORT_PATH = [
    *(ROOT / "components" / name for name in ("awk", "common", "coreutils", "sh")),
    ROOT / "tests",
    ROOT / "tests/guests/kernels",
]
INSTRUMENTED = ["awk_command", "coreutils", "shell", "unixkit", "witbox_registry"]
COMMANDS = ["awk_command", "coreutils", "coreutils.text", "coreutils.text.grep", "coreutils.text.sed"]
"""These packages need a sandbox to import, though their parsers don't."""
SANITIZED = "c_kernels"
"""gcc's sanitizers hide coverage from Atheris, so only the target that draws its own arguments has them."""
SIZE_T = ("PyArg_Parse", "PyArg_ParseTuple", "Py_BuildValue")
"""Before Python 3.13, these take a `Py_ssize_t` only under another name."""


def prepare(folder, *, sanitized):
    """Compile the kernels into `folder`, and give the environment of a process that imports them."""
    flags = ["-O1", "-g", "-Wall", "-Werror", *(f"-D{name}=_{name}_SizeT" for name in SIZE_T)]
    path = [folder, *IMPORT_PATH, *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path))}
    if sanitized:
        flags += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
        environment |= {
            "PYTHONMALLOC": "malloc",
            "LD_PRELOAD": subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip(),
            "ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1",
        }
    sources = ROOT.glob("components/kernels/*.c")
    subprocess.run(["gcc", *flags, "-shared", "-fPIC", *sources, "-o", folder / "kernels.so"], check=True)
    return environment


def fuzz(name, seconds):
    import atheris

    for package in COMMANDS:
        sys.modules[package] = importlib.util.module_from_spec(importlib.util.find_spec(package))
    with atheris.instrument_imports(include=INSTRUMENTED):
        target = importlib.import_module(f"targets.{name}")
    corpus = WORK / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.SEEDS):
        (corpus / f"seed-{number}").write_bytes(seed)
    limits = [f"-max_total_time={seconds}", "-timeout=20", "-max_len=1024"]
    reporting = [f"-artifact_prefix={corpus}-", "-verbosity=0", "-print_final_stats=1"]
    atheris.Setup([name, str(corpus), *limits, *reporting], target.check)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "targets", nargs="*", metavar="TARGET", help=f"by default, all of {', '.join(TARGETS)}"
    )
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"{min(unknown)} is not one of {', '.join(TARGETS)}")
    if args.child:
        return fuzz(args.child, args.seconds)
    failed = []
    for name in args.targets or TARGETS:
        print(f"Fuzzing {name} for {args.seconds} seconds", flush=True)
        with tempfile.TemporaryDirectory() as temporary:
            environment = prepare(Path(temporary), sanitized=name == SANITIZED)
            command = [sys.executable, __file__, "--child", name, f"--seconds={args.seconds}"]
            if subprocess.run(command, env=environment).returncode:
                failed.append(name)
    return f"Faults in {', '.join(failed)}. Their inputs are in {WORK}." if failed else None


if __name__ == "__main__":
    sys.exit(main())
