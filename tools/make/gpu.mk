# The benchmark of the kernel families. It needs a GPU, and a Python that has PyTorch for it.

.PHONY: bench-gpu

TORCH_PYTHON ?= python3

bench-gpu: all
	PYTHONPATH=client/python KILN_LIBRARY=$(abspath $(BUILD))/lib/libkiln.so \
	    $(TORCH_PYTHON) tools/bench/gpu $(BENCH_ARGS)
