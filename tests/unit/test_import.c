#include <stdio.h>
#include <unistd.h>

#include "common/asset/asset_cache.h"
#include "common/asset/cooked.h"
#include "common/asset/import.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/image/png_encoder.h"
#include "common/sim/world.h"
#include "tests/unit/support/walker.h"

// Its front faces +X by the right-hand rule.
static const char FLAG_OBJ[] = "mtllib flag.mtl\n"
                               "v 1 2 3\nv 1 5 3\nv 1 2 7\n"
                               "vt 0 0\nvt 1 0\nvt 0 0.75\n"
                               "vn 3 4 0\n"
                               "usemtl cloth\nf 1/1/1 2/2/1 3/3/1\n";
static const char FLAG_MTL[] = "newmtl cloth\nKd 1 0.5 0\nmap_Kd flag.png\n"
                               "newmtl tiled\nmap_Kd -s 2 4 -o 0.5 1 -clamp off flag.png\n"
                               "newmtl bare\nKd 0 0 1\n";
static const char MORE_FACES[] = "v 0 0 0\nv 1 3 4\nusemtl tiled\nf 1/1 2/2 \\\n3/3\n"
                                 "usemtl bare\nf -5 -4 -1 -3 -2\n";
static const uint8_t PIXELS[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};

static char outside[64];
static Path folder;
static ImportNotes notes;
static Error error;

static void write_bytes(const char *name, Span bytes)
{
    assert_true(file_write(path_join(folder.text, name).text, bytes));
}

static void write_text(const char *name, const char *text, const char *more)
{
    Bytes bytes = {0};
    bytes_format(&bytes, "%s%s", text, more);
    write_bytes(name, bytes_span(&bytes));
    array_free(&bytes);
}

static int set_up(void **state)
{
    TEXT_COPY(outside, "/tmp/simtrace-import-XXXXXX");
    assert_non_null(mkdtemp(outside));
    folder = path_join(outside, "world");
    assert_true(folder_create(folder.text));
    write_text("flag.obj", FLAG_OBJ, "");
    write_text("more.obj", FLAG_OBJ, MORE_FACES);
    write_text("flag.mtl", FLAG_MTL, "");
    Bytes png = {0};
    PngEncoder *encoder = png_encoder_create(PNG_PATH_LIBPNG);
    assert_true(
        png_encode_rgb(encoder, &(Image){2, 2, .pixels = {(uint8_t *)PIXELS}}, &png, &error));
    write_bytes("flag.png", bytes_span(&png));
    png_encoder_destroy(encoder);
    array_free(&png);
    return walker_set_up(state);
}

static int tear_down(void **state)
{
    import_notes_free(&notes);
    assert_true(folder_remove(outside));
    return walker_tear_down(state);
}

static Asset *try_import(AssetKind kind, const char *path, int32_t options)
{
    AssetRequest request = {kind, .mesh_options = options};
    TEXT_COPY(request.path, path);
    import_notes_free(&notes);
    return import_asset(folder.text, &request, &notes, &error);
}

static Asset *import(AssetKind kind, const char *path, int32_t options)
{
    Asset *asset = try_import(kind, path, options);
    require(asset, "%s", error.message);
    require(notes.warnings.count == 0, "%s", notes.warnings.items[0]);
    return asset;
}

static Vec3 corner_of(const Mesh *mesh, int corner)
{
    return mesh->vertices[mesh->triangles[0].corners[corner]];
}

static Vec3 front_of(const Mesh *mesh)
{
    Vec3 a = corner_of(mesh, 0);
    return vec3_unit(vec3_cross(vec3_sub(corner_of(mesh, 1), a), vec3_sub(corner_of(mesh, 2), a)));
}

TEST(import_negates_y_reverses_the_winding_and_flips_v)
{
    Asset *asset = import(ASSET_MESH, "flag.obj", 0);
    const Mesh *mesh = asset->mesh;
    assert_vec3_near(corner_of(mesh, 0), 1, -2, 3, 0);
    assert_vec3_near(corner_of(mesh, 1), 1, -2, 7, 0);
    assert_vec3_near(corner_of(mesh, 2), 1, -5, 3, 0);
    assert_vec3_near(front_of(mesh), 1, 0, 0, 0);
    const Uv uvs[] = {{0, 1}, {0, 0.25F}, {1, 1}};
    assert_memory_equal(mesh->surfaces[0].uvs, uvs, sizeof uvs);
    assert_vec3_near(mesh->surfaces[0].normals[2], 0.6, -0.8, 0, 1e-7);
    assert_int_equal(color_pack(mesh->materials[0].color), 0x0080ff);
    assert_int_equal(mesh->materials[0].texture->texels[1], 0x060504);
    assert_string_equal(mesh->name, asset->id);
    asset_release(asset);
}

TEST(each_option_keeps_the_front_in_front)
{
    static const struct {
        int32_t options;
        Vec3 first, normal;
    } CASES[] = {
        {MESH_LEFT_HANDED, {1, 2, 3}, {0.6, 0.8, 0}},
        {MESH_Y_UP, {1, 3, 2}, {0.6, 0, 0.8}},
        {MESH_Y_UP | MESH_LEFT_HANDED, {1, -3, 2}, {0.6, 0, 0.8}},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Asset *asset = import(ASSET_MESH, "flag.obj", CASES[i].options);
        const Surface *surface = &asset->mesh->surfaces[0];
        Vec3 first = CASES[i].first, normal = CASES[i].normal;
        assert_vec3_near(corner_of(asset->mesh, 0), first.x, first.y, first.z, 0);
        assert_vec3_near(surface->normals[0], normal.x, normal.y, normal.z, 1e-7);
        assert_vec3_near(front_of(asset->mesh), 1, 0, 0, 0);
        assert_near(surface->uvs[0].v, 1, 0);
        asset_release(asset);
    }
}

TEST(materials_share_a_texture_and_place_it_by_their_options)
{
    Asset *asset = import(ASSET_MESH, "more.obj", 0);
    const Mesh *mesh = asset->mesh;
    assert_int_equal(mesh->triangle_count, 5);
    assert_ptr_equal(mesh->materials[0].texture, mesh->materials[1].texture);
    assert_null(mesh->materials[2].texture);
    const Uv uvs[] = {{0.5F, 0}, {0.5F, -3}, {2.5F, 0}};
    assert_memory_equal(mesh->surfaces[1].uvs, uvs, sizeof uvs);
    assert_vec3_near(mesh->surfaces[1].normals[0], 0, 0, 0, 0);
    assert_false(mesh->surfaces[4].has_uvs);
    assert_int_equal(mesh->surfaces[4].material, 2);
    assert_int_equal(notes.paths.count, 3);
    asset_release(asset);
}

// Recordings name their assets by these, so a change needs a new version.
TEST(the_cooked_forms_are_pinned)
{
    Asset *texture = import(ASSET_TEXTURE, "flag.png", 0);
    static const char EXPECTED[] = "\0STtexr\1\2\0\0\0\2\0\0\0\1\2\3\4\5\6\7\10\11\12\13\14";
    assert_int_equal(texture->bytes.count, sizeof EXPECTED - 1);
    assert_memory_equal(texture->bytes.items, EXPECTED, sizeof EXPECTED - 1);
    assert_string_equal(texture->texture->name, texture->id);
    Asset *mesh = import(ASSET_MESH, "more.obj", 0);
    assert_string_equal(mesh->id,
                        "446f3626efa7e085951fe1639b0ee62778184f840248522c1571ac9ba22a8993");
    asset_release(texture);
    asset_release(mesh);
}

TEST(only_an_absent_file_inside_the_folder_is_missing)
{
    write_text("../secret.lua", "x = 1", "");
    write_text("inside.lua", "y = 2", "");
    static const char *const LINKS[][2] = {{"../secret.lua", "out.lua"},
                                           {"../absent.lua", "loose.lua"},
                                           {"..", "up"},
                                           {"inside.lua", "alias.lua"}};
    for (size_t i = 0; i < COUNT_OF(LINKS); i++)
        assert_int_equal(symlink(LINKS[i][0], path_join(folder.text, LINKS[i][1]).text), 0);
    assert_int_equal(mkfifo(path_join(folder.text, "pipe.lua").text, 0600), 0);
    write_text("huge.lua", "", "");
    assert_int_equal(truncate(path_join(folder.text, "huge.lua").text, 2 << 20), 0);

    static const char *const REFUSED[][2] = {
        {"out.lua", "outside the folder"},       {"../secret.lua", "outside the folder"},
        {"up/secret.lua", "outside the folder"}, {"loose.lua", "no file in the folder"},
        {"up/new.lua", "no file in the folder"}, {"pipe.lua", "not a regular file"},
        {"huge.lua", "limit of 1 MiB"},
    };
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++) {
        assert_null(try_import(ASSET_SCRIPT, REFUSED[i][0], 0));
        assert_contains(error.message, REFUSED[i][1]);
        assert_null(strstr(error.message, outside));
        assert_false(notes.is_missing);
    }
    assert_null(try_import(ASSET_SCRIPT, "scripts/new.lua", 0));
    assert_true(notes.is_missing);
    assert_string_equal(notes.paths.items[0], "scripts/new.lua");
    Asset *script = import(ASSET_SCRIPT, "alias.lua", 0);
    assert_memory_equal(script->bytes.items, "y = 2", 5);
    asset_release(script);
}

// A wall across the way at X = 300, with a doorway that in the file lies at positive Y.
static const char GATE_OBJ[] = "v 300 -500 0\nv 300 100 0\nv 300 100 250\nv 300 300 250\n"
                               "v 300 300 0\nv 300 500 0\nv 300 500 400\nv 300 -500 400\n"
                               "f 8 7 6 5 4 3 2 1\n";

static void note_shot(void *hit, const Shot *shot)
{
    *(RayHit *)hit = shot->hit;
}

static RayHit fire_from(const Mesh *gate, double y_cm)
{
    start_again();
    add_solid(&scene, gate, (Vec3){0}, (Vec3){1, 1, 1});
    array_push(&scene.starts, (Start){{0, y_cm, REST_CM}, 0});
    World *world = world_create(&scene);
    scene_init(&scene);
    RayHit hit = {0};
    shot_delegate_add(&world->on_shot, note_shot, &hit);
    world_spawn_pawn(world);
    world_step(world, &(Action){.fire = true});
    world_destroy(world);
    return hit;
}

TEST(an_imported_wall_stops_pawns_and_shots_but_its_doorway_does_not)
{
    write_text("gate.obj", GATE_OBJ, "");
    Asset *gate = import(ASSET_MESH, "gate.obj", 0);
    add_solid(&scene, gate->mesh, (Vec3){0}, (Vec3){1, 1, 1});
    pawn.position_cm.y = 200;
    assert_true(hold(FORWARD, 60) > 0);
    assert_in_range(pawn.position_cm.x, 240, 280);
    place_pawn(0);
    pawn.position_cm.y = -200;
    assert_int_equal(hold(FORWARD, 60), 0);
    assert_true(pawn.position_cm.x > 600);

    RayHit hit = fire_from(gate->mesh, 200);
    assert_int_equal(hit.actor, 1);
    assert_near(hit.point_cm.x, 300, 1e-9);
    assert_int_equal(fire_from(gate->mesh, -200).actor, ACTOR_NONE);
    asset_release(gate);
}

static void check_valid(const Mesh *mesh)
{
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        const Surface *surface = mesh->surfaces ? &mesh->surfaces[i] : &(Surface){0};
        assert_true(surface->material < MAX(mesh->material_count, 1));
        for (int corner = 0; corner < 3; corner++) {
            Normal normal = surface->normals[corner];
            assert_true(mesh->triangles[i].corners[corner] < mesh->vertex_count);
            assert_true(lengths_are_valid(mesh->vertices[mesh->triangles[i].corners[corner]]));
            assert_true(isfinite(surface->uvs[corner].u + surface->uvs[corner].v));
            assert_true(isfinite(normal.x + normal.y + normal.z));
        }
    }
}

// Returns whether the asset was accepted, and releases it.
static bool judge(Asset *asset)
{
    if (asset && asset->mesh)
        check_valid(asset->mesh);
    require(asset || error.kind == ERROR_INPUT, "%s", error.message);
    asset_release(asset);
    return asset != NULL;
}

static Bytes mutate(Span original, Random *random)
{
    static const char *const WORDS[] = {
        "-",    "/",     " ",   "\n",  "\\\n", "#",        "0",        "9",
        "e300", "e-320", "nan", "../", "\"",   "\xff\xff", "\xf0\x7f", "99999999999999999999",
    };
    require(original.size > 0, "there is nothing to mutate");
    Bytes bytes = {0};
    bytes_append(&bytes, original.data, original.size);
    do {
        size_t at = random_next(random) % bytes.count;
        const char *word = WORDS[random_next(random) % COUNT_OF(WORDS)];
        if (random_chance(random, 0.05)) {
            bytes.count = at + 1;
        } else if (random_chance(random, 0.4)) {
            bytes.items[at] ^= (uint8_t)(1 << random_next(random) % 8);
        } else {
            for (; *word && at < bytes.count; word++)
                bytes.items[at++] = (uint8_t)*word;
        }
    } while (random_chance(random, 0.5));
    return bytes;
}

TEST(mutated_files_are_refused_or_give_a_valid_mesh)
{
    static const char *const NAMES[] = {"more.obj", "flag.mtl", "flag.png"};
    Random random = random_seeded(1, 0);
    int accepted = 0;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        Bytes original = {0};
        assert_true(file_read(path_join(folder.text, NAMES[i]).text, 4096, &original));
        for (int round = 0; round < 1000; round++) {
            Bytes mutant = mutate(bytes_span(&original), &random);
            write_bytes(NAMES[i], bytes_span(&mutant));
            accepted += judge(try_import(ASSET_MESH, "more.obj", round % 4));
            array_free(&mutant);
        }
        write_bytes(NAMES[i], bytes_span(&original));
        array_free(&original);
    }
    assert_in_range(accepted, 2100, 2900);
}

TEST(mutated_cooked_bytes_are_refused_or_give_a_valid_asset)
{
    Asset *assets[] = {import(ASSET_MESH, "more.obj", 0), import(ASSET_TEXTURE, "flag.png", 0)};
    Random random = random_seeded(2, 0);
    for (size_t i = 0; i < COUNT_OF(assets); i++) {
        Span original = bytes_span(&assets[i]->bytes);
        for (size_t size = COOKED_MAGIC_SIZE; size < original.size; size++)
            assert_null(asset_create((Span){original.data, size}, &error));
        int accepted = 0;
        for (int round = 0; round < 10000; round++) {
            Bytes mutant = mutate(original, &random);
            accepted += judge(asset_create(bytes_span(&mutant), &error));
            array_free(&mutant);
        }
        assert_in_range(accepted, 1000, 9000);
        asset_release(assets[i]);
    }
    assert_null(asset_create((Span){(const uint8_t *)COOKED_MESH_MAGIC "\3", 8}, &error));
    assert_contains(error.message, "version 3");
}

#define IMPORT_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IMPORT_TEST(import_negates_y_reverses_the_winding_and_flips_v),
        IMPORT_TEST(each_option_keeps_the_front_in_front),
        IMPORT_TEST(materials_share_a_texture_and_place_it_by_their_options),
        IMPORT_TEST(the_cooked_forms_are_pinned),
        IMPORT_TEST(only_an_absent_file_inside_the_folder_is_missing),
        IMPORT_TEST(an_imported_wall_stops_pawns_and_shots_but_its_doorway_does_not),
        IMPORT_TEST(mutated_files_are_refused_or_give_a_valid_mesh),
        IMPORT_TEST(mutated_cooked_bytes_are_refused_or_give_a_valid_asset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
