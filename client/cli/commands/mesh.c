#include <errno.h>

#include "client/cli/commands/commands.h"
#include "client/cli/source_file.h"
#include "common/asset/asset_cache.h"
#include "common/asset/clip_names.h"
#include "common/asset/import.h"
#include "common/asset/importer_process.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/image/png_encoder.h"
#include "common/render/renderer.h"
#include "common/scene/animation.h"
#include "common/scene/skinning.h"

// Preview
//
// A picture of a mesh by itself, drawn as a world would draw it.

#define WIDTH 800
#define HEIGHT 600
#define PITCH_DEG (-20.0)
#define RADIUS_CM 200.0 // to which every mesh is scaled
#define FILLED_SHARE 0.9
// The camera sees 90 degrees, which distorts whatever fills the view. So the mesh is drawn from
// further off, and the picture is cut from the middle.
#define ZOOM 2

static const Color SKY = {70, 84, 104};

static const Actor *preview_scene(Scene *scene, const Mesh *mesh, double yaw_deg)
{
    Bounds bounds = mesh->nodes[0].bounds;
    double scale = RADIUS_CM / greater(vec3_length(bounds_half_size(bounds)), 1e-9);
    scene_init(scene);
    scene->sky.zenith = scene->sky.horizon = scene->sky.ground = SKY;
    // From above the camera's left shoulder.
    scene->sky.sun_direction = basis_from_view(40, yaw_deg + 215).forward;
    return scene_add(scene, "mesh", mesh, vec3_scale(bounds_centre(bounds), -scale),
                     (Vec3){scale, scale, scale}, (Material){{255, 255, 255}}, ACTOR_VISIBLE);
}

// Puts the middle of the mesh, as the camera sees it, on the axis, and backs off until all of it
// is in view.
static Camera frame(const Actor *actor, double yaw_deg)
{
    const Mesh *mesh = actor->mesh;
    Basis view = basis_from_view(PITCH_DEG, yaw_deg);
    Bounds seen = BOUNDS_EMPTY;
    for (uint32_t i = 0; i < mesh->vertex_count; i++)
        seen = bounds_include(
            seen, basis_to_local(&view, actor_point_to_world(actor, mesh->vertices[i])));
    Vec3 eye = bounds_centre(seen);
    eye.x = seen.min.x - RADIUS_CM / 4;
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        Vec3 point = basis_to_local(&view, actor_point_to_world(actor, mesh->vertices[i]));
        double aside = greater(fabs(point.y - eye.y), fabs(point.z - eye.z) * WIDTH / HEIGHT);
        eye.x = lesser(eye.x, point.x - aside * ZOOM / FILLED_SHARE);
    }
    return (Camera){basis_to_world(&view, eye), PITCH_DEG, yaw_deg};
}

static Image draw(const Scene *scene, Camera camera)
{
    Image wide = image_create(WIDTH * ZOOM, HEIGHT * ZOOM), middle = image_create(WIDTH, HEIGHT);
    Renderer *renderer = renderer_create(render_best_path());
    renderer_draw(renderer, scene, camera, &wide);
    renderer_destroy(renderer);
    size_t left = (size_t)(wide.width - WIDTH) / 2, top = (size_t)(wide.height - HEIGHT) / 2;
    for (size_t y = 0; y < HEIGHT; y++)
        memcpy(middle.rgb + 3 * y * WIDTH, wide.rgb + 3 * ((top + y) * (size_t)wide.width + left),
               3 * WIDTH);
    image_free(&wide);
    return middle;
}

// The camera looks along that yaw, and a little down.
static bool mesh_preview_write(const Mesh *mesh, double yaw_deg, const char *path, Error *error)
{
    Scene scene;
    Camera camera = frame(preview_scene(&scene, mesh, yaw_deg), yaw_deg);
    Image image = draw(&scene, camera);
    PngEncoder *encoder = png_encoder_create(png_best_path());
    Bytes file = {0};
    bool ok = png_encode_rgb(encoder, &image, &file, error) &&
              (file_write(path, bytes_span(&file)) ||
               error_input(error, "cannot write %s: %s", path, strerror(errno)));
    array_free(&file);
    png_encoder_destroy(encoder);
    image_free(&image);
    scene_free(&scene);
    return ok;
}

// The command

// A pawn is nearly 200 cm tall, so a mesh that is smaller than this every way is hardly in cm.
#define METRES_BELOW 20.0

static const Usage USAGE = {
    "simtrace mesh",
    "FILE",
    "Imports a glTF (.glb or .gltf), FBX or OBJ file as a scenario would, and describes the "
    "result\n"
    "in the world's axes: X forward, Y right, Z up, in centimetres. An OBJ file is taken as\n"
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
    const char *animation; // or NULL
    double time_s;
    PosedMesh posed;
} MeshContext;

// Past its end, the clip loops.
static bool pose_mesh(MeshContext *inspection, Error *error)
{
    const Mesh *mesh = inspection->asset->mesh;
    const Rig *rig = mesh->rig;
    if (!rig || rig->clips.count == 0)
        return error_input(error, "%s has no animations", inspection->request.path);
    const Clip *clip = rig_clip(rig, rig_find_clip(rig, inspection->animation));
    if (!clip) {
        char message[ERROR_MESSAGE_MAX];
        clip_names_explain_unknown(rig, inspection->animation, message, sizeof message);
        return error_input(error, "%s", message);
    }
    ClipPlayback playback = {.loops = inspection->time_s > clip->duration_s,
                             .offset_s = inspection->time_s};
    Pose *poses = memory_new(rig->joints.count, sizeof *poses);
    rig_sample(rig, clip, playback_time_s(&playback, clip, 0), poses);
    bool ok = posed_mesh_place_bones(&inspection->posed, mesh, poses, &(Bounds){0});
    free(poses);
    if (ok)
        posed_mesh_skin(&inspection->posed, mesh);
    return ok || error_input(error, "that pose reaches more than %g km from the origin",
                             SCENE_LENGTH_MAX_CM / 1e5);
}

static void find_hints(MeshContext *inspection)
{
    Vec3 half = bounds_half_size(inspection->asset->mesh->nodes[0].bounds);
    if (!importer_handles(inspection->request.path) && // those state their unit
        2 * greater(half.x, greater(half.y, half.z)) < METRES_BELOW)
        array_push(&inspection->hints,
                   "the size suggests metres, but a world's unit is the centimetre. Spawn it with "
                   "Scale = FVector.new(100, 100, 100)");
    if (inspection->notes.has_left_folder)
        array_push(&inspection->hints,
                   "a scenario reads nothing outside its folder, which is taken to be this "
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
    Color emissive = material->emissive;
    return json_pack("{ss s[iii] ss? so? s[iii] sb}", "name", note->name, "color", color.r, color.g,
                     color.b, "texture", texture ? note->texture : NULL, "texture_size",
                     texture ? json_pack("[ii]", texture->width, texture->height) : NULL,
                     "emissive", emissive.r, emissive.g, emissive.b, "cut_out",
                     material->alpha_cutoff > 0);
}

static json_t *add_rig_json(const MeshContext *inspection, json_t *object)
{
    const Rig *rig = inspection->asset->mesh->rig ? inspection->asset->mesh->rig : &(Rig){0};
    json_t *names = json_array(), *lengths = json_array();
    array_for_each (clip, &rig->clips) {
        json_array_append_new(names, json_string(clip->name));
        json_array_append_new(lengths, json_real(clip->duration_s));
    }
    json_object_set_new(object, "joints", json_integer((json_int_t)rig->joints.count));
    json_object_set_new(object, "animations", names);
    json_object_set_new(object, "animation_lengths_s", lengths);
    if (inspection->animation) {
        Bounds bounds = inspection->posed.mesh.nodes[0].bounds;
        json_object_set_new(object, "posed_bounds_min", vec3_json(bounds.min));
        json_object_set_new(object, "posed_bounds_max", vec3_json(bounds.max));
    }
    return object;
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
        if (material->alpha_cutoff > 0)
            printf(", with holes");
        if (color_pack(material->emissive))
            printf(", emits #%02x%02x%02x", material->emissive.r, material->emissive.g,
                   material->emissive.b);
        putchar('\n');
    }
    if (mesh->rig) {
        printf("joints     %zu\n", mesh->rig->joints.count);
        array_for_each (clip, &mesh->rig->clips)
            printf("animation  %s: %.3g s\n", clip->name, clip->duration_s);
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
    if (inspection->animation && !pose_mesh(inspection, error))
        return false;
    const Mesh *shown = inspection->animation ? &inspection->posed.mesh : inspection->asset->mesh;
    if (png && !(check_not_an_input(inspection, png, error) &&
                 mesh_preview_write(shown, yaw_deg, png, error)))
        return false;
    find_hints(inspection);
    if (!command_print_json(call, add_rig_json(inspection, to_json(inspection))))
        print(inspection);
    return true;
}

bool cli_mesh(Command *call, Error *error)
{
    const char *png = NULL, *folder = NULL, *animation = NULL;
    bool y_up = false, left_handed = false;
    double yaw_deg = NAN, time_s = -1;
    const Option own[] = {
        {"--png", "FILE", "draw a preview into this file", .text = &png},
        {"--yaw", "DEG", "the preview's view: 0 is along X, 90 along Y (default: 210; OBJ: 30)",
         .number = &yaw_deg, .min = -360, .max = 360},
        {"--animation", "NAME", "pose the preview by this animation", .text = &animation},
        {"--time", "S", "at this time in the animation (default: 0)", .number = &time_s, .min = 0,
         .max = CLIP_DURATION_MAX_S},
        {"--y-up", NULL, "the file has Y up, as Maya's do and by default Blender's", .flag = &y_up},
        {"--left-handed", NULL, "the file is left-handed already", .flag = &left_handed},
        {"--folder", "DIR", "the scenario's folder, which no path may leave (default: FILE's)",
         .text = &folder},
        {0},
    };
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error))
        return false;
    if (time_s >= 0 && !animation)
        return error_input(error, "--time needs --animation NAME");
    if (isnan(yaw_deg)) // the front of a glTF or FBX file is toward +X
        yaw_deg = importer_handles(call->arguments.items[0]) ? 210 : 30;
    MeshContext inspection = {
        .animation = animation,
        .time_s = greater(time_s, 0),
        .request.kind = ASSET_MESH,
        .request.mesh_options = (y_up ? MESH_Y_UP : 0) | (left_handed ? MESH_LEFT_HANDED : 0),
    };
    bool ok = source_file_locate(call->arguments.items[0], folder, &inspection.folder,
                                 inspection.request.path, error) &&
              inspect(call, &inspection, png, yaw_deg, error);
    posed_mesh_free(&inspection.posed);
    asset_release(inspection.asset);
    import_notes_free(&inspection.notes);
    array_free(&inspection.hints);
    return ok;
}
