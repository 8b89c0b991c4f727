// Hot reload: replaces a file wherever it runs, or nowhere. Reloading a module also reloads every
// script that has required it, since those hold its old value. Declared in host.h.
#include "common/base/text.h"
#include "common/script/api/modules.h"
#include "common/script/host.h"
#include "common/script/runtime/budget.h"
#include "common/script/runtime/params.h"
#include "common/script/runtime/script_events.h"
#include "common/script/runtime/script_files.h"
#include "common/script/runtime/scripts.h"

static void mark_outdated(ScriptHost *host, const File *file)
{
    array_for_each (place, &host->scripts) {
        Script *script = *place;
        script->is_outdated = script->state != SCRIPT_ENDED &&
                              (script->file == file || files_contain(&script->required, file));
    }
}

static bool load_successor(ScriptHost *host, Script *script, const File *file, Error *error)
{
    if (script->is_module)
        return module_obtain(host_open(host), script->file, NULL, error);
    script->successor = script_create(host, script->file, script->owner);
    if (script_load(host_open(host), script->successor, error))
        return true;
    if (script->state != SCRIPT_STOPPED || script->file == file)
        return false;
    // A script that was broken already must not keep the new module from the others.
    script->successor->state = SCRIPT_ENDED;
    script->successor = NULL;
    script->is_outdated = false;
    return true;
}

static bool load_successors(ScriptHost *host, size_t old_count, const File *file, Error *error)
{
    for (size_t i = 0; i < old_count; i++) {
        Script *script = host->scripts.items[i];
        if (script->is_outdated && !load_successor(host, script, file, error))
            return false;
    }
    return true;
}

static void discard_successors(ScriptHost *host, size_t old_count)
{
    for (size_t i = 0; i < host->scripts.count; i++) {
        Script *script = host->scripts.items[i];
        if (script->successor)
            script->successor->state = SCRIPT_ENDED;
        if (i >= old_count && script->is_module)
            script->state = SCRIPT_ENDED;
        script->successor = NULL;
        script->is_outdated = false;
    }
}

// The successor takes its place in the order of Ticks, and does not meet its overlaps anew.
static void hand_over(ScriptHost *host, size_t place)
{
    Script *old = host->scripts.items[place], *successor = old->successor;
    script_end(host, old);
    if (!successor)
        return;
    params_adopt_declarations(host->lua, successor);
    successor->overlaps = old->overlaps;
    old->overlaps = (Entities){0};
    array_for_each (script, &host->scripts)
        if (*script == successor)
            *script = old;
    host->scripts.items[place] = successor;
}

static bool replace(ScriptHost *host, File *file, const Asset *source, Error *error)
{
    const Asset *old_source = file->asset;
    size_t old_count = host->scripts.count;
    file->asset = source;
    mark_outdated(host, file);
    if (!load_successors(host, old_count, file, error)) {
        file->asset = old_source;
        discard_successors(host, old_count);
        return false;
    }
    script_events_add_reload(host, file->request.path, source, NULL);
    for (size_t i = 0; i < old_count; i++)
        if (host->scripts.items[i]->is_outdated)
            hand_over(host, i);
    return true;
}

bool script_host_reload(ScriptHost *host, const char *path, const Asset *source, Error *error)
{
    AssetRequest request = {ASSET_SCRIPT};
    TEXT_COPY(request.path, path);
    File *file = files_find(host, &request);
    if (!file || source->kind != ASSET_SCRIPT)
        return error_input(error, "%s is not a script of this world", path);

    budget_renew(host, SANDBOX_BUILD_BUDGET);
    bool ok = host->is_over ? error_failed(error, "%s: this world's scripts have ended", path)
                            : script_check_syntax(path, bytes_span(&source->bytes), error) &&
                                  replace(host, file, source, error);
    if (!ok)
        script_events_add_reload(host, path, source, error->message);
    scripts_apply_pending(host);
    host_close_if_idle(host);
    return ok;
}
