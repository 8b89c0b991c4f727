#include "tests/unit/support/physics_world.h"

PhysicsWorld empty_world(void)
{
    PhysicsWorld world = {.physics = physics_create()};
    scene_init(&world.scene);
    return world;
}

PhysicsWorld world_with_floor(void)
{
    PhysicsWorld world = empty_world();
    add_solid(&world, &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){40000, 40000, 20}, QUAT_IDENTITY);
    return world;
}

void free_world(PhysicsWorld *world)
{
    physics_destroy(world->physics);
    scene_free(&world->scene);
    array_free(&world->events);
}

ActorId add_solid(PhysicsWorld *world, const Mesh *mesh, Vec3 centre_cm, Vec3 size_cm,
                  Quat rotation)
{
    ActorId id = (ActorId)world->scene.actors.count;
    scene_add(&world->scene, "", mesh, centre_cm, size_cm, (Material){0}, ACTOR_SOLID);
    scene_move(&world->scene, id, (Pose){centre_cm, rotation, {1, 1, 1}});
    return id;
}

BodyDefinition body_at(BodyShape shape, Vec3 centre_cm, Vec3 size_cm)
{
    return (BodyDefinition){shape,         &MESH_BOX,
                            size_cm,       pose_at(centre_cm),
                            .mass_kg = 10, .friction = PHYSICS_DEFAULT_FRICTION};
}

ActorId add_body(PhysicsWorld *world, BodyDefinition definition)
{
    ActorId id = add_solid(world, definition.mesh, definition.pose.location_cm, definition.size_cm,
                           definition.pose.rotation);
    Error error;
    require(physics_add_body(world->physics, id, &definition, &error), "%s", error.message);
    return id;
}

void move_solid(PhysicsWorld *world, ActorId id, Vec3 location_cm, Quat rotation)
{
    physics_move_solid(world->physics, id, world->scene.actors.items[id].pose);
    scene_move(&world->scene, id, (Pose){location_cm, rotation, {1, 1, 1}});
}

static bool is_plain(Vec3 v)
{
    for (int axis = 0; axis < 3; axis++) {
        double value = vec3_axis(v, axis);
        if (!isfinite(value) || (value == 0 && signbit(value)))
            return false;
    }
    return true;
}

void run_steps(PhysicsWorld *world, int count)
{
    for (int i = 0; i < count; i++) {
        Error error;
        require(physics_step(world->physics, &world->scene, &world->pawn, world->pawn.radius_cm > 0,
                             &world->last, &error),
                "%s", error.message);
        for (size_t j = 0; j < world->last.moved_count; j++) {
            BodyState body = state_of(world, world->last.moved[j]);
            Quat q = body.pose.rotation;
            require(pose_is_valid(&body.pose) && is_plain(body.pose.location_cm) &&
                        is_plain((Vec3){q.x, q.y, q.z}) && is_plain((Vec3){q.w}) &&
                        is_plain(body.velocity.linear_cm_s) &&
                        is_plain(body.velocity.angular_deg_s),
                    "body %d has an invalid state", world->last.moved[j]);
            scene_move(&world->scene, world->last.moved[j], body.pose);
        }
        for (size_t j = 0; j < world->last.event_count; j++) {
            const ContactEvent *event = &world->last.events[j];
            require(is_plain(event->point_cm) && is_plain(event->normal) &&
                        event->impulse_kg_cm_s > 0,
                    "body %d has an invalid event", event->body);
            array_push(&world->events, *event);
        }
    }
}

BodyState state_of(const PhysicsWorld *world, ActorId id)
{
    return physics_body_state(world->physics, id);
}

Vec3 location_of(const PhysicsWorld *world, ActorId id)
{
    return state_of(world, id).pose.location_cm;
}

Vec3 velocity_of(const PhysicsWorld *world, ActorId id)
{
    return state_of(world, id).velocity.linear_cm_s;
}

Vec3 random_vector(Random *random, double low, double high)
{
    double x = random_between(random, low, high);
    double y = random_between(random, low, high);
    return (Vec3){x, y, random_between(random, low, high)};
}

Quat random_rotation(Random *random)
{
    Vec3 angles = random_vector(random, 0, 360);
    return quat_from_euler_deg(angles.x, angles.y, angles.z);
}

BodyDefinition random_body(Random *random, Vec3 centre_cm)
{
    BodyShape shape = (BodyShape)(random_next(random) % 5);
    Vec3 size_cm = random_vector(random, 10, 50);
    if (shape == BODY_SPHERE)
        size_cm.z = size_cm.x;
    if (shape == BODY_CAPSULE)
        size_cm = (Vec3){lesser(size_cm.x, size_cm.z), 0, greater(size_cm.x, size_cm.z)};
    if (shape != BODY_BOX && shape != BODY_HULL)
        size_cm.y = size_cm.x;
    BodyDefinition body = body_at(shape, centre_cm, size_cm);
    if (shape == BODY_HULL)
        body.mesh = random_chance(random, 0.5) ? &MESH_RAMP : pawn_mesh();
    body.pose.rotation = random_rotation(random);
    body.mass_kg = size_cm.x * size_cm.y * size_cm.z / 2000;
    return body;
}

Mesh *grid_mesh(uint32_t count)
{
    Array(Vec3) vertices = {0};
    Array(Triangle) triangles = {0};
    for (uint32_t y = 0; y <= count; y++)
        for (uint32_t x = 0; x <= count; x++) {
            array_push(&vertices, (Vec3){(double)x / count - 0.5, (double)y / count - 0.5, 0});
            uint32_t low = y * (count + 1) + x, high = low + count + 1;
            if (x == count || y == count)
                continue;
            array_push(&triangles, (Triangle){{low, low + 1, high + 1}});
            array_push(&triangles, (Triangle){{low, high + 1, high}});
        }
    Mesh *mesh = mesh_create("grid", vertices.items, (uint32_t)vertices.count, triangles.items,
                             (uint32_t)triangles.count);
    array_free(&vertices);
    array_free(&triangles);
    return mesh;
}
