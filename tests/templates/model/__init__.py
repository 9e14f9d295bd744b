"""A workgroup on the CPU, which runs the shipped kernels by their manifests. See harness.run."""
