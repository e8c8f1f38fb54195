"""Keeping the other tables of sandbox.toml in step when packages are added or removed."""

from witbox_registry.indexes.settings import LOCAL, with_credentials
from witbox_registry.install.editor import Editor
from witbox_registry.names import Name
from witbox_registry.sandbox.links import names_import
from witbox_registry.sandbox.lock import Lock


def declare_indexes(editor: Editor, lock: Lock) -> None:
    """Name each index in use, but `local`, which means something else on every machine."""
    for name, index in lock.indexes.items():
        declared = editor.description().indexes
        bound = {namespace for other in declared.values() for namespace in other.namespaces}
        unbound = sorted(set(index.namespaces) - bound)
        if name == LOCAL or not unbound:
            continue
        while name in declared and (declared[name].location, declared[name].root) != (
            index.location,
            index.root,
        ):
            name += "-2"
        if name not in declared:
            editor.set("indexes", name, "location", value=index.location)
            if index.root:
                editor.set("indexes", name, "root", value=str(index.root))
        earlier = declared[name].namespaces if name in declared else ()
        editor.set("indexes", name, "namespaces", value=[*earlier, *unbound])
    _declare_anchors(editor)


def _declare_anchors(editor: Editor) -> None:
    """Copy in the user's keys and pins for an OCI registry, as a new machine needs them too."""
    for name, index in editor.description().indexes.items():
        for table, entries in with_credentials(index).anchors.within(index.namespaces).to_json().items():
            for key, value in entries.items():
                editor.set("indexes", name, table, key, value=value)


def forget(editor: Editor, before: Lock, after: Lock) -> list[str]:
    """Drop the entries of removed packages, so that a later package of that name inherits no grants.

    Returns the rules that went with them.
    """
    gone = _names(before) - _names(after)
    unlisted = before.listed().keys() - after.listed().keys()
    description = editor.description()
    for name in gone:
        editor.delete("grants", str(name))
        editor.delete("settings", str(name))
    if description.keep & gone:
        kept = [name for name in editor.tables["sandbox"]["keep"] if Name.parse(name) not in gone]
        editor.set("sandbox", "keep", value=kept)
    for command, name in description.commands.items():
        if name in unlisted:
            editor.delete("commands", command)
    rules = [target for target in description.rules if target.partition("#")[0] in map(str, gone)]
    for target in rules:
        editor.delete("rules", target)
    return rules


def forget_links(editor: Editor, before: Lock, after: Lock) -> None:
    """Drop the [links] whose provider has left, or that nothing imports any more."""
    gone = _names(before) - _names(after)
    for (importer, pattern), provider in editor.description().links.items():
        orphaned = _is_imported(pattern, importer, before) and not _is_imported(pattern, importer, after)
        if provider in gone or orphaned:
            editor.delete("links", *((str(importer), pattern) if importer else (pattern,)))


def _is_imported(pattern: str, importer: Name | None, lock: Lock) -> bool:
    importers = (locked for locked in lock.packages.values() if importer in (None, locked.name))
    return any(names_import(pattern, name) for locked in importers for name in locked.links)


def _names(lock: Lock) -> set[Name]:
    return {locked.name for locked in lock.packages.values()}
