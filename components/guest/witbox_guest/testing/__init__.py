"""Fakes of the sandbox, so that a tool or a provider can be unit-tested on the host's own Python.

    from witbox_guest.testing import fake

    import app

    def test_count():
        with fake(http={"https://tickets.example.com/open": [{"id": 1}]}):
            assert app.count() == 1

Import this before the package's own modules. It provides `wit_world`, from the nearest witbox.toml.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

from witbox_guest import _setting
from witbox_guest.testing import _bindings, _services, _web
from witbox_guest.testing._bindings import NotFaked
from witbox_guest.testing._web import Reply, Request

__all__ = ["Fakes", "NotFaked", "Reply", "Request", "fake"]

_bindings.install()


@dataclass
class Fakes:
    """What the code under test has done so far."""

    requests: list[Request] = field(default_factory=list)
    buckets: dict[str, dict[str, bytes]] = field(default_factory=dict)
    """Its key-value store, by bucket and key."""


@contextmanager
def fake(
    *,
    settings: Mapping[str, str] = {},
    secrets: Mapping[str, str] = {},
    env: Mapping[str, str] = {},
    http: Mapping[str, Any] = {},
    tools: Mapping[str, Callable[..., Any]] = {},
    imports: Mapping[str, Any] = {},
) -> Iterator[Fakes]:
    """Stand in for the sandbox inside a `with` block. Reaching for anything else raises `NotFaked`.

    Args:
        settings: Values for the package's [settings]. The others have their defaults.
        secrets: What `secret` gives. The package's other secrets are absent.
        env: More environment variables.
        http: An answer for each `URL` or `METHOD URL`: a `Reply`, text, bytes, a dict or list for JSON,
            an `http.Error` to raise, or a function that takes the `Request` and gives one of those.
        tools: A function for each `NAME` or `TOOL.FUNCTION` that is called through `tools`.
        imports: For each imported interface, such as `acme:search/query`, an object with its functions.
            For a dependency's plain function, a function.

    Raises:
        ValueError: The package has no such setting, or no such import.
    """
    fakes, manifest = Fakes(), _bindings.nearest_package().manifest
    declared = {name: setting.default for name, setting in manifest.settings.items()}
    providers = {
        "wasi:config/store": _services.Settings(declared, settings),
        "wasi:keyvalue/atomics": _services.Atomics(),
        "wasi:keyvalue/store": _services.Store(fakes.buckets),
        "wasi:logging/logging": _services.Logs(str(manifest.name)),
        "witbox:tools/calls": _services.Tools(tools),
    }
    _bindings.check_imported(imports)
    with (
        patch.dict(_setting.declared, declared, clear=True),
        patch.dict(_bindings.providers, {**providers, **imports}, clear=True),
        patch.dict(os.environ),
        _web.answering(http, fakes.requests),
    ):
        for name in manifest.needs.secrets:  # The developer's own must not make a test pass.
            os.environ.pop(name, None)
        os.environ.update({**secrets, **env})
        yield fakes
