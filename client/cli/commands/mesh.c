#include "client/cli/command.h"
#include "client/cli/mesh_preview.h"
#include "client/cli/source_file.h"
#include "common/asset/asset_cache.h"
#include "common/asset/import.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"

// A pawn is nearly 200 cm tall, so a mesh that is smaller than this every way is hardly in cm.
#define METRES_BELOW 20.0

static const Usage USAGE = {
    "simtrace mesh",
    "FILE",
    "Imports an OBJ file with its materials and textures as a scenario would, and describes the\n"
    "result in the world's axes: X forward, Y right, Z up, in centimetres. The file is taken as\n"
    "right-handed and Z-up (in Blender's exporter: Forward X, Up Z).",
    "simtrace mesh statue.obj --png statue-preview.png",
    1,
    1,
};

typedef struct MeshContext {
    Path folder;
    AssetRequest request;
    ImportNotes notes;
    Asset *asset;
    Array(const char *) hints;
} MeshContext;

static void find_hints(MeshContext *inspection)
{
    Vec3 half = bounds_half_size(inspection->asset->mesh->nodes[0].bounds);
    if (2 * greater(half.x, greater(half.y, half.z)) < METRES_BELOW)
        array_push(&inspection->hints,
                   "the size suggests metres, but a world's unit is the centimetre. Spawn it with "
                   "Scale = FVector.new(100, 100, 100)");
    if (inspection->notes.has_left_folder)
        array_push(&inspection->hints,
                   "a scenario reads nothing outside its folder, which is taken to be the OBJ "
                   "file's. If it is one further up, name it with --folder DIR");
}

static json_t *vec3_json(Vec3 v)
{
    return json_pack("[fff]", v.x, v.y, v.z);
}

static json_t *material_json(const ImportedMaterial *note, const MeshMaterial *material)
{
    const Texture *texture = material->texture;
    Color color = material->color;
    return json_pack("{ss s[iii] ss? so?}", "name", note->name, "color", color.r, color.g, color.b,
                     "texture", texture ? note->texture : NULL, "texture_size",
                     texture ? json_pack("[ii]", texture->width, texture->height) : NULL);
}

static json_t *to_json(const MeshContext *inspection)
{
    const Asset *asset = inspection->asset;
    const Mesh *mesh = asset->mesh;
    json_t *materials = json_array(), *warnings = json_array(), *hints = json_array();
    for (uint32_t i = 0; i < mesh->material_count; i++)
        json_array_append_new(
            materials, material_json(&inspection->notes.materials.items[i], &mesh->materials[i]));
    array_for_each (warning, &inspection->notes.warnings)
        json_array_append_new(warnings, json_string(*warning));
    array_for_each (hint, &inspection->hints)
        json_array_append_new(hints, json_string(*hint));
    return json_pack(
        "{si si so so so so so ss sI}", "triangles", (int)mesh->triangle_count, "vertices",
        (int)mesh->vertex_count, "bounds_min", vec3_json(mesh->nodes[0].bounds.min), "bounds_max",
        vec3_json(mesh->nodes[0].bounds.max), "materials", materials, "warnings", warnings, "hints",
        hints, "asset_id", asset->id, "bytes", (json_int_t)asset->bytes.count);
}

static void print(const MeshContext *inspection)
{
    const Mesh *mesh = inspection->asset->mesh;
    Bounds bounds = mesh->nodes[0].bounds;
    Vec3 size = vec3_sub(bounds.max, bounds.min);
    printf("triangles  %u\n", mesh->triangle_count);
    printf("bounds     (%g, %g, %g) to (%g, %g, %g)\n", bounds.min.x, bounds.min.y, bounds.min.z,
           bounds.max.x, bounds.max.y, bounds.max.z);
    printf("size       %g long, %g wide, %g high\n", size.x, size.y, size.z);
    for (uint32_t i = 0; i < mesh->material_count; i++) {
        const ImportedMaterial *note = &inspection->notes.materials.items[i];
        const MeshMaterial *material = &mesh->materials[i];
        printf("material   %s: #%02x%02x%02x", note->name[0] ? note->name : "(none)",
               material->color.r, material->color.g, material->color.b);
        if (material->texture)
            printf(", %s (%dx%d)", note->texture, material->texture->width,
                   material->texture->height);
        putchar('\n');
    }
    array_for_each (hint, &inspection->hints)
        printf("Hint: %s\n", *hint);
}

// `--png statue.png` is an easy thing to type, and is often the statue's texture.
static bool check_not_an_input(const MeshContext *inspection, const char *png, Error *error)
{
    struct stat target, input;
    if (stat(png, &target) != 0)
        return true;
    array_for_each (path, &inspection->notes.paths)
        if (stat(path_join(inspection->folder.text, *path).text, &input) == 0 &&
            input.st_dev == target.st_dev && input.st_ino == target.st_ino)
            return error_input(error, "%s is one of the mesh's own files. Give --png another name",
                               png);
    return true;
}

static bool inspect(Command *call, MeshContext *inspection, const char *png, double yaw_deg,
                    Error *error)
{
    inspection->asset =
        import_asset(inspection->folder.text, &inspection->request, &inspection->notes, error);
    if (!inspection->asset)
        return false;
    array_for_each (warning, &inspection->notes.warnings)
        log_line("warning: %s", *warning);
    if (png && !(check_not_an_input(inspection, png, error) &&
                 mesh_preview_write(inspection->asset->mesh, yaw_deg, png, error)))
        return false;
    find_hints(inspection);
    if (!command_print_json(call, to_json(inspection)))
        print(inspection);
    return true;
}

bool cli_mesh(Command *call, Error *error)
{
    const char *png = NULL, *folder = NULL;
    bool y_up = false, left_handed = false;
    double yaw_deg = 30;
    const Option own[] = {
        {"--png", "FILE", "draw a preview into this file", .text = &png},
        {"--yaw", "DEG", "which way the preview looks: 0 is along X, 90 along Y (default: 30)",
         .number = &yaw_deg, .min = -360, .max = 360},
        {"--y-up", NULL, "the file has Y up, as Maya's do and by default Blender's", .flag = &y_up},
        {"--left-handed", NULL, "the file is left-handed already", .flag = &left_handed},
        {"--folder", "DIR", "the scenario's folder, which no path may leave (default: FILE's)",
         .text = &folder},
        {0},
    };
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error))
        return false;
    MeshContext inspection = {
        .request.kind = ASSET_MESH,
        .request.mesh_options = (y_up ? MESH_Y_UP : 0) | (left_handed ? MESH_LEFT_HANDED : 0),
    };
    bool ok = source_file_locate(call->arguments.items[0], folder, &inspection.folder,
                                 inspection.request.path, error) &&
              inspect(call, &inspection, png, yaw_deg, error);
    asset_release(inspection.asset);
    import_notes_free(&inspection.notes);
    array_free(&inspection.hints);
    return ok;
}
