# Runs clang-tidy on each of FILES that has changed, or whose headers have, since it last passed.
# BUILD is a Meson build folder.
stamps := $(FILES:%=$(BUILD)/tidy/%.ok)

.PHONY: all
all: $(stamps)

$(BUILD)/tidy/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	@echo "clang-tidy $<"
	@clang-tidy --quiet -p $(BUILD) $< >$@.log 2>&1 || { cat $@.log; exit 1; }
	@$(CC) -MM -MG -MP -MT $@ -MF $@.d -Iinclude -Isrc -Itests $<
	@touch $@

-include $(stamps:=.d)
