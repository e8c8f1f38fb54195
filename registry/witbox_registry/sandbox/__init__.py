"""Reading a sandbox: sandbox.toml says what is wanted, the lock pins it, and a plan is made from both."""
