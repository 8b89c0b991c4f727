// Round solids, rays and sweeps, swept overlaps, parents, and the calls that come from Mundi.
#include "common/scene/round_mesh.h"
#include "tests/unit/support/script_checks.h"

#define HELPERS                                                                                  \
    "function near(a, b, by) assert(math.abs(a - b) <= (by or 1e-4), a .. ' is not ' .. b) end " \
    "function at(v, x, y, z) near(v:Distance(V(x, y, z)), 0) end "                               \
    "function refused(part, f, ...) local ok, why = pcall(f, ...)"                               \
    "  assert(not ok and why:find(part, 1, true), why) end "
// Runs the code in the first frame, with the pawn as P. It may yield.
#define PLAY(build, code)                                             \
    SCENARIO(build,                                                   \
             HELPERS "function BeginPlay() StartCoroutine(function()" \
                     " coroutine.yield() P = World:GetPawns()[1] " code " print('done') end) end")

static const char WATCHER[] =
    "function OnOverlap(_, Other, _, Point, Depth) assert(Depth > 0) print(Other) end";

TEST(round_meshes_are_closed_convex_and_found_by_name)
{
    const Mesh *meshes[] = {round_mesh_sphere(), round_mesh_cylinder(), round_mesh_capsule(25, 200),
                            round_mesh_capsule(1, 2), round_mesh_capsule(1, 1e6)};
    for (size_t i = 0; i < COUNT_OF(meshes); i++) {
        const Mesh *mesh = meshes[i];
        assert_ptr_equal(mesh_built_in(mesh->name), mesh);
        assert_int_equal(mesh->triangle_count, 2 * mesh->vertex_count - 4); // Euler's formula
        assert_true(vec3_distance(mesh->nodes[0].bounds.max, (Vec3){0.5, 0.5, 0.5}) == 0);
        for (uint32_t j = 0; j < mesh->triangle_count; j++) {
            const uint32_t *corners = mesh->triangles[j].corners;
            Vec3 a = mesh->vertices[corners[0]];
            Vec3 normal = vec3_unit(vec3_cross(vec3_sub(mesh->vertices[corners[1]], a),
                                               vec3_sub(mesh->vertices[corners[2]], a)));
            for (uint32_t k = 0; k < mesh->vertex_count; k++)
                require(vec3_dot(vec3_sub(mesh->vertices[k], a), normal) < 1e-9, "%s", mesh->name);
        }
    }
    assert_string_equal(meshes[2]->name, "capsule_64");
    assert_null(mesh_built_in("capsule_0"));
    assert_null(mesh_built_in("capsule_257"));
    assert_null(mesh_built_in("capsule_064"));
}

TEST(round_solids_have_their_sizes)
{
    OPEN(PLAY("World:SpawnSphere{ Radius = 30, Location = V(500,0,100) }"
              "World:SpawnCapsule{ Radius = 25, Height = 200, Location = V(0,500,100) }"
              "World:SpawnCylinder{ Radius = 40, Height = 60, Location = V(-500,0,30) }",
              "local function top(x, y) return World:Raycast(V(x,y,900), V(0,0,-1)).Point.Z end "
              "near(top(500,0), 130) near(top(518,0), 124, 0.5) near(top(525,25), 0)"
              "near(top(0,500), 200) near(top(15,500), 195, 0.5)"
              "near(top(-461,0), 60) near(top(-470,30), 0)"
              "refused('twice its Radius', World.SpawnCapsule, World, { Height = 99 })"
              "refused('Radius must be', World.SpawnSphere, World, { Radius = 0 })"
              "refused('no key Size', World.SpawnSphere, World, { Size = V(1,1,1) })"));
    step(2, IDLE);
    assert_events("done\n");
}

TEST(rays_and_sweeps_hit_pawns_and_ignore_actors_on_request)
{
    OPEN(PLAY("A = World:SpawnBox{ Location = V(300,0,100) }"
              "B = World:SpawnBox{ Location = V(600,0,100) }",
              "local from, back = V(1000,0,100), V(-1,0,0)"
              "assert(World:Raycast(from, back, nil, { Pawns = true }).Actor == B)"
              "assert(World:Raycast(from, back, nil, { Ignore = B }).Actor == A)"
              "assert(not World:Raycast(from, back, nil, { Ignore = { B, A } }))"
              "assert(not World:Raycast(from, back, nil, { Pawns = true, Ignore = { B, P, A } }))"
              "local options = { Pawns = true, Ignore = { A, B } }"
              "local hit = World:Raycast(from, back, nil, options)"
              "assert(hit.Actor == P) at(hit.Point, 34,0,100) at(hit.Normal, 1,0,0)"
              "hit = World:Sweep(10, from, back, nil, options)"
              "assert(hit.Actor == P) near(hit.Distance, 956) at(hit.Point, 34,0,100)"
              "near(World:Raycast(P:GetEyeLocation(), V(0,0,-1), nil, options).Point.Z, 0)"
              "near(World:Sweep(5, P:GetEyeLocation(), V(0,0,-1), nil, options).Point.Z, 0)"
              "hit = World:Sweep(10, V(1000,56,100), back)" // 6 beside an edge
              "near(hit.Distance, 342) at(hit.Point, 650,50,100) at(hit.Normal, 0.8,0.6,0)"
              "assert(not World:Sweep(10, V(1000,61,100), back))"
              "assert(not World:Sweep(10, from, back, 339))"
              "assert(not World:Sweep(10, V(1000,0,10), back))" // along the floor
              "near(World:Sweep(10, V(1000,0,5), back).Distance, 0)"
              "near(World:Sweep(0, from, back).Distance, 350)"
              "refused('Write it as Pawns', World.Raycast, World, from, back, 9, { pawns = true })"
              "refused('Ignore must be', World.Sweep, World, 1, from, back, 9, { Ignore = { 1 } })"
              "refused('the options must', World.Raycast, World, from, back, 9, true)"
              "refused('the radius must', World.Sweep, World, -1, from, back)"));
    step(2, IDLE);
    assert_events("done\n");
}

TEST(every_fast_projectile_strikes_a_pawn_once_and_version_1_misses_some)
{
    static const ScriptFile files[] = {
        SCENARIO("for i = 1, 20 do World:SpawnBox{ Location = V(500 + i * 37, 0, 100),"
                 " Size = V(10,10,10), Solid = false, Script = 'bolt.lua' } end",
                 ""),
        {"bolt.lua", "function Tick(dt) MyActor:AddWorldLocation(FVector(-4000 * dt, 0, 0)) end "
                     "function OnOverlap(_, Other) if Other:IsPawn() then print('') end end"},
        {NULL}};
    for (int version = 1; version <= 2; version++) {
        script_open(files);
        scripted.world->sim_version = version;
        step(15, IDLE);
        size_t strikes = strlen(scripted_take_events(&scripted));
        require(version == 1 ? strikes > 0 && strikes < 20 : strikes == 20, "%zu", strikes);
    }
}

TEST(a_move_meets_things_in_the_order_of_its_path_and_a_teleport_meets_none)
{
    OPEN(PLAY("World:SpawnTrigger{ Name = 'far', Location = V(-300,0,100), Size = V(1,99,99) }"
              "World:SpawnTrigger{ Name = 'near', Location = V(300,0,100), Size = V(1,99,99),"
              "                    Script = 'watch.lua' }"
              "World:SpawnTrigger{ Name = 'aside', Location = V(400,56,100), Size = V(1,99,99) }"
              "Bolt = World:SpawnTrigger{ Name = 'bolt', Location = V(900,0,100),"
              "                           Size = V(10,10,10), Script = 'watch.lua' }",
              "Bolt:AddWorldLocation(V(-1800,0,0)) coroutine.yield() print('back')"
              "Bolt:SetLocation(V(900,0,100)) Bolt:AddWorldLocation(V(-200,0,0)) coroutine.yield()"
              "print('out') Bolt:SetLocation(V(0,0,100)) Bolt:AddWorldLocation(V(-900,0,0))"
              "coroutine.yield()"),
         {"watch.lua", WATCHER});
    step(5, IDLE);
    assert_events("bolt\nnear\npawn_0\nfar\nback\nout\nfar\ndone\n");
}

TEST(many_targets_each_hear_of_a_bolt_that_passed_them_all)
{
    OPEN(PLAY("for i = 1, 100 do World:SpawnTrigger{ Location = V(100 + i * 20, 0, 100),"
              "  Size = V(1,50,50), Script = 'count.lua' } end World.Data.count = 0 "
              "Bolt = World:SpawnTrigger{ Location = V(100,0,100), Size = V(2,2,2) }",
              "Bolt:SetLocation(V(100,0,100)) Bolt:AddWorldLocation(V(3000,0,0))"
              "for _, actor in ipairs(World:GetActors()) do actor:AddWorldLocation(V(0,0,0)) end "
              "coroutine.yield() near(World.Data.count, 100)"),
         {"count.lua", "function OnOverlap() World.Data.count = World.Data.count + 1 end"});
    step(3, IDLE);
    assert_events("done\n");
}

TEST(children_follow_their_parents_and_are_destroyed_with_them)
{
    OPEN(PLAY("A = World:SpawnBox{ Location = V(500,0,300), Rotation = V(0,0,90), Scale = 2 }"
              "B = World:SpawnBox{ Parent = A, Location = V(100,0,0) }"
              "C = World:SpawnBox{ Name = 'c', Parent = B, Location = V(0,0,50) }",
              "at(C:GetLocation(), 500,100,350) assert(C:GetParent() == B and not A:GetParent())"
              "A:SetRotation(V(0,0,180)) at(C:GetLocation(), 400,0,350)"
              "A:AddWorldLocation(V(0,0,10)) B:AddWorldLocation(V(0,7,0)) coroutine.yield()"
              "at(C:GetLocation(), 400,7,360) at(C:GetForwardDirection(), -1,0,0)"
              "refused('cannot follow itself', A.SetParent, A, C)"
              "refused('cannot follow itself', A.SetParent, A, A)"
              "refused('a pawn cannot', P.SetParent, P, A)"
              "refused('Parent must be', World.SpawnBox, World, { Parent = 'c' })"
              "local last = C for i = 3, 16 do last = World:SpawnTrigger{ Parent = last } end "
              "refused('at most 16', World.SpawnBox, World, { Parent = last })"
              "refused('at most 16', A.SetParent, A, P)"
              "C:SetParent(nil) A:SetLocation(V(900,0,0)) at(C:GetLocation(), 400,7,360)"
              "A:Destroy() coroutine.yield() assert(not B:IsValid() and C:IsValid())"
              "refused('destroyed', C.SetParent, C, B)"
              "C:Destroy() coroutine.yield() assert(not last:IsValid())"));
    step(5, IDLE);
    assert_events("done\n");
}

TEST(a_child_follows_a_falling_body_without_lag_and_does_not_push_it)
{
    OPEN(PLAY("A = World:SpawnBox{ Mass = 5, Location = V(500,0,100) }"
              "World:SpawnBox{ Name = 'child', Parent = A, Location = V(30,0,-20) }",
              "refused('cannot have a parent', A.SetParent, A, P)"
              "refused('cannot have a Parent', World.SpawnBox, World, { Mass = 1, Parent = A })"
              "coroutine.yield(1) near(A:GetLocation():Distance(V(500,0,50)), 0, 1)"));
    for (int i = 0; i < 32; i++) {
        step(1, IDLE);
        Vec3 expected_cm =
            actor_point_to_world(scripted_actor(&scripted, "box_1"), (Vec3){0.3, 0, -0.2});
        Vec3 child_cm = scripted_actor(&scripted, "child")->pose.location_cm;
        assert_true(vec3_distance(child_cm, expected_cm) < 1e-6);
    }
    assert_contains(scripted_take_events(&scripted), "}\ndone\n"); // after its contact event
}

TEST(a_script_pays_for_the_pushes_of_the_children_that_it_moves)
{
    OPEN(SCENARIO("A = World:SpawnTrigger{}"
                  "for i = 1, 1000 do World:SpawnBox{ Parent = A, Location = V(80,80,100) } end",
                  "function Tick() A:AddWorldLocation(V(0,0,1)) end"));
    step(1, IDLE);
    assert_non_null(strstr(scripted_take_events(&scripted), "push"));
}

TEST(an_actor_at_an_eye_is_there_after_every_step_and_blocks_nothing)
{
    OPEN(SCENARIO("World.OnPawnSpawned:Add(function(Pawn)"
                  "  Gun = World:SpawnBox{ Name = 'gun', Parent = Pawn, Location = V(60,0,0) }"
                  "  World:SpawnBox{ Parent = Gun } end)",
                  "function Tick() if World:GetFrame() == 10 then Gun:SetParent(nil) end end"));
    for (int i = 0; i < 10; i++) {
        step(1, (Action){.move_forward = 1, .look_yaw = 1, .look_pitch = -1, .fire = true});
        Camera eye = pawn_camera(&pawn(0)->state);
        Vec3 ahead_cm =
            vec3_along(eye.position_cm, basis_from_view(eye.pitch_deg, eye.yaw_deg).forward, 60);
        assert_true(vec3_distance(scripted_actor(&scripted, "gun")->pose.location_cm, ahead_cm) <
                    1e-6);
        assert_false(pawn(0)->collision);
    }
    assert_int_equal(pawn(0)->shots_hit, 0);
    step(1, (Action){.fire = true});
    assert_int_equal(pawn(0)->shots_hit, 1);
    assert_events("");
}

TEST(movement_input_is_in_the_worlds_axes_and_marks_the_frame_as_steered)
{
    OPEN(PLAY("", "P:SetRotation(V(0,0,90)) P:AddMovementInput(V(3,0,0)) "
                  "P:AddMovementInput(V(0,2,0), 2) coroutine.yield()"
                  "at(P:ConsumeMovementInput(), 0,0,0) P:AddMovementInput(V(1,0,0), 0.5)"
                  "at(P:ConsumeMovementInput(), 0.5,0,0) coroutine.yield()"
                  "assert(P:CanJump() and not P:IsFalling()) P:Jump() coroutine.yield()"
                  "assert(P:IsFalling() and not P:CanJump())"));
    step(1, IDLE);
    Vec3 heading = vec3_unit(pawn(0)->state.velocity_cm_s);
    assert_true(pawn(0)->is_steered && vec3_distance(heading, (Vec3){0.6, 0.8, 0}) < 1e-6);
    step(1, IDLE);
    assert_false(pawn(0)->is_steered);
    step(2, IDLE);
    assert_events("done\n");
}

TEST(a_game_can_be_paused_started_and_ended)
{
    OPEN(PLAY("", "GameMode:PauseGame() assert(not GameMode:IsGameStarted())"
                  "GameMode:StartGame() assert(GameMode:IsGameStarted())"
                  "GameMode:EndGame(true) assert(not GameMode:IsGameStarted())"));
    world_spawn_pawn(scripted.world);
    step(1, IDLE);
    assert_events("done\n");
    assert_true(pawn(0)->end_reason == END_GOAL && pawn(1)->end_reason == END_GOAL);
}

TEST(version_1_has_none_of_the_additions)
{
    OPEN(PLAY("", "assert(not (World.Sweep or World.SpawnSphere or P.SetParent or P.CanJump"
                  "            or GameMode.EndGame))"
                  "assert(World:Raycast(V(0,0,500), V(0,0,-1), 900, 'anything'))"
                  "refused('no key Parent', World.SpawnBox, World, { Parent = P })"));
    scripted.world->sim_version = 1;
    step(2, IDLE);
    assert_events("done\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(round_meshes_are_closed_convex_and_found_by_name),
        SCRIPT_TEST(round_solids_have_their_sizes),
        SCRIPT_TEST(rays_and_sweeps_hit_pawns_and_ignore_actors_on_request),
        SCRIPT_TEST(every_fast_projectile_strikes_a_pawn_once_and_version_1_misses_some),
        SCRIPT_TEST(a_move_meets_things_in_the_order_of_its_path_and_a_teleport_meets_none),
        SCRIPT_TEST(many_targets_each_hear_of_a_bolt_that_passed_them_all),
        SCRIPT_TEST(children_follow_their_parents_and_are_destroyed_with_them),
        SCRIPT_TEST(a_child_follows_a_falling_body_without_lag_and_does_not_push_it),
        SCRIPT_TEST(a_script_pays_for_the_pushes_of_the_children_that_it_moves),
        SCRIPT_TEST(an_actor_at_an_eye_is_there_after_every_step_and_blocks_nothing),
        SCRIPT_TEST(movement_input_is_in_the_worlds_axes_and_marks_the_frame_as_steered),
        SCRIPT_TEST(a_game_can_be_paused_started_and_ended),
        SCRIPT_TEST(version_1_has_none_of_the_additions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
