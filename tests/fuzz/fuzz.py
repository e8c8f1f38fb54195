"""Fuzzes the C kernels, the wheel converter and the parsers. Run it with `make fuzz`.

Guest code runs natively here, so that Atheris can see which branches an input takes. The kernels are compiled
for this machine with AddressSanitizer, since WebAssembly doesn't notice a stray read inside its own memory.
Each target is a module in targets/ with `SEEDS`, and a `check(data)` that raises if it finds a fault.
"""

import argparse
import importlib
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
SIZE_T = ("PyArg_Parse", "PyArg_ParseTuple", "Py_BuildValue")
"""Before Python 3.13, these take a `Py_ssize_t` only under another name."""


def compile_kernels(folder):
    flags = ["-O1", "-g", "-Wall", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    names = [f"-D{name}=_{name}_SizeT" for name in SIZE_T]
    sources = ROOT.glob("components/kernels/*.c")
    subprocess.run(
        ["gcc", *flags, *names, "-shared", "-fPIC", *sources, "-o", folder / "kernels.so"], check=True
    )


def environment(folder):
    """For a process that imports the kernels from `folder`."""
    path = [folder, *IMPORT_PATH, *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, path)),
        "PYTHONMALLOC": "malloc",
        "LD_PRELOAD": subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip(),
        "ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1",
    }


def fuzz(name, seconds):
    import atheris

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
    with tempfile.TemporaryDirectory() as temporary:
        compile_kernels(Path(temporary))
        for name in args.targets or TARGETS:
            print(f"Fuzzing {name} for {args.seconds} seconds", flush=True)
            command = [sys.executable, __file__, "--child", name, f"--seconds={args.seconds}"]
            if subprocess.run(command, env=environment(temporary)).returncode:
                failed.append(name)
    return f"Faults in {', '.join(failed)}. Their inputs are in {WORK}." if failed else None


if __name__ == "__main__":
    sys.exit(main())
