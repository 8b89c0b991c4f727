// Where textures land, how they are filtered and lit, and which sides of a mesh are seen.
#include "common/render/renderer.h"
#include "common/scene/raycast.h"
#include "server/golden/test_scenes.h"
#include "server/golden/textured_test_scenes.h"
#include "tests/unit/support/check.h"

#define WIDTH 160
#define HEIGHT 90

static const Color WHITE = {255, 255, 255};
static const Color QUARTERS[] = {{255, 0, 0}, {0, 255, 0}, {0, 0, 255}, {255, 255, 0}};
static const Camera AT_ORIGIN = {{0, 0, 0}, 0, 0};

static Renderer *renderer;
static Scene scene;
static Image image;
static Texture *quarters, *slopes;

static Texture *make_texture(int width, int height, Color (*color_of)(int x, int y))
{
    Color *pixels = memory_new((size_t)width * height, sizeof *pixels);
    for (int i = 0; i < width * height; i++)
        pixels[i] = color_of(i % width, i / width);
    Texture *texture = texture_create("test", width, height, (const uint8_t *)pixels);
    free(pixels);
    return texture;
}

// Red and green above, blue and yellow below.
static Color quarter_color(int x, int y)
{
    return QUARTERS[x / 15 + y / 5 * 2];
}

// Red tells U and green tells V, at any level.
static Color slope_color(int x, int y)
{
    return (Color){(uint8_t)x, (uint8_t)y, 0};
}

// With no sun, so that a pixel has the colour of its texel.
static int set_up(void **state)
{
    (void)state;
    renderer = renderer_create(render_best_path());
    scene_init(&scene);
    scene.sky.sun_direction = (Vec3){0, 0, 0};
    scene.sky.ambient = 1;
    image = image_create(WIDTH, HEIGHT);
    quarters = make_texture(30, 10, quarter_color);
    slopes = make_texture(256, 256, slope_color);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    renderer_destroy(renderer);
    scene_free(&scene);
    image_free(&image);
    texture_destroy(quarters);
    texture_destroy(slopes);
    return 0;
}

static Actor *add(const Mesh *mesh, Vec3 centre_cm, Vec3 size_cm, Material material)
{
    return scene_add(&scene, "thing", mesh, centre_cm, size_cm, material, ACTOR_SOLID);
}

static void draw(Camera camera)
{
    renderer_draw(renderer, &scene, camera, &image);
}

static Color color_at(int x, int y)
{
    const uint8_t *rgb = &image.rgb[3 * (y * WIDTH + x)];
    return (Color){rgb[0], rgb[1], rgb[2]};
}

#define assert_color_at(x, y, color) assert_int_equal(color_pack(color_at(x, y)), color_pack(color))

static RayHit cast_through(Camera camera, int x, int y)
{
    Basis axes = basis_from_view(camera.pitch_deg, camera.yaw_deg);
    Vec3 ray = {WIDTH / 2.0, x + 0.5 - WIDTH / 2.0, HEIGHT / 2.0 - y - 0.5};
    return scene_raycast(&scene,
                         (Ray){camera.position_cm, vec3_unit(basis_to_world(&axes, ray)), 1e9},
                         ACTOR_VISIBLE);
}

static Vec3 point_in_mesh(const Actor *actor, Vec3 point_cm)
{
    return vec3_div(basis_to_local(&actor->axes, vec3_sub(point_cm, actor->pose.location_cm)),
                    actor->stretch);
}

static Vec3 sheet_flat(double u, double v)
{
    return (Vec3){u - 0.5, v - 0.5, 0};
}

static Vec3 sheet_wall(double u, double v)
{
    return (Vec3){0, u - 0.5, 0.5 - v};
}

TEST(a_poster_is_upright_and_reads_from_the_left_on_every_side)
{
    add(&MESH_BOX, (Vec3){0, 0, 0}, (Vec3){200, 200, 200}, (Material){WHITE, .texture = quarters});
    static const Camera CAMERAS[] = {{{-300, 0, 0}, 0, 0},  {{0, -300, 0}, 0, 90},
                                     {{300, 0, 0}, 0, 180}, {{0, 300, 0}, 0, 270},
                                     {{0, 0, 300}, -90, 0}, {{0, 0, -300}, 90, 0}};
    for (size_t i = 0; i < COUNT_OF(CAMERAS); i++) {
        draw(CAMERAS[i]);
        // Its very corners, which take nothing from the opposite edges.
        for (int corner = 0; corner < 4; corner++)
            assert_color_at(corner % 2 ? 119 : 40, corner / 2 ? 84 : 5, QUARTERS[corner]);
    }
}

TEST(a_negative_scale_mirrors_the_texture)
{
    Actor *box = add(&MESH_BOX, (Vec3){300, 0, 0}, (Vec3){200, 200, 200},
                     (Material){WHITE, .texture = quarters});
    actor_set_pose(box, (Pose){{300, 0, 0}, QUAT_IDENTITY, {1, -1, 1}});
    draw(AT_ORIGIN);
    assert_color_at(60, 25, QUARTERS[1]);
    assert_color_at(100, 65, QUARTERS[2]);
}

TEST(copies_keep_their_size_and_shape_from_the_bottom_left_corner_of_a_vast_wall)
{
    Material material = {WHITE, .texture = quarters, .texture_cm = 60};
    Actor *wall = add(&MESH_BOX, (Vec3){0, 0, 0}, (Vec3){20, 6e5, 100}, material);
    actor_set_pose(wall, (Pose){{90, -3e6 + 40, 105}, QUAT_IDENTITY, {1, 20, 3}});
    draw(AT_ORIGIN);
    // A pixel is a centimetre, and a copy is 60 by 20.
    for (int y = 5; y < HEIGHT; y += 10)
        for (int x = 15; x < WIDTH; x += 30)
            assert_color_at(x, y, QUARTERS[x / 30 % 2 + (y / 10 + 1) % 2 * 2]);
}

TEST(a_texture_is_not_stretched_on_the_slope_of_a_ramp)
{
    // The slope is 500 long, and so holds five copies.
    add(&MESH_RAMP, (Vec3){0, 0, 0}, (Vec3){400, 300, 300},
        (Material){WHITE, .texture = quarters, .texture_cm = 300});
    draw((Camera){{-300, 0, 400}, -atan2_deg(4, 3), 0});
    for (int band = 0; band < 10; band++)
        assert_color_at(70, 9 + 8 * band, QUARTERS[band % 2 * 2]);
}

// The mesh's X and Y tell the U and V of its first actor. Returns how many pixels were checked.
static int check_coordinates(Camera camera)
{
    draw(camera);
    int count = 0;
    for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel += 3) {
        int x = pixel % WIDTH, y = pixel / WIDTH;
        RayHit hit = cast_through(camera, x, y);
        Vec3 point = point_in_mesh(scene.actors.items, hit.point_cm);
        Vec3 ray = vec3_unit(vec3_sub(hit.point_cm, camera.position_cm));
        // At the texture's edges, and at a glancing angle, the filter takes in far-off texels.
        if (hit.actor == ACTOR_NONE || greater(fabs(point.x), fabs(point.y)) > 0.4 ||
            vec3_dot(ray, hit.normal) > -0.3)
            continue;
        assert_near(color_at(x, y).r, 256 * (point.x + 0.5) - 0.5, 3);
        assert_near(color_at(x, y).g, 256 * (point.y + 0.5) - 0.5, 3);
        count++;
    }
    return count;
}

TEST(uvs_agree_with_rays_on_large_and_tiny_triangles_from_either_side)
{
    Random random = random_seeded(1, 0);
    const MeshMaterial materials[] = {{WHITE, slopes}, {WHITE, slopes}};
    Mesh *meshes[] = {sheet_mesh(sheet_flat, 1, 1, (Uv){1, 1}, materials),
                      sheet_mesh(sheet_hills, 70, 60, (Uv){1, 1}, materials)};
    int counts[2] = {0};
    for (int i = 0; i < 24; i++) {
        scene.actors.count = 0;
        Camera camera = {random_vec3(&random, -1e6, 1e6), -20, 0};
        pose_at_random(add(meshes[i % 2], vec3_add(camera.position_cm, (Vec3){300, 0, -250}),
                           (Vec3){900, 900, 30}, (Material){WHITE}),
                       &random);
        counts[i % 2] += check_coordinates(camera);
    }
    assert_true(counts[0] > 10000 && counts[1] > 10000);
    mesh_destroy(meshes[0]);
    mesh_destroy(meshes[1]);
}

TEST(an_actor_tints_the_materials_of_its_mesh_or_replaces_them_with_its_texture)
{
    const MeshMaterial materials[] = {{{255, 100, 255}, quarters}, {{10, 200, 30}, NULL}};
    Mesh *mesh = sheet_mesh(sheet_wall, 2, 1, (Uv){2, 1}, materials);
    Actor *wall = add(mesh, (Vec3){200, 0, 0}, (Vec3){200, 200, 200}, (Material){{127, 255, 255}});
    draw(AT_ORIGIN);
    assert_color_at(50, 25, ((Color){127, 0, 0}));
    assert_color_at(70, 65, ((Color){127, 100, 0}));
    assert_color_at(90, 25, ((Color){5, 200, 30}));

    wall->material = (Material){WHITE, .texture = quarters, .texture_cm = 7};
    draw(AT_ORIGIN);
    assert_color_at(70, 65, QUARTERS[3]);
    assert_color_at(90, 25, QUARTERS[0]);
    mesh_destroy(mesh);
}

static Color stripe_color(int x, int y)
{
    (void)y;
    return x / 4 % 2 ? WHITE : (Color){0, 0, 0};
}

static int contrast_of_row(int y)
{
    int darkest = 255, lightest = 0;
    for (int x = 0; x < WIDTH; x++) {
        darkest = MIN(darkest, color_at(x, y).g);
        lightest = MAX(lightest, color_at(x, y).g);
    }
    return lightest - darkest;
}

TEST(stripes_are_sharp_while_pixels_can_show_them_and_then_turn_grey)
{
    Texture *stripes = make_texture(TEXTURE_SIDE_MAX, 8, stripe_color);
    const MeshMaterial materials[] = {{WHITE, stripes}, {WHITE, stripes}};
    Mesh *dense = sheet_mesh(sheet_wall, 60, 60, (Uv){1, 1}, materials);
    static const double PIXEL_TEXELS[] = {0.3, 1.1, 2.7, 5.5, 5.8, 13, 700};
    for (size_t i = 0; i < 2 * COUNT_OF(PIXEL_TEXELS); i++) {
        double texels = PIXEL_TEXELS[i / 2], width_cm = TEXTURE_SIDE_MAX / texels;
        scene.actors.count = 0;
        // A pixel is a centimetre.
        if (i % 2 && width_cm > WIDTH)
            add(dense, (Vec3){80, 0, 0}, (Vec3){1, width_cm, 100}, (Material){WHITE});
        else
            add(&MESH_BOX, (Vec3){90, 0, 0}, (Vec3){20, 999, 999},
                (Material){WHITE, 0, stripes, width_cm});
        draw(AT_ORIGIN);
        if (texels < 4 * sqrt(2))
            assert_in_range(contrast_of_row(40), 200, 255);
        else
            require(contrast_of_row(40) == 0 && color_at(0, 40).g == 128, "%g texels shimmer",
                    texels);
    }
    scene.actors.count = 0;
    add(&MESH_BOX, (Vec3){0, 0, -110}, (Vec3){1e6, 1e6, 20},
        (Material){WHITE, 0, stripes, 4 * TEXTURE_SIDE_MAX});
    draw((Camera){{0, 0, 0}, 0, 20});
    assert_in_range(contrast_of_row(HEIGHT - 1), 200, 255);
    for (int y = HEIGHT / 2; y < HEIGHT / 2 + 8; y++)
        assert_int_equal(contrast_of_row(y), 0);
    mesh_destroy(dense);
    texture_destroy(stripes);
}

TEST(the_last_level_of_a_texture_of_any_size_is_its_average)
{
    static const int SIZES[][2] = {{1, 1}, {3, 1}, {1, 255}, {7, 5}, {101, 256}};
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        Texture *texture = make_texture(SIZES[i][0], SIZES[i][1], slope_color);
        Color last = color_unpack(texture->texels[texture->level_starts[texture->level_count - 1]]);
        assert_near(last.r, (SIZES[i][0] - 1) / 2.0, 1);
        assert_near(last.g, (SIZES[i][1] - 1) / 2.0, 1);
        texture_destroy(texture);
    }
}

TEST(one_copy_blends_into_the_next_as_its_own_texels_do)
{
    // Magnified, so that the middle of the image is where four copies meet, and then four quarters.
    add(&MESH_BOX, (Vec3){90, 0, 0}, (Vec3){20, 1200, 400}, (Material){WHITE, 0, quarters, 600});
    draw(AT_ORIGIN);
    Color *seam = memory_copy(image.rgb, WIDTH * HEIGHT * 3);
    draw((Camera){{0, 300, 100}, 0, 0});
    assert_in_range(color_at(WIDTH / 2, HEIGHT / 2).b, 55, 75);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            Color opposite = seam[(HEIGHT - 1 - y) * WIDTH + WIDTH - 1 - x];
            assert_near(color_at(x, y).r, opposite.r, 3);
            assert_near(color_at(x, y).b, opposite.b, 3);
        }
    }
    free(seam);
}

TEST(no_pixel_slips_between_the_triangles_of_a_dense_mesh)
{
    Random random = random_seeded(2, 0);
    const MeshMaterial materials[] = {{WHITE, NULL}, {WHITE, NULL}};
    Mesh *mesh = sheet_mesh(sheet_wall, 96, 96, (Uv){1, 1}, materials);
    for (int i = 0; i < 120; i++) {
        // The first put vertices and edges on pixel centres, or within rounding of them.
        scene.actors.count = 0;
        double cell_px = 2 + i % 9,
               shift_cm = 0.5 + (i < 40 ? 0 : random_between(&random, -1e-6, 1e-6));
        Actor *wall = add(mesh, (Vec3){80, shift_cm, 0.5}, (Vec3){1, 96 * cell_px, 96 * cell_px},
                          (Material){WHITE});
        turn_actor(wall, (Vec3){i < 80 ? 45 * (i % 8) : random_between(&random, 0, 360), 0,
                                180 * (i % 2)});
        draw(AT_ORIGIN);
        for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
            require(image.depth[pixel] == 2621, "view %d: pixel %d has depth %d", i, pixel,
                    image.depth[pixel]);
    }
    mesh_destroy(mesh);
}

// The green of a white, flat face.
static double light_for(double facing)
{
    double shade = scene.sky.ambient * (1 + 0.2 * lesser(facing, 0));
    return 255 * (shade + (1 - shade) * greater(facing, 0));
}

TEST(smooth_light_follows_the_true_surface_however_it_is_stretched_or_wound)
{
    Random random = random_seeded(3, 0);
    const MeshMaterial materials[] = {{WHITE, NULL}, {WHITE, NULL}};
    Mesh *torus = sheet_mesh(sheet_torus, 48, 32, (Uv){1, 1}, materials);
    // Every other triangle is wound the wrong way.
    Triangle *triangles = memory_copy(torus->triangles, torus->triangle_count * sizeof *triangles);
    Surface *surfaces = memory_copy(torus->surfaces, torus->triangle_count * sizeof *surfaces);
    for (uint32_t i = 0; i < torus->triangle_count; i += 2) {
        triangles[i].corners[1] = torus->triangles[i].corners[2];
        triangles[i].corners[2] = torus->triangles[i].corners[1];
        surfaces[i].normals[1] = torus->surfaces[i].normals[2];
        surfaces[i].normals[2] = torus->surfaces[i].normals[1];
    }
    MeshParts parts = {torus->vertices,      triangles, surfaces, NULL, torus->vertex_count,
                       torus->triangle_count};
    Mesh *muddled = mesh_create_from_parts("muddled", &parts);

    scene.sky.ambient = 0.3;
    scene.sky.sun_direction = vec3_unit((Vec3){-1, 2, 1});
    int count = 0;
    for (int i = 0; i < 8; i++) {
        scene.actors.count = 0;
        Actor *actor =
            add(muddled, (Vec3){i % 2 ? 300 : 600, 0, 0}, (Vec3){300, 300, 300}, (Material){WHITE});
        actor->flags &= ~(uint32_t)ACTOR_CASTS_SHADOW;
        pose_at_random(actor, &random);
        draw(AT_ORIGIN);
        for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
            if (image.depth[pixel] == 0)
                continue;
            Vec3 point = point_in_mesh(
                actor, cast_through(AT_ORIGIN, pixel % WIDTH, pixel / WIDTH).point_cm);
            Vec3 outward = vec3_along(point, vec3_unit(vec3_flat(point)), -0.35);
            Vec3 normal =
                vec3_unit(basis_to_world(&actor->axes, vec3_div(outward, actor->stretch)));
            assert_near(image.rgb[3 * pixel + 1],
                        light_for(vec3_dot(normal, scene.sky.sun_direction)), 6);
            count++;
        }
    }
    assert_true(count > 4000);
    mesh_destroy(muddled);
    mesh_destroy(torus);
    free(triangles);
    free(surfaces);
}

TEST(no_triangle_of_a_steep_mesh_that_is_pressed_flat_is_lit_from_below)
{
    scene.sky.ambient = 0.3;
    scene.sky.sun_direction = (Vec3){0, 0, 1};
    const MeshMaterial materials[] = {{WHITE, NULL}, {WHITE, NULL}};
    Mesh *hills = sheet_mesh(sheet_hills, 40, 40, (Uv){1, 1}, materials);
    add(hills, (Vec3){0, 0, -500}, (Vec3){1200, 1200, 30}, (Material){WHITE});
    draw((Camera){{0, 0, 0}, -90, 0});
    for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
        assert_in_range(image.rgb[3 * pixel + 1], 220, 255);
    mesh_destroy(hills);
}

TEST(an_open_mesh_casts_a_shadow_on_a_textured_floor_whichever_way_it_faces)
{
    scene.sky.ambient = 0.5;
    scene.sky.sun_direction = (Vec3){0, 0, 1};
    const MeshMaterial materials[] = {{WHITE, NULL}, {WHITE, NULL}};
    add(&MESH_BOX, (Vec3){0, 0, -90}, (Vec3){200, 200, 20}, (Material){WHITE, .texture = quarters})
        ->flags |= ACTOR_RECEIVES_SHADOW;
    for (int i = 0; i < 4; i++) {
        Mesh *mesh = sheet_mesh(sheet_flat, i < 2 ? 1 : 20, i < 2 ? 1 : 20, (Uv){1, 1}, materials);
        scene.actors.count = 1;
        turn_actor(add(mesh, (Vec3){20, 40, 100}, (Vec3){20, 20, 1}, (Material){WHITE}),
                   (Vec3){180 * (i % 2), 0, 0});
        draw((Camera){{0, 0, 0}, -90, 0});
        // A texel of its shadow map is two pixels wide.
        for (int y = 10; y < 35; y++) {
            for (int x = 100; x < 140; x++) {
                double inside_px = 10 - greater(fabs(y - 24.5), fabs(x - 119.5));
                if (fabs(inside_px) > 2)
                    assert_color_at(x, y, ((Color){0, inside_px > 0 ? 102 : 255, 0}));
            }
        }
        mesh_destroy(mesh);
    }
}

// Between neighbouring columns or rows of level 0, of which the last repeats the first.
static int step_after(const Texture *texture, int line, bool is_row)
{
    int stride = texture->width + 1, sum = 0;
    for (int i = 0; i < texture->width; i++) {
        const PackedColor *texel = &texture->texels[is_row ? line * stride + i : i * stride + line];
        sum += abs(color_unpack(texel[0]).g - color_unpack(texel[is_row ? stride : 1]).g);
    }
    return sum;
}

TEST(built_in_textures_are_pale_and_the_natural_ones_have_no_seam)
{
    for (const char *const *name = TEXTURE_BUILT_IN_NAMES; *name; name++) {
        const Texture *texture = texture_built_in(*name);
        assert_string_equal(texture->name, *name);
        assert_ptr_equal(texture_built_in(*name), texture);
        Color average =
            color_unpack(texture->texels[texture->level_starts[texture->level_count - 1]]);
        assert_in_range(average.g, 140, 240);
        assert_near(average.r, average.b, 25);
    }
    assert_null(texture_built_in("marble"));

    static const char *const NATURAL[] = {"cobbles", "grass", "sand"};
    for (size_t i = 0; i < 2 * COUNT_OF(NATURAL); i++) {
        const Texture *texture = texture_built_in(NATURAL[i / 2]);
        int largest = 0;
        for (int line = 0; line < texture->width - 1; line++)
            largest = MAX(largest, step_after(texture, line, i % 2));
        assert_in_range(step_after(texture, texture->width - 1, i % 2), 1, largest);
    }
}

// The atlas holds only the texture itself, so a copy of it is filtered as a file's is. Where a
// channel is at its limit, the atlas blends first and limits after.
TEST(a_built_in_texture_looks_as_a_copy_of_it_does)
{
    Image expected = image_create(WIDTH, HEIGHT);
    Actor *box = add(&MESH_BOX, (Vec3){0, 0, 0}, (Vec3){4000, 300, 200}, (Material){WHITE});
    for (int i = 0; TEXTURE_BUILT_IN_NAMES[i]; i++) {
        const Texture *built_in = texture_built_in(TEXTURE_BUILT_IN_NAMES[i]);
        Texture copy = *built_in;
        Camera camera = {{-2100 + 7.0 * i, -200 - 3.0 * i, 130}, -15, 35, i % 3 * 25};
        box->material = (Material){{255, 240, 200}, 0, &copy, i % 4 * 60};
        renderer_draw(renderer, &scene, camera, &expected);
        box->material.texture = built_in;
        draw(camera);
        int total = 0, far_off = 0, count = 3 * WIDTH * HEIGHT;
        for (int byte = 0; byte < count; byte++) {
            int difference = abs(image.rgb[byte] - expected.rgb[byte]);
            total += difference;
            far_off += difference > 16;
        }
        require(total < count / 2 && far_off < count / 500,
                "%s differs by %d in all, and much in %d channels", built_in->name, total, far_off);
    }
    image_free(&expected);
}

// Recordings name them, so their texels can never change.
TEST(indoor_textures_keep_their_texels)
{
    Hasher texels = {0};
    for (const char *const *name = TEXTURE_BUILT_IN_NAMES + TEXTURE_FIRST_INDOOR; *name; name++) {
        const Texture *texture = texture_built_in(*name);
        size_t bytes = (size_t)texture->level_starts[1] * sizeof(PackedColor);
        hasher_add(&texels, hash_bytes(texture->texels, bytes, 0));
    }
    assert_int_equal(hasher_finish(&texels), 0x9e72d77e4c98642f);
}

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_poster_is_upright_and_reads_from_the_left_on_every_side),
        SCENE_TEST(a_negative_scale_mirrors_the_texture),
        SCENE_TEST(copies_keep_their_size_and_shape_from_the_bottom_left_corner_of_a_vast_wall),
        SCENE_TEST(a_texture_is_not_stretched_on_the_slope_of_a_ramp),
        SCENE_TEST(uvs_agree_with_rays_on_large_and_tiny_triangles_from_either_side),
        SCENE_TEST(an_actor_tints_the_materials_of_its_mesh_or_replaces_them_with_its_texture),
        SCENE_TEST(stripes_are_sharp_while_pixels_can_show_them_and_then_turn_grey),
        SCENE_TEST(the_last_level_of_a_texture_of_any_size_is_its_average),
        SCENE_TEST(one_copy_blends_into_the_next_as_its_own_texels_do),
        SCENE_TEST(no_pixel_slips_between_the_triangles_of_a_dense_mesh),
        SCENE_TEST(smooth_light_follows_the_true_surface_however_it_is_stretched_or_wound),
        SCENE_TEST(no_triangle_of_a_steep_mesh_that_is_pressed_flat_is_lit_from_below),
        SCENE_TEST(an_open_mesh_casts_a_shadow_on_a_textured_floor_whichever_way_it_faces),
        SCENE_TEST(built_in_textures_are_pale_and_the_natural_ones_have_no_seam),
        SCENE_TEST(a_built_in_texture_looks_as_a_copy_of_it_does),
        SCENE_TEST(indoor_textures_keep_their_texels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
