#include "server/session/seat_updates.h"

#include "common/asset/asset_cache.h"
#include "common/base/text.h"
#include "common/scene/round_mesh.h"
#include "common/scene/shot_shapes.h"
#include "common/sim/grab.h"
#include "common/sim/tasks.h"
#include "proto/messages/task_messages.h"
#include "proto/wire/limits.h"

Step seat_updates_make_step(const Seat *seat)
{
    const Pawn *pawn = &seat->match->world->pawns.items[seat->pawn];
    return (Step){
        .sim_frame = seat->frame.sim_frame,
        .last = pawn->end_reason != END_NONE,
        .filled = seat->frame.filled,
        .collision = seat->frame.collision,
        .reward = seat->frame.reward,
        .state_hash = seat->frame.state_hash,
        .shots_fired = pawn->shots_fired,
        .shots_hit = pawn->shots_hit,
        .last_shot_actor = pawn->last_shot_actor,
        .early_frames = seat->inputs.arrived_frames - 1 - seat->frame.sim_frame,
        .filled_frames = seat->filled_frames,
        .total_reward = seat->total_reward,
    };
}

Span seat_updates_make_task(Subscriber *subscriber, const Seat *seat, int32_t since_frame,
                            Bytes *bytes)
{
    const World *world = seat->match->world;
    TaskUpdate update = {grab_held(world, seat->pawn), world_task(world, seat->pawn),
                         &world->observations, since_frame, subscriber->gets_objectives};
    const StepEvents *events = subscriber->events;
    if (events && events->unseen.count > 0) {
        size_t first = ROWS_LOWER_BOUND(&events->unseen, subscriber->next_event_frame);
        update.events = events->unseen.items + first;
        update.event_count = events->unseen.count - first;
    }
    subscriber->next_event_frame = seat->frame.sim_frame + 1;
    bytes->count = 0;
    task_update_put(bytes, &update);
    return bytes_span(bytes);
}

// For a client without `sparse_actors`, which keeps its actors in an array by id.

static bool has_large_ids(const Snapshot *snapshot)
{
    array_for_each (actor, &snapshot->actors)
        if (actor->id >= SCENE_ACTORS_MAX)
            return true;
    return snapshot->complete_end > SCENE_ACTORS_MAX;
}

// Such a client predates round meshes and indoor textures too, and would drop every step that names
// one as lost.
static bool names_newer_built_ins(const Snapshot *snapshot)
{
    array_for_each (actor, &snapshot->actors)
        if (actor->body.mesh[0] &&
            (round_mesh_find(actor->body.mesh) || texture_is_indoor(actor->body.texture)))
            return true;
    return false;
}

static bool has_newer_built_ins(const Scene *scene)
{
    array_for_each (actor, &scene->actors)
        if (actor->mesh->shape != SHAPE_TRIANGLES ||
            (actor->material.texture && texture_is_indoor(actor->material.texture->name)))
            return true;
    return false;
}

static bool has_shot_meshes(const Snapshot *snapshot)
{
    array_for_each (actor, &snapshot->actors)
        if (shot_mesh_find(actor->body.mesh))
            return true;
    return false;
}

// It gets a mark as a thin box. It could not move a flash with its pawn, so that is not visible.
static ActorSnapshot without_shot_mesh(ActorSnapshot actor)
{
    if (shot_mesh_find(actor.body.mesh))
        TEXT_COPY(actor.body.mesh, MESH_BOX.name);
    if (actor.body.flags & ACTOR_SHOT_FLASH)
        actor.body.flags &= ~ACTOR_VISIBLE;
    return actor;
}

// Copies a snapshot without its shots' meshes. If it is complete, this lists each actor that it
// leaves out as a destroyed box.
static const Snapshot *make_dense(const Snapshot *snapshot, Snapshot *dense)
{
    Snapshot own = *dense;
    *dense = *snapshot;
    dense->pawns = own.pawns;
    dense->actors = own.actors;
    dense->pawns.count = dense->actors.count = 0;
    dense->complete_from = dense->complete_end = 0;
    array_for_each (pawn, &snapshot->pawns)
        array_push(&dense->pawns, *pawn);
    ActorSnapshot gone = {snapshot->complete_from,
                          pose_at((Vec3){0, 0, 0}),
                          {.mesh = "box", .size_cm = {1, 1, 1}, .flags = ACTOR_DESTROYED}};
    array_for_each (actor, &snapshot->actors) {
        for (; snapshot->complete_end > 0 && gone.id < actor->id; gone.id++)
            array_push(&dense->actors, gone);
        array_push(&dense->actors, without_shot_mesh(*actor));
        gone.id = MAX(gone.id, actor->id + 1);
    }
    for (; gone.id < snapshot->complete_end; gone.id++)
        array_push(&dense->actors, gone);
    return dense;
}

// Backpressure. A step of more than a datagram is sent reliably, so on a slow link such steps would
// queue up without end. One that is left out is like one that is lost: the next covers it.
static bool admit_large_step(Subscriber *subscriber, int32_t frame, size_t size)
{
    int64_t age = (int64_t)frame - subscriber->large_step_frame;
    int64_t unseen_frames = MAX((int64_t)frame - subscriber->seen_world_frame, 0);
    uint64_t sent = age >= 0 && age < 64 ? subscriber->large_steps << age : 0;
    uint64_t unseen = unseen_frames < 64 ? sent & ((UINT64_C(1) << unseen_frames) - 1) : sent;
    // A spectator never says what it has seen.
    if (subscriber->seen_world_frame >= 0 &&
        (size_t)__builtin_popcountll(unseen) * size > UNSEEN_STEPS_MAX_BYTES)
        return false;
    subscriber->large_step_frame = frame;
    subscriber->large_steps = sent | 1;
    return true;
}

void seat_updates_step(Subscriber *subscriber, Step step, const Snapshot *snapshot, Channel channel)
{
    Connection *connection = subscriber->connection;
    if (!connection->sparse_actors) {
        connection->is_outdated |= has_large_ids(snapshot) || names_newer_built_ins(snapshot);
        if (connection->is_outdated)
            return;
        if (snapshot->complete_end > 0 || has_shot_meshes(snapshot))
            snapshot = make_dense(snapshot, &connection->set->dense);
    }
    Bytes *entry = &connection->set->entry;
    step.seat = subscriber->number;
    entry->count = 0;
    step_put(entry, &step, snapshot);
    if (channel == CHANNEL_UNRELIABLE && entry->count > BATCH_MAX_BYTES && !step.last &&
        !admit_large_step(subscriber, snapshot->world_frame, entry->count))
        return;
    send_buffer_add_entry(&connection->send_buffer, channel, bytes_span(entry));
}

void seat_updates_assets(Subscriber *subscriber, const Seat *seat)
{
    const AssetSet *assets = &seat->match->world_runner.assets;
    while (subscriber->assets_offered < assets->count) {
        Asset *asset = assets->items[subscriber->assets_offered++];
        if (asset->kind == ASSET_SCRIPT || !asset_set_add(&subscriber->connection->assets, asset))
            continue;
        subscriber->connection->rate_limits.chunks_offered +=
            1 + asset->bytes.count / ASSET_CHUNK_BYTES;
        AssetOffer offer = {.size = (int64_t)asset->bytes.count};
        TEXT_COPY(offer.asset_id, asset->id);
        send_buffer_send(&subscriber->connection->send_buffer, &MESSAGE_ASSET, &offer);
    }
}

void seat_updates_latest_step(Subscriber *subscriber, const Seat *seat, Channel channel)
{
    seat_updates_assets(subscriber, seat);
    Snapshot *snapshot = &subscriber->connection->set->snapshot;
    world_snapshot_for(seat->match->world, seat->pawn, subscriber->seen_world_frame, snapshot);
    Step step = seat_updates_make_step(seat);
    step.task_to_put = seat_updates_make_task(subscriber, seat, subscriber->seen_world_frame,
                                              &subscriber->connection->set->task);
    seat_updates_step(subscriber, step, snapshot, channel);
}

void seat_updates_joined(Subscriber *subscriber, const Seat *seat, const char *token, Span movers)
{
    Connection *connection = subscriber->connection;
    if (!connection->sparse_actors && has_newer_built_ins(&seat->match->world->scene)) {
        connection->is_outdated = true;
        return;
    }
    const EpisodeRow unrecorded = {.setup = {.mode = MODE_BOT, .seed = seat->match->seed},
                                   .spec.render_version = RENDER_VERSION};
    const EpisodeRow *episode = seat->recording ? &seat->recording->episode : &unrecorded;
    Joined joined = {.seat = subscriber->number,
                     .pawn = seat->pawn,
                     .camera = seat->camera,
                     .scene = bytes_span(&seat->match->scene),
                     .mode = episode->setup.mode,
                     .seed = episode->setup.seed,
                     .match_size = MAX(seat->match->size, 1),
                     .scenario_match_size = seat->match->world->match_size,
                     .movers = movers,
                     .description = seat->match->world->description,
                     .sim_version = seat->match->world->sim_version,
                     .render_version = episode->spec.render_version};
    joined.layout_seed = episode->parent_episode_id[0] ? episode->layout_seed : 0;
    const Scenario *scenario = seat->match->world_runner.scenario;
    TEXT_COPY(joined.scenario,
              scenario && !seat->recording ? scenario->name : episode->setup.scenario);
    TEXT_COPY(joined.match_id, episode->match_id);
    TEXT_COPY(joined.token, token);
    TEXT_COPY(joined.episode_id, episode->episode_id);
    TEXT_COPY(joined.client_name, episode->client_name);
    seat_updates_assets(subscriber, seat);
    Bytes buttons = {0}, observations = {0};
    button_set_put(&buttons, &seat->match->world->buttons);
    joined.buttons = bytes_span(&buttons);
    observation_set_put(&observations, &seat->match->world->observations);
    joined.observations = bytes_span(&observations);
    send_buffer_send(&connection->send_buffer, &MESSAGE_JOINED, &joined);
    array_free(&buttons);
    array_free(&observations);
    seat_updates_latest_step(subscriber, seat, CHANNEL_RELIABLE);
}
