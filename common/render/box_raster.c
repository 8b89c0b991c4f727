// Draws a box into the visibility buffer, as the up to three sides that face the eye. Most of a
// built world is boxes, and this is several times quicker than rasterising their triangles.
#include "common/render/visibility_buffer.h"

// An edge with less slope than this runs along a row.
#define LEVEL_EDGE_SLOPE 0x1p-30
// Far more than rounding can move an edge.
#define PATCH_MARGIN_PX 1e-2

// first + per_x * x + per_y * y, at pixel (x, y).
typedef DepthPlane Linear;

static inline Linear combine(Linear a, double a_share, Linear b, double b_share)
{
    return (Linear){a.first * a_share + b.first * b_share, a.per_x * a_share + b.per_x * b_share,
                    a.per_y * a_share + b.per_y * b_share};
}

// Rows are cut as those of a triangle are.
static void keep_rows_inside(Patch *patch, Linear inside)
{
    if (inside.per_y == 0) {
        patch->bottom = inside.first < 0 ? patch->top : patch->bottom;
        return;
    }
    int row =
        first_centre_past(0.5 + ROW_NUDGE - inside.first / inside.per_y, patch->top, patch->bottom);
    *(inside.per_y > 0 ? &patch->top : &patch->bottom) = row;
}

// Keeps the pixels where `inside` is positive. The floats depend only on where the line lies, so
// two sides that share it meet exactly, even if they belong to two boxes.
static inline void add_edge(BoxSide *side, Linear inside)
{
    if (fabs(inside.per_x) <= LEVEL_EDGE_SLOPE * fabs(inside.per_y)) {
        keep_rows_inside(&side->patch, inside);
        return;
    }
    double to_line = -inside.first / (inside.per_x * inside.per_x + inside.per_y * inside.per_y);
    side->edges[side->edge_count++] =
        (Edge){(float)(inside.per_x * to_line + 1), (float)(inside.per_y * to_line),
               (float)(-inside.per_y / inside.per_x), -(uint32_t)(inside.per_x > 0)};
}

// Sets the patch and the nearest depth of all its sides, and returns whether any may show.
static bool bound_box(const VisibilityBuffer *vis_buffer, const Actor *actor, double distance_cm,
                      BoxSide *side)
{
    const View *view = &vis_buffer->view;
    const Basis *axes = &view->axes;
    Basis reaches = {vec3_abs(axes->forward), vec3_abs(axes->right), vec3_abs(axes->up)};
    Bounds seen =
        bounds_around(basis_to_local(axes, vec3_sub(bounds_centre(actor->bounds), view->eye_cm)),
                      basis_to_local(&reaches, bounds_half_size(actor->bounds)));
    double nearest_cm = greater(seen.min.x, distance_cm * vis_buffer->corner_cosine);
    double nearest = 1 / greater(nearest_cm, VIEW_NEAR_CM);
    Patch patch = patch_around(view, seen, view->pinhole.fx * nearest, PATCH_MARGIN_PX);
    side->patch = patch;
    side->nearest = (float)greater(nearest, INVERSE_DEPTH_MIN);
    Patch bands = {patch.columns, patch.top / BAND_HEIGHT, howmany(patch.bottom, BAND_HEIGHT)};
    return !patch_is_empty(patch) &&
           vis_buffer->kernels->has_farther(vis_buffer->band_depths, vis_buffer->buffer.row_stride,
                                            bands, side->nearest * BAND_DEPTH_MARGIN);
}

// One axis of a box, turned so that the eye is on its positive side.
typedef struct BoxAxis {
    Linear rays;            // how far a pixel's ray goes along it, for each cm of depth
    double gap_cm, span_cm; // from the eye back to the nearer plane, and to the farther
    uint32_t triangle;      // of the nearer side
} BoxAxis;

static inline BoxAxis box_axis(const VisibilityBuffer *vis_buffer, const Actor *actor, int index,
                               Vec3 direction)
{
    const PixelRays *rays = &vis_buffer->rays;
    double eye_cm = vec3_dot(direction, vec3_sub(vis_buffer->view.eye_cm, actor->pose.location_cm));
    double stretch = vec3_axis(actor->stretch, index), half_cm = fabs(stretch) / 2;
    direction = vec3_scale(direction, copysign(1, eye_cm));
    return (BoxAxis){{vec3_dot(direction, rays->first), vec3_dot(direction, rays->per_x),
                      vec3_dot(direction, rays->per_y)},
                     fabs(eye_cm) - half_cm,
                     fabs(eye_cm) + half_cm,
                     4 * (uint32_t)index + 2 * ((eye_cm > 0) == (stretch > 0))};
}

// A ray meets the side's plane at depth -gap / rays, and there lies between each other pair of
// planes.
static void outline_side(BoxSide *side, const BoxAxis *axis, const BoxAxis *others[2])
{
    side->edge_count = 0;
    for (int i = 0; i < 2; i++) {
        add_edge(side, combine(axis->rays, others[i]->gap_cm, others[i]->rays, -axis->gap_cm));
        add_edge(side, combine(axis->rays, -others[i]->span_cm, others[i]->rays, axis->gap_cm));
    }
    side->depth = combine(axis->rays, -1 / axis->gap_cm, (Linear){0}, 0);
    side->per_x = (float)clamp(side->depth.per_x, -1 / VIEW_NEAR_CM, 1 / VIEW_NEAR_CM);
    if (side->nearest >= 1 / VIEW_NEAR_CM)
        add_edge(side, combine((Linear){1 / VIEW_NEAR_CM}, 1, side->depth, -1));
}

bool visibility_buffer_draw_box(VisibilityBuffer *vis_buffer, const Actor *actor, uint16_t owner,
                                double distance_cm)
{
    BoxSide side;
    if (!bound_box(vis_buffer, actor, distance_cm, &side))
        return false;
    const BoxAxis axes[] = {box_axis(vis_buffer, actor, 0, actor->axes.forward),
                            box_axis(vis_buffer, actor, 1, actor->axes.right),
                            box_axis(vis_buffer, actor, 2, actor->axes.up)};
    Patch patch = side.patch;
    array_reserve(&vis_buffer->faces, COUNT_OF(axes));
    size_t first_face = vis_buffer->faces.count, count = first_face;
    for (int i = 0; i < 3; i++) {
        if (!(axes[i].gap_cm > 0))
            continue;
        side.patch = patch;
        outline_side(&side, &axes[i], (const BoxAxis *[]){&axes[i == 0], &axes[2 - (i == 2)]});
        vis_buffer->faces.items[count] = (Face){axes[i].triangle, owner};
        count += vis_buffer->boxes->draw_side(&vis_buffer->buffer, vis_buffer->band_depths, &side,
                                              (Tag)count * 2, vis_buffer->faces.items);
    }
    vis_buffer->faces.count = count;
    return count > first_face;
}
