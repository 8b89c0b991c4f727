#include "common/physics/solver.h"

#include "common/physics/solver_contact.h"

// More substeps make stiffer contacts, which stacks and unequal masses need.
#define SUBSTEPS_ALONE 4
#define SUBSTEPS 8
#define SUBSTEPS_LOADED 16
#define MASS_RATIO 15
// A stack has this many level contacts between slow bodies.
#define STACKED_MIN 3
#define STACKED_COSINE 0.95
#define STACKED_CM_S 60.0
// A contact's spring has a period of this many substeps. With 3, stacks shake themselves apart.
#define SPRING_SUBSTEPS 4
#define DAMPING_RATIO 5
// Overlaps are pushed apart at no more than this. Deep ones share it, since their speeds add up.
#define PUSH_OUT_MAX_CM_S 100.0
#define PUSH_OUT_MIN_CM_S 10.0
#define DEEP_CM 1.0
// Slower impacts do not bounce.
#define BOUNCE_MIN_CM_S 50.0
// A pass is repeated while it changes some speed by more than this, as in a hard impact.
#define CONVERGED_CM_S 20.0
#define CONVERGED_UNEQUAL_CM_S 0.5
#define PASSES_MAX 8
#define TOUCHING_CM 0.02

// A constraint as a stiff, heavily damped spring.
typedef struct Softness {
    double rate;  // the share of an overlap that is put right in a second
    double scale; // of the impulse that a rigid constraint would have
} Softness;

struct SolverMemory {
    Array(SolverBody) bodies; // by the index of the body
    Array(SolverContact) contacts;
    Array(SolverPoint) points;
};

typedef struct Solver {
    Physics *physics;
    SolverMemory *memory;
    const int32_t *members;
    int32_t member_count;
    int substeps;
    double substep_s, elapsed_s, push_out_cm_s, converged_cm_s;
    Softness softness;
    bool bouncy, hinged;
} Solver;

typedef enum Pass {
    PASS_PUSH,  // soft, and pushes overlapping shapes apart
    PASS_RELAX, // rigid, and takes away the speed that pushing gave
} Pass;

static SolverBody *member(const Solver *solver, int32_t i)
{
    return &solver->memory->bodies.items[solver->members[i]];
}

static Spatial *velocity_b(const SolverContact *contact)
{
    return contact->b ? &contact->b->velocity : NULL;
}

// It goes by shapes and masses and not by forces, since a choice that flickers shakes a stack.
static void choose_effort(Solver *solver)
{
    const Body *bodies = solver->physics->bodies.items;
    int stacked = 0;
    bool unequal = false;
    array_for_each (item, &solver->memory->contacts) {
        const Contact *contact = item->contact;
        if (contact->b == NO_INDEX)
            continue;
        const Body *a = &bodies[contact->a], *b = &bodies[contact->b];
        const Manifold *manifold = &contact->manifold;
        double square = greater(vec3_square(a->velocity_cm_s), vec3_square(b->velocity_cm_s));
        stacked += manifold->count > 1 && fabs(manifold->normal.z) > STACKED_COSINE &&
                   manifold->points[0].separation_cm < CONTACT_MARGIN_CM &&
                   square < STACKED_CM_S * STACKED_CM_S;
        // A lever multiplies the ratio of the masses.
        unequal |= a->hinged || b->hinged ||
                   greater(a->mass_kg, b->mass_kg) > MASS_RATIO * lesser(a->mass_kg, b->mass_kg);
    }
    solver->substeps = solver->member_count > 1 || solver->bouncy ? SUBSTEPS : SUBSTEPS_ALONE;
    if (unequal || stacked >= STACKED_MIN)
        solver->substeps = SUBSTEPS_LOADED;
    solver->converged_cm_s = unequal ? CONVERGED_UNEQUAL_CM_S : CONVERGED_CM_S;
}

static void prepare(Solver *solver, const Island *island)
{
    Workspace *workspace = solver->physics->workspace;
    SolverMemory *memory = solver->memory;
    const int32_t *indices = workspace->island_contacts.items;
    array_set_count(&memory->bodies, solver->physics->bodies.count);
    array_set_count(&memory->contacts, (size_t)island->contact_count);
    array_set_count(&memory->points, (size_t)island->contact_count * MANIFOLD_POINTS_MAX);
    for (int32_t i = 0; i < solver->member_count; i++) {
        solver_body_init(member(solver, i), &solver->physics->bodies.items[solver->members[i]]);
        solver->hinged |= member(solver, i)->body->hinged;
    }
    int32_t deep_count = 0;
    for (int32_t i = 0; i < island->contact_count; i++) {
        Contact *source = &workspace->contacts.items[indices[island->first_contact + i]];
        memory->contacts.items[i].contact = source;
        solver->bouncy |= source->finish.restitution > 0;
        deep_count += source->manifold.points[0].separation_cm < -DEEP_CM;
    }
    solver->push_out_cm_s = greater(
        PUSH_OUT_MAX_CM_S / MAX(MIN(deep_count, solver->member_count), 1), PUSH_OUT_MIN_CM_S);
    choose_effort(solver);
    solver->substep_s = STEP_S / solver->substeps;
    double phase = 2 * PI / SPRING_SUBSTEPS, damping = 2 * DAMPING_RATIO + phase;
    double stiffness = phase * damping;
    solver->softness =
        (Softness){phase / (damping * solver->substep_s), stiffness / (1 + stiffness)};

    memory->points.count = 0;
    array_for_each (contact, &memory->contacts) {
        const Contact *source = contact->contact;
        contact->a = &memory->bodies.items[source->a];
        contact->b = source->b == NO_INDEX ? NULL : &memory->bodies.items[source->b];
        contact->points = &memory->points.items[memory->points.count];
        memory->points.count += (size_t)source->manifold.count;
        solver_contact_prepare(contact, solver->substep_s);
    }
    solver->physics->work += 4 * (int64_t)memory->points.count;
}

static void note_impacts(Solver *solver)
{
    array_for_each (contact, &solver->memory->contacts)
        if (contact->restitution > 0)
            for_each_point (point, contact)
                point->impact_cm_s =
                    -row_speed(&point->normal, &contact->a->velocity, velocity_b(contact));
}

static void warm_start(Solver *solver)
{
    array_for_each (contact, &solver->memory->contacts) {
        Spatial *a = &contact->a->velocity, *b = velocity_b(contact);
        contact->pressed = false;
        for_each_point (point, contact) {
            point->arriving = point->separation_cm > TOUCHING_CM && point->normal.impulse == 0;
            if (point->normal.impulse == 0)
                continue;
            contact->pressed = true;
            row_apply(&point->normal, a, b, point->normal.impulse);
            row_apply(&point->tangents[0], a, b, point->tangents[0].impulse);
            row_apply(&point->tangents[1], a, b, point->tangents[1].impulse);
        }
    }
}

// Coulomb's law, with a round cone.
static inline void solve_friction(SolverPoint *point, double friction, Spatial *a, Spatial *b)
{
    Row *rows = point->tangents;
    double limit = friction * point->normal.impulse, u = 0, v = 0;
    if (limit > 0) {
        u = rows[0].impulse - point->friction_mass * row_speed(&rows[0], a, b);
        v = rows[1].impulse - point->friction_mass * row_speed(&rows[1], a, b);
        double square = u * u + v * v;
        if (square > limit * limit) {
            double scale = limit / sqrt(square);
            u *= scale;
            v *= scale;
        }
    } else if (rows[0].impulse == 0 && rows[1].impulse == 0) {
        return;
    }
    row_apply(&rows[0], a, b, u - rows[0].impulse);
    row_apply(&rows[1], a, b, v - rows[1].impulse);
    rows[0].impulse = u;
    rows[1].impulse = v;
}

// Returns the greatest change of speed. Inlined so that each case of `b` and `pass` is compiled
// alone.
__attribute__((always_inline)) static inline double
solve_contact(const Solver *solver, SolverContact *contact, Spatial *a, Spatial *b, Pass pass)
{
    const Softness *soft = &solver->softness;
    double greatest = 0, per_substep = solver->substeps * FRAMES_PER_SECOND;
    for_each_point (point, contact) {
        Row *row = &point->normal;
        double gap_cm = point->separation_cm;
        // It is slowed in the substep in which it arrives, and no sooner.
        if (pass == PASS_RELAX && gap_cm > TOUCHING_CM && row->impulse == 0)
            continue;
        double speed = row_speed(row, a, b), impulse = row->impulse;
        if (gap_cm > 0) {
            impulse -= point->normal_mass * (speed + gap_cm * per_substep);
        } else if (pass == PASS_PUSH) {
            double bias = greater(gap_cm * soft->rate, -solver->push_out_cm_s);
            impulse = soft->scale * (impulse - point->normal_mass * (speed + bias));
        } else {
            impulse -= point->normal_mass * speed;
        }
        impulse = clamp(impulse, 0, contact->impulse_max);
        double change = impulse - row->impulse;
        if (change == 0)
            continue;
        row->impulse = impulse;
        contact->pressed = true;
        if (!point->has_tangents)
            solver_contact_prepare_friction(contact, point);
        row_apply(row, a, b, change);
        greatest = greater(greatest, fabs(change) * point->inverse_normal_mass);
    }
    if (contact->pressed)
        for_each_point (point, contact)
            solve_friction(point, contact->friction, a, b);
    return greatest;
}

static void limit_hinges(Solver *solver)
{
    for (int32_t i = 0; solver->hinged && i < solver->member_count; i++)
        if (member(solver, i)->body->hinged)
            solver_body_limit(member(solver, i), solver->substep_s);
}

static bool is_finished(Solver *solver, int passes, double greatest_cm_s)
{
    solver->physics->work += (int64_t)solver->memory->points.count;
    return greatest_cm_s < solver->converged_cm_s || passes == PASSES_MAX ||
           !step_may_iterate(solver->physics);
}

__attribute__((always_inline)) static inline void solve(Solver *solver, Pass pass)
{
    for (int passes = 1;; passes++) {
        double greatest = 0;
        array_for_each (contact, &solver->memory->contacts) {
            if (pass == PASS_RELAX && !contact->pressed && !contact->near)
                continue;
            // Copies, which stay in registers.
            Spatial a = contact->a->velocity;
            if (contact->b) {
                Spatial b = contact->b->velocity;
                greatest = greater(greatest, solve_contact(solver, contact, &a, &b, pass));
                contact->b->velocity = b;
            } else {
                greatest = greater(greatest, solve_contact(solver, contact, &a, NULL, pass));
            }
            contact->a->velocity = a;
        }
        limit_hinges(solver);
        if (is_finished(solver, passes, greatest))
            return;
    }
}

static void move(Solver *solver)
{
    solver->elapsed_s += solver->substep_s;
    for (int32_t i = 0; i < solver->member_count; i++)
        spatial_add(&member(solver, i)->displacement, &member(solver, i)->velocity,
                    solver->substep_s);
    array_for_each (contact, &solver->memory->contacts) {
        const Spatial *a = &contact->a->displacement,
                      *b = contact->b ? &contact->b->displacement : NULL;
        double least_cm = INFINITY;
        for_each_point (point, contact) {
            point->separation_cm = point->start_separation_cm + row_measure(&point->normal, a, b) -
                                   point->normal.speed * solver->elapsed_s;
            least_cm = lesser(least_cm, point->separation_cm);
        }
        contact->near = least_cm <= TOUCHING_CM;
    }
}

// Newton's law: a point that has been stopped leaves at that share of the speed of its impact.
static double bounce_contact(SolverContact *contact)
{
    Spatial *a = &contact->a->velocity, *b = velocity_b(contact);
    double greatest = 0;
    for_each_point (point, contact) {
        Row *row = &point->normal;
        if (point->impact_cm_s < BOUNCE_MIN_CM_S ||
            (row->impulse == 0 && point->separation_cm > TOUCHING_CM))
            continue;
        double shortfall = contact->restitution * point->impact_cm_s - row_speed(row, a, b);
        double change = greater(point->normal_mass * shortfall, -row->impulse);
        row->impulse += change;
        row_apply(row, a, b, change);
        point->arriving = contact->pressed = true; // so this impulse warm starts nothing
        greatest = greater(greatest, fabs(change) * point->inverse_normal_mass);
    }
    return greatest;
}

static void bounce(Solver *solver)
{
    for (int passes = 1;; passes++) {
        double greatest = 0;
        array_for_each (contact, &solver->memory->contacts)
            if (contact->restitution > 0)
                greatest = greater(greatest, bounce_contact(contact));
        // Finer than other passes, since an error here shows as spin in the air.
        if (is_finished(solver, passes, 10 * greatest))
            return;
    }
}

static void finish_substep(Solver *solver)
{
    array_for_each (contact, &solver->memory->contacts) {
        if (!contact->pressed)
            continue;
        double pressure = 0;
        for_each_point (point, contact) {
            pressure += point->normal.impulse;
            point->total_impulse += point->normal.impulse;
            // An impact's impulse is no guess at the next substep's.
            if (point->arriving || point->normal.impulse == 0)
                point->normal.impulse = point->tangents[0].impulse = point->tangents[1].impulse = 0;
        }
        contact->a->pressure += pressure;
        if (contact->b)
            contact->b->pressure += pressure;
    }
    for (int32_t i = 0; i < solver->member_count; i++)
        solver_body_resist_rolling(member(solver, i));
}

static void store(Solver *solver)
{
    array_for_each (contact, &solver->memory->contacts)
        solver_contact_store(contact, solver->substep_s);
    for (int32_t i = 0; i < solver->member_count; i++) {
        const SolverBody *body = member(solver, i);
        solver->physics->workspace->outcomes.items[solver->members[i]] = (Outcome){
            body->body->origin_cm,
            vec3_limit(spatial_linear(&body->displacement), PHYSICS_SPEED_MAX_CM_S * STEP_S),
            spatial_angular(&body->displacement),
            spatial_linear(&body->velocity),
            spatial_angular(&body->velocity),
            body->limit_rad_s2};
    }
}

// A body that touches nothing follows its parabola exactly.
static Outcome free_flight(const Body *body)
{
    Vec3 velocity_cm_s = body->velocity_cm_s;
    velocity_cm_s.z -= PHYSICS_GRAVITY_CM_S2 * STEP_S;
    return (Outcome){body->origin_cm,
                     vec3_scale(vec3_add(body->velocity_cm_s, velocity_cm_s), STEP_S / 2),
                     vec3_scale(body->spin_rad_s, STEP_S), velocity_cm_s, body->spin_rad_s};
}

void solver_run(Physics *physics, const Island *island)
{
    Workspace *workspace = physics->workspace;
    const int32_t *members = &workspace->island_bodies.items[island->first_body];
    const Body *first = &physics->bodies.items[members[0]];
    if (island->contact_count == 0 && !first->hinged && !first->held) {
        workspace->outcomes.items[members[0]] = free_flight(first);
        return;
    }
    if (!workspace->solver)
        workspace->solver = memory_new(1, sizeof *workspace->solver);
    Solver solver = {physics, workspace->solver, members, island->body_count};
    prepare(&solver, island);
    for (int substep = 0; substep < solver.substeps; substep++) {
        if (solver.bouncy)
            note_impacts(&solver);
        for (int32_t i = 0; i < solver.member_count; i++)
            solver_body_accelerate(member(&solver, i), solver.substep_s);
        warm_start(&solver);
        limit_hinges(&solver);
        solve(&solver, PASS_PUSH);
        move(&solver);
        solve(&solver, PASS_RELAX);
        if (solver.bouncy)
            bounce(&solver);
        finish_substep(&solver);
    }
    store(&solver);
}

void solver_memory_destroy(SolverMemory *memory)
{
    if (!memory)
        return;
    array_free(&memory->bodies);
    array_free(&memory->contacts);
    array_free(&memory->points);
    free(memory);
}
