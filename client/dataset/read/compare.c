#include "client/dataset/read/compare.h"

#include "common/base/text.h"

typedef Array(double) Distances;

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

// Pairs the frames by their numbers, so that a gap does not shift the rest.
static void compare_frames(const Episode *original, const Episode *replay, Comparison *comparison,
                           Distances *distances)
{
    const EpisodeRow *older = original->row.spec.sim_version < replay->row.spec.sim_version
                                  ? &original->row
                                  : &replay->row;
    bool has_same_buttons =
        button_set_is_equal(&original->row.spec.buttons, &replay->row.spec.buttons);
    const FrameRows *as = &original->rows.frames, *bs = &replay->rows.frames;
    for (size_t i = 0, j = 0; i < as->count || j < bs->count;) {
        int64_t in_a = i < as->count ? as->items[i].sim_frame : INT64_MAX;
        int64_t in_b = j < bs->count ? bs->items[j].sim_frame : INT64_MAX;
        if (in_a != in_b || in_a != (int64_t)i) {
            comparison->same_frames = false;
            differ(comparison, (int32_t)MIN(MIN(in_a, in_b), (int64_t)i), "sim_frame");
        }
        if (in_a == in_b) {
            FrameRow a = as->items[i], b = bs->items[j];
            if (!original->row.cuts_recorded || !replay->row.cuts_recorded) {
                frame_clear_cut_and_steering(&a);
                frame_clear_cut_and_steering(&b);
            }
            const char *column = differing_column(&a, &b, older);
            if (column)
                differ(comparison, a.sim_frame, column);
            if (a.action.declared && !has_same_buttons)
                differ(comparison, a.sim_frame, "buttons");
            comparison->same_shots &= a.action.fire == b.action.fire;
            array_push(distances, vec3_distance(a.state.position_cm, b.state.position_cm));
        }
        i += in_a <= in_b;
        j += in_b <= in_a;
    }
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
static const EventRow *next_combat_event(const Episode *episode, size_t *index)
{
    while (*index < episode->rows.events.count) {
        const EventRow *event = &episode->rows.events.items[(*index)++];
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

static void compare_shots(const Episode *original, const Episode *replay, Comparison *comparison)
{
    for (size_t i = 0, j = 0;;) {
        const EventRow *a = next_combat_event(original, &i), *b = next_combat_event(replay, &j);
        if (!a && !b)
            return;
        if (!a || !b || a->sim_frame != b->sim_frame ||
            place_in_shot(original, a) != place_in_shot(replay, b) || a->shot_id != b->shot_id ||
            !text_equal(a->event, b->event) || !text_equal(a->target_id, b->target_id) ||
            !data_is_equal(a->data, b->data)) {
            comparison->same_shots = false;
            differ(comparison, MIN(a ? a->sim_frame : INT32_MAX, b ? b->sim_frame : INT32_MAX),
                   "combat_events");
            return;
        }
    }
}

static int compare_distances(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void summarise(Distances *distances, Comparison *comparison)
{
    size_t count = distances->count;
    if (count == 0)
        return;
    double *cm = distances->items, sum_cm = 0;
    for (size_t i = 0; i < count; i++) {
        cm[i] = cm[i] <= 1e300 ? cm[i] : 1e300; // JSON has no infinity
        sum_cm += cm[i];
    }
    comparison->shared_frames = (int32_t)count;
    comparison->start_cm = cm[0];
    comparison->final_cm = cm[count - 1];
    comparison->mean_cm = sum_cm / (double)count;

    qsort(cm, count, sizeof *cm, compare_distances);
    double rank = 0.95 * (double)(count - 1);
    size_t below = (size_t)rank, above = MIN(below + 1, count - 1);
    comparison->p95_cm = cm[below] + (cm[above] - cm[below]) * (rank - (double)below);
    comparison->max_cm = cm[count - 1];
}

Comparison compare_episodes(const Episode *original, const Episode *replay)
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
    Distances distances = {0};
    compare_frames(original, replay, &result, &distances);
    compare_shots(original, replay, &result);
    summarise(&distances, &result);
    array_free(&distances);

    bool alike = result.same_seed && result.same_course && result.same_frames && result.same_shots;
    result.exact = alike && result.max_cm == 0;
    result.within_target = alike && result.is_child && result.start_cm <= TARGET_START_CM &&
                           result.mean_cm <= TARGET_MEAN_CM && result.p95_cm <= TARGET_P95_CM &&
                           result.final_cm <= TARGET_FINAL_CM;
    return result;
}

static json_t *side_json(const Episode *episode)
{
    const EpisodeRow *row = &episode->row;
    return json_pack("{ss sI si si}", "episode_id", row->episode_id, "frames",
                     (json_int_t)episode->rows.frames.count, "shots_fired", row->shots_fired,
                     "shots_hit", row->shots_hit);
}

json_t *comparison_json(const Comparison *comparison, const Episode *original,
                        const Episode *replay)
{
    const Comparison *c = comparison;
    return json_pack("{so so sb sb so ss? si sf sf sf sf sf sb sb sb sb sb}", "original",
                     side_json(original), "replay", side_json(replay), "exact", c->exact,
                     "within_target", c->within_target, "first_differing_frame",
                     c->differing_column ? json_integer(c->first_differing_frame) : json_null(),
                     "differing_column", c->differing_column, "shared_frames", c->shared_frames,
                     "start_position_error_cm", c->start_cm, "mean_position_error_cm", c->mean_cm,
                     "p95_position_error_cm", c->p95_cm, "max_position_error_cm", c->max_cm,
                     "final_position_error_cm", c->final_cm, "seed_match", c->same_seed,
                     "parent_episode_match", c->is_child, "course_hash_match", c->same_course,
                     "frame_alignment_match", c->same_frames, "combat_event_match", c->same_shots);
}
