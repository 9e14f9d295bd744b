# The benchmark of the kernel families. It needs a GPU, and a Python that has PyTorch for it.

.PHONY: bench-gpu

bench-gpu: all python
	PYTHONPATH=$(BUILD)/python KILN_LIBRARY=$(abspath $(BUILD))/lib/libkiln.so \
	    $(or $(TORCH_PYTHON),python3) tools/bench/gpu $(BENCH_ARGS)
