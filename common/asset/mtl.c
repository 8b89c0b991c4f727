#include "common/asset/mtl.h"

#include "common/asset/cooked.h"
#include "common/asset/mtl_images.h"
#include "common/base/text.h"

// The channels of a grey differ by no more than this.
#define GREY_SPREAD_MAX 8

// It leaves the colour to the actor.
static const Color WHITE = {255, 255, 255};

typedef struct MaterialBuilder {
    MtlImages images;
    bool has_warned_of_placement;
} MaterialBuilder;

static int brightest(Color color)
{
    return MAX(color.r, MAX(color.g, color.b));
}

static bool is_grey(Color color)
{
    return brightest(color) - MIN(color.r, MIN(color.g, color.b)) <= GREY_SPREAD_MAX;
}

// Beside a map, exporters write a grey that was never meant to darken it: Maya 0, Blender 0.8 and
// 3ds Max 0.588. In Blender a map replaces the colour, whatever that is.
static Color choose_color(const MtlDefinition *definition, const MtlMap *map, bool has_image)
{
    const MtlColor *kd = &definition->colors[MTL_KD], *ka = &definition->colors[MTL_KA];
    if (!kd->exists)
        return ka->exists && !is_grey(ka->color) && !map->name ? ka->color : WHITE;
    bool is_default = has_image ? is_grey(kd->color) || definition->is_from_blender
                                : map->name && brightest(kd->color) == 0;
    return is_default ? WHITE : kd->color;
}

// A material has one set of UVs, so its first map places them all.
static void place_maps(MaterialBuilder *builder, const MtlMap *const maps[3],
                       ModelMaterial *material)
{
    const MtlMap *first = NULL;
    for (int i = 0; i < 3; i++) {
        const MtlMap *map = maps[i];
        if (!map->name)
            continue;
        first = first ? first : map;
        bool differs = false;
        for (int axis = 0; axis < 2; axis++) {
            material->uv_scale[axis] = first->scale[axis];
            material->uv_offset[axis] = first->offset[axis];
            differs |=
                map->scale[axis] != first->scale[axis] || map->offset[axis] != first->offset[axis];
        }
        material->clamps = first->clamps;
        if (differs && !builder->has_warned_of_placement)
            import_warn(
                builder->images.folder->notes,
                "%s:%d: a material's maps share one -s and -o, so those of line %d are used",
                map->file, map->line, first->line);
        builder->has_warned_of_placement |= differs;
    }
}

static void note_material(ImportNotes *notes, const char *name, const char *texture)
{
    ImportedMaterial note = {0};
    TEXT_COPY(note.name, name);
    TEXT_COPY(note.texture, texture ? texture : "");
    text_make_printable(note.name);
    text_make_printable(note.texture);
    array_push(&notes->materials, note);
}

static ModelMaterial build_material(MaterialBuilder *builder, const MtlDefinition *definition,
                                    const char *name)
{
    MtlImages *images = &builder->images;
    const MtlMap *maps = definition->maps;
    const MtlMap *color_map = &maps[maps[MTL_MAP_KD].name ? MTL_MAP_KD : MTL_MAP_KA];
    const char *color_path = mtl_images_find(images, color_map);
    const char *mask_path = mtl_images_find(images, &maps[MTL_MAP_D]);
    ModelMaterial material = {.uv_scale = {1, 1}, .emissive = definition->colors[MTL_KE].color};
    material.image = mtl_images_add_color(images, color_path, mask_path);
    if (material.image && images->model->images.items[material.image - 1].has_alpha)
        material.alpha_cutoff = ALPHA_CUTOFF_DEFAULT;
    material.color = choose_color(definition, color_map, material.image && color_path);
    if (maps[MTL_MAP_KE].name) {
        material.emissive_image =
            mtl_images_add_opaque(images, mtl_images_find(images, &maps[MTL_MAP_KE]));
        // Without its map, the whole of the material would glow.
        material.emissive = !material.emissive_image            ? (Color){0}
                            : brightest(material.emissive) == 0 ? WHITE
                                                                : material.emissive;
    }
    place_maps(builder, (const MtlMap *[]){color_map, &maps[MTL_MAP_D], &maps[MTL_MAP_KE]},
               &material);
    note_material(images->folder->notes, name,
                  !material.image ? NULL
                  : color_path    ? color_path
                                  : mask_path);
    return material;
}

// MeshLab gives every vertex one grey, and scanners repeat a texture in the vertices' colours.
// Neither is meant to darken the material. Nor is a grey material meant to darken the vertices.
static void settle_vertex_colors(Model *model, const char *obj_path, ImportNotes *notes)
{
    bool is_one_grey = true, any_is_ignored = false, any_is_used = false;
    array_for_each (colors, &model->colors)
        for (int i = 0; i < 3; i++)
            is_one_grey &=
                is_grey(colors->corners[i]) &&
                color_pack(colors->corners[i]) == color_pack(model->colors.items[0].corners[0]);
    for (size_t i = 0; !is_one_grey && i < model->colors.count; i++) {
        const Surface *surface = &model->surfaces.items[i];
        ModelMaterial *material =
            model->materials.count ? &model->materials.items[surface->material] : NULL;
        static const CornerColors PLAIN = {{{255, 255, 255}, {255, 255, 255}, {255, 255, 255}}};
        if (memcmp(&model->colors.items[i], &PLAIN, sizeof PLAIN) == 0)
            continue;
        if (material && material->image && surface->has_uvs) {
            model->colors.items[i] = PLAIN;
            any_is_ignored = true;
            continue;
        }
        any_is_used = true;
        if (material && is_grey(material->color))
            material->color = WHITE;
    }
    if (any_is_ignored)
        import_warn(notes, "%s: vertex colours are ignored on faces that have a texture", obj_path);
    if (!any_is_used)
        array_free(&model->colors);
}

static bool read_materials(ConfinedDir *folder, const char *obj_path, Model *model, Error *error)
{
    Error cause = {0};
    MtlDefinitions definitions = mtl_parse(folder, obj_path, model);
    MaterialBuilder builder = {{folder, obj_path, model, &cause}};
    for (size_t i = 0; i < definitions.materials.count; i++) {
        ModelMaterial material = build_material(&builder, &definitions.materials.items[i],
                                                model->material_names.items[i].name);
        array_push(&model->materials, material);
    }
    mtl_images_free(&builder.images);
    mtl_definitions_free(&definitions);
    if (cause.kind != ERROR_NONE)
        *error = cause;
    return cause.kind == ERROR_NONE;
}

bool mtl_read(ConfinedDir *folder, const char *obj_path, Model *model, Error *error)
{
    const NameRefs *names = &model->material_names;
    bool has_materials = names->count > 1 || names->items[0].name[0] || model->libraries.count > 0;
    if (has_materials && !read_materials(folder, obj_path, model, error))
        return false;
    settle_vertex_colors(model, obj_path, folder->notes);
    return true;
}
