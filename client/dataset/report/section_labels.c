#include "client/dataset/report/section.h"
#include "client/dataset/report/statistics.h"

// Each value is an episode's frames.
typedef struct Labels {
    Breakdown scenarios, clients, tags;
} Labels;

static void add_labels(void *state, const SectionContext *subject)
{
    Labels *labels = state;
    const EpisodeRow *row = &subject->episode->row;
    breakdown_add(&labels->scenarios, row->setup.scenario, row->frame_count);
    breakdown_add(&labels->clients, row->client_name, row->frame_count);
    breakdown_add(&labels->tags, row->setup.tag, row->frame_count);
}

static json_t *labels_json(const void *state)
{
    const Labels *labels = state;
    return json_pack("{so so so}", "scenario", breakdown_json(&labels->scenarios), "client_name",
                     breakdown_json(&labels->clients), "tag", breakdown_json(&labels->tags));
}

const Section SECTION_LABELS = {"frames_by", sizeof(Labels), add_labels, labels_json};
