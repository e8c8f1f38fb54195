"""A sandbox's description: its options, its packages and what their names mean. Nothing here runs a guest."""

from witbox._setup.catalog import Catalog, Target
from witbox._setup.options import Options, host_path, plan_arguments
from witbox._setup.setup import Setup

__all__ = ["Catalog", "Options", "Setup", "Target", "host_path", "plan_arguments"]
