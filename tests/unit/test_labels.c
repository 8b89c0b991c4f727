// Depth, normals, classes, objects and rays, each against an independent calculation. test_flow.c
// has the flow.
#include <jansson.h>

#include "common/base/text.h"
#include "common/model/posture.h"
#include "common/scene/actor_class.h"
#include "common/scene/raycast.h"
#include "server/golden/lit_test_scenes.h"
#include "server/golden/test_rigs.h"
#include "tests/unit/support/label_scene.h"

static Mesh *ring;
static Scene scene;

static int build_scenes(void **state)
{
    (void)state;
    ring = ring_mesh();
    rig_as_chain(ring);
    build_label_scene(&scene, ring);
    return 0;
}

static int free_scenes(void **state)
{
    (void)state;
    scene_free(&scene);
    mesh_destroy(ring);
    return 0;
}

static Image draw(Camera camera)
{
    WorldMoment moment = {&scene, camera};
    return draw_every_sensor(moment, moment);
}

static RayHit hit_of_pixel(Camera camera, int pixel)
{
    Ray ray = {camera.position_cm, vec3_unit(ray_in_world(camera, pixel)), 1e6};
    return scene_raycast(&scene, ray, ACTOR_VISIBLE);
}

static Actor *add_figure(Vec3 centre_cm)
{
    Actor *figure = add_solid(&scene, pawn_mesh(), centre_cm, (Vec3){84, 84, 192});
    figure->flags |= ACTOR_PAWN;
    figure->posture = posture_pack((PostureParts){.forward_cm_s = 400});
    return figure;
}

TEST(depth_m_is_the_planar_distance_of_each_ray_with_no_ceiling)
{
    Image image = draw(label_camera());
    int far_count = 0;
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
        RayHit hit = hit_of_pixel(label_camera(), pixel);
        double depth_m =
            hit.actor == ACTOR_NONE ? 0 : project(label_camera(), hit.point_cm).z / 100;
        assert_near(image.depth_m[pixel], depth_m, depth_m * 1e-5);
        far_count += depth_m > 80;
    }
    assert_true(far_count > 100);
    image_free(&image);
}

TEST(depth8_is_depth_in_255_steps_rounded_up)
{
    Image image = draw(label_camera());
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
        assert_int_equal(image.depth8[pixel], (int)ceil(image.depth[pixel] / 65535.0 * 255 - 1e-9));
    image_free(&image);
}

static Vec3 normal_at(const Image *image, int pixel)
{
    const float *normal = &image->normals[3 * pixel];
    return (Vec3){normal[0], normal[1], normal[2]};
}

static Vec3 point_at(const Image *image, int pixel)
{
    return vec3_scale(ray_in_camera(pixel), image->depth_m[pixel]);
}

TEST(normals_are_those_of_the_depth_image_and_of_each_ray_and_face_the_camera)
{
    Camera camera = label_camera();
    Basis axes = basis_from_view(camera.pitch_deg, camera.yaw_deg);
    Image image = draw(camera);
    int flat_counts[RING + 1] = {0};
    for (int pixel = 0; pixel < PIXEL_COUNT - WIDTH; pixel++) {
        RayHit hit = hit_of_pixel(camera, pixel);
        Vec3 normal = normal_at(&image, pixel), seen = basis_to_local(&axes, hit.normal);
        assert_vec3_near(normal, seen.y, -seen.z, seen.x, 1e-5);
        if (hit.actor == ACTOR_NONE || pixel % WIDTH == WIDTH - 1 ||
            vec3_distance(normal, normal_at(&image, pixel + 1)) > 0 ||
            vec3_distance(normal, normal_at(&image, pixel + WIDTH)) > 0)
            continue;
        Vec3 here = point_at(&image, pixel);
        Vec3 from_depth = vec3_unit(vec3_cross(vec3_sub(point_at(&image, pixel + WIDTH), here),
                                               vec3_sub(point_at(&image, pixel + 1), here)));
        assert_vec3_near(normal, from_depth.x, from_depth.y, from_depth.z, 1e-3);
        flat_counts[hit.actor]++;
    }
    for (ActorId id = FLOOR; id <= RING; id++)
        assert_true(flat_counts[id] > 20);
    image_free(&image);
}

// Users keep these numbers, so they must never change.
TEST(a_class_number_is_the_documented_hash_of_its_name)
{
    assert_int_equal(class_number(""), 1);
    assert_int_equal(class_number("wall"), 38047);
    assert_int_equal(class_number("pawn"), 7070);
}

TEST(semantic_gives_each_pixel_the_class_of_its_actor)
{
    TEXT_COPY(scene_actor(&scene, CRATE)->class_name, "wall");
    TEXT_COPY(scene_actor(&scene, TOWER)->class_name, "wall");
    TEXT_COPY(scene_actor(&scene, RING)->class_name, "ring");
    add_figure((Vec3){600, -20, 96});
    const uint16_t by_segment[] = {0,
                                   1,
                                   class_number("wall"),
                                   class_number("wall"),
                                   1,
                                   class_number("ring"),
                                   class_number("pawn")};
    Image image = draw(label_camera());
    unsigned seen = 0;
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
        assert_int_equal(image.semantic[pixel], by_segment[image.segments[pixel]]);
        seen |= 1U << image.segments[pixel];
    }
    assert_int_equal(seen, (1U << COUNT_OF(by_segment)) - 1);
    image_free(&image);
}

// Objects

static json_t *parse_objects(const Image *image)
{
    json_error_t error;
    json_t *rows =
        json_loadb((const char *)image->objects->items, image->objects->count, 0, &error);
    require(json_is_array(rows), "%s", error.text);
    return rows;
}

static double number_at(const json_t *row, const char *key, size_t index)
{
    const json_t *number = json_array_get(json_object_get(row, key), index);
    require(json_is_number(number), "%s has no number %zu", key, index);
    return json_number_value(number);
}

static Vec3 vector_at(const json_t *row, const char *key)
{
    return (Vec3){number_at(row, key, 0), number_at(row, key, 1), number_at(row, key, 2)};
}

TEST(objects_has_the_box_and_the_pixels_of_each_actor_in_the_segmentation)
{
    add_solid(&scene, &MESH_BOX, (Vec3){1040, -340, 60}, (Vec3){20, 20, 20}); // behind the crate
    add_figure((Vec3){600, -20, 96});
    Image image = draw(label_camera());
    json_t *rows = parse_objects(&image);
    size_t listed = 0;
    array_for_each (actor, &scene.actors) {
        int box[] = {WIDTH, HEIGHT, 0, 0}, count = 0;
        for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
            if (image.segments[pixel] != actor_segment(actor->id))
                continue;
            count++;
            box[0] = MIN(box[0], pixel % WIDTH);
            box[1] = MIN(box[1], pixel / WIDTH);
            box[2] = MAX(box[2], pixel % WIDTH + 1);
            box[3] = MAX(box[3], pixel / WIDTH + 1);
        }
        if (count == 0)
            continue;
        const json_t *row = json_array_get(rows, listed++);
        assert_int_equal(json_integer_value(json_object_get(row, "id")), actor->id);
        assert_int_equal(json_integer_value(json_object_get(row, "segmentation")), actor->id + 1);
        assert_int_equal(json_integer_value(json_object_get(row, "pixels")), count);
        for (size_t i = 0; i < COUNT_OF(box); i++)
            assert_near(number_at(row, "box_xyxy", i), box[i], 0);
    }
    assert_int_equal(listed, scene.actors.count - 1);
    assert_int_equal(json_array_size(rows), listed);
    json_decref(rows);
    image_free(&image);
}

// Turns a vector by the inverse of the row's quaternion, in right-handed axes.
static Vec3 into_object(const json_t *row, Vec3 vector)
{
    Vec3 axis = vec3_scale(vector_at(row, "rotation_xyzw"), -1);
    Vec3 twice = vec3_scale(vec3_cross(axis, vector), 2);
    return vec3_add(vec3_along(vector, twice, number_at(row, "rotation_xyzw", 3)),
                    vec3_cross(axis, twice));
}

TEST(an_object_has_its_name_class_pose_size_and_velocity_in_right_handed_metres)
{
    static const char NAME[] = "a \"crate\" \\ \xc3\xa9";
    Actor *crate = scene_actor(&scene, CRATE);
    TEXT_COPY(crate->name, NAME);
    TEXT_COPY(crate->class_name, "wall");
    Scene previous;
    build_label_scene(&previous, ring);
    place(&previous, CRATE, (Vec3){-1, -2, 0.5}, (Vec3){0}, (Vec3){1, 1, 1});
    WorldMoment moment = {&scene, label_camera(), .velocity_of = velocity_since_previous_frame,
                          .velocity_context = &previous};
    Image image = draw_every_sensor(moment, moment);
    json_t *rows = parse_objects(&image);
    const json_t *row = json_array_get(rows, CRATE);
    assert_string_equal(json_string_value(json_object_get(row, "name")), NAME);
    assert_string_equal(json_string_value(json_object_get(row, "class")), "wall");
    assert_int_equal(json_integer_value(json_object_get(row, "semantic")), class_number("wall"));
    assert_vec3_near(vector_at(row, "position_m"), 5.2, 1.7, 1.1, 1e-9);
    assert_vec3_near(vector_at(row, "size_m"), 1.2, 1.5, 2, 1e-9);
    assert_vec3_near(vector_at(row, "velocity_m_s"), 0.3, -0.6, -0.15, 1e-9);

    // Each of its pixels lies on a side of the 3D box.
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
        if (image.segments[pixel] != actor_segment(CRATE))
            continue;
        Vec3 point_m =
            vec3_mul(hit_of_pixel(label_camera(), pixel).point_cm, (Vec3){0.01, -0.01, 0.01});
        Vec3 local = into_object(row, vec3_sub(point_m, vector_at(row, "center_m")));
        Vec3 shares = vec3_abs(vec3_div(local, vector_at(row, "size_m")));
        assert_near(greater(greater(shares.x, shares.y), shares.z), 0.5, 1e-4);
    }
    json_decref(rows);
    image_free(&image);
    scene_free(&previous);
}

// Rays

// Each ray is the only pixel of a level camera that looks along it.
TEST(rays_give_the_depth_that_a_camera_sees_along_each_at_any_pitch)
{
    Texture *disc = texture_disc(200, (Color){0, 200, 0});
    Mesh *card = disc_card(disc);
    add_solid(&scene, card, (Vec3){200, -95, 185}, (Vec3){1, 60, 60});
    add_solid(&scene, &MESH_BOX, (Vec3){100, 0, 160}, (Vec3){5, 900, 900})->flags ^= ACTOR_VISIBLE;
    add_solid(&scene, &MESH_BOX, (Vec3){0, 0, 160}, (Vec3){50, 50, 50});    // seen from inside
    add_solid(&scene, &MESH_BOX, (Vec3){0, 330, 160}, (Vec3){1000, 5, 90}); // passes the camera
    add_figure((Vec3){0, 0, 96});                                           // the viewer's own
    add_figure((Vec3){300, -20, 96});
    place(&scene, TOWER, (Vec3){0, -3200, 0}, (Vec3){0}, (Vec3){1, 1, 1});
    scene_actor(&scene, RING)->animation.current = (ClipPlayback){TEST_CLIP_BEND, -10, 1};

    Camera camera = camera_at((Vec3){0, 0, 160}, -50, 4);
    Image image = draw(camera);
    Image along = image_create_with(1, 1, EVERY_SENSOR);
    Renderer *renderer = label_renderer(render_best_path(), RENDER_VERSION);
    unsigned seen = 0;
    for (int i = 0; i < RAY_COUNT; i++) {
        double yaw_deg = camera.yaw_deg - FOV_DEG / 2 + (i + 0.5) * FOV_DEG / RAY_COUNT;
        renderer_draw(renderer, &scene, camera_at(camera.position_cm, 0, yaw_deg), &along);
        assert_near(image.rays[i], along.depth_m[0], 1e-5 * along.depth_m[0]);
        seen |= 1U << along.segments[0];
    }
    // The sky, the tower, the crate, the ramp, the ring, the card, the long wall and one figure.
    assert_int_equal(seen, 0xa7d);
    renderer_destroy(renderer);
    image_free(&along);
    image_free(&image);
    mesh_destroy(card);
    texture_destroy(disc);
}

// All sensors

static void assert_same_sensor(const Image *a, const Image *b, Sensor sensor)
{
    Span one = image_sensor_data(a, sensor), other = image_sensor_data(b, sensor);
    require(one.size == other.size && memcmp(one.data, other.data, one.size) == 0, "%s differs",
            SENSORS[sensor].name);
}

// One renderer draws them in turn, so this also shows that none leaves anything for the next.
TEST(each_sensor_alone_gives_the_same_bits_on_every_path_in_both_versions)
{
    static const int SIZES[][2] = {{WIDTH, HEIGHT}, {3, 2}};
    add_figure((Vec3){300, -20, 96});
    add_lamp(&scene, (Vec3){300, 0, 300}, (Color){255, 200, 100}, (Light){1, 900});
    Scene next = {0};
    scene_rewind(&next, &scene);
    next.clock_frames = 6;
    scene_actor(&next, RING)->animation.current = (ClipPlayback){TEST_CLIP_BEND, 0, 1};
    place(&next, CRATE, (Vec3){-600, 0, 0}, (Vec3){0, 0, 50}, (Vec3){1, 1, 1});
    WorldMoment now = {&scene, label_camera()};
    WorldMoment later = {&next, camera_at((Vec3){30, 10, 150}, 2, 14)};
    for (int round = 0; round < 2 * RENDER_VERSION; round++) {
        const int *size = SIZES[round % 2];
        int32_t version = round / 2 + 1;
        Renderer *renderer = label_renderer(RENDER_PATH_PORTABLE, version);
        Image together = image_create_with(size[0], size[1], EVERY_SENSOR);
        renderer_draw_moment(renderer, &now, &later, &together);
        renderer_destroy(renderer);
        for (RenderPath path = RENDER_PATH_PORTABLE; path <= render_best_path(); path++) {
            renderer = label_renderer(path, version);
            for (Sensor sensor = SENSOR_COUNT; sensor-- > 0;) {
                Image alone = image_create_with(size[0], size[1], SENSOR_BIT(sensor));
                renderer_draw_moment(renderer, &now,
                                     SENSORS[sensor].needs_later_moment ? &later : NULL, &alone);
                assert_same_sensor(&alone, &together, sensor);
                image_free(&alone);
            }
            renderer_destroy(renderer);
        }
        image_free(&together);
    }
    scene_free(&next);
}

// Rays are level, so they do not turn. Rounding may move a pixel at an edge.
TEST(a_camera_that_rolls_a_quarter_turn_gives_the_turned_image_in_both_versions)
{
    enum {
        SIDE = 96
    };
    array_for_each (actor, &scene.actors)
        actor->flags |= ACTOR_CASTS_SHADOW;
    Image level = image_create_with(SIDE, SIDE, EVERY_SENSOR);
    Image rolled = image_create_with(SIDE, SIDE, EVERY_SENSOR);
    for (int32_t version = 1; version <= RENDER_VERSION; version++) {
        Renderer *renderer = label_renderer(render_best_path(), version);
        Camera camera = label_camera();
        renderer_draw(renderer, &scene, camera, &level);
        camera.roll_deg = 90;
        renderer_draw(renderer, &scene, camera, &rolled);
        int unlike = 0;
        for (int pixel = 0; pixel < SIDE * SIDE; pixel++) {
            int was = pixel % SIDE * SIDE + SIDE - 1 - pixel / SIDE, change = 0;
            for (int i = 0; i < 3; i++)
                change = MAX(change, abs(rolled.rgb[3 * pixel + i] - level.rgb[3 * was + i]));
            unlike += change > 2 || rolled.segments[pixel] != level.segments[was];
        }
        assert_in_range(unlike, 0, 9);
        assert_memory_equal(rolled.rays, level.rays, RAY_COUNT * sizeof(float));
        renderer_destroy(renderer);
    }
    image_free(&level);
    image_free(&rolled);
}

#define WITH_SCENES(test) cmocka_unit_test_setup_teardown(test, build_scenes, free_scenes)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SCENES(depth_m_is_the_planar_distance_of_each_ray_with_no_ceiling),
        WITH_SCENES(depth8_is_depth_in_255_steps_rounded_up),
        WITH_SCENES(normals_are_those_of_the_depth_image_and_of_each_ray_and_face_the_camera),
        WITH_SCENES(a_class_number_is_the_documented_hash_of_its_name),
        WITH_SCENES(semantic_gives_each_pixel_the_class_of_its_actor),
        WITH_SCENES(objects_has_the_box_and_the_pixels_of_each_actor_in_the_segmentation),
        WITH_SCENES(an_object_has_its_name_class_pose_size_and_velocity_in_right_handed_metres),
        WITH_SCENES(rays_give_the_depth_that_a_camera_sees_along_each_at_any_pitch),
        WITH_SCENES(a_camera_that_rolls_a_quarter_turn_gives_the_turned_image_in_both_versions),
        WITH_SCENES(each_sensor_alone_gives_the_same_bits_on_every_path_in_both_versions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
