# One static archive for each folder, and the library and programs made from them.

client_OBJECTS = $(call objects_under,$(addprefix client/,base protocol connection launch))
arch_OBJECTS = $(call objects_under,arch) $(BUILD)/obj/gen/embedded_shims.o
templates_OBJECTS = $(call objects_under,$(addprefix templates/,unit options family spec)) \
                    $(BUILD)/obj/gen/embedded_templates.o
cache_OBJECTS = $(call objects_under,cache)
daemon_OBJECTS = $(filter-out $(WORKER_OBJECTS) %/daemon/main.o %/preload.o, \
                     $(call objects_under,daemon)) \
                 $(call objects,daemon/worker/protocol.c)
WORKER_OBJECTS = $(call objects,daemon/worker_main.c daemon/worker/*.c daemon/backend/*/worker/*.c)
COMMAND_OBJECTS = $(call objects_under,tools/kiln) $(call objects,client/cc/real_compiler.c)

all: $(LIBKILN) $(KILN) $(KILND) $(KILN_WORKER)

$(ARCHIVES): $(BUILD)/obj/%.a: $$(call tracked,$$*_OBJECTS)
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(LIBKILN).1: private LIBS = -shared -Wl,-soname,$(@F),-z,defs $(CLIENT_LIBS)
$(LIBKILN).1: $$(call tracked,client_OBJECTS)
	$(link)

$(LIBKILN): $(LIBKILN).1
	$(Q)ln -sf $(<F) $@

$(KILN): private LIBS = $(CACHE_LIBS)
$(KILN): $$(call tracked,COMMAND_OBJECTS) $(call archives,cache templates arch client)
	$(link)

$(KILND): private LIBS = $(DAEMON_LIBS)
$(KILND): $(BUILD)/obj/daemon/main.o $(ARCHIVES)
	$(link)

# view.c defines open() and its kin, which a fortified <fcntl.h> defines too. Ubuntu's gcc fortifies
# by default, as do the flags with which most distributions build.
$(BUILD)/obj/daemon/worker/view.o: private ALL_CFLAGS += -U_FORTIFY_SOURCE

# The worker exports its own open and stat, so that the compiler it loads calls them.
$(KILN_WORKER): private LIBS = -rdynamic -lelf -lseccomp $(CLIENT_LIBS)
$(KILN_WORKER): $$(call tracked,WORKER_OBJECTS) $(call archives,arch client)
	$(link)
