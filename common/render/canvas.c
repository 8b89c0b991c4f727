#include "common/render/canvas.h"

_Static_assert(SCENE_ACTORS_MAX <= UINT16_MAX, "each actor needs a segment of its own");

typedef struct ActorPass {
    Canvas *canvas;
    const Sky *sky;
    const Actor *actor;
    uint16_t segment;
    Placement placement;
    bool has_started;
    // Of the latest face that was not a speck.
    Tag tag;
    DepthPlane depth;
} ActorPass;

// A vector that straddles two cache lines costs twice as much, so rows start on a line.
#define LINE_SIZE 64
#define LINE_PIXELS (LINE_SIZE / sizeof(Tag))

static void *next_line(void *memory)
{
    return (char *)memory + -(uintptr_t)memory % LINE_SIZE;
}

static void make_buffer(Canvas *canvas, View view)
{
    size_t row_stride =
        ((size_t)view.width + ROW_PADDING + LINE_PIXELS - 1) / LINE_PIXELS * LINE_PIXELS;
    size_t pixel_count = row_stride * (size_t)view.height;
    array_reserve(&canvas->inverse_depths, pixel_count + LINE_PIXELS);
    array_reserve(&canvas->tags, pixel_count + LINE_PIXELS);
    Row first_row = {next_line(canvas->inverse_depths.items), next_line(canvas->tags.items)};
    memset(first_row.inverse_depths, 0, pixel_count * sizeof(float));
    memset(first_row.tags, TAG_SKY, pixel_count * sizeof(Tag));
    canvas->buffer = (Visibility){first_row, row_stride, view.width, view.height};
    look_ray_lengths(&view, &canvas->ray_lengths);
}

void canvas_start(Canvas *canvas, View view)
{
    canvas->view = view;
    if (canvas->buffer.width != view.width || canvas->buffer.height != view.height)
        make_buffer(canvas, view);
    canvas->levels.count = canvas->faces.count = canvas->coats.count = 0;
    array_push(&canvas->faces, (Face){.segment = SEGMENT_SKY});
}

void canvas_free(Canvas *canvas)
{
    array_free(&canvas->inverse_depths);
    array_free(&canvas->tags);
    array_free(&canvas->ray_lengths);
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

static bool may_show(void *context, Patch patch, double nearest_cm)
{
    const Canvas *canvas = ((const ActorPass *)context)->canvas;
    // A little nearer, since a flush face may win the tie.
    float inverse_depth =
        (float)greater(1 / nearest_cm, INVERSE_DEPTH_MIN) * (1 + 4 * (1 - DEPTH_TIE_FACTOR));
    return canvas->kernels->has_farther(canvas->buffer.first_row.inverse_depths,
                                        canvas->buffer.row_stride, patch, inverse_depth);
}

// This waits for the first triangle that may be seen, since most actors have none.
static const ActorView *start_actor(ActorPass *pass)
{
    Canvas *canvas = pass->canvas;
    ActorView *seen = &canvas->actor_views.items[pass->segment];
    if (pass->has_started)
        return seen;
    pass->has_started = true;
    *seen = look_at_actor(&canvas->view, pass->sky, pass->actor);
    seen->first_coat = canvas->coats.count;
    for (uint32_t i = 0; i < look_coat_count(pass->actor); i++)
        array_push(&canvas->coats, look_coat(seen, i));
    return seen;
}

static TriangleSet draw_specks(void *context, const Cluster *cluster, TriangleSet set)
{
    ActorPass *pass = context;
    Canvas *canvas = pass->canvas;
    start_actor(pass);
    array_reserve(&canvas->faces, CLUSTER_TRIANGLES_MAX);
    FaceList list = {canvas->faces.items, canvas->faces.count, pass->segment,
                     pass->placement.mirrored};
    set = canvas->rasteriser.kernels->draw_specks(&canvas->buffer, cluster, set, &list);
    canvas->faces.count = list.count;
    return set;
}

// The two halves of a box's side share a face, and are then painted in one run.
static void choose_face(ActorPass *pass, uint32_t triangle)
{
    const ActorView *seen = start_actor(pass);
    const Mesh *mesh = pass->actor->mesh;
    Plane plane = plane_of(mesh, triangle);
    DepthPlane depth = depth_plane(&seen->in_mesh, &plane);
    if (!mesh->surfaces && pass->tag != TAG_SKY && depth.first == pass->depth.first &&
        depth.per_x == pass->depth.per_x && depth.per_y == pass->depth.per_y)
        return;
    pass->tag = next_tag(pass->canvas);
    pass->depth = depth;
    bool is_back = pass->placement.two_sided && plane_height(&plane, seen->in_mesh.eye) < 0;
    array_push(&pass->canvas->faces, (Face){triangle, pass->segment, is_back});
}

static void draw_triangle(void *context, uint32_t triangle, const Coverage *coverage)
{
    ActorPass *pass = context;
    choose_face(pass, triangle);
    const Canvas *canvas = pass->canvas;
    canvas->kernels->draw_face(canvas->buffer, coverage, pass->depth, pass->tag,
                               canvas->faces.items);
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
        ActorPass pass = {canvas, &scene->sky, actor, image_segment_of(turn->actor),
                          placement_of_actor(actor)};
        raster_mesh(&canvas->rasteriser, &canvas->view, actor->mesh, &pass.placement,
                    (RasterVisitor){may_show, draw_specks, draw_triangle, &pass});
        if (isfinite(turn->floor_cm) && next_tag(canvas) > first_tag)
            add_to_levels(canvas, actor->bounds, first_tag);
    }
}
