"""What a component may ask of its reader. A Python component uses under a tenth of each count."""

MAX_COMPONENT_SIZE = 512 << 20
NAME_BYTES = 100_000
ENTRIES = 400_000
"""Sections, definitions, fields and the like, in one pass over a file."""
NESTING = 32
"""Components, and the types of instances and components, inside one another."""
STEPS = 200_000
"""Definitions evaluated. A nested component's are counted each time that it is instantiated."""
TYPE_DEPTH = 64
TYPE_NODES = 200_000
"""The parts of all imported and exported types, written out in full."""
DOCS_BYTES = 8 << 20
