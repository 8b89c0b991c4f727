#include "common/render/canvas.h"

// Anything farther is drawn as if it were here, which keeps its inverse depth above the sky's.
#define DEPTH_MAX_CM 1e9

_Static_assert(SCENE_ACTORS_MAX <= UINT16_MAX, "each actor needs a segment of its own");

// Shorter runs are drawn here, a pixel at a time, which is quicker than calling a kernel.
#define KERNEL_RUN_MIN 4

typedef struct ActorPass {
    Canvas *canvas;
    const Sky *sky;
    const Actor *actor;
    uint16_t segment;
    bool two_sided;
    // Of the actor's latest face.
    Tag tag;
    DepthPlane depth;
} ActorPass;

void canvas_clear(Canvas *canvas, View view)
{
    canvas->view = view;
    canvas->row_stride = (size_t)view.width + ROW_PADDING;
    size_t pixel_count = canvas->row_stride * (size_t)view.height;
    array_reserve(&canvas->inverse_depths, pixel_count);
    array_reserve(&canvas->tags, pixel_count);
    memset(canvas->inverse_depths.items, 0, pixel_count * sizeof(float));
    memset(canvas->tags.items, TAG_SKY, pixel_count * sizeof(Tag));
    canvas->levels.count = canvas->faces.count = canvas->coats.count = 0;
    array_push(&canvas->faces, (Face){.segment = SEGMENT_SKY});
}

void canvas_free(Canvas *canvas)
{
    array_free(&canvas->inverse_depths);
    array_free(&canvas->tags);
    array_free(&canvas->faces);
    array_free(&canvas->levels);
    array_free(&canvas->turns);
    array_free(&canvas->actor_views);
    array_free(&canvas->coats);
}

static Tag next_tag(const Canvas *canvas)
{
    return (Tag)canvas->faces.count * 2;
}

static double inverse_of_depth(double depth_cm)
{
    return 1 / clamp(depth_cm, VIEW_NEAR_CM, DEPTH_MAX_CM);
}

static bool may_show(void *context, Patch patch, double nearest_cm)
{
    const Canvas *canvas = ((const ActorPass *)context)->canvas;
    // A little nearer, since a flush face may win the tie.
    float inverse_depth = (float)inverse_of_depth(nearest_cm) * (1 + 4 * (1 - DEPTH_TIE_FACTOR));
    return canvas->kernels->has_farther(canvas->inverse_depths.items, canvas->row_stride, patch,
                                        inverse_depth);
}

static void start_actor(const ActorPass *pass, ActorView *seen)
{
    Canvas *canvas = pass->canvas;
    *seen = look_at_actor(&canvas->view, pass->sky, pass->actor);
    seen->first_coat = canvas->coats.count;
    for (uint32_t i = 0; i < look_coat_count(pass->actor); i++)
        array_push(&canvas->coats, look_coat(seen, i));
}

// The two halves of a box's side share a face, and are then painted in one run.
static void choose_face(ActorPass *pass, uint32_t triangle)
{
    Canvas *canvas = pass->canvas;
    ActorView *seen = &canvas->actor_views.items[pass->segment];
    if (pass->tag == TAG_SKY)
        start_actor(pass, seen);
    const Mesh *mesh = pass->actor->mesh;
    Plane plane = plane_of(mesh, triangle);
    DepthPlane depth = depth_plane(&seen->in_mesh, &plane);
    if (!mesh->surfaces && pass->tag != TAG_SKY && depth.first == pass->depth.first &&
        depth.per_x == pass->depth.per_x && depth.per_y == pass->depth.per_y)
        return;
    pass->tag = next_tag(canvas);
    pass->depth = depth;
    bool is_back = pass->two_sided & (plane_height(&plane, seen->in_mesh.eye) < 0);
    array_push(&canvas->faces,
               (Face){triangle, pass->segment, is_back, (float)depth.per_x, (float)depth.per_y});
}

static void draw_triangle(void *context, uint32_t triangle, const Coverage *coverage)
{
    ActorPass *pass = context;
    choose_face(pass, triangle);
    const Canvas *canvas = pass->canvas;
    DepthPlane depth = pass->depth;
    // The plane of a triangle seen edge-on is all rounding error, so its corners bound it.
    double low = inverse_of_depth(coverage->farthest_cm),
           high = inverse_of_depth(coverage->nearest_cm);
    DepthRamp ramp = {.per_x = (float)depth.per_x, .limit = (float)high};
    for (int y = coverage->top; y < coverage->bottom; y++) {
        Run run = {coverage->left[y], coverage->right[y]};
        // From the far end the ramp only adds, and so a float loses nothing to cancellation.
        int far_x = run.left + (depth.per_x > 0 ? 0 : 1) * (run.right - 1 - run.left);
        ramp.start_x = (float)far_x;
        ramp.start = (float)clamp(depth.first + depth.per_y * y + depth.per_x * far_x, low, high);
        Row row = canvas_row(canvas, y);
        if (run.right - run.left < KERNEL_RUN_MIN)
            draw_pixels(row, run, &ramp, pass->tag, canvas->faces.items);
        else
            canvas->kernels->draw_face(row, run, &ramp, pass->tag, canvas->faces.items);
    }
}

// A floor made of tiles becomes one level, so that each shadow is drawn once.
static void add_to_levels(Canvas *canvas, Bounds bounds, Tag first_tag)
{
    size_t count = canvas->levels.count;
    if (count == 0 ||
        canvas->levels.items[count - 1].bounds.max.z > bounds.max.z + LEVEL_TOLERANCE_CM)
        array_push(&canvas->levels, (Level){bounds, first_tag});
    Level *level = &canvas->levels.items[canvas->levels.count - 1];
    level->bounds = bounds_include(bounds_include(level->bounds, bounds.min), bounds.max);
    level->end_tag = next_tag(canvas);
}

void canvas_draw_actors(Canvas *canvas, const Scene *scene)
{
    array_reserve(&canvas->actor_views, scene->actors.count + 1);
    array_for_each (turn, &canvas->turns) {
        const Actor *actor = &scene->actors.items[turn->actor];
        Tag first_tag = next_tag(canvas);
        Placement placement = placement_of_actor(actor);
        ActorPass pass = {
            canvas, &scene->sky, actor, image_segment_of(turn->actor), placement.two_sided,
            TAG_SKY};
        raster_mesh(&canvas->rasteriser, &canvas->view, actor->mesh, &placement,
                    (RasterVisitor){may_show, draw_triangle, &pass});
        if (isfinite(turn->floor_cm) && next_tag(canvas) > first_tag)
            add_to_levels(canvas, actor->bounds, first_tag);
    }
}
