"""Tests that load libkiln. test_python_package.py runs each file in an interpreter of its own."""
