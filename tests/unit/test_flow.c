// Optical flow and its mask, against geometry that is worked out here.
#include "common/model/posture.h"
#include "common/render/poser.h"
#include "common/scene/raycast.h"
#include "server/golden/test_rigs.h"
#include "tests/unit/support/label_scene.h"

#define FLOW_TOLERANCE_PX 0.05

static Mesh *ring;
static Scene first, second;

static int build_scenes(void **state)
{
    (void)state;
    ring = ring_mesh();
    rig_as_chain(ring);
    build_label_scene(&first, ring);
    build_label_scene(&second, ring);
    return 0;
}

static int free_scenes(void **state)
{
    (void)state;
    scene_free(&first);
    scene_free(&second);
    mesh_destroy(ring);
    return 0;
}

static Image draw_pair(Camera from, Camera to)
{
    return draw_every_sensor((WorldMoment){&first, from}, (WorldMoment){&second, to});
}

static void assert_moves_to(const Image *image, int pixel, Vec3 target)
{
    int x = pixel % WIDTH, y = pixel / WIDTH;
    assert_near(image->flow[2 * pixel], target.x - (x + 0.5), FLOW_TOLERANCE_PX);
    assert_near(image->flow[2 * pixel + 1], target.y - (y + 0.5), FLOW_TOLERANCE_PX);
}

// From the pixel's depth and its actor's two poses. The sky's point is very far away.
static Vec3 later_point(const Image *image, Camera from, int pixel)
{
    double depth_cm = image->segments[pixel] ? 100.0 * image->depth_m[pixel] : 1e12;
    Vec3 point_cm = vec3_along(from.position_cm, ray_in_world(from, pixel), depth_cm);
    if (!image->segments[pixel])
        return point_cm;
    const Actor *actor = scene_actor(&first, image->segments[pixel] - 1);
    Vec3 local = basis_to_local(&actor->axes, vec3_sub(point_cm, actor->pose.location_cm));
    return actor_point_to_world(scene_actor(&second, actor->id), vec3_div(local, actor->stretch));
}

static void move_everything(void)
{
    place(&second, CRATE, (Vec3){-60, 130, 20}, (Vec3){25, -10, 55}, (Vec3){1, 1, 1});
    place(&second, RAMP, (Vec3){0, -40, 0}, (Vec3){0, 0, 20}, (Vec3){0.7, -1.3, 1.2});
    place(&second, RING, (Vec3){10, 0, 15}, (Vec3){40, 50, 15}, (Vec3){1, 0.8, 1.7});
}

TEST(where_nothing_moves_the_flow_is_exactly_zero_and_all_valid)
{
    scene_actor(&first, RING)->animation.current = scene_actor(&second, RING)->animation.current =
        (ClipPlayback){TEST_CLIP_BEND, -10, 1};
    Image image = draw_pair(label_camera(), label_camera());
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
        assert_true(image.flow[2 * pixel] == 0 && image.flow[2 * pixel + 1] == 0 &&
                    image.flow_valid[pixel]);
    image_free(&image);
}

TEST(flow_follows_from_depth_and_poses_as_the_camera_and_bodies_move_turn_and_scale)
{
    Camera from = label_camera(), to = camera_at((Vec3){70, -35, 190}, 3, -9);
    for (int round = 0; round < 2; round++, move_everything()) {
        Image image = draw_pair(from, to);
        int counts[RING + 2] = {0};
        for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
            assert_moves_to(&image, pixel, project(to, later_point(&image, from, pixel)));
            counts[image.segments[pixel]]++;
        }
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            assert_true(counts[i] > 100);
        image_free(&image);
    }
}

// In both scenes, facing a level camera at the origin. Sizes are in pixels.
static ActorId add_card(const Mesh *mesh, double depth_cm, double side_px)
{
    double side_cm = side_px * depth_cm / focal_px();
    Vec3 centre_cm = {depth_cm, 0, 0}, size_cm = {1e-3, side_cm, side_cm};
    add_solid(&first, mesh, centre_cm, size_cm);
    return add_solid(&second, mesh, centre_cm, size_cm)->id;
}

static void hide_everything(void)
{
    for (ActorId id = FLOOR; id <= RING; id++)
        scene_actor(&first, id)->flags = scene_actor(&second, id)->flags = 0;
}

TEST(a_body_moves_by_its_known_motion_and_masks_what_it_comes_to_cover)
{
    hide_everything();
    add_card(&MESH_BOX, 500, 300);
    ActorId card = add_card(&MESH_BOX, 200, 21);
    double cm_per_px = 200 / focal_px();
    // The second move is a teleport, to where half of it is out of view.
    for (int right_px = 7; right_px < 60; right_px += 46) {
        scene_actor(&second, card)->pose = scene_actor(&first, card)->pose;
        place(&second, card, (Vec3){0, right_px * cm_per_px, 3 * cm_per_px}, (Vec3){0},
              (Vec3){1, 1, 1});
        Image image = draw_pair((Camera){0}, (Camera){0});
        for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
            int x = pixel % WIDTH - WIDTH / 2, y = pixel / WIDTH - HEIGHT / 2;
            bool is_card = abs(x) <= 10 && abs(y) <= 10;
            bool is_covered = abs(x - right_px) <= 10 && abs(y + 3) <= 10;
            assert_near(image.flow[2 * pixel], is_card ? right_px : 0, 1e-3);
            assert_near(image.flow[2 * pixel + 1], is_card ? -3 : 0, 1e-3);
            assert_int_equal(image.flow_valid[pixel],
                             is_card ? x + right_px <= WIDTH / 2 : !is_covered);
        }
        image_free(&image);
    }
}

TEST(a_point_is_seen_through_the_holes_of_a_cutout_and_not_behind_the_rest)
{
    hide_everything();
    Texture *disc = texture_disc(200, (Color){0, 200, 0});
    Mesh *mesh = disc_card(disc);
    add_card(&MESH_BOX, 500, 300);
    scene_actor(&first, add_card(mesh, 200, 60))->flags = 0;
    Image image = draw_pair((Camera){0}, (Camera){0});
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
        Vec3 ray = ray_in_camera(pixel);
        double radius_px = hypot(ray.x, ray.y) * focal_px();
        assert_true(image.flow_valid[pixel] ? radius_px > 29.5 : radius_px < 30.5);
    }
    image_free(&image);
    mesh_destroy(mesh);
    texture_destroy(disc);
}

TEST(a_card_that_turns_over_is_not_valid)
{
    hide_everything();
    Texture *disc = texture_disc(8, (Color){0, 200, 0});
    Mesh *mesh = disc_card(disc);
    ActorId card = add_card(mesh, 200, 40);
    place(&second, card, (Vec3){0}, (Vec3){0, 0, 180}, (Vec3){1, 1, 1});
    Image image = draw_pair((Camera){0}, (Camera){0});
    assert_int_equal(image.segments[PIXEL_COUNT / 2], actor_segment(card));
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
        assert_false(image.segments[pixel] == actor_segment(card) && image.flow_valid[pixel]);
    image_free(&image);
    mesh_destroy(mesh);
    texture_destroy(disc);
}

// The mask asks the pixel that a point lands in, so the two may differ within a pixel of an edge.
TEST(the_mask_agrees_with_a_ray_to_each_later_point)
{
    move_everything();
    Camera from = label_camera(), to = camera_at((Vec3){70, -95, 190}, -3, 13);
    Image image = draw_pair(from, to);
    int counts[2][2] = {0}, covered_by_itself = 0, of_those_valid = 0;
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
        Vec3 point_cm = later_point(&image, from, pixel), target = project(to, point_cm);
        if (target.x < 0 || target.x >= WIDTH || target.y < 0 || target.y >= HEIGHT) {
            assert_false(image.flow_valid[pixel]);
            continue;
        }
        Vec3 way_cm = vec3_sub(point_cm, to.position_cm);
        Ray ray = {to.position_cm, vec3_unit(way_cm), lesser(vec3_length(way_cm) * 0.9999, 1e6)};
        ActorId cover = scene_raycast(&second, ray, ACTOR_VISIBLE).actor;
        counts[cover == ACTOR_NONE][image.flow_valid[pixel]]++;
        bool is_own = cover != ACTOR_NONE && actor_segment(cover) == image.segments[pixel];
        covered_by_itself += is_own;
        of_those_valid += is_own && image.flow_valid[pixel];
    }
    assert_true(counts[false][false] > 500 && counts[true][true] > 4000);
    assert_true(counts[false][true] < counts[false][false] / 20);
    assert_true(counts[true][false] < counts[true][true] / 40);
    assert_true(covered_by_itself > 50 && of_those_valid < covered_by_itself / 8);
    image_free(&image);
}

TEST(what_is_destroyed_hidden_or_removed_moves_with_the_camera_and_is_not_valid)
{
    Camera from = label_camera(), to = camera_at((Vec3){5, 10, 160}, -6, 6);
    Image still = draw_pair(from, to);
    move_everything();
    scene_actor(&second, CRATE)->flags = ACTOR_DESTROYED;
    scene_actor(&second, RAMP)->flags &= ~(uint32_t)ACTOR_VISIBLE;
    second.actors.count = RING;
    Image image = draw_pair(from, to);
    assert_memory_equal(image.flow, still.flow, image_sensor_bytes(&image, SENSOR_FLOW));
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
        assert_false(image.segments[pixel] >= actor_segment(CRATE) && image.flow_valid[pixel]);
    image_free(&still);
    image_free(&image);
}

TEST(an_actor_is_followed_by_its_id_when_its_slot_changes)
{
    Actor *actors = second.actors.items;
    memmove(&actors[CRATE], &actors[RAMP], 2 * sizeof *actors);
    second.actors.count--;
    Image image = draw_pair(label_camera(), label_camera());
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
        assert_int_equal(image.flow_valid[pixel], image.segments[pixel] != actor_segment(CRATE));
    image_free(&image);
}

TEST(a_point_that_ends_behind_the_camera_has_no_flow)
{
    Image image = draw_pair(label_camera(), camera_at(label_camera().position_cm, 6, 184));
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
        assert_true(image.flow[2 * pixel] == 0 && image.flow[2 * pixel + 1] == 0 &&
                    !image.flow_valid[pixel]);
    image_free(&image);
}

// Skinned meshes

static Vec3 corner_cm(const Actor *actor, uint32_t triangle, int corner)
{
    const Mesh *mesh = actor->mesh;
    return actor_point_to_world(actor, mesh->vertices[mesh->triangles[triangle].corners[corner]]);
}

// Tries every triangle, and returns where the nearest hit is in the other pose.
static Vec3 follow_ray(const Actor *now, const Actor *later, Vec3 eye_cm, Vec3 ray)
{
    double nearest = INFINITY;
    Vec3 found_cm = {0};
    for (uint32_t triangle = 0; triangle < now->mesh->triangle_count; triangle++) {
        Vec3 corners[3], point_cm = {0}, later_cm = {0};
        for (int i = 0; i < 3; i++)
            corners[i] = vec3_sub(corner_cm(now, triangle, i), eye_cm);
        double weights[3], sum = 0;
        for (int i = 0; i < 3; i++)
            sum += weights[i] =
                vec3_dot(ray, vec3_cross(corners[(i + 1) % 3], corners[(i + 2) % 3]));
        bool is_inside = sum != 0;
        for (int i = 0; is_inside && i < 3; i++) {
            is_inside = weights[i] / sum >= -1e-5;
            point_cm = vec3_along(point_cm, corners[i], weights[i] / sum);
            later_cm = vec3_along(later_cm, corner_cm(later, triangle, i), weights[i] / sum);
        }
        if (is_inside && vec3_length(point_cm) < nearest) {
            nearest = vec3_length(point_cm);
            found_cm = later_cm;
        }
    }
    return found_cm;
}

static void assert_flow_follows_triangles(ActorId id)
{
    Camera from = label_camera(), to = camera_at((Vec3){20, -15, 170}, -4, 7);
    Image image = draw_pair(from, to);
    Poser posers[2] = {0};
    poser_start(&posers[0], &first, RENDER_VERSION);
    poser_start(&posers[1], &second, RENDER_VERSION);
    const Actor *now = poser_actor(&posers[0], scene_actor(&first, id));
    const Actor *later = poser_actor(&posers[1], scene_actor(&second, id));
    int count = 0, unlike_rigid = 0, valid = 0;
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
        if (image.segments[pixel] != actor_segment(id))
            continue;
        Vec3 target =
            project(to, follow_ray(now, later, from.position_cm, ray_in_world(from, pixel)));
        assert_moves_to(&image, pixel, target);
        Vec3 rigid = project(to, later_point(&image, from, pixel));
        count++;
        unlike_rigid += hypot(rigid.x - target.x, rigid.y - target.y) > 1;
        valid += image.flow_valid[pixel];
    }
    assert_true(count > 200 && unlike_rigid > count / 10 && valid > count / 2);
    poser_free(&posers[0]);
    poser_free(&posers[1]);
    image_free(&image);
}

TEST(a_skinned_mesh_flows_with_its_triangles_from_rest_and_between_poses)
{
    place(&second, RING, (Vec3){10, 5, 0}, (Vec3){20, 60, -15}, (Vec3){1, 0.8, 1.7});
    ClipPlayback bend = {TEST_CLIP_BEND, 0, 1};
    scene_actor(&second, RING)->animation.current = bend;
    second.clock_frames = 14;
    assert_flow_follows_triangles(RING);
    scene_actor(&first, RING)->animation.current = bend;
    first.clock_frames = 6;
    assert_flow_follows_triangles(RING);
}

// At rest its triangles lie in one plane, where those of a rigid mesh would share a face.
TEST(a_flat_skinned_mesh_with_no_surfaces_flows_with_each_of_its_triangles)
{
    static const Vec3 CORNERS[] = {{-0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}, {0, 0}};
    static const Triangle FAN[] = {{{0, 1, 4}}, {{1, 2, 4}}, {{2, 3, 4}}, {{3, 0, 4}}};
    Mesh *flag = mesh_create("flag", CORNERS, COUNT_OF(CORNERS), FAN, COUNT_OF(FAN));
    rig_as_chain(flag);
    hide_everything();
    Vec3 centre_cm = {300, 0, 160}, size_cm = {150, 150, 150};
    turn_actor(add_solid(&first, flag, centre_cm, size_cm), (Vec3){0, 90, 0});
    Actor *later = add_solid(&second, flag, centre_cm, size_cm);
    turn_actor(later, (Vec3){0, 90, 0});
    later->animation.current = (ClipPlayback){TEST_CLIP_BEND, -14, 1};
    assert_flow_follows_triangles(later->id);
    mesh_destroy(flag);
}

TEST(a_walking_figure_flows_with_its_limbs)
{
    hide_everything();
    Scene *scenes[] = {&first, &second};
    ActorId id = first.next_id;
    for (int i = 0; i < 2; i++) {
        Actor *figure =
            add_solid(scenes[i], pawn_mesh(), (Vec3){230, 15 * i, 130}, (Vec3){84, 84, 192});
        turn_actor(figure, (Vec3){0, 0, 100});
        figure->posture = posture_pack((PostureParts){.forward_cm_s = 400});
        scenes[i]->clock_frames = 4 * i;
    }
    assert_flow_follows_triangles(id);
}

#define WITH_SCENES(test) cmocka_unit_test_setup_teardown(test, build_scenes, free_scenes)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SCENES(where_nothing_moves_the_flow_is_exactly_zero_and_all_valid),
        WITH_SCENES(flow_follows_from_depth_and_poses_as_the_camera_and_bodies_move_turn_and_scale),
        WITH_SCENES(a_body_moves_by_its_known_motion_and_masks_what_it_comes_to_cover),
        WITH_SCENES(a_point_is_seen_through_the_holes_of_a_cutout_and_not_behind_the_rest),
        WITH_SCENES(a_card_that_turns_over_is_not_valid),
        WITH_SCENES(the_mask_agrees_with_a_ray_to_each_later_point),
        WITH_SCENES(what_is_destroyed_hidden_or_removed_moves_with_the_camera_and_is_not_valid),
        WITH_SCENES(an_actor_is_followed_by_its_id_when_its_slot_changes),
        WITH_SCENES(a_point_that_ends_behind_the_camera_has_no_flow),
        WITH_SCENES(a_skinned_mesh_flows_with_its_triangles_from_rest_and_between_poses),
        WITH_SCENES(a_flat_skinned_mesh_with_no_surfaces_flows_with_each_of_its_triangles),
        WITH_SCENES(a_walking_figure_flows_with_its_limbs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
