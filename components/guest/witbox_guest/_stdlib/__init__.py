"""Fills the gaps in WASI's build of the standard library, as soon as it is imported.

The build imports this into every Python component, unless the package asks for the bare library. It adds
`network` and `children` for code that has a use for them, since each adds imports to the component.
"""

import sys

from witbox_guest._stdlib.hooks import Finder

LOADED_LATER = ("witbox_guest/_stdlib/stand_ins",)
"""What the build must keep the source of."""

sys.meta_path.insert(0, Finder())
