#include "common/render/flow.h"

#include "common/base/text.h"

// Beyond what a face's slope explains, a point may be this far from the surface that is seen at its
// target, in widths of a pixel. It allows for curved meshes.
#define DEPTH_TOLERANCE_PX 0.5
#define OWNER_GONE (-1)
#define VECTOR_RUN_MIN_PX 6 // a shorter run is tested more quickly pixel by pixel

typedef struct ActorFlow {
    bool is_set;
    int32_t later_owner; // or OWNER_GONE
    Displacement move;   // unless it is skinned
    // Only if it is skinned, at either moment.
    const Mesh *later_mesh;
    Projection from, to;
} ActorFlow;

// Takes the moves of the eye and of its rays, in the view's axes.
static Displacement displacement_of(const View *view, Vec3 eye, PixelRays rays)
{
    Vec3 scale = {1, view->pinhole.fx, -view->pinhole.fy};
    Gradient axes[3];
    for (int i = 0; i < 3; i++) {
        double factor = vec3_axis(scale, i);
        axes[i] = (Gradient){
            (float)(factor * vec3_axis(eye, i)), (float)(factor * vec3_axis(rays.first, i)),
            (float)(factor * vec3_axis(rays.per_x, i)), (float)(factor * vec3_axis(rays.per_y, i))};
    }
    return (Displacement){.forward = axes[0], .right = axes[1], .down = axes[2]};
}

// The projections are subtracted first, so that equal ones give exactly no flow.
static Displacement rigid_displacement(const View *view, const EyeRays *in_mesh,
                                       const Projection *from, const Projection *to)
{
    Basis change = {vec3_sub(to->axes.forward, from->axes.forward),
                    vec3_sub(to->axes.right, from->axes.right),
                    vec3_sub(to->axes.up, from->axes.up)};
    const PixelRays *rays = &in_mesh->rays;
    return displacement_of(
        view,
        vec3_add(basis_to_world(&change, in_mesh->eye), vec3_sub(to->origin_cm, from->origin_cm)),
        (PixelRays){basis_to_world(&change, rays->first), basis_to_world(&change, rays->per_x),
                    basis_to_world(&change, rays->per_y)});
}

// The sky is infinitely far away, so only the camera's turn moves it.
static ActorFlow sky_flow(const Flow *flow)
{
    static const Placement IN_WORLD = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    const View *view = &flow->now->view;
    Projection from = raster_projection(view, &IN_WORLD);
    Projection to = raster_projection(&flow->later->view, &IN_WORLD);
    EyeRays in_world = {view->eye_cm, view_rays(view)};
    return (ActorFlow){true, .move = rigid_displacement(view, &in_world, &from, &to)};
}

void flow_start(Flow *flow, const LabelKernels *kernels, const VisibilityBuffer *now,
                VisibilityBuffer *later)
{
    flow->kernels = kernels;
    flow->now = now;
    flow->later = later;
    array_reserve(&flow->actors, now->poser.scene->actors.count + 1);
    flow->actors.items[0] = sky_flow(flow);
    array_for_each (item, &now->draw_order)
        flow->actors.items[item->slot + 1].is_set = false;
    memset(flow->slot_faces, 0, sizeof flow->slot_faces);
}

static bool has_same_triangles(const Mesh *a, const Mesh *b)
{
    return a->triangle_count == b->triangle_count && a->shape_hash == b->shape_hash &&
           text_equal(a->name, b->name);
}

// An actor that is no longer drawn moves as if it had stood still.
static ActorFlow follow_actor(Flow *flow, const ActorView *seen)
{
    Poser *poser = &flow->later->poser;
    const Actor *actor = seen->actor, *later = scene_actor(poser->scene, actor->id);
    ActorFlow found = {true, OWNER_GONE};
    Placement from = placement_of_actor(actor), to = from;
    if (later && (later->flags & ACTOR_VISIBLE) && actor_has_volume(later)) {
        const Mesh *mesh = poser_actor(poser, later)->mesh;
        if (has_same_triangles(actor->mesh, mesh)) {
            found.later_owner = scene_slot(poser->scene, later) + 1;
            found.later_mesh = mesh->posed_bones || actor->mesh->posed_bones ? mesh : NULL;
            to = placement_of_actor(later);
        }
    }
    found.from = raster_projection(&flow->now->view, &from);
    found.to = raster_projection(&flow->later->view, &to);
    found.move = rigid_displacement(&flow->now->view, &seen->in_mesh, &found.from, &found.to);
    return found;
}

static const ActorFlow *find_actor(Flow *flow, uint16_t owner)
{
    ActorFlow *found = &flow->actors.items[owner];
    if (!found->is_set)
        *found = follow_actor(flow, &flow->now->actor_views.items[owner]);
    return found;
}

static Displacement skinned_displacement(const Flow *flow, const ActorFlow *actor, const Face *face)
{
    const ActorView *seen = &flow->now->actor_views.items[face->owner];
    const Mesh *mesh = seen->actor->mesh;
    Intrinsics pinhole = flow->now->view.pinhole;
    Terms moves[3];
    for (int i = 0; i < 3; i++) {
        Vec3 move =
            vec3_sub(point_in_view(&actor->to, mesh_corner(actor->later_mesh, face->triangle, i)),
                     point_in_view(&actor->from, mesh_corner(mesh, face->triangle, i)));
        moves[i] = terms_of((Vec3){move.y * pinhole.fx, move.z * -pinhole.fy, move.x});
    }
    Plane plane = plane_of(mesh, face->triangle);
    Barycentrics shares = barycentrics_of(&seen->terms, seen->in_mesh.eye, &plane);
    return (Displacement){gradient_between(&shares, moves[0][0], moves[1][0], moves[2][0]),
                          gradient_between(&shares, moves[0][1], moves[1][1], moves[2][1]),
                          gradient_between(&shares, moves[0][2], moves[1][2], moves[2][2])};
}

static const Displacement *find_face(Flow *flow, const ActorFlow *actor, uint32_t face_index)
{
    uint32_t slot = face_index % FLOW_CACHE_SLOTS;
    if (flow->slot_faces[slot] != face_index) {
        flow->slot_faces[slot] = face_index;
        flow->slot_moves[slot] =
            skinned_displacement(flow, actor, &flow->now->faces.items[face_index]);
    }
    return &flow->slot_moves[slot];
}

// Fills `pixels`, or the row's targets if that is NULL.
static void move_run(Flow *flow, float *pixels, Run run, const Displacement *move,
                     const FlowRow *row)
{
    if (pixels)
        flow->kernels->paint_flow(pixels, run, move, row);
    else
        flow->kernels->find_targets(&flow->targets, run, move, row);
}

static void move_row(Flow *flow, const LabelRow *row, float *pixels)
{
    const View *view = &flow->now->view;
    FlowRow flow_row = {
        .inverse_depths = row->row.inverse_depths,
        .y = row->y,
        .centre_x = (float)(view->pinhole.cx - 0.5),
        .centre_y = (float)(view->pinhole.cy - 0.5),
        .width = view->width,
        .height = view->height,
        .row_stride = (int)flow->later->buffer.row_stride,
    };
    const int *face_end = row->face_run_ends;
    for (int i = 0; i < row->actor_run_count; i++) {
        Run whole = row->actor_runs[i].run;
        const ActorFlow *actor = find_actor(flow, row->actor_runs[i].owner);
        if (!actor->later_mesh) {
            move_run(flow, pixels, whole, &actor->move, &flow_row);
            continue;
        }
        while (*face_end <= whole.left)
            face_end++;
        for (int left = whole.left; left < whole.right; left = *face_end++)
            move_run(flow, pixels, (Run){left, *face_end},
                     find_face(flow, actor, row->row.tags[left] / 2), &flow_row);
    }
}

void flow_paint_row(Flow *flow, const LabelRow *row, float *pixels)
{
    move_row(flow, row, pixels);
}

// The mask

static TargetFace target_face(const Flow *flow, Tag tag, int32_t owner, bool is_back)
{
    const Face *face = &flow->later->faces.items[tag / 2];
    TargetFace target = {tag, face->owner == owner && face->is_back == is_back,
                         .tolerance = (float)(DEPTH_TOLERANCE_PX / flow->now->view.pinhole.fx)};
    if (target.is_same_surface && owner != 0) {
        const ActorView *seen = &flow->later->actor_views.items[owner];
        Plane plane = plane_of(seen->actor->mesh, face->triangle);
        DepthPlane depth = depth_plane(&seen->in_mesh, &plane);
        target.slope = (float)((fabs(depth.per_x) + fabs(depth.per_y)) / 2);
    }
    return target;
}

static void test_run(Flow *flow, int32_t owner, bool is_back, Run run, bool *pixels)
{
    Row later = flow->later->buffer.first_row;
    while (run.left < run.right) {
        int32_t index = flow->targets.indices[run.left];
        Tag tag = index == FLOW_TARGET_NONE ? TAG_SKY : later.tags[index];
        TargetFace target = target_face(flow, tag, owner, is_back);
        const LabelKernels *kernels =
            run.right - run.left < VECTOR_RUN_MIN_PX ? &LABEL_KERNELS_PORTABLE : flow->kernels;
        run.left = kernels->test_targets(pixels, run, &flow->targets, later, &target);
    }
}

void flow_paint_valid_row(Flow *flow, const LabelRow *row, bool *pixels)
{
    move_row(flow, row, NULL);
    for (int i = 0, left = 0; i < row->face_run_count; left = row->face_run_ends[i++]) {
        const Face *face = &flow->now->faces.items[row->row.tags[left] / 2];
        test_run(flow, find_actor(flow, face->owner)->later_owner, face->is_back,
                 (Run){left, row->face_run_ends[i]}, pixels);
    }
}

size_t flow_bytes(const Flow *flow)
{
    return ARRAY_BYTES(&flow->actors);
}

void flow_free(Flow *flow)
{
    array_free(&flow->actors);
}
