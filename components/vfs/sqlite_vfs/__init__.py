"""Puts the SQLite that comes with Python onto the sandbox's own files.

That SQLite is built for bare WASI. It locks a database by making a folder, has no write-ahead log, and has
no source of random numbers. SQLite reaches the system only through a table of functions, its VFS, so this
package replaces the functions in that table, and everything that uses `sqlite3` gets the replacements.

    binding     the table, and the translation of SQLite's calls
    database    a database's file: its header, its transactions and its journal mode
    locks       SQLite's locking protocol, on the host's locks
    wal         reading a write-ahead log
    file        buffered reads and writes
"""

from sqlite_vfs.binding import install

__all__ = ["install"]
