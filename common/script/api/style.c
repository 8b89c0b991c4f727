#include "common/script/api/style.h"

#include "common/base/text.h"
#include "common/script/api/actor.h"
#include "common/script/runtime/budget.h"
#include "common/script/runtime/script_files.h"

#define RESTYLE_COST 100
#define TEXTURE_DEFAULT_CM 200.0

#define KEY_EMISSIVE STYLE_KEY_COUNT

static const char *const KEY_NAMES[] = {STYLE_KEY_NAMES, "Emissive", NULL};
static const char *const VERSION_1_KEY_NAMES[] = {STYLE_KEY_NAMES, NULL};

// Solid comes first, so that the two after it can overrule it.
static const uint32_t FLAGS_OF_KEY[STYLE_KEY_COUNT] = {
    [KEY_SOLID] = ACTOR_BLOCKS_PAWNS | ACTOR_BLOCKS_SHOTS,
    [KEY_BLOCKS_PAWNS] = ACTOR_BLOCKS_PAWNS,
    [KEY_BLOCKS_SHOTS] = ACTOR_BLOCKS_SHOTS,
    [KEY_VISIBLE] = ACTOR_VISIBLE | ACTOR_CASTS_SHADOW,
    [KEY_CASTS_SHADOW] = ACTOR_CASTS_SHADOW,
    [KEY_RECEIVES_SHADOW] = ACTOR_RECEIVES_SHADOW,
};

static const Texture *read_texture(lua_State *lua, int index, const char *what)
{
    if (lua_isboolean(lua, index) && !lua_toboolean(lua, index))
        return NULL;
    const char *name = value_text(lua, index, what);
    if (strchr(name, '.')) {
        const File *file = files_open_path(lua, ASSET_TEXTURE, name, 0, what);
        if (!file->asset)
            script_raise(lua, "%s: %s", what, file->failure);
        return file->asset->texture;
    }
    const Texture *texture = texture_built_in(name);
    bool has_indoor = rule_indoor_textures_exist(host_of(lua)->world->sim_version);
    if (!texture || (!has_indoor && texture_is_indoor(name))) {
        const char *outdoor[TEXTURE_FIRST_INDOOR + 1] = {0};
        memcpy(outdoor, TEXTURE_BUILT_IN_NAMES, TEXTURE_FIRST_INDOOR * sizeof *outdoor);
        char names[ERROR_MESSAGE_MAX];
        text_alternatives(names, sizeof names, has_indoor ? TEXTURE_BUILT_IN_NAMES : outdoor);
        script_raise(lua, "%s \"%s\" is not built in. Use a .png or .jpg file, or %s", what, name,
                     names);
    }
    return texture;
}

void style_apply(const Keys *keys, Actor *actor)
{
    Material *material = &actor->material;
    if (keys_have(keys, KEY_COLOR))
        material->color = value_color(KEY(keys, KEY_COLOR));
    if (keys_have(keys, KEY_TEXTURE)) {
        if (!material->texture)
            material->texture_cm = TEXTURE_DEFAULT_CM;
        material->texture = read_texture(KEY(keys, KEY_TEXTURE));
    }
    if (keys_have(keys, KEY_TEXTURE_SIZE))
        material->texture_cm = value_number(KEY(keys, KEY_TEXTURE_SIZE), 0, SCENE_LENGTH_MAX_CM);
    if (keys_have(keys, KEY_CHECKER))
        material->checker_cm = value_number(KEY(keys, KEY_CHECKER), 0, SCENE_LENGTH_MAX_CM);
    material->texture_cm = material->texture ? without_negative_zero(material->texture_cm) : 0;
    material->checker_cm = without_negative_zero(material->checker_cm);

    for (int key = KEY_SOLID; key < STYLE_KEY_COUNT; key++) {
        if (keys_have(keys, key) && value_boolean(KEY(keys, key)))
            actor->flags |= FLAGS_OF_KEY[key];
        else if (keys_have(keys, key))
            actor->flags &= ~FLAGS_OF_KEY[key];
    }
}

void style_apply_emissive(const Keys *keys, int key, Actor *actor)
{
    if (keys_have(keys, key)) {
        int index = keys->first + key, type = lua_type(keys->lua, index);
        if (type != LUA_TBOOLEAN && type != LUA_TTABLE && type != LUA_TSTRING)
            script_raise(keys->lua, "Emissive must be a colour, true for the actor's own colour, "
                                    "or false");
        bool is_switch = type == LUA_TBOOLEAN;
        actor->material.emissive = is_switch ? (Color){0, 0, 0} : value_color(KEY(keys, key));
        actor->flags &= ~(uint32_t)ACTOR_EMITS_OWN_COLOR;
        if (is_switch && lua_toboolean(keys->lua, index))
            actor->flags |= ACTOR_EMITS_OWN_COLOR;
    }
    if (actor->flags & ACTOR_EMITS_OWN_COLOR)
        actor->material.emissive = actor->material.color;
}

static ActorId actor_self(lua_State *lua)
{
    EntityId entity = entity_self(lua);
    if (entity_pawn(host_of(lua)->world, entity))
        script_raise(lua, "a pawn has no style");
    sandbox_charge(lua, RESTYLE_COST);
    return entity;
}

// As the script has set them, whatever a parent or a pawn's hold takes away for now.
static uint32_t styled_flags(const World *world, const Actor *actor)
{
    const Attachment *link = attachment_find(world, actor->id);
    bool withholds = link && !(actor->flags & ACTOR_DESTROYED);
    return actor_flags_styled(actor->flags) | (withholds ? link->withheld_flags : 0);
}

int style_set(lua_State *lua)
{
    World *world = host_of(lua)->world;
    ActorId id = actor_self(lua);
    if (actor_is_light(entity_actor(lua, 1)))
        return luaL_error(lua, "a light has no shape to style. Use SetLight");
    bool has_emissive = rule_emissive_and_class_exist(world->sim_version);
    Keys keys = keys_read(lua, 2, "SetStyle", has_emissive ? KEY_NAMES : VERSION_1_KEY_NAMES);
    Actor actor = *entity_actor(lua, 1);
    bool was_passable = actor.flags & (ACTOR_PASSABLE | ACTOR_CHARACTER);
    actor.flags = styled_flags(world, &actor);
    style_apply(&keys, &actor);
    if (has_emissive)
        style_apply_emissive(&keys, KEY_EMISSIVE, &actor);
    if (was_passable)
        actor.flags = actor_flags_passable(actor.flags);
    Attachment *link = attachment_find(world, id);
    uint32_t withheld = link ? link->withheld_flags & actor.flags : 0;
    actor.flags &= ~withheld;
    if (actor.flags & ACTOR_BLOCKS_PAWNS)
        budget_charge_for_pushes(lua, actor.bounds);
    if (entity_is_gone(world, id))
        return 0;
    world_restyle_actor(world, id, actor.material, actor.flags);
    if (link) {
        link->withheld_flags = withheld;
        attachment_follow(world, id);
    }
    return 0;
}

// As a script would name it.
static void push_texture(lua_State *lua, const Texture *texture)
{
    if (!texture) {
        lua_pushboolean(lua, false);
        return;
    }
    const char *name = texture->name;
    array_for_each (file, &host_of(lua)->files)
        if ((*file)->asset && (*file)->asset->texture == texture)
            name = (*file)->request.path;
    lua_pushstring(lua, name);
}

void style_push_color(lua_State *lua, Color color)
{
    const uint8_t channels[] = {color.r, color.g, color.b};
    lua_createtable(lua, 3, 0);
    for (int i = 0; i < 3; i++) {
        lua_pushinteger(lua, channels[i]);
        lua_rawseti(lua, -2, i + 1);
    }
}

static void push_emissive(lua_State *lua, const Actor *actor)
{
    bool follows_color = actor->flags & ACTOR_EMITS_OWN_COLOR;
    if (follows_color || !color_to_rgb(actor->material.emissive))
        lua_pushboolean(lua, follows_color);
    else
        style_push_color(lua, actor->material.emissive);
}

int style_get(lua_State *lua)
{
    actor_self(lua);
    const Actor *actor = entity_actor(lua, 1);
    lua_createtable(lua, 0, STYLE_KEY_COUNT);
    style_push_color(lua, actor->material.color);
    lua_setfield(lua, -2, KEY_NAMES[KEY_COLOR]);
    if (rule_emissive_and_class_exist(host_of(lua)->world->sim_version)) {
        push_emissive(lua, actor);
        lua_setfield(lua, -2, KEY_NAMES[KEY_EMISSIVE]);
    }
    push_texture(lua, actor->material.texture);
    lua_setfield(lua, -2, KEY_NAMES[KEY_TEXTURE]);
    lua_pushnumber(lua, actor->material.texture_cm);
    lua_setfield(lua, -2, KEY_NAMES[KEY_TEXTURE_SIZE]);
    lua_pushnumber(lua, actor->material.checker_cm);
    lua_setfield(lua, -2, KEY_NAMES[KEY_CHECKER]);
    for (int key = KEY_BLOCKS_PAWNS; key < STYLE_KEY_COUNT; key++) {
        uint32_t flag = key == KEY_VISIBLE ? ACTOR_VISIBLE : FLAGS_OF_KEY[key];
        lua_pushboolean(lua, (styled_flags(host_of(lua)->world, actor) & flag) != 0);
        lua_setfield(lua, -2, KEY_NAMES[key]);
    }
    return 1;
}
