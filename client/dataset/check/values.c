// The rules for an episode's own row, the values in its frames, and which images were due.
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

static void check_status(RowCheck *check)
{
    const EpisodeRow *row = &check->loaded->episode.row;
    FindingLocation location;
    Fault fault = finding_location_of_row(&location, check->loaded, "unfinished");
    if (row->status == STATUS_RECORDING) {
        findings_add(&check->findings[RULES_IDENTITY], fault,
                     "it is still recording, or its daemon has crashed and none has started since");
    } else if (row->status == STATUS_INCOMPLETE) {
        fault.severity = SEVERITY_WARNING;
        finding_location_store_fix(&location, check->loaded, "delete", &fault);
        findings_add(&check->findings[RULES_IDENTITY], fault,
                     "it is incomplete: it was cut short after %d frames, and exports leave it out",
                     row->frame_count);
    } else if (row->ending.reason == END_NONE) {
        FAULT_IN_ROW(check, RULES_IDENTITY, "end", "it is complete, but has no end_reason");
    }
    if (row->ending.success && !end_reason_is_natural(row->ending.reason))
        FAULT_IN_ROW(check, RULES_IDENTITY, "end", "it is a success, but its world did not end it");
}

static void check_identity(RowCheck *check)
{
    const EpisodeRow *row = &check->loaded->episode.row;
    const char *unusable = unusable_field(EPISODE_FIELDS, row);
    if (unusable)
        FAULT_IN_ROW(check, RULES_IDENTITY, "value", "%s is not a finite number or printable text",
                     unusable);
    if (check->loaded->source->kind != SOURCE_FOLDERS && !layout_is_episode_id(row->episode_id))
        FAULT_IN_ROW(check, RULES_IDENTITY, "episode_id", "its id is not one that a store gives");
    if (check->loaded->source->kind != SOURCE_FOLDERS &&
        !(row->course_hash[0] && row->git_revision[0]))
        FAULT_IN_ROW(check, RULES_IDENTITY, "value",
                     "course_hash and git_revision must not be empty");
    if (text_equal(row->git_revision, "unavailable"))
        FAULT_IN_ROW(check, RULES_IDENTITY, "value", "git_revision is \"unavailable\"");

    // Our own replay of a file of inputs has no parent.
    bool is_replay = row->setup.mode == MODE_INPUT_REPLAY, has_parent = row->parent_episode_id[0];
    if (has_parent && !is_replay && episode_is_foreign(row))
        FAULT_IN_ROW(check, RULES_IDENTITY, "parent",
                     "it has a parent_episode_id, but its mode is %s", MODE_NAMES[row->setup.mode]);
    if (is_replay && !has_parent && episode_is_foreign(row))
        FAULT_IN_ROW(check, RULES_IDENTITY, "parent",
                     "it is an input-replay, but has no parent_episode_id");
}

static bool check_image_settings(RowCheck *check)
{
    CaptureSettings settings = check->loaded->episode.row.setup.capture;
    Error error;
    bool ok = capture_settings_check(settings, &error) &&
              ((settings.every > 0) == (settings.width > 0) ||
               error_input(&error, "images need both a size and an interval"));
    if (!ok)
        FAULT_IN_ROW(check, RULES_VALUES, "value", "%s", error.message);
    return ok;
}

static void check_intrinsics(RowCheck *check)
{
    const EpisodeRow *row = &check->loaded->episode.row;
    Intrinsics stored = row->intrinsics;
    Intrinsics due =
        camera_intrinsics(row->spec.camera, row->setup.capture.width, row->setup.capture.height);
    if (stored.fx != due.fx || stored.fy != due.fy || stored.cx != due.cx || stored.cy != due.cy)
        FAULT_IN_ROW(check, RULES_VALUES, "value",
                     "fx, fy, cx and cy are %.17g, %.17g, %g and %g, but the image size and "
                     "fov_deg %.15g give %.17g, %.17g, %g and %g",
                     stored.fx, stored.fy, stored.cx, stored.cy, row->spec.camera.fov_deg, due.fx,
                     due.fy, due.cx, due.cy);
}

bool check_episode_row(RowCheck *check)
{
    check_status(check);
    check_identity(check);
    if (!check_image_settings(check))
        return false;
    check_intrinsics(check);
    return true;
}

static bool is_as_applied(const FrameRow *frame)
{
    FrameRow applied = *frame;
    bool is_same = frame_clamp_action(&applied);
    for (int i = 0; i < ACTION_AXES; i++)
        is_same &= applied.action.axes[i] == frame_action_number(frame, i);
    return is_same;
}

void check_frame_values(RowCheck *check, const RowBatch *rows)
{
    const EpisodeRow *row = &check->loaded->episode.row;
    array_for_each (frame, &rows->frames) {
        int32_t at = frame->sim_frame;
        const char *unusable = unusable_field(FRAME_FIELDS, frame);
        if (unusable)
            FAULT_IN_FRAME(check, RULES_VALUES, "value", at, "%s is not finite", unusable);
        else if (frame->frame_time_ms < 0)
            FAULT_IN_FRAME(check, RULES_VALUES, "value", at, "frame_time_ms is negative");
        else if (!episode_is_foreign(row) && !is_as_applied(frame))
            FAULT_IN_FRAME(check, RULES_VALUES, "value", at,
                           "its action is not one that the server applies");
        else if (frame->action.declared >> row->spec.buttons.count)
            FAULT_IN_FRAME(check, RULES_VALUES, "value", at, "buttons is %u, but its spec has %d",
                           (unsigned)frame->action.declared, row->spec.buttons.count);
        check->filled_frames += frame->filled;
        check->reward += frame->reward;
    }
}

void check_frame_totals(RowCheck *check)
{
    const EpisodeRow *row = &check->loaded->episode.row;
    check_total(check, RULES_VALUES, "filled_frames", row->filled_frames, check->filled_frames);
    if (!episode_is_foreign(row) && check->reward != row->total_reward)
        FAULT_IN_ROW(check, RULES_VALUES, "totals",
                     "total_reward is %.17g, but the rows give %.17g", row->total_reward,
                     check->reward);
}

static void report_stray_capture(RowCheck *check, const CaptureRow *capture)
{
    if (!check->has_stray_capture)
        FAULT_IN_ROW(check, RULES_CAPTURES, "captures",
                     "there is a capture for frame %d, which has no row", capture->sim_frame);
    check->has_stray_capture = true;
}

void check_captures(RowCheck *check, const RowBatch *rows)
{
    int32_t every = check->loaded->episode.row.setup.capture.every;
    const CaptureRow *captures = rows->captures.items;
    size_t next = 0, count = rows->captures.count;
    array_for_each (frame, &rows->frames) {
        while (next < count && captures[next].sim_frame < frame->sim_frame)
            report_stray_capture(check, &captures[next++]);
        bool is_due = every > 0 && frame->sim_frame % every == 0;
        bool is_there = next < count && captures[next].sim_frame == frame->sim_frame;
        if (is_there) {
            check->captures++;
            check->dropped_captures += captures[next].dropped;
            check->image_bytes += MIN(MAX(captures[next].image_bytes, 0), INT32_MAX);
            next++;
        }
        if (is_due != is_there)
            FAULT_IN_FRAME(check, RULES_CAPTURES, "captures", frame->sim_frame,
                           is_due ? "an image was due, but it is neither captured nor dropped"
                                  : "it is captured or dropped, but no image was due");
    }
    if (next < count)
        report_stray_capture(check, &captures[next]);
}

void check_capture_totals(RowCheck *check)
{
    const EpisodeRow *row = &check->loaded->episode.row;
    check_total(check, RULES_CAPTURES, "capture_frames", row->capture_frames,
                check->captures - check->dropped_captures);
    check_total(check, RULES_CAPTURES, "capture_dropped", row->capture_dropped,
                check->dropped_captures);
    check_total(check, RULES_CAPTURES, "image_bytes", row->image_bytes, check->image_bytes);
}
