"""A seeded fault simulation of the real pipeline. docs/contributing.md says what it does and how to run it."""
