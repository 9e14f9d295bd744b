# The built-in families' references as a bundle, so that falling back needs no compiler.
#
# Any change to the daemon may change their keys, but only those whose keys did change are compiled.
# REFERENCE_SEED is another build's bundle to take them from, such as the plain one for a sanitizer.

REFERENCES := $(BUILD)/share/kiln/references.db
REFERENCE_TARGETS ?= gfx90a gfx942 gfx950 gfx1100 gfx1151 gfx1201
REFERENCE_SEED ?= build/share/kiln/references.db

$(REFERENCES): tools/make/references.sh templates/references.json $(KILND) \
               $(BUILD)/lists/REFERENCE_TARGETS | $(KILN) $(KILN_WORKER) toolchain
	$(call step,BUNDLE)
	$(Q)KILN_BUNDLES='$(wildcard $(REFERENCE_SEED))' \
	    $< $(KILN) templates/references.json $@ $(REFERENCE_TARGETS)

ifneq ($(KILN_ROCM),none)
all: $(if $(REFERENCE_TARGETS),$(REFERENCES))
endif
