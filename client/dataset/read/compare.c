#include "client/dataset/read/compare.h"

#include "client/dataset/read/chunk_pass.h"
#include "common/base/text.h"

// Pairs of frames

// One episode's frames, in the order that they are stored.
typedef struct Side {
    ChunkPass pass;
    size_t next_frame, next_event, next_capture; // in the chunk
    FrameView view;                              // its frame is NULL at the end
    int64_t frames_passed;
} Side;

static void side_advance(Side *side, Error *error)
{
    const RowBatch *rows = &side->pass.rows;
    side->frames_passed += side->view.frame != NULL;
    side->view = (FrameView){0};
    while (side->next_frame == rows->frames.count) {
        if (!chunk_pass_next(&side->pass, error))
            return;
        side->next_frame = side->next_event = side->next_capture = 0;
    }
    FrameView *view = &side->view;
    view->frame = &rows->frames.items[side->next_frame++];
    int32_t sim_frame = view->frame->sim_frame;
    for (; side->next_event < rows->events.count &&
           rows->events.items[side->next_event].sim_frame <= sim_frame;
         side->next_event++) {
        const EventRow *row = &rows->events.items[side->next_event];
        if (event_is_task_row(row))
            view->task_row_count++;
        else if (view->event_count++ == 0)
            view->events = row;
    }
    while (side->next_capture < rows->captures.count &&
           rows->captures.items[side->next_capture].sim_frame <= sim_frame)
        view->capture = &rows->captures.items[side->next_capture++];
}

// A view has no frame if only the other episode has that one.
typedef struct Pair {
    const Episode *original, *replay;
    FrameView a, b;
    int64_t sim_frame, index; // the second among the original's frames
    const RowBatch *a_chunk, *b_chunk;
} Pair;

typedef void PairVisitor(void *context, const Pair *pair);

// Pairs the frames by their numbers, so that a gap does not shift the rest.
static bool visit_pairs(const Episode *original, const Episode *replay, PairVisitor *visit,
                        void *context, Error *error)
{
    Side a = {{original}}, b = {{replay}};
    side_advance(&a, error);
    side_advance(&b, error);
    while ((a.view.frame || b.view.frame) && !a.pass.failed && !b.pass.failed) {
        int64_t in_a = a.view.frame ? a.view.frame->sim_frame : INT64_MAX;
        int64_t in_b = b.view.frame ? b.view.frame->sim_frame : INT64_MAX;
        visit(context, &(Pair){original, replay, in_a <= in_b ? a.view : (FrameView){0},
                               in_b <= in_a ? b.view : (FrameView){0}, MIN(in_a, in_b),
                               a.frames_passed, &a.pass.rows, &b.pass.rows});
        if (in_a <= in_b)
            side_advance(&a, error);
        if (in_b <= in_a)
            side_advance(&b, error);
    }
    bool has_read_original = chunk_pass_finish(&a.pass);
    return chunk_pass_finish(&b.pass) && has_read_original;
}

static double distance_cm(const Pair *pair)
{
    double cm = vec3_distance(pair->a.frame->state.position_cm, pair->b.frame->state.position_cm);
    return cm <= 1e300 ? cm : 1e300; // JSON has no infinity
}

// Differences

static void differ(Comparison *comparison, int32_t frame, const char *column)
{
    if (!comparison->differing_column || frame < comparison->first_differing_frame) {
        comparison->first_differing_frame = frame;
        comparison->differing_column = column;
    }
}

static bool is_compared(const Field *field, const EpisodeRow *older)
{
    static const char *const UNCOMPARED_COLUMNS[] = {"frame_time_ms", "filled", "seen_world_frame",
                                                     NULL};
    static const char *const OURS_ALONE[] = {"state_hash", "reward", "grounded", NULL};
    return text_index(UNCOMPARED_COLUMNS, field->name) < 0 && episode_has_column(older, field) &&
           (!episode_is_foreign(older) || text_index(OURS_ALONE, field->name) < 0);
}

// Numbers are compared by value, because JSON tools do not keep the sign of a zero.
static const char *differing_column(const FrameRow *a, const FrameRow *b, const EpisodeRow *older)
{
    for (const Field *field = FRAME_FIELDS; field->name; field++) {
        bool is_equal = field->type == FIELD_DOUBLE
                            ? field_get(field, a).as_double == field_get(field, b).as_double
                            : field_is_equal(field, a, b);
        if (!is_equal && is_compared(field, older))
            return field->name;
    }
    return NULL;
}

static void compare_columns(const Pair *pair, Comparison *comparison)
{
    const EpisodeRow *original = &pair->original->row, *replay = &pair->replay->row;
    FrameRow a = *pair->a.frame, b = *pair->b.frame;
    if (!original->cuts_recorded || !replay->cuts_recorded) {
        frame_clear_cut_and_steering(&a);
        frame_clear_cut_and_steering(&b);
    }
    const char *column = differing_column(
        &a, &b, original->spec.sim_version < replay->spec.sim_version ? original : replay);
    if (column)
        differ(comparison, a.sim_frame, column);
    if (a.action.declared && !button_set_is_equal(&original->spec.buttons, &replay->spec.buttons))
        differ(comparison, a.sim_frame, "buttons");
    comparison->same_shots &= a.action.fire == b.action.fire;
}

static const char *differing_detail(const FrameView *a, const FrameView *b)
{
    if (a->frame->filled != b->frame->filled)
        return "input_source";
    if (a->frame->frame_time_ms != b->frame->frame_time_ms)
        return "frame_time_ms";
    const CaptureRow *had = a->capture, *has = b->capture;
    return (had && has ? had->dropped != has->dropped : had != has) ? "captured" : NULL;
}

// Keys that another tool has added do not count.
static bool data_is_equal(const char *a, const char *b)
{
    static const char *const KEYS[] = {"origin_cm", "direction", "impact_position_cm",
                                       "distance_cm"};
    if (text_equal(a, b))
        return true;
    json_t *left = json_loads(a, JSON_DECODE_INT_AS_REAL, NULL);
    json_t *right = json_loads(b, JSON_DECODE_INT_AS_REAL, NULL);
    bool is_equal = left && right;
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        const json_t *in_left = json_object_get(left, KEYS[i]);
        const json_t *in_right = json_object_get(right, KEYS[i]);
        is_equal &= in_left == in_right || json_equal(in_left, in_right);
    }
    json_decref(left);
    json_decref(right);
    return is_equal;
}

// Returns NULL after the last.
static const EventRow *next_combat_event(const FrameView *view, size_t *index)
{
    while (*index < view->event_count) {
        const EventRow *event = &view->events[(*index)++];
        if (text_index(COMBAT_EVENT_NAMES, event->event) >= 0)
            return event;
    }
    return NULL;
}

// Our own events of other kinds take numbers too, which a folder's `combat_events` do not count.
static int32_t place_in_shot(const Episode *episode, const EventRow *event)
{
    return episode_is_foreign(&episode->row) ? event->sequence
                                             : MIN(text_index(COMBAT_EVENT_NAMES, event->event), 2);
}

static void compare_shots(const Pair *pair, Comparison *comparison)
{
    for (size_t i = 0, j = 0;;) {
        const EventRow *a = next_combat_event(&pair->a, &i), *b = next_combat_event(&pair->b, &j);
        if (!a && !b)
            return;
        if (!a || !b || a->sim_frame != b->sim_frame ||
            place_in_shot(pair->original, a) != place_in_shot(pair->replay, b) ||
            a->shot_id != b->shot_id || !text_equal(a->event, b->event) ||
            !text_equal(a->target_id, b->target_id) || !data_is_equal(a->data, b->data)) {
            comparison->same_shots = false;
            differ(comparison, MIN(a ? a->sim_frame : INT32_MAX, b ? b->sim_frame : INT32_MAX),
                   "combat_events");
            return;
        }
    }
}

// Either side has a row where a value changes, and may have one where it does not.
static bool has_same_task(const Pair *pair)
{
    if (pair->a.task_row_count + pair->b.task_row_count == 0)
        return true;
    const ObservationSet *set = &pair->original->row.spec.observations;
    TaskTexts a = task_rows_find(pair->a_chunk, set, (int32_t)pair->sim_frame);
    TaskTexts b = task_rows_find(pair->b_chunk, set, (int32_t)pair->sim_frame);
    bool is_same = text_equal(a.instruction, b.instruction);
    for (int i = 0; i < set->count; i++)
        is_same &= a.observations[i] && b.observations[i] &&
                   text_equal(a.observations[i], b.observations[i]);
    return is_same;
}

// It leaves the sum of the distances in `mean_cm`.
static void compare_pair(void *context, const Pair *pair)
{
    Comparison *c = context;
    bool is_shared = pair->a.frame && pair->b.frame;
    c->original_frames += pair->a.frame != NULL;
    c->replay_frames += pair->b.frame != NULL;
    if (!is_shared || pair->sim_frame != pair->index) {
        c->same_frames = false;
        differ(c, (int32_t)MIN(pair->sim_frame, pair->index), "sim_frame");
    }
    if (is_shared) {
        compare_columns(pair, c);
        if (!c->differing_detail &&
            (c->differing_detail = has_same_task(pair) ? differing_detail(&pair->a, &pair->b)
                                                       : "observations or instruction"))
            c->differing_detail_frame = (int32_t)pair->sim_frame;
        c->final_cm = distance_cm(pair);
        c->start_cm = c->shared_frames++ == 0 ? c->final_cm : c->start_cm;
        c->max_cm = MAX(c->max_cm, c->final_cm);
        c->mean_cm += c->final_cm;
    }
    compare_shots(pair, c);
}

// The 95th percentile

// Keeps the `wanted` greatest distances, in at most twice their room.
typedef struct Greatest {
    size_t wanted;
    Array(double) cm;
} Greatest;

static int compare_descending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

static void keep_greatest(Greatest *greatest)
{
    if (greatest->cm.items)
        qsort(greatest->cm.items, greatest->cm.count, sizeof(double), compare_descending);
    greatest->cm.count = MIN(greatest->cm.count, greatest->wanted);
}

static void add_distance(void *context, const Pair *pair)
{
    Greatest *greatest = context;
    if (pair->a.frame && pair->b.frame)
        array_push(&greatest->cm, distance_cm(pair));
    if (greatest->cm.count == 2 * greatest->wanted)
        keep_greatest(greatest);
}

// A second pass, which knows the rank and so keeps only the distances above it.
static bool find_p95(const Episode *original, const Episode *replay, Comparison *comparison,
                     Error *error)
{
    double rank = 0.95 * (comparison->shared_frames - 1);
    Greatest greatest = {(size_t)comparison->shared_frames - (size_t)rank};
    bool ok = visit_pairs(original, replay, add_distance, &greatest, error);
    if (ok && greatest.cm.count > 0) {
        keep_greatest(&greatest);
        size_t last = greatest.cm.count - 1;
        double below = greatest.cm.items[last], above = greatest.cm.items[last - (last > 0)];
        comparison->p95_cm = below + (above - below) * (rank - floor(rank));
    }
    array_free(&greatest.cm);
    return ok;
}

bool compare_episodes(const Episode *original, const Episode *replay, Comparison *comparison,
                      Error *error)
{
    const EpisodeRow *a = &original->row, *b = &replay->row;
    Comparison result = {
        .same_seed = a->setup.seed == b->setup.seed,
        .same_course = text_equal(a->course_hash, b->course_hash),
        .same_frames = true,
        .same_shots = true,
        .is_child = text_equal(b->parent_episode_id, a->episode_id) ||
                    text_equal(a->parent_episode_id, b->episode_id) ||
                    text_equal(a->episode_id, b->episode_id),
        .first_differing_frame = -1,
    };
    if (!visit_pairs(original, replay, compare_pair, &result, error) ||
        (result.max_cm > 0 && !find_p95(original, replay, &result, error)))
        return false;
    result.mean_cm /= MAX(result.shared_frames, 1);

    bool alike = result.same_seed && result.same_course && result.same_frames && result.same_shots;
    result.exact = alike && result.max_cm == 0;
    result.within_target = alike && result.is_child && result.start_cm <= TARGET_START_CM &&
                           result.mean_cm <= TARGET_MEAN_CM && result.p95_cm <= TARGET_P95_CM &&
                           result.final_cm <= TARGET_FINAL_CM;
    *comparison = result;
    return true;
}

static json_t *side_json(const Episode *episode, int64_t frames)
{
    const EpisodeRow *row = &episode->row;
    return json_pack("{ss sI si si}", "episode_id", row->episode_id, "frames", (json_int_t)frames,
                     "shots_fired", row->shots_fired, "shots_hit", row->shots_hit);
}

json_t *comparison_json(const Comparison *comparison, const Episode *original,
                        const Episode *replay)
{
    const Comparison *c = comparison;
    return json_pack("{so so sb sb so ss? si sf sf sf sf sf sb sb sb sb sb}", "original",
                     side_json(original, c->original_frames), "replay",
                     side_json(replay, c->replay_frames), "exact", c->exact, "within_target",
                     c->within_target, "first_differing_frame",
                     c->differing_column ? json_integer(c->first_differing_frame) : json_null(),
                     "differing_column", c->differing_column, "shared_frames", c->shared_frames,
                     "start_position_error_cm", c->start_cm, "mean_position_error_cm", c->mean_cm,
                     "p95_position_error_cm", c->p95_cm, "max_position_error_cm", c->max_cm,
                     "final_position_error_cm", c->final_cm, "seed_match", c->same_seed,
                     "parent_episode_match", c->is_child, "course_hash_match", c->same_course,
                     "frame_alignment_match", c->same_frames, "combat_event_match", c->same_shots);
}
