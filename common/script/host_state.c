#include "common/script/host_state.h"

#include "common/base/unshare.h"
#include "common/script/runtime/runtime.h"

struct ScriptHostState {
    ScriptHost host;
    SandboxCopy *sandbox; // NULL if the host had none
    // The contents of the first of `file_memory` and `script_memory`.
    Array(File) files;
    Array(Script) scripts;
};

static size_t unshare_members(ScriptHost *host)
{
    size_t bytes = array_unshare(&host->files) + array_unshare(&host->pawn_scripts) +
                   array_unshare(&host->scripts) + array_unshare(&host->ended_scripts) +
                   array_unshare(&host->coroutines) + array_unshare(&host->orders) +
                   array_unshare(&host->moved) + crowd_unshare(&host->crowd) +
                   map_unshare(&host->class_names) + text_unshare(&host->failure);
    for (size_t i = 0; i < host->class_names.capacity; i++) {
        char *name = host->class_names.slots[i].value;
        bytes += text_unshare(&name);
        host->class_names.slots[i].value = name;
    }
    bytes += array_unshare(&host->declarations);
    array_for_each (declaration, &host->declarations)
        bytes += text_unshare(&declaration->default_value) + text_unshare(&declaration->help);
    // These hold nothing between steps.
    host->actor_tree = (ActorTree){0};
    host->path = (NavPath){0};
    return bytes;
}

void script_host_free_members(ScriptHost *host)
{
    param_declarations_free(&host->declarations);
    array_free(&host->files);
    array_free(&host->scripts);
    array_free(&host->ended_scripts);
    array_free(&host->pawn_scripts);
    array_free(&host->coroutines);
    array_free(&host->orders);
    array_free(&host->moved);
    actor_tree_free(&host->actor_tree);
    crowd_free(&host->crowd);
    array_free(&host->path);
    for (size_t i = 0; i < host->class_names.capacity; i++)
        free(host->class_names.slots[i].value);
    map_free(&host->class_names);
    free(host->failure);
}

static size_t unshare_script(Script *script)
{
    return array_unshare(&script->required) + array_unshare(&script->overlaps);
}

static void clear_script(Script *script)
{
    array_free(&script->required);
    array_free(&script->overlaps);
    *script = (Script){0};
}

static void clear_file(File *file)
{
    free(file->failure);
    *file = (File){0};
}

ScriptHostState *script_host_save(const ScriptHost *host, size_t *bytes)
{
    SandboxCopy *sandbox = host->sandbox ? sandbox_save(host->sandbox) : NULL;
    if (host->sandbox && !sandbox)
        return NULL;
    ScriptHostState *state = memory_copy(&(ScriptHostState){*host, sandbox}, sizeof *state);
    *bytes += unshare_members(&state->host);
    array_reserve(&state->files, host->files.count);
    for (size_t i = 0; i < host->files.count; i++) {
        array_push(&state->files, *host->file_memory.items[i]);
        *bytes += text_unshare(&state->files.items[i].failure);
    }
    array_reserve(&state->scripts, host->scripts_used);
    for (size_t i = 0; i < host->scripts_used; i++) {
        array_push(&state->scripts, *host->script_memory.items[i]);
        *bytes += unshare_script(&state->scripts.items[i]);
    }
    *bytes += sizeof *state + ARRAY_BYTES(&state->files) + ARRAY_BYTES(&state->scripts) +
              (sandbox ? sandbox_copy_bytes(sandbox) : 0);
    return state;
}

void script_host_restore(ScriptHost *host, const ScriptHostState *state)
{
    ScriptHost live = *host;
    sandbox_destroy(live.sandbox);
    for (size_t i = 0; i < live.files.count; i++)
        clear_file(live.file_memory.items[i]);
    for (size_t i = 0; i < live.scripts_used; i++)
        clear_script(live.script_memory.items[i]);
    script_host_free_members(&live);

    *host = state->host;
    unshare_members(host);
    host->file_memory = live.file_memory;
    host->script_memory = live.script_memory;
    for (size_t i = 0; i < state->files.count; i++) {
        *host->file_memory.items[i] = state->files.items[i];
        text_unshare(&host->file_memory.items[i]->failure);
    }
    for (size_t i = 0; i < state->scripts.count; i++) {
        *host->script_memory.items[i] = state->scripts.items[i];
        unshare_script(host->script_memory.items[i]);
    }
    if (state->sandbox)
        sandbox_restore(state->sandbox);
}

void script_host_state_free(ScriptHostState *state)
{
    script_host_free_members(&state->host);
    sandbox_copy_free(state->sandbox);
    array_for_each (file, &state->files)
        clear_file(file);
    array_for_each (script, &state->scripts)
        clear_script(script);
    array_free(&state->files);
    array_free(&state->scripts);
    free(state);
}
