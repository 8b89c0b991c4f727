#include "common/script/runtime/script_files.h"

#include "common/base/text.h"

File *files_find(const ScriptHost *host, const AssetRequest *request)
{
    array_for_each (file, &host->files) {
        const AssetRequest *asked = &(*file)->request;
        if (asked->kind == request->kind && asked->mesh_options == request->mesh_options &&
            text_equal(asked->path, request->path))
            return *file;
    }
    return NULL;
}

File *files_open(ScriptHost *host, const AssetRequest *request)
{
    File *file = files_find(host, request);
    if (file)
        return file;
    Error error = {0};
    if (host->files.count == host->file_memory.count)
        array_push(&host->file_memory, memory_new(1, sizeof *file));
    file = host->file_memory.items[host->files.count];
    file->request = *request;
    file->asset = host->supply.open(host->supply.context, request, &error);
    sandbox_reset_cost();
    file->failure = file->asset ? NULL : text_duplicate(error.message);
    array_push(&host->files, file);
    return file;
}

void files_free(ScriptHost *host)
{
    array_for_each (file, &host->file_memory) {
        free((*file)->failure);
        free(*file);
    }
    array_free(&host->file_memory);
}

// Writes the path with "/", and without "." or "..". Returns what is wrong with it, or NULL.
static const char *normalize_path(const char *path, char cleanup[ASSET_PATH_SIZE])
{
    if (strlen(path) >= ASSET_PATH_SIZE)
        return "is longer than 255 bytes";
    if (!text_is_printable(path, strlen(path)))
        return "has a control character, or is not UTF-8. Write each backslash twice, or use /";
    if (path[0] == '/' || path[0] == '\\' || strchr(path, ':'))
        return "must be relative to the scenario's folder";
    size_t end = 0;
    for (size_t length; *path; path += length + (path[length] != '\0')) {
        length = strcspn(path, "/\\");
        if (length == 2 && path[0] == '.' && path[1] == '.') {
            if (end == 0)
                return "leaves the scenario's folder. Copy the file into that folder";
            for (end--; end > 0 && cleanup[end - 1] != '/';)
                end--;
        } else if (length > 1 || (length == 1 && path[0] != '.')) {
            memcpy(cleanup + end, path, length);
            end += length;
            cleanup[end++] = '/';
        }
    }
    if (end == 0)
        return "names no file";
    cleanup[end - 1] = '\0';
    return NULL;
}

File *files_open_path(lua_State *lua, AssetKind kind, const char *path, int32_t mesh_options,
                      const char *what)
{
    ScriptHost *host = host_of(lua);
    AssetRequest request = {kind, .mesh_options = mesh_options};
    sandbox_charge(lua, 20 + (int64_t)host->files.count);
    const char *fault = normalize_path(path, request.path);
    if (fault)
        luaL_error(lua, "%s \"%s\" %s", what, path, fault);
    if (host->files.count >= HOST_FILES_MAX && !files_find(host, &request))
        luaL_error(lua, "%s \"%s\": a world may use at most %d files", what, path, HOST_FILES_MAX);
    return files_open(host, &request);
}

bool files_contain(const Files *files, const File *file)
{
    array_for_each (each, files)
        if (*each == file)
            return true;
    return false;
}

void files_add(Files *files, File *file)
{
    if (!files_contain(files, file))
        array_push(files, file);
}
