#include "common/script/api/game_mode.h"

#include "common/base/text.h"
#include "common/script/api/arg_check.h"
#include "common/script/api/json_object.h"
#include "common/script/api/pawn.h"
#include "common/script/api/shot.h"
#include "common/script/runtime/script_events.h"

#define REWARD_MAX 1e6
#define SCORE_MAX 1000000000
#define EVENT_COST 200

static ScriptHost *host_of_self(lua_State *lua)
{
    class_self(lua, &GAME_MODE_CLASS);
    return host_of(lua);
}

static int is_game_started(lua_State *lua)
{
    const ScriptHost *host = host_of_self(lua);
    lua_pushboolean(lua, !host->is_building && !host->is_paused && !host->is_game_ended);
    return 1;
}

static int start_game(lua_State *lua)
{
    host_of_self(lua)->is_paused = false;
    return 0;
}

static int pause_game(lua_State *lua)
{
    host_of_self(lua)->is_paused = true;
    return 0;
}

static int end_game(lua_State *lua)
{
    ScriptHost *host = host_of_self(lua);
    bool is_victory = !lua_isnoneornil(lua, 2) && value_boolean(lua, 2, "whether it was won");
    if (host->orders.count == 0)
        return luaL_error(lua, "a game cannot end before its first pawn has come");
    host->is_game_ended = true;
    array_for_each (orders, &host->orders)
        if (orders->ending.reason == END_NONE)
            orders->ending.reason = is_victory ? END_GOAL : END_FELL;
    return 0;
}

static bool read_success(lua_State *lua, int index, EndReason reason)
{
    static const char *const NAMES[] = {"Success", NULL};
    if (lua_isnil(lua, index))
        return false;
    if (!lua_istable(lua, index))
        script_raise(lua, "the reason may be followed only by a table, as in { Success = true }");
    Keys keys = keys_read(lua, index, "EndEpisode", NAMES);
    if (!keys_have(&keys, 0))
        return false;
    bool success = value_boolean(KEY(&keys, 0));
    if (reason == END_GOAL && !success)
        script_raise(lua, "\"goal\" is always a success. End the episode with another word");
    return success && reason != END_GOAL;
}

Ending ending_read(lua_State *lua, int index, const char *what)
{
    Ending ending = {END_NONE};
    size_t length;
    const char *name = sandbox_to_text(lua, index, &length);
    bool is_known = ending_set_name(&ending, name);
    if (!rule_any_end_reason(host_of(lua)->world->sim_version)) {
        if (ending.reason == END_SCRIPT || !end_reason_is_natural(ending.reason))
            script_raise(lua, "%s must be \"goal\", \"fell\" or \"timeout\", not %s", what, name);
        return ending;
    }
    if (lua_type(lua, index) != LUA_TSTRING || length != strlen(name) ||
        !text_is_identifier(name, END_WORD_SIZE))
        script_raise(lua,
                     "%s must be a word of at most %d lower-case letters, digits or _, such as "
                     "\"goal\" or \"died\", not %s",
                     what, END_WORD_SIZE - 1, name);
    if (!is_known || !end_reason_is_natural(ending.reason))
        script_raise(lua, "%s cannot be \"%s\", which is for an end from outside the world", what,
                     name);
    ending.success = read_success(lua, index + 1, ending.reason);
    return ending;
}

static int end_episode(lua_State *lua)
{
    ScriptHost *host = host_of_self(lua);
    PawnRequests *orders = &host->orders.items[pawn_read(lua, 2, "whose episode ends")->id];
    lua_settop(lua, 4);
    Ending ending = ending_read(lua, 3, "the reason");
    if (orders->ending.reason == END_NONE)
        orders->ending = ending;
    return 0;
}

static int add_reward(lua_State *lua)
{
    ScriptHost *host = host_of_self(lua);
    const Pawn *pawn = pawn_read(lua, 2, "who is rewarded");
    double reward = value_number(lua, 3, "the reward", -REWARD_MAX, REWARD_MAX);
    if (!host->world->is_stepping)
        host->orders.items[pawn->id].reward += reward;
    else if (pawn->present)
        world_reward_pawn(host->world, pawn->id, reward);
    return 0;
}

static const char *read_event_name(lua_State *lua, int index)
{
    static const char *const RESERVED[] = {"fire",
                                           "shot",
                                           "hit",
                                           "miss",
                                           NOTE_LOG,
                                           NOTE_RELOAD,
                                           SCRIPT_EVENT_ERROR,
                                           SCRIPT_EVENT_PAUSE,
                                           NULL};
    const char *name = value_text(lua, index, "the event's name");
    size_t length = strlen(name);
    if (length == 0 || length >= SCRIPT_EVENT_NAME_SIZE || !text_is_printable(name, length))
        script_raise(lua, "the event's name must be 1 to %d bytes of printable UTF-8",
                     SCRIPT_EVENT_NAME_SIZE - 1);
    if (text_index(RESERVED, name) >= 0 ||
        (host_of(lua)->world->physics && text_equal(name, SCRIPT_EVENT_CONTACT)))
        script_raise(lua, "the event name \"%s\" is SimTrace's own. Choose another", name);
    return name;
}

static EventOwner read_event_owner(lua_State *lua, int index)
{
    if (lua_istable(lua, index))
        return shot_read(lua, index);
    bool is_for_all = lua_isnoneornil(lua, index);
    return (EventOwner){is_for_all ? PAWN_ALL : pawn_read(lua, index, "whose event it is")->id, -1,
                        PAWN_NONE};
}

static int record_event(lua_State *lua)
{
    ScriptHost *host = host_of_self(lua);
    sandbox_charge(lua, EVENT_COST);
    const char *name = read_event_name(lua, 2);
    EventOwner owner = read_event_owner(lua, 4);
    JsonText json = {0};
    if (lua_isnoneornil(lua, 3)) {
        json_text_add(&json, "{}");
    } else {
        value_table(lua, 3, "the event's data");
        json_text_add_object(&json, lua, 3);
    }
    if (!script_events_add_event(host, owner, name, json.text))
        return luaL_error(lua, "too many events: a world may record %d at once, and %d a frame",
                          SCRIPT_EVENTS_BURST, SCRIPT_EVENTS_PER_FRAME);
    return 0;
}

static int32_t *score_of_team(lua_State *lua)
{
    World *world = host_of_self(lua)->world;
    return &world->scores[value_integer(lua, 2, "the team", 1, TEAMS_MAX) - 1];
}

static int get_score(lua_State *lua)
{
    lua_pushinteger(lua, *score_of_team(lua));
    return 1;
}

static int set_score(lua_State *lua)
{
    int32_t *score = score_of_team(lua);
    *score = value_integer(lua, 3, "the score", -SCORE_MAX, SCORE_MAX);
    return 0;
}

static const luaL_Reg METHODS[] = {
    {"IsGameStarted", is_game_started},
    {"EndEpisode", end_episode},
    {"AddReward", add_reward},
    {"RecordEvent", record_event},
    {"GetScore", get_score},
    {"SetScore", set_score},
    {NULL},
};

static const luaL_Reg ADDED_METHODS[] = {
    {"StartGame", start_game},
    {"PauseGame", pause_game},
    {"EndGame", end_game},
    {NULL},
};

const ScriptClass GAME_MODE_CLASS = {"GameMode", .methods = METHODS,
                                     .added_methods = ADDED_METHODS};
