#include "common/asset/mtl_parser.h"

#include "common/asset/cooked.h"
#include "common/asset/obj_lexer.h"
#include "common/asset/path_resolve.h"
#include "common/asset/srgb.h"
#include "common/base/text.h"

// Each is worth one warning, however often it occurs.
typedef enum MtlWarning {
    WARNING_COLOR,
    WARNING_OPTION,
    WARNING_TRANSPARENCY,
    WARNING_RELIEF,
    WARNING_SHINE,
    WARNING_STATEMENT,
} MtlWarning;

static const char *const COLOR_KEYWORDS[] = {"Kd", "Ka", "Ke", NULL};
static const char *const MAP_KEYWORDS[] = {"map_Kd", "map_Ka", "map_Ke", "map_d", NULL};
static const char *const RELIEF_MAPS[] = {"bump",   "map_bump", "norm",     "map_norm",
                                          "map_Kn", "disp",     "map_disp", NULL};
static const char *const SHINE_MAPS[] = {"map_Ks", "map_Ns", "refl",   "map_refl",
                                         "map_Pr", "map_Pm", "map_Ps", NULL};
// Exporters write these for every material, whether or not anyone has set them.
static const char *const HARMLESS[] = {"Ks",        "Ns",      "Ni",     "Tf", "Km", "illum",
                                       "sharpness", "map_aat", "Pr",     "Pm", "Ps", "Pc",
                                       "Pcr",       "aniso",   "anisor", NULL};
static const char *const OPTIONS[] = {"-o",      "-s",      "-t",       "-mm",         "-bm",
                                      "-boost",  "-texres", "-cc",      "-type",       "-clamp",
                                      "-blendu", "-blendv", "-imfchan", "-colorspace", NULL};

typedef struct MtlParser {
    ConfinedDir *folder;
    const char *obj_path;
    const Model *model;
    MtlDefinitions definitions;
    ObjLexer reader;
    uint32_t warnings_given;
} MtlParser;

static void warn(MtlParser *reading, MtlWarning kind, const char *subject, const char *text)
{
    obj_lexer_warn_once(&reading->reader, reading->folder->notes, &reading->warnings_given,
                        (int)kind, "%.40s %s", subject, text);
}

// Returns -1 if the statement is none of them.
static int find_keyword(const ObjLexer *reader, const char *const *keywords)
{
    for (int i = 0; keywords[i]; i++)
        if (obj_lexer_is(reader, keywords[i]))
            return i;
    return -1;
}

// Blender writes linear colours. An emission above 1 is a strength, and keeps its hue.
static void read_color(MtlParser *reading, MtlColorKind kind, MtlColor *color)
{
    double rgb[3];
    int count = obj_lexer_numbers(&reading->reader, rgb);
    if (count == 1 && !obj_lexer_word(&reading->reader)) {
        rgb[1] = rgb[2] = rgb[0];
    } else if (count < 3) {
        if (kind != MTL_KA)
            warn(reading, WARNING_COLOR, COLOR_KEYWORDS[kind],
                 "is not three finite numbers, so it is ignored");
        return;
    }
    double largest = greater(rgb[0], greater(rgb[1], rgb[2]));
    bool is_linear = reading->reader.is_from_blender;
    double full = kind == MTL_KE                              ? greater(largest, 1)
                  : largest > COLOR_BYTES_ABOVE && !is_linear ? 255
                                                              : 1;
    *color = (MtlColor){true,
                        {srgb_byte(rgb[0] / full, is_linear), srgb_byte(rgb[1] / full, is_linear),
                         srgb_byte(rgb[2] / full, is_linear)}};
}

// Any other word is part of the file's name, even if it starts with a dash.
static bool starts_with_option(const char *text)
{
    size_t length = strcspn(text, " \t");
    for (const char *const *option = OPTIONS; *option; option++)
        if (strlen(*option) == length && memcmp(*option, text, length) == 0)
            return true;
    return false;
}

static void read_options(MtlParser *reading, MtlMap *map)
{
    ObjLexer *reader = &reading->reader;
    while (starts_with_option(reader->rest)) {
        const char *option = obj_lexer_word(reader);
        double numbers[3] = {0, text_equal(option, "-mm")};
        int count = obj_lexer_numbers(reader, numbers);
        const char *word = count == 0 ? obj_lexer_word(reader) : NULL;
        double *setting = text_equal(option, "-s")   ? map->scale
                          : text_equal(option, "-o") ? map->offset
                                                     : NULL;
        for (int i = 0; setting && i < MIN(count, 2); i++)
            setting[i] = clamp(numbers[i], -COOKED_UV_MAX, COOKED_UV_MAX);
        if (text_equal(option, "-clamp"))
            map->clamps = word ? text_equal(word, "on") : numbers[0] != 0;
        if ((text_equal(option, "-mm") && (numbers[0] != 0 || numbers[1] != 1)) ||
            (text_equal(option, "-t") && (numbers[0] != 0 || numbers[1] != 0)))
            warn(reading, WARNING_OPTION, option,
                 "is ignored. Of a map's options, -s, -o and -clamp apply");
    }
}

// Returns the space between a name, with its extension, and the options that follow it, or NULL.
static char *find_later_options(char *text)
{
    for (char *at = strchrnul(text, '.'); *at; at++)
        if ((*at == ' ' || *at == '\t') && starts_with_option(at + 1))
            return at;
    return NULL;
}

static void read_map(MtlParser *reading, MtlMap *map)
{
    ObjLexer *reader = &reading->reader;
    if (map->name)
        return;
    *map = (MtlMap){NULL, reader->path, reader->line, {1, 1}};
    read_options(reading, map);
    char *space = find_later_options(reader->rest);
    if (space) {
        char *name = reader->rest;
        reader->rest = space + 1;
        read_options(reading, map);
        *space = '\0';
        reader->rest = name;
    }
    const char *name = obj_lexer_name(reader);
    // Blender writes a dot for an image that has no file.
    if (name[0] && !text_equal(name, "."))
        map->name = text_duplicate(name);
}

// Exporters disagree on which end of Tr is opaque, so neither end gets a warning.
static void read_transparency(MtlParser *reading)
{
    ObjLexer *reader = &reading->reader;
    double value;
    if (reader->rest[0] == '-' && reader->rest[1] == 'h') // -halo
        obj_lexer_word(reader);
    if (obj_lexer_number(reader, &value) && value < 1 && (value > 0 || obj_lexer_is(reader, "d")))
        warn(reading, WARNING_TRANSPARENCY, reader->keyword,
             "makes a material transparent, but it is drawn opaque. Only map_d can make holes");
}

static void read_setting(MtlParser *reading, MtlDefinition *definition)
{
    const ObjLexer *reader = &reading->reader;
    int color = find_keyword(reader, COLOR_KEYWORDS), map = find_keyword(reader, MAP_KEYWORDS);
    if (color >= 0)
        read_color(reading, (MtlColorKind)color, &definition->colors[color]);
    else if (map >= 0)
        read_map(reading, &definition->maps[map]);
    else if (obj_lexer_is(reader, "d") || obj_lexer_is(reader, "Tr"))
        read_transparency(reading);
    else if (find_keyword(reader, RELIEF_MAPS) >= 0)
        warn(reading, WARNING_RELIEF, reader->keyword,
             "is ignored. Bump, normal and displacement maps are not drawn");
    else if (find_keyword(reader, SHINE_MAPS) >= 0)
        warn(reading, WARNING_SHINE, reader->keyword,
             "is ignored. Highlights and reflections are not drawn");
    else if (find_keyword(reader, HARMLESS) < 0)
        warn(reading, WARNING_STATEMENT, reader->keyword,
             "is not known. Such statements are ignored");
}

// Returns NULL if no face uses the material, or if it has been defined before.
static MtlDefinition *begin_definition(MtlParser *reading)
{
    const char *name = obj_lexer_name(&reading->reader);
    const NameRefs *names = &reading->model->material_names;
    for (size_t i = 0; i < names->count; i++) {
        MtlDefinition *definition = &reading->definitions.materials.items[i];
        if (text_equal(names->items[i].name, name) && !definition->exists) {
            *definition = (MtlDefinition){true, reading->reader.is_from_blender};
            return definition;
        }
    }
    return NULL;
}

static bool read_mtl_file(MtlParser *reading, const char *name, Error *error)
{
    Path found;
    ObjLexer *reader = &reading->reader;
    const char *obj_path = reading->obj_path;
    if (!path_resolve_find(reading->folder, name, obj_path, obj_path, &found, error))
        return false;
    char *path = text_duplicate(found.text);
    array_push(&reading->definitions.files, path);
    if (!obj_lexer_open(reader, reading->folder, path, error))
        return false;
    for (MtlDefinition *current = NULL; obj_lexer_next(reader, error);) {
        if (obj_lexer_is(reader, "newmtl"))
            current = begin_definition(reading);
        else if (current)
            read_setting(reading, current);
    }
    obj_lexer_close(reader);
    return error->kind == ERROR_NONE;
}

MtlDefinitions mtl_parse(ConfinedDir *folder, const char *obj_path, const Model *model)
{
    MtlParser reading = {folder, obj_path, model};
    for (size_t i = 0; i < model->material_names.count; i++)
        array_push(&reading.definitions.materials, (MtlDefinition){0});
    bool has_all = true;
    array_for_each (library, &model->libraries) {
        Error cause;
        if (!read_mtl_file(&reading, library->name, &cause)) {
            import_warn(folder->notes, "%s:%d: %s. A plain material is used", obj_path,
                        library->line, cause.message);
            has_all = false;
        }
    }
    for (size_t i = 0; has_all && i < model->material_names.count; i++) {
        const NameRef *use = &model->material_names.items[i];
        if (!reading.definitions.materials.items[i].exists && use->name[0])
            import_warn(folder->notes,
                        "%s:%d: no MTL file defines \"%.100s\". A plain material is used", obj_path,
                        use->line, use->name);
    }
    return reading.definitions;
}

void mtl_definitions_free(MtlDefinitions *definitions)
{
    array_for_each (definition, &definitions->materials)
        for (int i = 0; i < MTL_MAP_COUNT; i++)
            free(definition->maps[i].name);
    array_for_each (file, &definitions->files)
        free(*file);
    array_free(&definitions->materials);
    array_free(&definitions->files);
}
