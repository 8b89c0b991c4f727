#include "server/daemon/shelf.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "proto/params.h"
#include "proto/recording_options.h"
#include "server/daemon/core/director.h"

#define LOOK_INTERVAL_NS (100 * NS_PER_MS)

void shelf_free(Shelf *shelf)
{
    array_for_each (offer, &shelf->offers) {
        cupboard_free(&(*offer)->cupboard);
        param_rules_free(&(*offer)->param_rules);
        free(*offer);
    }
    array_free(&shelf->offers);
}

// Finding

static const Scenario *find_named(const Shelf *shelf, const char *name)
{
    array_for_each (offer, &shelf->offers)
        if (text_equal((*offer)->scenario.name, name))
            return &(*offer)->scenario;
    return scenario_shipped(name);
}

const Scenario *shelf_find(const Shelf *shelf, const char *name, Error *error)
{
    const Scenario *scenario = find_named(shelf, name);
    if (scenario)
        return scenario;
    Array(const char *) names = {0};
    for (size_t i = 0; scenario_shipped_at(i); i++)
        array_push(&names, scenario_shipped_at(i)->name);
    array_for_each (offer, &shelf->offers)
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

static Asset *asset_for_new_worlds(const CupboardFile *file)
{
    return file->proven ? file->proven : file->newest;
}

static Asset *open_proven(void *cupboard, const AssetRequest *request, Error *error)
{
    const CupboardFile *file = cupboard_get(cupboard, request);
    *error = file->error;
    return asset_for_new_worlds(file);
}

void shelf_name_after_file(Scenario *scenario, const char *folder_path)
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

static void choose_name(const Shelf *shelf, Offer *offer)
{
    Scenario *scenario = &offer->scenario;
    shelf_name_after_file(scenario, offer->cupboard.folder.text);
    char stem[NAME_SIZE];
    TEXT_COPY(stem, scenario->name);
    for (int number = 2; find_named(shelf, scenario->name); number++)
        TEXT_FORMAT(scenario->name, "%s-%d", stem, number);
}

static Offer *offer_of_file(Shelf *shelf, const char *file, Error *error)
{
    Offer wanted = {.shelf = shelf, .faults = -1};
    const char *slash = strrchr(file, '/');
    if (file[0] != '/' || !slash[1] ||
        !user_text_copy(wanted.scenario.path, ASSET_PATH_SIZE, slash + 1, "a file's name", error)) {
        error_set(error, ERROR_INPUT,
                  "a scenario needs an absolute path, and a short name in UTF-8");
        return NULL;
    }
    TEXT_FORMAT(wanted.cupboard.folder.text, "%.*s", (int)MAX(slash - file, 1), file);
    array_for_each (known, &shelf->offers)
        if (text_equal((*known)->cupboard.folder.text, wanted.cupboard.folder.text) &&
            text_equal((*known)->scenario.path, wanted.scenario.path))
            return *known;
    if (shelf->offers.count == OFFERS_MAX) {
        error_set(error, ERROR_FAILED, "the daemon already offers %d files. Restart it",
                  OFFERS_MAX);
        return NULL;
    }
    Offer *offer = memory_copy(&wanted, sizeof wanted);
    offer->scenario.supply = (AssetSupply){&offer->cupboard, open_proven};
    offer->scenario.is_from_folder = true;
    offer->scenario.param_rules = &offer->param_rules;
    choose_name(shelf, offer);
    array_push(&shelf->offers, offer);
    return offer;
}

// Trials

static void prepare_trial(Offer *offer, const char *params)
{
    offer->trial = (Trial){cupboard_copy(&offer->cupboard)};
    TEXT_COPY(offer->trial.name, offer->scenario.name);
    TEXT_COPY(offer->trial.path, offer->scenario.path);
    TEXT_COPY(offer->trial.params, params);
}

static void reload_saved_scripts(const Offer *offer)
{
    array_for_each (file, &offer->trial.cupboard.files) {
        const CupboardFile *before = cupboard_find(&offer->cupboard, &file->request);
        if (before && file->newest && file->newest != before->newest &&
            file->newest->kind == ASSET_SCRIPT)
            server_reload_script(offer->shelf->server, &offer->scenario, file->request.path,
                                 file->newest);
    }
}

static bool trial_changes_new_worlds(const Offer *offer)
{
    array_for_each (file, &offer->trial.cupboard.files) {
        const CupboardFile *before = cupboard_find(&offer->cupboard, &file->request);
        if (before && asset_for_new_worlds(before) != asset_for_new_worlds(file))
            return true;
    }
    return false;
}

// Somebody who asks for the scenario anew gets it as it is on disk, if it builds at all.
static void conclude_trial(Offer *offer, bool was_asked_for)
{
    Trial *trial = &offer->trial;
    bool is_approved =
        trial->was_built && (was_asked_for || offer->faults < 0 || trial->faults <= offer->faults);
    if (is_approved || offer->faults < 0) {
        param_rules_free(&offer->param_rules);
        offer->param_rules = trial->param_rules;
        trial->param_rules = (ParamRules){0};
    }
    if (is_approved) {
        cupboard_approve(&trial->cupboard);
        offer->faults = trial->faults;
        TEXT_COPY(offer->params, trial->params);
    } else if (!was_asked_for && offer->faults >= 0) {
        log_warning("%s. New worlds of %s keep the last files that worked", trial->error.message,
                    offer->scenario.name);
    }
    if (offer->shelf->server)
        reload_saved_scripts(offer);
    offer->scenario.revision += trial_changes_new_worlds(offer);
    cupboard_merge(&offer->cupboard, &trial->cupboard);
}

const Scenario *shelf_add_now(Shelf *shelf, const char *file, const char *params,
                              bool creates_scripts, Error *error)
{
    Offer *offer = offer_of_file(shelf, file, error);
    if (!offer)
        return NULL;
    offer->cupboard.creates_scripts = creates_scripts;
    prepare_trial(offer, params);
    trial_run(&offer->trial);
    conclude_trial(offer, true);
    *error = offer->trial.error;
    if (offer->trial.faults > 0)
        log_warning("%s", error->message);
    trial_free(&offer->trial);
    return offer->trial.was_built ? &offer->scenario : NULL;
}

static void run_trial(uv_work_t *work)
{
    trial_run(&CONTAINER_OF(work, Offer, work)->trial);
}

// A client joins with `params`, so that its later worlds follow a default that has been edited.
static void answer(Request *request, const Scenario *scenario, const char *params,
                   const char *stored_params, json_t *warnings)
{
    request_reply(request, json_pack("{ss ss ss so}", "scenario", scenario->name, "params", params,
                                     "stored_params", stored_params, "warnings", warnings));
}

static void on_trial_over(uv_work_t *work, int status)
{
    (void)status;
    Offer *offer = CONTAINER_OF(work, Offer, work);
    Trial *trial = &offer->trial;
    offer->is_on_trial = false;
    offer->shelf->trials_running--;
    conclude_trial(offer, offer->request != NULL);
    if (offer->request && trial->was_built)
        answer(offer->request, &offer->scenario, trial->params, trial->stored_params,
               json_incref(trial->warnings));
    else if (offer->request)
        request_fail(offer->request, &trial->error);
    trial_free(trial);
}

static const char *text_of(const Request *request, const char *key)
{
    const char *text = json_string_value(json_object_get(request->body, key));
    return text ? text : "";
}

// On a thread of libuv's pool, so that no tick waits for a large mesh.
static void start_trial(Offer *offer)
{
    offer->request = LIST_ITEM(list_pop(&offer->requests), Request, link);
    prepare_trial(offer, offer->request ? text_of(offer->request, "params") : offer->params);
    offer->is_on_trial = true;
    offer->shelf->trials_running++;
    uv_queue_work(offer->shelf->loop, &offer->work, run_trial, on_trial_over);
}

void shelf_update(Shelf *shelf, int64_t now_ns)
{
    bool is_due = now_ns >= shelf->look_due_ns && !shelf->server->stopping;
    if (is_due)
        shelf->look_due_ns = now_ns + LOOK_INTERVAL_NS;
    array_for_each (slot, &shelf->offers) {
        Offer *offer = *slot;
        if (!offer->is_on_trial && (offer->requests.count > 0 ||
                                    (is_due && cupboard_has_settled_changes(&offer->cupboard))))
            start_trial(offer);
    }
}

// Rehearsals

static Offer *offer_of_scenario(const Shelf *shelf, const Scenario *scenario)
{
    array_for_each (offer, &shelf->offers)
        if (&(*offer)->scenario == scenario)
            return *offer;
    return NULL;
}

Scenario shelf_copy_scenario(const Shelf *shelf, const Scenario *scenario, Cupboard *files)
{
    Scenario copy = *scenario;
    const Offer *offer = offer_of_scenario(shelf, scenario);
    if (offer) {
        *files = cupboard_copy(&offer->cupboard);
        copy.supply.context = files;
    }
    return copy;
}

typedef struct RehearsalJob {
    uv_work_t work;
    Rehearsal *rehearsal;
    Offer *offer;
    Scenario scenario; // a copy
    Cupboard cupboard; // of its files
} RehearsalJob;

static void run_rehearsal(uv_work_t *work)
{
    RehearsalJob *job = CONTAINER_OF(work, RehearsalJob, work);
    Rehearsal *rehearsal = job->rehearsal;
    Blueprint blueprint = {&job->scenario, .seed = rehearsal->seed, .params = rehearsal->params};
    Director director;
    rehearsal->was_built = director_build(&director, &blueprint, &rehearsal->error);
    text_make_printable(rehearsal->error.message);
    director_free(&director);
}

static void on_rehearsal_over(uv_work_t *work, int status)
{
    (void)status;
    RehearsalJob *job = CONTAINER_OF(work, RehearsalJob, work);
    job->offer->shelf->trials_running--;
    cupboard_merge_new_files(&job->offer->cupboard, &job->cupboard);
    rehearsal_delegate_execute(&job->rehearsal->on_done, job->rehearsal);
    free(job);
}

void shelf_rehearse(Shelf *shelf, Rehearsal *rehearsal)
{
    RehearsalJob *job = memory_new(1, sizeof *job);
    job->rehearsal = rehearsal;
    job->offer = offer_of_scenario(shelf, rehearsal->scenario);
    job->scenario = shelf_copy_scenario(shelf, rehearsal->scenario, &job->cupboard);
    shelf->trials_running++;
    uv_queue_work(shelf->loop, &job->work, run_rehearsal, on_rehearsal_over);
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

static const Scenario *settle_request(Shelf *shelf, const Request *request, EpisodeSetup *setup,
                                      Error *error)
{
    if (!user_text_copy(setup->scenario, NAME_SIZE, text_of(request, "scenario"), "scenario",
                        error) ||
        !user_text_copy(setup->params, SETTINGS_SIZE, text_of(request, "params"), "params", error))
        return NULL;
    // With both, the file is for want of a scenario of that name.
    if (text_of(request, "file")[0] && !find_named(shelf, setup->scenario)) {
        const char *file = text_of(request, "file");
        const Offer *offer = is_in_sight(file, error) ? offer_of_file(shelf, file, error) : NULL;
        if (!offer)
            return NULL;
        TEXT_COPY(setup->scenario, offer->scenario.name);
    }
    return server_find_scenario(shelf->server, setup, error);
}

void shelf_take_request(Shelf *shelf, Request *request)
{
    EpisodeSetup setup = {0};
    Error error;
    const Scenario *scenario = settle_request(shelf, request, &setup, &error);
    Offer *offer = offer_of_scenario(shelf, scenario);
    // A folder's parameters are checked by its trial, since its files may have changed.
    EpisodeSetup stored = setup;
    if (!scenario || (!offer && !server_settle_scenario(shelf->server, &stored, &error))) {
        request_fail(request, &error);
    } else if (!offer) {
        answer(request, scenario, setup.params, stored.params, json_array());
    } else {
        offer->cupboard.creates_scripts |=
            json_is_true(json_object_get(request->body, "create_scripts"));
        json_object_set_new(request->body, "params", json_string(setup.params));
        list_append(&offer->requests, &request->link);
    }
}
