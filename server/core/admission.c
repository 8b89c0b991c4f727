#include "server/core/admission.h"

#include <jansson.h>

#include "common/base/text.h"
#include "proto/messages/params.h"
#include "proto/messages/recording_options.h"
#include "server/core/param_rules.h"

// Beyond `max_seats`, for episodes that have ended and are being saved.
#define SEATS_SAVING_MAX 8192

static bool resolve_capture(const Admission *admission, CaptureSettings *capture, bool wants_images,
                            Error *error)
{
    CaptureSettings defaults = admission->config->capture;
    if (!capture_settings_check(*capture, error))
        return false;
    if (wants_images && defaults.every == 0 && (capture->width || capture->every))
        return error_input(error, "this server draws no images. Start it without --no-capture");
    *capture = wants_images ? capture_settings_or(*capture, defaults) : (CaptureSettings){0};
    return true;
}

bool admission_check_settings(const char *settings, Error *error)
{
    json_t *value = json_loads(settings, 0, NULL);
    bool is_object = json_is_object(value);
    json_decref(value);
    return is_object || error_input(error, "settings must be a JSON object");
}

static bool resolve_setup(const Admission *admission, EpisodeSetup *setup, bool wants_images,
                          Error *error)
{
    if (!setup->tag[0])
        TEXT_COPY(setup->tag, admission->config->tag);
    if (!setup->settings[0])
        TEXT_COPY(setup->settings, "{}");
    return (setup->seed >= 0 || error_input(error, "a seed cannot be negative")) &&
           admission_check_settings(setup->settings, error) &&
           resolve_capture(admission, &setup->capture, wants_images, error);
}

bool admission_check(const Admission *admission, EpisodeSetup *setup, bool wants_images,
                     Refusal *refusal)
{
    size_t max_seats = (size_t)admission->config->max_seats;
    if (admission->matches->stopping) {
        refusal->code = "stopping";
        error_set(&refusal->error, ERROR_FAILED, "the server is stopping");
        return false;
    }
    if (admission->matches->seats_playing >= max_seats ||
        admission->matches->seats.count >= max_seats + SEATS_SAVING_MAX) {
        refusal->code = "full";
        error_set(
            &refusal->error, ERROR_FAILED,
            "the server is full, with %zu seat%s. Wait, or start it with a higher --max-seats",
            max_seats, text_plural((int64_t)max_seats));
        return false;
    }
    refusal->code = "invalid";
    return resolve_setup(admission, setup, wants_images, &refusal->error);
}

bool admission_check_space(const Admission *admission, Refusal *refusal)
{
    if (!admission->shortage || admission->shortage->kind == ERROR_NONE)
        return true;
    *refusal = (Refusal){"no_space", *admission->shortage};
    return false;
}

const Scenario *admission_find_scenario(const Admission *admission, EpisodeSetup *setup,
                                        Error *error)
{
    const Scenario *scenario = admission->config->scenario;
    if (!setup->scenario[0])
        TEXT_COPY(setup->scenario, scenario->name);
    bool is_default = text_equal(setup->scenario, scenario->name);
    if (!params_normalize(setup->params, is_default ? admission->config->params : "", error))
        return NULL;
    return is_default
               ? scenario
               : admission->io->find_scenario(admission->io->context, setup->scenario, error);
}

const Scenario *admission_resolve_scenario(const Admission *admission, EpisodeSetup *setup,
                                           Error *error)
{
    const Scenario *scenario = admission_find_scenario(admission, setup, error);
    if (!scenario || !scenario->param_rules)
        return scenario;
    return param_rules_apply(scenario->param_rules, scenario->name, setup->params, error) ? scenario
                                                                                          : NULL;
}
