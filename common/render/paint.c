// Turns the visibility buffer into an image. Each pixel is painted once, in a run with its
// neighbours on the same face, however many surfaces lay behind it.
#include "common/render/canvas.h"

static void paint_row(const Canvas *canvas, const Sky *sky, int y, PackedColor *colors)
{
    const Kernels *kernels = canvas->kernels;
    Row row = canvas_row(canvas, y);
    SkyRow sky_row = look_sky_row(&canvas->view, sky, y);
    int width = canvas->view.width;
    for (Run run = {0, 0}; run.left < width; run.left = run.right) {
        run.right = kernels->find_change(row.tags, (Run){run.left, width});
        Tag tag = row.tags[run.left];
        const Face *face = &canvas->faces.items[tag / 2];
        PackedColor color = tag & TAG_SHADOWED ? face->shadowed_color : face->lit_color;
        if (tag == TAG_SKY)
            kernels->paint_sky(colors, run, &sky_row);
        else if (face->has_checker)
            kernels->paint_checker(colors, run, color, &face->checker, row.inverse_depths, y);
        else
            kernels->paint_plain(colors, run, color);
    }
}

void canvas_paint(const Canvas *canvas, const Sky *sky, Image *image)
{
    PackedColor colors[IMAGE_SIDE_MAX + ROW_PADDING];
    for (int y = 0; y < image->height; y++) {
        size_t start = (size_t)y * (size_t)image->width;
        paint_row(canvas, sky, y, colors);
        canvas->kernels->store_row(colors, canvas_row(canvas, y).inverse_depths, image->width,
                                   image->rgb + 3 * start, image->depth + start);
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
