// Brings a model within the limits of a cooked mesh, by scaling its images down.
#include "common/asset/cooked.h"
#include "common/asset/model.h"

// An image of no more pixels than this is not scaled down.
#define IMAGE_AREA_MIN (32 * 32)

static size_t count_image_bytes(const Model *model)
{
    size_t bytes = 0;
    array_for_each (image, &model->images)
        bytes += imported_image_bytes(image);
    return bytes;
}

// Halves the largest image again and again. Returns false if that cannot save so much.
static bool save_image_bytes(Model *model, size_t bytes)
{
    for (size_t saved = 0; saved < bytes;) {
        ImportedImage *largest = model->images.items;
        array_for_each (image, &model->images)
            if (imported_image_area(image) > imported_image_area(largest))
                largest = image;
        if (!largest || imported_image_area(largest) <= (size_t)IMAGE_AREA_MIN)
            return false;
        size_t before = imported_image_bytes(largest);
        imported_image_halve(largest);
        saved += before - imported_image_bytes(largest);
    }
    return true;
}

uint32_t model_add_image(Model *model, ImportedImage image)
{
    imported_image_limit_sides(&image);
    array_push(&model->images, image);
    size_t bytes = count_image_bytes(model);
    if (bytes > ASSET_MAX_BYTES)
        save_image_bytes(model, bytes - ASSET_MAX_BYTES);
    return (uint32_t)model->images.count;
}

static void drop_unused_alpha(Model *model)
{
    for (uint32_t i = 0; i < model->images.count; i++) {
        bool is_cut_out = false;
        array_for_each (material, &model->materials)
            is_cut_out |= material->image == i + 1 && material->alpha_cutoff > 0;
        if (!is_cut_out)
            imported_image_drop_alpha(&model->images.items[i]);
    }
}

static void note_scaling(const Model *model, const char *path, ImportNotes *notes)
{
    int count = 0, longest = 0;
    array_for_each (image, &model->images) {
        if (image->halvings > 0) {
            count++;
            longest = MAX(longest, MAX(image->width, image->height));
        }
    }
    if (count > 0)
        import_warn(notes,
                    "%s: %d texture%s scaled down, to at most %d pixels a side. The limits are %d "
                    "a side, and %zu MiB for a mesh with its textures",
                    path, count, count == 1 ? " is" : "s are", longest, TEXTURE_SIDE_MAX,
                    ASSET_MAX_BYTES >> 20);
}

bool model_cook_within_limits(Model *model, const char *path, ImportNotes *notes, Bytes *cooked,
                              Error *error)
{
    uint64_t triangles = instances_count_triangles(model->instances.items, model->instances.count,
                                                   model->triangles.count);
    if (triangles > COOKED_TRIANGLES_MAX)
        return error_input(error,
                           "%s: has %llu triangles, counting each copy of a part, and the limit is "
                           "%d. Decimate the mesh, or spawn the copies from the script",
                           path, (unsigned long long)triangles, COOKED_TRIANGLES_MAX);
    drop_unused_alpha(model);
    size_t start = cooked->count;
    for (model_cook(model, cooked); cooked->count - start > ASSET_MAX_BYTES;
         model_cook(model, cooked)) {
        size_t size = cooked->count - start,
               shape_size = size - MIN(count_image_bytes(model), size);
        if (!save_image_bytes(model, size - ASSET_MAX_BYTES))
            return error_input(error,
                               "%s: takes %.1f MiB without its textures, and the limit is %zu with "
                               "them. Decimate the mesh",
                               path, (double)shape_size / (1 << 20), ASSET_MAX_BYTES >> 20);
        cooked->count = start;
    }
    note_scaling(model, path, notes);
    return true;
}
