"""Empty interfaces that a component exports to tell the host something about itself."""

READS_PWD = "witbox:marks/reads-pwd@0.1.0"
"""It takes its working directory from the variable PWD, so it is shown the real root folder."""
