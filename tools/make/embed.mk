# Embeds the shims and the kernel families in the programs, as the tables of arch/embedded.h. A
# fragment that generates shims writes them under $(BUILD)/gen/shims/ and adds to GENERATED_SHIMS.

shims_ROOTS = arch/shims $(BUILD)/gen/shims
shims_FILES = $(call files_under,arch/shims,%) $(GENERATED_SHIMS)
templates_ROOTS = templates/kernels
templates_FILES = $(call files_under,templates/kernels,%)

EMBEDDED := $(BUILD)/gen/embedded_shims.c $(BUILD)/gen/embedded_templates.c

$(EMBEDDED): $(BUILD)/gen/embedded_%.c: tools/make/embed.sh $$(call tracked,$$*_FILES)
	$(call step,EMBED)
	$(Q)$< embedded_$* '$($*_ROOTS)' $($*_FILES) >$@
