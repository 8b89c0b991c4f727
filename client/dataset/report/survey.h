// The report's one pass over a source. Episodes are read and checked on every core, and added up in
// their order, so the result does not depend on how many there are.
#pragma once

#include "client/dataset/report/paths.h"
#include "client/dataset/report/report.h"
#include "client/dataset/report/sampler.h"
#include "client/dataset/report/validity.h"

typedef struct Survey {
    Validity validity;
    json_t *sections; // each Section's figures, under its key
    Paths paths;
    Sampler sampler; // has chosen, and borrows the source's names
    Sha256Text combined_hash;
} Survey;

// Writes the list of hashes as it goes. Invalid data is a result, not a failure. Free the survey in
// any case.
bool survey_run(Survey *survey, const Source *source, const ReportOptions *options,
                const Output *output, Error *error);
void survey_free(Survey *survey);
