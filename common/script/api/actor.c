#include "common/script/api/actor.h"

#include "common/script/api/animation.h"
#include "common/script/api/arg_check.h"
#include "common/script/api/character.h"
#include "common/script/api/delegates.h"
#include "common/script/api/geometry.h"
#include "common/script/api/light.h"
#include "common/script/api/parent.h"
#include "common/script/api/pawn.h"
#include "common/script/api/rigid_body.h"
#include "common/script/api/style.h"
#include "common/script/runtime/budget.h"
#include "common/script/runtime/script_files.h"
#include "common/script/runtime/scripts.h"

#define MOVE_COST 20
// Loading a script makes a table of globals and a function for each of its own.
#define ATTACH_COST 500

static Pose pose_of_self(lua_State *lua)
{
    const World *world = host_of(lua)->world;
    EntityId entity = entity_self(lua);
    parent_follow(lua, entity);
    return entity_pawn(world, entity) ? entity_pose(world, entity) : entity_actor(lua, 1)->pose;
}

static void move_actor(lua_State *lua, ActorId id, Pose pose, bool is_teleport)
{
    World *world = host_of(lua)->world;
    const Actor *actor = scene_actor(&world->scene, id);
    if ((actor->flags & ACTOR_DYNAMIC) && vec3_distance(actor->pose.scale, pose.scale) > 0)
        script_raise(lua, "a body cannot change its scale. Destroy it, and spawn another");
    if (actor->flags & (ACTOR_BLOCKS_PAWNS | ACTOR_DYNAMIC)) {
        Actor moved = *actor;
        actor_set_pose(&moved, pose);
        budget_charge_for_pushes(lua, (Bounds){vec3_min(actor->bounds.min, moved.bounds.min),
                                               vec3_max(actor->bounds.max, moved.bounds.max)});
    }
    if (actor->flags & ACTOR_CHARACTER)
        character_charge_for_placing(lua, pose.location_cm);
    parent_charge_for_children(lua, id);
    world_move_actor(world, id, pose);
    if (is_teleport)
        world_mark_teleport(world, id);
    attachment_keep_pose(world, id);
}

// What is gone stays where it was, so a script need not check before each move.
int entity_move_self(lua_State *lua, Pose pose, bool is_teleport)
{
    ScriptHost *host = host_of(lua);
    EntityId entity = entity_self(lua);
    sandbox_charge(lua, MOVE_COST);
    if (!lengths_are_valid(pose.location_cm))
        return luaL_error(lua, "the actor would be more than %d from the origin",
                          (int)SCENE_LENGTH_MAX_CM);
    if (entity_is_gone(host->world, entity))
        return 0;
    const Pawn *pawn = entity_pawn(host->world, entity);
    if (pawn)
        pawn_teleport(host, pawn, pose);
    else
        move_actor(lua, entity, pose, is_teleport);
    entities_announce_moves(lua);
    return 0;
}

static int get_location(lua_State *lua)
{
    return vector_push(lua, pose_of_self(lua).location_cm);
}

static int get_rotation(lua_State *lua)
{
    return quat_push(lua, pose_of_self(lua).rotation);
}

static int get_scale(lua_State *lua)
{
    return vector_push(lua, pose_of_self(lua).scale);
}

static int get_forward(lua_State *lua)
{
    return vector_push(lua, basis_from_quat(pose_of_self(lua).rotation).forward);
}

static int get_right(lua_State *lua)
{
    return vector_push(lua, basis_from_quat(pose_of_self(lua).rotation).right);
}

static int set_location(lua_State *lua)
{
    Pose pose = pose_of_self(lua);
    pose.location_cm = value_lengths(lua, 2, "the location");
    return entity_move_self(lua, pose, true);
}

static int set_rotation(lua_State *lua)
{
    Pose pose = pose_of_self(lua);
    pose.rotation = value_rotation(lua, 2, "the rotation");
    return entity_move_self(lua, pose, false);
}

static int set_scale(lua_State *lua)
{
    Pose pose = pose_of_self(lua);
    pose.scale = value_scale(lua, 2, "the scale");
    return entity_move_self(lua, pose, false);
}

static int add_world_location(lua_State *lua)
{
    Pose pose = pose_of_self(lua);
    pose.location_cm = vec3_add(pose.location_cm, value_lengths(lua, 2, "the move"));
    return entity_move_self(lua, pose, false);
}

static int add_world_rotation(lua_State *lua)
{
    Pose pose = pose_of_self(lua);
    pose.rotation = quat_compose(value_rotation(lua, 2, "the rotation"), pose.rotation);
    return entity_move_self(lua, pose, false);
}

static int get_name(lua_State *lua)
{
    entity_self(lua);
    return entity_push_name_object(lua, 1);
}

static int get_class(lua_State *lua)
{
    bool is_of_pawn = entity_pawn(host_of(lua)->world, entity_self(lua));
    const char *name = is_of_pawn ? "" : entity_actor(lua, 1)->class_name;
    lua_pushstring(lua, name[0] ? name : NULL);
    return 1;
}

static int to_string(lua_State *lua)
{
    entity_self(lua);
    entity_push_name(lua, 1);
    return 1;
}

static int is_pawn(lua_State *lua)
{
    lua_pushboolean(lua, entity_pawn(host_of(lua)->world, entity_self(lua)) != NULL);
    return 1;
}

static int is_valid(lua_State *lua)
{
    lua_pushboolean(lua, !entity_is_gone(host_of(lua)->world, entity_self(lua)));
    return 1;
}

File *entity_read_script(lua_State *lua, int index, const char *what)
{
    size_t count = host_of(lua)->scripts.count;
    budget_charge(lua, WORK_SPAWNS, ATTACH_COST + (int64_t)count / 4);
    if (count >= HOST_SCRIPTS_MAX)
        script_raise(lua, "a world may run at most %d scripts", HOST_SCRIPTS_MAX);
    return files_open_path(lua, ASSET_SCRIPT, value_text(lua, index, what), 0, what);
}

static int attach_script(lua_State *lua)
{
    EntityId entity = entity_self(lua);
    script_attach(host_of(lua), entity_read_script(lua, 2, "the script"), entity);
    return 0;
}

static int destroy(lua_State *lua)
{
    World *world = host_of(lua)->world;
    EntityId entity = entity_self(lua);
    if (entity_pawn(world, entity))
        return luaL_error(lua, "a pawn cannot be destroyed. Use GameMode:EndEpisode");
    if (entity_is_gone(world, entity))
        return 0;
    if (entity_actor(lua, 1)->flags & (ACTOR_BLOCKS_PAWNS | ACTOR_DYNAMIC))
        budget_charge_for_waking(lua, WORK_SPAWNS);
    world_restyle_actor(world, entity, entity_actor(lua, 1)->material, ACTOR_DESTROYED);
    return 0;
}

static int push_new_table(lua_State *lua)
{
    lua_newtable(lua);
    return 1;
}

int data_get(lua_State *lua)
{
    host_of(lua)->has_data = true;
    class_push_slot(lua, 1, ENTITY_DATA, push_new_table);
    return 1;
}

static int get_on_transform_changed(lua_State *lua)
{
    class_push_slot(lua, 1, ENTITY_ON_TRANSFORM_CHANGED, multicast_push_new);
    return 1;
}

static const luaL_Reg METHODS[] = {
    {"GetLocation", get_location},
    {"SetLocation", set_location},
    {"GetRotation", get_rotation},
    {"SetRotation", set_rotation},
    {"GetScale", get_scale},
    {"SetScale", set_scale},
    {"AddWorldLocation", add_world_location},
    {"AddWorldRotation", add_world_rotation},
    {"GetForwardDirection", get_forward},
    {"GetRightDirection", get_right},
    {"GetName", get_name},
    {"GetRootComponent", entity_get_component},
    {"IsPawn", is_pawn},
    {"IsValid", is_valid},
    {"GetStyle", style_get},
    {"SetStyle", style_set},
    {"AttachScript", attach_script},
    {"Destroy", destroy},
    {NULL},
};

static const luaL_Reg ADDED_METHODS[] = {
    {"GetVelocity", rigid_body_get_velocity},
    {"SetVelocity", rigid_body_set_velocity},
    {"GetAngularVelocity", rigid_body_get_angular_velocity},
    {"SetAngularVelocity", rigid_body_set_angular_velocity},
    {"AddImpulse", rigid_body_add_impulse},
    {"GetMass", rigid_body_get_mass},
    {"SetParent", parent_set},
    {"GetParent", parent_get},
    {"GetClass", get_class},
    {"GetLight", light_get},
    {"SetLight", light_set},
    {"PlayAnimation", animation_play_method},
    {"StopAnimation", animation_stop_method},
    {"GetAnimation", animation_get_method},
    {"GetAnimations", animation_list_method},
    {NULL},
};

static const luaL_Reg FIELDS[] = {
    {"Data", data_get}, {"OnTransformChanged", get_on_transform_changed}, {NULL}};

static const luaL_Reg METAMETHODS[] = {{"__tostring", to_string}, {NULL}};

const ScriptClass ACTOR_CLASS = {"Actor",           NULL,         METHODS, FIELDS, METAMETHODS,
                                 ENTITY_SLOT_COUNT, ADDED_METHODS};
