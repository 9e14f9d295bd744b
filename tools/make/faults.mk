# What the tests of faults need, and their runs that are too long for CI.

PRYING_COMPILER := $(BUILD)/tests/faults/prying_compiler.so

# Python loads it too, so it has no sanitizer.
$(PRYING_COMPILER): private SANITIZERS =
$(PRYING_COMPILER): private LIBS = -shared -ldl
$(PRYING_COMPILER): $(BUILD)/obj/tests/faults/prying_compiler.o
	$(link)

$(BUILD)/obj/tests/faults/prying_compiler.o: private SANITIZERS =

test-programs: $(PRYING_COMPILER)
