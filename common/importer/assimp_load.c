#include "common/importer/assimp_load.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>

#include "common/base/text.h"
#include "common/importer/parent.h"

typedef struct OpenFile {
    struct aiFile functions;
    Span content;
    size_t position;
} OpenFile;

static OpenFile *open_file_of(struct aiFile *file)
{
    return CONTAINER_OF(file, OpenFile, functions);
}

static size_t on_read(struct aiFile *handle, char *buffer, size_t item_size, size_t count)
{
    OpenFile *file = open_file_of(handle);
    count = item_size ? MIN(count, (file->content.size - file->position) / item_size) : 0;
    if (count > 0)
        memcpy(buffer, file->content.data + file->position, count * item_size);
    file->position += count * item_size;
    return count;
}

static size_t on_tell(struct aiFile *file)
{
    return open_file_of(file)->position;
}

static size_t on_size(struct aiFile *file)
{
    return open_file_of(file)->content.size;
}

static enum aiReturn on_seek(struct aiFile *handle, size_t offset, enum aiOrigin origin)
{
    OpenFile *file = open_file_of(handle);
    size_t position = origin == aiOrigin_SET   ? offset
                      : origin == aiOrigin_CUR ? file->position + offset
                                               : file->content.size - offset;
    if (position > file->content.size)
        return aiReturn_FAILURE;
    file->position = position;
    return aiReturn_SUCCESS;
}

static struct aiFile *on_open(struct aiFileIO *system, const char *path, const char *mode)
{
    const char *slash = strrchr(path, '/');
    for (const MemoryFile *file = (const MemoryFile *)system->UserData; file->name[0]; file++) {
        if (mode[0] == 'r' && text_equal(file->name, slash ? slash + 1 : path)) {
            OpenFile opened = {{on_read, NULL, on_tell, on_size, on_seek}, file->content};
            return memory_copy(&opened, sizeof opened);
        }
    }
    return NULL;
}

static void on_close(struct aiFileIO *system, struct aiFile *file)
{
    (void)system;
    free(file);
}

// Assimp's latest, since a failure after the import leaves no other message.
static char logged_error[ERROR_MESSAGE_MAX];

static void on_log(const char *line, char *importer)
{
    // If the importers of a file's extension turn it down, assimp offers it to all the others. The
    // C API has no way to remove those, but it logs its choice before it runs that importer.
    const char *choice = strstr(line, "Found a matching importer");
    if (strstr(line, "File extension not known") || (choice && !strstr(choice, importer)))
        parent_fail("is damaged: assimp does not know its format. Export it again");
    if (strstr(line, "out-of-range indices")) // assimp would leave those faces out
        parent_fail("is damaged: a face names a vertex that is not there. Export it again");
    const char *text = strstr(line, ": ");
    if (strncmp(line, "Error", 5) == 0 && text)
        TEXT_FORMAT(logged_error, "%.*s", (int)strcspn(text + 2, "\n"), text + 2);
}

static void explain_failure(const char *cause, Error *error)
{
    if (strstr(cause, "bad_alloc"))
        memory_exhausted();
    error_set(error, ERROR_INPUT, "is damaged or cut off. Export it again. Assimp says: %.300s",
              cause);
}

// Assimp's validation refuses harmless things in lights, cameras and clips, such as a repeated
// name, so it is not shown them.
static bool validate_and_triangulate(struct aiScene *scene)
{
    if (scene->mNumLights > 0)
        parent_warn("its lights are not imported. Add them with World:SpawnLight");
    if (scene->mNumCameras > 0)
        parent_warn("its cameras are not imported");
    struct aiAnimation **clips = scene->mAnimations;
    unsigned clip_count = scene->mNumAnimations;
    scene->mNumLights = scene->mNumCameras = scene->mNumAnimations = 0;
    scene->mLights = NULL;
    scene->mCameras = NULL;
    scene->mAnimations = NULL;
    if (!aiApplyPostProcessing(scene, aiProcess_ValidateDataStructure | aiProcess_Triangulate))
        return false;
    scene->mAnimations = clips;
    scene->mNumAnimations = clip_count;
    return true;
}

struct aiScene *assimp_load(const MemoryFile *files, const char *importer, Error *error)
{
    aiAttachLogStream(&(struct aiLogStream){on_log, (char *)importer});
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    // An FBX node with pivots becomes a chain of nodes. Without them, assimp loses its clips.
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_FBX_PRESERVE_PIVOTS, true);
    // As for glTF, an embedded texture's name is then "*" and its index.
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_FBX_EMBEDDED_TEXTURES_LEGACY_NAMING,
                               true);
    struct aiFileIO system = {on_open, on_close, (aiUserData)files};
    struct aiScene *scene =
        (struct aiScene *)aiImportFileExWithProperties(files[0].name, 0, &system, settings);
    aiReleasePropertyStore(settings);
    if (!scene)
        explain_failure(aiGetErrorString(), error);
    else if (scene->mNumMeshes == 0 || !scene->mRootNode)
        error_set(error, ERROR_INPUT, "has no triangles in its scene");
    else if (!validate_and_triangulate(scene))
        explain_failure(logged_error, error);
    else
        return scene;
    return NULL;
}
