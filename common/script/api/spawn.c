// World:SpawnBox and the other spawn functions. Declared in world.h.
#include "common/base/text.h"
#include "common/scene/actor_class.h"
#include "common/scene/round_mesh.h"
#include "common/scene/shot_shapes.h"
#include "common/script/api/actor.h"
#include "common/script/api/character.h"
#include "common/script/api/light.h"
#include "common/script/api/parent.h"
#include "common/script/api/rigid_body.h"
#include "common/script/api/style.h"
#include "common/script/api/world.h"
#include "common/script/runtime/budget.h"
#include "common/script/runtime/script_files.h"
#include "common/script/runtime/scripts.h"

#define SPAWN_COST 200
#define SPAWN_KEYS_MAX 40
#define ACTOR_SCRIPTS_MAX 16
#define DEFAULT_SIZE_CM 100.0
#define ROUND_SIZE_MIN_CM 0.01
// A floor is level, at least this wide both ways, and this many times wider than it is thick.
#define FLOOR_WIDTH_MIN_CM 200.0
#define FLOOR_FLATNESS_MIN 2.0

#define SPAWN_KEY_NAMES STYLE_KEY_NAMES, "Name", "Location", "Rotation", "Scale", "Script", "Data"

enum {
    KEY_NAME = STYLE_KEY_COUNT,
    KEY_LOCATION,
    KEY_ROTATION,
    KEY_SCALE,
    KEY_SCRIPT,
    KEY_DATA,
    KEY_SIZE,            // of a built-in shape
    KEY_MESH = KEY_SIZE, // in its place
    KEY_Y_UP,
    KEY_LEFT_HANDED,
    KEY_RADIUS = KEY_SIZE, // of a round shape, in its place
    KEY_HEIGHT,
};

static const char *const SHAPE_KEYS[] = {SPAWN_KEY_NAMES, "Size", NULL};
static const char *const MESH_KEYS[] = {SPAWN_KEY_NAMES, "Mesh", "YUp", "LeftHanded", NULL};
static const char *const SPHERE_KEYS[] = {SPAWN_KEY_NAMES, "Radius", NULL};
static const char *const ROUND_KEYS[] = {SPAWN_KEY_NAMES, "Radius", "Height", NULL};

typedef struct Kind {
    const char *function, *name;
    const Mesh *mesh; // NULL if it comes from a file, or is round
    Color color;
    uint32_t flags;
    MeshShape shape;
} Kind;

// What a new actor gets once it is in the world.
typedef struct Extras {
    bool has_parent;
    Parent parent;
    File *scripts[ACTOR_SCRIPTS_MAX];
    size_t script_count;
    int data_index; // on the stack, or 0
} Extras;

static void read_name(const Keys *keys, int key, const char *kind_name, Actor *actor)
{
    if (!keys_have(keys, key)) {
        TEXT_FORMAT(actor->name, "%s_%d", kind_name,
                    world_next_actor_id(host_of(keys->lua)->world));
        return;
    }
    const char *name = value_text(KEY(keys, key));
    if (!name[0] || !text_is_printable(name, strlen(name)) || !TEXT_COPY(actor->name, name))
        script_raise(keys->lua, "Name must be 1 to %d bytes of printable UTF-8",
                     ACTOR_NAME_MAX - 1);
}

// Returns another class that has the name's number, or NULL.
static const char *claim_class_number(Map *class_names, const char *name)
{
    static const char *const BUILT_IN[] = {CLASS_NAME_OF_PAWNS, SHOT_FLASH_NAME, SHOT_MARK_NAME};
    if (class_names->count == 0)
        for (size_t i = 0; i < COUNT_OF(BUILT_IN); i++)
            map_put(class_names, class_number(BUILT_IN[i]), text_duplicate(BUILT_IN[i]));
    const char *holder = map_get(class_names, class_number(name));
    if (!holder)
        map_put(class_names, class_number(name), text_duplicate(name));
    return holder && !text_equal(holder, name) ? holder : NULL;
}

static void read_class(const Keys *keys, int key, Actor *actor)
{
    if (!keys_have(keys, key))
        return;
    const char *name = value_text(KEY(keys, key));
    if (!name[0] || !text_is_printable(name, strlen(name)) || !TEXT_COPY(actor->class_name, name))
        script_raise(keys->lua, "Class must be 1 to %d bytes of printable UTF-8",
                     ACTOR_CLASS_MAX - 1);
    const char *rival = claim_class_number(&host_of(keys->lua)->class_names, name);
    if (rival)
        script_raise(keys->lua,
                     "the classes '%s' and '%s' would both be %d in a semantic image. Rename one",
                     name, rival, (int)class_number(name));
}

static Pose read_pose(const Keys *keys)
{
    Pose pose = pose_at((Vec3){0, 0, 0});
    if (keys_have(keys, KEY_LOCATION))
        pose.location_cm = value_lengths(KEY(keys, KEY_LOCATION));
    if (keys_have(keys, KEY_ROTATION))
        pose.rotation = value_rotation(KEY(keys, KEY_ROTATION));
    if (keys_have(keys, KEY_SCALE))
        pose.scale = value_scale(KEY(keys, KEY_SCALE));
    return pose;
}

static const Mesh *read_mesh(const Keys *keys)
{
    int32_t options = 0;
    if (keys_have(keys, KEY_Y_UP) && value_boolean(KEY(keys, KEY_Y_UP)))
        options |= MESH_Y_UP;
    if (keys_have(keys, KEY_LEFT_HANDED) && value_boolean(KEY(keys, KEY_LEFT_HANDED)))
        options |= MESH_LEFT_HANDED;
    const char *path = value_text(KEY(keys, KEY_MESH));
    const File *file = files_open_path(keys->lua, ASSET_MESH, path, options, "Mesh");
    if (!file->asset)
        script_raise(keys->lua, "Mesh: %s", file->failure);
    return file->asset->mesh;
}

static void read_round_shape(const Keys *keys, MeshShape shape, Actor *actor)
{
    double radius_cm = DEFAULT_SIZE_CM / 2;
    if (keys_have(keys, KEY_RADIUS))
        radius_cm = value_number(KEY(keys, KEY_RADIUS), ROUND_SIZE_MIN_CM, SCENE_LENGTH_MAX_CM / 4);
    double height_cm = (shape == SHAPE_CAPSULE ? 4 : 2) * radius_cm;
    if (shape != SHAPE_SPHERE && keys_have(keys, KEY_HEIGHT))
        height_cm = value_number(KEY(keys, KEY_HEIGHT), ROUND_SIZE_MIN_CM, SCENE_LENGTH_MAX_CM);
    if (shape == SHAPE_CAPSULE && height_cm < 2 * radius_cm)
        script_raise(keys->lua, "a capsule's Height includes its round ends, so it must be at "
                                "least twice its Radius");
    actor->size_cm = (Vec3){2 * radius_cm, 2 * radius_cm, height_cm};
    actor->mesh = shape == SHAPE_SPHERE     ? round_mesh_sphere()
                  : shape == SHAPE_CYLINDER ? round_mesh_cylinder()
                                            : round_mesh_capsule(radius_cm, height_cm);
}

static void read_shape(const Keys *keys, const Kind *kind, Actor *actor)
{
    if (kind->shape != SHAPE_TRIANGLES) {
        read_round_shape(keys, kind->shape, actor);
    } else if (kind->mesh) {
        actor->mesh = kind->mesh;
        actor->size_cm = keys_have(keys, KEY_SIZE)
                             ? value_size(KEY(keys, KEY_SIZE))
                             : (Vec3){DEFAULT_SIZE_CM, DEFAULT_SIZE_CM, DEFAULT_SIZE_CM};
    } else {
        actor->mesh = read_mesh(keys);
        actor->size_cm = (Vec3){1, 1, 1};
    }
    actor_set_pose(actor, read_pose(keys));
}

static bool is_floor(const Actor *actor)
{
    Vec3 size = vec3_mul(bounds_half_size(actor->mesh->nodes[0].bounds), actor->stretch);
    size = vec3_scale(vec3_abs(size), 2);
    double width_cm = lesser(size.x, size.y);
    return actor->mesh != &MESH_RAMP && actor->pose.rotation.x == 0 &&
           actor->pose.rotation.y == 0 && width_cm >= FLOOR_WIDTH_MIN_CM &&
           width_cm >= FLOOR_FLATNESS_MIN * size.z;
}

static void read_style(const Keys *keys, const Kind *kind, Actor *actor)
{
    // The colour tints a picture, and white leaves it as it is.
    bool has_own_colors = keys_have(keys, KEY_TEXTURE) || actor->mesh->material_count > 0;
    actor->material.color = has_own_colors ? (Color){255, 255, 255} : kind->color;
    actor->flags = kind->flags;
    if ((actor->flags & ACTOR_VISIBLE) && is_floor(actor)) {
        actor->flags |= ACTOR_RECEIVES_SHADOW;
        if (actor->bounds.max.z <= 0)
            actor->flags &= ~(uint32_t)ACTOR_CASTS_SHADOW; // the ground has nothing under it
    }
    style_apply(keys, actor);
}

// Returns how many there are.
static size_t read_scripts(const Keys *keys, int key, File *files[ACTOR_SCRIPTS_MAX])
{
    lua_State *lua = keys->lua;
    int index = keys->first + key;
    if (!keys_have(keys, key))
        return 0;
    if (!lua_istable(lua, index)) {
        files[0] = entity_read_script(KEY(keys, key));
        return 1;
    }
    lua_Integer count = sandbox_length(lua, index);
    if (count > ACTOR_SCRIPTS_MAX)
        script_raise(lua, "Script may list at most %d files", ACTOR_SCRIPTS_MAX);
    for (lua_Integer i = 0; i < count; i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, index, i + 1);
        files[i] = entity_read_script(lua, -1, "Script");
    }
    return (size_t)count;
}

static void read_scripts_and_data(const Keys *keys, int script_key, int data_key, Extras *extras)
{
    extras->script_count = read_scripts(keys, script_key, extras->scripts);
    if (keys_have(keys, data_key)) {
        value_table(KEY(keys, data_key));
        extras->data_index = keys->first + data_key;
    }
}

static int refuse_spawn(lua_State *lua)
{
    const World *world = host_of(lua)->world;
    if (!rule_destroyed_actors_are_removed(world->sim_version))
        return luaL_error(lua, "a world may spawn at most %d actors, destroyed ones included",
                          SCENE_ACTORS_MAX);
    if (world->live_actors >= SCENE_ACTORS_MAX)
        return luaL_error(lua, "a world may have at most %d actors at once. Destroy some",
                          SCENE_ACTORS_MAX);
    if (world->pawns.count == 0)
        return luaL_error(lua,
                          "a world may be built with at most %d actors, destroyed ones included",
                          SCENE_ACTORS_MAX);
    if (world->scene.actors.count >= SCENE_SLOTS_MAX)
        return luaL_error(lua, "too many actors were spawned and destroyed within one frame");
    return luaL_error(lua, "a world may spawn at most %d actors in all", ACTOR_ID_MAX);
}

static const char *const *key_names(const Kind *kind)
{
    if (kind->shape != SHAPE_TRIANGLES)
        return kind->shape == SHAPE_SPHERE ? SPHERE_KEYS : ROUND_KEYS;
    return kind->mesh ? SHAPE_KEYS : MESH_KEYS;
}

// Returns the index of the first key that version 1 lacks. Those follow the kind's own.
static int list_key_names(const World *world, const char *const *own,
                          const char *names[SPAWN_KEYS_MAX])
{
    static const char *const ADDED_KEYS[] = {"Parent", MATTER_KEY_NAMES, "Emissive", "Class", NULL};
    int count = 0;
    while ((names[count] = own[count]))
        count++;
    if (rule_bodies_exist(world->sim_version))
        memcpy(names + count, ADDED_KEYS, sizeof ADDED_KEYS);
    return count;
}

// Location and Rotation were given in the parent's axes.
static Parent read_parent(const Keys *keys, int key, Actor *actor)
{
    Parent parent = parent_read(KEY(keys, key), ACTOR_NONE);
    Pose pose = attachment_place(host_of(keys->lua)->world, parent, actor->pose);
    if (!pose_is_valid(&pose))
        script_raise(keys->lua, "the actor would be more than %d from the origin",
                     (int)SCENE_LENGTH_MAX_CM);
    actor_set_pose(actor, pose);
    return parent;
}

// Pushes the new actor.
static void add_to_world(lua_State *lua, const Actor *actor, const Extras *extras)
{
    ScriptHost *host = host_of(lua);
    ActorId id = world_spawn_actor(host->world, actor);
    if (id == ACTOR_NONE)
        refuse_spawn(lua);
    if (actor->flags & ACTOR_CHARACTER)
        character_add(host->world, id);
    if (extras->has_parent)
        attachment_add(host->world, id, extras->parent);
    for (size_t i = 0; i < extras->script_count; i++)
        script_attach(host, extras->scripts[i], id);
    entity_push(lua, id);
    if (extras->data_index) {
        host->has_data = true;
        lua_pushvalue(lua, extras->data_index);
        lua_setiuservalue(lua, -2, ENTITY_DATA);
    }
}

// Every key is read before anything changes, so a refused spawn leaves nothing behind.
static int spawn(lua_State *lua, const Kind *kind)
{
    ScriptHost *host = host_of(lua);
    class_self(lua, &WORLD_CLASS);
    budget_charge(lua, WORK_SPAWNS, SPAWN_COST);
    const char *names[SPAWN_KEYS_MAX];
    int parent_key = list_key_names(host->world, key_names(kind), names);
    Keys keys = keys_read(lua, 2, kind->function, names);
    Actor actor = {0};
    read_name(&keys, KEY_NAME, kind->name, &actor);
    read_shape(&keys, kind, &actor);
    Extras extras = {.has_parent = names[parent_key] && keys_have(&keys, parent_key)};
    if (extras.has_parent)
        extras.parent = read_parent(&keys, parent_key, &actor);
    read_style(&keys, kind, &actor);
    if (rule_emissive_and_class_exist(host->world->sim_version)) {
        int emissive_key = parent_key + 1 + (int)COUNT_OF(((const char *[]){MATTER_KEY_NAMES}));
        style_apply_emissive(&keys, emissive_key, &actor);
        read_class(&keys, emissive_key + 1, &actor);
    }
    read_scripts_and_data(&keys, KEY_SCRIPT, KEY_DATA, &extras);
    if (actor.flags & ACTOR_BLOCKS_PAWNS) {
        actor_set_pose(&actor, actor.pose);
        budget_charge_for_pushes(lua, actor.bounds);
    }
    Keys matter_keys = {lua, names + parent_key + 1, keys.first + parent_key + 1};
    if (extras.has_parent && keys_have(&matter_keys, 0))
        return luaL_error(lua, "an actor with a Mass moves by itself, and cannot have a Parent");
    int64_t body_cost = names[parent_key] ? rigid_body_prepare_spawn(&matter_keys, &actor) : 0;

    add_to_world(lua, &actor, &extras);
    if (body_cost > 0)
        budget_charge(lua, WORK_SPAWNS, body_cost);
    return 1;
}

int spawn_light(lua_State *lua)
{
    enum {
        NAME = LIGHT_KEY_COUNT,
        LOCATION,
        PARENT,
        CLASS,
        SCRIPT,
        DATA
    };
    static const char *const NAMES[] = {LIGHT_KEY_NAMES, "Name",   "Location", "Parent",
                                        "Class",         "Script", "Data",     NULL};
    class_self(lua, &WORLD_CLASS);
    budget_charge(lua, WORK_SPAWNS, SPAWN_COST);
    Keys keys = keys_read(lua, 2, "SpawnLight", NAMES);
    Vec3 location_cm =
        keys_have(&keys, LOCATION) ? value_lengths(KEY(&keys, LOCATION)) : (Vec3){0, 0, 0};
    Actor actor = light_default(location_cm);
    light_apply(&keys, &actor);
    if (actor.light.angle_deg > 0 && !keys_have(&keys, LIGHT_KEY_DIRECTION))
        actor_set_pose(&actor, pose_facing(location_cm, (Vec3){0, 0, -1}));
    read_name(&keys, NAME, "light", &actor);
    read_class(&keys, CLASS, &actor);
    Extras extras = {.has_parent = keys_have(&keys, PARENT)};
    if (extras.has_parent)
        extras.parent = read_parent(&keys, PARENT, &actor);
    read_scripts_and_data(&keys, SCRIPT, DATA, &extras);
    add_to_world(lua, &actor, &extras);
    return 1;
}

int spawn_character(lua_State *lua)
{
    enum {
        SPEED = KEY_LEFT_HANDED + 1,
        EMISSIVE,
        CLASS
    };
    static const char *const NAMES[] = {SPAWN_KEY_NAMES, "Mesh",     "YUp",   "LeftHanded",
                                        "Speed",         "Emissive", "Class", NULL};
    static const Kind KIND = {"SpawnCharacter", "character", NULL, {255, 255, 255}, ACTOR_SOLID};
    ScriptHost *host = host_of(lua);
    class_self(lua, &WORLD_CLASS);
    budget_charge(lua, WORK_SPAWNS, SPAWN_COST);
    Keys keys = keys_read(lua, 2, KIND.function, NAMES);
    Actor actor = {
        .mesh = pawn_mesh(),
        .size_cm = {2 * CAPSULE_RADIUS_CM, 2 * CAPSULE_RADIUS_CM, 2 * CAPSULE_HALF_HEIGHT_CM}};
    read_name(&keys, KEY_NAME, KIND.name, &actor);
    if (keys_have(&keys, KEY_MESH))
        read_shape(&keys, &KIND, &actor);
    else
        actor_set_pose(&actor, read_pose(&keys));
    read_style(&keys, &KIND, &actor);
    actor.flags = actor_flags_passable(actor.flags) | ACTOR_CHARACTER;
    style_apply_emissive(&keys, EMISSIVE, &actor);
    read_class(&keys, CLASS, &actor);
    double speed_cm_s = keys_have(&keys, SPEED) ? character_read_speed(KEY(&keys, SPEED))
                                                : CHARACTER_SPEED_DEFAULT_CM_S;
    Extras extras = {0};
    read_scripts_and_data(&keys, KEY_SCRIPT, KEY_DATA, &extras);
    if (characters_count(host->world) >= CHARACTERS_MAX)
        return luaL_error(lua, "a world may have at most %d characters at once. Destroy some",
                          CHARACTERS_MAX);
    character_charge_for_placing(lua, actor.pose.location_cm);
    ActorId id = world_next_actor_id(host->world);
    if (id != ACTOR_NONE)
        crowd_agent(&host->crowd, id)->speed_cm_s = speed_cm_s;
    add_to_world(lua, &actor, &extras);
    return 1;
}

int spawn_box(lua_State *lua)
{
    return spawn(lua, &(Kind){"SpawnBox", "box", &MESH_BOX, {200, 200, 200}, ACTOR_SOLID});
}

int spawn_ramp(lua_State *lua)
{
    return spawn(lua, &(Kind){"SpawnRamp", "ramp", &MESH_RAMP, {170, 180, 200}, ACTOR_SOLID});
}

int spawn_sphere(lua_State *lua)
{
    return spawn(
        lua, &(Kind){"SpawnSphere", "sphere", NULL, {200, 200, 200}, ACTOR_SOLID, SHAPE_SPHERE});
}

int spawn_capsule(lua_State *lua)
{
    return spawn(
        lua, &(Kind){"SpawnCapsule", "capsule", NULL, {200, 200, 200}, ACTOR_SOLID, SHAPE_CAPSULE});
}

int spawn_cylinder(lua_State *lua)
{
    return spawn(
        lua,
        &(Kind){"SpawnCylinder", "cylinder", NULL, {200, 200, 200}, ACTOR_SOLID, SHAPE_CYLINDER});
}

int spawn_mesh(lua_State *lua)
{
    return spawn(lua, &(Kind){"SpawnMesh", "mesh", NULL, {255, 255, 255}, ACTOR_SOLID});
}

int spawn_trigger(lua_State *lua)
{
    return spawn(lua, &(Kind){"SpawnTrigger", "trigger", &MESH_BOX, {80, 220, 160}, 0});
}

int spawn_target(lua_State *lua)
{
    uint32_t flags = (ACTOR_SOLID & ~ACTOR_BLOCKS_PAWNS) | ACTOR_TARGET;
    return spawn(lua, &(Kind){"SpawnTarget", "target", &MESH_BOX, {255, 138, 36}, flags});
}
