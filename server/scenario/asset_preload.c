#include "server/scenario/asset_preload.h"

#include <strings.h>
#include <unistd.h>

#include "common/asset/importer_process.h"
#include "common/base/text.h"

// Of the search for paths that a script puts together.
#define FILES_SEARCHED_MAX 65536
#define MATCHES_MAX 256
#define MATCHES_MAX_BYTES ((size_t)256 * 1024 * 1024)

static const struct {
    const char *ending;
    AssetKind kind;
} KINDS[] = {
    {".obj", ASSET_MESH},     {".png", ASSET_TEXTURE}, {".jpg", ASSET_TEXTURE},
    {".jpeg", ASSET_TEXTURE}, {".lua", ASSET_SCRIPT},  {".glb", ASSET_MESH},
    {".gltf", ASSET_MESH},    {".fbx", ASSET_MESH},    {".tga", ASSET_TEXTURE},
    {".bmp", ASSET_TEXTURE},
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

static int32_t mentioned_mesh_options(Span source)
{
    return (mentions(source, "YUp") ? MESH_Y_UP : 0) |
           (mentions(source, "LeftHanded") ? MESH_LEFT_HANDED : 0);
}

// An OBJ file is read with each mix of the options. Returns the size of the assets.
static size_t read_ahead(FileCache *cache, AssetRequest request, int32_t options)
{
    if (was_asked_for(cache, request.path))
        return 0;
    if (request.kind != ASSET_MESH || importer_handles(request.path))
        options = 0;
    size_t bytes = 0;
    for (; request.mesh_options <= options; request.mesh_options++) {
        if (request.mesh_options & ~options)
            continue;
        file_cache_preload(cache, &request);
        const Asset *asset = file_cache_find(cache, &request)->newest;
        bytes += asset ? (size_t)asset_expanded_bytes(asset) : 0;
    }
    return bytes;
}

// A piece of a path, such as ".glb" or "props/%s.obj", stands for the files that end as it does.
typedef struct PathEnding {
    char text[ASSET_PATH_SIZE];
    int32_t mesh_options;
} PathEnding;

typedef struct Match {
    AssetRequest request;
    int32_t mesh_options;
} Match;

typedef struct Preloader {
    FileCache *cache;
    int files_searched;
    Array(PathEnding) endings;
    Array(Match) matches;
} Preloader;

static void add_ending(Preloader *preloader, const char *piece, int32_t mesh_options)
{
    const char *format = strrchr(piece, '%'), *text = piece;
    if (format) {
        text = format + 1 + strspn(format + 1, "0123456789");
        text += *text != '.';
    }
    array_for_each (known, &preloader->endings) {
        if (text_equal(known->text, text)) {
            known->mesh_options |= mesh_options;
            return;
        }
    }
    PathEnding ending = {.mesh_options = mesh_options};
    TEXT_COPY(ending.text, text);
    if (preloader->endings.count < MATCHES_MAX)
        array_push(&preloader->endings, ending);
}

static bool on_file(void *context, const char *name, const struct stat *status)
{
    (void)status;
    Preloader *preloader = context;
    size_t length = strlen(name);
    Match match = {0};
    bool is_match = false;
    array_for_each (ending, &preloader->endings) {
        if (text_equal(name + length - MIN(strlen(ending->text), length), ending->text)) {
            is_match = true;
            match.mesh_options |= ending->mesh_options;
        }
    }
    if (is_match && name[0] != '.' && !strstr(name, "/.") &&
        read_request((const uint8_t *)name, length, &match.request))
        array_push(&preloader->matches, match);
    return ++preloader->files_searched < FILES_SEARCHED_MAX;
}

static int count_folders(const char *path)
{
    int count = 0;
    for (; *path; path++)
        count += *path == '/';
    return count;
}

// Meshes come first, and then shallow paths, since the folder may hold a store with its images.
static int compare_matches(const void *a, const void *b)
{
    const AssetRequest *first = &((const Match *)a)->request,
                       *second = &((const Match *)b)->request;
    if (first->kind != second->kind)
        return first->kind == ASSET_MESH ? -1 : 1;
    int deeper = count_folders(first->path) - count_folders(second->path);
    return deeper ? deeper : strcmp(first->path, second->path);
}

static void read_matches(Preloader *preloader)
{
    if (preloader->endings.count > 0)
        folder_walk(preloader->cache->folder.text, on_file, preloader);
    Match *matches = preloader->matches.items;
    if (matches)
        qsort(matches, preloader->matches.count, sizeof *matches, compare_matches);
    size_t count = MIN(preloader->matches.count, MATCHES_MAX), bytes = 0;
    for (size_t i = 0; i < count && bytes < MATCHES_MAX_BYTES; i++)
        bytes += read_ahead(preloader->cache, matches[i].request, matches[i].mesh_options);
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
    int32_t mesh_options = mentioned_mesh_options(source);
    const uint8_t *start = NULL; // after the latest quote, which may have opened a string
    for (const uint8_t *at = source.data; at < source.data + source.size; at++) {
        if (*at != '"' && *at != '\'')
            continue;
        AssetRequest request;
        bool is_file_name = start && read_request(start, (size_t)(at - start), &request);
        if (is_file_name && is_plain_path_of_file(preloader->cache, request.path))
            read_ahead(preloader->cache, request, mesh_options);
        else if (is_file_name && request.kind != ASSET_SCRIPT)
            add_ending(preloader, last_part(request.path), mesh_options);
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
    read_matches(&preloader);
    array_free(&preloader.endings);
    array_free(&preloader.matches);
}
