# make test-threads: what has threads, under ThreadSanitizer. It builds only what those tests run.

THREAD_PROGRAMS := $(addprefix $(BUILD)/bin/,simtrace simtraced simtrace-capture) \
                   $(addprefix $(BUILD)/tests/unit/,test_parallel test_batch_render)

.PHONY: test-threads

ifeq ($(SANITIZE),thread)
# Without optimisation these would take longer to run than they save in compiling.
$(addprefix $(BUILD)/objects/common/,render/%.o image/%.o base/hash%.o): private COMPILE += -O1

test-threads: $(THREAD_PROGRAMS) build/venv-test/ready
	@deploy/install-deps.sh test
	SIMTRACE_BUILD=$(BUILD) SIMTRACE_SANITIZE_FLAGS='$(SANITIZE_FLAGS)' \
	    build/venv-test/bin/python -m pytest --junitxml=$(BUILD)/test-results.xml \
	    tests/e2e/check_threads.py $(PYTEST_FLAGS)
else
test-threads:
	@$(MAKE) SANITIZE=thread test-threads
endif
