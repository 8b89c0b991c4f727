#include "common/asset/model.h"

#include <assert.h>

#include "common/asset/cooked.h"
#include "common/base/hash.h"
#include "common/base/map.h"

// Distinct values, in order of first use. There is room for all, so they never move.
typedef struct Pool {
    size_t value_size;
    uint8_t *values;
    uint32_t count;
    Map by_hash;
} Pool;

typedef struct Pools {
    Pool vertices, uvs, normals;
} Pools;

static Pool pool_create(size_t value_size, size_t capacity)
{
    return (Pool){value_size, memory_new(capacity, value_size)};
}

// Returns the value's index.
static uint32_t pool_add(Pool *pool, const void *value)
{
    assert(pool->value_size > 0);
    uint64_t hash = hash_bytes(value, pool->value_size, 0);
    uint8_t *place = map_get(&pool->by_hash, hash);
    if (!place || memcmp(place, value, pool->value_size) != 0) {
        place = memcpy(pool->values + pool->count++ * pool->value_size, value, pool->value_size);
        map_put(&pool->by_hash, hash, place);
    }
    return (uint32_t)((size_t)(place - pool->values) / pool->value_size);
}

static void pool_write_and_free(Pool *pool, Bytes *cooked)
{
    bytes_append(cooked, pool->values, pool->count * pool->value_size);
    free(pool->values);
    map_free(&pool->by_hash);
}

static Uv transform_uv(Uv uv, const ModelMaterial *material)
{
    double u = uv.u, v = uv.v;
    if (material) {
        u = u * material->uv_scale[0] + material->uv_offset[0];
        v = v * material->uv_scale[1] + material->uv_offset[1];
    }
    return (Uv){(float)clamp(u, -COOKED_UV_MAX, COOKED_UV_MAX),
                (float)clamp(1 - v, -COOKED_UV_MAX, COOKED_UV_MAX)};
}

static CookedTriangle cook_triangle(const Model *model, size_t index, Pools *pools)
{
    const Surface *surface = &model->surfaces.items[index];
    const ModelMaterial *material =
        model->materials.count ? &model->materials.items[surface->material] : NULL;
    Normal first = surface->normals[0];
    CookedTriangle cooked = {.material = material ? surface->material : 0};
    for (int i = 0; i < 3; i++) {
        uint32_t vertex = model->triangles.items[index].corners[i];
        cooked.vertices[i] =
            model->rig.count ? vertex : pool_add(&pools->vertices, &model->vertices.items[vertex]);
        if (surface->has_uvs) {
            Uv uv = transform_uv(surface->uvs[i], material);
            cooked.uvs[i] = 1 + pool_add(&pools->uvs, &uv);
        }
        if (first.x != 0 || first.y != 0 || first.z != 0)
            cooked.normals[i] = 1 + pool_add(&pools->normals, &surface->normals[i]);
    }
    return cooked;
}

static void write_magic(const char *magic, uint8_t version, Bytes *cooked)
{
    bytes_append(cooked, magic, COOKED_MAGIC_SIZE);
    array_push(cooked, version);
}

static void write_image(const ImportedImage *image, int version, Bytes *cooked)
{
    assert(version > 1 || !image->has_alpha);
    const int32_t header[] = {image->width, image->height, (int32_t)imported_image_channels(image)};
    bytes_append(cooked, header, (version == 1 ? 2 : 3) * sizeof *header);
    bytes_append(cooked, image->pixels, imported_image_bytes(image));
}

// The materials as they are stored, and their images in order of first use.
typedef struct Palette {
    Array(CookedMaterial) materials;
    Array(const ImportedImage *) images;
} Palette;

static uint32_t palette_add_image(Palette *palette, const Model *model, uint32_t number)
{
    if (number == COOKED_NONE)
        return COOKED_NONE;
    const ImportedImage *image = &model->images.items[number - 1];
    for (uint32_t i = 0; i < palette->images.count; i++)
        if (palette->images.items[i] == image)
            return i + 1;
    array_push(&palette->images, image);
    return (uint32_t)palette->images.count;
}

// A setting that changes no pixel is left out, so that it does not call for version 2.
static Palette palette_create(const Model *model)
{
    Palette palette = {0};
    array_for_each (material, &model->materials) {
        CookedMaterial cooked = {color_pack(material->color), color_pack(material->emissive)};
        cooked.image = palette_add_image(&palette, model, material->image);
        if (cooked.emissive)
            cooked.emissive_image = palette_add_image(&palette, model, material->emissive_image);
        if (cooked.image && model->images.items[material->image - 1].has_alpha)
            cooked.alpha_cutoff = material->alpha_cutoff;
        cooked.clamps = material->clamps && (cooked.image || cooked.emissive_image);
        array_push(&palette.materials, cooked);
    }
    return palette;
}

static uint8_t version_needed(const Model *model, const Palette *palette)
{
    bool is_new = model->colors.count || model->instances.count || model->rig.count;
    array_for_each (material, &palette->materials)
        is_new |= material->emissive || material->clamps;
    array_for_each (image, &palette->images)
        is_new |= (*image)->has_alpha;
    return is_new ? 2 : 1;
}

static void write_version_1_palette(const Palette *palette, Bytes *cooked)
{
    uint32_t images_written = 0;
    array_for_each (material, &palette->materials) {
        const uint32_t fields[] = {material->color, material->image};
        bytes_append(cooked, fields, sizeof fields);
        if (material->image > images_written)
            write_image(palette->images.items[images_written++], 1, cooked);
    }
}

static void write_version_2_sections(const Model *model, const Palette *palette, Bytes *cooked)
{
    array_for_each (colors, &model->colors)
        bytes_append(cooked, colors, sizeof *colors);
    array_for_each (instance, &model->instances)
        bytes_append(cooked, instance, sizeof *instance);
    array_for_each (image, &palette->images)
        write_image(*image, 2, cooked);
    array_for_each (material, &palette->materials)
        bytes_append(cooked, material, sizeof *material);
    if (model->rig.count)
        bytes_append(cooked, model->rig.items, model->rig.count);
}

void model_cook(const Model *model, Bytes *cooked)
{
    size_t count = model->triangles.count;
    Pools pools = {pool_create(sizeof(Vec3), MAX(3 * count, model->vertices.count)),
                   pool_create(sizeof(Uv), 3 * count), pool_create(sizeof(Normal), 3 * count)};
    if (model->rig.count) {
        pools.vertices.count = (uint32_t)model->vertices.count;
        memcpy(pools.vertices.values, model->vertices.items, model->vertices.count * sizeof(Vec3));
    }
    CookedTriangle *triangles = memory_new(count, sizeof *triangles);
    for (size_t i = 0; i < count; i++)
        triangles[i] = cook_triangle(model, i, &pools);
    Palette palette = palette_create(model);
    uint8_t version = version_needed(model, &palette);

    CookedCounts counts = {pools.vertices.count, pools.uvs.count, pools.normals.count,
                           (uint32_t)count, (uint32_t)model->materials.count};
    CookedExtraCounts extra = {(uint32_t)model->colors.count, (uint32_t)model->instances.count,
                               (uint32_t)palette.images.count, (uint32_t)model->rig.count};
    write_magic(COOKED_MESH_MAGIC, version, cooked);
    bytes_append(cooked, &counts, sizeof counts);
    if (version > 1)
        bytes_append(cooked, &extra, sizeof extra);
    pool_write_and_free(&pools.vertices, cooked);
    pool_write_and_free(&pools.uvs, cooked);
    pool_write_and_free(&pools.normals, cooked);
    bytes_append(cooked, triangles, count * sizeof *triangles);
    if (version == 1)
        write_version_1_palette(&palette, cooked);
    else
        write_version_2_sections(model, &palette, cooked);
    array_free(&palette.materials);
    array_free(&palette.images);
    free(triangles);
}

void image_cook(const ImportedImage *image, Bytes *cooked)
{
    write_magic(COOKED_TEXTURE_MAGIC, COOKED_TEXTURE_VERSION, cooked);
    write_image(image, COOKED_TEXTURE_VERSION, cooked);
}

static void free_name_refs(NameRefs *mentions)
{
    array_for_each (mention, mentions)
        free(mention->name);
    array_free(mentions);
}

void model_free(Model *model)
{
    array_free(&model->vertices);
    array_free(&model->triangles);
    array_free(&model->surfaces);
    free_name_refs(&model->libraries);
    free_name_refs(&model->material_names);
    array_free(&model->materials);
    array_for_each (image, &model->images)
        free(image->pixels);
    array_free(&model->colors);
    array_free(&model->instances);
    array_free(&model->rig);
    array_free(&model->images);
}
