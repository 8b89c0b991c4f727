// A Physics between steps: making, copying and hashing it, and reading and changing its bodies.
#include "common/physics/physics.h"

#include <assert.h>

#include "common/base/unshare.h"
#include "common/physics/body.h"
#include "common/physics/island.h"
#include "common/physics/solver.h"

// For the arrays that are sorted by id.
#define insert_by_id(array, item)                                                               \
    do {                                                                                        \
        size_t index = id_lower_bound((array)->items, (array)->count, sizeof(item), (item).id); \
        array_reserve(array, 1);                                                                \
        memmove((array)->items + index + 1, (array)->items + index,                             \
                ((array)->count++ - index) * sizeof(item));                                     \
        (array)->items[index] = (item);                                                         \
    } while (0)

#define remove_by_id(array, id)                                                         \
    do {                                                                                \
        __typeof__((array)->items) item = find_by_id(array, id);                        \
        if (item)                                                                       \
            memmove(item, item + 1,                                                     \
                    (size_t)((array)->items + --(array)->count - item) * sizeof *item); \
    } while (0)

Physics *physics_create(void)
{
    Physics *physics = memory_new(1, sizeof *physics);
    physics->workspace = memory_new(1, sizeof *physics->workspace);
    return physics;
}

Physics *physics_copy(const Physics *physics)
{
    Physics *copy = memory_copy(physics, sizeof *physics);
    copy->workspace = memory_new(1, sizeof *copy->workspace);
    array_unshare(&copy->bodies);
    array_unshare(&copy->finishes);
    array_unshare(&copy->moves);
    array_unshare(&copy->move_starts);
    array_unshare(&copy->pawns);
    array_for_each (body, &copy->bodies) {
        array_unshare(&body->contacts);
        if (body->hull)
            body->shape.hull = body->hull = memory_copy(body->hull, sizeof *body->hull);
    }
    return copy;
}

size_t physics_state_bytes(const Physics *physics)
{
    size_t bytes = sizeof *physics + sizeof *physics->workspace + ARRAY_BYTES(&physics->bodies) +
                   ARRAY_BYTES(&physics->finishes) + ARRAY_BYTES(&physics->moves) +
                   ARRAY_BYTES(&physics->move_starts) + ARRAY_BYTES(&physics->pawns);
    array_for_each (body, &physics->bodies)
        bytes += ARRAY_BYTES(&body->contacts) + (body->hull ? sizeof *body->hull : 0);
    return bytes;
}

static void workspace_destroy(Workspace *workspace)
{
    void *arrays[] = {
        workspace->paths.items,
        workspace->reaches.items,
        workspace->outcomes.items,
        workspace->parents.items,
        workspace->island_of.items,
        workspace->awake.items,
        workspace->contacts.items,
        workspace->moving.items,
        workspace->near.items,
        workspace->pieces.items,
        workspace->islands.items,
        workspace->island_bodies.items,
        workspace->island_contacts.items,
        workspace->moved.items,
        workspace->events.items,
    };
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    solver_memory_destroy(workspace->solver);
    free(workspace);
}

void physics_destroy(Physics *physics)
{
    if (!physics)
        return;
    array_for_each (body, &physics->bodies)
        body_free(body);
    array_free(&physics->bodies);
    array_free(&physics->finishes);
    array_free(&physics->moves);
    array_free(&physics->move_starts);
    array_free(&physics->pawns);
    workspace_destroy(physics->workspace);
    free(physics);
}

void physics_hash(const Physics *physics, Hasher *hasher)
{
    array_for_each (body, &physics->bodies) {
        hasher_add(hasher, (uint64_t)body->id << 1 | body->asleep);
        pose_hash(&body->pose, hasher);
        if (body->asleep)
            continue;
        hasher_add_vec3(hasher, body->velocity_cm_s);
        hasher_add_vec3(hasher, body->spin_rad_s);
    }
}

int64_t physics_work(const Physics *physics)
{
    return physics->work;
}

static Body *body_of(const Physics *physics, ActorId id)
{
    Body *body = find_by_id(&physics->bodies, id);
    assert(body);
    return body;
}

bool physics_has_body(const Physics *physics, ActorId id)
{
    return find_by_id(&physics->bodies, id) != NULL;
}

size_t physics_body_count(const Physics *physics)
{
    return physics->bodies.count;
}

bool physics_add_body(Physics *physics, ActorId id, const BodyDefinition *definition, Error *error)
{
    if (physics_has_body(physics, id))
        return error_input(error, "the actor already has a body");
    if (physics->bodies.count == PHYSICS_BODIES_MAX)
        return error_input(error, "a world can have at most %d bodies: destroy some first",
                           PHYSICS_BODIES_MAX);
    Body body;
    if (!body_init(&body, id, definition, &physics->work, error))
        return false;
    insert_by_id(&physics->bodies, body);
    return true;
}

void physics_remove(Physics *physics, ActorId id)
{
    remove_by_id(&physics->finishes, id);
    Body *body = find_by_id(&physics->bodies, id);
    if (!body)
        return;
    physics_wake(physics, body->bounds);
    body_free(body);
    physics->work += (int64_t)physics->bodies.count;
    remove_by_id(&physics->bodies, id);
}

BodyState physics_body_state(const Physics *physics, ActorId id)
{
    const Body *body = body_of(physics, id);
    return (BodyState){
        .pose = body->pose,
        .velocity = {vec3_without_negative_zero(body_velocity_at(body, body->shape.centre_cm)),
                     vec3_without_negative_zero(vec3_scale(body->spin_rad_s, DEGREES_PER_RADIAN))},
        .centre_of_mass_cm = vec3_without_negative_zero(body->shape.centre_cm),
        .mass_kg = body->mass_kg,
        .hinge_deg = without_negative_zero(body->hinge.angle_rad * DEGREES_PER_RADIAN),
        .asleep = body->asleep,
    };
}

void physics_set_pose(Physics *physics, ActorId id, Vec3 location_cm, Quat rotation)
{
    Body *body = body_of(physics, id);
    physics_wake(physics, body->bounds);
    body_teleport(body, location_cm, rotation);
    array_for_each (contact, &body->contacts)
        memset(contact->normal_forces, 0, sizeof contact->normal_forces);
}

void physics_set_velocity(Physics *physics, ActorId id, BodyVelocity velocity)
{
    Body *body = body_of(physics, id);
    island_wake(physics, body);
    body_set_velocity(body, velocity.linear_cm_s,
                      vec3_scale(velocity.angular_deg_s, 1 / DEGREES_PER_RADIAN));
}

void physics_add_impulse(Physics *physics, ActorId id, Vec3 impulse_kg_cm_s, Vec3 point_cm)
{
    Body *body = body_of(physics, id);
    island_wake(physics, body);
    Tensor inverse_inertia = tensor_to_world(&body->inverse_inertia, &body->shape.axes);
    Vec3 moment = vec3_cross(vec3_sub(point_cm, body->origin_cm), impulse_kg_cm_s);
    body_set_velocity(body, vec3_along(body->velocity_cm_s, impulse_kg_cm_s, body->inverse_mass),
                      vec3_add(body->spin_rad_s, tensor_apply(&inverse_inertia, moment)));
}

bool physics_add_hinge(Physics *physics, ActorId id, const HingeDefinition *hinge, Error *error)
{
    Body *body = body_of(physics, id);
    if (!body_add_hinge(body, hinge, error))
        return false;
    island_wake(physics, body);
    return true;
}

void physics_hold(Physics *physics, ActorId id, const Hold *hold)
{
    Body *body = body_of(physics, id);
    const Hold *old = &body->hold;
    if (!body->held || old->force_max_kg_cm_s2 != hold->force_max_kg_cm_s2 ||
        old->holder != hold->holder ||
        !pose_is_same(&(Pose){old->location_cm, old->rotation},
                      &(Pose){hold->location_cm, hold->rotation}))
        island_wake(physics, body);
    body->held = true;
    body->hold = *hold;
}

void physics_release(Physics *physics, ActorId id)
{
    Body *body = body_of(physics, id);
    if (body->held)
        island_wake(physics, body);
    body->held = false;
}

bool physics_set_surface(Physics *physics, ActorId id, double friction, double restitution,
                         Error *error)
{
    SolidFinish set = {id, {friction, restitution}};
    if (!finish_check(set.finish, error))
        return false;
    remove_by_id(&physics->finishes, id);
    insert_by_id(&physics->finishes, set);
    return true;
}

void physics_move_solid(Physics *physics, ActorId id, Pose from)
{
    if (find_by_id(&physics->moves, id))
        return;
    SolidMove move = {id, (int32_t)physics->move_starts.count};
    insert_by_id(&physics->moves, move);
    array_push(&physics->move_starts, from);
}
