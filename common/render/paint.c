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
        canvas->kernels->paint_coat(canvas->painter.colors, stretch->run, stretch->coat,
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

static void paint_row(Canvas *canvas, const Sky *sky, int y)
{
    static const Gradient NO_SUN = {0};
    const Kernels *kernels = canvas->kernels;
    PackedColor *colors = canvas->painter.colors;
    Row row = canvas_row(canvas, y);
    SkyRow sky_row = look_sky_row(&canvas->view, sky, y);
    Stretch stretch = {0};
    int width = canvas->view.width;
    for (Run run = {0, 0}; run.left < width; run.left = run.right) {
        run.right = kernels->find_change(row.tags, (Run){run.left, width});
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
            kernels->sample_face(&canvas->painter.samples, run, &look->mapping,
                                 is_shadowed ? &NO_SUN : &look->facing, row.inverse_depths, y);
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
        canvas->kernels->store_row(painter->colors, canvas_row(canvas, y).inverse_depths,
                                   image->width, image->rgb + 3 * start, image->depth + start);
    }
}

void canvas_paint_segments(const Canvas *canvas, uint16_t *segments)
{
    for (int y = 0; y < canvas->view.height; y++) {
        const Tag *tags = canvas_row(canvas, y).tags;
        for (int x = 0; x < canvas->view.width; x++)
            *segments++ = canvas->faces.items[tags[x] / 2].segment;
    }
}
