"""`git fsck`."""

from git_command.commands.declare import command
from git_command.errors import Fatal
from git_command.options import Args
from git_command.storage.objects import hash_object
from git_command.storage.repository import Repository
from git_command.text import note, say


@command()
def fsck(repo: Repository, args: Args) -> int:
    """usage: git fsck [OPTION]...
    Check that every object that the refs and the index need is there and has its hash.

      --full                   as is always so
      --no-dangling            objects that nothing needs are never listed
      --no-progress
    """
    args.take(0, 0)
    objects, status = repo.objects, 0
    staged = [entry.id for _, _, entry in repo.index.rows() if entry.kind == "blob"]
    seen = {*repo.refs.all().values(), *filter(None, [repo.refs.head]), *staged}
    pending = sorted(seen)
    while pending:
        try:
            kind, data = objects.read(id := pending.pop())
        except Fatal:
            say(f"missing object {id}")
            status |= 2
            continue
        if hash_object(kind, data) != id:
            note(f"error: hash mismatch for {id}")
            status |= 1
        needed = set()
        if kind == "commit":
            needed = {objects.commit(id).tree, *objects.commit(id).parents}
        elif kind == "tree":
            needed = {entry.id for entry in objects.tree(id).values() if entry.kind != "commit"}
        elif kind == "tag":
            needed = {objects.tag(id).field("object")}
        pending += needed - seen
        seen |= needed
    return status
