#include "common/asset/cooked.h"

#include "common/asset/cooked_rig.h"
#include "common/asset/instances.h"

_Static_assert(sizeof(ModelInstance) == 104 && sizeof(CornerColors) == 9, "stored as they are");

// What a triangle that an instance adds would take if it were stored, with its share of vertices.
#define TRIANGLE_STORED_BYTES 70

// Where the tables of a mesh are in its bytes. They need not be aligned.
typedef struct Tables {
    CookedCounts counts;
    CookedExtraCounts extra; // zero in version 1
    const uint8_t *vertices, *uvs, *normals, *triangles, *colors, *instances;
} Tables;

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

static Texture *take_texture(Span *unread, const char *name, int version, Error *error)
{
    int32_t sides[2];
    uint32_t channels = 3;
    const uint8_t *pixels;
    bool ok = take_copy(unread, sides, sizeof sides, error) &&
              (version == 1 || take_copy(unread, &channels, sizeof channels, error)) &&
              ((MIN(sides[0], sides[1]) >= 1 && MAX(sides[0], sides[1]) <= TEXTURE_SIDE_MAX &&
                (channels == 3 || channels == 4)) ||
               damaged(error, "a texture's size is out of range")) &&
              take(unread, channels * (size_t)sides[0] * (size_t)sides[1], &pixels, error);
    if (!ok)
        return NULL;
    return (channels == 4 ? texture_create_rgba : texture_create)(name, sides[0], sides[1], pixels);
}

static bool take_mesh_texture(Span *unread, Asset *asset, int version, Error *error)
{
    Texture *texture = take_texture(unread, asset->id, version, error);
    if (texture)
        array_push(&asset->mesh_textures, texture);
    return texture != NULL;
}

// In version 1 a texture follows the first material that uses it.
static bool take_version_1_material(Span *unread, Asset *asset, CookedMaterial *cooked,
                                    Error *error)
{
    return take_copy(unread, &cooked->color, sizeof cooked->color, error) &&
           take_copy(unread, &cooked->image, sizeof cooked->image, error) &&
           (cooked->image != asset->mesh_textures.count + 1 ||
            take_mesh_texture(unread, asset, 1, error));
}

static const Texture *texture_at(const Asset *asset, uint32_t image)
{
    return image == COOKED_NONE ? NULL : asset->mesh_textures.items[image - 1];
}

static bool take_material(Span *unread, Asset *asset, int version, MeshMaterial *material,
                          Error *error)
{
    CookedMaterial cooked = {0};
    if (!(version == 1 ? take_version_1_material(unread, asset, &cooked, error)
                       : take_copy(unread, &cooked, sizeof cooked, error)))
        return false;
    if (MAX(cooked.color, cooked.emissive) > 0xffffff || cooked.alpha_cutoff > UINT8_MAX ||
        cooked.clamps > 1 || MAX(cooked.image, cooked.emissive_image) > asset->mesh_textures.count)
        return damaged(error, "a material is out of range");
    *material = (MeshMaterial){
        .color = color_unpack(cooked.color),
        .texture = texture_at(asset, cooked.image),
        .emissive = color_unpack(cooked.emissive),
        .emissive_texture = texture_at(asset, cooked.emissive_image),
        .alpha_cutoff = (uint8_t)cooked.alpha_cutoff,
        .clamps = cooked.clamps,
    };
    return true;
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

static bool counts_are_valid(const CookedCounts *counts, const CookedExtraCounts *extra)
{
    return counts->triangles >= 1 && counts->triangles <= COOKED_TRIANGLES_MAX &&
           counts->vertices >= 1 && counts->vertices <= 3 * counts->triangles &&
           MAX(counts->uvs, counts->normals) <= 3 * counts->triangles &&
           counts->materials <= COOKED_MATERIALS_MAX &&
           (extra->colors == 0 || extra->colors == counts->triangles) &&
           extra->instances <= COOKED_TRIANGLES_MAX &&
           (extra->instances > 0 || !extra->rig_bytes) && extra->images <= COOKED_IMAGES_MAX;
}

static bool take_tables(Span *unread, int version, Tables *tables, Error *error)
{
    const CookedCounts *counts = &tables->counts;
    const CookedExtraCounts *extra = &tables->extra;
    if (!take_copy(unread, &tables->counts, sizeof *counts, error) ||
        (version > 1 && !take_copy(unread, &tables->extra, sizeof *extra, error)))
        return false;
    if (!counts_are_valid(counts, extra))
        return damaged(error, "a count is out of range");
    return take(unread, counts->vertices * sizeof(Vec3), &tables->vertices, error) &&
           take(unread, counts->uvs * sizeof(Uv), &tables->uvs, error) &&
           take(unread, counts->normals * sizeof(Normal), &tables->normals, error) &&
           take(unread, counts->triangles * sizeof(CookedTriangle), &tables->triangles, error) &&
           take(unread, extra->colors * sizeof(CornerColors), &tables->colors, error) &&
           take(unread, extra->instances * sizeof(ModelInstance), &tables->instances, error) &&
           ((floats_are_within(tables->uvs, 2 * (size_t)counts->uvs, COOKED_UV_MAX) &&
             floats_are_within(tables->normals, 3 * (size_t)counts->normals, 1)) ||
            damaged(error, "a UV or a normal is out of range"));
}

static bool check_vertices(const Geometry *geometry, Error *error)
{
    array_for_each (vertex, &geometry->vertices)
        for (int axis = 0; axis < 3; axis++)
            if (!(fabs(vec3_axis(*vertex, axis)) <= COOKED_COORDINATE_MAX))
                return damaged(error, "a vertex is out of range");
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

static bool unpack_geometry(const Tables *tables, Geometry *geometry, Error *error)
{
    const CookedCounts *counts = &tables->counts;
    geometry->vertices.items = memory_copy(tables->vertices, counts->vertices * sizeof(Vec3));
    geometry->vertices.count = counts->vertices;
    geometry->triangles.items = memory_new(counts->triangles, sizeof(Triangle));
    geometry->surfaces.items = memory_new(counts->triangles, sizeof(Surface));
    geometry->triangles.count = geometry->surfaces.count = counts->triangles;
    geometry->colors.count = tables->extra.colors;
    if (geometry->colors.count)
        geometry->colors.items =
            memory_copy(tables->colors, geometry->colors.count * sizeof(CornerColors));
    if (!check_vertices(geometry, error))
        return false;
    for (uint32_t i = 0; i < counts->triangles; i++)
        if (!unpack_triangle(tables, i, &geometry->triangles.items[i],
                             &geometry->surfaces.items[i]))
            return damaged(error, "an index is out of range");
    return true;
}

// The triangles are counted before any is made. A placement that is not finite shows in the
// vertices.
static bool expand_instances(const Tables *tables, Geometry *geometry, VertexSources *sources,
                             Error *error)
{
    uint32_t count = tables->extra.instances, stored = tables->counts.triangles;
    if (count == 0)
        return true;
    ModelInstance *instances = memory_copy(tables->instances, count * sizeof *instances);
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++)
        ok = instances[i].first_triangle < stored && instances[i].triangle_count >= 1 &&
             instances[i].triangle_count <= stored - instances[i].first_triangle;
    ok = ok && instances_count_triangles(instances, count, stored) <= COOKED_TRIANGLES_MAX;
    if (ok)
        instances_expand(instances, count, geometry, tables->extra.rig_bytes ? sources : NULL);
    free(instances);
    return ok ? check_vertices(geometry, error) : damaged(error, "an instance is out of range");
}

static bool build_mesh(Asset *asset, const Tables *tables, const MeshMaterial *materials,
                       VertexSources *sources, Error *error)
{
    const CookedCounts *counts = &tables->counts;
    Geometry geometry = {0};
    bool ok = unpack_geometry(tables, &geometry, error) &&
              expand_instances(tables, &geometry, sources, error);
    bool has_surfaces = counts->uvs || counts->normals || counts->materials || tables->extra.colors;
    MeshParts parts = {
        .vertices = geometry.vertices.items,
        .triangles = geometry.triangles.items,
        .surfaces = has_surfaces ? geometry.surfaces.items : NULL,
        .materials = materials,
        .vertex_count = (uint32_t)geometry.vertices.count,
        .triangle_count = (uint32_t)geometry.triangles.count,
        .material_count = counts->materials,
        .colors = geometry.colors.items,
    };
    if (ok) {
        asset->mesh = mesh_create_from_parts(asset->id, &parts);
        asset->instanced_bytes =
            (size_t)(parts.triangle_count - counts->triangles) * TRIANGLE_STORED_BYTES;
    }
    geometry_free(&geometry);
    return ok;
}

static bool take_rig(Span *unread, const Tables *tables, const VertexSources *sources, Mesh *mesh,
                     Error *error)
{
    Span section = {.size = tables->extra.rig_bytes};
    return section.size == 0 ||
           (take(unread, section.size, &section.data, error) &&
            cooked_rig_read(section, tables->counts.vertices, tables->extra.instances,
                            sources->items, mesh, error));
}

static bool take_mesh(Span *unread, Asset *asset, int version, Error *error)
{
    Tables tables = {0};
    if (!take_tables(unread, version, &tables, error))
        return false;
    MeshMaterial *materials = memory_new(tables.counts.materials + 1, sizeof *materials);
    bool ok = true;
    for (uint32_t i = 0; ok && i < tables.extra.images; i++)
        ok = take_mesh_texture(unread, asset, version, error);
    for (uint32_t i = 0; ok && i < tables.counts.materials; i++)
        ok = take_material(unread, asset, version, &materials[i], error);
    VertexSources sources = {0};
    ok = ok && build_mesh(asset, &tables, materials, &sources, error) &&
         take_rig(unread, &tables, &sources, asset->mesh, error);
    array_free(&sources);
    free(materials);
    return ok;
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
    int version = header[COOKED_MAGIC_SIZE];
    int newest = asset->kind == ASSET_MESH ? COOKED_MESH_VERSION : COOKED_TEXTURE_VERSION;
    if (version < 1 || version > newest)
        return error_input(error, "the %s is of version %d, but this program reads %d. Upgrade it",
                           ASSET_KIND_NAMES[asset->kind], version, newest);
    if (asset->kind == ASSET_TEXTURE)
        asset->texture = take_texture(&unread, asset->id, version, error);
    bool ok = asset->kind == ASSET_MESH ? take_mesh(&unread, asset, version, error)
                                        : asset->texture != NULL;
    return ok && (unread.size == 0 || damaged(error, "it goes on after its end"));
}

void cooked_free(Asset *asset)
{
    if (asset->mesh)
        mesh_destroy(asset->mesh);
    array_for_each (texture, &asset->mesh_textures)
        texture_destroy(*texture);
    array_free(&asset->mesh_textures);
    texture_destroy(asset->texture);
}
