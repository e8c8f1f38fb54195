"""Commands that run at the same time: pipelines, background jobs and coprocesses."""

import os

from shell.execution.children import Task, open_pipe, run_subshell, wait_for
from shell.execution.traps import fail, receive_signals, run_trap
from shell.state import access
from shell.state.shell import Action, Job, Shell
from shell.state.streams import Capture, Descriptors, Prepared, Stream
from shell.syntax import nodes, printer

_QUICK_BUILTINS = ("echo", "printf")


def compile_pipeline(node: nodes.Pipeline) -> Action:
    tasks = [Task(stage) for stage in node.stages]
    first = node.stages[0]
    first_name = first.words[0].source if isinstance(first, nodes.Simple) and first.words else ""

    def run(sh: Shell) -> int:
        if "DEBUG" in sh.traps:
            for stage in node.stages:
                if isinstance(stage, nodes.Simple):
                    sh.current = stage
                    run_trap(sh, "DEBUG")
        sh.current = node.stages[-1]
        if first_name in _QUICK_BUILTINS and first_name not in sh.functions:
            statuses = _run_after_first(sh, node, tasks)
        else:
            statuses = _run_together(sh, node, tasks, None)
        failures = [status for status in statuses if status] if sh.options.pipefail else None
        sh.status = status = (failures or statuses)[-1]
        sh.pipe_statuses = statuses
        receive_signals(sh)
        if status and not sh.tested:
            fail(sh)
        return status

    return run


def _stage_shell(sh: Shell, task: Task, ends: Descriptors) -> Shell:
    child = sh.fork()
    if isinstance(task.node, nodes.Simple | nodes.Subshell):
        child.subshell_level -= 1
    for number, stream in ends.streams.items():
        child.descriptors.bind(number, stream)
    ends.close()
    return child


def _run_after_first(sh: Shell, node: nodes.Pipeline, tasks: list[Task]) -> list[int]:
    """`echo` and `printf` end by themselves, so they can run first, into memory."""
    output = Capture()
    status = run_subshell(sh, _stage_shell(sh, tasks[0], Descriptors({1: output})), tasks[0].code.run)
    return [status, *_run_together(sh, node, tasks[1:], Prepared(output.collect()))]


def _run_together(sh: Shell, node: nodes.Pipeline, tasks: list[Task], source: Stream | None) -> list[int]:
    """Start all stages but one, and then run that one from here: the last that is shell code, if any is."""
    local = next((task for task in reversed(tasks) if not task.is_program(sh)), tasks[-1])
    job, local_ends, ends = Job(0, "", []), Descriptors(), Descriptors({0: source} if source else {})
    try:
        for task in tasks:
            own, ends = ends, Descriptors()
            if task is not tasks[-1]:
                reader, writer = open_pipe()
                own.bind(1, writer)
                ends.bind(0, reader)
            if task is local:
                local_ends = own
            else:
                task.start(sh, _stage_shell(sh, task, own), job)
        if local is tasks[-1] and sh.shopt.lastpipe:
            status = _run_last_here(sh, local, local_ends)
        else:
            child = _stage_shell(sh, local, local_ends)
            if local.is_program(sh):
                child.traps = {}
            if node is sh.sole_command:  # As a job, it must hold open only what its stages do.
                child.sole_command = local.node
                sh.descriptors.close()
            status = run_subshell(sh, child, local.code.run)
    finally:
        local_ends.close()
        ends.close()
    statuses = wait_for(job)
    statuses.insert(tasks.index(local), status)
    return statuses


def _run_last_here(sh: Shell, task: Task, ends: Descriptors) -> int:
    previous = Descriptors({0: sh.descriptors.streams[0]} if 0 in sh.descriptors.streams else {})
    sh.descriptors.bind(0, ends.get(0))
    try:
        return task.code.run(sh)
    finally:
        sh.descriptors.bind(0, previous.streams.get(0))
        previous.close()


def _start_job(sh: Shell, task: Task, child: Shell, source: str) -> int:
    job = Job(max([job.number for job in sh.jobs], default=0) + 1, source, [])
    child.loop_depth = 0
    task.start(sh, child, job)
    sh.jobs.append(job)
    sh.last_job_pid = job.pids[-1]
    sh.status = 0
    return job.pids[-1]


def _without_parentheses(command: nodes.Command) -> nodes.Command:
    """A job is a subshell already, and only the outermost one can catch signals."""
    match command:
        case nodes.Subshell(_, body):
            return body
        case nodes.Redirected(line, nodes.Subshell(_, body), redirects):
            return nodes.Redirected(line, body, redirects)
    return command


def compile_background(node: nodes.Background) -> Action:
    task, source = Task(_without_parentheses(node.body)), printer.command_source(node.body)

    def run(sh: Shell) -> int:
        sh.current = node.body
        if isinstance(node.body, nodes.Simple):
            run_trap(sh, "DEBUG")
        child, stdin = sh.fork(), sh.descriptors.streams.get(0)
        if stdin is not None and stdin.is_inherited:
            child.descriptors.bind(0, sh.descriptors.open(os.devnull, os.O_RDONLY))
        _start_job(sh, task, child, source)
        return 0

    return run


def compile_coprocess(node: nodes.Coprocess) -> Action:
    task = Task(node.body)

    def run(sh: Shell) -> int:
        sh.current = node
        (its_input, our_output), (our_input, its_output) = open_pipe(), open_pipe()
        child = _stage_shell(sh, task, Descriptors({0: its_input, 1: its_output}))
        pid = _start_job(sh, task, child, printer.command_source(node))
        numbers = []
        for stream, highest in ((our_input, 63), (our_output, 60)):
            numbers.append(sh.descriptors.free_number(highest, -1))
            sh.descriptors.bind(numbers[-1], stream)
        access.set_array(sh, node.name, list(map(str, numbers)))
        access.assign(sh, node.name + "_PID", str(pid))
        return 0

    return run
