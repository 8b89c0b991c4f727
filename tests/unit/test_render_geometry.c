// Where things land in the picture, over random scenes. Rays, which share no code with the
// renderer, are the reference.
#include "common/base/random.h"
#include "common/render/raster.h"
#include "common/render/renderer.h"
#include "common/scene/raycast.h"
#include "server/golden/test_meshes.h"
#include "server/golden/textured_test_scenes.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/shipped.h"

#define FAR_CM 1e9

static const double FOVS_DEG[] = {CAMERA_FOV_MIN_DEG, 12.5, 60, 120, CAMERA_FOV_MAX_DEG};

static const Material GREY = {{200, 200, 200}, 0};

static Renderer *renderer;
static CameraDef lens = {CAMERA_FOV_DEFAULT_DEG}; // of `renderer`
static Mesh *torus, *dressed, *unruly;
static Texture *noises[3];

static Vec3 random_vec3(Random *random, double low, double high)
{
    double x = random_between(random, low, high);
    double y = random_between(random, low, high);
    return (Vec3){x, y, random_between(random, low, high)};
}

static void use_lens(double fov_deg)
{
    lens.fov_deg = fov_deg;
    renderer_set_lens(renderer, lens);
}

static Camera random_camera(Random *random, Vec3 position_cm, double pitch_min_deg,
                            double pitch_max_deg)
{
    double pitch_deg = random_between(random, pitch_min_deg, pitch_max_deg);
    return (Camera){position_cm, pitch_deg, random_between(random, 0, 360)};
}

// Turned and stretched, and mirrored along each axis half of the time.
static Actor *add_random_actor(Scene *scene, Random *random, Vec3 around_cm, double size_cm)
{
    const Mesh *meshes[] = {&MESH_BOX, &MESH_RAMP, torus, dressed};
    const Mesh *mesh = meshes[random_next(random) % COUNT_OF(meshes)];
    Vec3 centre_cm = vec3_along(around_cm, random_vec3(random, -1, 1), size_cm);
    Material material = {{(uint8_t)random_next(random), 200, 90}, 0};
    Actor *actor = scene_add(scene, "thing", mesh, centre_cm, (Vec3){size_cm, size_cm, size_cm},
                             material, ACTOR_SOLID);
    Vec3 angles_deg = random_vec3(random, 0, 360);
    Quat rotation = quat_from_euler_deg(angles_deg.x, angles_deg.y, angles_deg.z);
    actor_set_pose(actor, (Pose){centre_cm, rotation, random_vec3(random, -1.2, 1.2)});
    return actor;
}

// The hit's distance is along the view axis.
static RayHit cast_through(const Scene *scene, Camera camera, const Image *image, double x,
                           double y)
{
    Intrinsics pinhole = camera_intrinsics(lens, image->width, image->height);
    Basis axes = basis_from_view(camera.pitch_deg, camera.yaw_deg);
    Vec3 direction = vec3_unit(basis_to_world(&axes, (Vec3){1, (x + 0.5 - pinhole.cx) / pinhole.fx,
                                                            (pinhole.cy - y - 0.5) / pinhole.fy}));
    RayHit hit = scene_raycast(scene, (Ray){camera.position_cm, direction, FAR_CM}, ACTOR_VISIBLE);
    hit.distance_cm *= vec3_dot(direction, axes.forward);
    return hit;
}

static double depth_units(RayHit hit)
{
    return hit.actor == ACTOR_NONE ? 0 : lesser(hit.distance_cm / DEPTH_RANGE_CM * 65535, 65535);
}

// Returns the number of pixels that show a surface within range. No pixel is excused as an edge:
// with random cameras, no centre lies close enough to one.
static int check_depth(const Scene *scene, Camera camera, Image *image)
{
    renderer_draw(renderer, scene, camera, image);
    int surface_count = 0;
    for (int y = 0; y < image->height; y++) {
        for (int x = 0; x < image->width; x++) {
            double expected = depth_units(cast_through(scene, camera, image, x, y));
            int depth = image->depth[y * image->width + x];
            require(fabs(depth - expected) <= 0.55, "pixel %d, %d has depth %d, not %.3f", x, y,
                    depth, expected);
            surface_count += depth > 0 && depth < 65535;
        }
    }
    return surface_count;
}

TEST(depth_agrees_with_rays_on_the_range)
{
    Random random = random_seeded(1, 0);
    Scene scene;
    scene_init(&scene);
    build_shipped("range", &scene, 7);
    Image image = image_create(75, 42);
    int surface_count = 0;
    for (int i = 0; i < 20; i++) {
        // Above the obstacles and close to a wall, which is then seen at a grazing angle.
        Vec3 position_cm = {150.0 * i, i % 2 ? 395 : -100, 240};
        surface_count +=
            check_depth(&scene, random_camera(&random, position_cm, -89.9, 30), &image);
    }
    assert_true(surface_count > 20000);
    image_free(&image);
    scene_free(&scene);
}

TEST(depth_agrees_with_rays_on_turned_and_mirrored_meshes_far_from_the_origin)
{
    Random random = random_seeded(2, 0);
    Image image = image_create(61, 40);
    int surface_count = 0;
    for (int i = 0; i < 20; i++) {
        Scene scene;
        scene_init(&scene);
        Camera camera = random_camera(&random, random_vec3(&random, -1e7, 1e7), -89.9, 89.9);
        Vec3 ahead = basis_from_view(camera.pitch_deg, camera.yaw_deg).forward;
        for (int j = 0; j < 8; j++)
            add_random_actor(&scene, &random, vec3_along(camera.position_cm, ahead, 900), 400);
        surface_count += check_depth(&scene, camera, &image);
        scene_free(&scene);
    }
    assert_true(surface_count > 3000);
    image_free(&image);
}

TEST(segmentation_names_the_actor_that_each_ray_meets)
{
    Random random = random_seeded(20, 0);
    Image image = image_create(61, 40);
    image_add_sensors(&image, SENSOR_BIT(SENSOR_SEGMENTATION));
    int sky_count = 0, beyond_a_byte_count = 0;
    for (int i = 0; i < 6; i++) {
        Scene scene;
        scene_init(&scene);
        Camera camera = random_camera(&random, random_vec3(&random, -1e4, 1e4), -89.9, 89.9);
        Vec3 ahead = basis_from_view(camera.pitch_deg, camera.yaw_deg).forward;
        // Some are past the range of depth, and most are hidden, but keep their numbers.
        for (int j = 0; j < 300; j++) {
            Vec3 around_cm = vec3_along(camera.position_cm, ahead, j % 2 ? 1200 : 3000);
            Actor *actor = add_random_actor(&scene, &random, around_cm, j % 2 ? 400 : 1000);
            if (j % 15 != 0)
                actor->flags &= ~(uint32_t)ACTOR_VISIBLE;
        }
        renderer_draw(renderer, &scene, camera, &image);
        for (int y = 0; y < image.height; y++) {
            for (int x = 0; x < image.width; x++) {
                ActorId actor = cast_through(&scene, camera, &image, x, y).actor;
                int segment = image.segments[y * image.width + x];
                assert_int_equal(segment, actor == ACTOR_NONE ? SEGMENT_SKY : actor + 1);
                sky_count += segment == SEGMENT_SKY;
                beyond_a_byte_count += segment > 255;
            }
        }
        scene_free(&scene);
    }
    assert_true(sky_count > 1000 && beyond_a_byte_count > 50);
    image_free(&image);
}

TEST(version_1_shadows_fall_on_floors_where_a_ray_to_the_sun_is_blocked)
{
    renderer_set_version(renderer, 1);
    Random random = random_seeded(3, 0);
    Image shaded = image_create(67, 45), bare = image_create(67, 45);
    int counts[2] = {0};
    for (int i = 0; i < 16; i++) {
        Scene scene;
        scene_init(&scene);
        Vec3 lean = random_vec3(&random, -1.5, 1.5);
        scene.sky.sun_direction = vec3_unit((Vec3){lean.x, lean.y, 1});
        // Two tiles and a platform. Casters float over them, or sink into them.
        const Vec3 floors_cm[] = {{-400, 0, -10}, {400, 0, -10}, {100, 100, 60}};
        for (int j = 0; j < 3; j++)
            scene_add(&scene, "floor", &MESH_BOX, floors_cm[j],
                      j < 2 ? (Vec3){800, 1600, 20} : (Vec3){300, 300, 20}, GREY,
                      ACTOR_SOLID | ACTOR_RECEIVES_SHADOW);
        for (int j = 0; j < 6; j++)
            add_random_actor(&scene, &random, (Vec3){0, 0, 100}, 220);

        Camera camera = random_camera(&random, (Vec3){0, 0, 560}, -89.9, -45);
        renderer_draw(renderer, &scene, camera, &shaded);
        array_for_each (actor, &scene.actors)
            actor->flags &= ~(uint32_t)ACTOR_CASTS_SHADOW;
        renderer_draw(renderer, &scene, camera, &bare);

        for (int pixel = 0; pixel < bare.width * bare.height; pixel++) {
            int x = pixel % bare.width, y = pixel / bare.width;
            RayHit hit = cast_through(&scene, camera, &bare, x, y);
            bool on_floor = hit.actor != ACTOR_NONE && hit.actor < 3 && hit.normal.z == 1;
            Ray to_sun = {vec3_add(hit.point_cm, (Vec3){0, 0, 1e-6}), scene.sky.sun_direction, 1e4};
            bool blocked =
                on_floor && scene_raycast(&scene, to_sun, ACTOR_BLOCKS_SHOTS).actor != ACTOR_NONE;
            require((shaded.rgb[3 * pixel + 1] < bare.rgb[3 * pixel + 1]) == blocked,
                    "scene %d: pixel %d, %d should be %s", i, x, y, blocked ? "shaded" : "lit");
            counts[blocked] += on_floor;
        }
        scene_free(&scene);
    }
    assert_true(counts[false] > 10000 && counts[true] > 1000);
    image_free(&shaded);
    image_free(&bare);
    renderer_set_version(renderer, RENDER_VERSION);
}

TEST(version_1_shadows_fall_on_a_floor_of_many_boxes_at_several_heights)
{
    renderer_set_version(renderer, 1);
    Random random = random_seeded(7, 0);
    Image shaded = image_create(67, 45), bare = image_create(67, 45);
    Scene scene, unshaded;
    scene_init(&scene);
    scene_init(&unshaded);
    build_rooms(&scene, 1, 8);
    build_rooms(&unshaded, 1, 8);
    array_for_each (actor, &unshaded.actors)
        actor->flags &= ~(uint32_t)ACTOR_CASTS_SHADOW;
    int counts[2] = {0};
    for (int i = 0; i < 12; i++) {
        Camera camera =
            random_camera(&random, (Vec3){400 * (2 + i % 4), 400 * (2 + i % 3), 160}, -30, 0);
        check_depth(&scene, camera, &shaded);
        renderer_draw(renderer, &unshaded, camera, &bare);
        for (int pixel = 0; pixel < bare.width * bare.height; pixel++) {
            int x = pixel % bare.width, y = pixel / bare.width;
            RayHit hit = cast_through(&scene, camera, &bare, x, y);
            bool on_floor = hit.normal.z == 1 && hit.point_cm.z < 1;
            Ray to_sun = {vec3_add(hit.point_cm, (Vec3){0, 0, 1e-6}), scene.sky.sun_direction, 1e4};
            bool blocked =
                on_floor && scene_raycast(&scene, to_sun, ACTOR_CASTS_SHADOW).actor != ACTOR_NONE;
            require((shaded.rgb[3 * pixel] < bare.rgb[3 * pixel]) == blocked,
                    "view %d: pixel %d should be %s", i, pixel, blocked ? "shaded" : "lit");
            counts[blocked] += on_floor;
        }
    }
    assert_true(counts[false] > 3000 && counts[true] > 1000);
    scene_free(&scene);
    scene_free(&unshaded);
    image_free(&shaded);
    image_free(&bare);
    renderer_set_version(renderer, RENDER_VERSION);
}

typedef struct Tally {
    int width;
    uint8_t counts[64 * 64];
} Tally;

static bool always_matters(void *context, Patch patch, double nearest_cm)
{
    (void)context, (void)patch, (void)nearest_cm;
    return true;
}

static TriangleSet leave_micro_triangles(void *context, const Cluster *cluster, TriangleSet set)
{
    (void)context, (void)cluster;
    return set;
}

static void tally_pixels(void *context, uint32_t triangle, const Coverage *coverage)
{
    (void)triangle;
    Tally *tally = context;
    for (int y = coverage->top; y < coverage->bottom; y++)
        for (int x = coverage->left[y]; x < coverage->right[y]; x++)
            tally->counts[y * tally->width + x]++;
}

TEST(the_inside_of_a_closed_mesh_covers_each_pixel_exactly_once)
{
    Random random = random_seeded(4, 0);
    Mesh *coarse = shape_ball(8, 4), *fine = shape_ball(72, 36);
    const Mesh *meshes[] = {&MESH_BOX, coarse, fine};
    Rasteriser *rasteriser = memory_new(1, sizeof *rasteriser);
    rasteriser->kernels = &CLUSTER_KERNELS_PORTABLE;
    Placement inside_out = {.axes = {{64, 0, 0}, {0, 64, 0}, {0, 0, 64}}, .mirrored = true};
    for (int i = 0; i < 600; i++) {
        // Square views from the middle put edges and vertices exactly on pixel centres.
        Camera aligned = {{0, 0, 0}, 45.0 * (i % 5 - 2), 45.0 * (i % 8)};
        Camera anywhere = random_camera(&random, random_vec3(&random, -12, 12), -89.9, 89.9);
        int side = 1 + (int)(random_next(&random) % 64);
        View view = view_from_camera(i < 300 ? aligned : anywhere, CAMERA_DEFAULT, side, side);
        inside_out.two_sided = i % 7 < 3;
        Tally tally = {.width = side};
        raster_mesh(rasteriser, &view, meshes[i % 3], &inside_out,
                    (RasterVisitor){always_matters, leave_micro_triangles, tally_pixels, &tally});
        for (int pixel = 0; pixel < side * side; pixel++)
            require(tally.counts[pixel] == 1, "view %d: pixel %d of %d is covered %d times", i,
                    pixel, side * side, tally.counts[pixel]);
    }
    free(rasteriser);
    mesh_destroy(coarse);
    mesh_destroy(fine);
}

// Round numbers and odd sizes put many pixel centres exactly on the joints. The tiles are so thin
// that a gap shows the sky.
TEST(no_pixel_slips_between_boxes_that_touch)
{
    Scene scene;
    scene_init(&scene);
    for (int i = 0; i < 21 * 21; i++) {
        int row = i / 21 - 10, column = i % 21 - 10;
        scene_add(&scene, "tile", &MESH_BOX, (Vec3){50.0 * row, 50.0 * column, -1e-7},
                  (Vec3){50, 50, 2e-7}, GREY, ACTOR_SOLID);
    }
    Random random = random_seeded(10, 0);
    for (int i = 0; i < 96; i++) {
        Camera camera = {{25.0 * (i % 3), 25.0 * (i % 2), 100}, i % 4 ? -90 : -75, 45.0 * (i >> 2)};
        if (i >= 64)
            camera = random_camera(&random, random_vec3(&random, 50, 100), -90, -75);
        Image image = image_create_with(40 + i / 32, 40 + i / 32, SENSOR_BIT(SENSOR_DEPTH));
        renderer_draw(renderer, &scene, camera, &image);
        Scene slab;
        scene_init(&slab);
        scene_add(&slab, "slab", &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){1e4, 1e4, 20}, GREY,
                  ACTOR_SOLID);
        for (int pixel = 0; pixel < image.width * image.height; pixel++) {
            int x = pixel % image.width, y = pixel / image.width;
            double expected = depth_units(cast_through(&slab, camera, &image, x, y));
            require(fabs(image.depth[pixel] - expected) <= 0.55, "view %d: a gap at %d, %d", i, x,
                    y);
        }
        scene_free(&slab);
        image_free(&image);
    }
    scene_free(&scene);
}

// Version 1 draws a box as triangles. The eye is within centimetres, so the near plane cuts many.
TEST(the_sides_of_a_box_cover_what_its_triangles_do)
{
    Random random = random_seeded(11, 0);
    Renderer *triangles = renderer_create(render_best_path());
    renderer_set_version(triangles, 1);
    SensorSet sensors = SENSOR_BIT(SENSOR_SEGMENTATION) | SENSOR_BIT(SENSOR_NORMALS);
    Image expected = image_create_with(53, 37, sensors),
          actual = image_create_with(53, 37, sensors);
    int surface_count = 0;
    for (int i = 0; i < 60; i++) {
        Scene scene;
        scene_init(&scene);
        for (int j = 0; j < 10; j++) {
            Actor *actor = add_random_actor(&scene, &random, (Vec3){0, 0, 0}, i % 2 ? 4 : 400);
            actor->mesh = &MESH_BOX;
            actor_set_pose(actor, actor->pose);
        }
        Camera camera = random_camera(&random, (Vec3){0, 0, 0}, -89.9, 89.9);
        camera.roll_deg = i % 3 * 20;
        renderer_draw(triangles, &scene, camera, &expected);
        renderer_draw(renderer, &scene, camera, &actual);
        for (int pixel = 0; pixel < 53 * 37; pixel++) {
            assert_int_equal(actual.segments[pixel], expected.segments[pixel]);
            for (int axis = 3 * pixel; axis < 3 * pixel + 3; axis++)
                assert_true(fabsf(actual.normals[axis] - expected.normals[axis]) < 1e-6f);
            surface_count += actual.segments[pixel] != SEGMENT_SKY;
        }
        scene_free(&scene);
    }
    assert_true(surface_count > 10000);
    renderer_destroy(triangles);
    image_free(&expected);
    image_free(&actual);
}

static Texture *make_noise(Random *random, int width, int height)
{
    Bytes rgb = {0};
    for (int i = 0; i < 3 * width * height; i++)
        array_push(&rgb, (uint8_t)random_next(random));
    Texture *texture = texture_create("noise", width, height, rgb.items);
    array_free(&rgb);
    return texture;
}

// A heap of triangles, some doubled and some of no area, with any finite UVs and normals.
static Mesh *make_unruly_mesh(Random *random, const MeshMaterial materials[2])
{
    static const float VALUES[] = {0, 0, 1, -1, 0.3f, -1e-9f, 1e-40f, 1e9f, 3e38f, -3e38f};
    Vec3 vertices[7];
    Triangle triangles[100];
    Surface surfaces[100];
    for (size_t i = 0; i < COUNT_OF(vertices); i++)
        vertices[i] = random_vec3(random, -0.5, 0.5);
    for (size_t i = 0; i < COUNT_OF(triangles); i++) {
        surfaces[i] = (Surface){.material = i % 2, .has_uvs = i % 3};
        for (int corner = 0; corner < 3; corner++) {
            float values[5];
            for (size_t j = 0; j < COUNT_OF(values); j++)
                values[j] = VALUES[random_next(random) % COUNT_OF(VALUES)];
            triangles[i].corners[corner] = random_next(random) % COUNT_OF(vertices);
            surfaces[i].uvs[corner] = (Uv){values[0], values[1]};
            surfaces[i].normals[corner] = (Normal){values[2], values[3], values[4]};
        }
    }
    return mesh_create_from_parts(
        "unruly", &(MeshParts){vertices, triangles, surfaces, materials, 7, 100, 2});
}

// Sizes run from far below a pixel to far beyond the view, so the camera is often inside an actor.
static void build_wild_scene(Scene *scene, Random *random, Vec3 around_cm)
{
    static const double SIZES_CM[] = {1e-30, 0.01, 2, 100, 500, 500, 3000, 1e7};
    static const double REPEATS_CM[] = {0, 1e-300, 0.5, 30, 100, 1e7};
    scene_init(scene);
    scene->sky.sun_direction = vec3_unit(random_vec3(random, -0.5, 1));
    scene->sky.ambient = random_between(random, 0, 1);
    for (int i = 0; i < 12; i++) {
        double size_cm = SIZES_CM[random_next(random) % COUNT_OF(SIZES_CM)];
        Actor *actor = add_random_actor(scene, random, around_cm, size_cm);
        actor->material.checker_cm = REPEATS_CM[random_next(random) % COUNT_OF(REPEATS_CM)];
        if (random_chance(random, 0.5))
            actor->material.texture = noises[random_next(random) % COUNT_OF(noises)];
        else if (random_chance(random, 0.5))
            actor->material.texture = texture_built_in("tech");
        actor->material.texture_cm = REPEATS_CM[random_next(random) % COUNT_OF(REPEATS_CM)];
        if (random_chance(random, 0.1))
            actor->mesh = unruly;
        actor->flags |= ACTOR_RECEIVES_SHADOW;
        Pose pose = actor->pose;
        if (random_chance(random, 0.4))
            pose.rotation = QUAT_IDENTITY;
        if (random_chance(random, 0.2))
            pose.scale.z = random_chance(random, 0.5) ? 0 : 1e-200;
        actor_set_pose(actor, pose);
        if (random_chance(random, 0.1)) {
            actor->light.intensity = random_between(random, 0, 3);
            actor->light.radius_cm = clamp(3 * size_cm, LIGHT_RADIUS_MIN_CM, LIGHT_RADIUS_MAX_CM);
            actor->light.angle_deg = i % 3 * LIGHT_ANGLE_MAX_DEG / 2;
        }
        if (random_chance(random, 0.1))
            actor->material.emissive = (Color){90, 0, 200};
    }
    if (random_chance(random, 0.2))
        scene->sky.fog = (Fog){{200, 90, 20}, 50, random_between(random, 51, 2000)};
}

// Draws random views with `other`, or with a new renderer each time if it is NULL.
static void check_same_pixels(Renderer *other, uint64_t seed)
{
    static const int EXTREME_SIZES[][2] = {{1, 1}, {IMAGE_SIDE_MAX, 3}, {3, IMAGE_SIDE_MAX}};
    Random random = random_seeded(seed, 0);
    for (size_t i = 0; i < 200; i++) {
        Vec3 around_cm = vec3_scale(random_vec3(&random, -1, 1), i % 2 ? 1e7 : 0);
        Scene scene;
        build_wild_scene(&scene, &random, around_cm);
        Camera camera = random_camera(&random, around_cm, -89.9, 89.9);
        use_lens(i % 4 < 2 ? CAMERA_FOV_DEFAULT_DEG : FOVS_DEG[i / 4 % COUNT_OF(FOVS_DEG)]);
        bool extreme = i < COUNT_OF(EXTREME_SIZES);
        int width = extreme ? EXTREME_SIZES[i][0] : 1 + (int)(random_next(&random) % 130);
        int height = extreme ? EXTREME_SIZES[i][1] : 1 + (int)(random_next(&random) % 80);
        size_t pixel_count = (size_t)width * (size_t)height;

        Image expected = image_create(width, height), actual = image_create(width, height);
        memset(actual.rgb, 0x5a, pixel_count * 3);
        memset(actual.depth, 0x5a, pixel_count * 2);
        Renderer *reference = other ? other : renderer_create(render_best_path());
        renderer_set_lens(reference, lens);
        renderer_draw(reference, &scene, camera, &expected);
        renderer_draw(renderer, &scene, camera, &actual);
        assert_memory_equal(actual.rgb, expected.rgb, pixel_count * 3);
        assert_memory_equal(actual.depth, expected.depth, pixel_count * 2);
        if (!other)
            renderer_destroy(reference);
        image_free(&expected);
        image_free(&actual);
        scene_free(&scene);
    }
    use_lens(CAMERA_FOV_DEFAULT_DEG);
}

TEST(the_focal_length_spans_the_field_of_view)
{
    assert_true(camera_intrinsics(CAMERA_DEFAULT, 321, 180).fx == 160.5);
    for (size_t i = 0; i < COUNT_OF(FOVS_DEG); i++) {
        Intrinsics pinhole = camera_intrinsics((CameraDef){FOVS_DEG[i]}, 320, 180);
        assert_true(fabs(2 * atan2_deg(160, pinhole.fx) - FOVS_DEG[i]) < 1e-9);
        assert_true(pinhole.fy == pinhole.fx && pinhole.cx == 160 && pinhole.cy == 90);
    }
}

// The floor and the walls pass behind the eye, so the near plane and each side of the view cut
// them.
TEST(depth_agrees_with_rays_at_every_field_of_view)
{
    Random random = random_seeded(9, 0);
    Image image = image_create(61, 40);
    for (size_t i = 0; i < COUNT_OF(FOVS_DEG); i++) {
        use_lens(FOVS_DEG[i]);
        Scene scene;
        scene_init(&scene);
        build_shipped("range", &scene, 7);
        int surface_count = 0;
        for (int j = 0; j < 10; j++) {
            Vec3 position_cm = {300.0 * j, j % 2 ? 370 : -100, 240};
            surface_count +=
                check_depth(&scene, random_camera(&random, position_cm, -89.9, 0), &image);
        }
        assert_true(surface_count > 8000);
        scene_free(&scene);
    }
    use_lens(CAMERA_FOV_DEFAULT_DEG);
    image_free(&image);
}

// The sky's tables are kept from one image to the next.
TEST(a_change_of_lens_at_the_same_size_leaves_no_trace)
{
    Scene scene;
    scene_init(&scene);
    build_shipped("range", &scene, 7);
    Camera camera = {{0, 0, 160}, 30, 0};
    Image expected = image_create(64, 36), actual = image_create(64, 36);
    Renderer *fresh = renderer_create(render_best_path());
    renderer_set_lens(fresh, (CameraDef){40});
    renderer_draw(fresh, &scene, camera, &expected);
    renderer_draw(renderer, &scene, camera, &actual);
    assert_int_not_equal(image_pixel_hash(&actual), image_pixel_hash(&expected));
    use_lens(40);
    renderer_draw(renderer, &scene, camera, &actual);
    use_lens(CAMERA_FOV_DEFAULT_DEG);
    assert_int_equal(image_pixel_hash(&actual), image_pixel_hash(&expected));
    renderer_destroy(fresh);
    image_free(&expected);
    image_free(&actual);
    scene_free(&scene);
}

TEST(every_path_gives_the_same_pixels)
{
    if (render_best_path() == RENDER_PATH_PORTABLE)
        skip();
    for (RenderPath path = RENDER_PATH_PORTABLE; path < render_best_path(); path++) {
        Renderer *narrower = renderer_create(path);
        check_same_pixels(narrower, 5);
        renderer_destroy(narrower);
    }
}

TEST(an_image_does_not_depend_on_what_was_drawn_before)
{
    check_same_pixels(NULL, 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depth_agrees_with_rays_on_the_range),
        cmocka_unit_test(depth_agrees_with_rays_on_turned_and_mirrored_meshes_far_from_the_origin),
        cmocka_unit_test(segmentation_names_the_actor_that_each_ray_meets),
        cmocka_unit_test(version_1_shadows_fall_on_floors_where_a_ray_to_the_sun_is_blocked),
        cmocka_unit_test(version_1_shadows_fall_on_a_floor_of_many_boxes_at_several_heights),
        cmocka_unit_test(the_inside_of_a_closed_mesh_covers_each_pixel_exactly_once),
        cmocka_unit_test(no_pixel_slips_between_boxes_that_touch),
        cmocka_unit_test(the_sides_of_a_box_cover_what_its_triangles_do),
        cmocka_unit_test(the_focal_length_spans_the_field_of_view),
        cmocka_unit_test(depth_agrees_with_rays_at_every_field_of_view),
        cmocka_unit_test(a_change_of_lens_at_the_same_size_leaves_no_trace),
        cmocka_unit_test(every_path_gives_the_same_pixels),
        cmocka_unit_test(an_image_does_not_depend_on_what_was_drawn_before),
    };
    renderer = renderer_create(render_best_path());
    torus = shape_torus(20, 10);
    Random random = random_seeded(0, 0);
    noises[0] = make_noise(&random, 1, 1);
    noises[1] = make_noise(&random, 37, 64);
    noises[2] = make_noise(&random, TEXTURE_SIDE_MAX, 3);
    const MeshMaterial materials[] = {{{255, 200, 90}, noises[1]}, {{90, 200, 255}, NULL}};
    dressed = sheet_mesh(sheet_torus, 30, 14, (Uv){3, -2}, materials);
    unruly = make_unruly_mesh(&random, materials);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    mesh_destroy(torus);
    mesh_destroy(dressed);
    mesh_destroy(unruly);
    for (size_t i = 0; i < COUNT_OF(noises); i++)
        texture_destroy(noises[i]);
    renderer_destroy(renderer);
    return failures;
}
