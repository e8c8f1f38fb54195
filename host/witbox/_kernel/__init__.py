"""The sandbox at work: runs, processes, and the decisions on what each may do."""
