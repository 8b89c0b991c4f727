// No input puts a pawn inside or through anything. The judge is written here, and shares no
// geometry with the simulation.
#include "common/sim/movement.h"
#include "common/sim/sweep.h"
#include "server/golden/test_meshes.h"
#include "server/golden/test_scenes.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/shipped.h"

typedef struct Face {
    Vec3 corners[3];
    Bounds bounds;
} Face;

typedef Array(Face) Faces;

typedef struct Tally {
    int frames, collisions, airborne;
    double travelled_cm;
} Tally;

static Vec3 placed(const Actor *actor, Vec3 vertex)
{
    Quat q = actor->pose.rotation;
    Vec3 axis = {q.x, q.y, q.z}, v = vec3_mul(vec3_mul(vertex, actor->size_cm), actor->pose.scale);
    Vec3 twist = vec3_cross(axis, vec3_along(vec3_cross(axis, v), v, q.w));
    return vec3_add(actor->pose.location_cm, vec3_along(v, twist, 2));
}

static Faces solid_faces(const Scene *scene)
{
    Faces faces = {0};
    array_for_each (actor, &scene->actors) {
        const Mesh *mesh = actor->mesh;
        for (uint32_t i = 0; (actor->flags & ACTOR_BLOCKS_PAWNS) && i < mesh->triangle_count; i++) {
            Face face = {.bounds = BOUNDS_EMPTY};
            for (int j = 0; j < 3; j++) {
                face.corners[j] = placed(actor, mesh->vertices[mesh->triangles[i].corners[j]]);
                face.bounds = bounds_include(face.bounds, face.corners[j]);
            }
            array_push(&faces, face);
        }
    }
    return faces;
}

// From the face's nearest point to `point`: by least squares if that is inside, else on an edge.
static Vec3 offset_from_face(const Face *face, Vec3 point)
{
    const Vec3 *c = face->corners;
    Vec3 e = vec3_sub(c[1], c[0]), f = vec3_sub(c[2], c[0]), p = vec3_sub(point, c[0]);
    double ee = vec3_dot(e, e), ef = vec3_dot(e, f), ff = vec3_dot(f, f), area = ee * ff - ef * ef;
    if (area > 1e-9) {
        double u = (ff * vec3_dot(p, e) - ef * vec3_dot(p, f)) / area;
        double v = (ee * vec3_dot(p, f) - ef * vec3_dot(p, e)) / area;
        if (u >= 0 && v >= 0 && u + v <= 1)
            return vec3_along(vec3_along(p, e, -u), f, -v);
    }
    Vec3 best = p;
    for (int i = 0; i < 3; i++) {
        Vec3 edge = vec3_sub(c[(i + 1) % 3], c[i]), from = vec3_sub(point, c[i]);
        double t = clamp(vec3_dot(from, edge) / (vec3_dot(edge, edge) + 1e-30), 0, 1);
        Vec3 offset = vec3_along(from, edge, -t);
        if (vec3_dot(offset, offset) < vec3_dot(best, best))
            best = offset;
    }
    return best;
}

// The distance is convex along the capsule's axis, so bisection finds its least value.
static double gap_to_face_cm(const Face *face, Vec3 centre_cm)
{
    Vec3 offset = {0};
    double low = -62, high = 62;
    for (int i = 0; i < 22; i++) {
        double middle = (low + high) / 2;
        offset = offset_from_face(face, vec3_add(centre_cm, (Vec3){0, 0, middle}));
        *(offset.z > 0 ? &high : &low) = middle;
    }
    return vec3_length(offset) - 34;
}

// Up to 1.
static double gap_cm(const Faces *faces, Vec3 centre_cm)
{
    Bounds body = bounds_around(centre_cm, (Vec3){35, 35, 97});
    double least_cm = 1;
    array_for_each (face, faces)
        if (bounds_overlap(&body, &face->bounds))
            least_cm = fmin(least_cm, gap_to_face_cm(face, centre_cm));
    return least_cm;
}

static bool passes_through(const Faces *faces, Vec3 from, Vec3 to)
{
    Bounds path = {vec3_min(from, to), vec3_max(from, to)};
    array_for_each (face, faces) {
        if (!bounds_overlap(&path, &face->bounds))
            continue;
        const Vec3 *c = face->corners;
        Vec3 normal = vec3_cross(vec3_sub(c[1], c[0]), vec3_sub(c[2], c[0]));
        double before = vec3_dot(vec3_sub(from, c[0]), normal);
        double after = vec3_dot(vec3_sub(to, c[0]), normal);
        if (before * after >= 0)
            continue;
        Vec3 crossing = vec3_along(from, vec3_sub(to, from), before / (before - after));
        if (vec3_length(offset_from_face(face, crossing)) < 1e-3)
            return true;
    }
    return false;
}

static void play(const Scene *scene, Vec3 start_cm, int seed, int frames, Tally *tally)
{
    Faces faces = solid_faces(scene);
    Player player = {.random = random_seeded((uint64_t)seed, 2)};
    PawnState pawn = {.position_cm = start_cm};
    for (int frame = 0; frame < frames && pawn.position_cm.z > -300; frame++) {
        Vec3 before_cm = pawn.position_cm;
        Action action = player_act(&player);
        tally->frames++;
        tally->collisions += movement_step(scene, &pawn, &action);
        tally->airborne += !pawn.grounded;
        tally->travelled_cm += vec3_length(vec3_flat(vec3_sub(pawn.position_cm, before_cm)));
        double gap = gap_cm(&faces, pawn.position_cm);
        require(gap >= 0, "seed %d, frame %d: %g inside", seed, frame, -gap);
        require(!passes_through(&faces, before_cm, pawn.position_cm),
                "seed %d, frame %d: passed through", seed, frame);
        require(vec3_length(pawn.velocity_cm_s) < 2000, "seed %d, frame %d: flung", seed, frame);
    }
    array_free(&faces);
}

static void assert_play_was_rough(Tally tally)
{
    assert_in_range(tally.collisions, tally.frames / 4, tally.frames * 9 / 10);
    assert_in_range(tally.airborne, tally.frames / 4, tally.frames * 3 / 4);
    assert_true(tally.travelled_cm > 5.0 * tally.frames);
}

TEST(the_judge_sees_overlaps_and_crossings)
{
    Scene scene;
    scene_init(&scene);
    add_solid(&scene, &MESH_BOX, (Vec3){0, 0, 0}, (Vec3){2, 200, 200});
    Faces faces = solid_faces(&scene);
    assert_near(gap_cm(&faces, (Vec3){30, 0, 0}), -5, 1e-4);
    assert_near(gap_cm(&faces, (Vec3){0, 0, 196.5}), 0.5, 1e-4);
    assert_true(passes_through(&faces, (Vec3){-50, 0, 0}, (Vec3){50, 9, 0}));
    assert_false(passes_through(&faces, (Vec3){-50, 101, 0}, (Vec3){50, 101, 0}));
    array_free(&faces);
    scene_free(&scene);
}

TEST(random_play_never_enters_a_wall_of_the_range)
{
    Tally tally = {0};
    for (int seed = 0; seed < 100; seed++) {
        Scene scene;
        scene_init(&scene);
        build_shipped("range", &scene, seed);
        play(&scene, (Vec3){100 + 29 * seed, 0, 320}, seed, 400, &tally);
        scene_free(&scene);
    }
    assert_play_was_rough(tally);
}

TEST(random_play_never_enters_a_turned_or_mirrored_solid)
{
    Mesh *meshes[] = {shape_torus(16, 8), shape_ball(16, 8)};
    Tally tally = {0};
    for (int seed = 0; seed < 80; seed++) {
        Scene scene;
        scene_init(&scene);
        build_yard(&scene, (uint64_t)seed, meshes[seed % 2]);
        play(&scene, scene.starts.items[0].position_cm, seed, 400, &tally);
        scene_free(&scene);
    }
    assert_int_equal(tally.frames, 80 * 400);
    assert_play_was_rough(tally);
    mesh_destroy(meshes[0]);
    mesh_destroy(meshes[1]);
}

TEST(a_sweep_of_any_length_stops_at_the_first_face)
{
    Mesh *torus = shape_torus(16, 8);
    Random random = random_seeded(1, 0);
    int hits = 0;
    for (int i = 0; i < 300; i++) {
        Scene scene;
        scene_init(&scene);
        pose_at_random(add_solid(&scene, torus, (Vec3){0}, (Vec3){400, 400, 400}), &random);
        Faces faces = solid_faces(&scene);
        Vec3 from_cm = vec3_scale(vec3_unit(random_vec3(&random, -1, 1)), 700);
        Vec3 aim_cm = vec3_sub(random_vec3(&random, -250, 250), from_cm);
        SweepHit hit = sweep_capsule(&scene, from_cm, vec3_scale(aim_cm, i % 2 ? 2 : 1000));
        Vec3 way_cm = vec3_sub(hit.centre_cm, from_cm);
        double length_cm = fmin(vec3_length(way_cm), 1400);
        for (int j = 0; j <= 50; j++)
            assert_true(gap_cm(&faces, vec3_along(from_cm, vec3_unit(way_cm), length_cm * j / 50)) >
                        0);
        if (hit.actor != ACTOR_NONE) {
            hits++;
            assert_near(gap_cm(&faces, hit.centre_cm), SWEEP_SKIN_CM, SWEEP_SKIN_CM / 2);
        }
        array_free(&faces);
        scene_free(&scene);
    }
    assert_in_range(hits, 100, 290);
    mesh_destroy(torus);
}

TEST(an_upright_box_blocks_as_its_triangles_do)
{
    Mesh *copy = mesh_create("copy", MESH_BOX.vertices, 8, MESH_BOX.triangles, 12);
    Random random = random_seeded(2, 0);
    int hits = 0;
    for (int i = 0; i < 5000; i++) {
        Scene scene;
        scene_init(&scene);
        Actor *box = add_solid(&scene, &MESH_BOX, (Vec3){0}, random_vec3(&random, 1, 300));
        pose_at_random(box, &random);
        turn_actor(box, (Vec3){0, 0, random_between(&random, 0, 360)});
        Vec3 from_cm = vec3_scale(vec3_unit(random_vec3(&random, -1, 1)), 500);
        Vec3 move_cm = vec3_sub(random_vec3(&random, -200, 200), from_cm);
        SweepHit fast = sweep_capsule(&scene, from_cm, move_cm);
        box->mesh = copy;
        SweepHit general = sweep_capsule(&scene, from_cm, move_cm);
        assert_int_equal(fast.actor, general.actor);
        assert_near(vec3_distance(fast.centre_cm, general.centre_cm), 0, 0.01);
        assert_near(vec3_distance(fast.contact.normal, general.contact.normal), 0, 5e-3);
        hits += fast.actor != ACTOR_NONE;
        scene_free(&scene);
    }
    assert_in_range(hits, 1000, 4000);
    mesh_destroy(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_judge_sees_overlaps_and_crossings),
        cmocka_unit_test(random_play_never_enters_a_wall_of_the_range),
        cmocka_unit_test(random_play_never_enters_a_turned_or_mirrored_solid),
        cmocka_unit_test(a_sweep_of_any_length_stops_at_the_first_face),
        cmocka_unit_test(an_upright_box_blocks_as_its_triangles_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
