#include "common/asset/mtl_images.h"

#include "common/asset/cooked.h"
#include "common/asset/path_resolve.h"
#include "common/base/text.h"

// An alpha this near to 0 or 255 is clear or solid, and any other asks for blending.
#define ALPHA_MARGIN 16

const char *mtl_images_find(MtlImages *images, const MtlMap *map)
{
    if (!map->name)
        return NULL;
    array_for_each (file, &images->files)
        if (file->first_use->file == map->file && text_equal(file->first_use->name, map->name))
            return file->path;
    Path found;
    Error cause;
    MapFile file = {map};
    if (path_resolve_find(images->folder, map->name, map->file, images->obj_path, &found, &cause))
        file.path = text_duplicate(found.text);
    else
        import_warn(images->folder->notes, "%s:%d: %s. A plain material is used", map->file,
                    map->line, cause.message);
    array_push(&images->files, file);
    return file.path;
}

static bool same_path(const char *a, const char *b)
{
    return a && b ? text_equal(a, b) : a == b;
}

// The image has no pixels if it cannot be read.
static ImportedImage read_image(MtlImages *images, const char *path)
{
    ImportedImage image = {0};
    MapFile *file = images->files.items;
    while (path && !same_path(file->path, path))
        file++;
    if (!path || file->is_unreadable || images->error->kind != ERROR_NONE)
        return image;
    Error cause;
    ImageImportResult result = image_import_read(images->folder, path, &image, &cause);
    file->is_unreadable = result != IMAGE_IMPORT_READ;
    if (result == IMAGE_IMPORT_UNREADABLE)
        import_warn(images->folder->notes, "%s. A plain material is used", cause.message);
    if (result == IMAGE_IMPORT_TOO_LARGE)
        *images->error = cause;
    return image;
}

// An alpha channel also holds such things as gloss, or the tint of glass. So unless map_d names
// it, it makes holes only if nearly all of it is clear or solid. Nothing is made to vanish whole.
static void choose_holes(MtlImages *images, const char *path, bool is_mask, ImportedImage *image)
{
    size_t area = imported_image_area(image), kept = 0, blended = 0;
    for (size_t i = 0; i < area; i++) {
        int alpha = image->pixels[4 * i + 3];
        kept += alpha >= ALPHA_CUTOFF_DEFAULT;
        blended += alpha >= ALPHA_MARGIN && alpha <= 255 - ALPHA_MARGIN;
    }
    bool asks_for_blending = 4 * blended > area || kept == 0;
    bool has_holes = kept > 0 && kept < area && (is_mask || !asks_for_blending);
    if (asks_for_blending && !images->has_warned_of_blending)
        import_warn(images->folder->notes, "%s: is partly transparent, but is drawn %s", path,
                    has_holes ? "with holes where it is less than half opaque" : "opaque");
    images->has_warned_of_blending |= asks_for_blending;
    if (!has_holes)
        imported_image_drop_alpha(image);
}

// 3ds Max names the colour's file as the mask even if it has no alpha, and then means no holes.
static ImportedImage make_image(MtlImages *images, const MapImage *recipe)
{
    ImportedImage image = read_image(images, recipe->color_path), mask = {0};
    const char *mask_path = recipe->mask_path;
    if (mask_path && !same_path(mask_path, recipe->color_path)) {
        imported_image_drop_alpha(&image);
        imported_image_limit_sides(&image);
        mask = read_image(images, mask_path);
    }
    if (mask.pixels)
        image = imported_image_apply_mask(image, mask);
    if (image.has_alpha && recipe->may_have_holes)
        choose_holes(images, mask_path ? mask_path : recipe->color_path, mask_path != NULL, &image);
    else
        imported_image_drop_alpha(&image);
    return image;
}

static uint32_t add_image(MtlImages *images, MapImage recipe)
{
    array_for_each (known, &images->images) {
        if (!same_path(known->color_path, recipe.color_path))
            continue;
        bool is_opaque = known->number && !images->model->images.items[known->number - 1].has_alpha;
        // A mask of another size has changed the image's own.
        bool is_plain =
            is_opaque && (!known->mask_path || same_path(known->mask_path, known->color_path));
        if (recipe.may_have_holes
                ? known->may_have_holes && same_path(known->mask_path, recipe.mask_path)
                : is_plain)
            return known->number;
    }
    ImportedImage image = make_image(images, &recipe);
    recipe.number = image.pixels ? model_add_image(images->model, image) : COOKED_NONE;
    array_push(&images->images, recipe);
    return recipe.number;
}

uint32_t mtl_images_add_color(MtlImages *images, const char *color_path, const char *mask_path)
{
    return color_path || mask_path ? add_image(images, (MapImage){color_path, mask_path, true})
                                   : COOKED_NONE;
}

uint32_t mtl_images_add_opaque(MtlImages *images, const char *path)
{
    return path ? add_image(images, (MapImage){path}) : COOKED_NONE;
}

void mtl_images_free(MtlImages *images)
{
    array_for_each (file, &images->files)
        free(file->path);
    array_free(&images->files);
    array_free(&images->images);
}
