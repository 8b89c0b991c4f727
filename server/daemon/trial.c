#include "server/daemon/trial.h"

#include "common/base/text.h"
#include "proto/note_text.h"
#include "server/daemon/core/director.h"
#include "server/daemon/folder_params.h"
#include "server/daemon/foresight.h"

static void warn(Trial *trial, const char *text)
{
    char printable[ERROR_MESSAGE_MAX];
    TEXT_COPY(printable, text);
    text_make_printable(printable);
    json_array_append_new(trial->warnings, json_string(printable));
}

static void add_fault(Trial *trial, const char *text)
{
    if (trial->faults++ == 0)
        error_set(&trial->error, ERROR_INPUT, "%s", text);
    warn(trial, text);
}

static void find_faults(Trial *trial, const Director *director)
{
    char text[ERROR_MESSAGE_MAX];
    array_for_each (note, &director->world->notes)
        if (text_equal(note->name, NOTE_SCRIPT_ERROR) &&
            note_describe(note->name, note->data, text, sizeof text))
            add_fault(trial, text);
    array_for_each (file, &trial->cupboard.files) {
        if (file->is_guess)
            continue;
        array_for_each (warning, &file->notes.warnings)
            warn(trial, *warning);
        // One that only running worlds ask for.
        Error error;
        if (file->newest && file->newest->kind == ASSET_SCRIPT &&
            !asset_set_find(&director->assets, file->newest->id) &&
            !script_check_syntax(file->request.path, bytes_span(&file->newest->bytes), &error))
            add_fault(trial, error.message);
    }
}

void trial_run(Trial *trial)
{
    trial->warnings = json_array();
    cupboard_read_changes(&trial->cupboard);
    trial->param_rules = folder_params_read(&trial->cupboard, trial->path, trial->params);
    TEXT_COPY(trial->stored_params, trial->params);
    if (!param_rules_apply(&trial->param_rules, trial->name, trial->stored_params, &trial->error))
        return;
    Scenario scenario = {.supply = {&trial->cupboard, cupboard_open_newest}};
    TEXT_COPY(scenario.path, trial->path);
    Director director;
    trial->was_built = director_build(
        &director, &(Blueprint){&scenario, .params = trial->stored_params}, &trial->error);
    if (trial->was_built)
        find_faults(trial, &director);
    director_free(&director);
    foresight_read_named_files(&trial->cupboard);
}

void trial_free(Trial *trial)
{
    cupboard_free(&trial->cupboard);
    param_rules_free(&trial->param_rules);
    json_decref(trial->warnings);
}
