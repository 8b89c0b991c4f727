// Asks the server about a world without playing it: its buttons and observations, and its layout.
#include "client/batch/batch.h"
#include "client/dataset/split/split.h"
#include "common/base/text.h"

int simtrace_batch_found_match_size(const SimtraceBatch *batch)
{
    return MAX(batch->found_match_size, 1);
}

const char *simtrace_batch_found_scenario(const SimtraceBatch *batch)
{
    return batch->found_scenario;
}

static bool has_button_answer(const SimtraceBatch *batch)
{
    return !batch->button_query || batch->button_query->has_state;
}

SimtraceProgress simtrace_batch_find_buttons(SimtraceBatch *batch,
                                             const SimtraceJoinOptions *options,
                                             SimtraceButton buttons[SIMTRACE_BUTTONS_MAX],
                                             int *count, SimtraceError *error)
{
    if (options) {
        batch_end_button_query(batch);
        SimtraceJoinOptions own = {.scenario = options->scenario,
                                   .params = options->params,
                                   .seed = options->seed,
                                   .pace = SIMTRACE_PACE_LOCKSTEP,
                                   .no_capture = true,
                                   .match_size = 1};
        if (!(batch->button_query = simtrace_join(batch->client, &own, error)))
            return SIMTRACE_FAILED;
    }
    SimtraceProgress progress = batch_wait_until(batch, has_button_answer, error);
    if (progress != SIMTRACE_DONE)
        return progress;
    if (batch->button_query) {
        batch->found_match_size = batch->button_query->joined.scenario_match_size;
        TEXT_COPY(batch->found_scenario, batch->button_query->joined.scenario);
        const ButtonSet *declared = batch->button_query->buttons;
        batch->found_buttons = declared ? *declared : (ButtonSet){0};
        const ReceivedTask *task = batch->button_query->task;
        batch->found_observations = task ? task->observations : (ObservationSet){0};
        batch_end_button_query(batch);
    }
    *count = batch->found_buttons.count;
    for (int i = 0; i < *count; i++) {
        const ButtonDef *found = &batch->found_buttons.items[i];
        buttons[i] = (SimtraceButton){found->name, found->key, found->help};
    }
    return SIMTRACE_DONE;
}

bool simtrace_batch_found_observation(const SimtraceBatch *batch, int index,
                                      SimtraceObservation *observation)
{
    if (index < 0 || index >= batch->found_observations.count)
        return false;
    const ObservationDef *def = &batch->found_observations.items[index];
    *observation = (SimtraceObservation){def->name, def->size, def->min, def->max};
    return true;
}

// Layouts

// A server that does not know `find_layout` takes it for an ordinary join.
static bool has_layout_answer(const SimtraceBatch *batch)
{
    return !batch->layout_query || batch->layout_query->has_joined;
}

SimtraceProgress simtrace_batch_find_layout(SimtraceBatch *batch,
                                            const SimtraceJoinOptions *options,
                                            SimtraceLayout *layout, SimtraceError *error)
{
    if (options && !(batch->layout_query = client_find_layout(batch->client, options, error)))
        return SIMTRACE_FAILED;
    SimtraceProgress progress = batch_wait_until(batch, has_layout_answer, error);
    if (progress != SIMTRACE_DONE)
        return progress;
    const Closed *answer = &batch->layout_answer;
    Error problem;
    if (batch->layout_query) {
        simtrace_abort(batch->layout_query);
        error_set(&problem, ERROR_FAILED,
                  "the server is too old to tell which split a layout is in. Upgrade it");
    } else if (!text_equal(answer->code, "layout")) {
        error_set(&problem, text_equal(answer->code, "invalid") ? ERROR_INPUT : ERROR_FAILED, "%s",
                  answer->message);
    } else {
        *layout = (SimtraceLayout){answer->layout_seed, answer->layouts_repeat};
        return SIMTRACE_DONE;
    }
    client_error_to_public(&problem, error);
    return SIMTRACE_FAILED;
}

int64_t simtrace_batch_parent_layout_seed(const SimtraceBatch *batch, int slot)
{
    bool has_seat = slot >= 0 && slot < batch->options.slots && batch->seats[slot];
    return has_seat ? batch->seats[slot]->joined.layout_seed : 0;
}

const char *simtrace_split_of_seed(int64_t seed)
{
    return SPLIT_NAMES[split_of_seed(SPLIT_SEED_DEFAULT, seed)];
}
