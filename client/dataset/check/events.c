// The rules for events. Each frame with fire pressed has fire, shot, and then hit or miss.
#include "client/dataset/check/rules.h"
#include "client/dataset/read/json_fields.h"
#include "common/base/text.h"
#include "common/sim/world.h"

#define UNIT_TOLERANCE 1e-4

typedef struct EventCheck {
    LoadedEpisode *loaded;
    int32_t shots_fired, shots_hit, script_errors;
} EventCheck;

static void check_data(LoadedEpisode *loaded, const EventRow *event)
{
    FindingLocation location;
    Fault at = finding_location_of_frame(&location, loaded, "ledger", (size_t)event->sim_frame);
    json_t *data = json_loads(event->data, 0, NULL);
    JsonFields fields = {data, &loaded->findings, at};
    if (!json_is_object(data) || !text_is_printable(event->event, strlen(event->event)) ||
        !text_is_printable(event->target_id, strlen(event->target_id))) {
        findings_add(&loaded->findings, at,
                     "an event's names are not text, or its data is not a JSON object");
    } else if (text_equal(event->event, "shot")) {
        json_fields_vec3(&fields, "origin_cm");
        double length = vec3_length(json_fields_vec3(&fields, "direction"));
        if (!fields.failed && fabs(length - 1) > UNIT_TOLERANCE)
            findings_add(&loaded->findings, at, "the shot's \"direction\" has length %.6g, not 1",
                         length);
    } else if (text_equal(event->event, "hit") || text_equal(event->event, "miss")) {
        json_fields_vec3(&fields, "impact_position_cm");
        if (json_fields_number(&fields, "distance_cm") < 0)
            json_fields_refuse(&fields, "distance_cm", "0 or more");
    }
    json_decref(data);
}

static void check_shot(EventCheck *check, size_t frame, const EventRow *const events[3])
{
    LoadedEpisode *loaded = check->loaded;
    const EventRow *outcome = events[2];
    bool is_hit = text_equal(outcome->event, "hit");
    check->shots_hit += is_hit;
    if (!text_equal(events[0]->event, "fire") || !text_equal(events[1]->event, "shot") ||
        !(is_hit || text_equal(outcome->event, "miss")))
        FAULT_IN_FRAME(loaded, "ledger", frame, "its events must be fire, shot, and hit or miss");
    else if (is_hit != (outcome->target_id[0] != '\0'))
        FAULT_IN_FRAME(loaded, "ledger", frame,
                       is_hit ? "a hit must have a target_id"
                              : "a miss must have a null target_id");
    for (int i = 0; i < 3; i++)
        if (events[i]->shot_id != check->shots_fired)
            FAULT_IN_FRAME(loaded, "ledger", frame, "shot_id is %d where %d belongs",
                           events[i]->shot_id, check->shots_fired);
}

static void check_frame(EventCheck *check, size_t frame, const EventRow *events, size_t count)
{
    LoadedEpisode *loaded = check->loaded;
    const EventRow *shot[3];
    size_t combat_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (events[i].sequence != (int32_t)i)
            FAULT_IN_FRAME(loaded, "ledger", frame, "an event's sequence is %d where %zu belongs",
                           events[i].sequence, i);
        check_data(loaded, &events[i]);
        check->script_errors += text_equal(events[i].event, SCRIPT_EVENT_ERROR);
        if (text_index(COMBAT_EVENT_NAMES, events[i].event) >= 0 && combat_count++ < 3)
            shot[combat_count - 1] = &events[i];
    }
    bool fired = loaded->episode.rows.frames.items[frame].action.fire;
    if (combat_count != (fired ? 3 : 0))
        FAULT_IN_FRAME(loaded, "ledger", frame,
                       "fire_pressed is %s, so it must have %d combat events, not %zu",
                       fired ? "true" : "false", fired ? 3 : 0, combat_count);
    else if (fired)
        check_shot(check, frame, shot);
    check->shots_fired += fired;
}

void check_shot_events(LoadedEpisode *loaded)
{
    const RowBatch *rows = &loaded->episode.rows;
    EventCheck check = {loaded};
    size_t next = 0;
    for (size_t frame = 0; frame < rows->frames.count; frame++) {
        size_t first = next;
        while (next < rows->events.count && rows->events.items[next].sim_frame == (int32_t)frame)
            next++;
        check_frame(&check, frame, next > first ? &rows->events.items[first] : NULL, next - first);
    }
    if (next < rows->events.count)
        FAULT_IN_ROW(loaded, "ledger", "there is an event for frame %d, which has no row",
                     rows->events.items[next].sim_frame);
    check_total(loaded, "shots_fired", loaded->episode.row.shots_fired, check.shots_fired);
    check_total(loaded, "shots_hit", loaded->episode.row.shots_hit, check.shots_hit);
    // An edited folder keeps the count, but only the events of its shots.
    if (!episode_is_foreign(&loaded->episode.row))
        check_total(loaded, "script_errors", loaded->episode.row.script_errors,
                    check.script_errors);
    if (check.script_errors > 0) {
        FindingLocation location;
        Fault fault = finding_location_of_row(&location, loaded, "script");
        fault.severity = SEVERITY_WARNING;
        fault.repair = NULL;
        findings_add(&loaded->findings, fault,
                     "a script failed in it, so its world may not be what was meant. `simtrace "
                     "show` gives the cause");
    }
}
