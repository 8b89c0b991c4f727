#include "common/render/canvas.h"

// Anything farther is drawn as if it were here, which keeps its inverse depth above the sky's.
#define DEPTH_MAX_CM 1e9

_Static_assert(SCENE_ACTORS_MAX <= UINT16_MAX, "each actor needs a segment of its own");

typedef struct ActorPass {
    Canvas *canvas;
    ActorView seen;
    uint16_t segment;
    // Of the actor's latest face.
    Tag tag;
    Plane plane;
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
    canvas->levels.count = canvas->faces.count = 0;
    array_push(&canvas->faces, (Face){.segment = SEGMENT_SKY});
}

void canvas_free(Canvas *canvas)
{
    array_free(&canvas->inverse_depths);
    array_free(&canvas->tags);
    array_free(&canvas->faces);
    array_free(&canvas->levels);
    raster_free(&canvas->rasteriser);
}

static Tag next_tag(const Canvas *canvas)
{
    return (Tag)canvas->faces.count * 2;
}

static bool planes_equal(const Plane *a, const Plane *b)
{
    return a->offset_cm == b->offset_cm && a->normal.x == b->normal.x &&
           a->normal.y == b->normal.y && a->normal.z == b->normal.z;
}

// The two halves of a box's side share a face, and are then painted in one run.
static void choose_face(ActorPass *pass, const Triangle *triangle)
{
    Plane plane = look_plane(pass->seen.actor, triangle);
    if (pass->tag != TAG_SKY && planes_equal(&plane, &pass->plane))
        return;
    pass->tag = next_tag(pass->canvas);
    pass->plane = plane;
    pass->depth = look_depth_plane(&pass->seen, &plane);
    Face face = look_face(&pass->seen, &plane, &pass->depth);
    face.segment = pass->segment;
    array_push(&pass->canvas->faces, face);
}

static void draw_triangle(void *context, const Triangle *triangle, const Coverage *coverage)
{
    ActorPass *pass = context;
    choose_face(pass, triangle);
    DepthPlane depth = pass->depth;
    // The plane of a triangle seen edge-on is all rounding error, so its corners bound it.
    double low = 1 / clamp(coverage->farthest_cm, VIEW_NEAR_CM, DEPTH_MAX_CM);
    double high = 1 / clamp(coverage->nearest_cm, VIEW_NEAR_CM, DEPTH_MAX_CM);
    DepthRamp ramp = {.per_x = (float)depth.per_x, .limit = (float)high};
    for (int y = coverage->top; y < coverage->bottom; y++) {
        Run run = {coverage->left[y], coverage->right[y]};
        if (run.left >= run.right)
            continue;
        // From the far end the ramp only adds, and so a float loses nothing to cancellation.
        int far_x = depth.per_x > 0 ? run.left : run.right - 1;
        ramp.start_x = (float)far_x;
        ramp.start = (float)clamp(depth.first + depth.per_y * y + depth.per_x * far_x, low, high);
        pass->canvas->kernels->draw_face(canvas_row(pass->canvas, y), run, &ramp, pass->tag);
    }
}

// A floor made of tiles becomes one level, so that each shadow is drawn once.
static void add_to_levels(Canvas *canvas, Bounds bounds, Tag first_tag)
{
    size_t count = canvas->levels.count;
    if (count == 0 || canvas->levels.items[count - 1].bounds.max.z != bounds.max.z)
        array_push(&canvas->levels, (Level){bounds, first_tag});
    Level *level = &canvas->levels.items[canvas->levels.count - 1];
    level->bounds = bounds_include(bounds_include(level->bounds, bounds.min), bounds.max);
    level->end_tag = next_tag(canvas);
}

void canvas_draw_actors(Canvas *canvas, const Scene *scene)
{
    array_for_each (actor, &scene->actors) {
        if (!(actor->flags & ACTOR_VISIBLE) || !actor_has_volume(actor))
            continue;
        Tag first_tag = next_tag(canvas);
        ActorPass pass = {canvas, look_at_actor(&canvas->view, &scene->sky, actor),
                          image_segment_of((ActorId)(actor - scene->actors.items)), TAG_SKY};
        Placement placement = placement_of_actor(actor);
        raster_mesh(&canvas->rasteriser, &canvas->view, actor->mesh, &placement, draw_triangle,
                    &pass);
        if ((actor->flags & ACTOR_RECEIVES_SHADOW) && next_tag(canvas) > first_tag)
            add_to_levels(canvas, actor->bounds, first_tag);
    }
}
