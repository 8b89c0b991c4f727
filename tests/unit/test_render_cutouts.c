// Holes in materials, in colour, depth and segmentation, on every path.
#include "common/render/cutout.h"
#include "common/render/renderer.h"
#include "server/golden/textured_test_scenes.h"
#include "tests/unit/support/check.h"

#define SIDE 96
#define CARD_CM 100.0 // from the eye. There the card fills the view.

static const Color WHITE = {255, 255, 255}, LEAF = {20, 200, 40}, WALL = {200, 0, 0};

typedef struct Shot {
    Image image;
    uint16_t leaf_depth, leaf_segment, wall_segment;
} Shot;

static Vec3 sheet_card(double u, double v)
{
    return (Vec3){0, u - 0.5, 0.5 - v};
}

// A card in front of a wall, with no sun, so that a pixel has the colour of its texel.
static Shot draw_card(RenderPath path, MeshMaterial material, uint32_t cells, float copies,
                      const Texture *actor_texture)
{
    Mesh *card = sheet_mesh(sheet_card, cells, cells, (Uv){copies, copies},
                            (MeshMaterial[]){material, material});
    Scene scene;
    scene_init(&scene);
    scene.sky.sun_direction = (Vec3){0, 0, 0};
    scene.sky.ambient = 1;
    Shot shot = {image_create(SIDE, SIDE), (uint16_t)(CARD_CM * DEPTH_UNITS_PER_CM + 0.5)};
    image_add_sensors(&shot.image, SENSOR_BIT(SENSOR_SEGMENTATION));
    shot.leaf_segment = actor_segment(
        scene_add(&scene, "card", card, (Vec3){CARD_CM, 0, 0}, (Vec3){1, 2 * CARD_CM, 2 * CARD_CM},
                  (Material){WHITE, .texture = actor_texture}, ACTOR_VISIBLE)
            ->id);
    shot.wall_segment =
        actor_segment(scene_add(&scene, "wall", &MESH_BOX, (Vec3){2 * CARD_CM + 5, 0, 0},
                                (Vec3){10, 900, 900}, (Material){WALL}, ACTOR_VISIBLE)
                          ->id);
    Renderer *renderer = renderer_create(path);
    renderer_draw(renderer, &scene, (Camera){0}, &shot.image);
    renderer_destroy(renderer);
    scene_free(&scene);
    mesh_destroy(card);
    return shot;
}

// Requires each sensor to show the card, in its exact colour, or each to show the wall.
static bool shows_leaf(const Shot *shot, int pixel)
{
    const uint8_t *rgb = &shot->image.rgb[3 * pixel];
    uint16_t segment = shot->image.segments[pixel];
    bool is_leaf = segment == shot->leaf_segment;
    assert_int_equal(segment, is_leaf ? shot->leaf_segment : shot->wall_segment);
    assert_int_equal(color_pack((Color){rgb[0], rgb[1], rgb[2]}),
                     color_pack(is_leaf ? LEAF : WALL));
    assert_near(shot->image.depth[pixel], shot->leaf_depth * (is_leaf ? 1 : 2), 1);
    return is_leaf;
}

static double take_leaf_share(Shot shot)
{
    int count = 0;
    for (int pixel = 0; pixel < SIDE * SIDE; pixel++)
        count += shows_leaf(&shot, pixel);
    image_free(&shot.image);
    return (double)count / (SIDE * SIDE);
}

TEST(holes_show_what_is_behind_on_large_and_tiny_triangles_with_no_dark_edge)
{
    Texture *disc = texture_disc(50, LEAF);
    for (RenderPath path = RENDER_PATH_PORTABLE; path <= render_best_path(); path++) {
        for (uint32_t cells = 2; cells < 100; cells *= 7) {
            Shot shot =
                draw_card(path, (MeshMaterial){WHITE, disc, .alpha_cutoff = 128}, cells, 1, NULL);
            for (int pixel = 0; pixel < SIDE * SIDE; pixel++) {
                int x = pixel % SIDE, y = pixel / SIDE;
                double radius = hypot(x + 0.5 - SIDE / 2.0, y + 0.5 - SIDE / 2.0);
                bool is_leaf = shows_leaf(&shot, pixel);
                assert_true(is_leaf ? radius < SIDE / 2.0 + 1.5 : radius > SIDE / 2.0 - 1.5);
            }
            image_free(&shot.image);
        }
    }
    texture_destroy(disc);
}

// A quarter of it is opaque, so every small mipmap is below the cut-off.
TEST(thin_stripes_cover_as_much_from_afar)
{
    PackedColor texels[64] = {0};
    for (size_t i = 0; i < COUNT_OF(texels); i += 4)
        texels[i] = 0xff000000 | color_pack(LEAF);
    Texture *stripes = texture_create_rgba("stripes", 8, 8, (const uint8_t *)texels);
    MeshMaterial material = {WHITE, stripes, .alpha_cutoff = 128};
    static const float COPIES[] = {1, 37.3F, 411.7F};
    for (size_t i = 0; i < COUNT_OF(COPIES); i++)
        assert_near(take_leaf_share(draw_card(render_best_path(), material, 2, COPIES[i], NULL)),
                    0.25, 0.04);
    texture_destroy(stripes);
}

TEST(a_clamped_texture_is_drawn_once_and_an_opaque_material_has_no_holes)
{
    Texture *disc = texture_disc(50, LEAF);
    RenderPath path = render_best_path();
    MeshMaterial material = {WHITE, disc, .alpha_cutoff = 128};
    assert_near(take_leaf_share(draw_card(path, material, 2, 2, NULL)), M_PI / 4, 0.02);
    assert_near(take_leaf_share(draw_card(path, material, 2, 2, disc)), 1, 0);
    // The disc touches each edge along 10 texels, and those carry on to two sides of the card.
    material.clamps = true;
    assert_near(take_leaf_share(draw_card(path, material, 2, 2, NULL)), M_PI / 16 + 0.1, 0.02);
    material.alpha_cutoff = 0;
    assert_near(take_leaf_share(draw_card(path, material, 2, 2, NULL)), 1, 0);
    texture_destroy(disc);
}

TEST(a_point_of_a_triangle_is_a_hole_where_its_uv_is)
{
    Texture *disc = texture_disc(50, LEAF);
    Cutout cutout = {&(MeshMaterial){WHITE, disc, .alpha_cutoff = 128},
                     (Uv[]){{-3, 5}, {-2.5F, 5}, {-3, 6}}};
    assert_true(cutout_is_hole(&cutout, 0.1F, 0.1F));
    assert_false(cutout_is_hole(&cutout, 0.4F, 0.5F));
    assert_false(cutout_is_hole(&cutout, 0.9F, 0.05F));
    assert_true(cutout_is_hole(&cutout, 0.05F, 0.9F));
    assert_true(cutout_is_hole(&cutout, NAN, INFINITY));
    texture_destroy(disc);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holes_show_what_is_behind_on_large_and_tiny_triangles_with_no_dark_edge),
        cmocka_unit_test(thin_stripes_cover_as_much_from_afar),
        cmocka_unit_test(a_clamped_texture_is_drawn_once_and_an_opaque_material_has_no_holes),
        cmocka_unit_test(a_point_of_a_triangle_is_a_hole_where_its_uv_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
