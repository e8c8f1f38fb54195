"""What every index has in common: its settings, its files, and the contracts that backends meet."""
