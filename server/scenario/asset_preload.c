#include "server/scenario/asset_preload.h"

#include <strings.h>
#include <unistd.h>

#include "common/asset/importer_process.h"
#include "common/base/text.h"

// Of the search for paths that a script puts together.
#define FILES_SEARCHED_MAX 65536
#define MATCHES_MAX 256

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

// Returns false unless the text ends as a file does that a script can ask for.
static bool read_request(const uint8_t *text, size_t length, AssetRequest *request)
{
    *request = (AssetRequest){0};
    if (length >= ASSET_PATH_SIZE || !text_is_printable((const char *)text, length))
        return false;
    memcpy(request->path, text, length);
    const char *ending = strrchr(request->path, '.');
    if (!ending)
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
    if (was_asked_for(cache, request.path))
        return;
    int32_t options = 0;
    if (request.kind == ASSET_MESH && !importer_handles(request.path))
        options = (mentions(source, "YUp") ? MESH_Y_UP : 0) |
                  (mentions(source, "LeftHanded") ? MESH_LEFT_HANDED : 0);
    for (; request.mesh_options <= options; request.mesh_options++)
        if ((request.mesh_options & ~options) == 0)
            file_cache_preload(cache, &request);
}

typedef struct Preloader {
    FileCache *cache;
    bool has_listed;
    int files_searched, matches;
    Array(char *) models; // the folder's glTF and FBX files, sorted
} Preloader;

static bool on_file(void *context, const char *name, const struct stat *status)
{
    (void)status;
    Preloader *preloader = context;
    if (importer_handles(name) && name[0] != '.' && !strstr(name, "/."))
        array_push(&preloader->models, text_duplicate(name));
    return ++preloader->files_searched < FILES_SEARCHED_MAX;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void list_models(Preloader *preloader)
{
    preloader->has_listed = true;
    folder_walk(preloader->cache->folder.text, on_file, preloader);
    if (preloader->models.count > 0)
        qsort(preloader->models.items, preloader->models.count, sizeof(char *), compare_names);
}

// For a piece of a path, such as ".glb" or "props/%s.glb": reads the files that end as it does.
static void read_matches(Preloader *preloader, const char *piece)
{
    const char *format = strrchr(piece, '%'), *ending = piece;
    if (format) {
        ending = format + 1 + strspn(format + 1, "0123456789");
        ending += *ending != '.';
    }
    if (!preloader->has_listed)
        list_models(preloader);
    array_for_each (model, &preloader->models) {
        AssetRequest request = {ASSET_MESH};
        size_t length = strlen(*model), start = length - MIN(strlen(ending), length);
        if (text_equal(*model + start, ending) && TEXT_COPY(request.path, *model) &&
            !file_cache_find(preloader->cache, &request) && preloader->matches++ < MATCHES_MAX)
            file_cache_preload(preloader->cache, &request);
    }
}

static bool is_plain_path_of_file(const FileCache *cache, const char *path)
{
    return path[0] != '/' && !strstr(path, "./") &&
           access(path_join(cache->folder.text, path).text, F_OK) == 0;
}

// What follows the last folder, so that "./a.glb" and "props\\a.glb" are found too.
static const char *last_part(const char *path)
{
    const char *part = path + strlen(path);
    while (part > path && part[-1] != '/' && part[-1] != '\\')
        part--;
    return part;
}

static void search_script(Preloader *preloader, Span source)
{
    const uint8_t *start = NULL; // after the latest quote, which may have opened a string
    for (const uint8_t *at = source.data; at < source.data + source.size; at++) {
        if (*at != '"' && *at != '\'')
            continue;
        AssetRequest request;
        bool is_file_name = start && read_request(start, (size_t)(at - start), &request);
        if (is_file_name && is_plain_path_of_file(preloader->cache, request.path))
            read_ahead(preloader->cache, request, source);
        else if (is_file_name && importer_handles(request.path))
            read_matches(preloader, last_part(request.path));
        start = at + 1;
    }
}

void asset_preload_read_named_files(FileCache *cache)
{
    Preloader preloader = {cache};
    // The list grows meanwhile, so the scripts that are found are searched too.
    for (size_t i = 0; i < cache->files.count; i++) {
        const Asset *asset = cache->files.items[i].newest;
        if (asset && asset->kind == ASSET_SCRIPT && asset->bytes.count > 0)
            search_script(&preloader, bytes_span(&asset->bytes));
    }
    array_for_each (model, &preloader.models)
        free(*model);
    array_free(&preloader.models);
}
