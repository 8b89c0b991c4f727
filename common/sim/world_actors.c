// Changes to a world's actors, and the snapshots that follow from them. Declared in world.h.
#include "common/sim/world_actors.h"

#include "common/sim/world_physics.h"
#include "common/sim/world_state.h"

// A client that is no further behind than this is told of each destruction in a delta.
#define DESTROYED_KEPT_FRAMES 32
// Beyond this many, none is kept past its own frame.
#define DESTROYED_KEPT_MAX 4096

const MovedActor *world_find_moved(const World *world, ActorId id)
{
    const Actor *actor = scene_actor(&world->scene, id);
    size_t slot = actor ? (size_t)scene_slot(&world->scene, actor) : SIZE_MAX;
    int32_t place = slot < world->moved_places.count ? world->moved_places.items[slot] : 0;
    return place ? &world->moved_actors.items[place - 1] : NULL;
}

// Call it before the change.
static MovedActor *mark_changed(World *world, ActorId id)
{
    const Actor *actor = scene_actor(&world->scene, id);
    size_t slot = (size_t)scene_slot(&world->scene, actor);
    while (world->moved_places.count <= slot)
        array_push(&world->moved_places, 0);
    int32_t *place = &world->moved_places.items[slot];
    if (!*place) {
        array_push(&world->moved_actors, (MovedActor){id, .frame = -1, .body_frame = -1});
        *place = (int32_t)world->moved_actors.count;
    }
    MovedActor *moved = &world->moved_actors.items[*place - 1];
    if (moved->frame != world_frame_of_change(world)) {
        moved->earlier_pose = actor->pose;
        moved->path_start_cm = actor->pose.location_cm;
        moved->was_teleported = false;
    }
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

void world_set_actor_pose(World *world, ActorId id, Pose pose)
{
    mark_changed(world, id);
    scene_move(&world->scene, id, without_negative_zeros(pose));
    actor_move_delegate_broadcast(&world->on_actor_moved, &(ActorMove){world, id});
}

void world_move_actor(World *world, ActorId id, Pose pose)
{
    if (world->physics)
        world_physics_notice_move(world, scene_actor(&world->scene, id), pose);
    world_set_actor_pose(world, id, pose);
}

void world_place_effect(World *world, ActorId id, Pose pose)
{
    mark_changed(world, id)->path_start_cm = pose.location_cm;
    scene_move(&world->scene, id, without_negative_zeros(pose));
    actor_move_delegate_broadcast(&world->on_actor_changed, &(ActorMove){world, id});
}

void world_mark_teleport(World *world, ActorId id)
{
    MovedActor *moved = mark_changed(world, id);
    moved->path_start_cm = scene_actor(&world->scene, id)->pose.location_cm;
    moved->was_teleported = true;
}

void world_mark_velocity_changed(World *world, ActorId id)
{
    mark_changed(world, id);
    actor_move_delegate_broadcast(&world->on_actor_changed, &(ActorMove){world, id});
}

static void announce_body(World *world, ActorId id)
{
    mark_changed(world, id)->body_frame = world_frame_of_change(world);
    actor_move_delegate_broadcast(&world->on_actor_changed, &(ActorMove){world, id});
}

// Spawning and destroying

static bool is_segment_taken(const World *world, ActorId id)
{
    uint16_t value = actor_segment(id);
    return world->segments_taken && world->segments_taken[value / 64] >> value % 64 & 1;
}

// An actor that the scene was built with keeps its value for good.
static void update_segment(World *world, const Actor *actor)
{
    if (!world->segments_taken)
        return;
    uint16_t value = actor_segment(actor->id);
    uint64_t *word = &world->segments_taken[value / 64], bit = UINT64_C(1) << value % 64;
    bool is_taken = actor->id < world->scene.built_count || !(actor->flags & ACTOR_DESTROYED);
    *word = is_taken ? *word | bit : *word & ~bit;
}

static bool is_full(const World *world)
{
    size_t slots = world->scene.actors.count;
    bool is_being_built = world->frame < 0 && world->pawns.count == 0;
    if (is_being_built || !rule_destroyed_actors_are_removed(world->sim_version))
        return slots >= SCENE_ACTORS_MAX;
    return world->live_actors >= SCENE_ACTORS_MAX || slots >= SCENE_SLOTS_MAX;
}

ActorId world_next_actor_id(World *world)
{
    ActorId id = world->scene.next_id;
    if (id >= UINT16_MAX && !world->segments_taken) {
        world->segments_taken = memory_new(1, WORLD_SEGMENTS_TAKEN_BYTES);
        array_for_each (actor, &world->scene.actors)
            update_segment(world, actor);
    }
    while (is_segment_taken(world, id))
        id++;
    return is_full(world) || id > ACTOR_ID_MAX ? ACTOR_NONE : id;
}

ActorId world_spawn_actor(World *world, const Actor *actor)
{
    Actor copy = *actor;
    copy.id = world_next_actor_id(world);
    if (copy.id == ACTOR_NONE)
        return ACTOR_NONE;
    actor_set_pose(&copy, without_negative_zeros(copy.pose));
    scene_spawn(&world->scene, &copy);
    if (world->physics && (copy.flags & ACTOR_BLOCKS_PAWNS))
        physics_wake(world->physics, copy.bounds);
    world->live_actors++;
    update_segment(world, &copy);
    announce_body(world, copy.id);
    return copy.id;
}

void world_restyle_actor(World *world, ActorId id, Material material, uint32_t flags)
{
    Actor *actor = scene_actor(&world->scene, id);
    bool destroys = flags & ~actor->flags & ACTOR_DESTROYED;
    if (world->physics)
        world_physics_notice_flags(world, actor, flags);
    actor->material = material;
    scene_set_flags(&world->scene, id, flags);
    if (destroys) {
        world->live_actors--;
        update_segment(world, actor);
    }
    announce_body(world, id);
}

void world_set_actor_light(World *world, const Actor *changed)
{
    Actor *actor = scene_actor(&world->scene, changed->id);
    const Light *now = &actor->light, *next = &changed->light;
    bool differs = now->intensity != next->intensity || now->radius_cm != next->radius_cm ||
                   now->angle_deg != next->angle_deg ||
                   color_to_rgb(actor->material.color) != color_to_rgb(changed->material.color);
    actor->material.color = changed->material.color;
    actor->light = changed->light;
    actor->is_switched_off = changed->is_switched_off;
    actor->intensity_when_on = changed->intensity_when_on;
    if (differs)
        announce_body(world, actor->id);
}

void world_set_actor_animation(World *world, ActorId id, Animation animation)
{
    animation.current.speed = without_negative_zero(animation.current.speed);
    animation.current.offset_s = without_negative_zero(animation.current.offset_s);
    scene_actor(&world->scene, id)->animation =
        animation_is_set(&animation) ? animation : (Animation){0};
    announce_body(world, id);
}

void world_set_actor_posture(World *world, ActorId id, Posture posture)
{
    Actor *actor = scene_actor(&world->scene, id);
    if (actor->posture == posture)
        return;
    mark_changed(world, id);
    actor->posture = posture;
    actor_move_delegate_broadcast(&world->on_actor_changed, &(ActorMove){world, id});
}

static bool release_if_old(void *object, ActorId id)
{
    World *world = object;
    int32_t frame = world_find_moved(world, id)->frame;
    bool are_many = world->scene.destroyed_count > DESTROYED_KEPT_MAX;
    if (frame >= world->frame - (are_many ? 0 : DESTROYED_KEPT_FRAMES))
        return false;
    world->removed_frame = MAX(world->removed_frame, frame);
    actor_move_delegate_broadcast(&world->on_actor_removed, &(ActorMove){world, id});
    return true;
}

void world_remove_destroyed(World *world)
{
    Scene *scene = &world->scene;
    bool is_due =
        world->frame % DESTROYED_KEPT_FRAMES == 0 || scene->destroyed_count > DESTROYED_KEPT_MAX;
    if (!is_due || !rule_destroyed_actors_are_removed(world->sim_version))
        return;
    scene_remove_destroyed(scene, release_if_old, world);

    // Every spawned actor has a place, so there was one for each slot.
    world->moved_places.count = scene->actors.count;
    size_t kept = 0;
    array_for_each (moved, &world->moved_actors) {
        const Actor *actor = scene_actor(scene, moved->id);
        if (actor) {
            world->moved_actors.items[kept++] = *moved;
            world->moved_places.items[scene_slot(scene, actor)] = (int32_t)kept;
        }
    }
    world->moved_actors.count = kept;
}

// Snapshots

ActorSnapshot world_actor_snapshot(const World *world, const MovedActor *moved, int32_t since_frame)
{
    const Actor *actor = scene_actor(&world->scene, moved->id);
    return (ActorSnapshot){moved->id, actor->pose,
                           moved->body_frame > since_frame ? actor_body(actor) : (ActorBody){""},
                           actor->posture};
}

void world_snapshot_for(const World *world, PawnId viewer, int32_t since_frame, Snapshot *snapshot)
{
    snapshot->world_frame = world->frame;
    snapshot->pawns.count = 0;
    snapshot->actors.count = 0;
    memcpy(snapshot->scores, world->scores, sizeof snapshot->scores);
    array_for_each (pawn, &world->pawns) {
        bool is_exact = pawn->id == viewer || viewer == PAWN_ALL;
        const Actor *body =
            pawn->body == ACTOR_NONE ? NULL : scene_actor(&world->scene, pawn->body);
        if (pawn->present || pawn->id == viewer)
            array_push(&snapshot->pawns,
                       (PawnSnapshot){pawn->id, is_exact ? pawn->state : pawn_as_seen(&pawn->state),
                                      pawn->body, pawn->team, pawn->health,
                                      body ? body->posture : 0, pawn->flash.exists,
                                      pawn->flash.actor, pawn->flash.distance_cm});
    }
    const Scene *scene = &world->scene;
    bool is_complete = since_frame < world->removed_frame;
    snapshot->complete_from = is_complete ? scene->built_count : 0;
    snapshot->complete_end = is_complete ? scene->next_id : 0;
    since_frame = is_complete ? -1 : since_frame;
    array_for_each (moved, &world->moved_actors) {
        if (moved->frame <= since_frame)
            continue;
        uint32_t flags = scene_actor(scene, moved->id)->flags;
        // One that this frame's shot has destroyed is listed, so that the shooter can name it.
        if (is_complete && (flags & ACTOR_DESTROYED) && moved->id >= scene->built_count &&
            moved->frame < world->frame)
            continue;
        // The moves of a body and of a flash follow from their pawn.
        if (!(flags & (ACTOR_PAWN | ACTOR_SHOT_FLASH)) || moved->body_frame > since_frame)
            array_push(&snapshot->actors, world_actor_snapshot(world, moved, since_frame));
    }
}

void world_snapshot(const World *world, int32_t since_frame, Snapshot *snapshot)
{
    world_snapshot_for(world, PAWN_ALL, since_frame, snapshot);
}
