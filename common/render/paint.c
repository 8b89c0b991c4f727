// Turns the visibility buffer into an image. Each pixel is painted once, in a run with its
// neighbours on the same face, however many surfaces lay behind it.
#include "common/render/canvas.h"

// Neighbouring runs that are sampled, and wait to be painted together.
typedef struct Stretch {
    Run run;
    const Coat *coat; // NULL if none wait
    bool repeats;
} Stretch;

static const FaceLook *find_look(Canvas *canvas, uint32_t face_index)
{
    Painter *painter = &canvas->painter;
    uint32_t slot = face_index % LOOK_SLOT_COUNT;
    if (painter->slot_faces[slot] != face_index) {
        painter->slot_faces[slot] = face_index;
        const Face *face = &canvas->faces.items[face_index];
        const ActorView *seen = &canvas->actor_views.items[face->segment];
        look_face(seen, canvas->coats.items + seen->first_coat, face, &painter->slot_looks[slot]);
    }
    return &painter->slot_looks[slot];
}

static void finish_stretch(Canvas *canvas, Stretch *stretch)
{
    if (stretch->coat)
        canvas->texturing->paint_coat(canvas->painter.colors, stretch->run, stretch->coat,
                                      stretch->repeats, &canvas->painter.samples);
    stretch->coat = NULL;
}

static void extend_stretch(Canvas *canvas, Stretch *stretch, Run run, const FaceLook *look)
{
    if (look->coat != stretch->coat || look->repeats != stretch->repeats) {
        finish_stretch(canvas, stretch);
        *stretch = (Stretch){run, look->coat, look->repeats};
    }
    stretch->run.right = run.right;
}

// Returns how many runs there are. On a dense mesh each has a face of its own, and memory would
// keep every one waiting if it were not asked for in good time.
static int find_runs(Canvas *canvas, const Tag *tags)
{
    Painter *painter = &canvas->painter;
    int count = canvas->kernels->find_runs(tags, canvas->view.width, painter->run_ends);
    for (int i = 0; i < count; i++) {
        uint32_t face_index = tags[painter->run_ends[i] - 1] / 2;
        if (face_index == 0)
            continue;
        const Face *face = &canvas->faces.items[face_index];
        const Mesh *mesh = canvas->actor_views.items[face->segment].actor->mesh;
        __builtin_prefetch(&mesh->clusters.triangles[face->triangle]);
        if (mesh->surfaces) {
            __builtin_prefetch(&mesh->surfaces[face->triangle]);
            __builtin_prefetch(&mesh->surfaces[face->triangle].has_uvs);
        }
    }
    return count;
}

static void paint_row(Canvas *canvas, const Sky *sky, int y)
{
    static const Gradient NO_SUN = {0};
    const Kernels *kernels = canvas->kernels;
    PackedColor *colors = canvas->painter.colors;
    Row row = visibility_row(&canvas->buffer, y);
    SkyRow sky_row = look_sky_row(&canvas->view, &canvas->ray_lengths, sky, y);
    Stretch stretch = {0};
    Run run = {0, 0};
    for (int i = 0, count = find_runs(canvas, row.tags); i < count; i++) {
        run = (Run){run.right, canvas->painter.run_ends[i]};
        Tag tag = row.tags[run.left];
        if (tag == TAG_SKY) {
            finish_stretch(canvas, &stretch);
            kernels->paint_sky(colors, run, &sky_row);
            continue;
        }
        const FaceLook *look = find_look(canvas, tag / 2);
        bool is_shadowed = look->receives_shadows && (tag & TAG_SHADOWED);
        if (look->finish == FINISH_COAT) {
            extend_stretch(canvas, &stretch, run, look);
            canvas->texturing->sample_face(&canvas->painter.samples, run, &look->mapping,
                                           is_shadowed ? &NO_SUN : &look->facing,
                                           row.inverse_depths, y);
            continue;
        }
        finish_stretch(canvas, &stretch);
        PackedColor color = is_shadowed ? look->coat->shaded : look->lit_color;
        if (look->finish == FINISH_CHECKER)
            kernels->paint_checker(colors, run, color, &look->mapping, row.inverse_depths, y);
        else
            kernels->paint_plain(colors, run, color);
    }
    finish_stretch(canvas, &stretch);
}

void canvas_paint(Canvas *canvas, const Sky *sky, Image *image)
{
    Painter *painter = &canvas->painter;
    memset(painter->slot_faces, TAG_SKY, sizeof painter->slot_faces);
    for (int y = 0; y < image->height; y++) {
        size_t start = (size_t)y * (size_t)image->width;
        paint_row(canvas, sky, y);
        canvas->kernels->finish_row(painter->colors, visibility_row(&canvas->buffer, y),
                                    image->width, image->rgb + 3 * start, image->depth + start);
    }
}

void canvas_paint_segments(const Canvas *canvas, uint16_t *segments)
{
    for (int y = 0; y < canvas->view.height; y++) {
        const Tag *tags = visibility_row(&canvas->buffer, y).tags;
        for (int x = 0; x < canvas->view.width; x++)
            *segments++ = canvas->faces.items[tags[x] / 2].segment;
    }
}
