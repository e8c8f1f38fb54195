"""The logins that `docker login` and `oras login` keep, in Docker's config.json or in a credential helper."""

import base64
import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from witbox_registry.document import Fields, parse_json, read_text
from witbox_registry.errors import WitboxError

HELPER_TIMEOUT = 60
_NO_LOGIN = "credentials not found"


def docker_login(host: str) -> str | None:
    """The user's `USER:PASSWORD` for a registry's host and port, if there is one."""
    file = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker") / "config.json"
    if not os.path.exists(file):
        return None
    config = parse_json(read_text(file), str(file)).open_fields()
    helpers, auths = config.get("credHelpers", {}).table(), config.get("auths", {}).table()
    # Docker keeps its own hub's login under an old address, whose host is a sibling of the registry's.
    hub = f"https://index.{host.removeprefix('registry-1.')}/v1/"
    server = hub if hub in {*helpers, *auths} and host not in {*helpers, *auths} else host
    if helper := helpers.get(server, config.get("credsStore", "")).text():
        return _ask_helper(f"docker-credential-{helper}", server)
    for written, entry in auths.items():
        if server in (written, urlsplit(written).netloc) and "auth" in entry.open_fields():
            return _decoded(entry.open_fields())
    return None


def _decoded(login: Fields) -> str:
    try:
        return base64.b64decode(login["auth"].text(1 << 16), validate=True).decode()
    except ValueError:
        raise login["auth"].error("this is not base64. Log in again.") from None  # Never show the value.


def _ask_helper(helper: str, host: str) -> str | None:
    try:
        done = subprocess.run(
            [helper, "get"], input=host, capture_output=True, text=True, timeout=HELPER_TIMEOUT
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise WitboxError(f"Docker's config.json names {helper}, which can't be run: {error}") from None
    if done.returncode == 0:
        login = parse_json(done.stdout, f"The answer of {helper}").open_fields()
        return f"{login['Username'].text()}:{login['Secret'].text(1 << 16)}"
    if _NO_LOGIN in done.stdout:
        return None
    raise WitboxError(f"{helper} gave no login for {host}: {(done.stderr or done.stdout).strip()[:300]}")
