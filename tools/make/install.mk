# make install, make uninstall and make deb.

.PHONY: install uninstall deb

PREFIX ?= /usr/local
# With WITH_ROCM=yes, a toolchain that make fetched is installed too, so that the installed Kiln
# needs neither another ROCm nor this checkout.
WITH_ROCM ?= yes

VERSION := $(shell sed -n 's/^.define KILN_VERSION "\(.*\)"/\1/p' client/kiln.h)
MAN_PAGES := $(patsubst docs/man/%.scd,$(BUILD)/man/%,$(wildcard docs/man/*.scd))
INSTALL_SETTINGS = BUILD='$(BUILD)' VERSION='$(VERSION)' WITH_ROCM='$(WITH_ROCM)'

$(MAN_PAGES): $(BUILD)/man/%: docs/man/%.scd tools/install/man.sh $(KILN)
	$(call step,MAN)
	$(Q)tools/install/man.sh $< $(KILN) >$@

test-programs: $(MAN_PAGES)

install: all $(MAN_PAGES)
	@$(INSTALL_SETTINGS) tools/install/install.sh '$(DESTDIR)' '$(PREFIX)'

uninstall:
	@tools/install/uninstall.sh '$(DESTDIR)' '$(PREFIX)'

deb: all python $(MAN_PAGES) | $(call packages,deb)
	@$(INSTALL_SETTINGS) tools/install/deb.sh
