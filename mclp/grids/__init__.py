"""One way to run, save and resume a grid of runs: for compare, study and bench."""
