"""`find`: an expression of tests and actions, evaluated for every file of a walk."""
