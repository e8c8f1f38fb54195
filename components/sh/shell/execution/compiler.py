"""Turning a command's tree into a function, so that running it again walks no text and no tree."""

from collections.abc import Iterable

from shell.execution import loops, pipelines
from shell.execution.arithmetic import compile_arithmetic
from shell.execution.children import run_subshell
from shell.execution.conditional import compile_conditional, matches_pattern
from shell.execution.functions import compile_definition
from shell.execution.redirects import RedirectionFailed, compile_redirect, run_redirected
from shell.execution.simple import compile_simple
from shell.execution.timing import compile_timed
from shell.execution.tracing import trace
from shell.execution.traps import conclude, skips_command
from shell.expansion.parts import compile_pattern, compile_text
from shell.state.shell import Action, Shell
from shell.syntax import nodes, printer


def compile_command(node: nodes.Command) -> Action:
    match node:
        case nodes.Simple(_, assignments, words, redirects):
            sources = [*assignments, *words, *[redirect.target for redirect in redirects]]
            return _closing_substitutions(compile_simple(node), [word.source for word in sources])
        case nodes.CommandList(_, commands):
            return _compile_list([compile_command(command) for command in commands])
        case nodes.Pipeline():
            return pipelines.compile_pipeline(node)
        case nodes.AndOr():
            return _compile_and_or(node)
        case nodes.Negation(_, body):
            return _compile_negation(compile_command(body))
        case nodes.Timed(_, body):
            return compile_timed(node, compile_command(body))
        case nodes.Background():
            return pipelines.compile_background(node)
        case nodes.Coprocess():
            return pipelines.compile_coprocess(node)
        case nodes.FunctionDefinition():
            return compile_definition(node)
        case nodes.Redirected(_, _, redirects):
            return _closing_substitutions(
                _compile_redirected(node), [each.target.source for each in redirects]
            )
    return _compile_compound(node)


def _compile_compound(node: nodes.Command) -> Action:
    match node:
        case nodes.Group(_, body):
            return compile_command(body)
        case nodes.Subshell(_, body):
            return _compile_subshell(node, compile_command(body))
        case nodes.If():
            return _compile_if(node)
        case nodes.While(_, _, condition, body):
            return loops.compile_while(node, compile_command(condition), compile_command(body))
        case nodes.For(_, _, _, _, body):
            return _closing_substitutions(
                loops.compile_for(node, compile_command(body)), [printer.heading(node)]
            )
        case nodes.ArithmeticFor(_, _, _, _, body):
            return loops.compile_arithmetic_for(node, compile_command(body))
        case nodes.Case():
            return _closing_substitutions(_compile_case(node), [node.subject.source])
        case nodes.Conditional():
            return _closing_substitutions(compile_conditional(node), [printer.heading(node)])
    assert isinstance(node, nodes.Arithmetic)
    return compile_arithmetic(node)


def _closing_substitutions(action: Action, sources: Iterable[str]) -> Action:
    """The descriptor of a process substitution lasts as long as the command that it is a word of."""
    text = " ".join(sources)
    if "<(" not in text and ">(" not in text:
        return action

    def run(sh: Shell) -> int:
        older = len(sh.substitution_descriptors)
        try:
            return action(sh)
        finally:
            while len(sh.substitution_descriptors) > older:
                sh.descriptors.bind(sh.substitution_descriptors.pop(), None)

    return run


def _compile_list(actions: list[Action]) -> Action:
    if len(actions) == 1:
        return actions[0]

    def run(sh: Shell) -> int:
        status = 0
        for action in actions:
            status = action(sh)
        sh.status = status
        return status

    return run


def _tested(action: Action) -> Action:
    def run(sh: Shell) -> int:
        sh.tested += 1
        try:
            return action(sh)
        finally:
            sh.tested -= 1

    return run


def _compile_and_or(node: nodes.AndOr) -> Action:
    first = _tested(compile_command(node.first))
    rest = [(operator == "&&", compile_command(command)) for operator, command in node.rest]
    rest[:-1] = [(after_success, _tested(action)) for after_success, action in rest[:-1]]

    def run(sh: Shell) -> int:
        status = first(sh)
        for after_success, action in rest:
            if (status == 0) is after_success:
                status = action(sh)
        return status

    return run


def _compile_negation(body: Action) -> Action:
    tested = _tested(body)

    def run(sh: Shell) -> int:
        sh.status = 0 if tested(sh) else 1
        return sh.status

    return run


def _compile_redirected(node: nodes.Redirected) -> Action:
    body, redirections = compile_command(node.body), [compile_redirect(each) for each in node.redirects]

    def run(sh: Shell) -> int:
        sh.current = node
        try:
            return run_redirected(sh, redirections, body, keep=node is sh.sole_command)
        except RedirectionFailed:
            return conclude(sh, 1)

    return run


def _compile_subshell(node: nodes.Subshell, body: Action) -> Action:
    def run(sh: Shell) -> int:
        sh.current = node
        child = sh.fork()
        child.loop_depth = 0
        return conclude(sh, run_subshell(sh, child, body))

    return run


def _compile_if(node: nodes.If) -> Action:
    branches = [(_tested(compile_command(test)), compile_command(body)) for test, body in node.branches]
    otherwise = compile_command(node.otherwise or nodes.CommandList(node.line, []))

    def run(sh: Shell) -> int:
        for condition, body in branches:
            if condition(sh) == 0:
                return body(sh)
        return otherwise(sh)

    return run


def _compile_case(node: nodes.Case) -> Action:
    expand = compile_text(node.subject.parts)
    clauses = [
        (
            [compile_pattern(word.parts) for word in clause.patterns],
            compile_command(clause.body),
            clause.terminator,
        )
        for clause in node.clauses
    ]

    def run(sh: Shell) -> int:
        sh.current = node
        if sh.options.xtrace:
            trace(sh, printer.heading(node).rstrip())
        if sh.traps and skips_command(sh):
            return 0
        subject, status, selected = expand(sh), 0, False
        for patterns, body, terminator in clauses:
            for pattern in patterns:
                selected = selected or matches_pattern(sh, subject, pattern(sh), sh.shopt.extglob)
            if selected:
                status, selected = body(sh), terminator == ";&"
                if terminator == ";;":
                    break
        sh.status = status
        return status

    return run
