"""Comparing files, and applying what a comparison found."""

from unixkit.main import Command

from coreutils.diffs import cmp, diff
from coreutils.diffs.patch.command import patch

COMMANDS: dict[str, Command] = {"cmp": cmp.cmp, "diff": diff.diff, "patch": patch}
