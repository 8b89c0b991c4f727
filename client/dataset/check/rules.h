// The parts of check_rows and check_images. Each adds to the reading's findings.
#pragma once

#include "client/dataset/read/place.h"

// Report an error in the episode's own row, or in the frame row at an index.
#define FAULT_IN_ROW(reading, rule, ...) \
    findings_add(&(reading)->findings, place_of_row(&(Place){0}, reading, rule), __VA_ARGS__)
#define FAULT_IN_FRAME(reading, rule, index, ...)                                         \
    findings_add(&(reading)->findings, place_of_frame(&(Place){0}, reading, rule, index), \
                 __VA_ARGS__)

// Reports a total of the episode's row that its rows do not bear out.
void check_total(Reading *reading, const char *name, int64_t listed, int64_t counted);

// These three need frame i at index i.
void check_ledger(Reading *reading);
void check_scene(Reading *reading);
void check_match(Reading *reading);

// Images that no row names, and a manifest's count of files and bytes.
void check_files(Reading *reading);
