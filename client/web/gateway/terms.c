#include "client/web/gateway/terms.h"

#include "common/base/text.h"
#include "proto/params.h"
#include "proto/recording_options.h"

static void fill_in(const Terms *terms, Join *join)
{
    EpisodeSetup *setup = &join->setup;
    if ((!setup->scenario[0] || text_equal(setup->scenario, terms->setup.scenario)) &&
        !join->from_episode_id[0]) {
        TEXT_COPY(setup->scenario, terms->setup.scenario);
        // What does not parse is left as it is, for the daemon to refuse.
        char params[SETTINGS_SIZE];
        TEXT_COPY(params, setup->params);
        if (terms->setup.params[0] && params_settle(params, terms->setup.params, &(Error){0}))
            TEXT_COPY(setup->params, params);
    }
    if (!setup->tag[0])
        TEXT_COPY(setup->tag, terms->setup.tag);
    setup->capture = capture_settings_or(setup->capture, terms->setup.capture);
    join->capture &= !terms->no_capture;
}

static void amend(const Terms *terms, const Message *message, Bytes *amended)
{
    Error error;
    Join join = {.capture = true};
    Welcome welcome = {0};
    if (message_is(message, &MESSAGE_JOIN) && message_read(message, &MESSAGE_JOIN, &join, &error)) {
        fill_in(terms, &join);
        message_put(amended, &MESSAGE_JOIN, &join);
    } else if (terms->setup.scenario[0] && message_is(message, &MESSAGE_WELCOME) &&
               message_read(message, &MESSAGE_WELCOME, &welcome, &error)) {
        TEXT_COPY(welcome.scenario, terms->setup.scenario);
        message_put(amended, &MESSAGE_WELCOME, &welcome);
    }
}

bool terms_amend(const Terms *terms, Span message, Bytes *amended)
{
    Error error;
    Message parsed;
    amended->count = 0;
    if (message_parse(&parsed, message, &error)) {
        amend(terms, &parsed, amended);
        message_free(&parsed);
    }
    return amended->count > 0;
}
