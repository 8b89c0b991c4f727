// The rules for an episode's own row, its frames, and which images were due.
#include "client/dataset/check/check.h"
#include "client/dataset/check/rules.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "proto/messages/recording_options.h"

// Returns the name of a number that is not finite or a text that is not printable, or NULL.
static const char *unusable_field(const Field *fields, const void *row)
{
    for (const Field *field = fields; field->name; field++) {
        const char *text = &FIELD_VALUE(char, row, field);
        if ((field->type == FIELD_DOUBLE && !isfinite(field_get(field, row).as_double)) ||
            (field->type == FIELD_FLOAT && !isfinite(field_get(field, row).as_float)) ||
            (field->type == FIELD_TEXT && !text_is_printable(text, strlen(text))))
            return field->name;
    }
    return NULL;
}

static void check_status(LoadedEpisode *loaded)
{
    const EpisodeRow *row = &loaded->episode.row;
    FindingLocation location;
    Fault fault = finding_location_of_row(&location, loaded, "unfinished");
    if (row->status == STATUS_RECORDING) {
        findings_add(&loaded->findings, fault,
                     "it is still recording, or its daemon has crashed and none has started since");
    } else if (row->status == STATUS_INCOMPLETE) {
        fault.severity = SEVERITY_WARNING;
        finding_location_store_fix(&location, loaded, "delete", &fault);
        findings_add(&loaded->findings, fault,
                     "it is incomplete: it was cut short after %d frames, and exports leave it out",
                     row->frame_count);
    } else if (row->end_reason == END_NONE) {
        FAULT_IN_ROW(loaded, "end", "it is complete, but has no end_reason");
    }
}

static void check_identity(LoadedEpisode *loaded)
{
    const EpisodeRow *row = &loaded->episode.row;
    const char *unusable = unusable_field(EPISODE_FIELDS, row);
    if (unusable)
        FAULT_IN_ROW(loaded, "value", "%s is not a finite number or printable text", unusable);
    if (loaded->source->kind != SOURCE_FOLDERS && !layout_is_episode_id(row->episode_id))
        FAULT_IN_ROW(loaded, "episode_id", "its id is not one that a store gives");
    if (loaded->source->kind != SOURCE_FOLDERS && !(row->course_hash[0] && row->git_revision[0]))
        FAULT_IN_ROW(loaded, "value", "course_hash and git_revision must not be empty");
    if (text_equal(row->git_revision, "unavailable"))
        FAULT_IN_ROW(loaded, "value", "git_revision is \"unavailable\"");

    // Our own replay of a file of inputs has no parent.
    bool is_replay = row->setup.mode == MODE_INPUT_REPLAY, has_parent = row->parent_episode_id[0];
    if (has_parent && !is_replay && episode_is_foreign(row))
        FAULT_IN_ROW(loaded, "parent", "it has a parent_episode_id, but its mode is %s",
                     MODE_NAMES[row->setup.mode]);
    if (is_replay && !has_parent && episode_is_foreign(row))
        FAULT_IN_ROW(loaded, "parent", "it is an input-replay, but has no parent_episode_id");
}

// Returns whether frame i is at index i.
static bool check_numbering(LoadedEpisode *loaded)
{
    const FrameRows *frames = &loaded->episode.rows.frames;
    int64_t before = loaded->findings.errors, expected = 0;
    if (frames->count == 0)
        findings_add(&loaded->findings,
                     finding_location_of_frame(&(FindingLocation){0}, loaded, "frames", 0),
                     "there are no frames");
    for (size_t i = 0; i < frames->count; i++) {
        int32_t found = frames->items[i].sim_frame;
        if (found != expected) {
            FindingLocation location;
            Fault fault = finding_location_of_frame(&location, loaded, "frames", i);
            fault.frame = (int32_t)MIN(found, expected);
            findings_add(&loaded->findings, fault, "it is %s: sim_frame is %d where %lld belongs",
                         found > expected ? "missing" : "repeated or out of order", found,
                         (long long)expected);
        }
        expected = found + INT64_C(1);
    }
    return loaded->findings.errors == before;
}

static bool is_as_applied(const FrameRow *frame)
{
    FrameRow applied = *frame;
    bool is_same = frame_clamp_action(&applied);
    for (int i = 0; i < ACTION_AXES; i++)
        is_same &= applied.action.axes[i] == frame_action_number(frame, i);
    return is_same;
}

static void check_frames(LoadedEpisode *loaded)
{
    const Episode *episode = &loaded->episode;
    bool is_ours = !episode_is_foreign(&episode->row);
    int64_t filled = 0;
    double reward = 0;
    for (size_t i = 0; i < episode->rows.frames.count; i++) {
        const FrameRow *frame = &episode->rows.frames.items[i];
        const char *unusable = unusable_field(FRAME_FIELDS, frame);
        if (unusable)
            FAULT_IN_FRAME(loaded, "value", i, "%s is not finite", unusable);
        else if (frame->frame_time_ms < 0)
            FAULT_IN_FRAME(loaded, "value", i, "frame_time_ms is negative");
        else if (is_ours && !is_as_applied(frame))
            FAULT_IN_FRAME(loaded, "value", i, "its action is not one that the server applies");
        else if (frame->action.declared >> episode->row.spec.buttons.count)
            FAULT_IN_FRAME(loaded, "value", i, "buttons is %u, but its spec has %d",
                           (unsigned)frame->action.declared, episode->row.spec.buttons.count);
        filled += frame->filled;
        reward += frame->reward;
    }
    check_total(loaded, "filled_frames", episode->row.filled_frames, filled);
    if (is_ours && reward != episode->row.total_reward)
        FAULT_IN_ROW(loaded, "totals", "total_reward is %.17g, but the rows give %.17g",
                     episode->row.total_reward, reward);
}

static bool check_image_settings(LoadedEpisode *loaded)
{
    CaptureSettings settings = loaded->episode.row.setup.capture;
    Error error;
    bool ok = capture_settings_check(settings, &error) &&
              ((settings.every > 0) == (settings.width > 0) ||
               error_input(&error, "images need both a size and an interval"));
    if (!ok)
        FAULT_IN_ROW(loaded, "value", "%s", error.message);
    return ok;
}

static void check_intrinsics(LoadedEpisode *loaded)
{
    const EpisodeRow *row = &loaded->episode.row;
    Intrinsics stored = row->intrinsics;
    Intrinsics due =
        camera_intrinsics(row->spec.camera, row->setup.capture.width, row->setup.capture.height);
    if (stored.fx != due.fx || stored.fy != due.fy || stored.cx != due.cx || stored.cy != due.cy)
        FAULT_IN_ROW(loaded, "value",
                     "fx, fy, cx and cy are %.17g, %.17g, %g and %g, but the image size and "
                     "fov_deg %.15g give %.17g, %.17g, %g and %g",
                     stored.fx, stored.fy, stored.cx, stored.cy, row->spec.camera.fov_deg, due.fx,
                     due.fy, due.cx, due.cy);
}

static void check_captures(LoadedEpisode *loaded)
{
    const Episode *episode = &loaded->episode;
    const RowBatch *rows = &episode->rows;
    int32_t every = episode->row.setup.capture.every;
    int64_t dropped = 0, bytes = 0;
    size_t next = 0;
    for (size_t frame = 0; frame < rows->frames.count; frame++) {
        bool is_due = every > 0 && frame % (size_t)every == 0;
        bool is_there =
            next < rows->captures.count && rows->captures.items[next].sim_frame == (int32_t)frame;
        if (is_there) {
            const CaptureRow *capture = &rows->captures.items[next];
            dropped += capture->dropped;
            bytes += MIN(MAX(capture->image_bytes, 0), INT32_MAX);
            next++;
        }
        if (is_due != is_there)
            FAULT_IN_FRAME(loaded, "captures", frame,
                           is_due ? "an image was due, but it is neither captured nor dropped"
                                  : "it is captured or dropped, but no image was due");
    }
    if (next < rows->captures.count)
        FAULT_IN_ROW(loaded, "captures", "there is a capture for frame %d, which has no row",
                     rows->captures.items[next].sim_frame);
    check_total(loaded, "capture_frames", episode->row.capture_frames, (int64_t)next - dropped);
    check_total(loaded, "capture_dropped", episode->row.capture_dropped, dropped);
    check_total(loaded, "image_bytes", episode->row.image_bytes, bytes);
}

bool check_rows(LoadedEpisode *loaded)
{
    if (!loaded->was_read)
        return false;
    check_status(loaded);
    check_identity(loaded);
    bool is_numbered = check_numbering(loaded);
    check_total(loaded,
                loaded->source->kind == SOURCE_FOLDERS ? "trajectory_frames" : "frame_count",
                loaded->episode.row.frame_count, (int64_t)loaded->episode.rows.frames.count);
    if (!is_numbered || !check_image_settings(loaded))
        return false;
    check_intrinsics(loaded);
    check_frames(loaded);
    check_shot_events(loaded);
    check_scene(loaded);
    check_match(loaded);
    check_captures(loaded);
    return loaded->findings.errors == 0;
}
