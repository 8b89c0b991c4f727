// The report's paths from above: a bounded sample for each scenario, and every path of the first
// few matches.
#pragma once

#include "client/dataset/report/sections.h"

#define PATH_SCENARIOS_MAX 16

typedef struct ScenarioPaths {
    char scenario[NAME_SIZE];
    bool is_foreign;
    json_t *outline; // only what all the sampled courses have in common
    bool varies;     // whether any has more than that
    json_t *paths;
    json_t *courses; // a few episodes, each with its own outline
    json_int_t episodes, stride;
    int64_t by_outcome[END_REASON_COUNT][2]; // and by success
} ScenarioPaths;

// A zeroed one is empty.
typedef struct PathSample {
    ScenarioPaths scenarios[PATH_SCENARIOS_MAX];
    size_t scenario_count;
    json_t *match_maps; // by match id
} PathSample;

bool path_sample_add(PathSample *sample, const Episode *episode, Error *error);
// `maps`, a list with one for each scenario, and `match_maps`.
json_t *path_sample_json(const PathSample *sample);
void path_sample_free(PathSample *sample);
