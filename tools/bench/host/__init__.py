"""Times how long it takes to get a kernel from Kiln, beside other ways to get one.

A suite is a function that takes a `Rig` and a `Report`, times both sides in turn and reports rows.
To add one, write it in `compiles`, `hits` or `commands`, and list it in `__main__`. Whatever goes
wrong ends the run, since a figure from a run that went wrong would mislead.
"""
