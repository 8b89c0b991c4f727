#include "client/cli/mesh_preview.h"

#include <errno.h>

#include "common/base/files.h"
#include "common/image/png_encoder.h"
#include "common/render/renderer.h"

#define WIDTH 800
#define HEIGHT 600
#define PITCH_DEG (-20.0)
#define RADIUS_CM 200.0 // to which every mesh is scaled
#define FILLED_SHARE 0.9
// The camera sees 90 degrees, which distorts whatever fills the view. So the mesh is drawn from
// further off, and the picture is cut from the middle.
#define ZOOM 2

static const Color SKY = {70, 84, 104};

static const Actor *stage(Scene *scene, const Mesh *mesh, double yaw_deg)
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

bool mesh_preview_write(const Mesh *mesh, double yaw_deg, const char *path, Error *error)
{
    Scene scene;
    Camera camera = frame(stage(&scene, mesh, yaw_deg), yaw_deg);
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
