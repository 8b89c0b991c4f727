#include "server/scenario/scenario_registry.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "proto/messages/params.h"
#include "proto/messages/recording_options.h"
#include "server/core/world_runner.h"
#include "server/scenario/shipped_scenarios.h"

#define LOOK_INTERVAL_NS (100 * NS_PER_MS)

void scenario_registry_free(ScenarioRegistry *registry)
{
    array_for_each (offer, &registry->offers) {
        file_cache_free(&(*offer)->cache);
        param_rules_free(&(*offer)->param_rules);
        free(*offer);
    }
    array_free(&registry->offers);
}

// Finding

static const Scenario *find_named(const ScenarioRegistry *registry, const char *name)
{
    array_for_each (offer, &registry->offers)
        if (text_equal((*offer)->scenario.name, name))
            return &(*offer)->scenario;
    return scenario_shipped(name);
}

const Scenario *scenario_registry_find(const ScenarioRegistry *registry, const char *name,
                                       Error *error)
{
    const Scenario *scenario = find_named(registry, name);
    if (scenario)
        return scenario;
    Array(const char *) names = {0};
    for (size_t i = 0; scenario_shipped_at(i); i++)
        array_push(&names, scenario_shipped_at(i)->name);
    array_for_each (offer, &registry->offers)
        array_push(&names, (*offer)->scenario.name);
    array_push(&names, NULL);
    char choices[160];
    text_alternatives(choices, sizeof choices, names.items);
    array_free(&names);
    error_set(error, ERROR_INPUT,
              "there is no scenario '%s'. Use %s. Or start one with: simtrace scenario new DIR",
              name, choices);
    return NULL;
}

static Asset *asset_for_new_worlds(const CachedFile *file)
{
    return file->proven ? file->proven : file->newest;
}

static Asset *open_proven(void *cache, const AssetRequest *request, Error *error)
{
    const CachedFile *file = file_cache_get(cache, request);
    *error = file->error;
    return asset_for_new_worlds(file);
}

void scenario_registry_name_after_file(Scenario *scenario, const char *folder_path)
{
    bool is_generic =
        text_equal(scenario->path, "scenario.lua") || text_equal(scenario->path, "main.lua");
    const char *folder = strrchr(folder_path, '/');
    const char *source = is_generic && folder ? folder + 1 : scenario->path;
    char stem[NAME_SIZE - 4];
    TEXT_FORMAT(stem, "%.*s", (int)strcspn(source + 1, ".") + 1, source);
    text_make_printable(stem);
    TEXT_COPY(scenario->name, stem);
}

static void choose_name(const ScenarioRegistry *registry, ScenarioEntry *offer)
{
    Scenario *scenario = &offer->scenario;
    scenario_registry_name_after_file(scenario, offer->cache.folder.text);
    char stem[NAME_SIZE];
    TEXT_COPY(stem, scenario->name);
    for (int number = 2; find_named(registry, scenario->name); number++)
        TEXT_FORMAT(scenario->name, "%s-%d", stem, number);
}

static ScenarioEntry *offer_of_file(ScenarioRegistry *registry, const char *file, Error *error)
{
    ScenarioEntry wanted = {.registry = registry, .faults = -1};
    const char *slash = strrchr(file, '/');
    if (file[0] != '/' || !slash[1] ||
        !user_text_copy(wanted.scenario.path, ASSET_PATH_SIZE, slash + 1, "a file's name", error)) {
        error_set(error, ERROR_INPUT,
                  "a scenario needs an absolute path, and a short name in UTF-8");
        return NULL;
    }
    TEXT_FORMAT(wanted.cache.folder.text, "%.*s", (int)MAX(slash - file, 1), file);
    array_for_each (known, &registry->offers)
        if (text_equal((*known)->cache.folder.text, wanted.cache.folder.text) &&
            text_equal((*known)->scenario.path, wanted.scenario.path))
            return *known;
    if (registry->offers.count == OFFERS_MAX) {
        error_set(error, ERROR_FAILED, "the daemon already offers %d files. Restart it",
                  OFFERS_MAX);
        return NULL;
    }
    ScenarioEntry *offer = memory_copy(&wanted, sizeof wanted);
    offer->scenario.supply = (AssetSupply){&offer->cache, open_proven};
    offer->scenario.is_from_folder = true;
    offer->scenario.param_rules = &offer->param_rules;
    choose_name(registry, offer);
    array_push(&registry->offers, offer);
    return offer;
}

// Trials

static void prepare_check(ScenarioEntry *offer, const char *params)
{
    offer->check = (ScenarioCheck){file_cache_copy(&offer->cache)};
    TEXT_COPY(offer->check.name, offer->scenario.name);
    TEXT_COPY(offer->check.path, offer->scenario.path);
    TEXT_COPY(offer->check.params, params);
}

static void reload_saved_scripts(const ScenarioEntry *offer)
{
    array_for_each (file, &offer->check.cache.files) {
        const CachedFile *before = file_cache_find(&offer->cache, &file->request);
        if (before && file->newest && file->newest != before->newest &&
            file->newest->kind == ASSET_SCRIPT)
            match_set_reload_script(offer->registry->admission->matches, &offer->scenario,
                                    file->request.path, file->newest);
    }
}

static bool trial_changes_new_worlds(const ScenarioEntry *offer)
{
    array_for_each (file, &offer->check.cache.files) {
        const CachedFile *before = file_cache_find(&offer->cache, &file->request);
        if (before && asset_for_new_worlds(before) != asset_for_new_worlds(file))
            return true;
    }
    return false;
}

// Somebody who asks for the scenario anew gets it as it is on disk, if it builds at all.
static void conclude_check(ScenarioEntry *offer, bool was_asked_for)
{
    ScenarioCheck *check = &offer->check;
    bool is_approved =
        check->was_built && (was_asked_for || offer->faults < 0 || check->faults <= offer->faults);
    if (is_approved || offer->faults < 0) {
        param_rules_free(&offer->param_rules);
        offer->param_rules = check->param_rules;
        check->param_rules = (ParamRules){0};
    }
    if (is_approved) {
        file_cache_approve(&check->cache);
        offer->faults = check->faults;
        TEXT_COPY(offer->params, check->params);
    } else if (!was_asked_for && offer->faults >= 0) {
        log_warning("%s. New worlds of %s keep the last files that worked", check->error.message,
                    offer->scenario.name);
    }
    if (offer->registry->admission)
        reload_saved_scripts(offer);
    offer->scenario.revision += trial_changes_new_worlds(offer);
    file_cache_merge(&offer->cache, &check->cache);
}

const Scenario *scenario_registry_add_now(ScenarioRegistry *registry, const char *file,
                                          const char *params, bool creates_scripts, Error *error)
{
    ScenarioEntry *offer = offer_of_file(registry, file, error);
    if (!offer)
        return NULL;
    offer->cache.creates_scripts = creates_scripts;
    prepare_check(offer, params);
    scenario_check_run(&offer->check);
    conclude_check(offer, true);
    *error = offer->check.error;
    if (offer->check.faults > 0)
        log_warning("%s", error->message);
    scenario_check_free(&offer->check);
    return offer->check.was_built ? &offer->scenario : NULL;
}

static void run_check(uv_work_t *work)
{
    scenario_check_run(&CONTAINER_OF(work, ScenarioEntry, work)->check);
}

// A client joins with `params`, so that its later worlds follow a default that has been edited.
static void answer(Request *request, const Scenario *scenario, const char *params,
                   const char *stored_params, json_t *warnings)
{
    request_reply(request, json_pack("{ss ss ss so}", "scenario", scenario->name, "params", params,
                                     "stored_params", stored_params, "warnings", warnings));
}

static void on_check_over(uv_work_t *work, int status)
{
    (void)status;
    ScenarioEntry *offer = CONTAINER_OF(work, ScenarioEntry, work);
    ScenarioCheck *check = &offer->check;
    offer->is_being_checked = false;
    offer->registry->trials_running--;
    conclude_check(offer, offer->request != NULL);
    if (offer->request && check->was_built)
        answer(offer->request, &offer->scenario, check->params, check->stored_params,
               json_incref(check->warnings));
    else if (offer->request)
        request_fail(offer->request, &check->error);
    scenario_check_free(check);
}

static const char *text_of(const Request *request, const char *key)
{
    const char *text = json_string_value(json_object_get(request->body, key));
    return text ? text : "";
}

// On a thread of libuv's pool, so that no tick waits for a large mesh.
static void start_check(ScenarioEntry *offer)
{
    offer->request = LIST_ITEM(list_pop(&offer->requests), Request, link);
    prepare_check(offer, offer->request ? text_of(offer->request, "params") : offer->params);
    offer->is_being_checked = true;
    offer->registry->trials_running++;
    uv_queue_work(offer->registry->loop, &offer->work, run_check, on_check_over);
}

void scenario_registry_update(ScenarioRegistry *registry, int64_t now_ns)
{
    bool is_due = now_ns >= registry->look_due_ns && !registry->admission->matches->stopping;
    if (is_due)
        registry->look_due_ns = now_ns + LOOK_INTERVAL_NS;
    array_for_each (slot, &registry->offers) {
        ScenarioEntry *offer = *slot;
        if (!offer->is_being_checked && (offer->requests.count > 0 ||
                                         (is_due && file_cache_has_settled_changes(&offer->cache))))
            start_check(offer);
    }
}

// Rehearsals

static ScenarioEntry *offer_of_scenario(const ScenarioRegistry *registry, const Scenario *scenario)
{
    array_for_each (offer, &registry->offers)
        if (&(*offer)->scenario == scenario)
            return *offer;
    return NULL;
}

Scenario shelf_copy_scenario(const ScenarioRegistry *registry, const Scenario *scenario,
                             FileCache *files)
{
    Scenario copy = *scenario;
    const ScenarioEntry *offer = offer_of_scenario(registry, scenario);
    if (offer) {
        *files = file_cache_copy(&offer->cache);
        copy.supply.context = files;
    }
    return copy;
}

typedef struct TestBuildJob {
    uv_work_t work;
    TestBuild *test_build;
    ScenarioEntry *offer;
    Scenario scenario; // a copy
    FileCache cache;   // of its files
} TestBuildJob;

static void run_test_build(uv_work_t *work)
{
    TestBuildJob *job = CONTAINER_OF(work, TestBuildJob, work);
    TestBuild *test_build = job->test_build;
    WorldDef world_def = {&job->scenario, .seed = test_build->seed, .params = test_build->params};
    WorldRunner world_runner;
    test_build->was_built = world_runner_build(&world_runner, &world_def, &test_build->error);
    text_make_printable(test_build->error.message);
    world_runner_free(&world_runner);
}

static void on_test_build_over(uv_work_t *work, int status)
{
    (void)status;
    TestBuildJob *job = CONTAINER_OF(work, TestBuildJob, work);
    job->offer->registry->trials_running--;
    file_cache_merge_new_files(&job->offer->cache, &job->cache);
    test_build_delegate_execute(&job->test_build->on_done, job->test_build);
    free(job);
}

void scenario_registry_test_build(ScenarioRegistry *registry, TestBuild *test_build)
{
    TestBuildJob *job = memory_new(1, sizeof *job);
    job->test_build = test_build;
    job->offer = offer_of_scenario(registry, test_build->scenario);
    job->scenario = shelf_copy_scenario(registry, test_build->scenario, &job->cache);
    registry->trials_running++;
    uv_queue_work(registry->loop, &job->work, run_test_build, on_test_build_over);
}

// The `offer` command

// The command that names the file has seen it, but the daemon may run in a sandbox.
static bool is_in_sight(const char *file, Error *error)
{
    return access(file, R_OK) == 0 ||
           error_input(error,
                       "the daemon cannot read %s: %s. As a service it sees neither /home nor "
                       "/tmp, so move the scenario to /srv or /var/lib/simtrace",
                       file, strerror(errno));
}

static const Scenario *settle_request(ScenarioRegistry *registry, const Request *request,
                                      EpisodeSetup *setup, Error *error)
{
    if (!user_text_copy(setup->scenario, NAME_SIZE, text_of(request, "scenario"), "scenario",
                        error) ||
        !user_text_copy(setup->params, SETTINGS_SIZE, text_of(request, "params"), "params", error))
        return NULL;
    // With both, the file is for want of a scenario of that name.
    if (text_of(request, "file")[0] && !find_named(registry, setup->scenario)) {
        const char *file = text_of(request, "file");
        const ScenarioEntry *offer =
            is_in_sight(file, error) ? offer_of_file(registry, file, error) : NULL;
        if (!offer)
            return NULL;
        TEXT_COPY(setup->scenario, offer->scenario.name);
    }
    return admission_find_scenario(registry->admission, setup, error);
}

void scenario_registry_take_request(ScenarioRegistry *registry, Request *request)
{
    EpisodeSetup setup = {0};
    Error error;
    const Scenario *scenario = settle_request(registry, request, &setup, &error);
    ScenarioEntry *offer = offer_of_scenario(registry, scenario);
    // A folder's parameters are checked by its trial, since its files may have changed.
    EpisodeSetup stored = setup;
    if (!scenario ||
        (!offer && !admission_resolve_scenario(registry->admission, &stored, &error))) {
        request_fail(request, &error);
    } else if (!offer) {
        answer(request, scenario, setup.params, stored.params, json_array());
    } else {
        offer->cache.creates_scripts |=
            json_is_true(json_object_get(request->body, "create_scripts"));
        json_object_set_new(request->body, "params", json_string(setup.params));
        list_append(&offer->requests, &request->link);
    }
}
