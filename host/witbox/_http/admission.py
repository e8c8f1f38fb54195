"""Deciding on a request, on its guest's thread, before anything touches the network."""

from witbox._http.credentials import mentioned
from witbox._http.messages import Failure, Request
from witbox._http.permit import Permit
from witbox._kernel.process import Process


def admit(process: Process, request: Request) -> tuple[Permit, list[str]]:
    """Its permit, and the names of the secrets to fill in."""
    run = process.run
    try:
        permit = Permit(request, process.authority.holders)
    except Failure as failure:
        run.deny(process, request.url, str(failure.denial))
        raise
    secrets = []
    for name in mentioned(request.headers, process.resources.setup.secrets):
        if reason := permit.secret_refusal(name):
            run.deny(process, request.url, reason)
            process.complain(f"{reason}\n")
        else:
            secrets.append(name)
    run.record("request", process, method=request.method, url=request.url, secrets=secrets)
    return permit, secrets
