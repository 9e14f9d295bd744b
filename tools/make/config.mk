# Folders, flags and functions that every other fragment may use. The Makefile reads it first.

SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: FORCE

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
PYTHON ?= /usr/bin/python3

# CFLAGS, CPPFLAGS and LDFLAGS are the user's; what the project needs is added around them.
CFLAGS ?= -O2 -g
WERROR ?= -Werror
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition \
            -Wformat=2 -Wno-format-nonliteral -Wundef -Wvla -Wwrite-strings -Wpointer-arith \
            -Wimplicit-fallthrough
LANGUAGE := -std=c11 -D_GNU_SOURCE -I.
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
                               -fno-omit-frame-pointer)
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) $(WERROR) -pthread -fPIC -fvisibility=hidden \
             -ffunction-sections -fdata-sections $(SANITIZERS) $(CPPFLAGS) $(CFLAGS)
ALL_LDFLAGS = -pthread -Wl,--as-needed,--gc-sections,-z,relro,-z,noexecstack $(SANITIZERS) \
              $(LDFLAGS)

# V=1 shows whole commands instead of one word and the output's name.
Q := $(if $(V),,@)

# $(call step,WORD) opens a recipe: it names the step and makes the output's folder.
step = @$(if $(V)$(SILENT),,printf '  %-6s %s\n' $1 $@;) mkdir -p $(@D)

# $(call files_under,FOLDERS,PATTERN): matching files at any depth, sorted.
files_under = $(sort $(foreach path,$(wildcard $(addsuffix /*,$1)), \
    $(if $(wildcard $(path)/.),$(call files_under,$(path),$2),$(filter $2,$(path)))))

# $(call objects,GLOBS): the object of each C source that matches.
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard $1)))

# $(call objects_under,FOLDERS): the object of each C source at any depth.
objects_under = $(call objects,$(call files_under,$1,%.c))

# $(call archives,FOLDERS): each folder's archive. List a folder before the folders that it uses.
archives = $(patsubst %,$(BUILD)/obj/%.a,$1)
ARCHIVES := $(call archives,daemon cache templates arch client)

CLIENT_LIBS := -ljansson -ldl -lm
CACHE_LIBS := -lsqlite3 -lcrypto -lzstd -lelf $(CLIENT_LIBS)
DAEMON_LIBS := -luv -lhiredis $(CACHE_LIBS)

LIBKILN := $(BUILD)/lib/libkiln.so
KILN := $(BUILD)/bin/kiln
KILND := $(BUILD)/bin/kilnd
KILN_WORKER := $(BUILD)/libexec/kiln/kiln-worker

# $(call packages,JOBS): prerequisites that install the jobs' rows of tools/setup/packages.txt.
packages = $(addprefix $(BUILD)/packages/,$1)

# $(call tracked,NAME): the files in the variable NAME, and a file that lists them. The list makes
# a target rebuild when one of the files is removed, which time stamps alone cannot show.
tracked = $($1) $(BUILD)/lists/$1

$(BUILD)/lists/%: FORCE | $(call packages,build)
	@mkdir -p $(@D); echo '$($*)' | cmp -s - $@ || echo '$($*)' >$@

define compile
$(call step,CC)
$(Q)$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@
endef

# Links the objects and libraries among the prerequisites with the target's LIBS.
define link
$(call step,LINK)
$(Q)$(CC) $(ALL_LDFLAGS) $(filter %.o %.so %.a,$^) $(LIBS) -o $@
endef

$(BUILD)/obj/%.o: %.c tools/make/config.mk | $(call packages,build)
	$(compile)

$(BUILD)/obj/gen/%.o: $(BUILD)/gen/%.c tools/make/config.mk | $(call packages,build)
	$(compile)

-include $(call files_under,$(BUILD)/obj,%.d)
