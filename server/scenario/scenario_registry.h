// The scenarios that the daemon offers: the shipped ones, and folders of its user's. It polls the
// folders' files for hot reload. A saved script goes to the running worlds whatever it holds, while
// new worlds get a change only once a ScenarioCheck has shown that it builds. So a typo stops no
// recording.
#pragma once

#include <uv.h>

#include "server/core/admission.h"
#include "server/net/control_socket.h"
#include "server/scenario/scenario_check.h"

#define OFFERS_MAX 256

typedef struct ScenarioRegistry ScenarioRegistry;

typedef struct ScenarioEntry {
    Scenario scenario;
    ScenarioRegistry *registry;
    FileCache cache;
    char params[SETTINGS_SIZE]; // for its checks: those that it was last offered with
    ParamRules param_rules;     // of the files that new worlds get
    int faults;                 // in the verified version; -1 until there is one

    List requests;    // `offer` commands that wait for a check
    Request *request; // that the running check is for, if any
    bool is_being_checked;
    uv_work_t work;
    ScenarioCheck check;
} ScenarioEntry;

// A zeroed one has the shipped scenarios.
struct ScenarioRegistry {
    uv_loop_t *loop;            // NULL if only the functions that end in `_now` are used
    const Admission *admission; // once there is a server
    Array(ScenarioEntry *) entries;
    int64_t poll_due_ns;
    size_t builds_running; // checks and test builds
};

void scenario_registry_free(ScenarioRegistry *registry);

// The shipped ones come first. Returns NULL past the last.
const Scenario *scenario_registry_at(const ScenarioRegistry *registry, size_t index);

// The error lists those that are on offer.
const Scenario *scenario_registry_find(const ScenarioRegistry *registry, const char *name,
                                       Error *error);

// A scenario outside any registry, from a Lua file's absolute path. It reads its files through the
// cache, which must be zeroed and outlive it.
Scenario scenario_from_file(const char *file, FileCache *cache);

// Offers a Lua file, given by its absolute path, and waits for its check. For before the loop runs.
const Scenario *scenario_registry_add_now(ScenarioRegistry *registry, const char *file,
                                          const char *params, bool creates_scripts, Error *error);

// Answers an `offer` command, once any check is over.
void scenario_registry_take_request(ScenarioRegistry *registry, Request *request);

// A copy that another thread can build from. If the scenario is from a folder, the copy reads
// `files`, which this fills and the caller frees.
Scenario scenario_registry_copy_scenario(const ScenarioRegistry *registry, const Scenario *scenario,
                                         FileCache *files);

// Builds the world on another thread, from the files that a join would get.
void scenario_registry_test_build(ScenarioRegistry *registry, TestBuild *test_build);

// Looks for changed files now and then. Call it on every turn of the loop.
void scenario_registry_update(ScenarioRegistry *registry, int64_t now_ns);

// For a server without a loop or realtime worlds, these two check on the calling thread.

// As the `offer` command, which takes the name of a scenario or else a file. Either may be "".
const Scenario *scenario_registry_offer_now(ScenarioRegistry *registry, const char *name,
                                            const char *file, const char *params, Error *error);

// As scenario_registry_update. After a pause it catches up with what was saved meanwhile.
void scenario_registry_update_now(ScenarioRegistry *registry);
