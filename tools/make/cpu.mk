# The families' references built as C: the library that libkiln loads for the device `cpu`.

CPU_OBJECTS = $(call objects,templates/kernels/*/reference.c)
LIBKILN_CPU := $(BUILD)/lib/libkiln-cpu.so

# Contraction is off so that a reference rounds on the CPU as it does on a GPU. libkiln finds a
# reference's functions with dlsym(), so they are exported and have no prototypes.
$(CPU_OBJECTS): private ALL_CFLAGS += -Iarch/shims -ffp-contract=off -fvisibility=default \
                                      -Wno-missing-prototypes

$(BUILD)/lint/templates/%/reference.c.tidy: TIDY_FLAGS = -Iarch/shims

$(LIBKILN_CPU): private LIBS = -shared -Wl,-z,defs -lm
$(LIBKILN_CPU): $$(call tracked,CPU_OBJECTS)
	$(link)

all: $(LIBKILN_CPU)
