#include "common/asset/mtl.h"

#include "common/asset/cooked.h"
#include "common/asset/obj_lexer.h"
#include "common/asset/path_resolve.h"
#include "common/base/text.h"

// White leaves the colour to the actor.
static const ModelMaterial PLAIN = {{255, 255, 255}, COOKED_NONE, {1, 1}, {0, 0}};

// What the MTL files say of a material that the model uses.
typedef struct Definition {
    bool exists;
    bool has_map;
    char *picture_path; // under the folder; NULL if the map was not found
} Definition;

typedef struct MtlParser {
    ConfinedDir *folder;
    const char *obj_path;
    Model *model;
    Definition *definitions; // one for each of the model's materials
    ObjLexer reader;
} MtlParser;

static void warn_at(const MtlParser *reading, const char *message, const char *outcome)
{
    import_warn(reading->folder->notes, "%s:%d: %s%s", reading->reader.path, reading->reader.line,
                message, outcome);
}

static uint8_t to_byte(double share)
{
    return (uint8_t)(clamp(share, 0, 1) * 255 + 0.5);
}

// Takes up to three numbers, and returns how many.
static int read_numbers(ObjLexer *reader, double numbers[3])
{
    int count = 0;
    while (count < 3 && obj_lexer_number(reader, &numbers[count]))
        count++;
    return count;
}

static void read_color(MtlParser *reading, ModelMaterial *material)
{
    double shares[3];
    int count = read_numbers(&reading->reader, shares);
    if (count == 3)
        material->color = (Color){to_byte(shares[0]), to_byte(shares[1]), to_byte(shares[2])};
    else if (count == 1 && !obj_lexer_word(&reading->reader))
        material->color = (Color){to_byte(shares[0]), to_byte(shares[0]), to_byte(shares[0])};
    else
        warn_at(reading, "Kd is not three finite numbers", ", so it is ignored");
}

// A word that is none of these begins the file's name, even if it starts with a dash.
static const char *take_option(ObjLexer *reader)
{
    static const char *const OPTIONS[] = {
        "-o",  "-s",    "-t",     "-mm",     "-bm",     "-boost",   "-texres",
        "-cc", "-type", "-clamp", "-blendu", "-blendv", "-imfchan", "-colorspace",
    };
    size_t length = strcspn(reader->rest, " \t");
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        if (strlen(OPTIONS[i]) == length && memcmp(OPTIONS[i], reader->rest, length) == 0)
            return obj_lexer_word(reader);
    return NULL;
}

static void read_map(MtlParser *reading, ModelMaterial *material, Definition *definition)
{
    ObjLexer *reader = &reading->reader;
    for (const char *option; (option = take_option(reader));) {
        double numbers[3];
        int count = read_numbers(reader, numbers);
        if (count == 0)
            obj_lexer_word(reader);
        double *setting = text_equal(option, "-s")   ? material->uv_scale
                          : text_equal(option, "-o") ? material->uv_offset
                                                     : NULL;
        for (int i = 0; setting && i < MIN(count, 2); i++)
            setting[i] = clamp(numbers[i], -COOKED_UV_MAX, COOKED_UV_MAX);
    }
    const char *name = obj_lexer_name(reader);
    // Blender writes a dot for an image that has no file.
    if (!name[0] || text_equal(name, "."))
        return;
    Path found;
    Error cause;
    definition->has_map = true;
    if (path_resolve_find(reading->folder, name, reader->path, reading->obj_path, &found, &cause))
        definition->picture_path = text_duplicate(found.text);
    else
        warn_at(reading, cause.message, ". A plain material is used");
}

// Returns -1 if no face uses the material, or if it has been defined before.
static int32_t begin_definition(MtlParser *reading)
{
    const char *name = obj_lexer_name(&reading->reader);
    const NameRefs *names = &reading->model->material_names;
    for (size_t i = 0; i < names->count; i++) {
        if (text_equal(names->items[i].name, name) && !reading->definitions[i].exists) {
            reading->definitions[i].exists = true;
            return (int32_t)i;
        }
    }
    return -1;
}

static bool read_mtl_file(MtlParser *reading, const char *name, Error *error)
{
    Path path;
    ObjLexer *reader = &reading->reader;
    const char *obj_path = reading->obj_path;
    if (!path_resolve_find(reading->folder, name, obj_path, obj_path, &path, error) ||
        !obj_lexer_open(reader, reading->folder, path.text, error))
        return false;
    ModelMaterial *materials = reading->model->materials.items;
    for (int32_t current = -1; obj_lexer_next(reader, error);) {
        if (obj_lexer_is(reader, "newmtl"))
            current = begin_definition(reading);
        else if (current >= 0 && obj_lexer_is(reader, "Kd"))
            read_color(reading, &materials[current]);
        else if (current >= 0 && obj_lexer_is(reader, "map_Kd") &&
                 !reading->definitions[current].has_map)
            read_map(reading, &materials[current], &reading->definitions[current]);
    }
    obj_lexer_close(reader);
    return error->kind == ERROR_NONE;
}

static void read_libraries(MtlParser *reading)
{
    ImportNotes *notes = reading->folder->notes;
    const Model *model = reading->model;
    bool has_all = true;
    array_for_each (library, &model->libraries) {
        Error cause;
        if (!read_mtl_file(reading, library->name, &cause)) {
            import_warn(notes, "%s:%d: %s. A plain material is used", reading->obj_path,
                        library->line, cause.message);
            has_all = false;
        }
    }
    for (size_t i = 0; has_all && i < model->material_names.count; i++) {
        const NameRef *use = &model->material_names.items[i];
        if (!reading->definitions[i].exists && use->name[0])
            import_warn(notes, "%s:%d: no MTL file defines \"%.100s\". A plain material is used",
                        reading->obj_path, use->line, use->name);
    }
}

static bool load_image(MtlParser *reading, size_t index, Error *error)
{
    Model *model = reading->model;
    const char *path = reading->definitions[index].picture_path;
    for (size_t i = 0; i < index; i++) {
        const char *earlier = reading->definitions[i].picture_path;
        if (earlier && text_equal(earlier, path)) {
            model->materials.items[index].image = model->materials.items[i].image;
            return true;
        }
    }
    ImportedImage image;
    ImageImportResult result = image_import_read(reading->folder, path, &image, error);
    if (result == IMAGE_IMPORT_UNREADABLE)
        import_warn(reading->folder->notes, "%s. A plain material is used", error->message);
    if (result == IMAGE_IMPORT_READ) {
        imported_image_drop_alpha(&image);
        model->materials.items[index].image = model_add_image(model, image);
    }
    return result != IMAGE_IMPORT_TOO_LARGE;
}

// Beside a map, exporters write a grey that was never meant to darken it: Maya 0, Blender 0.8.
static void drop_default_tint(ModelMaterial *material)
{
    Color color = material->color;
    if (color.r == color.g && color.g == color.b && (material->image || color.r == 0))
        material->color = PLAIN.color;
}

static void note_material(const MtlParser *reading, size_t index)
{
    ImportedMaterial note = {0};
    TEXT_COPY(note.name, reading->model->material_names.items[index].name);
    if (reading->model->materials.items[index].image)
        TEXT_COPY(note.texture, reading->definitions[index].picture_path);
    text_make_printable(note.name);
    text_make_printable(note.texture);
    array_push(&reading->folder->notes->materials, note);
}

bool mtl_read(ConfinedDir *folder, const char *obj_path, Model *model, Error *error)
{
    size_t count = model->material_names.count;
    if (count == 1 && !model->material_names.items[0].name[0] && model->libraries.count == 0)
        return true;
    MtlParser reading = {folder, obj_path, model, memory_new(count, sizeof(Definition))};
    for (size_t i = 0; i < count; i++)
        array_push(&model->materials, PLAIN);
    read_libraries(&reading);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = !reading.definitions[i].picture_path || load_image(&reading, i, error);
        if (reading.definitions[i].has_map)
            drop_default_tint(&model->materials.items[i]);
        note_material(&reading, i);
    }
    for (size_t i = 0; i < count; i++)
        free(reading.definitions[i].picture_path);
    free(reading.definitions);
    return ok;
}
