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

#define POLL_INTERVAL_NS (100 * NS_PER_MS)

void scenario_registry_free(ScenarioRegistry *registry)
{
    array_for_each (entry, &registry->entries) {
        file_cache_free(&(*entry)->cache);
        param_rules_free(&(*entry)->param_rules);
        free(*entry);
    }
    array_free(&registry->entries);
}

// Finding

static const Scenario *find_named(const ScenarioRegistry *registry, const char *name)
{
    array_for_each (entry, &registry->entries)
        if (text_equal((*entry)->scenario.name, name))
            return &(*entry)->scenario;
    return scenario_shipped(name);
}

const Scenario *scenario_registry_at(const ScenarioRegistry *registry, size_t index)
{
    size_t shipped = 0;
    while (scenario_shipped_at(shipped))
        shipped++;
    if (index < shipped)
        return scenario_shipped_at(index);
    index -= shipped;
    return index < registry->entries.count ? &registry->entries.items[index]->scenario : NULL;
}

const Scenario *scenario_registry_find(const ScenarioRegistry *registry, const char *name,
                                       Error *error)
{
    const Scenario *scenario = find_named(registry, name);
    if (scenario)
        return scenario;
    Array(const char *) names = {0};
    for (size_t i = 0; scenario_registry_at(registry, i); i++)
        array_push(&names, scenario_registry_at(registry, i)->name);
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
    return file->verified ? file->verified : file->newest;
}

static Asset *open_verified(void *cache, const AssetRequest *request, Error *error)
{
    const CachedFile *file = file_cache_get(cache, request);
    *error = file->error;
    return asset_for_new_worlds(file);
}

// After its `path`, or after its folder if that says more.
static void name_after_file(Scenario *scenario, const char *folder_path)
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

Scenario scenario_from_file(const char *file, FileCache *cache)
{
    const char *slash = strrchr(file, '/');
    TEXT_FORMAT(cache->folder.text, "%.*s", (int)MAX(slash - file, 1), file);
    Scenario scenario = {.supply = {cache, file_cache_open_newest}};
    TEXT_COPY(scenario.path, slash + 1);
    name_after_file(&scenario, cache->folder.text);
    return scenario;
}

static void choose_name(const ScenarioRegistry *registry, ScenarioEntry *entry)
{
    Scenario *scenario = &entry->scenario;
    name_after_file(scenario, entry->cache.folder.text);
    char stem[NAME_SIZE];
    TEXT_COPY(stem, scenario->name);
    for (int number = 2; find_named(registry, scenario->name); number++)
        TEXT_FORMAT(scenario->name, "%s-%d", stem, number);
}

static ScenarioEntry *entry_for_file(ScenarioRegistry *registry, const char *file, Error *error)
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
    array_for_each (known, &registry->entries)
        if (text_equal((*known)->cache.folder.text, wanted.cache.folder.text) &&
            text_equal((*known)->scenario.path, wanted.scenario.path))
            return *known;
    if (registry->entries.count == OFFERS_MAX) {
        error_set(error, ERROR_FAILED, "the daemon already offers %d files. Restart it",
                  OFFERS_MAX);
        return NULL;
    }
    ScenarioEntry *entry = memory_copy(&wanted, sizeof wanted);
    entry->scenario.supply = (AssetSupply){&entry->cache, open_verified};
    entry->scenario.is_from_folder = true;
    entry->scenario.param_rules = &entry->param_rules;
    choose_name(registry, entry);
    array_push(&registry->entries, entry);
    return entry;
}

// Checks

static void prepare_check(ScenarioEntry *entry, const char *params)
{
    entry->check = (ScenarioCheck){file_cache_copy(&entry->cache)};
    TEXT_COPY(entry->check.name, entry->scenario.name);
    TEXT_COPY(entry->check.path, entry->scenario.path);
    TEXT_COPY(entry->check.params, params);
}

static void reload_saved_scripts(const ScenarioEntry *entry)
{
    array_for_each (file, &entry->check.cache.files) {
        const CachedFile *before = file_cache_find(&entry->cache, &file->request);
        if (before && file->newest && file->newest != before->newest &&
            file->newest->kind == ASSET_SCRIPT)
            match_set_reload_script(entry->registry->admission->matches, &entry->scenario,
                                    file->request.path, file->newest);
    }
}

static bool check_changes_new_worlds(const ScenarioEntry *entry)
{
    array_for_each (file, &entry->check.cache.files) {
        const CachedFile *before = file_cache_find(&entry->cache, &file->request);
        if (before && asset_for_new_worlds(before) != asset_for_new_worlds(file))
            return true;
    }
    return false;
}

// Somebody who asks for the scenario anew gets it as it is on disk, if it builds at all.
static void apply_check(ScenarioEntry *entry, bool was_asked_for)
{
    ScenarioCheck *check = &entry->check;
    bool is_approved =
        check->was_built && (was_asked_for || entry->faults < 0 || check->faults <= entry->faults);
    if (is_approved || entry->faults < 0) {
        param_rules_free(&entry->param_rules);
        entry->param_rules = check->param_rules;
        check->param_rules = (ParamRules){0};
    }
    if (is_approved) {
        file_cache_approve(&check->cache);
        entry->faults = check->faults;
        TEXT_COPY(entry->params, check->params);
    } else if (!was_asked_for && entry->faults >= 0) {
        log_warning("%s. New worlds of %s keep the last files that worked", check->error.message,
                    entry->scenario.name);
    }
    if (entry->registry->admission)
        reload_saved_scripts(entry);
    entry->scenario.revision += check_changes_new_worlds(entry);
    file_cache_merge(&entry->cache, &check->cache);
}

// The check keeps its verdict, its error and its count of faults.
static void check_now(ScenarioEntry *entry, const char *params, bool was_asked_for)
{
    prepare_check(entry, params);
    scenario_check_run(&entry->check);
    apply_check(entry, was_asked_for);
    scenario_check_free(&entry->check);
}

const Scenario *scenario_registry_add_now(ScenarioRegistry *registry, const char *file,
                                          const char *params, bool creates_scripts, Error *error)
{
    ScenarioEntry *entry = entry_for_file(registry, file, error);
    if (!entry)
        return NULL;
    entry->cache.creates_scripts = creates_scripts;
    check_now(entry, params, true);
    *error = entry->check.error;
    if (entry->check.faults > 0)
        log_warning("%s", error->message);
    return entry->check.was_built ? &entry->scenario : NULL;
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
    ScenarioEntry *entry = CONTAINER_OF(work, ScenarioEntry, work);
    ScenarioCheck *check = &entry->check;
    entry->is_being_checked = false;
    entry->registry->builds_running--;
    apply_check(entry, entry->request != NULL);
    if (entry->request && check->was_built)
        answer(entry->request, &entry->scenario, check->params, check->stored_params,
               json_incref(check->warnings));
    else if (entry->request)
        request_fail(entry->request, &check->error);
    scenario_check_free(check);
}

static const char *text_of(const Request *request, const char *key)
{
    const char *text = json_string_value(json_object_get(request->body, key));
    return text ? text : "";
}

// On a thread of libuv's pool, so that no tick waits for a large mesh.
static void start_check(ScenarioEntry *entry)
{
    entry->request = LIST_ITEM(list_pop(&entry->requests), Request, link);
    prepare_check(entry, entry->request ? text_of(entry->request, "params") : entry->params);
    entry->is_being_checked = true;
    entry->registry->builds_running++;
    uv_queue_work(entry->registry->loop, &entry->work, run_check, on_check_over);
}

void scenario_registry_update(ScenarioRegistry *registry, int64_t now_ns)
{
    bool is_due = now_ns >= registry->poll_due_ns && !registry->admission->matches->stopping;
    if (is_due)
        registry->poll_due_ns = now_ns + POLL_INTERVAL_NS;
    array_for_each (slot, &registry->entries) {
        ScenarioEntry *entry = *slot;
        entry->cache.defers_imports = registry->admission->matches->realtime.count > 0;
        if (!entry->is_being_checked && (entry->requests.count > 0 ||
                                         (is_due && file_cache_has_settled_changes(&entry->cache))))
            start_check(entry);
    }
}

// Two polls must see the same files. If earlier ones were missed, it waits for the second.
static bool has_settled_changes(FileCache *cache, bool has_missed_polls)
{
    if (file_cache_has_settled_changes(cache))
        return true;
    if (!has_missed_polls || !file_cache_has_changes(cache))
        return false;
    clock_sleep_ms(POLL_INTERVAL_NS / NS_PER_MS);
    return file_cache_has_settled_changes(cache);
}

void scenario_registry_update_now(ScenarioRegistry *registry)
{
    int64_t late_ns = registry->entries.count > 0 ? clock_now_ns() - registry->poll_due_ns : -1;
    if (late_ns < 0)
        return;
    array_for_each (entry, &registry->entries)
        if (has_settled_changes(&(*entry)->cache, late_ns > POLL_INTERVAL_NS / 2))
            check_now(*entry, (*entry)->params, false);
    registry->poll_due_ns = clock_now_ns() + POLL_INTERVAL_NS;
}

// Test builds

static ScenarioEntry *entry_for_scenario(const ScenarioRegistry *registry, const Scenario *scenario)
{
    array_for_each (entry, &registry->entries)
        if (&(*entry)->scenario == scenario)
            return *entry;
    return NULL;
}

Scenario scenario_registry_copy_scenario(const ScenarioRegistry *registry, const Scenario *scenario,
                                         FileCache *files)
{
    Scenario copy = *scenario;
    const ScenarioEntry *entry = entry_for_scenario(registry, scenario);
    if (entry) {
        *files = file_cache_copy(&entry->cache);
        copy.supply.context = files;
    }
    return copy;
}

typedef struct TestBuildJob {
    uv_work_t work;
    TestBuild *test_build;
    ScenarioEntry *entry;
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
    job->entry->registry->builds_running--;
    file_cache_merge_new_files(&job->entry->cache, &job->cache);
    test_build_delegate_execute(&job->test_build->on_done, job->test_build);
    free(job);
}

void scenario_registry_test_build(ScenarioRegistry *registry, TestBuild *test_build)
{
    TestBuildJob *job = memory_new(1, sizeof *job);
    job->test_build = test_build;
    job->entry = entry_for_scenario(registry, test_build->scenario);
    job->scenario = scenario_registry_copy_scenario(registry, test_build->scenario, &job->cache);
    registry->builds_running++;
    uv_queue_work(registry->loop, &job->work, run_test_build, on_test_build_over);
}

// The `offer` command

// The command that names the file has seen it, but the daemon may run in a sandbox.
static bool check_readable(const ScenarioRegistry *registry, const char *file, Error *error)
{
    if (access(file, R_OK) == 0)
        return true;
    if (!registry->loop)
        return error_input(error, "cannot read %s: %s", file, strerror(errno));
    return error_input(error,
                       "the daemon cannot read %s: %s. As a service it sees neither /home nor "
                       "/tmp, so move the scenario to /srv or /var/lib/simtrace",
                       file, strerror(errno));
}

static const Scenario *resolve_offer(ScenarioRegistry *registry, const char *name, const char *file,
                                     const char *params, EpisodeSetup *setup, Error *error)
{
    if (!user_text_copy(setup->scenario, NAME_SIZE, name, "scenario", error) ||
        !user_text_copy(setup->params, SETTINGS_SIZE, params, "params", error))
        return NULL;
    // With both, the file is for want of a scenario of that name.
    if (file[0] && !find_named(registry, setup->scenario)) {
        const ScenarioEntry *entry =
            check_readable(registry, file, error) ? entry_for_file(registry, file, error) : NULL;
        if (!entry)
            return NULL;
        TEXT_COPY(setup->scenario, entry->scenario.name);
    }
    return admission_find_scenario(registry->admission, setup, error);
}

void scenario_registry_take_request(ScenarioRegistry *registry, Request *request)
{
    EpisodeSetup setup = {0};
    Error error;
    const Scenario *scenario =
        resolve_offer(registry, text_of(request, "scenario"), text_of(request, "file"),
                      text_of(request, "params"), &setup, &error);
    ScenarioEntry *entry = entry_for_scenario(registry, scenario);
    // A folder's parameters are checked by its check, since its files may have changed.
    EpisodeSetup stored = setup;
    if (!scenario ||
        (!entry && !admission_resolve_scenario(registry->admission, &stored, &error))) {
        request_fail(request, &error);
    } else if (!entry) {
        answer(request, scenario, setup.params, stored.params, json_array());
    } else {
        entry->cache.creates_scripts |=
            json_is_true(json_object_get(request->body, "create_scripts"));
        json_object_set_new(request->body, "params", json_string(setup.params));
        list_append(&entry->requests, &request->link);
    }
}

const Scenario *scenario_registry_offer_now(ScenarioRegistry *registry, const char *name,
                                            const char *file, const char *params, Error *error)
{
    EpisodeSetup setup = {0};
    const Scenario *scenario = resolve_offer(registry, name, file, params, &setup, error);
    ScenarioEntry *entry = entry_for_scenario(registry, scenario);
    if (!entry)
        return scenario ? admission_resolve_scenario(registry->admission, &setup, error) : NULL;
    check_now(entry, setup.params, true);
    *error = entry->check.error;
    return entry->check.was_built ? scenario : NULL;
}
