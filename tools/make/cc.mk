# The stand-in for hipcc's clang, the library that traces the real one, and a hipcc to test with.

.PHONY: hipcc

STAND_IN_OBJECTS = $(call objects,client/cc/*.c)
STAND_IN := $(BUILD)/libexec/kiln-cc

$(STAND_IN): private LIBS = $(CLIENT_LIBS)
$(STAND_IN): $$(call tracked,STAND_IN_OBJECTS) $$(call archives,client)
	$(link)

# hipcc and CMake look for these tools beside the compiler. All but clang are only passed on.
STAND_IN_LINKS := $(addprefix $(BUILD)/libexec/kiln/clang/, \
                      clang clang++ clang-offload-bundler ld.lld llc lld llvm-addr2line llvm-ar \
                      llvm-nm llvm-objcopy llvm-objdump llvm-ranlib llvm-readelf llvm-strip)
$(STAND_IN_LINKS): | $(STAND_IN)
	$(Q)mkdir -p $(@D) && ln -sf ../../kiln-cc $@

# This library is preloaded into clang, which has no sanitizer, so it has objects of its own.
VIEW_SOURCES := daemon/backend/cc/preload/preload.c daemon/worker/view.c daemon/worker/copies.c \
                $(addprefix client/base/,clock.c error.c file.c memory.c strings.c text.c)
VIEW_OBJECTS := $(VIEW_SOURCES:%.c=$(BUILD)/obj/view/%.o)
VIEW_LIBRARY := $(BUILD)/libexec/kiln/libkiln-view.so

$(VIEW_OBJECTS) $(VIEW_LIBRARY): private SANITIZERS =
$(VIEW_OBJECTS): private ALL_CFLAGS += -U_FORTIFY_SOURCE
$(VIEW_OBJECTS): $(BUILD)/obj/view/%.o: %.c tools/make/config.mk | $(call packages,build)
	$(compile)

$(VIEW_LIBRARY): private LIBS = -shared -Wl,-z,defs,-Bsymbolic-functions $(CLIENT_LIBS)
$(VIEW_LIBRARY): $(VIEW_OBJECTS)
	$(link)

all: $(STAND_IN) $(STAND_IN_LINKS) $(VIEW_LIBRARY)

hipcc: .deps/hipcc/.complete

.deps/hipcc/.complete: | $(call packages,test)
	@tools/setup/fetch-hipcc.sh "$$PWD/$(@D)"

# The tests use the machine's own hipcc if it has one.
test-programs: | $(if $(shell command -v hipcc),,.deps/hipcc/.complete)
