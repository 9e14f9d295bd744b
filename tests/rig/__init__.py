"""What the tests use to drive the real programs."""
