#include "client/web/gateway/join_policy.h"

#include "common/base/text.h"
#include "proto/messages/params.h"
#include "proto/messages/recording_options.h"

static void fill_in(const JoinPolicy *policy, Join *join)
{
    EpisodeSetup *setup = &join->setup;
    join->world_is_default |= !setup->scenario[0] && !setup->params[0];
    if ((!setup->scenario[0] || text_equal(setup->scenario, policy->setup.scenario)) &&
        !join->from_episode_id[0]) {
        TEXT_COPY(setup->scenario, policy->setup.scenario);
        // What does not parse is left as it is, for the daemon to refuse.
        char params[SETTINGS_SIZE];
        TEXT_COPY(params, setup->params);
        if (policy->setup.params[0] && params_normalize(params, policy->setup.params, &(Error){0}))
            TEXT_COPY(setup->params, params);
    }
    if (!setup->tag[0])
        TEXT_COPY(setup->tag, policy->setup.tag);
    setup->capture = capture_settings_or(setup->capture, policy->setup.capture);
    if (!join->from_episode_id[0])
        join->camera = camera_or(join->camera, policy->camera);
    join->capture &= !policy->no_capture;
}

static void amend(const JoinPolicy *policy, const Message *message, Bytes *amended)
{
    Error error;
    Join join = {.capture = true};
    Welcome welcome = {0};
    if (message_is(message, &MESSAGE_JOIN) && message_read(message, &MESSAGE_JOIN, &join, &error)) {
        fill_in(policy, &join);
        message_put(amended, &MESSAGE_JOIN, &join);
    } else if (policy->setup.scenario[0] && message_is(message, &MESSAGE_WELCOME) &&
               message_read(message, &MESSAGE_WELCOME, &welcome, &error)) {
        TEXT_COPY(welcome.scenario, policy->setup.scenario);
        message_put(amended, &MESSAGE_WELCOME, &welcome);
    }
}

bool join_policy_amend(const JoinPolicy *policy, Span message, Bytes *amended)
{
    Error error;
    Message parsed;
    amended->count = 0;
    if (message_parse(&parsed, message, &error)) {
        amend(policy, &parsed, amended);
        message_free(&parsed);
    }
    return amended->count > 0;
}
