"""`setting`: the values that the sandbox's owner chose for this package."""

from witbox_guest import ToolError

declared: dict[str, str | None] = {}
"""The defaults in witbox.toml. The build fills them in, since other runtimes don't read the manifest."""


def setting(name: str) -> str:
    """The value of one of the package's [settings]: the owner's, or else the default.

    Raises:
        ToolError: It has neither.
    """
    # Only here, so that a tool's module can be imported outside a sandbox.
    from wit_world.imports import wasi_config_store as store

    value: str | None = store.get(name)
    if value is None and (value := declared.get(name)) is None:
        if name not in declared:
            raise ToolError(f"There is no setting {name}. Add it to [settings] in the package's witbox.toml.")
        raise ToolError(f"The setting {name} has no value. The sandbox's owner can give it under [settings].")
    return value
