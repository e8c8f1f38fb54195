"""Deciding on a request, on its guest's thread, before anything touches the network."""

from typing import NamedTuple

from witbox._http.credentials import mentioned
from witbox._http.fields import fillable
from witbox._http.messages import Failure, Request
from witbox._http.permit import Permit
from witbox._kernel.activity import Activity
from witbox._kernel.process import Process
from witbox._telemetry import without_query


class Admitted(NamedTuple):
    """A request that may be sent."""

    permit: Permit
    secrets: list[str]
    """The names of those that may be filled in. A form has yet to be read, so it may not ask for all."""
    activity: Activity | None


def admit(process: Process, request: Request) -> Admitted:
    run, known = process.run, process.resources.setup.secrets
    try:
        permit = Permit(request, process.authority.holders)
    except Failure as failure:
        run.deny(process, request.url, str(failure.denial))
        raise
    secrets = []
    for name in mentioned(request.headers, known):
        if reason := permit.secret_refusal(name):
            run.deny(process, request.url, reason)
            process.complain(f"{reason}\n")
        else:
            secrets.append(name)
    secrets += [
        name for name in fillable(request, known) if name not in secrets and not permit.secret_refusal(name)
    ]
    details = {"method": request.method, "url": request.url, "secrets": secrets}
    facts = {"method": request.method, "url": without_query(request.url), "host": request.host}
    activity = run.begin("request", request.method, process, details, {**facts, "port": request.port})
    return Admitted(permit, secrets, activity)
