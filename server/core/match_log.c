#include "server/core/match_log.h"

#include "common/base/text.h"
#include "common/sim/world_physics.h"

// The writer's thread only reads the rows, so the count needs no lock.
struct MatchBlock {
    RowBatch rows;
    int32_t last_frame;
    int references;
};

static void release_block(MatchBlock *block)
{
    if (--block->references > 0)
        return;
    row_batch_free(&block->rows);
    free(block);
}

static void close_block(MatchLog *match_log)
{
    RowBatch *open = &match_log->open;
    if (open->actors.count + open->actions.count == 0)
        return;
    MatchBlock *block = memory_new(1, sizeof *block);
    *block = (MatchBlock){{.actors = open->actors, .actions = open->actions},
                          match_log->world_runner->world->frame,
                          1};
    *open = (RowBatch){.influences = open->influences};
    array_push(&match_log->blocks, block);
}

static void release_blocks_up_to(MatchLog *match_log, int32_t world_frame)
{
    size_t kept = 0;
    array_for_each (block, &match_log->blocks) {
        if ((*block)->last_frame > world_frame) {
            match_log->blocks.items[kept++] = *block;
            continue;
        }
        match_log->unconfirmed_rows -= row_batch_count(&(*block)->rows);
        release_block(*block);
    }
    match_log->blocks.count = kept;
}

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
    release_blocks_up_to(match_log, INT32_MAX);
    array_free(&match_log->blocks);
    row_batch_free(&match_log->open);
}

static int compare_actor_ids(const void *a, const void *b)
{
    ActorId first = ((const ActorRow *)a)->change.id, second = ((const ActorRow *)b)->change.id;
    return (first > second) - (first < second);
}

static void sort_actors_from(ActorRows *rows, size_t first)
{
    for (size_t i = first + 1; i < rows->count; i++) {
        if (rows->items[i].change.id < rows->items[i - 1].change.id) {
            qsort(&rows->items[first], rows->count - first, sizeof(ActorRow), compare_actor_ids);
            return;
        }
    }
}

// A replay or a branch of a pawn that joined late has no episode to store its rows with until
// then. Once they are many, it takes them from the match that it follows.
static void drop_rows_of_record(MatchLog *match_log)
{
    if (match_log->has_episode || !match_log->world_runner->record ||
        match_log->unconfirmed_rows < MATCH_LOG_LOCKSTEP_ROWS_MAX || match_log->blocks.count == 0)
        return;
    match_log->inherited_frames =
        match_log->blocks.items[match_log->blocks.count - 1]->last_frame + 1;
    release_blocks_up_to(match_log, INT32_MAX);
    match_log->unsent_rows = match_log->unconfirmed_rows;
}

static BodyVelocity rounded_velocity(BodyVelocity velocity)
{
    return (BodyVelocity){vec3_round_to_grid(velocity.linear_cm_s, BODY_VELOCITY_STEPS),
                          vec3_round_to_grid(velocity.angular_deg_s, BODY_VELOCITY_STEPS)};
}

// One row for each actor, however often it changed within the frame.
static void add_actors(RowBatch *rows, const World *world)
{
    array_for_each (moved, &world->moved_actors) {
        if (moved->frame != world->frame)
            continue;
        ActorRow row = {world->frame, world_actor_snapshot(world, moved, world->frame - 1)};
        TEXT_COPY(row.change.body.name, scene_actor(&world->scene, moved->id)->name);
        if (world_has_body(world, moved->id))
            row.velocity = rounded_velocity(world_actor_velocity(world, moved->id));
        array_push(&rows->actors, row);
    }
}

void match_log_add_step(MatchLog *match_log, const Input *inputs)
{
    const WorldRunner *world_runner = match_log->world_runner;
    const World *world = world_runner->world;
    RowBatch *rows = &match_log->open;
    drop_rows_of_record(match_log);
    size_t actors_before = rows->actors.count, rows_before = actors_before + rows->actions.count;
    while (match_log->influences_taken < world_runner->influences.count)
        array_push(&rows->influences,
                   world_runner->influences.items[match_log->influences_taken++]);
    if (match_log->actors_have_changed)
        add_actors(rows, world);
    sort_actors_from(&rows->actors, actors_before);
    match_log->actors_have_changed = false;
    array_for_each (pawn, &world->pawns)
        if (world_runner->is_shared && pawn->present)
            array_push(&rows->actions, (ActionRow){world->frame, pawn->id, inputs[pawn->id].action,
                                                   inputs[pawn->id].seen_world_frame});
    size_t open_rows = rows->actors.count + rows->actions.count;
    match_log->unconfirmed_rows += open_rows - rows_before;
    match_log->unsent_rows += open_rows - rows_before;
    if (open_rows >= MATCH_LOG_BATCH_ROWS)
        close_block(match_log);
}

void match_log_share(MatchLog *match_log, MatchLogShare *share)
{
    close_block(match_log);
    *share = (MatchLogShare){.world_frame = match_log->world_runner->world->frame,
                             .inherited_frames = match_log->inherited_frames,
                             .new_rows = match_log->unsent_rows};
    match_log->unsent_rows = 0;
    array_for_each (block, &match_log->blocks) {
        (*block)->references++;
        array_push(&share->blocks, *block);
    }
    array_for_each (influence, &match_log->open.influences)
        array_push(&share->influences, *influence);
}

void match_log_share_give(MatchLogShare *share, StoreJob *job)
{
    job->rows.influences = share->influences;
    share->influences = (InfluenceRows){0};
    job->inherited_frames = share->inherited_frames;
    array_for_each (block, &share->blocks)
        array_push(&job->match_rows, &(*block)->rows);
}

void match_log_share_free(MatchLogShare *share)
{
    array_for_each (block, &share->blocks)
        release_block(*block);
    array_free(&share->blocks);
    array_free(&share->influences);
    *share = (MatchLogShare){0};
}

void match_log_confirm(MatchLog *match_log, int32_t world_frame)
{
    release_blocks_up_to(match_log, world_frame);
    InfluenceRows *influences = &match_log->open.influences;
    size_t kept = 0;
    array_for_each (row, influences)
        if (row->world_frame > world_frame)
            influences->items[kept++] = *row;
    influences->count = kept;
}
