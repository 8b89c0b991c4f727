// What Build decides once for the whole world. Declared in world.h.
#include "common/base/text.h"
#include "common/script/api/actor.h"
#include "common/script/api/arg_check.h"
#include "common/script/api/world.h"
#include "common/script/runtime/script_files.h"

#define TIME_LIMIT_MAX_S 86400.0
#define FOG_END_DEFAULT_CM 5000.0
#define YAW_MAX_DEG 1e6

// Clients get these with the scene, and snapshots do not carry them.
static World *world_being_built(lua_State *lua, const char *function)
{
    class_self(lua, &WORLD_CLASS);
    if (!host_of(lua)->is_building)
        script_raise(lua, "%s can be called only from Build", function);
    return host_of(lua)->world;
}

int setting_add_start(lua_State *lua)
{
    Scene *scene = &world_being_built(lua, "AddStart")->scene;
    Start start = {value_lengths(lua, 2, "the start")};
    if (!lua_isnoneornil(lua, 3))
        start.yaw_deg = wrap_360_deg(value_number(lua, 3, "the yaw", -YAW_MAX_DEG, YAW_MAX_DEG));
    if (scene->starts.count == WORLD_PAWNS_MAX)
        return luaL_error(lua, "a world may have at most %d starts", WORLD_PAWNS_MAX);
    array_push(&scene->starts, start);
    return 0;
}

int setting_set_goal(lua_State *lua)
{
    Scene *scene = &world_being_built(lua, "SetGoal")->scene;
    Vec3 centre_cm = value_lengths(lua, 2, "the goal's centre");
    scene->goal_size_cm = value_size(lua, 3, "the goal's size");
    scene->goal_cm = centre_cm;
    return 0;
}

int setting_set_sun(lua_State *lua)
{
    enum {
        KEY_DIRECTION,
        KEY_AMBIENT
    };
    static const char *const NAMES[] = {"Direction", "Ambient", NULL};
    Sky *sky = &world_being_built(lua, "SetSun")->scene.sky;
    Keys keys = keys_read(lua, 2, "SetSun", NAMES);
    if (keys_have(&keys, KEY_DIRECTION)) {
        Vec3 direction = value_lengths(KEY(&keys, KEY_DIRECTION));
        if (vec3_length(direction) < 1e-9)
            return luaL_error(lua, "Direction must not be zero");
        sky->sun_direction = vec3_unit(direction);
    }
    if (keys_have(&keys, KEY_AMBIENT))
        sky->ambient = without_negative_zero(value_number(KEY(&keys, KEY_AMBIENT), 0, 1));
    return 0;
}

int setting_set_sky(lua_State *lua)
{
    static const char *const NAMES[] = {"Zenith", "Horizon", "Ground", NULL};
    Sky *sky = &world_being_built(lua, "SetSky")->scene.sky;
    Color *colors[] = {&sky->zenith, &sky->horizon, &sky->ground};
    Keys keys = keys_read(lua, 2, "SetSky", NAMES);
    for (int key = 0; NAMES[key]; key++)
        if (keys_have(&keys, key))
            *colors[key] = value_color(KEY(&keys, key));
    return 0;
}

int setting_set_fog(lua_State *lua)
{
    enum {
        KEY_COLOR,
        KEY_START,
        KEY_END
    };
    static const char *const NAMES[] = {"Color", "Start", "End", NULL};
    Sky *sky = &world_being_built(lua, "SetFog")->scene.sky;
    Keys keys = keys_read(lua, 2, "SetFog", NAMES);
    Fog fog = sky->fog.end_cm > 0 ? sky->fog : (Fog){sky->horizon, 0, FOG_END_DEFAULT_CM};
    if (keys_have(&keys, KEY_COLOR))
        fog.color = value_color(KEY(&keys, KEY_COLOR));
    if (keys_have(&keys, KEY_START))
        fog.start_cm =
            without_negative_zero(value_number(KEY(&keys, KEY_START), 0, SCENE_LENGTH_MAX_CM));
    if (keys_have(&keys, KEY_END))
        fog.end_cm = value_number(KEY(&keys, KEY_END), 0, SCENE_LENGTH_MAX_CM);
    if (fog.end_cm < fog.start_cm + FOG_DEPTH_MIN_CM)
        return luaL_error(lua, "the fog's End (%f) must be at least 1 cm beyond its Start (%f)",
                          fog.end_cm, fog.start_cm);
    sky->fog = fog;
    return 0;
}

int setting_show_shots(lua_State *lua)
{
    World *world = world_being_built(lua, "ShowShots");
    world->shot_effects.are_shown = lua_isnone(lua, 2) || value_boolean(lua, 2, "the argument");
    return 0;
}

static void read_line(lua_State *lua, int index, const char *what, char *line, size_t size)
{
    const char *text = value_text(lua, index, what);
    if (!text_is_printable(text, strlen(text)) || !text_copy(line, size, text))
        script_raise(lua, "%s must be one line of UTF-8, of at most %d bytes", what, (int)size - 1);
}

int setting_set_description(lua_State *lua)
{
    enum {
        KEY_TITLE,
        KEY_GOAL
    };
    static const char *const NAMES[] = {"Title", "Goal", NULL};
    World *world = world_being_built(lua, "SetDescription");
    WorldDescription description = world->description;
    Keys keys = keys_read(lua, 2, "SetDescription", NAMES);
    if (keys_have(&keys, KEY_TITLE))
        read_line(KEY(&keys, KEY_TITLE), description.title, sizeof description.title);
    if (keys_have(&keys, KEY_GOAL))
        read_line(KEY(&keys, KEY_GOAL), description.goal, sizeof description.goal);
    world->description = description;
    return 0;
}

int setting_set_time_limit(lua_State *lua)
{
    Scene *scene = &world_being_built(lua, "SetTimeLimit")->scene;
    double limit_s =
        value_number(lua, 2, "the time limit", 0.5 / FRAMES_PER_SECOND, TIME_LIMIT_MAX_S);
    scene->time_limit_frames = (int32_t)greater(floor(limit_s * FRAMES_PER_SECOND + 0.5), 1);
    return 0;
}

int setting_set_match_size(lua_State *lua)
{
    World *world = world_being_built(lua, "SetMatchSize");
    world->match_size = value_integer(lua, 2, "the match size", 1, MATCH_SEATS_MAX);
    return 0;
}

int setting_set_end_rules(lua_State *lua)
{
    enum {
        KEY_GOAL,
        KEY_FELL_BELOW
    };
    static const char *const NAMES[] = {"Goal", "FellBelow", NULL};
    World *world = world_being_built(lua, "SetEndRules");
    Keys keys = keys_read(lua, 2, "SetEndRules", NAMES);
    if (keys_have(&keys, KEY_GOAL))
        world->goal_ends = value_boolean(KEY(&keys, KEY_GOAL));
    if (keys_have(&keys, KEY_FELL_BELOW))
        world->fell_below_cm =
            value_number(KEY(&keys, KEY_FELL_BELOW), -SCENE_LENGTH_MAX_CM, SCENE_LENGTH_MAX_CM);
    return 0;
}

int setting_add_button(lua_State *lua)
{
    enum {
        KEY_KEY,
        KEY_HELP
    };
    static const char *const NAMES[] = {"Key", "Help", NULL};
    World *world = world_being_built(lua, "AddButton");
    const char *name = value_text(lua, 2, "the button's name"), *key = NULL, *help = "";
    if (!lua_isnoneornil(lua, 3)) {
        if (!lua_istable(lua, 3))
            script_raise(lua, "AddButton takes a name and a table, as in "
                              "AddButton(\"use\", { Key = \"E\" })");
        Keys keys = keys_read(lua, 3, "AddButton", NAMES);
        if (keys_have(&keys, KEY_KEY))
            key = value_text(KEY(&keys, KEY_KEY));
        if (keys_have(&keys, KEY_HELP))
            help = value_text(KEY(&keys, KEY_HELP));
    }
    Error error;
    if (!button_set_add(&world->buttons, name, key, help, &error))
        return luaL_error(lua, "%s", error.message);
    return 0;
}

int setting_add_observation(lua_State *lua)
{
    enum {
        KEY_SIZE,
        KEY_MIN,
        KEY_MAX
    };
    static const char *const NAMES[] = {"Size", "Min", "Max", NULL};
    World *world = world_being_built(lua, "AddObservation");
    const char *name = value_text(lua, 2, "the observation's name");
    int32_t size = 1;
    double min = -INFINITY, max = INFINITY;
    if (!lua_isnoneornil(lua, 3)) {
        if (!lua_istable(lua, 3))
            script_raise(lua, "AddObservation takes a name and a table, as in "
                              "AddObservation(\"keys\", { Size = 3, Min = 0, Max = 1 })");
        Keys keys = keys_read(lua, 3, "AddObservation", NAMES);
        if (keys_have(&keys, KEY_SIZE))
            size = value_integer(KEY(&keys, KEY_SIZE), 1, OBSERVATION_NUMBERS_MAX);
        if (keys_have(&keys, KEY_MIN))
            min = value_finite(KEY(&keys, KEY_MIN));
        if (keys_have(&keys, KEY_MAX))
            max = value_finite(KEY(&keys, KEY_MAX));
    }
    Error error;
    if (!observation_set_add(&world->observations, name, size, min, max, &error))
        return luaL_error(lua, "%s", error.message);
    return 0;
}

int setting_add_pawn_script(lua_State *lua)
{
    world_being_built(lua, "AddPawnScript");
    files_add(&host_of(lua)->pawn_scripts, entity_read_script(lua, 2, "the script"));
    return 0;
}
