// What every training export says about its episodes, in dataset.json and left_out.jsonl.
#pragma once

#include "client/dataset/export/export_plan.h"
#include "client/util/atomic_output.h"

#define DATASET_FILE "dataset.json"
#define LEFT_OUT_FILE "left_out.jsonl"

// Each takes a roster that is settled.

// The rule, each used seed's split, and the number of episodes in each split.
json_t *plan_json_split(const ExportPlan *plan);

// An object from split to count. Like Unreal SimTrace's, it has no entry for an empty split.
json_t *plan_json_split_counts(const int64_t counts[SPLIT_COUNT]);

// Adds the keys that describe the source, and which of its episodes were used.
void plan_json_add_source(const ExportPlan *plan, json_t *dataset);

// Writes dataset.json, and left_out.jsonl with a line for each episode that is not used.
bool plan_json_write(const ExportPlan *plan, const json_t *dataset, const Output *output,
                     Error *error);

// An object from each reason for leaving out to its count.
json_t *plan_json_left_out_counts(const ExportPlan *plan);
