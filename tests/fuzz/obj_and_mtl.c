// An OBJ file, its MTL file and a texture.
#include "common/asset/asset_cache.h"
#include "common/asset/import.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/handling.h"

bool fuzz_one(Span input)
{
    static const char *const PATHS[] = {"art/a.obj", "art/a.mtl", "art/maps/a.png"};
    AssetRequest request = {ASSET_MESH, "a.obj", .mesh_options = (int32_t)(input.size % 4)};
    fuzz_require(folder_create("art/maps"));
    for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
        Span part = {0};
        fuzz_next_part(&input, &part);
        fuzz_write(PATHS[i], part);
    }
    Error error = {0};
    ImportNotes notes = {0};
    Asset *asset = import_asset("art", &request, &notes, &error);
    if (asset)
        fuzz_handle_asset(asset);
    bool is_clean = fuzz_verdict(asset != NULL, &error) && notes.warnings.count == 0;
    asset_release(asset);
    import_notes_free(&notes);
    return is_clean;
}
