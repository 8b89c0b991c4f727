// Changes to a world's actors, and the snapshots that follow from them. Declared in world.h.
#include "common/sim/world.h"

const MovedActor *world_find_moved(const World *world, ActorId id)
{
    int32_t place = (size_t)id < world->moved_places.count ? world->moved_places.items[id] : 0;
    return place ? &world->moved_actors.items[place - 1] : NULL;
}

// Call it before the change.
static MovedActor *mark_changed(World *world, ActorId id)
{
    while (world->moved_places.count <= (size_t)id)
        array_push(&world->moved_places, 0);
    int32_t *place = &world->moved_places.items[id];
    if (!*place) {
        array_push(&world->moved_actors, (MovedActor){id, .frame = -1, .body_frame = -1});
        *place = (int32_t)world->moved_actors.count;
    }
    MovedActor *moved = &world->moved_actors.items[*place - 1];
    if (moved->frame != world_frame_of_change(world))
        moved->earlier_pose = world->scene.actors.items[id].pose;
    moved->frame = world_frame_of_change(world);
    return moved;
}

// SQLite does not keep the sign of a zero, and what is drawn from the store must be the same.
static Pose without_negative_zeros(Pose pose)
{
    Quat turn = pose.rotation;
    Vec3 axis = vec3_without_negative_zero((Vec3){turn.x, turn.y, turn.z});
    return (Pose){vec3_without_negative_zero(pose.location_cm),
                  {axis.x, axis.y, axis.z, without_negative_zero(turn.w)},
                  vec3_without_negative_zero(pose.scale)};
}

void world_move_actor(World *world, ActorId id, Pose pose)
{
    mark_changed(world, id);
    scene_move(&world->scene, id, without_negative_zeros(pose));
    actor_move_delegate_broadcast(&world->on_actor_moved, &(ActorMove){world, id});
}

static void announce_body(World *world, ActorId id)
{
    mark_changed(world, id)->body_frame = world_frame_of_change(world);
    actor_move_delegate_broadcast(&world->on_actor_changed, &(ActorMove){world, id});
}

ActorId world_spawn_actor(World *world, const Actor *actor)
{
    ActorId id = (ActorId)world->scene.actors.count;
    if (id == SCENE_ACTORS_MAX)
        return ACTOR_NONE;
    Actor copy = *actor;
    actor_set_pose(&copy, without_negative_zeros(copy.pose));
    array_push(&world->scene.actors, copy);
    announce_body(world, id);
    return id;
}

void world_restyle_actor(World *world, ActorId id, Material material, uint32_t flags)
{
    world->scene.actors.items[id].material = material;
    world->scene.actors.items[id].flags = flags;
    announce_body(world, id);
}

ActorSnapshot world_actor_snapshot(const World *world, const MovedActor *moved, int32_t since_frame)
{
    const Actor *actor = &world->scene.actors.items[moved->id];
    return (ActorSnapshot){moved->id, actor->pose,
                           moved->body_frame > since_frame ? actor_body(actor) : (ActorBody){""}};
}

void world_snapshot_for(const World *world, PawnId viewer, int32_t since_frame, Snapshot *snapshot)
{
    snapshot->world_frame = world->frame;
    snapshot->pawns.count = 0;
    snapshot->actors.count = 0;
    memcpy(snapshot->scores, world->scores, sizeof snapshot->scores);
    array_for_each (pawn, &world->pawns) {
        bool is_exact = pawn->id == viewer || viewer == PAWN_ALL;
        if (pawn->present || pawn->id == viewer)
            array_push(&snapshot->pawns,
                       (PawnSnapshot){pawn->id, is_exact ? pawn->state : pawn_as_seen(&pawn->state),
                                      pawn->body, pawn->team, pawn->health});
    }
    array_for_each (moved, &world->moved_actors) {
        // A body's moves follow from its pawn.
        bool is_body = world->scene.actors.items[moved->id].flags & ACTOR_PAWN;
        if ((is_body ? moved->body_frame : moved->frame) > since_frame)
            array_push(&snapshot->actors, world_actor_snapshot(world, moved, since_frame));
    }
}

void world_snapshot(const World *world, int32_t since_frame, Snapshot *snapshot)
{
    world_snapshot_for(world, PAWN_ALL, since_frame, snapshot);
}
