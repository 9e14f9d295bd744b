# What the tests of templates and launching need, and the benchmark of a launch.

.PHONY: bench-launch

PLANS := $(BUILD)/tests/templates/plans
HIP_STAND_IN := $(BUILD)/tests/client/launch/lib/libamdhip64.so.7
STEADY := $(BUILD)/tests/client/launch/steady
FUSED := $(BUILD)/tests/client/launch/fused
LAUNCH_SOURCE := $(BUILD)/tests/client/launch/launch_source
EXAMPLE := $(BUILD)/tests/client/launch/modulate
LAUNCH_BENCH := $(BUILD)/bench/kiln-launch

$(PLANS): private LIBS = $(CLIENT_LIBS)
$(PLANS): $(BUILD)/obj/tests/templates/plans.o $$(call archives,templates arch client)
	$(link)

# libkiln finds the stand-in's functions with dlsym(), so they are exported and have no prototypes.
$(BUILD)/obj/tests/client/launch/hip_stand_in.o: private ALL_CFLAGS += -fvisibility=default \
                                                                       -Wno-missing-prototypes

# The stand-in finds the CPU references with dlsym(), which --as-needed does not count as a use.
$(HIP_STAND_IN): private LIBS = -shared $(CLIENT_LIBS) -L$(BUILD)/lib -Wl,--no-as-needed \
                                -lkiln-cpu -Wl,-rpath,'$$ORIGIN/../../../../lib'
$(HIP_STAND_IN): $(BUILD)/obj/tests/client/launch/hip_stand_in.o $$(call archives,client) \
                 | $$(LIBKILN_CPU)
	$(link)

$(STEADY) $(FUSED) $(LAUNCH_SOURCE) $(EXAMPLE): private LIBS = -Wl,-rpath,'$$ORIGIN/../../../lib'
$(STEADY) $(FUSED) $(LAUNCH_SOURCE): $(BUILD)/%: $(BUILD)/obj/%.o $(LIBKILN)
	$(link)

# The example includes the headers as an installed program does.
$(BUILD)/obj/docs/examples/%.o: private ALL_CFLAGS += -Iclient
$(BUILD)/lint/docs/examples/%.tidy: TIDY_FLAGS = -Iclient
$(EXAMPLE): $(BUILD)/obj/docs/examples/modulate.o $(LIBKILN)
	$(link)

$(LAUNCH_BENCH): private LIBS = $(CLIENT_LIBS)
$(LAUNCH_BENCH): $(call objects,tools/bench/launch/*.c tools/kiln/cli/output.c) \
                 $(call archives,client)
	$(link)

test-programs: $(PLANS) $(HIP_STAND_IN) $(STEADY) $(FUSED) $(LAUNCH_SOURCE) $(EXAMPLE) $(LAUNCH_BENCH)

bench-launch: all $(LAUNCH_BENCH)
	@$(LAUNCH_BENCH) $(DEVICE)
