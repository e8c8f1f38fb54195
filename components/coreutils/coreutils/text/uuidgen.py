import os
import uuid

from unixkit.errors import CommandError, UsageError
from unixkit.main import command
from unixkit.options import Arguments
from unixkit.streams import stdout

_NAMESPACES = {
    "@dns": uuid.NAMESPACE_DNS,
    "@url": uuid.NAMESPACE_URL,
    "@oid": uuid.NAMESPACE_OID,
    "@x500": uuid.NAMESPACE_X500,
}
_MULTICAST = 1 << 40  # Marks a node number as random, since a sandbox has no hardware address.


@command()
def uuidgen(args: Arguments) -> None:
    """Usage: uuidgen [OPTION]...
    Print a new UUID.

      -r, --random          a random one, as by default
      -t, --time            one that is based on the time
      -m, --md5             the MD5 hash of a namespace and a name
      -s, --sha1            their SHA-1 hash
      -n, --namespace=UUID  the namespace, which may be @dns, @url, @oid or @x500
      -N, --name=NAME       the name
      -x, --hex             the name is in hexadecimal
      -C, --count=NUM       print this many
      -h, --help            print this
      -V, --version         print the version
    """
    args.expect(0, 0)
    kind = args.last_of("-r", "-t", "-m", "-s")
    if len({kind in ("-m", "-s"), "-n" in args, "-N" in args}) > 1:
        raise UsageError("--namespace, --name and one of --md5 and --sha1 go together")
    for _ in range(args.integer("-C", 1, "count")):
        if kind in ("-m", "-s"):
            made = (uuid.uuid3 if kind == "-m" else uuid.uuid5)(_namespace(args), _name(args))  # type: ignore[arg-type,unused-ignore]
        elif kind == "-t":
            made = uuid.uuid1(int.from_bytes(os.urandom(6)) | _MULTICAST, int.from_bytes(os.urandom(2)))
        else:
            made = uuid.uuid4()
        stdout.print(str(made))


def _namespace(args: Arguments) -> uuid.UUID:
    text = args.get("-n", "")
    try:
        return _NAMESPACES.get(text) or uuid.UUID(text)
    except ValueError:
        raise CommandError(f"invalid uuid for namespace: '{text}'") from None


def _name(args: Arguments) -> bytes:
    text = args.get("-N", "")
    try:
        return bytes.fromhex(text) if "-x" in args else os.fsencode(text)
    except ValueError:
        raise CommandError(f"not a valid hex string: '{text}'") from None
