#include "common/sim/world_state.h"

#include "common/scene/scene_copy.h"

static size_t world_state_unshare(World *world)
{
    size_t bytes = scene_unshare(&world->scene) + array_unshare(&world->pawns) +
                   array_unshare(&world->tasks) + array_unshare(&world->moved_actors) +
                   array_unshare(&world->moved_places) + array_unshare(&world->script_events) +
                   array_unshare(&world->attachments) + array_unshare(&world->characters.list) +
                   array_unshare(&world->passable_bodies) + text_unshare(&world->physics_failure);
    array_for_each (event, &world->script_events)
        bytes += text_unshare(&event->data);
    world->segments_taken = memory_copy_or_null(world->segments_taken, WORLD_SEGMENTS_TAKEN_BYTES);
    bytes += world->segments_taken ? WORLD_SEGMENTS_TAKEN_BYTES : 0;
    if (world->physics) {
        world->physics = physics_copy(world->physics);
        bytes += physics_state_bytes(world->physics);
    }

    // Each step fills these before it reads them.
    memset(&world->shots, 0, sizeof world->shots);
    world->motions = (Motions){0};
    world->contacts = NULL;
    world->contact_count = 0;
    return bytes;
}

void world_state_free(World *world)
{
    array_for_each (event, &world->script_events)
        free(event->data);
    array_free(&world->script_events);
    array_free(&world->shots);
    array_free(&world->attachments);
    array_free(&world->characters.list);
    array_free(&world->moved_places);
    free(world->segments_taken);
    array_free(&world->motions);
    array_free(&world->pawns);
    array_free(&world->tasks);
    array_free(&world->moved_actors);
    physics_destroy(world->physics);
    array_free(&world->passable_bodies);
    free(world->physics_failure);
    scene_free(&world->scene);
}

size_t world_state_save(const World *world, World *saved)
{
    *saved = *world;
    return world_state_unshare(saved);
}

void world_state_restore(World *world, const World *saved)
{
    World live = *world;
    *world = *saved;
    world_state_unshare(world);
    world->on_tick = live.on_tick;
    world->on_pawns_moved = live.on_pawns_moved;
    world->on_pawn_spawned = live.on_pawn_spawned;
    world->on_pawn_ended = live.on_pawn_ended;
    world->on_shot = live.on_shot;
    world->on_actor_moved = live.on_actor_moved;
    world->on_actor_changed = live.on_actor_changed;
    world->on_actor_removed = live.on_actor_removed;
    world->on_script_event = live.on_script_event;
    world->end_rule = live.end_rule;
    world_state_free(&live);
}
