// Turns the visibility buffer into an image. Each pixel is painted once, in a run with its
// neighbours on the same face, however many surfaces lay behind it.
#include "common/render/visibility_buffer.h"

// Neighbouring runs that are sampled, and wait to be painted together.
typedef struct PixelSpan {
    Run run;
    const ShadedMaterial *coat; // NULL if none wait
    bool repeats;
} PixelSpan;

static const FaceShading *find_look(VisibilityBuffer *vis_buffer, uint32_t face_index)
{
    Painter *painter = &vis_buffer->painter;
    uint32_t slot = face_index % LOOK_SLOT_COUNT;
    if (painter->slot_faces[slot] != face_index) {
        painter->slot_faces[slot] = face_index;
        const Face *face = &vis_buffer->faces.items[face_index];
        const ActorView *seen = &vis_buffer->actor_views.items[face->segment];
        shading_face(seen, vis_buffer->coats.items + seen->first_coat, face,
                     &painter->slot_looks[slot]);
    }
    return &painter->slot_looks[slot];
}

static void finish_stretch(VisibilityBuffer *vis_buffer, PixelSpan *stretch)
{
    if (stretch->coat)
        vis_buffer->texturing->paint_coat(vis_buffer->painter.colors, stretch->run, stretch->coat,
                                          stretch->repeats, &vis_buffer->painter.samples);
    stretch->coat = NULL;
}

static void extend_stretch(VisibilityBuffer *vis_buffer, PixelSpan *stretch, Run run,
                           const FaceShading *look)
{
    if (look->coat != stretch->coat || look->repeats != stretch->repeats) {
        finish_stretch(vis_buffer, stretch);
        *stretch = (PixelSpan){run, look->coat, look->repeats};
    }
    stretch->run.right = run.right;
}

// Returns how many runs there are. On a dense mesh each has a face of its own, and memory would
// keep every one waiting if it were not asked for in good time.
static int find_runs(VisibilityBuffer *vis_buffer, const Tag *tags)
{
    Painter *painter = &vis_buffer->painter;
    int count = vis_buffer->kernels->find_runs(tags, vis_buffer->view.width, painter->run_ends);
    for (int i = 0; i < count; i++) {
        uint32_t face_index = tags[painter->run_ends[i] - 1] / 2;
        if (face_index == 0)
            continue;
        const Face *face = &vis_buffer->faces.items[face_index];
        const Mesh *mesh = vis_buffer->actor_views.items[face->segment].actor->mesh;
        __builtin_prefetch(&mesh->clusters.triangles[face->triangle]);
        if (mesh->surfaces) {
            __builtin_prefetch(&mesh->surfaces[face->triangle]);
            __builtin_prefetch(&mesh->surfaces[face->triangle].has_uvs);
        }
    }
    return count;
}

static void paint_row(VisibilityBuffer *vis_buffer, const Sky *sky, int y)
{
    static const Gradient NO_SUN = {0};
    const Kernels *kernels = vis_buffer->kernels;
    PackedColor *colors = vis_buffer->painter.colors;
    Row row = visibility_row(&vis_buffer->buffer, y);
    SkyRow sky_row = shading_sky_row(&vis_buffer->view, &vis_buffer->ray_lengths, sky, y);
    PixelSpan stretch = {0};
    Run run = {0, 0};
    for (int i = 0, count = find_runs(vis_buffer, row.tags); i < count; i++) {
        run = (Run){run.right, vis_buffer->painter.run_ends[i]};
        Tag tag = row.tags[run.left];
        if (tag == TAG_SKY) {
            finish_stretch(vis_buffer, &stretch);
            kernels->paint_sky(colors, run, &sky_row);
            continue;
        }
        const FaceShading *look = find_look(vis_buffer, tag / 2);
        bool is_shadowed = look->receives_shadows && (tag & TAG_SHADOWED);
        if (look->finish == FINISH_COAT) {
            extend_stretch(vis_buffer, &stretch, run, look);
            vis_buffer->texturing->sample_face(&vis_buffer->painter.samples, run, &look->mapping,
                                               is_shadowed ? &NO_SUN : &look->facing,
                                               row.inverse_depths, y);
            continue;
        }
        finish_stretch(vis_buffer, &stretch);
        PackedColor color = is_shadowed ? look->coat->shaded : look->lit_color;
        if (look->finish == FINISH_CHECKER)
            kernels->paint_checker(colors, run, color, &look->mapping, row.inverse_depths, y);
        else
            kernels->paint_plain(colors, run, color);
    }
    finish_stretch(vis_buffer, &stretch);
}

void visibility_buffer_resolve(VisibilityBuffer *vis_buffer, const Sky *sky, Image *image)
{
    Painter *painter = &vis_buffer->painter;
    memset(painter->slot_faces, TAG_SKY, sizeof painter->slot_faces);
    for (int y = 0; y < image->height; y++) {
        size_t start = (size_t)y * (size_t)image->width;
        paint_row(vis_buffer, sky, y);
        vis_buffer->kernels->finish_row(painter->colors, visibility_row(&vis_buffer->buffer, y),
                                        image->width, image->rgb + 3 * start, image->depth + start);
    }
}

void visibility_buffer_resolve_segments(const VisibilityBuffer *vis_buffer, uint16_t *segments)
{
    for (int y = 0; y < vis_buffer->view.height; y++) {
        const Tag *tags = visibility_row(&vis_buffer->buffer, y).tags;
        for (int x = 0; x < vis_buffer->view.width; x++)
            *segments++ = vis_buffer->faces.items[tags[x] / 2].segment;
    }
}
