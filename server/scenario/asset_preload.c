#include "server/scenario/asset_preload.h"

#include <strings.h>
#include <unistd.h>

#include "common/asset/importer_process.h"
#include "common/base/text.h"

static const struct {
    const char *ending;
    AssetKind kind;
} KINDS[] = {
    {".obj", ASSET_MESH},     {".png", ASSET_TEXTURE}, {".jpg", ASSET_TEXTURE},
    {".jpeg", ASSET_TEXTURE}, {".lua", ASSET_SCRIPT},  {".glb", ASSET_MESH},
    {".gltf", ASSET_MESH},    {".fbx", ASSET_MESH},
};

static bool mentions(Span source, const char *word)
{
    return memmem(source.data, source.size, word, strlen(word)) != NULL;
}

// Returns false unless the text is a plain path, of a kind that a script can ask for.
static bool read_request(const uint8_t *text, size_t length, AssetRequest *request)
{
    *request = (AssetRequest){0};
    if (length >= ASSET_PATH_SIZE || !text_is_printable((const char *)text, length))
        return false;
    memcpy(request->path, text, length);
    const char *ending = strrchr(request->path, '.');
    if (!ending || request->path[0] == '/' || strstr(request->path, "./"))
        return false;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        request->kind = KINDS[i].kind;
        if (strcasecmp(ending, KINDS[i].ending) == 0)
            return true;
    }
    return false;
}

static bool was_asked_for(const FileCache *cache, const char *path)
{
    array_for_each (file, &cache->files)
        if (!file->is_preloaded && text_equal(file->request.path, path))
            return true;
    return false;
}

// An OBJ file is read with each mix of the options that its script mentions.
static void read_ahead(FileCache *cache, AssetRequest request, Span source)
{
    if (was_asked_for(cache, request.path) ||
        access(path_join(cache->folder.text, request.path).text, F_OK) != 0)
        return;
    int32_t options = 0;
    if (request.kind == ASSET_MESH && !importer_handles(request.path))
        options = (mentions(source, "YUp") ? MESH_Y_UP : 0) |
                  (mentions(source, "LeftHanded") ? MESH_LEFT_HANDED : 0);
    for (; request.mesh_options <= options; request.mesh_options++)
        if ((request.mesh_options & ~options) == 0)
            file_cache_preload(cache, &request);
}

static void search_script(FileCache *cache, Span source)
{
    const uint8_t *start = NULL; // after the latest quote, which may have opened a string
    for (const uint8_t *at = source.data; at < source.data + source.size; at++) {
        if (*at != '"' && *at != '\'')
            continue;
        AssetRequest request;
        if (start && read_request(start, (size_t)(at - start), &request))
            read_ahead(cache, request, source);
        start = at + 1;
    }
}

void asset_preload_read_named_files(FileCache *cache)
{
    // The list grows meanwhile, so the scripts that are found are searched too.
    for (size_t i = 0; i < cache->files.count; i++) {
        const Asset *asset = cache->files.items[i].newest;
        if (asset && asset->kind == ASSET_SCRIPT && asset->bytes.count > 0)
            search_script(cache, bytes_span(&asset->bytes));
    }
}
