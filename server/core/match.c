#include "server/core/match.h"

#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "common/scene/layout_hash.h"
#include "proto/messages/script_event_format.h"

static void track_script_failure(Match *match, const ScriptEvent *note)
{
    if (!match->script_failure && text_equal(note->name, SCRIPT_EVENT_ERROR)) {
        match->script_failure = memory_new(1, sizeof *match->script_failure);
        script_event_read_failure(note->data, match->script_failure);
        match->script_failure_frame = match->world->frame;
    }
}

void match_find_early_script_failure(Match *match)
{
    array_for_each (note, &match->world->script_events)
        track_script_failure(match, note);
}

static void on_script_event(void *object, const ScriptEvent *note)
{
    Match *match = object;
    if (match->script_failure && script_event_is_successful_reload(note->name, note->data)) {
        free(match->script_failure);
        match->script_failure = NULL;
    }
    track_script_failure(match, note);
    script_event_delegate_broadcast(&match->on_script_event, note);
    if (match->world_runner.scenario)
        recording_context_log_script_event(match->set->recording_context,
                                           match->world_runner.scenario->name, note);
}

static void on_record_ready(void *match, Record *record)
{
    (void)record;
    match_wake(match);
}

Match *match_create(MatchSet *set, const WorldDef *world_def, Pace pace, Error *error)
{
    Match *match = memory_new(1, sizeof *match);
    if (!world_runner_build(&match->world_runner, world_def, error)) {
        text_make_printable(error->message);
        world_runner_free(&match->world_runner);
        free(match);
        return NULL;
    }
    match->set = set;
    match->world = match->world_runner.world;
    match->pace = pace;
    match->is_unrecorded = set->config->unrecorded;
    match->seed = world_def->seed;
    TEXT_COPY(match->params, world_def->params);
    match->layout_hash = scene_layout_hash(&match->world->scene);
    match->layout_seed =
        world_def->record ? world_def->record->episode.row.layout_seed : world_def->seed;
    match->has_layout_seed = world_def->record || match->is_unrecorded;
    recording_context_make_id(set->recording_context, "match", NULL, world_def->seed,
                              match->match_id);
    scene_put(&match->scene, &match->world->scene);
    script_event_delegate_add(&match->world->on_script_event, on_script_event, match);
    match_log_open(&match->match_log, &match->world_runner);
    if (world_def->record) {
        record_delegate_bind(&world_def->record->on_ready, on_record_ready, match);
        list_append(&match->records, &world_def->record->link);
    }
    list_append(&set->all, &match->set_link);
    return match;
}

void match_destroy(Match *match)
{
    list_unlink(&match->queue_link);
    list_unlink(&match->realtime_link);
    list_unlink(&match->set_link);
    list_unlink(&match->shared_link);
    if (match->world_runner.record)
        record_delegate_unbind(&match->world_runner.record->on_ready);
    list_for_each (record, &match->records, Record, link)
        list_unlink(&record->link);
    world_runner_free(&match->world_runner);
    match_log_free(&match->match_log);
    array_free(&match->scene);
    script_event_delegate_free(&match->on_script_event);
    free(match->script_failure);
    array_for_each (id, &match->departed)
        free(*id);
    array_free(&match->departed);
    match_delegate_execute(&match->on_closing, match);
    free(match);
}

void match_wake(Match *match)
{
    if (match->queue_link.list != &match->set->awake) {
        list_unlink(&match->queue_link);
        list_append(&match->set->awake, &match->queue_link);
    }
}

void match_set_layouts_scanned(MatchSet *set)
{
    list_for_each (match, &set->all, Match, set_link)
        if (!match->has_layout_seed)
            match_wake(match);
}

void match_set_reload_script(MatchSet *set, const Scenario *scenario, const char *path,
                             Asset *source)
{
    list_for_each (match, &set->all, Match, set_link)
        if (match->world_runner.scenario == scenario)
            world_runner_offer_reload(&match->world_runner, path, source);
}

bool match_set_still_needs(const MatchSet *set, const char *episode_id)
{
    list_for_each (match, &set->all, Match, set_link) {
        list_for_each (record, &match->records, Record, link)
            if (!record_is_all_read(record) &&
                text_equal(record->episode.row.episode_id, episode_id))
                return true;
        array_for_each (id, &match->departed)
            if (text_equal(*id, episode_id))
                return true;
    }
    return false;
}
