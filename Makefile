# make            builds the programs and the library into build/
# make demo       records a bot on each task, replays it exactly and writes a report to open in a browser
# make check      runs the quickest tests, for after each edit
# make test       runs the tests; SANITIZE=1 runs them under AddressSanitizer and UBSan
# make test-data  runs the tests of the Python package's datasets and of its use of Ray
# make check-loaders  has LeRobot and other loaders read the exports; it installs 3 GB
# make check-trainers  runs Stable-Baselines3, TorchRL and others on the environments; it installs 2 GB
# make check-guides  runs the README's and the guides' examples, with the same 2 GB
# make faults     runs the fault suite and the simulation of the server at length
# make test-threads  runs what has threads under ThreadSanitizer
# make fuzz       runs each fuzz target for five minutes
# make lint       runs the formatters' checks, the linters and the type checker
# make bench      measures SimTrace beside ViZDoom
# make install    installs under PREFIX; deploy/install.mk also has uninstall, dist and deb
# make wheel      builds a manylinux wheel of the Python package, as root
#
# Each installs the Debian packages that it lacks. NO_WASM=1 leaves out the browser player and its
# tools. CORE_ONLY=1 installs only what the Python package needs.

VERSION := 0.2.0
PYTHON ?= /usr/bin/python3
CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -g)
# Many tests spend their time waiting for a realtime world.
TEST_JOBS ?= $(shell expr $$(nproc) + 2)
# How far the static analyser follows each function. Its own default, 225000, takes four times as long.
ANALYSER_NODES ?= 25000

ifeq ($(SANITIZE),thread)
BUILD ?= build/threads
CFLAGS := -O0 -g1
SANITIZE_FLAGS := -fsanitize=thread
else ifdef SANITIZE
BUILD ?= build/sanitize
SANITIZE_FLAGS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
                  -fno-omit-frame-pointer
endif
BUILD ?= build

MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all
.PHONY: all core demo check test test-data check-loaders check-trainers check-guides fixtures faults lint format bench baselines cloning clean FORCE

ifneq ($(filter clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
ifneq ($(filter-out clean uninstall dist deb wheel test-clean-machine test-debians,$(or $(MAKECMDGOALS),all)),)
include $(if $(CORE_ONLY),,$(BUILD)/optional-packages.mk) $(BUILD)/config.mk
endif

# Replay depends on these, so they come after the user's CFLAGS. A fused multiply-add rounds
# differently from the two operations that it replaces, and GCC 12's SLP vectoriser fuses even when
# it is told not to contract.
EXACT_FLAGS := -fno-fast-math -ffp-contract=off -fno-tree-slp-vectorize -fno-math-errno
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2 \
            -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SOURCE_FLAGS := -std=c17 -D_GNU_SOURCE -I. -I$(BUILD)/generated $(FEATURE_FLAGS) $(LIBRARY_CFLAGS)
COMPILE := $(CC) $(SOURCE_FLAGS) $(WARNINGS) -fPIC -fvisibility=hidden -pthread $(CPPFLAGS) \
           $(CFLAGS) $(EXACT_FLAGS) $(SANITIZE_FLAGS)
LINK := $(CC) $(CFLAGS) $(EXACT_FLAGS) $(SANITIZE_FLAGS) $(LDFLAGS) -pthread -Wl,--as-needed
LIBS := $(LIBRARY_LIBS) -lm -ldl

objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))
files = $(sort $(shell find $(1) -name '$(2)'))

WINDOW_SOURCES := $(wildcard client/play/window/*.c)
GATEWAY_SOURCES := $(wildcard client/web/gateway/program/*.c)
FETCH_SOURCES := $(wildcard client/pubg/fetch/*.c)
WASM_ONLY_SOURCES := $(call files,client/web/player,*.c)
# These replace functions of the C library, so they go into programs and never into libsimtrace.
OVERRIDES := common/script/sandbox/libc_interpose.c
SOURCES := $(filter-out %/main.c client/programs/% $(WINDOW_SOURCES) $(GATEWAY_SOURCES) $(FETCH_SOURCES) \
                        $(WASM_ONLY_SOURCES) $(OVERRIDES) $(if $(IMPORT_LIBS),,common/importer/%), \
                        $(call files,common proto server client local,*.c))
SQL_HEADERS := $(patsubst %,$(BUILD)/generated/%.h,$(call files,common client,*.sql))
EMBEDDED_KINDS := html css js md lua json txt
EMBEDDED_FILES := $(foreach kind,$(EMBEDDED_KINDS),$(call files,common server client,*.$(kind)))
EMBEDDED_HEADERS := $(patsubst %,$(BUILD)/generated/%.h,$(EMBEDDED_FILES))
GENERATED := $(SQL_HEADERS) $(EMBEDDED_HEADERS) $(BUILD)/generated/build_info.h \
             $(BUILD)/generated/server/scenarios/files.inc
FOLDERS := $(shell grep '^[a-z]' deploy/libraries.txt | tac)
sources_in = $(filter $(wildcard $(1)/*.c),$(SOURCES))
# Highest first, so that the linker cannot resolve a call from a lower folder to a higher one.
ARCHIVES := $(foreach folder,$(FOLDERS),$(if $(call sources_in,$(folder)),$(BUILD)/objects/$(folder).a))
PROGRAM_PARTS := $(call objects,$(OVERRIDES)) $(ARCHIVES)
CORE_PROGRAMS := $(addprefix $(BUILD)/bin/,simtrace simtraced simtrace-capture \
                     $(if $(IMPORT_LIBS),simtrace-import))
PROGRAMS := $(CORE_PROGRAMS) $(addprefix $(BUILD)/bin/, \
                $(if $(FETCH_LIBS),simtrace-fetch) $(if $(WINDOW_LIBS),simtrace-play) \
                $(if $(GATEWAY_LIBS),simtrace-web))
LIBRARY := $(BUILD)/lib/libsimtrace.so
LOCAL_LIBRARY := $(BUILD)/lib/libsimtrace-local.so
DATA_LIBRARY := $(BUILD)/lib/libsimtrace-data.so
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
TEST_SUPPORT := $(call objects,$(wildcard tests/unit/support/*.c))
FAULT_TOOLS := $(BUILD)/tests/faults/logging_client $(BUILD)/tests/faults/bad_disk.so
SECOND_LUA_PROGRAMS := $(addprefix $(BUILD)/tests/second-lua/,simtraced scripted test_lua_versions \
                                     test_sandbox test_sandbox_library)
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

all: core $(PROGRAMS) $(LIBRARY) $(BUILD)/include/simtrace.h

# What the Python package holds.
core: $(CORE_PROGRAMS) $(LOCAL_LIBRARY) $(DATA_LIBRARY)

# Building

# An empty file, included so that make creates it. The build goes on without these packages, and
# configure.sh says what that leaves out.
$(BUILD)/optional-packages.mk: deploy/install-deps.sh
	@deploy/install-deps.sh core
	@deploy/install-deps.sh optional || true
	@$(if $(NO_WASM),,deploy/install-deps.sh web || true)
	@mkdir -p $(@D)
	@touch $@

# It depends on dpkg's database, so that it finds a library that is installed later.
$(BUILD)/config.mk: deploy/install-deps.sh deploy/configure.sh $(wildcard deploy/backport*.sh) \
                    $(if $(MAKE_RESTARTS),,$(wildcard /var/lib/dpkg/status)) \
                    $(if $(CORE_ONLY),,$(BUILD)/optional-packages.mk)
	@deploy/install-deps.sh core
	@mkdir -p $(@D)
	@deploy/configure.sh $(BUILD)/backports > $@.$$$$ && mv $@.$$$$ $@ || { rm -f $@.$$$$; exit 1; }

# Rewrites the target only if its text changes, so that nothing is rebuilt without need.
write_if_changed = mkdir -p $(@D); printf '%s\n' $(1) | cmp -s - $@ || printf '%s\n' $(1) > $@

# `git archive` writes the commit into deploy/revision.
REVISION = $(or $(shell test -e .git && git describe --always --dirty --abbrev=12 --exclude='*' \
                        2>/dev/null),$(shell grep -oE '^[0-9a-f]{12}' deploy/revision),v$(VERSION))

$(BUILD)/generated/build_info.h: FORCE
	@$(call write_if_changed,'#define BUILD_VERSION "$(VERSION)"' '#define BUILD_REVISION "$(REVISION)"')

$(BUILD)/flags: FORCE
	@$(call write_if_changed,'$(COMPILE) $(LINK) $(LIBS)')

$(BUILD)/generated/%.sql.h: %.sql deploy/embed-sql.awk
	@mkdir -p $(@D)
	@awk -f deploy/embed-sql.awk $< > $@

$(EMBEDDED_HEADERS): $(BUILD)/generated/%.h: % deploy/embed-file.sh
	@mkdir -p $(@D)
	@deploy/embed-file.sh $< > $@

$(BUILD)/generated/server/scenarios/files.inc: $(call files,server/scenarios,*.lua) deploy/embed-folder.sh
	@mkdir -p $(@D)
	@deploy/embed-folder.sh server/scenarios $(filter %.lua,$^) > $@

$(BUILD)/objects/%.o: %.c $(BUILD)/flags | $(GENERATED)
	@echo "  CC    $<"
	@mkdir -p $(@D)
	@$(COMPILE) -MMD -MP -c $< -o $@

# A damaged JPEG overflows stb_image's sums, and should give the same pixels everywhere even so.
$(BUILD)/objects/common/asset/stb_formats.o: private COMPILE += -fwrapv
# stb_image_write shifts bits out of a signed buffer.
$(BUILD)/objects/client/dataset/report/jpeg_encoder.o: private COMPILE += -fwrapv

# One static library for each folder. It depends on the folder too, so that it loses a deleted file.
$(foreach folder,$(FOLDERS),$(eval \
    $(BUILD)/objects/$(folder).a: $(folder) $(call objects,$(call sources_in,$(folder)))))

$(ARCHIVES):
	@rm -f $@
	@$(AR) qcs $@ $(filter %.o,$^)

# LIBS comes first, so that the folder of backports is searched before the system's.
define link
	@echo "  LINK  $@"
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) $(1) -o $@
endef

$(BUILD)/bin/simtrace: $(call objects,client/programs/simtrace.c) $(PROGRAM_PARTS)
	$(call link)

$(BUILD)/bin/simtraced: $(call objects,server/daemon/main.c) $(PROGRAM_PARTS)
	$(call link)

$(BUILD)/bin/simtrace-capture: $(call objects,server/capture/main.c) $(ARCHIVES)
	$(call link)

$(BUILD)/bin/simtrace-import: $(call objects,common/importer/main.c) $(filter $(BUILD)/objects/common/%,$(ARCHIVES))
	$(call link,$(IMPORT_LIBS) $(SECCOMP_LIBS))

$(BUILD)/bin/simtrace-fetch: $(call objects,client/programs/simtrace_fetch.c $(FETCH_SOURCES)) $(ARCHIVES)
	$(call link,$(FETCH_LIBS))

$(BUILD)/bin/simtrace-play: $(call objects,client/programs/simtrace_play.c $(WINDOW_SOURCES)) $(ARCHIVES)
	$(call link,$(WINDOW_LIBS))

$(LIBRARY).0: $(call objects,$(wildcard client/lib/*.c client/batch/*.c)) $(ARCHIVES)
	$(call link,-shared -Xlinker -soname=$(@F))

$(LIBRARY): $(LIBRARY).0
	@ln -sf $(<F) $@

# How the Python package plays: libsimtrace, and a server for its own process. Its Lua is a private
# copy, which local/host_process.c explains.
$(LOCAL_LIBRARY): private LIBS := $(patsubst -llua5.4,-l:liblua5.4.a,$(LIBS))
$(LOCAL_LIBRARY): $(call objects,$(wildcard local/*.c client/lib/*.c client/batch/*.c)) $(PROGRAM_PARTS) | local/exports.map
	$(call link,-shared -Xlinker --version-script=local/exports.map \
	    $(foreach name,stdin stdout stderr localeconv,-Xlinker --wrap=$(name)))

# How the Python package reads recordings.
$(DATA_LIBRARY): $(call objects,$(wildcard client/dataset/binding/*.c)) $(ARCHIVES)
	$(call link,-shared)

# A backported SQLite is linked statically into the programs. Python's two libraries share one copy,
# because two copies in a process would release each other's file locks.
ifdef BACKPORTED_SQLITE
SHARED_SQLITE := $(BUILD)/lib/libsqlite3-backport.so
$(LOCAL_LIBRARY) $(DATA_LIBRARY): $(SHARED_SQLITE)
$(LOCAL_LIBRARY) $(DATA_LIBRARY): private LINK += -Wl,-rpath,'$$ORIGIN'

$(SHARED_SQLITE): $(BACKPORTED_SQLITE)
	@mkdir -p $(@D)
	@$(LINK) -shared -Wl,-Bsymbolic,-soname=$(@F),--whole-archive $< -Wl,--no-whole-archive -lm -ldl -o $@
endif

$(BUILD)/include/simtrace.h: client/lib/simtrace.h
	@install -D -m 644 $< $@

$(BUILD)/tests/unit/%: $(BUILD)/objects/tests/unit/%.o $(TEST_SUPPORT) $(PROGRAM_PARTS)
	$(call link,-lcmocka)

$(BUILD)/tests/unit/test_importer_sandbox: private LIBS += $(IMPORT_LIBS) $(SECCOMP_LIBS)

$(BUILD)/tests/golden/%: $(BUILD)/objects/tests/golden/%.o $(PROGRAM_PARTS)
	$(call link)

# Statically, because the shared library of a newer Debian needs a newer C library.
$(SECOND_LUA_PROGRAMS): private LIBS := $(filter-out -llua5.4,$(LIBS))
SECOND_LUA := $(PROGRAM_PARTS) build/second-lua/liblua5.4.a

build/second-lua/liblua5.4.a: build/second-lua/ready
	@cp $(@D)/usr/lib/*/$(@F) $@

$(BUILD)/tests/second-lua/simtraced: $(call objects,server/daemon/main.c) $(SECOND_LUA)
	$(call link)

$(BUILD)/tests/second-lua/scripted: $(call objects,tests/golden/scripted.c) $(SECOND_LUA)
	$(call link)

$(BUILD)/tests/second-lua/test_%: $(BUILD)/objects/tests/unit/test_%.o $(TEST_SUPPORT) $(SECOND_LUA)
	$(call link,-lcmocka)

$(BUILD)/tests/bench/%: $(BUILD)/objects/tests/bench/%.o $(PROGRAM_PARTS)
	$(call link)

$(BUILD)/tests/faults/logging_client: $(BUILD)/objects/tests/faults/logging_client.o $(ARCHIVES)
	$(call link)

$(BUILD)/tests/faults/bad_disk.so: tests/faults/bad_disk.c
	@mkdir -p $(@D)
	@$(CC) -std=c17 -D_GNU_SOURCE -I. $(WARNINGS) -O1 -fPIC -shared $< -o $@

include tests/fuzz/fuzz.mk tests/threads.mk

-include $(patsubst %.o,%.d,$(call objects,$(call files,common proto server client local tests,*.c)))

include client/web/web.mk
include client/web/gateway/gateway.mk
include deploy/install.mk

clean:
	rm -rf build

# Running

demo: all
	@rm -rf $(BUILD)/demo $(BUILD)/demo-report
	@deploy/demo.sh $(BUILD)/bin/simtrace $(BUILD)/demo $(BUILD)/demo-report

# The unit tests, the layers, the pinned hashes, old recordings, and one pass through each main job.
QUICK_TESTS := tests/unit tests/compatibility/test_compatibility.py \
    $(patsubst %,tests/e2e/test_%.py,docs tutorial protocol) \
    tests/python/test_environments.py

check: all $(UNIT_TESTS) build/venv-test/ready
	@deploy/install-deps.sh test
	$(PYTHON) .ci/check_layers.py $(BUILD)/objects
	$(BUILD)/bin/simtraced --self-test
	SIMTRACE_BUILD=$(BUILD) build/venv-test/bin/python -m pytest --numprocesses=$(TEST_JOBS) \
	    $(QUICK_TESTS) $(PYTEST_FLAGS)

test: all build/venv-test/ready build/foreign-lua/ready build/second-lua/ready
	@deploy/install-deps.sh web test
	@$(MAKE) $(UNIT_TESTS) $(FAULT_TOOLS) $(FUZZ_PROGRAMS) $(WEB_GOLDEN) $(BUILD)/tests/golden/scripted \
	    $(SECOND_LUA_PROGRAMS)
	SIMTRACE_BUILD=$(BUILD) SIMTRACE_SANITIZE_FLAGS='$(SANITIZE_FLAGS)' \
	    build/venv-test/bin/python -m pytest --junitxml=$(BUILD)/test-results.xml \
	    --numprocesses=$(TEST_JOBS) --dist=loadfile --max-worker-restart=0 \
	    $(addprefix --ignore=tests/,python/data loaders trainers guides) $(PYTEST_FLAGS)

faults: all build/venv-test/ready
	@deploy/install-deps.sh test
	@$(MAKE) $(FAULT_TOOLS) $(BUILD)/tests/unit/test_simulation
	cd $(BUILD) && SIMTRACE_SEEDS=$${SIMTRACE_SEEDS:-0-1999} tests/unit/test_simulation
	SIMTRACE_BUILD=$(BUILD) SIMTRACE_FAULTS=long build/venv-test/bin/python -m pytest tests/faults \
	    --numprocesses=$(TEST_JOBS) $(PYTEST_FLAGS)

# What this version writes, for later ones to open.
fixtures: all build/venv-test/ready
	SIMTRACE_BUILD=$(BUILD) PYTHONPATH=tests/e2e build/venv-test/bin/python \
	    tests/compatibility/make_fixtures.py $(FIXTURE_FLAGS)

# Minari needs a newer NumPy than Debian's, which the other tests use.
test-data: all build/venv-data/ready
	SIMTRACE_BUILD=$(BUILD) build/venv-data/bin/python -m pytest tests/python/data \
	    --junitxml=build/venv-data/test-results.xml $(PYTEST_FLAGS)

check-loaders: all build/loaders/ready
	SIMTRACE_BUILD=$(BUILD) HF_HUB_OFFLINE=1 HF_HOME=build/loaders/cache build/loaders/bin/python \
	    -m pytest tests/loaders $(PYTEST_FLAGS)

check-trainers: all build/trainers/ready
	SIMTRACE_BUILD=$(BUILD) build/trainers/bin/python -m pytest tests/trainers $(PYTEST_FLAGS)

check-guides: all build/trainers/ready
	@deploy/install-deps.sh test
	SIMTRACE_BUILD=$(BUILD) build/trainers/bin/python -m pytest tests/guides $(PYTEST_FLAGS)

# LeRobot needs a newer Python than Debian's, and PyPI's PyTorch would bring 4 GB of CUDA.
build/loaders/ready: CONDA_PACKAGES := 'torchvision 0.25.* cpu*' 'torchcodec 0.10.* cpu*'
build/loaders/ready build/trainers/ready: build/%/ready: deploy/requirements-%.txt | build/venv-conda/ready
	@deploy/install-deps.sh data
	rm -rf $(@D)
	build/venv-conda/bin/python deploy/create_conda_environment.py $(abspath $(@D)) 'python 3.12.*' pip \
	    'pytorch 2.10.* cpu*' $(CONDA_PACKAGES)
	$(@D)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

build/foreign-lua/ready: deploy/fetch-foreign-lua.sh
	@$< $(@D) processor
	@touch $@

build/second-lua/ready: deploy/fetch-foreign-lua.sh
	@$< $(@D) version
	@touch $@

# A virtual environment, with the packages of the requirements file. The tests' one also sees Debian's.
build/venv-test/ready: VENV_FLAGS := --system-site-packages
define virtual_environment
	$(PYTHON) -m venv --clear $(VENV_FLAGS) $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@
endef

build/venv-%/ready: deploy/requirements-%.txt
	@deploy/install-deps.sh $*
	$(virtual_environment)

bench: all $(BENCHMARKS) build/venv-bench/ready
	build/venv-bench/bin/python tests/bench/run.py --build $(BUILD) $(BENCH_FLAGS)

baselines: all build/venv-test/ready
	SIMTRACE_BUILD=$(BUILD) PYTHONPATH=client/python build/venv-test/bin/python \
	    tests/bench/baselines.py $(BASELINE_FLAGS)

CLONED_TASKS ?= forage keys
cloning: all build/venv-cloning/ready
	for task in $(CLONED_TASKS); do \
	    SIMTRACE_BUILD=$(BUILD) PYTHONPATH=client/python build/venv-cloning/bin/python \
	        docs/examples/clone.py $$task $(CLONING_FLAGS) || exit; \
	done

# Checking

C_FILES = $(call files,common proto server client local tests docs,*.[ch])
TIDY_STAMPS = $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES)) $(SQL_HEADERS) | $(GENERATED)
	@echo "  TIDY  $<"
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) -Iclient/lib $(WARNINGS) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES)
	@touch $@

lint: all build/venv-lint/ready
	@deploy/install-deps.sh lint
	@clang-format --dry-run --Werror $(C_FILES)
	.ci/check-includes
	$(PYTHON) .ci/check_layers.py $(BUILD)/objects
	shellcheck .ci/run .ci/check-includes deploy/*.sh deploy/*/*.sh deploy/completion/*.bash
	build/venv-lint/bin/ruff format --check
	build/venv-lint/bin/ruff check
	build/venv-lint/bin/mypy
	@$(MAKE) --keep-going $(TIDY_STAMPS)

format: build/venv-lint/ready
	@clang-format -i $(C_FILES)
	build/venv-lint/bin/ruff format
