# make          the library, the daemon and the command, under build/
# make test     the unit tests, then the tests that drive the real programs
# make test-all the same under sanitizers and on other toolchains too
#
# SANITIZE=address,undefined or SANITIZE=thread builds the same layout under build/NAME.
# Sources are found by wildcard, and each file in tools/make/ holds the rules for one job.

# One goal is built on all cores. Several goals, as in `make clean all`, may depend on their order.
ifeq ($(MAKELEVEL)$(word 2,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

.PHONY: all clean
# The GPU compiler is set up first, so that a failure to get one is reported before the build.
all: toolchain

include tools/make/config.mk
include $(filter-out %/config.mk,$(sort $(wildcard tools/make/*.mk)))

clean:
	rm -rf $(BUILD)
