#include "client/dataset/report/json_safe.h"
#include "client/dataset/report/section.h"
#include "client/dataset/report/statistics.h"

typedef struct ShotCounts {
    int64_t fired, hit;
} ShotCounts;

typedef struct ShotStats {
    ShotCounts all, by_mode[MODE_COUNT];
    Distribution hit_distance_cm;
    Breakdown hit_distance_cm_by_target;
} ShotStats;

static void count_shots(ShotCounts *counts, const EpisodeRow *row)
{
    counts->fired += row->shots_fired;
    counts->hit += row->shots_hit;
}

static void add_hit(ShotStats *ledger, const EventRow *hit)
{
    json_t *data = json_loads(hit->data, 0, NULL);
    double distance_cm = json_number_value(json_object_get(data, "distance_cm"));
    json_decref(data);
    distribution_add(&ledger->hit_distance_cm, distance_cm);
    breakdown_add(&ledger->hit_distance_cm_by_target, hit->target_id, distance_cm);
}

static void add_shots(void *state, const SectionContext *subject)
{
    ShotStats *ledger = state;
    const Episode *episode = subject->episode;
    count_shots(&ledger->all, &episode->row);
    count_shots(&ledger->by_mode[episode->row.setup.mode], &episode->row);
    array_for_each (event, &episode->rows.events)
        if (text_equal(event->event, "hit"))
            add_hit(ledger, event);
}

static json_t *counts_json(ShotCounts counts)
{
    return json_pack("{sI sI sI so}", "fired", (json_int_t)counts.fired, "hit",
                     (json_int_t)counts.hit, "missed", (json_int_t)(counts.fired - counts.hit),
                     "hit_rate", value_share(counts.hit, counts.fired));
}

static json_t *ledger_json(const void *state)
{
    const ShotStats *ledger = state;
    json_t *object = counts_json(ledger->all), *by_mode = json_object();
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (ledger->by_mode[mode].fired > 0)
            json_object_set_new(by_mode, MODE_NAMES[mode], counts_json(ledger->by_mode[mode]));
    json_object_set_new(object, "by_mode", by_mode);
    json_object_set_new(object, "hit_distance_cm", distribution_json(&ledger->hit_distance_cm));
    json_object_set_new(object, "hit_distance_cm_by_target",
                        breakdown_json(&ledger->hit_distance_cm_by_target));
    return object;
}

const Section SECTION_SHOTS = {"shots", sizeof(ShotStats), add_shots, ledger_json};
