// Shadows, lamps, emission, vertex colours and fog. Rays, which share no code with the renderer,
// are the reference for shadows.
#include "common/render/renderer.h"
#include "common/render/shadows.h"
#include "common/scene/raycast.h"
#include "server/golden/lit_test_scenes.h"
#include "server/golden/test_rigs.h"
#include "tests/unit/support/check.h"

#define WIDTH 96
#define HEIGHT 54
#define PIXEL_COUNT (WIDTH * HEIGHT)

static const Color WHITE = {255, 255, 255};
static const Camera AT_ORIGIN = {{0, 0, 0}, 0, 0};
static const MeshMaterial BARE[] = {{{255, 255, 255}}, {{255, 255, 255}}};

static Renderer *renderer;
static Scene scene;
static Image image, other;

static int set_up(void **state)
{
    (void)state;
    renderer = renderer_create(render_best_path());
    scene_init(&scene);
    scene.sky.ambient = 0;
    scene.sky.sun_direction = (Vec3){0, 0, -1};
    image = image_create(WIDTH, HEIGHT);
    other = image_create(WIDTH, HEIGHT);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    renderer_destroy(renderer);
    scene_free(&scene);
    image_free(&image);
    image_free(&other);
    return 0;
}

static Actor *add(const Mesh *mesh, Vec3 centre_cm, Vec3 size_cm)
{
    return scene_add(&scene, "thing", mesh, centre_cm, size_cm, (Material){WHITE}, ACTOR_SOLID);
}

// It fills the view from the origin, 200 cm ahead.
static Actor *add_wall(void)
{
    return add(&MESH_BOX, (Vec3){210, 0, 0}, (Vec3){20, 2000, 2000});
}

static void draw(Camera camera)
{
    renderer_draw(renderer, &scene, camera, &image);
}

static void draw_other_without_shadows(Camera camera)
{
    Scene bare = scene;
    bare.actors.items = memory_copy(scene.actors.items, scene.actors.count * sizeof(Actor));
    array_for_each (actor, &bare.actors)
        actor->flags &= ~(uint32_t)ACTOR_CASTS_SHADOW;
    renderer_draw(renderer, &bare, camera, &other);
    free(bare.actors.items);
}

static int green_at(int x, int y)
{
    return image.rgb[3 * (y * WIDTH + x) + 1];
}

static int count_green(int low, int high)
{
    int count = 0;
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
        count += image.depth[pixel] && image.rgb[3 * pixel + 1] >= low &&
                 image.rgb[3 * pixel + 1] <= high;
    return count;
}

static Vec3 ray_through(Camera camera, int pixel)
{
    Basis axes = basis_from_view(camera.pitch_deg, camera.yaw_deg);
    int x = pixel % WIDTH, y = pixel / WIDTH;
    return vec3_unit(
        basis_to_world(&axes, (Vec3){WIDTH / 2.0, x + 0.5 - WIDTH / 2.0, HEIGHT / 2.0 - y - 0.5}));
}

static Camera random_camera(Random *random, Vec3 position_cm)
{
    double pitch_deg = random_between(random, -60, 60);
    return (Camera){position_cm, pitch_deg, random_between(random, 0, 360)};
}

typedef struct Agreement {
    int lit, shadowed, wrong;
} Agreement;

// The lamp is NULL for the sun. Pixels that the light hardly reaches are left out.
static void compare_with_rays(Camera camera, const Actor *lamp, Agreement *agreement)
{
    draw(camera);
    draw_other_without_shadows(camera);
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
        if (image.depth[pixel] == 0 || other.rgb[3 * pixel + 1] < 90)
            continue;
        Vec3 direction = ray_through(camera, pixel);
        RayHit hit =
            scene_raycast(&scene, (Ray){camera.position_cm, direction, 1e6}, ACTOR_VISIBLE);
        Ray ray = {vec3_along(hit.point_cm, direction, -0.01), scene.sky.sun_direction, 1e6};
        if (lamp) {
            Vec3 to_lamp = vec3_sub(lamp->pose.location_cm, hit.point_cm);
            ray = (Ray){vec3_along(hit.point_cm, direction, -0.01), vec3_unit(to_lamp),
                        vec3_length(to_lamp)};
        }
        bool is_blocked = scene_raycast(&scene, ray, ACTOR_CASTS_SHADOW).actor != ACTOR_NONE;
        agreement->lit += !is_blocked;
        agreement->shadowed += is_blocked;
        agreement->wrong += image.rgb[3 * pixel + 1] != (is_blocked ? 0 : other.rgb[3 * pixel + 1]);
    }
}

// A floor, a wall, and casters on which shadows fall too. The sun and a lamp take turns.
static void check_shadows(const Mesh *mesh, double wrong_share_max)
{
    Random random = random_seeded(mesh->triangle_count, 0);
    Agreement agreement = {0};
    for (int i = 0; i < 6; i++) {
        scene.actors.count = 0;
        Vec3 origin = vec3_scale(random_vec3(&random, -1, 1), i < 4 ? 0 : 1e6);
        add(&MESH_BOX, vec3_add(origin, (Vec3){0, 0, -10}), (Vec3){1600, 1600, 20});
        add(&MESH_BOX, vec3_add(origin, (Vec3){260, 0, 200}), (Vec3){20, 1600, 400});
        for (int j = 0; j < 6; j++) {
            Vec3 place = vec3_add(random_vec3(&random, -130, 130), (Vec3){60, 0, 140});
            Actor *caster = add(mesh, vec3_add(origin, place), (Vec3){130, 130, 130});
            if (j % 3)
                pose_at_random(caster, &random);
        }
        Vec3 toward = vec3_add(random_vec3(&random, -0.5, 0.5), (Vec3){-0.7, 0, 0.9});
        scene.sky.sun_direction = i % 2 ? (Vec3){0, 0, 0} : vec3_unit(toward);
        const Actor *lamp =
            i % 2 ? add_lamp(&scene, vec3_along(origin, toward, 600), WHITE, (Light){1, 3000})
                  : NULL;
        compare_with_rays((Camera){vec3_add(origin, (Vec3){-200, 200, 300}), -30, -35}, lamp,
                          &agreement);
    }
    require(agreement.lit > 5000 && agreement.shadowed > 1000 &&
                agreement.wrong <= agreement.shadowed * wrong_share_max,
            "%s: %d pixels are lit, %d in shadow, and %d wrong", mesh->name, agreement.lit,
            agreement.shadowed, agreement.wrong);
}

TEST(shadows_fall_on_every_surface_where_a_ray_to_the_light_is_blocked)
{
    check_shadows(&MESH_BOX, 0.004);
    check_shadows(&MESH_RAMP, 0.004);
    check_shadows(round_mesh_cylinder(), 0.03);
    check_shadows(round_mesh_sphere(), 0.03);
    check_shadows(round_mesh_capsule(25, 120), 0.03);
    Mesh *torus = shape_torus(24, 12);
    check_shadows(torus, 0.15); // all at the outlines, by about a pixel
    mesh_destroy(torus);
}

// A room of 600 x 600 x 300 cm around the origin: thin boxes that only touch, or one mesh with no
// thickness.
static void add_room(const Mesh *mesh)
{
    if (mesh) {
        add(mesh, (Vec3){0, 0, 0}, (Vec3){600, 600, 300});
        return;
    }
    for (int side = -1; side <= 1; side += 2) {
        add(&MESH_BOX, (Vec3){side * 301, 0, 0}, (Vec3){2, 600, 300});
        add(&MESH_BOX, (Vec3){0, side * 301, 0}, (Vec3){600, 2, 300});
        add(&MESH_BOX, (Vec3){0, 0, side * 151}, (Vec3){600, 600, 2});
    }
}

static Mesh *hollow_cube(void)
{
    return mesh_create("cube", MESH_BOX.vertices, 8, MESH_BOX.triangles, 12);
}

TEST(no_light_leaks_into_a_sealed_room)
{
    Random random = random_seeded(2, 0);
    Mesh *cube = hollow_cube();
    for (int i = 0; i < 40; i++) {
        scene.actors.count = 0;
        add_room(i % 2 ? cube : NULL);
        scene.sky.sun_direction = vec3_unit(random_vec3(&random, -1, 1));
        Vec3 outward = vec3_unit(random_vec3(&random, -1, 1));
        add_lamp(&scene, vec3_scale(outward, 500), WHITE, (Light){5, 2000});
        Camera camera = random_camera(&random, random_vec3(&random, -140, 140));
        draw(camera);
        require(count_green(0, 0) == PIXEL_COUNT, "room %d has %d lit pixels", i,
                count_green(1, 255));
    }
    mesh_destroy(cube);
}

TEST(a_room_casts_no_shadow_of_the_lamp_in_it)
{
    Random random = random_seeded(3, 0);
    Mesh *cube = hollow_cube();
    for (int i = 0; i < 30; i++) {
        scene.actors.count = 0;
        add_room(i % 2 ? cube : NULL);
        add_lamp(&scene, random_vec3(&random, -120, 120), WHITE, (Light){1, 2000});
        scene.sky.sun_direction = (Vec3){0, 0, 0};
        Camera camera = random_camera(&random, random_vec3(&random, -140, 140));
        draw(camera);
        draw_other_without_shadows(camera);
        int wrong = 0;
        for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
            wrong += image.rgb[3 * pixel] != other.rgb[3 * pixel] || other.rgb[3 * pixel] < 10;
        // A shadow map may be wrong in a corner that is seen at a glancing angle.
        require(wrong <= (i % 2 ? 3 : 0), "room %d has %d dark pixels", i, wrong);
    }
    mesh_destroy(cube);
}

TEST(a_lamp_fades_with_distance_and_angle_and_adds_what_the_ambient_light_lacks)
{
    add_wall();
    Actor *lamp = add_lamp(&scene, (Vec3){100, 0, 0}, (Color){255, 255, 0}, (Light){1, 200});
    scene.sky.ambient = 0.25;
    draw(AT_ORIGIN);
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
        Vec3 ray = ray_through(AT_ORIGIN, pixel);
        double distance_cm = vec3_distance(vec3_scale(ray, 200 / ray.x), lamp->pose.location_cm);
        double falloff = greater(1 - distance_cm * distance_cm / (200 * 200), 0);
        double cosine = 100 / distance_cm, strength = falloff * falloff * cosine * (2 - cosine);
        assert_near(image.rgb[3 * pixel + 1], 255 * (0.25 + 0.75 * strength), 1);
        assert_int_equal(image.rgb[3 * pixel + 2], image.rgb[2]);
    }
    lamp->light.intensity = 0;
    draw(AT_ORIGIN);
    assert_int_equal(count_green(64, 64), PIXEL_COUNT);
}

TEST(the_sun_and_its_shadows_look_the_same_in_a_scene_with_lamps)
{
    Mesh *torus = sheet_mesh(sheet_torus, 20, 10, (Uv){1, 1}, BARE);
    build_lit_rooms(&scene, 1, torus);
    scene.sky.sun_direction = vec3_unit((Vec3){-2, -1, 1});
    for (int i = 0; i < 2; i++) {
        array_for_each (actor, &scene.actors)
            actor->light.intensity = i * 1e-9;
        renderer_draw(renderer, &scene, (Camera){{-150, -150, 170}, -15, 45}, i ? &image : &other);
    }
    // Lamps give each pixel a unit normal, where the sun alone interpolates its light.
    int close = 0;
    for (int i = 0; i < 3 * PIXEL_COUNT; i++) {
        assert_near(image.rgb[i], other.rgb[i], 24);
        close += abs(image.rgb[i] - other.rgb[i]) <= 2;
    }
    assert_in_range(close, 3 * PIXEL_COUNT * 95 / 100, 3 * PIXEL_COUNT);
    assert_in_range(count_green(100, 255), PIXEL_COUNT / 20, PIXEL_COUNT * 3 / 4);
    mesh_destroy(torus);
}

TEST(a_spot_light_lights_only_its_cone)
{
    add_wall();
    add_lamp(&scene, (Vec3){0, 0, 0}, WHITE, (Light){1, 1e5, 40});
    draw(AT_ORIGIN);
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
        double cosine = ray_through(AT_ORIGIN, pixel).x;
        if (cosine < sin_cos_deg(20).cos)
            assert_int_equal(image.rgb[3 * pixel], 0);
        else if (cosine > sin_cos_deg(14).cos)
            assert_in_range(image.rgb[3 * pixel], 253, 255);
    }
}

static bool shines_through(const Mesh *mesh, double size_cm, Color emissive)
{
    scene.actors.count = 0;
    add_wall();
    add(mesh, (Vec3){-200, 0, 0}, (Vec3){size_cm, size_cm, size_cm})->material.emissive = emissive;
    add_lamp(&scene, (Vec3){-200, 0, 0}, WHITE, (Light){1, 2000});
    draw(AT_ORIGIN);
    assert_true(count_green(0, 0) == PIXEL_COUNT || count_green(100, 255) == PIXEL_COUNT);
    return green_at(0, 0) > 0;
}

TEST(a_lamp_shines_through_its_shade_but_not_out_of_a_room_or_a_wall)
{
    Mesh *cube = hollow_cube();
    const Mesh *shapes[] = {&MESH_BOX, round_mesh_sphere(), cube};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        assert_true(shines_through(shapes[i], 40, (Color){0}));
        assert_false(shines_through(shapes[i], 300, (Color){0}));
        assert_true(shines_through(shapes[i], 300, WHITE) == (shapes[i] != cube));
    }
    mesh_destroy(cube);
}

TEST(a_lamp_shines_through_an_emissive_bulb_that_is_part_of_a_large_mesh)
{
    Vec3 vertices[] = {{10, -20, -20}, {10, 20, -20}, {10, 0, 30}, {-900, 0, 0}};
    const Triangle triangles[] = {{{0, 1, 2}}, {{3, 3, 3}}};
    for (int glows = 0; glows <= 1; glows++) {
        MeshMaterial material = {WHITE, .emissive = {(uint8_t)(200 * glows)}};
        Mesh *mesh = mesh_create_from_parts(
            glows ? "bulb" : "plate",
            &(MeshParts){vertices, triangles, (Surface[2]){{.material = 0}}, &material, 4, 2, 1});
        scene.actors.count = 0;
        add_wall();
        add(mesh, (Vec3){-200, 0, 0}, (Vec3){1, 1, 1});
        add_lamp(&scene, (Vec3){-200, 0, 0}, WHITE, (Light){1, 2000});
        draw(AT_ORIGIN);
        assert_int_equal(count_green(100, 255), glows * PIXEL_COUNT);
        mesh_destroy(mesh);
    }
}

TEST(only_the_nearest_lamps_are_drawn)
{
    add_wall();
    for (int i = 1000; i >= 0; i--)
        add_lamp(&scene, (Vec3){-i, 0, 0}, i < LAMPS_MAX ? (Color){0, 255, 0} : (Color){255, 0, 0},
                 (Light){0.5 / LAMPS_MAX, 1e5});
    draw(AT_ORIGIN);
    assert_near(green_at(WIDTH / 2, HEIGHT / 2), 127.5, 1);
    assert_int_equal(image.rgb[0], 0);
}

TEST(lamps_with_too_many_casters_are_left_out_and_do_not_leak)
{
    add_wall();
    for (int i = 0; i < 3; i++)
        add_lamp(&scene, (Vec3){-200 - i, 0, 0},
                 (Color){i == 0 ? 255 : 0, i == 1 ? 255 : 0, i == 2 ? 255 : 0}, (Light){1, 1e5});
    // Behind the wall, so that they shadow no tile.
    for (int i = 0; i < LAMP_CASTERS_MAX / 2 - 1; i++)
        add(&MESH_BOX, (Vec3){300, 0, 0}, (Vec3){1, 1, 1});
    draw(AT_ORIGIN);
    assert_true(image.rgb[0] > 200 && image.rgb[1] > 200 && image.rgb[2] == 0);

    // Hair-thin, and slanted so that their bounds are before every tile.
    scene.actors.count = 4;
    for (int i = 0; i < TILE_LAMP_CASTERS_MAX * 2 / 3; i++)
        turn_actor(add(&MESH_BOX, (Vec3){-100, 0, 0}, (Vec3){1e-3, 1e-3, 1000}), (Vec3){41, 0, 5});
    draw(AT_ORIGIN);
    assert_true(image.rgb[0] > 200 && image.rgb[1] == 0 && image.rgb[2] == 0);
}

static Vec3 sheet_upright(double u, double v)
{
    return (Vec3){0, u - 0.5, 0.5 - v};
}

TEST(light_passes_through_the_holes_of_a_cut_out)
{
    Texture *disc = texture_disc(64, WHITE);
    const MeshMaterial material = {WHITE, disc, .alpha_cutoff = 128};
    Mesh *leaf = sheet_mesh(sheet_upright, 2, 2, (Uv){1, 1}, (MeshMaterial[]){material, material});
    add_wall();
    add(leaf, (Vec3){-100, 0, 0}, (Vec3){1, 200, 200});
    // Seen from the wall's distance, it covers what its shadow in the sun does.
    Camera behind = {{-300, 0, 0}, 0, 0};
    scene.sky.sun_direction = (Vec3){-1, 0, 0};
    draw(behind);
    int covered = 0;
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
        covered += image.depth[pixel] < image.depth[0];
    assert_in_range(covered, 48 * 48 / 4, 48 * 48 * 5 / 6);
    draw(AT_ORIGIN);
    assert_near(count_green(0, 0), covered, covered / 10.0);

    // A lamp at twice the distance doubles the shadow of a leaf of half the size.
    scene.sky.sun_direction = (Vec3){0, 0, 0};
    scene.actors.count = 1;
    add(leaf, (Vec3){-100, 0, 0}, (Vec3){1, 100, 100});
    add_lamp(&scene, (Vec3){-400, 0, 0}, WHITE, (Light){1, 1e4});
    draw(AT_ORIGIN);
    assert_near(count_green(0, 0), covered, covered / 10.0);
    mesh_destroy(leaf);
    texture_destroy(disc);
}

TEST(a_figure_casts_the_shadow_of_its_pose)
{
    add_wall();
    add(pawn_mesh(), (Vec3){-100, 0, 0}, FIGURE_SIZE_CM);
    scene.sky.sun_direction = (Vec3){-1, 0, 0};
    draw(AT_ORIGIN);
    // Light falls between its legs, where the capsule that it stands for has none.
    assert_int_equal(green_at(WIDTH / 2, HEIGHT / 2 - 8), 0);
    assert_true(green_at(WIDTH / 2, HEIGHT / 2 + 15) + green_at(WIDTH / 2 - 1, HEIGHT / 2 + 15) >
                0);
    assert_in_range(count_green(0, 0), 200, 600);
}

TEST(emission_shows_in_the_dark_and_keeps_its_hue_in_the_light)
{
    Material *material = &add_wall()->material;
    material->color = material->emissive = (Color){250, 120, 0};
    for (int is_lit = 0; is_lit <= 1; is_lit++) {
        scene.sky.ambient = is_lit;
        draw(AT_ORIGIN);
        assert_int_equal(count_green(120, 120), PIXEL_COUNT);
    }
    // With a texture, it looks as it would in full light.
    material->texture = texture_built_in("bricks");
    renderer_draw(renderer, &scene, AT_ORIGIN, &other);
    scene.sky.ambient = 0;
    draw(AT_ORIGIN);
    assert_memory_equal(image.rgb, other.rgb, 3 * PIXEL_COUNT);
    assert_true(count_green(0, 100) > 100 && count_green(100, 120) > 100);
}

TEST(a_material_emits_its_own_texture)
{
    const MeshMaterial painted = {{90, 200, 30}, texture_built_in("tech")};
    const MeshMaterial glowing = {WHITE, texture_built_in("sand"), painted.color, painted.texture};
    for (int i = 0; i < 2; i++) {
        MeshMaterial material = i ? glowing : painted;
        Mesh *mesh =
            sheet_mesh(sheet_upright, 2, 2, (Uv){3, 3}, (MeshMaterial[]){material, material});
        scene.actors.count = 0;
        add(mesh, (Vec3){100, 0, 0}, (Vec3){1, 300, 300});
        scene.sky.ambient = !i;
        renderer_draw(renderer, &scene, AT_ORIGIN, i ? &image : &other);
        mesh_destroy(mesh);
    }
    assert_memory_equal(image.rgb, other.rgb, 3 * PIXEL_COUNT);
    assert_true(count_green(50, 200) > PIXEL_COUNT / 2);
}

TEST(vertex_colours_are_interpolated_in_perspective)
{
    const Vec3 vertices[] = {{100, -400, -400}, {500, 2000, -400}, {100, -400, 2000}};
    const CornerColors colors = {{{255, 0, 0}, {0, 255, 0}, {0, 0, 255}}};
    Mesh *mesh = mesh_create_from_parts("colours", &(MeshParts){vertices, &(Triangle){{0, 1, 2}},
                                                                &(Surface){.material = 0}, BARE, 3,
                                                                1, 1, &colors});
    add(mesh, (Vec3){0, 0, 0}, (Vec3){1, 1, 1});
    scene.sky.ambient = 1;
    scene.sky.sun_direction = (Vec3){0, 0, 0};
    draw(AT_ORIGIN);
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++) {
        Vec3 point = scene_raycast(&scene, (Ray){{0, 0, 0}, ray_through(AT_ORIGIN, pixel), 1e4},
                                   ACTOR_VISIBLE)
                         .point_cm;
        assert_near(image.rgb[3 * pixel + 1], 255 * (point.y + 400) / 2400, 1);
        assert_near(image.rgb[3 * pixel + 2], 255 * (point.z + 400) / 2400, 1);
    }
    mesh_destroy(mesh);
}

TEST(fog_goes_by_the_distance_from_the_eye_and_hides_the_horizon)
{
    add_wall();
    scene.sky.fog = (Fog){{10, 200, 30}, 210, 280};
    draw(AT_ORIGIN);
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
        assert_near(image.rgb[3 * pixel + 1],
                    200 * clamp((200 / ray_through(AT_ORIGIN, pixel).x - 210) / 70, 0, 1), 1.5);
    // Dense fog leaves no sky, so what it hides has no outline.
    draw((Camera){{-400, 1000, 0}, 20, 0});
    for (int pixel = 0; pixel < PIXEL_COUNT; pixel++)
        assert_memory_equal(&image.rgb[3 * pixel], &scene.sky.fog.color, 3);
}

static void change_at_random(Random *random, const Mesh *mesh)
{
    Actor *actor = &scene.actors.items[random_next(random) % scene.actors.count];
    while (!actor_is_light(actor) && actor->mesh != mesh && random_chance(random, 0.95))
        actor = &scene.actors.items[random_next(random) % scene.actors.count];
    Pose pose = actor->pose;
    switch (random_next(random) % 8) {
    case 0:
        pose.location_cm = vec3_add(pose.location_cm, random_vec3(random, -40, 40));
        actor_set_pose(actor, pose);
        break;
    case 1:
        pose_at_random(actor, random);
        break;
    case 2:
        actor->light.intensity = !actor->light.intensity;
        break;
    case 3:
        actor->light.radius_cm *= random_between(random, 0.3, 2);
        break;
    case 4:
        actor->material.texture = actor->material.texture ? NULL : texture_built_in("sand");
        actor->material.emissive.r = random_chance(random, 0.5);
        break;
    case 5:
        scene_set_flags(&scene, actor->id, ACTOR_DESTROYED);
        add(mesh, pose.location_cm, (Vec3){150, 150, 150});
        break;
    case 6:
        scene.sky.sun_direction = vec3_unit(random_vec3(random, -0.5, 1));
        break;
    default:
        actor->animation = (Animation){{TEST_CLIP_BEND, 0, 1, true}};
        scene.clock_frames += 7;
    }
}

TEST(a_renderer_that_kept_its_shadow_maps_draws_what_a_new_one_on_any_path_does)
{
    Random random = random_seeded(4, 0);
    Texture *disc = texture_disc(45, WHITE);
    Mesh *torus = glowing_torus(disc);
    rig_as_chain(torus);
    build_lit_rooms(&scene, 2, torus);
    for (int i = 0; i < 4; i++)
        add(torus, vec3_add(random_vec3(&random, -90, 90), (Vec3){200 * i, 200, 120}),
            (Vec3){150, 150, 150});
    for (unsigned i = 0; i < 100; i++) {
        change_at_random(&random, torus);
        Camera camera = {{100 + 150 * (i % 3), -150, 170}, -15, 45 + 30 * (i % 3)};
        Renderer *fresh = renderer_create(i % (render_best_path() + 1));
        renderer_draw(fresh, &scene, camera, &other);
        renderer_destroy(fresh);
        draw(camera);
        assert_memory_equal(image.rgb, other.rgb, 3 * PIXEL_COUNT);
    }
    mesh_destroy(torus);
    texture_destroy(disc);
}

TEST(the_shadow_maps_that_are_kept_are_counted_and_stay_within_the_limit)
{
    const size_t limit = 1 << 20;
    Mesh *cube = hollow_cube();
    add_room(cube);
    Actor *lamp = add_lamp(&scene, (Vec3){0, 0, 0}, WHITE, (Light){1, 2000});
    renderer_set_cache_limit(renderer, 0);
    draw(AT_ORIGIN);
    size_t scratch = renderer_bytes(renderer), most = 0;
    renderer_set_cache_limit(renderer, limit);
    for (int i = 0; i < 30; i++) {
        actor_set_pose(lamp, pose_at((Vec3){i, 0, 0}));
        draw(AT_ORIGIN);
        most = MAX(most, renderer_bytes(renderer) - scratch);
    }
    assert_in_range(most, limit / 2, limit + 4096);
    mesh_destroy(cube);
}

#define LIGHT_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LIGHT_TEST(shadows_fall_on_every_surface_where_a_ray_to_the_light_is_blocked),
        LIGHT_TEST(no_light_leaks_into_a_sealed_room),
        LIGHT_TEST(a_room_casts_no_shadow_of_the_lamp_in_it),
        LIGHT_TEST(a_lamp_fades_with_distance_and_angle_and_adds_what_the_ambient_light_lacks),
        LIGHT_TEST(the_sun_and_its_shadows_look_the_same_in_a_scene_with_lamps),
        LIGHT_TEST(a_spot_light_lights_only_its_cone),
        LIGHT_TEST(a_lamp_shines_through_its_shade_but_not_out_of_a_room_or_a_wall),
        LIGHT_TEST(a_lamp_shines_through_an_emissive_bulb_that_is_part_of_a_large_mesh),
        LIGHT_TEST(only_the_nearest_lamps_are_drawn),
        LIGHT_TEST(lamps_with_too_many_casters_are_left_out_and_do_not_leak),
        LIGHT_TEST(light_passes_through_the_holes_of_a_cut_out),
        LIGHT_TEST(a_figure_casts_the_shadow_of_its_pose),
        LIGHT_TEST(emission_shows_in_the_dark_and_keeps_its_hue_in_the_light),
        LIGHT_TEST(a_material_emits_its_own_texture),
        LIGHT_TEST(vertex_colours_are_interpolated_in_perspective),
        LIGHT_TEST(fog_goes_by_the_distance_from_the_eye_and_hides_the_horizon),
        LIGHT_TEST(a_renderer_that_kept_its_shadow_maps_draws_what_a_new_one_on_any_path_does),
        LIGHT_TEST(the_shadow_maps_that_are_kept_are_counted_and_stay_within_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
