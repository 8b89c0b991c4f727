#include "common/asset/cooked.h"

// Where the tables of a mesh are in its bytes. They need not be aligned.
typedef struct Tables {
    CookedCounts counts;
    const uint8_t *vertices, *uvs, *normals, *triangles;
} Tables;

// The materials so far. Each texture belongs to the first that uses it.
typedef struct Palette {
    MeshMaterial materials[COOKED_MATERIALS_MAX];
    const Texture *textures[COOKED_MATERIALS_MAX + 1]; // NULL at COOKED_NONE
    uint32_t material_count, texture_count;
} Palette;

static bool damaged(Error *error, const char *why)
{
    return error_input(error, "the mesh or texture is damaged: %s", why);
}

static bool take(Span *unread, size_t size, const uint8_t **data, Error *error)
{
    if (size > unread->size)
        return damaged(error, "it is cut short");
    *data = unread->data;
    *unread = (Span){unread->data + size, unread->size - size};
    return true;
}

static bool take_copy(Span *unread, void *value, size_t size, Error *error)
{
    const uint8_t *data;
    return take(unread, size, &data, error) && memcpy(value, data, size);
}

static Texture *take_texture(Span *unread, const char *name, Error *error)
{
    int32_t sides[2];
    const uint8_t *rgb;
    bool ok = take_copy(unread, sides, sizeof sides, error) &&
              ((MIN(sides[0], sides[1]) >= 1 && MAX(sides[0], sides[1]) <= TEXTURE_SIDE_MAX) ||
               damaged(error, "a texture's size is out of range")) &&
              take(unread, 3 * (size_t)sides[0] * (size_t)sides[1], &rgb, error);
    return ok ? texture_create(name, sides[0], sides[1], rgb) : NULL;
}

static bool take_material(Span *unread, const char *name, Palette *palette, Error *error)
{
    PackedColor color;
    uint32_t texture;
    if (!take_copy(unread, &color, sizeof color, error) ||
        !take_copy(unread, &texture, sizeof texture, error))
        return false;
    if (color > 0xffffff || texture > palette->texture_count + 1)
        return damaged(error, "a material is out of range");
    if (texture > palette->texture_count &&
        !(palette->textures[++palette->texture_count] = take_texture(unread, name, error)))
        return false;
    palette->materials[palette->material_count++] =
        (MeshMaterial){color_unpack(color), palette->textures[texture]};
    return true;
}

static void destroy_textures(const MeshMaterial *materials, uint32_t count)
{
    // Backward, so that a texture is compared only while it exists.
    for (uint32_t i = count; i-- > 0;) {
        uint32_t first = 0;
        while (materials[first].texture != materials[i].texture)
            first++;
        if (first == i && materials[i].texture)
            texture_destroy((Texture *)materials[i].texture);
    }
}

static bool floats_are_within(const uint8_t *data, size_t count, float limit)
{
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, data + i * sizeof value, sizeof value);
        if (!(fabsf(value) <= limit))
            return false;
    }
    return true;
}

static bool take_tables(Span *unread, Tables *tables, Error *error)
{
    const CookedCounts *counts = &tables->counts;
    if (!take_copy(unread, &tables->counts, sizeof *counts, error))
        return false;
    if (counts->triangles < 1 || counts->triangles > COOKED_TRIANGLES_MAX || counts->vertices < 1 ||
        MAX(counts->vertices, MAX(counts->uvs, counts->normals)) > 3 * counts->triangles ||
        counts->materials > COOKED_MATERIALS_MAX)
        return damaged(error, "a count is out of range");
    return take(unread, counts->vertices * sizeof(Vec3), &tables->vertices, error) &&
           take(unread, counts->uvs * sizeof(Uv), &tables->uvs, error) &&
           take(unread, counts->normals * sizeof(Normal), &tables->normals, error) &&
           take(unread, counts->triangles * sizeof(CookedTriangle), &tables->triangles, error) &&
           ((floats_are_within(tables->uvs, 2 * (size_t)counts->uvs, COOKED_UV_MAX) &&
             floats_are_within(tables->normals, 3 * (size_t)counts->normals, 1)) ||
            damaged(error, "a UV or a normal is out of range"));
}

static bool vertices_are_valid(const Vec3 *vertices, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            if (!(fabs(vec3_axis(vertices[i], axis)) <= COOKED_COORDINATE_MAX))
                return false;
    return true;
}

// Either all three corners have an entry in the table, or none has.
static bool look_up(const uint32_t indices[3], const uint8_t *table, uint32_t count, void *entries,
                    size_t entry_size)
{
    for (size_t i = 0; i < 3; i++) {
        if (indices[i] > count || (indices[i] == COOKED_NONE) != (indices[0] == COOKED_NONE))
            return false;
        if (indices[i] != COOKED_NONE)
            memcpy((uint8_t *)entries + i * entry_size, table + (indices[i] - 1) * entry_size,
                   entry_size);
    }
    return true;
}

static bool unpack_triangle(const Tables *tables, uint32_t index, Triangle *triangle,
                            Surface *surface)
{
    const CookedCounts *counts = &tables->counts;
    CookedTriangle cooked;
    memcpy(&cooked, tables->triangles + index * sizeof cooked, sizeof cooked);
    memcpy(triangle->corners, cooked.vertices, sizeof cooked.vertices);
    surface->material = (uint16_t)cooked.material;
    surface->has_uvs = cooked.uvs[0] != COOKED_NONE;
    return MAX(cooked.vertices[0], MAX(cooked.vertices[1], cooked.vertices[2])) <
               counts->vertices &&
           cooked.material < MAX(counts->materials, 1) &&
           look_up(cooked.uvs, tables->uvs, counts->uvs, surface->uvs, sizeof(Uv)) &&
           look_up(cooked.normals, tables->normals, counts->normals, surface->normals,
                   sizeof(Normal));
}

static Mesh *build_mesh(const char *name, const Tables *tables, const Palette *palette,
                        Error *error)
{
    const CookedCounts *counts = &tables->counts;
    Vec3 *vertices = memory_copy(tables->vertices, counts->vertices * sizeof *vertices);
    Triangle *triangles = memory_new(counts->triangles, sizeof *triangles);
    Surface *surfaces = memory_new(counts->triangles, sizeof *surfaces);
    bool ok = vertices_are_valid(vertices, counts->vertices) ||
              damaged(error, "a vertex is out of range");
    for (uint32_t i = 0; ok && i < counts->triangles; i++)
        ok = unpack_triangle(tables, i, &triangles[i], &surfaces[i]) ||
             damaged(error, "an index is out of range");
    MeshParts parts = {
        .vertices = vertices,
        .triangles = triangles,
        .surfaces = counts->uvs || counts->normals || counts->materials ? surfaces : NULL,
        .materials = palette->materials,
        .vertex_count = counts->vertices,
        .triangle_count = counts->triangles,
        .material_count = counts->materials,
    };
    Mesh *mesh = ok ? mesh_create_from_parts(name, &parts) : NULL;
    free(vertices);
    free(triangles);
    free(surfaces);
    return mesh;
}

static Mesh *take_mesh(Span *unread, const char *name, Error *error)
{
    Tables tables;
    Palette *palette = memory_new(1, sizeof *palette);
    bool ok = take_tables(unread, &tables, error);
    while (ok && palette->material_count < tables.counts.materials)
        ok = take_material(unread, name, palette, error);
    Mesh *mesh = ok ? build_mesh(name, &tables, palette, error) : NULL;
    if (!mesh)
        destroy_textures(palette->materials, palette->material_count);
    free(palette);
    return mesh;
}

static bool starts_with(Span bytes, const char *magic)
{
    return bytes.size >= COOKED_MAGIC_SIZE && memcmp(bytes.data, magic, COOKED_MAGIC_SIZE) == 0;
}

bool cooked_decode(Asset *asset, Error *error)
{
    Span unread = bytes_span(&asset->bytes);
    asset->kind = starts_with(unread, COOKED_MESH_MAGIC)      ? ASSET_MESH
                  : starts_with(unread, COOKED_TEXTURE_MAGIC) ? ASSET_TEXTURE
                                                              : ASSET_SCRIPT;
    if (asset->kind == ASSET_SCRIPT)
        return true;
    const uint8_t *header;
    if (!take(&unread, COOKED_MAGIC_SIZE + 1, &header, error))
        return false;
    if (header[COOKED_MAGIC_SIZE] != COOKED_VERSION)
        return error_input(error, "the %s is of version %d, but this program reads %d. Upgrade it",
                           ASSET_KIND_NAMES[asset->kind], header[COOKED_MAGIC_SIZE],
                           COOKED_VERSION);
    if (asset->kind == ASSET_MESH)
        asset->mesh = take_mesh(&unread, asset->id, error);
    else
        asset->texture = take_texture(&unread, asset->id, error);
    return (asset->mesh || asset->texture) &&
           (unread.size == 0 || damaged(error, "it goes on after its end"));
}

void cooked_free(Asset *asset)
{
    if (asset->mesh) {
        destroy_textures(asset->mesh->materials, asset->mesh->material_count);
        mesh_destroy(asset->mesh);
    }
    if (asset->texture)
        texture_destroy(asset->texture);
}
