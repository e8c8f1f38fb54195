"""`-i inplace`: what is printed while a file is read becomes that file."""

import os
import shutil

from awk_command.runtime.streams import Streams, open_text


class InPlaceEdit:
    def __init__(self, path: str, streams: Streams) -> None:
        streams.flush_standard_output()
        self._path, self._streams = path, streams
        self._draft = f"{path}.awk{os.urandom(4).hex()}"
        self._usual_output, streams.standard_output = streams.standard_output, open_text(self._draft, ">")

    def finish(self, *, keep: bool) -> None:
        self._streams.flush_standard_output()
        self._streams.standard_output.close()
        self._streams.standard_output = self._usual_output
        if keep:
            shutil.copymode(self._path, self._draft)
            os.replace(self._draft, self._path)
        else:
            os.unlink(self._draft)
