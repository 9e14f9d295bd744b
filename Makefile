# make          the library, the daemon and the command, under build/
# make test     the unit tests, then the tests that drive the real programs
#
# SANITIZE=address,undefined or SANITIZE=thread builds the same layout under build/NAME.
# Sources are found by wildcard, and each file in tools/make/ holds the rules for one job.

.PHONY: all clean
# The compiler comes first, so that a machine which cannot get one hears so before the build.
all: toolchain

include tools/make/config.mk
include $(filter-out %/config.mk,$(sort $(wildcard tools/make/*.mk)))

clean:
	rm -rf $(BUILD)
