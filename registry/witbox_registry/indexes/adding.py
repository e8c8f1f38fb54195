"""Adding an index: the one moment at which its root is taken on trust."""

from collections.abc import Callable
from dataclasses import replace

from witbox_registry.errors import WitboxError
from witbox_registry.indexes.client import open_index
from witbox_registry.indexes.settings import IndexSettings, all_indexes, check_addable, save_index
from witbox_registry.names import Digest


def add_index(index: IndexSettings, confirm_root: Callable[[Digest], bool]) -> IndexSettings:
    """Verify the index and remember it. A remote one needs its root given, known already, or confirmed."""
    check_addable(index)
    known = all_indexes().get(index.name)
    if known and known.location == index.location:
        index = replace(index, root=index.root or known.root, token_env=index.token_env or known.token_env)
    with open_index(index) as client:
        client.check_reachable()
        root = client.root
    if root and index.root is None and index.scheme != "file" and not confirm_root(root):
        raise WitboxError(
            f"The index at {index.location} says that its root is {root}. "
            "Check that with whoever runs it, and give it as --root."
        )
    return save_index(replace(index, root=root))
