// The order in which actors are drawn. Near ones go first, so that those behind them can be
// skipped. Floors go last, from the highest down, so that the faces of each level have neighbouring
// tags.
#include "common/model/versions.h"
#include "common/render/visibility_buffer.h"

static bool may_be_in_view(const Vec3 sides[VIEW_SIDE_COUNT], Vec3 centre_cm, Vec3 half_size_cm)
{
    for (int i = 0; i < VIEW_SIDE_COUNT; i++)
        if (vec3_dot(sides[i], centre_cm) < -vec3_dot(vec3_abs(sides[i]), half_size_cm))
            return false;
    return true;
}

// A total order, so that the result does not depend on how qsort treats ties.
static int compare_turns(const void *left, const void *right)
{
    const DrawItem *a = left, *b = right;
    if (a->floor_cm != b->floor_cm)
        return a->floor_cm > b->floor_cm ? -1 : 1;
    if (a->distance_squared != b->distance_squared)
        return a->distance_squared < b->distance_squared ? -1 : 1;
    return a->actor - b->actor;
}

bool canvas_is_own_body(const VisibilityBuffer *vis_buffer, const Actor *actor)
{
    Vec3 eye_cm = vis_buffer->view.eye_cm;
    if (!(actor->flags & ACTOR_PAWN) || !bounds_overlap(&actor->bounds, &(Bounds){eye_cm, eye_cm}))
        return false;
    // The eye of a pawn that touches this one is a whole diameter from its axis.
    double from_axis_cm = vec3_length(vec3_flat(vec3_sub(eye_cm, actor->pose.location_cm)));
    return !rule_only_own_body_is_hidden(vis_buffer->render_version) ||
           from_axis_cm < actor->size_cm.x / 2;
}

void visibility_buffer_sort_actors(VisibilityBuffer *vis_buffer, const Scene *scene)
{
    const View *view = &vis_buffer->view;
    Vec3 sides[VIEW_SIDE_COUNT];
    for (int i = 0; i < VIEW_SIDE_COUNT; i++)
        sides[i] = basis_to_world(&view->axes, view_side(view, i));

    vis_buffer->turns.count = 0;
    array_for_each (actor, &scene->actors) {
        Vec3 centre_cm = vec3_sub(bounds_centre(actor->bounds), view->eye_cm);
        Vec3 half_size_cm = bounds_half_size(actor->bounds);
        if (!(actor->flags & ACTOR_VISIBLE) || !actor_has_volume(actor) ||
            canvas_is_own_body(vis_buffer, actor) ||
            !may_be_in_view(sides, centre_cm, half_size_cm))
            continue;
        double floor_cm = shading_is_floor(view, actor) ? actor->bounds.max.z : INFINITY;
        Vec3 gap_cm = vec3_max(vec3_sub(vec3_abs(centre_cm), half_size_cm), (Vec3){0, 0, 0});
        array_push(&vis_buffer->turns, (DrawItem){(ActorId)(actor - scene->actors.items), floor_cm,
                                                  vec3_dot(gap_cm, gap_cm)});
    }
    if (vis_buffer->turns.count > 1)
        qsort(vis_buffer->turns.items, vis_buffer->turns.count, sizeof(DrawItem), compare_turns);
}
