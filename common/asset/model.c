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
        cooked.vertices[i] = pool_add(&pools->vertices, &model->vertices.items[vertex]);
        if (surface->has_uvs) {
            Uv uv = transform_uv(surface->uvs[i], material);
            cooked.uvs[i] = 1 + pool_add(&pools->uvs, &uv);
        }
        if (first.x != 0 || first.y != 0 || first.z != 0)
            cooked.normals[i] = 1 + pool_add(&pools->normals, &surface->normals[i]);
    }
    return cooked;
}

static void write_magic(const char *magic, Bytes *cooked)
{
    bytes_append(cooked, magic, COOKED_MAGIC_SIZE);
    array_push(cooked, COOKED_VERSION);
}

static void write_image(const ImportedImage *image, Bytes *cooked)
{
    const int32_t sides[] = {image->width, image->height};
    bytes_append(cooked, sides, sizeof sides);
    bytes_append(cooked, image->rgb, image_import_bytes(image));
}

static void write_materials(const Model *model, Bytes *cooked)
{
    uint32_t pictures_written = 0;
    array_for_each (material, &model->materials) {
        const uint32_t fields[] = {color_pack(material->color), material->image};
        bytes_append(cooked, fields, sizeof fields);
        if (material->image > pictures_written)
            write_image(&model->images.items[pictures_written++], cooked);
    }
}

void model_cook(const Model *model, Bytes *cooked)
{
    size_t count = model->triangles.count;
    Pools pools = {pool_create(sizeof(Vec3), 3 * count), pool_create(sizeof(Uv), 3 * count),
                   pool_create(sizeof(Normal), 3 * count)};
    CookedTriangle *triangles = memory_new(count, sizeof *triangles);
    for (size_t i = 0; i < count; i++)
        triangles[i] = cook_triangle(model, i, &pools);

    CookedCounts counts = {pools.vertices.count, pools.uvs.count, pools.normals.count,
                           (uint32_t)count, (uint32_t)model->materials.count};
    write_magic(COOKED_MESH_MAGIC, cooked);
    bytes_append(cooked, &counts, sizeof counts);
    pool_write_and_free(&pools.vertices, cooked);
    pool_write_and_free(&pools.uvs, cooked);
    pool_write_and_free(&pools.normals, cooked);
    bytes_append(cooked, triangles, count * sizeof *triangles);
    write_materials(model, cooked);
    free(triangles);
}

void image_cook(const ImportedImage *image, Bytes *cooked)
{
    write_magic(COOKED_TEXTURE_MAGIC, cooked);
    write_image(image, cooked);
}

static void free_name_refs(NameRefs *mentions)
{
    array_for_each (add_name_ref, mentions)
        free(add_name_ref->name);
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
        free(image->rgb);
    array_free(&model->images);
}
