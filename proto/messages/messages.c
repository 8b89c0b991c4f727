#include "proto/messages/messages.h"

#include "common/codec/scene_codec.h"

// Leaves room to add the window to any frame number.
#define FRAME_MAX (INT32_MAX - 2 * ACTION_WINDOW)

static const char *const CLIENT_MODE_NAMES[] = {[MODE_BOT] = "bot", [MODE_HUMAN] = "human", NULL};

static const Field HELLO_FIELDS[] = {
    FIELD(Hello, protocol, .required = true),
    FIELD(Hello, client_name),
    FIELD(Hello, timeout_s),
    FIELD(Hello, sparse_actors),
    FIELD(Hello, wants_scenarios),
    {0},
};

static const Field JOIN_FIELDS[] = {
    FIELD(Join, seat, .required = true),
    FIELD_AS("scenario", Join, setup.scenario),
    FIELD_AS("params", Join, setup.params),
    FIELD_AS("seed", Join, setup.seed),
    FIELD_AS("mode", Join, setup.mode, .names = CLIENT_MODE_NAMES),
    FIELD_AS("pace", Join, setup.pace, .names = PACE_NAMES),
    FIELD_AS("tag", Join, setup.tag),
    FIELD_AS("settings", Join, setup.settings),
    FIELD(Join, capture),
    FIELD_AS("width", Join, setup.capture.width),
    FIELD_AS("height", Join, setup.capture.height),
    FIELD_AS("capture_every", Join, setup.capture.every),
    FIELD_AS("fov_deg", Join, camera.fov_deg),
    FIELD(Join, lead),
    FIELD(Join, notes),
    FIELD_AS("match", Join, setup.match_name),
    FIELD(Join, match_size),
    FIELD(Join, world_is_default),
    FIELD(Join, token),
    FIELD(Join, from_episode_id),
    FIELD(Join, from_frame),
    FIELD(Join, find_layout),
    FIELD(Join, events),
    FIELD_AS("repeats_episode_id", Join, repeats.episode_id),
    FIELD_AS("repeats_frames", Join, repeats.frames),
    {0},
};

static const Field RESUME_FIELDS[] = {
    FIELD(Resume, seat, .required = true),
    FIELD(Resume, token, .required = true),
    {0},
};

static const Field ABORT_FIELDS[] = {
    FIELD(Abort, seat, .required = true),
    {0},
};

static const Field PAUSE_FIELDS[] = {
    FIELD(PauseRequest, seat, .required = true),
    FIELD(PauseRequest, frame),
    {0},
};

static const Field FOLLOW_FIELDS[] = {
    FIELD(Follow, seat, .required = true),
    FIELD(Follow, episode_id),
    FIELD(Follow, offset),
    {0},
};

static const Field FETCH_FIELDS[] = {
    FIELD(AssetChunk, asset_id, .required = true),
    FIELD(AssetChunk, offset),
    {0},
};

static const Field WELCOME_FIELDS[] = {
    FIELD(Welcome, protocol, .required = true),
    FIELD(Welcome, sim_version),
    FIELD(Welcome, max_seats),
    FIELD(Welcome, grace_s),
    FIELD(Welcome, scenario),
    FIELD(Welcome, study),
    FIELD(Welcome, saves_states),
    {0},
};

static const Field SCENARIOS_FIELDS[] = {
    FIELD(ScenarioList, names),
    {0},
};

static const Field JOINED_FIELDS[] = {
    FIELD(Joined, seat, .required = true),
    FIELD(Joined, token, .required = true),
    FIELD(Joined, episode_id),
    FIELD(Joined, pawn, .required = true),
    FIELD(Joined, scene, .required = true),
    FIELD(Joined, mode, .names = MODE_NAMES),
    FIELD(Joined, seed),
    FIELD(Joined, client_name),
    FIELD(Joined, scenario),
    FIELD(Joined, match_id),
    FIELD(Joined, match_size),
    FIELD(Joined, scenario_match_size),
    FIELD(Joined, layout_seed),
    FIELD(Joined, movers),
    FIELD(Joined, sim_version),
    FIELD(Joined, render_version),
    FIELD(Joined, buttons),
    FIELD(Joined, observations),
    FIELD_AS("title", Joined, description.title),
    FIELD_AS("goal", Joined, description.goal),
    FIELD_AS("fov_deg", Joined, camera.fov_deg),
    {0},
};

static const Field ASSET_FIELDS[] = {
    FIELD(AssetOffer, asset_id, .required = true),
    FIELD(AssetOffer, size, .required = true),
    {0},
};

static const Field CHUNK_FIELDS[] = {
    FIELD(AssetChunk, asset_id),
    FIELD(AssetChunk, offset),
    FIELD(AssetChunk, data, .required = true),
    {0},
};

static const Field NOTE_FIELDS[] = {
    FIELD(SeatScriptEvent, seat, .required = true),
    FIELD(SeatScriptEvent, sim_frame),
    FIELD(SeatScriptEvent, event),
    FIELD(SeatScriptEvent, data),
    {0},
};

static const Field SCRIPT_ERROR_FIELDS[] = {
    FIELD(ScriptFailure, seat, .required = true),
    FIELD(ScriptFailure, sim_frame),
    FIELD(ScriptFailure, file),
    FIELD(ScriptFailure, line),
    FIELD(ScriptFailure, message),
    {0},
};

static const Field ENDED_FIELDS[] = {
    FIELD(Ended, seat, .required = true),
    FIELD(Ended, end_reason),
    FIELD(Ended, success),
    {0},
};

static const Field CLOSED_FIELDS[] = {
    FIELD(Closed, seat, .required = true),
    FIELD(Closed, code, .required = true),
    FIELD(Closed, message),
    FIELD(Closed, episode_id),
    FIELD(Closed, end_reason),
    FIELD(Closed, success),
    FIELD(Closed, frame_count),
    FIELD(Closed, filled_frames),
    FIELD(Closed, capture_frames),
    FIELD(Closed, capture_dropped),
    FIELD(Closed, script_errors),
    FIELD(Closed, layout_seed),
    FIELD(Closed, layouts_repeat),
    {0},
};

static const Field GOODBYE_FIELDS[] = {
    FIELD(Goodbye, code, .required = true),
    FIELD(Goodbye, message),
    {0},
};

const MessageType MESSAGE_HELLO = {"hello", HELLO_FIELDS};
const MessageType MESSAGE_JOIN = {"join", JOIN_FIELDS};
const MessageType MESSAGE_RESUME = {"resume", RESUME_FIELDS};
const MessageType MESSAGE_ABORT = {"abort", ABORT_FIELDS};
const MessageType MESSAGE_PAUSE = {"pause", PAUSE_FIELDS};
const MessageType MESSAGE_FOLLOW = {"follow", FOLLOW_FIELDS};
const MessageType MESSAGE_FETCH = {"fetch", FETCH_FIELDS};
const MessageType MESSAGE_ACTIONS = {"actions", NULL};

const MessageType MESSAGE_WELCOME = {"welcome", WELCOME_FIELDS};
const MessageType MESSAGE_SCENARIOS = {"scenarios", SCENARIOS_FIELDS};
const MessageType MESSAGE_JOINED = {"joined", JOINED_FIELDS};
const MessageType MESSAGE_STEPS = {"steps", NULL};
const MessageType MESSAGE_ASSET = {"asset", ASSET_FIELDS};
const MessageType MESSAGE_CHUNK = {"chunk", CHUNK_FIELDS};
const MessageType MESSAGE_NOTE = {"note", NOTE_FIELDS};
const MessageType MESSAGE_SCRIPT_ERROR = {"script_error", SCRIPT_ERROR_FIELDS};
const MessageType MESSAGE_ENDED = {"ended", ENDED_FIELDS};
const MessageType MESSAGE_CLOSED = {"closed", CLOSED_FIELDS};
const MessageType MESSAGE_GOODBYE = {"goodbye", GOODBYE_FIELDS};

void action_run_put(Bytes *out, const ActionRun *run)
{
    wire_put_array(out, 4);
    wire_put_int(out, run->seat);
    wire_put_int(out, run->seen_world_frame);
    wire_put_int(out, run->first_frame);
    wire_put_array(out, (size_t)run->count);
    for (const Input *input = run->inputs; input < run->inputs + run->count; input++) {
        const Action *action = &input->action;
        bool has_buttons = action->declared != 0;
        bool has_seen = has_buttons || input->seen_world_frame != run->seen_world_frame;
        wire_put_array(out, ACTION_STANDARD_NUMBERS + has_seen + has_buttons);
        for (int i = 0; i < ACTION_AXES; i++)
            wire_put_float(out, action->axes[i]);
        wire_put_bool(out, action->jump);
        wire_put_bool(out, action->fire);
        if (has_seen)
            wire_put_int(out, input->seen_world_frame);
        if (has_buttons)
            wire_put_int(out, action->declared);
    }
}

static bool read_input(Cursor *actions, int32_t seen_world_frame, Input *input)
{
    Cursor items = cursor_array(actions);
    double axes[ACTION_AXES];
    for (int i = 0; i < ACTION_AXES; i++)
        axes[i] = cursor_number(&items);
    bool jump = cursor_bool(&items);
    bool fire = cursor_bool(&items);
    input->seen_world_frame =
        items.remaining > 0 ? (int32_t)cursor_int(&items, -1, FRAME_MAX) : seen_world_frame;
    uint16_t declared = items.remaining > 0 ? (uint16_t)cursor_int(&items, 0, UINT16_MAX) : 0;
    input->action = (Action){.jump = jump, .fire = fire, .declared = declared};
    return action_set_axes(&input->action, axes);
}

bool action_run_read(Cursor *entries, ActionRun *run, Error *error)
{
    Cursor entry = cursor_array(entries);
    run->seat = cursor_int(&entry, INT64_MIN, INT64_MAX);
    run->seen_world_frame = (int32_t)cursor_int(&entry, -1, FRAME_MAX);
    run->first_frame = (int32_t)cursor_int(&entry, 0, FRAME_MAX);
    Cursor actions = cursor_array(&entry);
    if (actions.remaining > ACTION_WINDOW)
        return error_input(error, "an entry has %u actions, but the limit is %d", actions.remaining,
                           ACTION_WINDOW);
    for (run->count = 0; actions.remaining > 0; run->count++)
        if (!read_input(&actions, run->seen_world_frame, &run->inputs[run->count]))
            return error_input(error, "the action for frame %d has a NaN or an infinity",
                               run->first_frame + run->count);
    return !*entries->failed ||
           error_input(
               error,
               "an entry of actions must be [seat, seen_world_frame, first_frame, "
               "[[right, forward, yaw, pitch, jump, fire], ...]], and an action may go on with "
               "seen_world_frame and a mask of 16 buttons");
}

void button_set_put(Bytes *out, const ButtonSet *buttons)
{
    if (buttons->count > 0)
        wire_put_array(out, (size_t)buttons->count);
    for (const ButtonDef *button = buttons->items; button < buttons->items + buttons->count;
         button++) {
        wire_put_array(out, 3);
        wire_put_text(out, button->name);
        wire_put_text(out, button->key);
        wire_put_text(out, button->help);
    }
}

bool button_set_read(Span bytes, ButtonSet *buttons, Error *error)
{
    Document document;
    if (!document_parse(&document, bytes, error))
        return false;
    bool failed = false;
    Cursor entries = cursor_over(&document.data, &failed);
    failed |= entries.remaining > BUTTONS_MAX;
    for (buttons->count = 0; !failed && entries.remaining > 0; buttons->count++) {
        ButtonDef *button = &buttons->items[buttons->count];
        Cursor entry = cursor_array(&entries);
        cursor_text(&entry, button->name, sizeof button->name);
        cursor_text(&entry, button->key, sizeof button->key);
        cursor_text(&entry, button->help, sizeof button->help);
    }
    document_free(&document);
    return !failed || error_input(error, "the list of buttons is malformed");
}

void step_put(Bytes *out, const Step *step, const Snapshot *snapshot)
{
    wire_put_array(out, 14 + (step->task_to_put.size > 0));
    wire_put_int(out, step->seat);
    wire_put_int(out, step->sim_frame);
    snapshot_put(out, snapshot);
    wire_put_bool(out, step->last);
    wire_put_bool(out, step->filled);
    wire_put_bool(out, step->collision);
    wire_put_double(out, step->reward);
    wire_put_hash(out, step->state_hash);
    wire_put_int(out, step->shots_fired);
    wire_put_int(out, step->shots_hit);
    wire_put_int(out, step->last_shot_actor);
    wire_put_int(out, step->early_frames);
    wire_put_int(out, step->filled_frames);
    wire_put_double(out, step->total_reward);
    bytes_append(out, step->task_to_put.data, step->task_to_put.size);
}

bool step_read(Cursor *entries, Step *step, Snapshot *snapshot, Error *error)
{
    Cursor entry = cursor_array(entries);
    step->seat = cursor_int(&entry, INT64_MIN, INT64_MAX);
    step->sim_frame = (int32_t)cursor_int(&entry, -1, FRAME_MAX);
    snapshot_read(&entry, snapshot);
    step->last = cursor_bool(&entry);
    step->filled = cursor_bool(&entry);
    step->collision = cursor_bool(&entry);
    step->reward = cursor_finite(&entry);
    step->state_hash = cursor_hash(&entry);
    step->shots_fired = (int32_t)cursor_int(&entry, 0, INT32_MAX);
    step->shots_hit = (int32_t)cursor_int(&entry, 0, INT32_MAX);
    step->last_shot_actor = (ActorId)cursor_int(&entry, ACTOR_NONE, ACTOR_ID_MAX);
    step->early_frames = (int32_t)cursor_int(&entry, -FRAME_MAX, ACTION_WINDOW);
    step->filled_frames = (int32_t)cursor_int(&entry, 0, INT32_MAX);
    step->total_reward = cursor_finite(&entry);
    step->read_task = entry.remaining > 0 ? cursor_any(&entry) : NULL;
    return !*entries->failed || error_input(error, "an entry of steps is malformed");
}
