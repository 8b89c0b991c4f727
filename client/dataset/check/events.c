// The rules for events. Each frame with fire pressed has fire, shot, and then hit or miss.
#include "client/dataset/check/rules.h"
#include "client/dataset/read/json_fields.h"
#include "common/base/text.h"
#include "common/sim/world.h"

#define UNIT_TOLERANCE 1e-4

static void check_data(RowCheck *check, const EventRow *event)
{
    FindingLocation location;
    Fault at = finding_location_of_frame(&location, check->loaded, "ledger", event->sim_frame);
    json_t *data = json_loads(event->data, 0, NULL);
    JsonFields fields = {data, &check->findings[RULES_EVENTS], at};
    if (!json_is_object(data) || !text_is_printable(event->event, strlen(event->event)) ||
        !text_is_printable(event->target_id, strlen(event->target_id))) {
        findings_add(&check->findings[RULES_EVENTS], at,
                     "an event's names are not text, or its data is not a JSON object");
    } else if (text_equal(event->event, "shot")) {
        json_fields_vec3(&fields, "origin_cm");
        double length = vec3_length(json_fields_vec3(&fields, "direction"));
        if (!fields.failed && fabs(length - 1) > UNIT_TOLERANCE)
            findings_add(&check->findings[RULES_EVENTS], at,
                         "the shot's \"direction\" has length %.6g, not 1", length);
    } else if (text_equal(event->event, "hit") || text_equal(event->event, "miss")) {
        json_fields_vec3(&fields, "impact_position_cm");
        if (json_fields_number(&fields, "distance_cm") < 0)
            json_fields_refuse(&fields, "distance_cm", "0 or more");
    }
    json_decref(data);
}

static void check_task_row(RowCheck *check, const EventRow *row)
{
    if (!task_row_is_valid(row, &check->loaded->episode.row.spec.observations))
        FAULT_IN_FRAME(check, RULES_EVENTS, "observations", row->sim_frame,
                       "an observation, the instruction or the starting state has a value that it "
                       "cannot have");
}

// A value holds until it changes, so a chunk that starts with all of them has them throughout.
static void check_observations_exist(RowCheck *check, const RowBatch *rows)
{
    const EpisodeRow *episode = &check->loaded->episode.row;
    const ObservationSet *set = &episode->spec.observations;
    if (set->count == 0 || rows->frames.count == 0)
        return;
    int32_t frame = rows->frames.items[0].sim_frame;
    TaskTexts texts =
        task_rows_find(rows, set, frame == 0 && !episode_is_foreign(episode) ? -1 : frame);
    for (int i = 0; i < set->count; i++)
        if (!texts.observations[i])
            FAULT_IN_FRAME(check, RULES_EVENTS, "observations", frame,
                           "the observation '%s' has no value", set->items[i].name);
}

static void check_shot(RowCheck *check, int32_t frame, const EventRow *const events[3])
{
    const EventRow *outcome = events[2];
    bool is_hit = text_equal(outcome->event, "hit");
    check->shots_hit += is_hit;
    if (!text_equal(events[0]->event, "fire") || !text_equal(events[1]->event, "shot") ||
        !(is_hit || text_equal(outcome->event, "miss")))
        FAULT_IN_FRAME(check, RULES_EVENTS, "ledger", frame,
                       "its events must be fire, shot, and hit or miss");
    else if (is_hit != (outcome->target_id[0] != '\0'))
        FAULT_IN_FRAME(check, RULES_EVENTS, "ledger", frame,
                       is_hit ? "a hit must have a target_id"
                              : "a miss must have a null target_id");
    if (check->next_shot_id == SHOT_ID_UNKNOWN)
        check->next_shot_id = MIN(MAX(events[0]->shot_id, 0), frame);
    for (int i = 0; i < 3; i++)
        if (events[i]->shot_id != check->next_shot_id)
            FAULT_IN_FRAME(check, RULES_EVENTS, "ledger", frame, "shot_id is %d where %d belongs",
                           events[i]->shot_id, check->next_shot_id);
}

static void check_frame(RowCheck *check, const FrameRow *row, const EventRow *events, size_t count)
{
    int32_t frame = row->sim_frame;
    const EventRow *shot[3];
    size_t combat_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (events[i].sequence != (int32_t)i)
            FAULT_IN_FRAME(check, RULES_EVENTS, "ledger", frame,
                           "an event's sequence is %d where %zu belongs", events[i].sequence, i);
        if (event_is_task_row(&events[i]))
            check_task_row(check, &events[i]);
        else if (i > 0 && event_is_task_row(&events[i - 1]))
            FAULT_IN_FRAME(check, RULES_EVENTS, "ledger", frame, "an event has no name");
        else
            check_data(check, &events[i]);
        check->script_errors += text_equal(events[i].event, SCRIPT_EVENT_ERROR);
        if (text_index(COMBAT_EVENT_NAMES, events[i].event) >= 0 && combat_count++ < 3)
            shot[combat_count - 1] = &events[i];
    }
    bool fired = row->action.fire;
    if (combat_count != (fired ? 3 : 0))
        FAULT_IN_FRAME(check, RULES_EVENTS, "ledger", frame,
                       "fire_pressed is %s, so it must have %d combat events, not %zu",
                       fired ? "true" : "false", fired ? 3 : 0, combat_count);
    else if (fired)
        check_shot(check, frame, shot);
    check->next_shot_id += fired && check->next_shot_id != SHOT_ID_UNKNOWN;
}

static void report_stray_event(RowCheck *check, const EventRow *event)
{
    if (!check->has_stray_event)
        FAULT_IN_ROW(check, RULES_EVENTS, "ledger",
                     "there is an event for frame %d, which has no row", event->sim_frame);
    check->has_stray_event = true;
}

void check_events(RowCheck *check, const RowBatch *rows)
{
    const EventRow *events = rows->events.items;
    size_t next = 0, count = rows->events.count;
    array_for_each (frame, &rows->frames) {
        while (next < count && events[next].sim_frame < frame->sim_frame)
            report_stray_event(check, &events[next++]);
        size_t first = next;
        while (next < count && events[next].sim_frame == frame->sim_frame)
            next++;
        check_frame(check, frame, next > first ? &events[first] : NULL, next - first);
    }
    if (next < count)
        report_stray_event(check, &events[next]);
    check_observations_exist(check, rows);
}

void check_event_totals(RowCheck *check)
{
    const EpisodeRow *row = &check->loaded->episode.row;
    check_total(check, RULES_EVENTS, "shots_fired", row->shots_fired, check->next_shot_id);
    check_total(check, RULES_EVENTS, "shots_hit", row->shots_hit, check->shots_hit);
    // An edited folder keeps the count, but only the events of its shots.
    if (!episode_is_foreign(row))
        check_total(check, RULES_EVENTS, "script_errors", row->script_errors, check->script_errors);
    if (check->script_errors > 0) {
        FindingLocation location;
        Fault fault = finding_location_of_row(&location, check->loaded, "script");
        fault.severity = SEVERITY_WARNING;
        fault.repair = NULL;
        findings_add(&check->findings[RULES_EVENTS], fault,
                     "a script failed in it, so its world may not be what was meant. `simtrace "
                     "show` gives the cause");
    }
}
