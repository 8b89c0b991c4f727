#include "tests/unit/support/scripted.h"

#include "common/asset/asset_cache.h"
#include "common/base/text.h"

static Asset *keep(Scripted *scripted, const char *text)
{
    Error error;
    Asset *asset = asset_create((Span){(const uint8_t *)text, strlen(text)}, &error);
    asset_set_add(&scripted->assets, asset);
    asset_release(asset);
    return asset;
}

static Asset *open_file(void *context, const AssetRequest *request, Error *error)
{
    Scripted *scripted = context;
    bytes_format(&scripted->requests, "%s %d\n", request->path, request->mesh_options);
    for (const ScriptFile *file = scripted->files; file->path; file++)
        if (text_equal(file->path, request->path) && request->kind == ASSET_SCRIPT)
            return keep(scripted, file->text);
    error_set(error, ERROR_INPUT, "%s: no such file", request->path);
    return NULL;
}

static void write_note(void *object, const ScriptEvent *note)
{
    Scripted *scripted = object;
    size_t before = strlen("{\"text\":\""), after = strlen("\"}");
    if (text_equal(note->name, NOTE_LOG))
        bytes_format(&scripted->notes, "%.*s\n", (int)(strlen(note->data) - before - after),
                     note->data + before);
    else
        bytes_format(&scripted->notes, "%s %s\n", note->name, note->data);
}

void scripted_open(Scripted *scripted, const ScriptFile *files, int64_t seed,
                   const ScriptParam *params, size_t param_count)
{
    Scene scene;
    scene_init(&scene);
    *scripted = (Scripted){world_create(&scene), .files = files};
    script_event_delegate_add(&scripted->world->on_script_event, write_note, scripted);
    ScenarioCall call = {{scripted, open_file}, files[0].path, seed, params, param_count};
    scripted->host = script_host_create(scripted->world, &call, &scripted->error);
}

void scripted_close(Scripted *scripted)
{
    script_host_destroy(scripted->host);
    world_destroy(scripted->world);
    asset_set_free(&scripted->assets);
    array_free(&scripted->requests);
    array_free(&scripted->notes);
}

void scripted_step(Scripted *scripted, int frames, Action action)
{
    Action actions[WORLD_PAWNS_MAX];
    for (int i = 0; i < WORLD_PAWNS_MAX; i++)
        actions[i] = action;
    for (int i = 0; i < frames; i++)
        world_step(scripted->world, actions);
}

bool scripted_reload(Scripted *scripted, const char *path, const char *text)
{
    return script_host_reload(scripted->host, path, keep(scripted, text), &scripted->error);
}

const char *scripted_take_events(Scripted *scripted)
{
    array_push(&scripted->notes, '\0');
    scripted->notes.count = 0;
    return (const char *)scripted->notes.items;
}

const Actor *scripted_actor(const Scripted *scripted, const char *name)
{
    ActorId id = scene_find(&scripted->world->scene, name);
    return scene_actor(&scripted->world->scene, id);
}
