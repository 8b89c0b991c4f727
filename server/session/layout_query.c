#include "server/session/layout_query.h"

#include "common/base/text.h"
#include "common/scene/layout_hash.h"
#include "server/core/world_runner.h"

bool layout_query_is_ready(const ServerIo *io, const Scenario *scenario, const char *params)
{
    bool has_repeats;
    return io->find_repeats(io->context, scenario, params, &has_repeats);
}

static bool hash_layout(BuiltLayout *layout, Error *error)
{
    WorldRunner world_runner;
    WorldDef world_def = {layout->scenario, .seed = layout->seed, .params = layout->params};
    bool was_built = world_runner_build(&world_runner, &world_def, error);
    if (was_built)
        layout->hash = scene_layout_hash(&world_runner.world->scene);
    else
        text_make_printable(error->message);
    world_runner_free(&world_runner);
    return was_built;
}

static bool find_answer(const Admission *admission, EpisodeSetup *setup, Closed *answer,
                        Error *error)
{
    const ServerIo *io = admission->io;
    BuiltLayout layout = {admission_resolve_scenario(admission, setup, error), setup->params,
                          setup->seed};
    if (!layout.scenario)
        return false;
    if (setup->seed < 0)
        return error_input(error, "a seed cannot be negative");
    if (!io->find_repeats(io->context, layout.scenario, layout.params, &answer->layouts_repeat))
        return error_input(error, "a join with find_layout takes no actions");
    answer->layout_seed = setup->seed;
    if (!answer->layouts_repeat)
        return true;
    return hash_layout(&layout, error) &&
           io->find_layout_seed(io->context, &layout, &answer->layout_seed);
}

void layout_query_answer(const Admission *admission, Connection *connection, Join *join)
{
    Closed answer = {join->seat, "layout"};
    Error error = {0};
    if (!find_answer(admission, &join->setup, &answer, &error)) {
        connection_refuse_seat(connection, join->seat, "invalid", error.message);
        return;
    }
    // As for any join that builds a world: a large batch asks several times for each seat.
    if (answer.layouts_repeat)
        rate_limit_add_credit(&connection->rate_limits);
    send_buffer_send(&connection->send_buffer, &MESSAGE_CLOSED, &answer);
}
