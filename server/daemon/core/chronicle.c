#include "server/daemon/core/chronicle.h"

#include "common/base/text.h"

static void on_actor_changed(void *chronicle, const ActorMove *move)
{
    (void)move;
    ((Chronicle *)chronicle)->actors_have_changed = true;
}

void chronicle_open(Chronicle *chronicle, const Director *director)
{
    *chronicle = (Chronicle){director};
    actor_move_delegate_add(&director->world->on_actor_moved, on_actor_changed, chronicle);
    actor_move_delegate_add(&director->world->on_actor_changed, on_actor_changed, chronicle);
}

void chronicle_free(Chronicle *chronicle)
{
    row_batch_free(&chronicle->unconfirmed);
}

// One row for each actor, however often it changed within the frame.
static void add_actors(RowBatch *rows, const World *world)
{
    array_for_each (moved, &world->moved_actors) {
        if (moved->frame != world->frame)
            continue;
        ActorRow row = {world->frame, world_actor_snapshot(world, moved, world->frame - 1)};
        TEXT_COPY(row.change.body.name, world->scene.actors.items[moved->id].name);
        array_push(&rows->actors, row);
    }
}

void chronicle_add_step(Chronicle *chronicle, const Input *inputs)
{
    const Director *director = chronicle->director;
    const World *world = director->world;
    RowBatch *rows = &chronicle->unconfirmed;
    while (chronicle->influences_taken < director->influences.count)
        array_push(&rows->influences, director->influences.items[chronicle->influences_taken++]);
    if (chronicle->actors_have_changed)
        add_actors(rows, world);
    chronicle->actors_have_changed = false;
    array_for_each (pawn, &world->pawns)
        if (director->is_shared && pawn->present)
            array_push(&rows->actions, (ActionRow){world->frame, pawn->id,
                                                   recorded_action_from(inputs[pawn->id].action),
                                                   inputs[pawn->id].seen_world_frame});
}

#define COPY_ROWS(to, from)        \
    do {                           \
        (to)->count = 0;           \
        array_for_each (row, from) \
            array_push(to, *row);  \
    } while (0)

int32_t chronicle_copy(const Chronicle *chronicle, RowBatch *batch)
{
    COPY_ROWS(&batch->actors, &chronicle->unconfirmed.actors);
    COPY_ROWS(&batch->influences, &chronicle->unconfirmed.influences);
    COPY_ROWS(&batch->actions, &chronicle->unconfirmed.actions);
    return chronicle->director->world->frame;
}

#define KEEP_ROWS_AFTER(rows, frame)          \
    do {                                      \
        size_t kept = 0;                      \
        array_for_each (row, rows)            \
            if (row->world_frame > (frame))   \
                (rows)->items[kept++] = *row; \
        (rows)->count = kept;                 \
    } while (0)

void chronicle_confirm(Chronicle *chronicle, int32_t world_frame)
{
    KEEP_ROWS_AFTER(&chronicle->unconfirmed.actors, world_frame);
    KEEP_ROWS_AFTER(&chronicle->unconfirmed.influences, world_frame);
    KEEP_ROWS_AFTER(&chronicle->unconfirmed.actions, world_frame);
}
