"""Makes the vectors. It shares no code with the verifier, and gives the same bytes on every run."""
