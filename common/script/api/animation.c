#include "common/script/api/animation.h"

#include "common/asset/clip_names.h"
#include "common/scene/animation.h"
#include "common/script/api/actor.h"
#include "common/script/api/arg_check.h"

#define ANIMATION_COST 100
#define LISTED_CLIP_COST 20
#define DEFAULT_FADE_S 0.2

enum {
    KEY_FADE,
    KEY_LOOP,
    KEY_SPEED,
    KEY_RESTART
};
static const char *const PLAY_KEY_NAMES[] = {"Fade", "Loop", "Speed", "Restart", NULL};
static const char *const STOP_KEY_NAMES[] = {"Fade", NULL};

// What a method's first argument has. It is a copy, since reading arguments may run Lua code.
typedef struct Animated {
    EntityId entity;
    const Rig *rig; // or NULL
    Animation animation;
} Animated;

static size_t count_clips(const Rig *rig)
{
    return rig ? rig->clips.count : 0;
}

static Animated animated_self(lua_State *lua)
{
    Animated self = {entity_self(lua)};
    if (!entity_pawn(host_of(lua)->world, self.entity)) {
        const Actor *actor = entity_actor(lua, 1);
        self.rig = actor->mesh->rig;
        self.animation = actor->animation;
    }
    sandbox_charge(lua, ANIMATION_COST + (int64_t)count_clips(self.rig));
    return self;
}

static int32_t find_clip(lua_State *lua, const Rig *rig, const char *name)
{
    int32_t clip = rig_find_clip(rig, name);
    if (clip)
        return clip;
    if (count_clips(rig) == 0)
        script_raise(lua, "PlayAnimation needs a glTF or FBX mesh with animations, and this actor "
                          "has none. `simtrace mesh FILE` lists a file's");
    sandbox_charge(lua, 10 * LISTED_CLIP_COST * (int64_t)count_clips(rig));
    char message[ERROR_MESSAGE_MAX * 3 / 4];
    clip_names_explain_unknown(rig, name, message, sizeof message);
    script_raise(lua, "PlayAnimation: %s", message);
}

static int32_t fade_frames_of(double fade_s)
{
    return (int32_t)floor(fade_s * FRAMES_PER_SECOND + 0.5);
}

static int32_t read_fade_frames(const Keys *keys)
{
    return fade_frames_of(value_number(KEY(keys, KEY_FADE), 0, ANIMATION_FADE_MAX_S));
}

static int play(lua_State *lua, Animated *self, PlayRequest request)
{
    World *world = host_of(lua)->world;
    if (self->rig && !entity_is_gone(world, self->entity) &&
        animation_play(&self->animation, self->rig, request, world_frame_of_change(world)))
        world_set_actor_animation(world, self->entity, self->animation);
    return 0;
}

int animation_play_method(lua_State *lua)
{
    Animated self = animated_self(lua);
    PlayRequest request = {find_clip(lua, self.rig, value_text(lua, 2, "the animation's name")),
                           .speed = 1, .loops = true};
    // Its first clip shows at once, since the rest pose is often a T.
    if (animation_is_set(&self.animation))
        request.fade_frames = fade_frames_of(DEFAULT_FADE_S);
    if (lua_isnoneornil(lua, 3))
        return play(lua, &self, request);
    Keys keys = keys_read(lua, 3, "PlayAnimation", PLAY_KEY_NAMES);
    if (keys_have(&keys, KEY_FADE))
        request.fade_frames = read_fade_frames(&keys);
    if (keys_have(&keys, KEY_LOOP))
        request.loops = value_boolean(KEY(&keys, KEY_LOOP));
    if (keys_have(&keys, KEY_SPEED))
        request.speed =
            value_number(KEY(&keys, KEY_SPEED), -ANIMATION_SPEED_MAX, ANIMATION_SPEED_MAX);
    if (keys_have(&keys, KEY_RESTART))
        request.restarts = value_boolean(KEY(&keys, KEY_RESTART));
    return play(lua, &self, request);
}

int animation_stop_method(lua_State *lua)
{
    Animated self = animated_self(lua);
    PlayRequest request = {.fade_frames = fade_frames_of(DEFAULT_FADE_S)};
    if (!lua_isnoneornil(lua, 2)) {
        Keys keys = keys_read(lua, 2, "StopAnimation", STOP_KEY_NAMES);
        if (keys_have(&keys, KEY_FADE))
            request.fade_frames = read_fade_frames(&keys);
    }
    return play(lua, &self, request);
}

static void set_number(lua_State *lua, const char *key, double value)
{
    lua_pushnumber(lua, value);
    lua_setfield(lua, -2, key);
}

static void set_boolean(lua_State *lua, const char *key, bool value)
{
    lua_pushboolean(lua, value);
    lua_setfield(lua, -2, key);
}

static void push_clip(lua_State *lua, const Clip *clip)
{
    lua_newtable(lua);
    lua_pushstring(lua, clip->name);
    lua_setfield(lua, -2, "Name");
    set_number(lua, "Length", clip->duration_s);
}

int animation_get_method(lua_State *lua)
{
    Animated self = animated_self(lua);
    const ClipPlayback *playback = &self.animation.current;
    const Clip *clip = rig_clip(self.rig, playback->clip);
    if (!clip) {
        lua_pushnil(lua);
        return 1;
    }
    int32_t frame = world_frame_of_change(host_of(lua)->world);
    push_clip(lua, clip);
    set_number(lua, "Time", playback_time_s(playback, clip, frame));
    set_number(lua, "Speed", playback->speed);
    set_boolean(lua, "Loop", playback->loops);
    set_boolean(lua, "Finished", playback_has_ended(playback, clip, frame));
    return 1;
}

int animation_list_method(lua_State *lua)
{
    const Rig *rig = animated_self(lua).rig;
    sandbox_charge(lua, LISTED_CLIP_COST * (int64_t)count_clips(rig));
    lua_createtable(lua, (int)count_clips(rig), 0);
    for (size_t i = 0; i < count_clips(rig); i++) {
        push_clip(lua, &rig->clips.items[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}
