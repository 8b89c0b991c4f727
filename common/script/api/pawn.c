#include "common/script/api/pawn.h"

#include "common/script/api/actor.h"
#include "common/script/api/arg_check.h"
#include "common/script/api/geometry.h"
#include "common/script/api/rigid_body.h"
#include "common/script/api/task.h"

#define INPUT_MAX 1e9
#define SPEED_MAX_CM_S 1e5
#define HEALTH_MAX 1000000

const Pawn *pawn_read(lua_State *lua, int index, const char *what)
{
    return entity_pawn(host_of(lua)->world,
                       *(EntityId *)class_check(lua, index, &PAWN_CLASS, what));
}

static const Pawn *pawn_self(lua_State *lua)
{
    return entity_pawn(host_of(lua)->world, *(EntityId *)class_self(lua, &PAWN_CLASS));
}

static bool is_same_turn(Quat a, Quat b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w;
}

void pawn_notice_move(ScriptHost *host, const Pawn *pawn)
{
    Pose pose = entity_pose(host->world, entity_of_pawn(pawn->id));
    Pose *announced = &host->orders.items[pawn->id].announced_pose;
    if (vec3_distance(pose.location_cm, announced->location_cm) > 0 ||
        !is_same_turn(pose.rotation, announced->rotation))
        array_push(&host->moved, entity_of_pawn(pawn->id));
    *announced = pose;
}

void pawn_teleport(ScriptHost *host, const Pawn *pawn, Pose pose)
{
    PawnState state = pawn->state;
    state.position_cm = pose.location_cm;
    // The way from a yaw to a quaternion and back would round it.
    if (!is_same_turn(pose.rotation, entity_pose(host->world, entity_of_pawn(pawn->id)).rotation)) {
        Vec3 forward = basis_from_quat(pose.rotation).forward;
        state.yaw_deg = wrap_360_deg(atan2_deg(forward.y, forward.x));
    }
    world_place_pawn(host->world, pawn->id, &state);
    pawn_notice_move(host, pawn);
}

void pawn_apply_requests(ScriptHost *host, const Pawn *pawn)
{
    PawnRequests *orders = &host->orders.items[pawn->id];
    double *axes = orders->axes;
    if (!pawn->present)
        return;
    if (vec3_length(orders->movement) > 0) {
        // Limited as a whole, since a limit on each axis would change its direction.
        Basis facing = basis_from_view(0, pawn->state.yaw_deg);
        Vec3 move = basis_to_local(&facing, vec3_limit(vec3_flat(orders->movement), 1));
        axes[AXIS_MOVE_FORWARD] += move.x;
        axes[AXIS_MOVE_RIGHT] += move.y;
        orders->movement = (Vec3){0, 0, 0};
    }
    if (!(axes[0] || axes[1] || axes[2] || axes[3] || orders->jump || orders->reward))
        return;
    // Not clamped yet: the limits are for the sum with the seat's action.
    Action extra = {.axes = {(float)axes[0], (float)axes[1], (float)axes[2], (float)axes[3]},
                    .jump = orders->jump};
    world_steer_pawn(host->world, pawn->id, &extra);
    world_reward_pawn(host->world, pawn->id, orders->reward);
    *orders = (PawnRequests){.ending = orders->ending, orders->announced_pose};
}

static int add_input(lua_State *lua, int axis)
{
    PawnRequests *orders = &host_of(lua)->orders.items[pawn_self(lua)->id];
    orders->axes[axis] += value_number(lua, 2, "the amount", -INPUT_MAX, INPUT_MAX);
    return 0;
}

static int move_forward(lua_State *lua)
{
    return add_input(lua, AXIS_MOVE_FORWARD);
}

static int move_right(lua_State *lua)
{
    return add_input(lua, AXIS_MOVE_RIGHT);
}

static int turn(lua_State *lua)
{
    return add_input(lua, AXIS_LOOK_YAW);
}

static int look_up(lua_State *lua)
{
    return add_input(lua, AXIS_LOOK_PITCH);
}

static int add_movement_input(lua_State *lua)
{
    Vec3 *movement = &host_of(lua)->orders.items[pawn_self(lua)->id].movement;
    Vec3 direction = value_lengths(lua, 2, "the direction");
    double scale =
        lua_isnoneornil(lua, 3) ? 1 : value_number(lua, 3, "the scale", -INPUT_MAX, INPUT_MAX);
    *movement = vec3_along(*movement, direction, scale);
    return 0;
}

static int consume_movement_input(lua_State *lua)
{
    Vec3 *movement = &host_of(lua)->orders.items[pawn_self(lua)->id].movement;
    Vec3 pending = *movement;
    *movement = (Vec3){0, 0, 0};
    return vector_push(lua, pending);
}

static int can_jump(lua_State *lua)
{
    const Pawn *pawn = pawn_self(lua);
    lua_pushboolean(lua, pawn->state.grounded &&
                             entity_is_in_play(host_of(lua)->world, entity_of_pawn(pawn->id)));
    return 1;
}

static int is_falling(lua_State *lua)
{
    lua_pushboolean(lua, !pawn_self(lua)->state.grounded);
    return 1;
}

static int jump(lua_State *lua)
{
    host_of(lua)->orders.items[pawn_self(lua)->id].jump = true;
    return 0;
}

static int stop_jumping(lua_State *lua)
{
    host_of(lua)->orders.items[pawn_self(lua)->id].jump = false;
    return 0;
}

// Returns the bit of the button that argument 2 names, in Action.declared.
static uint32_t read_button(lua_State *lua)
{
    const ButtonSet *buttons = &host_of(lua)->world->buttons;
    const char *name = value_text(lua, 2, "the button's name");
    int index = button_set_find(buttons, name);
    if (index < 0)
        script_raise(
            lua, "there is no button named '%s'. Build has added these with World:AddButton: %s",
            name, button_set_names(buttons).text);
    return 1U << index;
}

static int is_down(lua_State *lua)
{
    const Pawn *pawn = pawn_self(lua);
    lua_pushboolean(lua, (pawn->action.declared & read_button(lua)) && pawn->present);
    return 1;
}

static int was_pressed(lua_State *lua)
{
    const Pawn *pawn = pawn_self(lua);
    uint32_t pressed = pawn->action.declared & ~pawn->buttons_before;
    lua_pushboolean(lua, (pressed & read_button(lua)) && pawn->present);
    return 1;
}

static int get_velocity(lua_State *lua)
{
    return vector_push(lua, pawn_self(lua)->state.velocity_cm_s);
}

static int set_velocity(lua_State *lua)
{
    const Pawn *pawn = pawn_self(lua);
    PawnState state = pawn->state;
    state.velocity_cm_s = value_lengths(lua, 2, "the velocity");
    if (vec3_length(state.velocity_cm_s) > SPEED_MAX_CM_S)
        return luaL_error(lua, "the velocity may be at most %d cm/s", (int)SPEED_MAX_CM_S);
    state.grounded &= state.velocity_cm_s.z <= 0;
    if (pawn->end_reason == END_NONE)
        world_place_pawn(host_of(lua)->world, pawn->id, &state);
    return 0;
}

static int is_grounded(lua_State *lua)
{
    lua_pushboolean(lua, pawn_self(lua)->state.grounded);
    return 1;
}

static int get_eye_location(lua_State *lua)
{
    return vector_push(lua, pawn_camera(&pawn_self(lua)->state).position_cm);
}

static int get_view_direction(lua_State *lua)
{
    const PawnState *state = &pawn_self(lua)->state;
    return vector_push(lua, basis_from_view(state->pitch_deg, state->yaw_deg).forward);
}

static int get_team(lua_State *lua)
{
    lua_pushinteger(lua, pawn_self(lua)->team);
    return 1;
}

static int set_team(lua_State *lua)
{
    PawnId id = pawn_self(lua)->id;
    world_set_team(host_of(lua)->world, id, value_integer(lua, 2, "the team", 0, TEAMS_MAX));
    return 0;
}

static int get_health(lua_State *lua)
{
    lua_pushinteger(lua, pawn_self(lua)->health);
    return 1;
}

static int set_health(lua_State *lua)
{
    PawnId id = pawn_self(lua)->id;
    world_set_health(host_of(lua)->world, id, value_integer(lua, 2, "the health", 0, HEALTH_MAX));
    return 0;
}

static int set_color(lua_State *lua)
{
    World *world = host_of(lua)->world;
    ActorId body = pawn_self(lua)->body;
    Material material = {value_color(lua, 2, "the colour")};
    if (body != ACTOR_NONE)
        world_restyle_actor(world, body, material, scene_actor(&world->scene, body)->flags);
    return 0;
}

static const luaL_Reg METHODS[] = {
    {"MoveForward", move_forward},
    {"MoveRight", move_right},
    {"Turn", turn},
    {"LookUp", look_up},
    {"Jump", jump},
    {"StopJumping", stop_jumping},
    {"GetVelocity", get_velocity},
    {"SetVelocity", set_velocity},
    {"IsGrounded", is_grounded},
    {"GetEyeLocation", get_eye_location},
    {"GetViewDirection", get_view_direction},
    {"GetTeam", get_team},
    {"SetTeam", set_team},
    {"GetHealth", get_health},
    {"SetHealth", set_health},
    {"SetColor", set_color},
    {NULL},
};

static const luaL_Reg ADDED_METHODS[] = {
    {"IsDown", is_down},
    {"WasPressed", was_pressed},
    {"Grab", rigid_body_grab},
    {"Release", rigid_body_release},
    {"GetHeld", rigid_body_get_held},
    {"AddMovementInput", add_movement_input},
    {"ConsumeMovementInput", consume_movement_input},
    {"CanJump", can_jump},
    {"IsFalling", is_falling},
    {"SetObservation", task_set_observation},
    {"SetInstruction", task_set_instruction},
    {"SetObjective", task_set_objective},
    {NULL},
};

const ScriptClass PAWN_CLASS = {"Pawn", &ACTOR_CLASS, METHODS, .slot_count = ENTITY_SLOT_COUNT,
                                .added_methods = ADDED_METHODS};
