"""Generates ep's own conformance vectors for the EMILIA Protocol.

That project's reference implementation ("upstream") defines the format of vectors and result rows,
which is called the runner protocol. The generator shares no code with the verifier, and writes the
same bytes on every run.
"""
