"""Seeded, recorded and replayed runs. A normal run imports none of this.

All that a process does to shared things, such as pipes, files and other processes, is a step that never
waits. A recording takes the steps one at a time and notes their order. A replay takes them in that order,
so every race ends as it did. What comes from outside is written down, and in a replay is read back.
"""
