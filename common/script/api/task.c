#include "common/script/api/task.h"

#include "common/base/text.h"
#include "common/script/api/actor.h"
#include "common/script/api/arg_check.h"
#include "common/script/api/geometry.h"
#include "common/script/api/pawn.h"
#include "common/sim/tasks.h"

// For each number, byte of an instruction or actor to avoid. It also pays for sending and storing.
#define NUMBER_COST 50
#define BYTE_COST 1
#define AVOID_COST 8
#define DEFAULT_BUTTON "use"

static PawnId pawn_id_of_self(lua_State *lua)
{
    return entity_pawn(host_of(lua)->world, *(EntityId *)class_self(lua, &PAWN_CLASS))->id;
}

// Observations and the instruction

static float admit_number(lua_State *lua, const ObservationDef *def, int place, double number)
{
    if (!observation_admits(def, number)) {
        char range[96];
        TEXT_FORMAT(range, "from %g to %g, not %.9g", def->min, def->max,
                    isnan(number) ? NAN : number);
        script_raise(lua, "number %d of the observation '%s' must be finite and %s", place + 1,
                     def->name, range);
    }
    return (float)number + 0.0F; // never -0
}

static float read_number(lua_State *lua, int index, const ObservationDef *def, int place)
{
    if (lua_isboolean(lua, index))
        return admit_number(lua, def, place, lua_toboolean(lua, index));
    if (lua_type(lua, index) != LUA_TNUMBER)
        script_raise(lua,
                     "number %d of the observation '%s' must be a number, true or false, not %s",
                     place + 1, def->name, class_name_of(lua, index));
    return admit_number(lua, def, place, lua_tonumber(lua, index));
}

static void read_numbers(lua_State *lua, int index, const ObservationDef *def, float *numbers)
{
    const Vec3 *vector = class_test(lua, index, &VECTOR_CLASS);
    bool is_list = lua_istable(lua, index);
    // The length of a table with gaps depends on its history, so only the end is looked for.
    if (is_list ? lua_rawgeti(lua, index, def->size + 1) != LUA_TNIL
                : def->size != (vector ? 3 : 1))
        script_raise(lua, "the observation '%s' has a Size of %d, and takes a list of that many",
                     def->name, (int)def->size);
    for (int i = 0; i < def->size; i++) {
        if (vector) {
            numbers[i] = admit_number(lua, def, i,
                                      i == 0   ? vector->x
                                      : i == 1 ? vector->y
                                               : vector->z);
        } else if (is_list) {
            lua_rawgeti(lua, index, i + 1);
            numbers[i] = read_number(lua, -1, def, i);
            lua_pop(lua, 1);
        } else {
            numbers[i] = read_number(lua, index, def, i);
        }
    }
}

int task_set_observation(lua_State *lua)
{
    PawnId pawn = pawn_id_of_self(lua);
    World *world = host_of(lua)->world;
    const char *name = value_text(lua, 2, "the observation's name");
    int index = observation_set_find(&world->observations, name);
    if (index < 0)
        script_raise(lua,
                     "there is no observation named '%s'. Build has added these with "
                     "World:AddObservation: %s",
                     name, observation_set_names(&world->observations).text);
    const ObservationDef *def = &world->observations.items[index];
    sandbox_charge(lua, (int64_t)def->size * NUMBER_COST);
    float numbers[OBSERVATION_NUMBERS_MAX];
    lua_settop(lua, 3);
    read_numbers(lua, 3, def, numbers);
    world_set_observation(world, pawn, index, numbers);
    return 0;
}

int task_set_instruction(lua_State *lua)
{
    PawnId pawn = pawn_id_of_self(lua);
    size_t length = 0;
    const char *text = "";
    if (lua_type(lua, 2) == LUA_TSTRING)
        text = lua_tolstring(lua, 2, &length);
    else if (!lua_isnoneornil(lua, 2))
        script_raise(lua, "the instruction must be a string, not %s", class_name_of(lua, 2));
    if (length >= INSTRUCTION_SIZE || !text_is_printable(text, length))
        script_raise(lua, "the instruction must be one line of UTF-8, of at most %d bytes",
                     INSTRUCTION_SIZE - 1);
    sandbox_charge(lua, (int64_t)length * BYTE_COST);
    world_set_instruction(host_of(lua)->world, pawn, text);
    return 0;
}

// Objectives

// The first four are in the order of ObjectiveKind.
enum {
    KEY_GO_TO,
    KEY_USE,
    KEY_SHOOT,
    KEY_CARRY,
    KEY_TO,
    KEY_WITHIN,
    KEY_BUTTON,
    KEY_AVOID
};
static const char *const OBJECTIVE_KEYS[] = {"GoTo",   "Use",    "Shoot", "Carry", "To",
                                             "Within", "Button", "Avoid", NULL};

// A client knows a pawn by its body. ACTOR_NONE for a pawn without one.
static ActorId read_actor(lua_State *lua, int index, const char *what)
{
    EntityId entity = *(EntityId *)class_check(lua, index, &ACTOR_CLASS, what);
    const Pawn *pawn = entity_pawn(host_of(lua)->world, entity);
    return pawn ? pawn->body : entity;
}

static ActorId read_subject(lua_State *lua, int index, const char *what)
{
    ActorId actor = read_actor(lua, index, what);
    if (actor == ACTOR_NONE)
        script_raise(lua, "%s is a pawn that has left, or that shares its world with no other",
                     what);
    return actor;
}

static void read_place(lua_State *lua, int index, const char *what, Objective *objective)
{
    if (class_test(lua, index, &ACTOR_CLASS))
        objective->place_actor = read_subject(lua, index, what);
    else if (class_test(lua, index, &VECTOR_CLASS))
        objective->place_cm = value_lengths(lua, index, what);
    else
        script_raise(lua, "%s must be an FVector or an actor, not %s", what,
                     class_name_of(lua, index));
}

static void read_avoid(lua_State *lua, int index, const char *what, Objective *objective)
{
    value_table(lua, index, what);
    for (int i = 1; lua_rawgeti(lua, index, i) != LUA_TNIL; i++) {
        if (i > OBJECTIVE_AVOID_MAX)
            script_raise(lua, "%s may list at most %d actors", what, OBJECTIVE_AVOID_MAX);
        sandbox_charge(lua, AVOID_COST);
        ActorId actor = read_actor(lua, lua_gettop(lua), "each item of Avoid");
        if (actor != ACTOR_NONE)
            objective->avoid[objective->avoid_count++] = actor;
        lua_pop(lua, 1);
    }
}

static int32_t read_button(const Keys *keys, ObjectiveKind kind)
{
    const ButtonSet *buttons = &host_of(keys->lua)->world->buttons;
    bool is_named = keys_have(keys, KEY_BUTTON);
    const char *name = is_named ? value_text(KEY(keys, KEY_BUTTON)) : DEFAULT_BUTTON;
    int button = button_set_find(buttons, name);
    if (button < 0 && (is_named || kind == OBJECTIVE_USE || kind == OBJECTIVE_CARRY))
        script_raise(keys->lua,
                     "the objective needs a button named '%s'. Build has added these with "
                     "World:AddButton: %s",
                     name, button_set_names(buttons).text);
    return button;
}

static void read_objective(lua_State *lua, int index, Objective *objective)
{
    Keys keys = keys_read(lua, index, "SetObjective", OBJECTIVE_KEYS);
    int verb = KEY_GO_TO, verb_count = 0;
    for (int key = KEY_GO_TO; key <= KEY_CARRY; key++) {
        verb = keys_have(&keys, key) ? key : verb;
        verb_count += keys_have(&keys, key);
    }
    if (verb_count != 1)
        script_raise(lua, "an objective has exactly one of GoTo, Use, Shoot and Carry");
    if (keys_have(&keys, KEY_TO) != (verb == KEY_CARRY))
        script_raise(lua, "Carry and To go together, as in { Carry = Mug, To = Table }");
    objective->kind = (ObjectiveKind)(OBJECTIVE_GO_TO + verb);
    if (verb != KEY_GO_TO)
        objective->actor = read_subject(KEY(&keys, verb));
    if (verb == KEY_GO_TO || verb == KEY_CARRY)
        read_place(KEY(&keys, verb == KEY_CARRY ? KEY_TO : KEY_GO_TO), objective);
    if (keys_have(&keys, KEY_WITHIN))
        objective->within_cm = value_number(KEY(&keys, KEY_WITHIN), 1, SCENE_LENGTH_MAX_CM);
    objective->button = read_button(&keys, objective->kind);
    if (keys_have(&keys, KEY_AVOID))
        read_avoid(KEY(&keys, KEY_AVOID), objective);
}

int task_set_objective(lua_State *lua)
{
    PawnId pawn = pawn_id_of_self(lua);
    Objective objective = OBJECTIVE_EMPTY;
    if (!lua_isnoneornil(lua, 2))
        read_objective(lua, 2, &objective);
    world_set_objective(host_of(lua)->world, pawn, &objective);
    return 0;
}
