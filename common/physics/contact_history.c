#include "common/physics/contact_history.h"

#include "common/physics/body.h"

// A contact lasts until its shapes are this far apart.
#define APART_CM 0.5

static bool is_push(const Contact *contact)
{
    return contact->force_max < INFINITY;
}

double contact_likeness(const Contact *a, const Contact *b)
{
    return a->other == b->other && is_push(a) == is_push(b) && !a->is_extra && !b->is_extra
               ? vec3_dot(a->manifold.normal, b->manifold.normal)
               : -1;
}

// Each old point's forces go to the nearest new one, so that their sum survives a change of points.
static void inherit_forces(Contact *contact, const Contact *old)
{
    const Manifold *manifold = &contact->manifold;
    for (int i = 0; i < old->manifold.count; i++) {
        if (old->normal_forces[i] == 0)
            continue;
        int nearest = NO_INDEX;
        double least = INFINITY;
        for (int j = 0; j < manifold->count; j++) {
            double square = vec3_square(
                vec3_sub(manifold->points[j].anchor_a_cm, old->manifold.points[i].anchor_a_cm));
            if (square < least && manifold->points[j].separation_cm < APART_CM) {
                least = square;
                nearest = j;
            }
        }
        if (nearest == NO_INDEX)
            return;
        contact->normal_forces[nearest] += old->normal_forces[i];
        contact->friction_forces[nearest] =
            vec3_add(contact->friction_forces[nearest], old->friction_forces[i]);
    }
}

void contact_warm_start(Physics *physics, Contact *contact)
{
    const Contacts *olds = &physics->bodies.items[contact->a].contacts;
    const Contact *best = NULL;
    double most = SAME_CONTACT;
    memset(contact->normal_forces, 0, sizeof contact->normal_forces);
    memset(contact->friction_forces, 0, sizeof contact->friction_forces);
    contact->touching = false;
    physics->work += 2 + (int64_t)olds->count / 4;
    array_for_each (old, olds) {
        contact->touching |= old->other == contact->other;
        if (contact_likeness(old, contact) > most) {
            most = contact_likeness(old, contact);
            best = old;
        }
    }
    if (best)
        inherit_forces(contact, best);
}

static double total_impulse(const Contact *contact)
{
    double total = 0;
    for (int i = 0; i < contact->manifold.count; i++)
        total += contact->impulses[i];
    return total;
}

// The bodies still have their velocities from before the step.
static double closing_speed_cm_s(const Physics *physics, const Contact *contact, Vec3 point_cm)
{
    const Body *bodies = physics->bodies.items;
    Vec3 other_cm_s = contact->b == NO_INDEX ? vec3_scale(contact->motion_cm, 1 / STEP_S)
                                             : body_velocity_at(&bodies[contact->b], point_cm);
    return vec3_dot(vec3_sub(other_cm_s, body_velocity_at(&bodies[contact->a], point_cm)),
                    contact->manifold.normal);
}

// Adds to the pair's event, in which the point and the normal are sums weighted by impulse for now.
static void add_to_event(Physics *physics, size_t first_event, const Contact *contact)
{
    Workspace *workspace = physics->workspace;
    const Body *body = &physics->bodies.items[contact->a];
    size_t index = first_event;
    while (index < workspace->events.count &&
           workspace->events.items[index].other != contact->other)
        index++;
    if (index == workspace->events.count)
        array_push(&workspace->events, (ContactEvent){body->id, contact->other});
    ContactEvent *event = &workspace->events.items[index];
    const Manifold *manifold = &contact->manifold;
    for (int i = 0; i < manifold->count; i++) {
        Vec3 point_cm = vec3_add(manifold->centre_cm, manifold->points[i].anchor_a_cm);
        event->point_cm = vec3_along(event->point_cm, point_cm, contact->impulses[i]);
        event->normal = vec3_along(event->normal, manifold->normal, contact->impulses[i]);
        event->impulse_kg_cm_s += contact->impulses[i];
        if (contact->impulses[i] > 0)
            event->speed_cm_s =
                greater(closing_speed_cm_s(physics, contact, point_cm), event->speed_cm_s);
    }
}

static int compare_events(const void *left, const void *right)
{
    const ContactEvent *a = left, *b = right;
    return a->body != b->body ? (a->body > b->body) - (a->body < b->body)
                              : (a->other > b->other) - (a->other < b->other);
}

void contacts_finish(Physics *physics)
{
    Workspace *workspace = physics->workspace;
    array_for_each (index, &workspace->awake) {
        Body *body = &physics->bodies.items[*index];
        size_t first_event = workspace->events.count;
        body->contacts.count = 0;
        for (int32_t i = workspace->paths.items[*index].first_contact; i != NO_INDEX;
             i = workspace->contacts.items[i].next) {
            Contact *contact = &workspace->contacts.items[i];
            bool pressed = total_impulse(contact) > 0;
            if (pressed && !contact->touching)
                add_to_event(physics, first_event, contact);
            contact->touching =
                pressed || (contact->touching && contact->end_separation_cm < APART_CM);
            if (contact->touching)
                array_push(&body->contacts, *contact);
        }
    }
    array_for_each (event, &workspace->events) {
        Vec3 normal = vec3_unit(event->normal);
        event->normal =
            vec3_square(normal) > 0 ? vec3_without_negative_zero(normal) : (Vec3){0, 0, 1};
        double impulse = event->impulse_kg_cm_s;
        event->point_cm = vec3_without_negative_zero(
            vec3_div(event->point_cm, (Vec3){impulse, impulse, impulse}));
    }
    if (workspace->events.count > 1)
        qsort(workspace->events.items, workspace->events.count, sizeof(ContactEvent),
              compare_events);
}
