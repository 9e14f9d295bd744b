# The stand-in for hipcc's clang, and a hipcc to try it with.

.PHONY: hipcc

hipcc: .deps/hipcc/.complete

.deps/hipcc/.complete: | $(call packages,test)
	@tools/setup/fetch-hipcc.sh "$$PWD/$(@D)"
