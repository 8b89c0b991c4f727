// A source's report: index.html, summary.json and hashes.tsv (docs/reference/reports.md).
#pragma once

#include "client/dataset/read/source.h"
#include "client/dataset/report/aggregate.h"
#include "client/util/atomic_output.h"

#define REPORT_PAGE "index.html"
#define REPORT_SUMMARY "summary.json"

typedef struct Report {
    json_t *summary;
    int64_t episodes, errors, warnings;
    char first_error[ERROR_MESSAGE_MAX];
} Report;

// Writes into the output's draft. Errors in the data are no failure: they are what it reports. The
// caller releases `summary` in any case.
bool report_write(const Source *source, const ReportOptions *options, const Output *output,
                  Report *report, Error *error);
