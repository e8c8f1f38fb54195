"""What the grants say about one request. Nothing here does any I/O."""

from collections.abc import Iterable, Sequence

from witbox._http.addresses import Address, is_public
from witbox._http.messages import Failure, Request
from witbox_registry.http_scope import HttpScope
from witbox_registry.sandbox.plan import Planned


class Permit:
    """Proof that a request is granted to each of `holders`. Making one raises `Failure` if it is not."""

    def __init__(self, request: Request, holders: Sequence[Planned]) -> None:
        self.request, self._holders = request, holders
        for holder in holders:
            if not self._matching(holder.grants.http):
                granted = ", ".join(map(str, holder.grants.http))
                why = f"its `http` grant has only {granted}" if granted else "it has no `http` grant"
                raise Failure("HTTP-request-denied", self._refusal(holder, why))

    def reachable(self, addresses: Sequence[Address]) -> list[Address]:
        """Those of the host's addresses that it may connect to. There is at least one."""
        refusers = {address: self._address_refuser(address) for address in addresses}
        if allowed := [address for address, refuser in refusers.items() if refuser is None]:
            return allowed
        address, refuser = next(iter(refusers.items()))
        assert refuser is not None
        why = f"that leads to the private address {address}, which its `http` grant does not name"
        raise Failure("destination-IP-prohibited", self._refusal(refuser, why))

    def secret_refusal(self, name: str) -> str | None:
        """Why the request must go without this secret, if it must."""
        for holder in self._holders:
            if not self._matching(holder.grants.secrets.get(name, ())):
                return (
                    f"{holder.name} may not send the secret {name} to {self.request.url}: "
                    "that is not in its `secrets` grant. The placeholder was sent instead."
                )
        return None

    def check_exposure(self, name: str) -> None:
        """For a request across the internet. Only a binding to its very port lets a secret go unencrypted."""
        for holder in self._holders if self.request.scheme == "http" else ():
            if not any(scope.port for scope in self._matching(holder.grants.secrets[name])):
                why = f"the secret {name} would cross the internet unencrypted. Use https"
                raise Failure("HTTP-request-denied", self._refusal(holder, why))

    def _address_refuser(self, address: Address) -> Planned | None:
        if is_public(address):
            return None
        return next((holder for holder in self._holders if not self._names(holder, address)), None)

    def _names(self, holder: Planned, address: Address) -> bool:
        """Whether a grant spells out this address, or `localhost` for loopback. No wildcard does."""
        scopes = holder.grants.http
        return any(scope.host == str(address) for scope in self._matching(scopes, str(address))) or (
            address.is_loopback
            and any(scope.host.rpartition(".")[2] == "localhost" for scope in self._matching(scopes))
        )

    def _matching(self, scopes: Iterable[HttpScope], host: str | None = None) -> list[HttpScope]:
        request = self.request
        destination = (request.method, host or request.host, request.port, request.path)
        return [scope for scope in scopes if scope.matches(*destination)]

    def _refusal(self, holder: Planned, why: str) -> str:
        return f"{holder.name} may not {self.request.method} {self.request.url}: {why}."
