// Plays scenario.lua from the folder that is its argument, and prints the hashes and what the
// scripts say. scripted.txt is this program's output.
#include <inttypes.h>
#include <stdio.h>

#include "common/base/text.h"
#include "common/script/host.h"
#include "tests/unit/support/playground.h"

#define FRAME_COUNT 60

typedef struct Folder {
    const char *path;
    Asset scripts[2];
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

static void play(World *world, int64_t seed)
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

static bool build_and_play(const char *path, int64_t seed, Error *error)
{
    Folder folder = {path};
    Scene scene;
    scene_init(&scene);
    World *world = world_create(&scene);
    ScenarioCall call = {{&folder, open_script}, "scenario.lua", seed};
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
    for (size_t i = 0; i < COUNT_OF(SEEDS); i++) {
        Error error;
        if (!build_and_play(argument_count > 1 ? arguments[1] : ".", SEEDS[i], &error)) {
            fprintf(stderr, "%s\n", error.message);
            return 1;
        }
    }
    return 0;
}
