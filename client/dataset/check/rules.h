// The parts of check_rows and check_images. Each adds to the loaded episode's findings.
#pragma once

#include "client/dataset/read/finding_location.h"

// Report an error in the episode's own row, or in the frame row at an index.
#define FAULT_IN_ROW(loaded, rule, ...) \
    findings_add(&(loaded)->findings,   \
                 finding_location_of_row(&(FindingLocation){0}, loaded, rule), __VA_ARGS__)
#define FAULT_IN_FRAME(loaded, rule, index, ...)                                        \
    findings_add(&(loaded)->findings,                                                   \
                 finding_location_of_frame(&(FindingLocation){0}, loaded, rule, index), \
                 __VA_ARGS__)

// Reports a total of the episode's row that differs from the count of its rows.
static inline void check_total(LoadedEpisode *loaded, const char *name, int64_t listed,
                               int64_t counted)
{
    if (listed != counted)
        FAULT_IN_ROW(loaded, "totals", "%s is %lld, but the rows give %lld", name,
                     (long long)listed, (long long)counted);
}

// These three need frame i at index i.
void check_shot_events(LoadedEpisode *loaded);
void check_scene(LoadedEpisode *loaded);
void check_match(LoadedEpisode *loaded);

// Images that no row names, and a manifest's count of files and bytes.
void check_files(LoadedEpisode *loaded);
