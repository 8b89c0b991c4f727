// The report's one pass over a source. Episodes are read and checked on every core, and added up in
// their order, so the result does not depend on how many there are.
#pragma once

#include "client/dataset/report/episode_list.h"
#include "client/dataset/report/path_sample.h"
#include "client/dataset/report/sampler.h"
#include "client/dataset/report/validity.h"
#include "client/util/atomic_output.h"

#define HASH_LIST_FILE "hashes.tsv"

typedef struct ReportOptions {
    const char *where; // that chose the source's episodes, or NULL
    int64_t sample;    // episodes in the viewer, or SAMPLE_BY_SCENARIOS
    bool anonymous;    // leaves out paths, conditions, players' names, tags and settings
    json_t *telemetry; // a real match's figures, or NULL
} ReportOptions;

typedef struct ReportTotals {
    Validity validity;
    json_t *sections; // each Section's figures, under its key
    EpisodeList episodes;
    PathSample paths;
    Sampler sampler; // has chosen, and borrows the source's names
    Sha256Text combined_hash;
} ReportTotals;

// Writes the list of hashes as it goes. Invalid data is a result, not a failure. Free the totals in
// any case.
bool report_totals_run(ReportTotals *totals, const Source *source, const ReportOptions *options,
                       const Output *output, Error *error);
void report_totals_free(ReportTotals *totals);
