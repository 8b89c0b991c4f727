# The fuzz targets (docs/development.md). `make test` links each with a plain driver, which runs
# saved cases. `make fuzz` links it with libFuzzer, in a build of its own.

FUZZ_NAMES := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_TARGETS ?= $(FUZZ_NAMES)
FUZZ_SECONDS ?= 300
FUZZ_PROGRAMS := $(addprefix $(BUILD)/tests/fuzz/,$(FUZZ_TARGETS))
FUZZ_MAINS := tests/fuzz/support/driver.c tests/fuzz/support/mutator.c
FUZZ_SUPPORT := $(call objects,$(filter-out $(FUZZ_MAINS),$(wildcard tests/fuzz/support/*.c)))
FUZZ_MAIN := $(call objects,tests/fuzz/support/$(if $(FUZZING),mutator,driver).c)

.PHONY: fuzz fuzzers

$(BUILD)/tests/fuzz/%: $(BUILD)/objects/tests/fuzz/%.o $(FUZZ_MAIN) $(FUZZ_SUPPORT) \
                       $(TEST_SUPPORT) $(PROGRAM_PARTS)
	$(call link,-lcmocka $(if $(FUZZING),-fsanitize=fuzzer))

# What parses nothing is checked by the sanitizers, but does not steer the search.
ifdef FUZZING
$(BUILD)/objects/%.o: private COMPILE += $(if $(filter common/render/% common/image/% common/script/% \
    common/sim/% common/base/hash% tests/%,$<),,-fsanitize=fuzzer-no-link)
endif

fuzzers:
	@$(MAKE) -j$(shell nproc) SANITIZE=1 FUZZING=1 CC=clang BUILD=build/fuzz CFLAGS='-O1 -g1' \
	    $(addprefix build/fuzz/tests/fuzz/,$(FUZZ_TARGETS))

fuzz: all build/venv-test/ready
	@deploy/install-deps.sh test fuzz
	@$(MAKE) fuzzers
	PYTHONPATH=tests/e2e SIMTRACE_BUILD=$(BUILD) build/venv-test/bin/python tests/fuzz/run.py \
	    --seconds $(FUZZ_SECONDS) $(FUZZ_FLAGS) $(FUZZ_TARGETS)
