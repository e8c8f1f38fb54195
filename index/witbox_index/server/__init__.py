"""An index's own server: its files, uploads, web pages and a health route. docs/server.md describes it."""

from collections.abc import Callable

from witbox_index.repository import Repository
from witbox_registry.listening import listen, url_of

_SECONDS_TO_FINISH = 30


def serve(
    repository: Repository,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    private: bool = False,
    url: str | None = None,
    ready: Callable[[str], None] = lambda address: None,
) -> None:
    """Serve until a signal comes. `url` is where users reach it, if that is through a proxy."""
    import uvicorn

    from witbox_index.server.app import create_app
    from witbox_index.server.connections import DeadlineProtocol

    with listen(host, port) as listener:
        config = uvicorn.Config(
            create_app(repository, private=private, url=url),
            log_config=_LOGGING,
            server_header=False,
            http=DeadlineProtocol,
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        ready(url_of(host, listener))
        uvicorn.Server(config).run([listener])


_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "loggers": {
        "uvicorn": {"handlers": ["stderr"], "level": "WARNING"},
        __name__: {"handlers": ["stderr"], "level": "INFO", "propagate": False},
    },
}
