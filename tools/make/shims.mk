# The shim headers that are generated from the table of names.

SHIM_NAMES := arch/shims/names.txt
SHIM_GENERATOR := tools/make/shims.awk
GENERATED_SHIMS := $(addprefix $(BUILD)/gen/shims/,$(shell awk -f $(SHIM_GENERATOR) $(SHIM_NAMES)))

$(GENERATED_SHIMS) &: $(SHIM_NAMES) $(SHIM_GENERATOR)
	$(call step,GEN)
	$(Q)mkdir -p $(sort $(dir $(GENERATED_SHIMS)))
	$(Q)awk -v out=$(BUILD)/gen/shims -f $(SHIM_GENERATOR) $(SHIM_NAMES)
