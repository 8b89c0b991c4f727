#include "server/core/match_log.h"

#include "common/base/text.h"

static void on_actor_changed(void *match_log, const ActorMove *move)
{
    (void)move;
    ((MatchLog *)match_log)->actors_have_changed = true;
}

void match_log_open(MatchLog *match_log, const WorldRunner *world_runner)
{
    *match_log = (MatchLog){world_runner};
    actor_move_delegate_add(&world_runner->world->on_actor_moved, on_actor_changed, match_log);
    actor_move_delegate_add(&world_runner->world->on_actor_changed, on_actor_changed, match_log);
}

void match_log_free(MatchLog *match_log)
{
    row_batch_free(&match_log->unconfirmed);
}

// One row for each actor, however often it changed within the frame.
static void add_actors(RowBatch *rows, const World *world)
{
    array_for_each (moved, &world->moved_actors) {
        if (moved->frame != world->frame)
            continue;
        ActorRow row = {world->frame, world_actor_snapshot(world, moved, world->frame - 1)};
        TEXT_COPY(row.change.body.name, scene_actor(&world->scene, moved->id)->name);
        array_push(&rows->actors, row);
    }
}

void match_log_add_step(MatchLog *match_log, const Input *inputs)
{
    const WorldRunner *world_runner = match_log->world_runner;
    const World *world = world_runner->world;
    RowBatch *rows = &match_log->unconfirmed;
    while (match_log->influences_taken < world_runner->influences.count)
        array_push(&rows->influences,
                   world_runner->influences.items[match_log->influences_taken++]);
    if (match_log->actors_have_changed)
        add_actors(rows, world);
    match_log->actors_have_changed = false;
    array_for_each (pawn, &world->pawns)
        if (world_runner->is_shared && pawn->present)
            array_push(&rows->actions, (ActionRow){world->frame, pawn->id, inputs[pawn->id].action,
                                                   inputs[pawn->id].seen_world_frame});
}

#define COPY_ROWS(to, from)        \
    do {                           \
        (to)->count = 0;           \
        array_for_each (row, from) \
            array_push(to, *row);  \
    } while (0)

int32_t match_log_copy(const MatchLog *match_log, RowBatch *batch)
{
    COPY_ROWS(&batch->actors, &match_log->unconfirmed.actors);
    COPY_ROWS(&batch->influences, &match_log->unconfirmed.influences);
    COPY_ROWS(&batch->actions, &match_log->unconfirmed.actions);
    return match_log->world_runner->world->frame;
}

#define KEEP_ROWS_AFTER(rows, frame)          \
    do {                                      \
        size_t kept = 0;                      \
        array_for_each (row, rows)            \
            if (row->world_frame > (frame))   \
                (rows)->items[kept++] = *row; \
        (rows)->count = kept;                 \
    } while (0)

void match_log_confirm(MatchLog *match_log, int32_t world_frame)
{
    KEEP_ROWS_AFTER(&match_log->unconfirmed.actors, world_frame);
    KEEP_ROWS_AFTER(&match_log->unconfirmed.influences, world_frame);
    KEEP_ROWS_AFTER(&match_log->unconfirmed.actions, world_frame);
}
