#include "client/cli/training.h"
#include "client/dataset/export/transitions.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace export transitions",
    "SOURCE OUT",
    "Checks the episodes, and writes the training index into the folder OUT: a line for each pair\n"
    "of frames, with the state and images of the first and the action of the second.\n"
    "It replaces an earlier index there, and nothing else.",
    "simtrace export transitions runs index --where \"end_reason = 'goal'\"",
    2,
    2,
};

static void print_summary(Call *call, const Roster *roster, json_t *dataset)
{
    if (training_print_json(call, roster, json_copy(dataset)))
        return;
    json_int_t all = json_integer_value(json_object_get(dataset, "transition_count"));
    printf("Wrote %lld transition%s to %s, %lld with images\n", all, text_plural(all),
           call->arguments.items[1],
           json_integer_value(json_object_get(dataset, "sensor_policy_sample_count")));
    training_print_splits(roster,
                          json_object_get(json_object_get(dataset, "split"), "transition_counts"),
                          "transition");
}

static bool export_index(Call *call, const Source *source, TrainingOptions options, Error *error)
{
    Output output;
    if (!output_open_folder(&output, call->arguments.items[1], "export transitions", error))
        return false;
    Roster roster = {0};
    json_t *dataset = transitions_export_with_roster(&roster, source, &options, &output, error);
    bool ok = output_finish(&output, dataset != NULL, error);
    training_log_faults(&roster);
    if (ok)
        print_summary(call, &roster, dataset);
    json_decref(dataset);
    roster_free(&roster);
    return ok;
}

bool cli_export_transitions(Call *call, Error *error)
{
    TrainingFlags flags;
    if (!call_parse(call, &USAGE, OPTION_TABLES(training_table(&flags)), error))
        return false;
    Source source;
    bool ok = source_open(&source, call->arguments.items[0], flags.choice, error) &&
              export_index(call, &source, training_options(&flags), error);
    source_close(&source);
    return ok;
}
