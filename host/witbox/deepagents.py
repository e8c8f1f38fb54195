"""A sandbox as the backend of a Deep Agent."""

import errno
import shlex

from witbox._agents.context import Context
from witbox._agents.extras import needs_extra
from witbox._async import AsyncSandbox, underlying
from witbox._awaiting import on_thread
from witbox._files import access
from witbox._sandbox import Sandbox
from witbox_registry.errors import WitboxError

with needs_extra("deepagents"):
    from deepagents.backends.protocol import ExecuteResponse, FileDownloadResponse, FileUploadResponse
    from deepagents.backends.sandbox import BaseSandbox

__all__ = ["backend"]

_ERRORS = {
    errno.ENOENT: "file_not_found",
    errno.EISDIR: "is_directory",
    **dict.fromkeys([errno.EACCES, errno.EROFS], "permission_denied"),
    **dict.fromkeys([errno.EINVAL, errno.ENOTDIR, errno.ENAMETOOLONG], "invalid_path"),
}


def backend(box: Sandbox | AsyncSandbox) -> BaseSandbox:
    """Give a backend whose commands and file tools all work in this sandbox.

    Args:
        box: It needs the standard set, since Deep Agents' file tools are scripts for `python3` and `grep`.

    Raises:
        WitboxError: `box` is an `AsyncSandbox` that is not open yet.
    """
    return _Backend(underlying(box))


class _Backend(BaseSandbox):
    """Files are copied with the shell's grants, as for witbox's own file tools."""

    def __init__(self, box: Sandbox) -> None:
        self._box, self._context, self._id = box, Context(box), f"witbox-{box.id}"

    @property
    def id(self) -> str:
        return self._id

    def execute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        most = self._context.kernel.setup.limits.timeout
        seconds = min(timeout, most) if timeout and timeout > 0 else most
        result = self._box.run(f"eval {shlex.quote(command)} 2>&1", timeout=seconds)
        output = result.stdout + result.stderr
        output += "".join(
            f"[denied] {denial}\n" for denial in result.denials[:10] if str(denial) not in output
        )
        text = output.encode(errors="surrogateescape").decode(errors="replace")
        return ExecuteResponse(text, result.exit_code, truncated=result.limit == "output")

    async def aexecute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        """Unlike the default, this stops the run when it is cancelled, and awaits functions on this loop."""
        return await on_thread(lambda: self.execute(command, timeout=timeout))

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        return [self._upload(path, content) for path, content in files]

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def _upload(self, path: str, content: bytes) -> FileUploadResponse:
        try:
            self._context.write(self._context.absolute(path), content)
        except WitboxError as error:
            return FileUploadResponse(path, _code(error))
        return FileUploadResponse(path)

    def _download(self, path: str) -> FileDownloadResponse:
        try:
            self._context.record("read", absolute := self._context.absolute(path))
            return FileDownloadResponse(path, access.read_file(self._context.files, absolute))
        except WitboxError as error:
            return FileDownloadResponse(path, error=_code(error))


def _code(error: WitboxError) -> str:
    return _ERRORS.get(getattr(error.__cause__, "errno", 0), str(error))
