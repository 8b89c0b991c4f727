// `replay`: reads episodes from the store, or inputs from the request, and reports how they
// replayed.
#include "server/core/replay.h"
#include "common/base/text.h"
#include "common/store/lineage.h"
#include "proto/messages/recording_options.h"
#include "server/commands/handlers.h"

typedef struct ReplayTask {
    CommandContext *context;
    Request *request;
    Replay replay;
} ReplayTask;

static json_t *text_or_null(const char *text)
{
    return text && text[0] ? json_string(text) : json_null();
}

static json_t *result_of(const ReplayPart *part)
{
    if (part->error.kind != ERROR_NONE)
        return json_pack("{ss}", "error", part->error.message);
    const ReplayVerifier *verifier = &part->verifier;
    bool diverged = verifier->first_divergent_frame >= 0;
    // With nothing to compare against, it is neither exact nor not.
    json_t *exact =
        diverged || verifier->frames_compared > 0 ? json_boolean(!diverged) : json_null();
    return json_pack("{so so so so so si si si so}", "replay_episode_id",
                     text_or_null(part->episode_id), "exact", exact, "first_divergent_frame",
                     diverged ? json_integer(verifier->first_divergent_frame) : json_null(),
                     "divergent_column", text_or_null(verifier->divergent_column), "hint",
                     diverged ? text_or_null(replay_verifier_hint(verifier).text) : json_null(),
                     "inputs", replay_verifier_parent(verifier)->frame_count, "frames",
                     verifier->frames_played, "frames_compared", verifier->frames_compared,
                     "end_reason", text_or_null(ending_name(&part->ending)));
}

static void on_done(void *object, Replay *replay)
{
    ReplayTask *task = object;
    const ReplayPart *first = replay->parts.items;
    if (json_object_get(task->request->body, "episode_ids")) {
        json_t *results = json_array();
        array_for_each (part, &replay->parts)
            json_array_append_new(results, result_of(part));
        request_reply(task->request, json_pack("{so}", "results", results));
    } else if (first->error.kind == ERROR_NONE) {
        request_reply(task->request, result_of(first));
    } else {
        request_fail(task->request, &first->error);
    }
    replay_free(replay);
    free(task);
}

// From the store

// The first part that can be read decides the match.
static void read_part(ConnectionPool *pool, ReplayPart *part, Record **match)
{
    part->verifier.record = record_load_episode(pool, part->parent_id, &part->error);
    if (!part->verifier.record)
        return;
    const EpisodeRow *parent = replay_verifier_parent(&part->verifier);
    TEXT_COPY(part->setup.scenario, parent->setup.scenario);
    TEXT_COPY(part->setup.params, parent->setup.params);
    part->setup.seed = parent->setup.seed;
    episode_settings_for_copy(parent, part->setup.settings);
    if (!*match)
        *match = record_load_match(pool, parent, &part->error);
    else if (!text_equal((*match)->episode.row.match_id, parent->match_id))
        error_set(&part->error, ERROR_INPUT, "episode_ids must all be of one match");
}

static void read_parts(void *object, ConnectionPool *pool, const Error *error)
{
    Replay *replay = &((ReplayTask *)object)->replay;
    array_for_each (part, &replay->parts) {
        if (pool)
            read_part(pool, part, &replay->match_record);
        else
            part->error = *error;
    }
}

// Unless asked otherwise, a replay has the images that its parent had.
static void follow_parents_images(ReplayPart *part)
{
    CaptureSettings *asked = &part->setup.capture,
                    had = replay_verifier_parent(&part->verifier)->setup.capture;
    if (had.every == 0 && !asked->width && !asked->every)
        part->wants_images = false;
    *asked = capture_settings_or(*asked, had);
}

static void on_read(void *object)
{
    ReplayTask *task = object;
    if (task->context->server->config.capture.every > 0)
        array_for_each (part, &task->replay.parts)
            if (part->verifier.record)
                follow_parents_images(part);
    replay_start(&task->context->server->admission, &task->replay);
}

// From the request

static bool read_inputs(const json_t *body, FrameRows *frames, ButtonSet *buttons, Error *error)
{
    const json_t *inputs = json_object_get(body, "inputs"),
                 *names = json_object_get(body, "buttons");
    if (names && !button_set_from_json(names, buttons))
        return error_input(error, "buttons must be a list of at most %d different names",
                           BUTTONS_MAX);
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        FrameRow frame = {.sim_frame = (int32_t)i};
        double axes[ACTION_AXES];
        int jump, fire;
        const char *hash;
        if (json_unpack(json_array_get(inputs, i), "[FFFFbbs]", &axes[0], &axes[1], &axes[2],
                        &axes[3], &jump, &fire, &hash) != 0)
            return error_input(
                error, "input %zu must be [right, forward, yaw, pitch, jump, fire, hash]", i);
        const json_t *mask = json_array_get(json_array_get(inputs, i), 7);
        uint64_t declared = names ? (uint64_t)json_integer_value(mask) : 0;
        if (names && mask && (!json_is_integer(mask) || declared >> buttons->count))
            return error_input(
                error, "the last item of input %zu must have a bit for each of the %d buttons", i,
                buttons->count);
        frame.action = (Action){.jump = jump, .fire = fire, .declared = (uint16_t)declared};
        action_set_axes(&frame.action, axes); // JSON's numbers are finite
        frame.state_hash = strtoull(hash, NULL, 16);
        array_push(frames, frame);
    }
    return frames->count > 0 || error_input(error, "replay needs an episode_id or inputs");
}

static bool read_input_record(const json_t *body, ReplayPart *part, Error *error)
{
    Episode episode = {.row.setup = {.seed = part->setup.seed, .mode = MODE_INPUT_REPLAY}};
    RowBatch rows = {0};
    bool ok = read_inputs(body, &rows.frames, &episode.row.spec.buttons, error);
    episode.row.frame_count = (int32_t)rows.frames.count;
    episode.source = row_source_in_memory(&rows);
    part->verifier.record = record_create(&episode, RECORD_EPISODE);
    return ok;
}

// A file of inputs can be an export from before a withdrawal.
static void check_inputs(void *object, ConnectionPool *pool, const Error *error)
{
    ReplayPart *part = ((ReplayTask *)object)->replay.parts.items;
    if (!pool)
        part->error = *error;
    StoreConnection *connection = pool ? connection_borrow(pool, &part->error) : NULL;
    if (!connection)
        return;
    Withdrawn withdrawn;
    if (lineage_check_episode(connection_database(connection), &part->verifier.record->episode,
                              &withdrawn, &part->error) &&
        withdrawn != WITHDRAWN_NO)
        error_set(&part->error, ERROR_INPUT,
                  "these are the actions of someone who has withdrawn from a study of this store");
    connection_return(connection);
}

static void on_inputs_checked(void *object)
{
    ReplayTask *task = object;
    replay_start(&task->context->server->admission, &task->replay);
}

static bool add_part(Replay *replay, ReplayPart part, const json_t *episode_id, Error *error)
{
    const char *id = json_string_value(episode_id);
    if (!id || !id[0] || replay->parts.count == WORLD_PAWNS_MAX)
        return error_input(error, "replay takes from 1 to %d episode ids, as text",
                           WORLD_PAWNS_MAX);
    if (!user_text_copy(part.parent_id, ID_SIZE, id, "episode_id", error))
        return false;
    array_push(&replay->parts, part);
    return true;
}

static bool read_request(json_t *body, Replay *replay, Error *error)
{
    ReplayPart part = {0};
    EpisodeSetup *setup = &part.setup;
    const char *scenario = NULL, *params = NULL, *tag = NULL;
    json_t *one = NULL, *many = NULL;
    json_int_t seed = 0;
    int check = false, capture = true;
    json_error_t problem;
    if (json_unpack_ex(body, &problem, 0, "{s?o s?o s?s s?s s?I s?b s?s s?b s?i s?i s?i s?F}",
                       "episode_id", &one, "episode_ids", &many, "scenario", &scenario, "params",
                       &params, "seed", &seed, "check", &check, "tag", &tag, "capture", &capture,
                       "width", &setup->capture.width, "height", &setup->capture.height,
                       "capture_every", &setup->capture.every, "fov_deg",
                       &part.camera.fov_deg) != 0)
        return error_input(error, "the replay request is malformed: %s", problem.text);
    setup->seed = seed;
    replay->unrecorded = check;
    part.wants_images = capture && !check;
    if (!user_text_copy(setup->scenario, NAME_SIZE, scenario, "scenario", error) ||
        !user_text_copy(setup->params, SETTINGS_SIZE, params, "params", error) ||
        !user_text_copy(setup->tag, TAG_SIZE, tag, "tag", error) ||
        !camera_check(part.camera, error))
        return false;
    if (!one && !many) {
        array_push(&replay->parts, part);
        return read_input_record(body, replay->parts.items, error);
    }
    bool ok = add_part(replay, part, many ? json_array_get(many, 0) : one, error);
    for (size_t i = 1; ok && i < json_array_size(many); i++)
        ok = add_part(replay, part, json_array_get(many, i), error);
    return ok;
}

void command_replay(CommandContext *context, Request *request)
{
    ReplayTask *task = memory_new(1, sizeof *task);
    *task = (ReplayTask){context, request};
    Replay *replay = &task->replay;
    replay_delegate_bind(&replay->on_done, on_done, task);
    Error error;
    if (!read_request(request->body, replay, &error)) {
        request_fail(request, &error);
        replay_free(replay);
        free(task);
    } else if (replay->parts.items[0].parent_id[0]) {
        command_read_store(context, read_parts, on_read, task);
    } else if (!replay->unrecorded) {
        command_read_store(context, check_inputs, on_inputs_checked, task);
    } else {
        replay_start(&context->server->admission, replay);
    }
}
