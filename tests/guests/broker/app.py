import json
import os

from services import Bucket, Store  # noqa: F401

from witbox_guest import ToolError, process, tool, tools


@tool
def start(argv: list[str], executable: str | None = None) -> tuple[int, str]:
    """The status, and all that it printed."""
    reader, writer = process.pipe(unbounded=True)
    status = process.run(argv, executable=executable, fds={1: writer, 2: writer})
    os.close(writer)
    with open(reader) as output:
        return status, output.read()


@tool
def relay(target: str, function: str | None, arguments: str) -> str:
    callee = tools[target][function] if function else tools[target]
    try:
        return json.dumps(callee(json.loads(arguments)))
    except ToolError as error:
        raise ToolError(str(error)) from None
