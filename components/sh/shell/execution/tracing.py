"""`set -x`."""

from collections.abc import Iterable

from unixkit.escapes import quote_if_needed

from shell.expansion.transforms import expand_prompt
from shell.state.errors import ShellError
from shell.state.shell import Shell


def trace(sh: Shell, text: str) -> None:
    prompt = sh.text_of("PS4") or ""
    if "$" in prompt or "`" in prompt or "\\" in prompt:
        prompt = _expand_quietly(sh, prompt)
    target = sh.text_of("BASH_XTRACEFD") or ""
    descriptor = int(target[:9]) if target.isdecimal() else 2
    sh.write_error(f"{prompt[:1] * (sh.trace_depth - 1)}{prompt}{text}\n", descriptor)


def trace_words(sh: Shell, words: Iterable[str]) -> None:
    trace(sh, " ".join(map(quote_if_needed, words)))


def trace_assignment(sh: Shell, target: str, value: str) -> None:
    trace(sh, target + (value and quote_if_needed(value)))


def _expand_quietly(sh: Shell, prompt: str) -> str:
    saved = sh.status, sh.substitution_status
    sh.options.xtrace = False
    try:
        return expand_prompt(sh, prompt)
    except ShellError as error:
        sh.report(error)
        return prompt
    finally:
        sh.options.xtrace = True
        sh.status, sh.substitution_status = saved
