// Builds a scenario's seeds in order from 0, to learn the lowest seed of each layout. Where it
// stops depends only on the scenario's files and parameters, and never on time, so every daemon
// finds the same. It touches nothing but the scan and its scenario's supply, so it may run on any
// thread.
#pragma once

#include "common/base/map.h"
#include "server/core/scenario.h"

// Set the first two fields in a zeroed one.
typedef struct LayoutScan {
    Scenario scenario;
    char params[SETTINGS_SIZE];

    int64_t next_seed;
    bool is_finished;

    Map lowest_seeds; // by layout hash
    Map seen_assets;
    int64_t newest_layout_seed;
    bool has_repeats;
    int64_t work;
} LayoutScan;

// Goes on until it has built every seed below `end_seed`, or is finished.
void layout_scan_run(LayoutScan *scan, int64_t end_seed);

// Gives the lowest seed that is known to build the layout, which `seed` builds. Returns false if
// more of the scan could find a lower one.
bool layout_scan_find(const LayoutScan *scan, uint64_t layout_hash, int64_t seed,
                      int64_t *layout_seed);

void layout_scan_free(LayoutScan *scan);
