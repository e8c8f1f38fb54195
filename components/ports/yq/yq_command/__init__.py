"""`yq`: query and edit YAML, keeping its comments."""

import inspect
import os
import re
import textwrap
from collections.abc import Iterator

from unixkit.attempts import replacing
from unixkit.errors import CommandError, UsageError
from unixkit.main import command as declare
from unixkit.options import Arguments
from unixkit.streams import decode, encode, read_file, stdout

from witbox_guest import command
from yq_command.formats import READERS, WRITERS, format_name
from yq_command.functions import FUNCTIONS
from yq_command.nodes import Node, Origin
from yq_command.parsing import compile_expression
from yq_command.writing import Writer

_OLD_BOOLEAN = re.compile("(?i)y|yes|n|no|on|off")


def _modernize(words: list[str]) -> list[str]:
    """yq's flags may be written `-o=json` and `-r=false`."""
    spelled = {"-r=false": "--no-unwrap", "--unwrapScalar=false": "--no-unwrap", "-V": "--version"}
    return [
        spelled.get(word) or re.sub(r"^(-\w*[opI])=|^(-r|--unwrapScalar)=true$", r"\1\2", word)
        for word in words
    ]


def _yq(args: Arguments) -> None:
    """Usage: yq [eval | eval-all] [OPTION]... [EXPRESSION] [FILE]...
    Run the expression on each document, or with eval-all (ea) on all of them together.

      -i, --inplace               write the result to the first file
      -n, --null-input            read nothing, and start from null
      -p, --input-format=FORMAT   yaml, json, toml, csv or tsv; by default, as the file's name ends
      -o, --output-format=FORMAT  yaml, json, csv, tsv, props or shell
      -I, --indent=N              the default is 2; 0 puts JSON on one line
      -P, --prettyPrint           drop brackets and needless quotes
      -r, --unwrapScalar          print strings without quotes, which is the default but for JSON
      --no-unwrap                 the same as -r=false
      -N, --no-doc                print no --- between documents
      -0, --nul-output            end each result with NUL
      -c, --yaml-compact-seq-indent  count a sequence's dashes as indentation
      -e, --exit-status           fail if there is no result but null or false
      -M, --no-colors             there is never colour
      --expression=EXPRESSION
      --from-file=FILE            read the expression from this file
    """
    names = list(args.operands)
    mode = names.pop(0) if names[:1] in (["e"], ["eval"], ["ea"], ["eval-all"]) else "eval"
    text = (
        decode(read_file(args.get("--from-file", ""))) if "--from-file" in args else args.get("--expression")
    )
    if text is None:
        text = names.pop(0) if names and names[0] != "-" and not os.path.isfile(names[0]) else "."
    if names if "-n" in args else "-i" in args and names[:1] in ([], ["-"]):
        raise UsageError("cannot pass files in when using null-input flag" if names else "-i needs a file")
    run, (source, target) = compile_expression(text), _formats(args, names)
    is_together = mode in ("ea", "eval-all")
    documents = iter(()) if "-n" in args else _documents(names or ["-"], source, is_together)
    printer = _Printer(args, target)
    try:
        for batch in [list(documents)] if is_together else ([document] for document in documents):
            printer.print(run(batch, {}))
        if not printer.has_run:
            printer.print(run([Node("scalar", "!!null")], {}))
    except RecursionError:
        raise CommandError("the document or the expression is nested too deeply") from None
    if "-e" in args and not printer.has_found:
        raise CommandError("no matches found")
    if "-i" in args:
        _replace(names[0], b"".join(printer.kept))


def _formats(args: Arguments, names: list[str]) -> tuple[str, str]:
    ending = format_name(os.path.splitext(names[0])[1][1:].lower()) if names else ""
    usual = ending if ending in (*READERS, "xml", "props") else "yaml"
    source, target = (format_name(args.get(option, "auto")) for option in ("-p", "-o"))
    if target in ("a", "auto"):
        target = usual if source in ("a", "auto") else "yaml"
    source = usual if source in ("a", "auto") else source
    if source not in READERS or target not in (*WRITERS, "toml"):
        raise UsageError(f"the format '{target if source in READERS else source}' is not supported")
    return source, target


def _documents(names: list[str], source: str, is_together: bool) -> Iterator[Node]:
    for file_index, name in enumerate(names):
        try:
            for index, root in enumerate(READERS[source](decode(read_file(name)).removeprefix("\ufeff"))):
                root.origin = Origin(name, file_index, index, is_together)
                yield root
        except CommandError as error:
            raise CommandError(f"bad file '{name}': {error}") from None


def _replace(name: str, content: bytes) -> None:
    path = os.path.realpath(name)
    mode = os.stat(path).st_mode
    with replacing(path) as draft:
        with open(draft, "wb") as file:
            file.write(content)
        os.chmod(draft, mode)


class _Printer:
    def __init__(self, args: Arguments, target: str) -> None:
        self._args, self._target = args, target
        self._indent = min(args.integer("-I", 2, "indentation"), 9)
        last = args.last_of("-r", "--no-unwrap")
        self._unwraps = last == "-r" or (last is None and target not in ("json", "shell"))
        self._place: tuple[int, int] | None = None
        self.kept: list[bytes] = []
        """With -i, the output, which is written only once all has gone well."""
        self.has_run = self.has_found = False

    def print(self, nodes: list[Node]) -> None:
        self.has_run = True
        for node in nodes:
            self.has_found |= node.is_true
            text = self._text(node)
            place = node.document.place[1:]
            is_new = self._place not in (None, place) and not text.startswith("---\n")
            self._place = place
            if is_new and self._target == "yaml" and "-N" not in self._args:
                text = f"---\n{text}"
            data = encode(text.removesuffix("\n") + "\0" if "-0" in self._args else text)
            (self.kept.append if "-i" in self._args else stdout.write)(data)

    def _text(self, node: Node) -> str:
        is_yaml = self._target == "yaml"
        preamble = re.sub(r"(?m)^---\s*\n", "", node.preamble) if "-N" in self._args else node.preamble
        if self._unwraps and (node if is_yaml else node.resolved).kind == "scalar":
            return preamble if preamble and not node.text else preamble * is_yaml + node.resolved.text + "\n"
        if self._target == "toml":
            raise CommandError("only scalars can be written as TOML; add -oy or -oj")
        if not is_yaml:
            return WRITERS[self._target](node, self._indent)
        for each in node.descendants(keys=True) if "-P" in self._args else ():
            each.style = each.style if _OLD_BOOLEAN.fullmatch(each.text) else ""
        return preamble + Writer(max(self._indent or 4, 2), "-c" in self._args).document(node)


_OPERATORS = textwrap.fill(" ".join(sorted({name for name, _ in FUNCTIONS} | {"as", "ireduce", "ref"})), 100)
_yq.__doc__ = f"{inspect.cleandoc(_yq.__doc__ or '')}\n\nNamed operators:\n{_OPERATORS}"
main = command(declare(modernize=_modernize)(_yq))
