"""Reading an index from any web server."""

from witbox_registry.backends.transfer import Transfer
from witbox_registry.errors import Unavailable
from witbox_registry.indexes.settings import IndexSettings
from witbox_registry.indexes.storage import AccessDenied, Source


class WebSource(Source):
    def __init__(self, settings: IndexSettings) -> None:
        self._settings = settings
        self._headers = {"Authorization": f"Bearer {settings.token}"} if settings.token else {}
        self._transfer = Transfer()

    def read(self, path: str, limit: int) -> bytes | None:
        url = f"{self._settings.location}/{path}"
        # All other files never change, and caches on the way may keep them.
        changes = path.endswith(("timestamp.json", ".root.json"))
        headers = self._headers | ({"Cache-Control": "no-cache"} if changes else {})
        reply = self._transfer.request("GET", url, limit, headers)
        if reply.status == 200:
            return reply.body
        if reply.status in (404, 410):
            return None
        if reply.status in (401, 403):
            raise AccessDenied(
                f"The index {self._settings} refused to give {path} (status {reply.status}). "
                + token_advice(self._settings)
            )
        raise Unavailable(f"{url} gave the status {reply.status}. Tell whoever runs the index.")

    def close(self) -> None:
        self._transfer.close()


def token_advice(settings: IndexSettings) -> str:
    if settings.token:
        return f"Check the token in {settings.token_env}."
    if settings.token_env:
        return f"Set {settings.token_env} to a token from whoever runs it."
    return (
        "If it needs a token, name the variable that holds one: "
        f"`witbox index add {settings.name} {settings.location} --token-env VARIABLE`."
    )
