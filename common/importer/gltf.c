#include "common/importer/gltf.h"

#include "common/base/text.h"
#include "common/importer/assimp_load.h"

static const struct aiScene *load_document(const GltfDocument *document, Error *error)
{
    MemoryFile *files = memory_new(document->buffers.count + 2, sizeof *files);
    for (size_t i = 0; i < document->buffers.count; i++) {
        MemoryFile *file = &files[1 + i];
        file->content = bytes_span(&document->buffers.items[i]);
        TEXT_FORMAT(file->name, "%zu.bin", i);
        json_object_set_new(json_array_get(json_object_get(document->root, "buffers"), i), "uri",
                            json_string(file->name));
    }
    char *json = json_dumps(document->root, JSON_COMPACT);
    files[0] = (MemoryFile){"model.gltf", {(const uint8_t *)json, strlen(json)}};
    const struct aiScene *scene = assimp_load(files, "glTF2", error);
    free(json);
    free(files);
    return scene;
}

bool gltf_load(Span file, SourceScene *source, Error *error)
{
    GltfDocument document;
    *source = (SourceScene){.axes = FILE_AXES_GLTF, .is_gltf = true};
    if (gltf_document_read(file, &document, error))
        source->scene = load_document(&document, error);
    gltf_document_free(&document);
    return source->scene != NULL;
}
