#include <inttypes.h>

#include "common/base/text.h"
#include "common/scene/mesh.h"
#include "common/script/host.h"
#include "common/sim/grab.h"
#include "server/golden/arena_version_1.lua.h"
#include "server/golden/characters.lua.h"
#include "server/golden/golden.h"
#include "server/golden/restless.lua.h"
#include "server/golden/scenario.lua.h"
#include "server/golden/test_scenes.h"

#define FRAME_COUNT 60
#define PLAYROOM_PAWNS 4

static const struct {
    const char *path, *text;
    size_t size;
} FILES[] = {
    {"scenario.lua", EMBEDDED_SCENARIO_LUA},
    {"arena_version_1.lua", EMBEDDED_ARENA_VERSION_1_LUA},
    {"characters.lua", EMBEDDED_CHARACTERS_LUA},
    {"restless.lua", EMBEDDED_RESTLESS_LUA},
#include "server/scenarios/files.inc"
};

// Not through common/asset, whose libraries the builds for other processors lack.
static Asset *open_script(void *scripts, const AssetRequest *request, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        if (!text_equal(FILES[i].path, request->path))
            continue;
        Asset *script = (Asset *)scripts + i;
        if (script->bytes.count == 0) {
            TEXT_COPY(script->id, request->path);
            bytes_append_text(&script->bytes, FILES[i].text);
        }
        return script;
    }
    error_set(error, ERROR_INPUT, "%s is not built in", request->path);
    return NULL;
}

static void put_note(void *text, const ScriptEvent *note)
{
    bytes_format(text, "  %s %s\n", note->name, note->data);
}

static void play_alone(Bytes *text, World *world, int64_t seed)
{
    bytes_format(text, "\nscenario.lua %" PRId64 " course %016" PRIx64 "\n", seed,
                 world->course_hash);
    Player player = {random_seeded((uint64_t)seed, 10), {.move_forward = 1}};
    script_event_delegate_add(&world->on_script_event, put_note, text);
    world_spawn_pawn(world);
    Hasher states = {0};
    for (int frame = 1; frame <= FRAME_COUNT; frame++) {
        Action action = player_act(&player);
        world_step(world, &action);
        hasher_add(&states, world->state_hash);
    }
    bytes_format(text, "  frames %d states %016" PRIx64 "\n", FRAME_COUNT, hasher_finish(&states));
}

// They start in a tight ring, facing inward, so that they jostle and hit each other.
static void play_match(Bytes *text, World *world, int64_t seed)
{
    Player players[MATCH_SEATS_MAX];
    for (PawnId id = 0; id < MATCH_SEATS_MAX; id++) {
        players[id] = (Player){random_seeded((uint64_t)seed, (uint64_t)id), {.move_forward = 0.3F}};
        double yaw_deg = id * 360.0 / MATCH_SEATS_MAX;
        Vec3 place_cm =
            vec3_along((Vec3){0, 700, 98.15}, basis_from_view(0, yaw_deg).forward, -200);
        world_enter_pawn(world, world_join_pawn(world));
        world_place_pawn(world, id, &(PawnState){place_cm, .yaw_deg = yaw_deg, true});
    }
    Hasher states = {0}, shape = {0};
    for (int frame = 0; frame < 3 * FRAME_COUNT; frame++) {
        Action actions[MATCH_SEATS_MAX];
        for (PawnId id = 0; id < MATCH_SEATS_MAX; id++) {
            actions[id] = player_act(&players[id]);
            actions[id].look_yaw /= 16;
            world_set_rewind(world, id, world->frame - id % 4);
        }
        world_step(world, actions);
        hasher_add(&states, world->state_hash);
    }
    for (uint32_t i = 0; i < pawn_mesh()->vertex_count; i++)
        hasher_add_vec3(&shape, pawn_mesh()->vertices[i]);
    bytes_format(text, "\narena.lua scores %d %d states %016" PRIx64 " pawn mesh %016" PRIx64 "\n",
                 world->scores[0], world->scores[1], hasher_finish(&states), hasher_finish(&shape));
}

// Four pawns run at the toys, and press `use` and fire.
static void play_with_toys(Bytes *text, World *world, int64_t seed)
{
    Player players[PLAYROOM_PAWNS];
    for (PawnId id = 0; id < PLAYROOM_PAWNS; id++) {
        players[id] = (Player){random_seeded((uint64_t)seed, (uint64_t)id), {.move_forward = 1}};
        world_enter_pawn(world, world_join_pawn(world));
    }
    Hasher states = {0};
    int held_frames = 0;
    for (int frame = 0; frame < 2 * FRAME_COUNT; frame++) {
        Action actions[PLAYROOM_PAWNS];
        for (PawnId id = 0; id < PLAYROOM_PAWNS; id++) {
            actions[id] = player_act(&players[id]);
            actions[id].look_yaw /= 16;
            actions[id].look_pitch = frame == 0 ? 12 : 0;
            bool holds = grab_held(world, id) != ACTOR_NONE;
            actions[id].declared = !holds && frame % 2;
            held_frames += holds;
        }
        world_step(world, actions);
        hasher_add(&states, world->state_hash);
    }
    bytes_format(text, "\nplayroom.lua course %016" PRIx64 " held %d states %016" PRIx64 "\n",
                 world->course_hash, held_frames, hasher_finish(&states));
}

// The pawn stands still at first, so that the characters reach it.
static void play_with_characters(Bytes *text, World *world, int64_t seed)
{
    bytes_format(text, "\ncharacters.lua course %016" PRIx64 "\n", world->course_hash);
    Player player = {random_seeded((uint64_t)seed, 10), {.move_forward = 0.3F}};
    script_event_delegate_add(&world->on_script_event, put_note, text);
    world_spawn_pawn(world);
    Hasher states = {0};
    for (int frame = 0; frame < 2 * FRAME_COUNT; frame++) {
        Action action = frame < FRAME_COUNT ? (Action){0} : player_act(&player);
        world_step(world, &action);
        hasher_add(&states, world->state_hash);
    }
    bytes_format(text, "  states %016" PRIx64 "\n", hasher_finish(&states));
}

typedef void Play(Bytes *text, World *world, int64_t seed);

static bool build_and_play(Bytes *text, const char *scenario, int64_t seed, Play *play,
                           int32_t sim_version, Error *error)
{
    Asset scripts[COUNT_OF(FILES)] = {0};
    Scene scene;
    scene_init(&scene);
    World *world = world_create(&scene);
    world->sim_version = sim_version;
    // Version 1 reads no defaults from the arena's `Params`.
    static const ScriptParam ARENA[] = {{"pawns", "8"}, {"seconds", "60"}};
    ScenarioCall call = {
        {scripts, open_script}, scenario, seed, ARENA, play == play_match ? COUNT_OF(ARENA) : 0};
    ScriptHost *host = script_host_create(world, &call, error);
    if (host) {
        play(text, world, seed);
        script_host_destroy(host);
    }
    world_destroy(world);
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        array_free(&scripts[i].bytes);
    return host != NULL;
}

bool golden_play_scripts(Bytes *text, Error *error)
{
    static const int64_t SEEDS[] = {0, -7, INT64_MAX};
    for (int32_t version = 1; version <= SIM_VERSION; version++) {
        bytes_format(text, "%sSIM_VERSION %d\n", version > 1 ? "\n" : "", version);
        for (size_t i = 0; i < COUNT_OF(SEEDS); i++)
            if (!build_and_play(text, "scenario.lua", SEEDS[i], play_alone, version, error))
                return false;
        const char *arena = version == 1 ? "arena_version_1.lua" : "arena.lua";
        if (!build_and_play(text, arena, 0, play_match, version, error))
            return false;
    }
    return build_and_play(text, "playroom.lua", 0, play_with_toys, SIM_VERSION, error) &&
           build_and_play(text, "characters.lua", 0, play_with_characters, SIM_VERSION, error);
}
