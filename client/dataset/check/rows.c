// Takes an episode's chunks through the rules: all of them in one pass, or those of a range.
#include "client/dataset/check/check.h"
#include "client/dataset/check/rules.h"
#include "client/dataset/read/chunk_pass.h"
#include "client/dataset/read/kept_chunks.h"

static void report_misnumbered(RowCheck *check, int64_t index, int32_t found, int64_t expected)
{
    FindingLocation location;
    Fault fault = finding_location_of_frame(&location, check->loaded, "frames",
                                            (int32_t)MIN(index, INT32_MAX));
    fault.frame = (int32_t)MIN(found, expected);
    findings_add(
        &check->findings[RULES_NUMBERING], fault, "it is %s: sim_frame is %d where %lld belongs",
        found > expected ? "missing" : "repeated or out of order", found, (long long)expected);
}

// `index` is that of the first among the episode's frames. Returns the number that is due next.
static int64_t check_numbering(RowCheck *check, const FrameRows *frames, int64_t index,
                               int64_t expected)
{
    array_for_each (frame, frames) {
        if (frame->sim_frame != expected)
            report_misnumbered(check, index, frame->sim_frame, expected);
        expected = frame->sim_frame + INT64_C(1);
        index++;
    }
    return expected;
}

static bool is_numbered(const RowCheck *check)
{
    return check->findings[RULES_NUMBERING].errors == 0;
}

static void check_chunk(RowCheck *check, const RowBatch *rows)
{
    check_frame_values(check, rows);
    check_events(check, rows);
    check_poses(check, rows);
    check_captures(check, rows);
}

// Gives the episode the findings of the groups before `end`, and frees the rest.
static bool finish(RowCheck *check, RuleGroup end)
{
    for (RuleGroup group = 0; group < RULE_GROUP_COUNT; group++) {
        if (group < end)
            findings_append(&check->loaded->findings, &check->findings[group]);
        findings_free(&check->findings[group]);
    }
    return check->loaded->findings.errors == 0;
}

static bool finish_unreadable(RowCheck *check, const Error *error)
{
    finish(check, RULES_IDENTITY);
    return finding_add_unreadable(check->loaded, error);
}

// All chunks

static void count_rows(RowCounts *counts, const RowBatch *rows)
{
    counts->frames += (int64_t)rows->frames.count;
    counts->captures += (int64_t)rows->captures.count;
    array_for_each (capture, &rows->captures) {
        if (capture->dropped)
            continue;
        counts->images++;
        frame_set_add(&counts->image_frames, capture->sim_frame);
    }
}

static bool check_all_chunks(RowCheck *check, bool has_usable_row, bool keeps_rows, Error *error)
{
    RowCounts *counts = &check->loaded->counts;
    frame_set_free(&counts->image_frames);
    *counts = (RowCounts){0};
    ChunkPass pass = {&check->loaded->episode};
    KeptChunks kept = {0};
    for (int64_t expected = 0; chunk_pass_next(&pass, error);) {
        expected = check_numbering(check, &pass.rows.frames, counts->frames, expected);
        if (has_usable_row && is_numbered(check)) {
            check_chunk(check, &pass.rows);
            note_inputs_and_victims(check, &pass.rows);
        }
        count_rows(counts, &pass.rows);
        if (keeps_rows)
            kept_chunks_offer(&kept, &pass.rows);
    }
    kept_chunks_attach(&kept, &check->loaded->episode);
    if (counts->frames == 0)
        FAULT_IN_FRAME(check, RULES_NUMBERING, "frames", 0, "there are no frames");
    return chunk_pass_finish(&pass);
}

static bool check_all_rows(LoadedEpisode *loaded, bool keeps_rows)
{
    if (!loaded->was_read)
        return false;
    RowCheck check = {loaded};
    Scene scene;
    Error error;
    bool has_usable_row = check_episode_row(&check);
    bool has_scene = has_usable_row && check_scene(&check, &scene);
    bool was_read = check_all_chunks(&check, has_usable_row, keeps_rows, &error);
    RuleGroup end = is_numbered(&check) ? RULE_GROUP_COUNT : RULES_VALUES;
    if (was_read && has_usable_row && is_numbered(&check)) {
        check_frame_totals(&check);
        check_event_totals(&check);
        check_capture_totals(&check);
        check_branch(&check);
        was_read = check_match(&check, has_scene ? &scene : NULL, &error);
    }
    check_total(&check, RULES_NUMBERING,
                loaded->source->kind == SOURCE_FOLDERS ? "trajectory_frames" : "frame_count",
                loaded->episode.row.frame_count, loaded->counts.frames);
    if (has_scene)
        scene_free(&scene);
    loaded->checked.row = loaded->checked.all_chunks = true;
    return was_read ? finish(&check, end) : finish_unreadable(&check, &error);
}

bool check_rows(LoadedEpisode *loaded)
{
    return check_all_rows(loaded, false);
}

bool check_rows_and_keep(LoadedEpisode *loaded)
{
    return check_all_rows(loaded, true);
}

// A range

static bool check_row_and_scene(LoadedEpisode *loaded)
{
    RowCheck check = {loaded};
    Scene scene;
    if (check_episode_row(&check) && check_scene(&check, &scene))
        scene_free(&scene);
    check_branch(&check);
    if (loaded->episode.row.frame_count <= 0)
        FAULT_IN_FRAME(&check, RULES_NUMBERING, "frames", 0, "there are no frames");
    loaded->checked.row = true;
    return finish(&check, RULE_GROUP_COUNT);
}

bool check_chunk_rows(LoadedEpisode *loaded, int32_t index, const RowBatch *rows)
{
    RowCheck check = {loaded, .next_shot_id = index == 0 ? 0 : SHOT_ID_UNKNOWN};
    int32_t first = index * EPISODE_CHUNK_FRAMES, frame_count = loaded->episode.row.frame_count;
    int64_t end = first + MIN(EPISODE_CHUNK_FRAMES, frame_count - first);
    int64_t next = check_numbering(&check, &rows->frames, first, first);
    if (is_numbered(&check) && next != end)
        FAULT_IN_FRAME(&check, RULES_NUMBERING, "frames", (int32_t)MIN(next, end),
                       "it is %s: the episode should have %d frames",
                       next < end ? "missing" : "one too many", frame_count);
    if (is_numbered(&check))
        check_chunk(&check, rows);
    return finish(&check, RULE_GROUP_COUNT);
}

static bool check_one_chunk(LoadedEpisode *loaded, int32_t index, RowBatch *rows)
{
    Error error;
    if (!episode_read_chunk(&loaded->episode, index, rows, &error))
        return finish_unreadable(&(RowCheck){loaded}, &error);
    frame_set_add(&loaded->checked.chunks, index);
    return check_chunk_rows(loaded, index, rows);
}

bool check_frames(LoadedEpisode *loaded, FrameRange range)
{
    if (!loaded->was_read)
        return false;
    bool ok = loaded->checked.row ? loaded->findings.errors == 0 : check_row_and_scene(loaded);
    int32_t first = MAX(range.first, 0), end = MIN(range.end, loaded->episode.row.frame_count);
    if (loaded->checked.all_chunks || first >= end)
        return ok;
    RowBatch rows = {0};
    for (int32_t i = first / EPISODE_CHUNK_FRAMES; ok && i <= (end - 1) / EPISODE_CHUNK_FRAMES; i++)
        ok = frame_set_has(&loaded->checked.chunks, i) || check_one_chunk(loaded, i, &rows);
    row_batch_free(&rows);
    return ok;
}
