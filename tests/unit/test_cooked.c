// From a Model to cooked bytes and on to a Mesh, with all that version 2 adds.
#include "common/asset/asset_cache.h"
#include "common/asset/cooked.h"
#include "common/asset/model.h"
#include "common/base/random.h"
#include "tests/unit/support/check.h"

static const Basis UPRIGHT = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
static const CornerColors RGB = {{{255, 0, 0}, {0, 255, 0}, {0, 0, 255}}};
static const ModelMaterial PLAIN = {{255, 255, 255}, COOKED_NONE, {1, 1}};

static Error error;

// Copies of one triangle, whose front and whose normals face (1, 1, 1).
static Model make_model(size_t triangle_count)
{
    Model model = {0};
    array_push(&model.vertices, (Vec3){1, 0, 0});
    array_push(&model.vertices, (Vec3){0, 1, 0});
    array_push(&model.vertices, (Vec3){0, 0, 1});
    Normal normal = {0.5F, 0.5F, 0.5F};
    for (size_t i = 0; i < triangle_count; i++) {
        array_push(&model.triangles, (Triangle){{0, 1, 2}});
        array_push(&model.surfaces,
                   (Surface){{{0, 1}, {1, 1}, {0, 0}}, {normal, normal, normal}, .has_uvs = true});
    }
    array_push(&model.materials, PLAIN);
    return model;
}

// Transparent black, but for an orange column in every `period`.
static ImportedImage make_fence(int32_t width, int32_t height, int32_t period)
{
    ImportedImage image = {width, height, .has_alpha = true};
    image.pixels = memory_new(imported_image_bytes(&image), 1);
    for (size_t i = 0; i < imported_image_area(&image); i += (size_t)period)
        memcpy(image.pixels + 4 * i, (uint8_t[]){200, 100, 0, 255}, 4);
    return image;
}

static Asset *decode(const Model *model)
{
    Bytes cooked = {0};
    model_cook(model, &cooked);
    Asset *asset = asset_create(bytes_span(&cooked), &error);
    array_free(&cooked);
    return asset;
}

static Model make_model_with_everything(void)
{
    Model model = make_model(2);
    uint32_t glow = model_add_image(&model, (ImportedImage){1, 1, memory_copy("abc", 3)});
    uint32_t fence = model_add_image(&model, make_fence(4, 2, 4));
    model.materials.items[0] =
        (ModelMaterial){{1, 2, 3}, fence, {1, 1}, {0, 0}, {4, 5, 6}, glow, 77, true};
    array_push(&model.colors, RGB);
    array_push(&model.colors, (CornerColors){0});
    array_push(&model.instances,
               (ModelInstance){0, 1, {{-2, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 0, 10}});
    return model;
}

TEST(materials_keep_their_emission_holes_and_clamping)
{
    Model model = make_model_with_everything();
    Asset *asset = decode(&model);
    const MeshMaterial *material = &asset->mesh->materials[0];
    assert_int_equal(color_pack(material->color), 0x030201);
    assert_int_equal(color_pack(material->emissive), 0x060504);
    assert_int_equal(material->emissive_texture->texels[0], 0x636261);
    assert_true(material->clamps && material->alpha_cutoff == 77);
    // Transparent texels, and the mipmaps, have the colour of what is seen.
    const Texture *fence = material->texture;
    assert_int_equal(fence->texels[0], 0xff0064c8);
    assert_int_equal(fence->texels[2], 0x000064c8);
    assert_int_equal(fence->texels[fence->level_starts[2]], 0x400064c8);
    // Recordings name their assets by this.
    assert_string_equal(asset->id,
                        "fb8bddc0eb8a7b84436294e74de85ccba8b2e3def7c6cc60fa8f0ec858276a1d");
    asset_release(asset);
    model_free(&model);
}

TEST(a_mirrored_and_stretched_instance_keeps_its_front_and_its_corners)
{
    Model model = make_model_with_everything();
    Asset *asset = decode(&model);
    const Mesh *mesh = asset->mesh;
    assert_int_equal(mesh->triangle_count, 2);
    assert_vec3_near(mesh->vertices[mesh->triangles[0].corners[0]], 1, 0, 0, 0);
    const uint32_t *corners = mesh->triangles[1].corners;
    assert_vec3_near(mesh->vertices[corners[0]], -2, 0, 10, 0);
    assert_vec3_near(mesh->vertices[corners[1]], 0, 0, 11, 0);
    assert_vec3_near(mesh->surfaces[1].normals[0], -1.0 / 3, 2.0 / 3, 2.0 / 3, 1e-7);
    assert_near(mesh->surfaces[1].uvs[1].v, 1, 0);
    assert_int_equal(color_pack(mesh->colors[1].corners[1]), 0xff0000);
    asset_release(asset);
    model_free(&model);
}

TEST(a_part_that_is_placed_1000_times_is_stored_once_and_charged_for_each)
{
    Model model = make_model(10);
    for (int i = 0; i < 10; i++)
        array_push(&model.colors, (CornerColors){{{(uint8_t)i}}});
    for (int i = 0; i < 1000; i++)
        array_push(&model.instances, (ModelInstance){i % 2 * 5, 5, UPRIGHT, {0, i * 7 % 1000, 0}});
    Asset *asset = decode(&model), *again = decode(&model);
    assert_ptr_equal(again->mesh, asset->mesh);
    assert_in_range(asset->bytes.count, 0, 1000 * sizeof(ModelInstance) + 1000);
    assert_in_range(asset_expanded_bytes(asset), 5000 * 70, 5000 * 100);
    const Mesh *mesh = asset->mesh;
    assert_int_equal(mesh->triangle_count, 5000);
    for (uint32_t i = 0; i < mesh->triangle_count; i++)
        assert_int_equal(mesh->colors[i].corners[0].r / 5,
                         (int)mesh->vertices[mesh->triangles[i].corners[0]].y % 2);
    asset_release(asset);
    asset_release(again);
    model_free(&model);
}

TEST(instances_beyond_a_limit_are_refused)
{
    Model model = make_model(1024);
    const ModelInstance bad[] = {{1024, 1, UPRIGHT},
                                 {1, UINT32_MAX, UPRIGHT},
                                 {0, 0, UPRIGHT},
                                 {0, 1, UPRIGHT, {0, NAN, 0}},
                                 {0, 1, {{2e7, 0, 0}}}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        array_push(&model.instances, bad[i]);
        assert_null(decode(&model));
        assert_contains(error.message, "is out of range");
        model.instances.count = 0;
    }
    for (int i = 0; i < 513; i++)
        array_push(&model.instances, (ModelInstance){0, 1024, UPRIGHT});
    assert_null(decode(&model));
    assert_false(model_cook_within_limits(&model, "a.glb", &(ImportNotes){0}, &(Bytes){0}, &error));
    assert_contains(error.message, "a.glb: has 525312 triangles");
    model_free(&model);
}

TEST(settings_that_change_no_pixel_leave_a_mesh_at_version_1)
{
    Model model = make_model(1);
    uint32_t fence = model_add_image(&model, make_fence(4, 4, 2));
    model.materials.items[0].image = model.materials.items[0].emissive_image = fence;
    array_push(&model.materials, (ModelMaterial){.alpha_cutoff = 128, .clamps = true});
    Bytes cooked = {0};
    assert_true(model_cook_within_limits(&model, "a", &(ImportNotes){0}, &cooked, &error));
    assert_int_equal(cooked.items[COOKED_MAGIC_SIZE], 1);
    array_free(&cooked);
    model_free(&model);
}

TEST(the_largest_images_are_scaled_down_as_they_come_until_all_fit)
{
    Model model = make_model(1);
    model.materials.count = 0;
    for (int i = 0; i < 3; i++) {
        ImportedImage image = {i ? 4096 : 64, i ? 4096 : 64};
        image.pixels = memory_new(imported_image_bytes(&image), 1);
        array_push(&model.materials, PLAIN);
        model.materials.items[i].image = model_add_image(&model, image);
    }
    assert_int_equal(model.images.items[0].width, 64);
    assert_int_equal(model.images.items[1].width + model.images.items[2].width, 2048 + 4096);
    // The shape takes the rest of the room, and more.
    Model shape = make_model(120000);
    shape.images = model.images, shape.materials.items[0].image = 3;
    array_push(&shape.materials, model.materials.items[1]);
    memset(&model.images, 0, sizeof model.images);
    Bytes cooked = {0};
    ImportNotes notes = {0};
    assert_true(model_cook_within_limits(&shape, "a", &notes, &cooked, &error));
    assert_in_range(cooked.count, 2 * 3 * 2048 * 2048, ASSET_MAX_BYTES);
    assert_int_equal(notes.warnings.count, 1);
    assert_contains(notes.warnings.items[0], "a: 2 textures are scaled down, to at most 2048");
    import_notes_free(&notes);
    array_free(&cooked);
    model_free(&shape);
    model_free(&model);
}

TEST(thin_wires_survive_scaling_down_and_keep_their_colour)
{
    ImportedImage image = make_fence(64, 64, 16);
    for (int i = 0; i < 3; i++)
        imported_image_halve(&image);
    assert_memory_equal(image.pixels, ((uint8_t[]){200, 100, 0}), 3);
    assert_in_range(image.pixels[3], ALPHA_CUTOFF_DEFAULT, 255);
    assert_int_equal(image.pixels[7], 0);
    free(image.pixels);
}

TEST(version_2_bytes_that_are_cut_or_changed_are_refused_or_give_a_mesh)
{
    Model model = make_model_with_everything();
    Bytes cooked = {0};
    model_cook(&model, &cooked);
    for (size_t size = COOKED_MAGIC_SIZE; size < cooked.count; size++)
        assert_null(asset_create((Span){cooked.items, size}, &error));
    Random random = random_seeded(3, 0);
    int accepted = 0;
    for (int round = 0; round < 5000; round++) {
        uint8_t *byte = &cooked.items[random_next(&random) % cooked.count], original = *byte;
        *byte = (uint8_t)random_next(&random);
        Asset *asset = asset_create(bytes_span(&cooked), &error);
        accepted += asset != NULL;
        asset_release(asset);
        *byte = original;
    }
    assert_in_range(accepted, 1000, 4000);
    array_free(&cooked);
    model_free(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(materials_keep_their_emission_holes_and_clamping),
        cmocka_unit_test(a_mirrored_and_stretched_instance_keeps_its_front_and_its_corners),
        cmocka_unit_test(a_part_that_is_placed_1000_times_is_stored_once_and_charged_for_each),
        cmocka_unit_test(instances_beyond_a_limit_are_refused),
        cmocka_unit_test(settings_that_change_no_pixel_leave_a_mesh_at_version_1),
        cmocka_unit_test(the_largest_images_are_scaled_down_as_they_come_until_all_fit),
        cmocka_unit_test(thin_wires_survive_scaling_down_and_keep_their_colour),
        cmocka_unit_test(version_2_bytes_that_are_cut_or_changed_are_refused_or_give_a_mesh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
