# What the tests of templates and launching need.

PLANS := $(BUILD)/tests/templates/plans

$(PLANS): private LIBS = $(CLIENT_LIBS)
$(PLANS): $(BUILD)/obj/tests/templates/plans.o $$(call archives,templates arch client)
	$(link)

test-programs: $(PLANS)
