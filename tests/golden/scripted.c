// Plays scenario.lua from the folder that is its argument, and then a match in `arena`. Prints the
// hashes and what the scripts say. scripted.txt is this program's output.
#include <inttypes.h>
#include <stdio.h>

#include "common/base/text.h"
#include "common/scene/pawn_mesh.h"
#include "common/script/host.h"
#include "tests/unit/support/playground.h"

#define FRAME_COUNT 60

typedef struct Folder {
    const char *path;
    Asset scripts[3];
    size_t count;
} Folder;

static Asset *open_script(void *context, const AssetRequest *request, Error *error)
{
    Folder *folder = context;
    char path[4096];
    TEXT_FORMAT(path, "%s/%s", folder->path, request->path);
    FILE *file = folder->count < COUNT_OF(folder->scripts) ? fopen(path, "rb") : NULL;
    if (!file) {
        error_set(error, ERROR_INPUT, "cannot open %s", request->path);
        return NULL;
    }
    Asset *script = &folder->scripts[folder->count++];
    TEXT_COPY(script->id, request->path);
    for (int byte; (byte = getc(file)) != EOF;)
        array_push(&script->bytes, (uint8_t)byte);
    fclose(file);
    return script;
}

static void print_note(void *unused, const Note *note)
{
    (void)unused;
    printf("  %s %s\n", note->name, note->data);
}

static void play_alone(World *world, int64_t seed)
{
    printf("\nscenario.lua %" PRId64 " course %016" PRIx64 "\n", seed, world->course_hash);
    Player player = {random_seeded((uint64_t)seed, 10), {.move_forward = 1}};
    note_delegate_add(&world->on_note, print_note, NULL);
    world_spawn_pawn(world);
    Hasher states = {0};
    for (int frame = 1; frame <= FRAME_COUNT; frame++) {
        Action action = player_act(&player);
        world_step(world, &action);
        hasher_add(&states, world->state_hash);
    }
    printf("  frames %d states %016" PRIx64 "\n", FRAME_COUNT, hasher_finish(&states));
}

// They start in a tight ring, facing inward, so that they jostle and hit each other.
static void play_match(World *world, int64_t seed)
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
    printf("\narena.lua scores %d %d states %016" PRIx64 " pawn mesh %016" PRIx64 "\n",
           world->scores[0], world->scores[1], hasher_finish(&states), hasher_finish(&shape));
}

typedef void Play(World *world, int64_t seed);

static bool build_and_play(const char *path, const char *scenario, int64_t seed, Play *play,
                           Error *error)
{
    Folder folder = {path};
    Scene scene;
    scene_init(&scene);
    World *world = world_create(&scene);
    ScenarioCall call = {{&folder, open_script}, scenario, seed};
    ScriptHost *host = script_host_create(world, &call, error);
    if (host) {
        play(world, seed);
        script_host_destroy(host);
    }
    world_destroy(world);
    for (size_t i = 0; i < folder.count; i++)
        array_free(&folder.scripts[i].bytes);
    return host != NULL;
}

int main(int argument_count, char **arguments)
{
    static const int64_t SEEDS[] = {0, -7, INT64_MAX};
    printf("SIM_VERSION %d\n", SIM_VERSION);
    const char *folder = argument_count > 1 ? arguments[1] : ".";
    char shipped[2048];
    TEXT_FORMAT(shipped, "%s/../../server/scenarios", folder);
    Error error;
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(SEEDS); i++)
        ok = build_and_play(folder, "scenario.lua", SEEDS[i], play_alone, &error);
    if (ok && build_and_play(shipped, "arena.lua", 0, play_match, &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
