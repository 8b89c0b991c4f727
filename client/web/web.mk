# The browser player: the game, libsimtrace and the renderer, compiled to WebAssembly.
# It is left out where the tools are missing. NO_WASM=1 neither installs nor uses them.

# Debian 11's default clang has no runtime library for WebAssembly.
WASM_CC ?= $(if $(shell grep -s CODENAME=bullseye /etc/os-release),clang-16,clang)
HAS_WASM_TOOLS := $(if $(NO_WASM)$(CORE_ONLY),,$(shell echo 'int main(void) { return 0; }' | \
    $(WASM_CC) --target=wasm32-wasi -include stdio.h -x c - -o - >/dev/null 2>&1 && echo yes))

# The sanitizers do not reach it, so their build shares the usual one.
WEB_BUILD := $(if $(SANITIZE),build,$(BUILD))/web
WEB_PLAYER := $(if $(HAS_WASM_TOOLS),$(WEB_BUILD)/player.wasm)
WEB_GOLDEN := $(WEB_BUILD)/golden.wasm

WASM_WORLD_SOURCES := \
    $(patsubst %,common/base/%.c,array delegate error hash map maths memory cpu_features spelling text) \
    $(filter-out common/image/png_% common/model/episode_spec.c common/model/camera_rig_parser.c,\
        $(wildcard $(patsubst %,common/%/*.c,model scene physics sim image render)))
WASM_PLAYER_SOURCES := $(WASM_WORLD_SOURCES) \
    $(patsubst %,common/%.c,base/clock nav/movers asset/cooked asset/cooked_rig asset/instances asset/asset_cache) \
    $(wildcard common/codec/*.c) $(patsubst %,proto/wire/%.c,envelope send_buffer) \
    $(patsubst %,proto/messages/%.c,messages mover_history recording_options script_event_format state_messages study_messages task_messages) \
    $(filter-out $(patsubst %,client/lib/%.c,batch% client_crypto collision_query connect transport_enet), \
                 $(wildcard client/lib/*.c)) \
    $(wildcard client/play/*.c) \
    $(WASM_ONLY_SOURCES)

# The last folder is for libraries that are only headers: xxHash and msgpack-c.
WASM_SOURCE_FLAGS := --target=wasm32-wasi -msimd128 -mbulk-memory -mnontrapping-fptoint -msign-ext \
    -std=c17 -D_GNU_SOURCE -I. -Iclient/web/player/wasi -idirafter /usr/include
WASM_COMPILE := $(WASM_CC) $(WASM_SOURCE_FLAGS) $(WARNINGS) -O2 -ftls-model=local-exec $(EXACT_FLAGS)
# With the stack first, an overflow traps before it overwrites anything.
WASM_LINK := $(WASM_CC) --target=wasm32-wasi -Wl,--strip-debug,--stack-first,-z,stack-size=1048576

wasm_objects = $(patsubst %.c,$(WEB_BUILD)/objects/%.o,$(1))

all: $(or $(WEB_PLAYER),$(if $(NO_WASM)$(CORE_ONLY),,no-player))

.PHONY: no-player
no-player:
	@echo "Note: the browser player is left out, because $(WASM_CC) cannot build WebAssembly with wasi-libc here." >&2

$(WEB_BUILD)/flags: FORCE
	@$(call write_if_changed,'$(WASM_COMPILE) $(WASM_LINK)')

$(WEB_BUILD)/objects/%.o: %.c $(WEB_BUILD)/flags | $(BUILD)/generated/build_info.h
	@echo "  WASM  $<"
	@mkdir -p $(@D)
	@$(WASM_COMPILE) -I$(BUILD)/generated -MMD -MP -c $< -o $@

$(WEB_BUILD)/player.wasm: $(call wasm_objects,$(WASM_PLAYER_SOURCES))
	@echo "  LINK  $@"
	@$(WASM_LINK) -mexec-model=reactor $^ -o $@

$(WEB_GOLDEN): $(call wasm_objects,tests/golden/golden.c server/golden/worlds.c $(WASM_WORLD_SOURCES))
	@echo "  LINK  $@"
	@$(WASM_LINK) $^ -o $@

$(BUILD)/tidy/client/web/player/%.ok: private SOURCE_FLAGS := $(WASM_SOURCE_FLAGS)

-include $(wildcard $(patsubst %.o,%.d,$(call wasm_objects,$(WASM_PLAYER_SOURCES) server/golden/worlds.c)))
