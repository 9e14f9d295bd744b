# The fuzz targets in tests/fuzz/. `make test` only replays their seeds. `make fuzz` searches for
# new inputs, and needs clang and libFuzzer.

.PHONY: fuzz fuzzers

FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ ?= $(FUZZ_NAMES)
FUZZ_SECONDS ?= 300
FUZZED = $(call objects,tools/kiln/prebuild/manifest.c) \
         $(call objects,tools/kiln/run/npy.c) $(ARCHIVES)
REPLAYS := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/replay_%)
FUZZERS := $(FUZZ_NAMES:%=$(BUILD)/fuzz_%)

$(REPLAYS): private LIBS = $(DAEMON_LIBS)
$(REPLAYS): $(BUILD)/tests/fuzz/replay_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o \
                                          $(BUILD)/obj/tests/fuzz/replay.o $$(FUZZED)
	$(link)

test-programs: $(REPLAYS)

$(FUZZERS): private LIBS = -fsanitize=fuzzer $(DAEMON_LIBS)
$(FUZZERS): $(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $$(FUZZED)
	$(link)

fuzzers:
	$(Q)$(MAKE) $(FUZZ:%=build/fuzz/fuzz_%) BUILD=build/fuzz CC=clang WERROR= CFLAGS='-O1 -g' \
	    SANITIZE=fuzzer-no-link,address,undefined

# Each corpus grows in build/fuzz/corpus/, and an input that fails is left in build/fuzz/.
fuzz: fuzzers
	$(Q)for name in $(FUZZ); do \
	    mkdir -p build/fuzz/corpus/$$name; \
	    build/fuzz/fuzz_$$name build/fuzz/corpus/$$name tests/fuzz/seeds/$$name -timeout=60 \
	        -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build/fuzz/$$name- || exit; \
	done
