#include "common/asset/obj.h"

#include <strings.h>

#include "common/asset/cooked.h"
#include "common/asset/model.h"
#include "common/asset/obj_lexer.h"
#include "common/asset/srgb.h"
#include "common/asset/triangulate.h"
#include "common/base/text.h"

// The geometry of an OBJ file as it is written, and how that becomes triangles in the world's axes.

// In the order in which a face gives them.
typedef enum Attribute {
    ATTRIBUTE_VERTEX,
    ATTRIBUTE_UV,
    ATTRIBUTE_NORMAL,
    ATTRIBUTE_COUNT,
} Attribute;

// Indices count from 1, and 0 is for one that is left out. They may lie beyond their tables.
typedef struct FaceCorner {
    uint32_t indices[ATTRIBUTE_COUNT];
} FaceCorner;

typedef struct Face {
    int32_t line;
    uint16_t corner_count, material;
} Face;

typedef struct ObjFaces {
    Array(Vec3) tables[ATTRIBUTE_COUNT];
    Array(Vec3) colors;        // of the vertices up to the last that has one; negative for none
    Array(FaceCorner) corners; // of one face after another
    Array(Face) faces;
} ObjFaces;

static const Vec3 NO_COLOR = {-1, -1, -1};
static const char *const ATTRIBUTE_NAMES[] = {"vertex", "UV", "normal"};

typedef struct Scratch {
    Vec3 points[POLYGON_CORNERS_MAX];
    Triangle triangles[POLYGON_CORNERS_MAX];
} Scratch;

static Vec3 to_world_axes(Vec3 v, int32_t options)
{
    if (options & MESH_Y_UP)
        v = (Vec3){v.x, -v.z, v.y};
    if (!(options & MESH_LEFT_HANDED))
        v.y = -v.y;
    return vec3_without_negative_zero(v);
}

// Some exporters that are told to leave out UVs or normals still write their indices.
static void drop_indices_of_absent_table(ObjFaces *obj, Attribute kind, const char *path,
                                         ImportNotes *notes)
{
    int32_t first_line = 0;
    FaceCorner *corner = obj->corners.items;
    array_for_each (face, &obj->faces) {
        for (const FaceCorner *end = corner + face->corner_count; corner < end; corner++) {
            if (corner->indices[kind] && !first_line)
                first_line = face->line;
            corner->indices[kind] = 0;
        }
    }
    if (first_line)
        import_warn(notes, "%s:%d: faces use %ss, but the file has none. %s", path, first_line,
                    ATTRIBUTE_NAMES[kind],
                    kind == ATTRIBUTE_NORMAL ? "They are shaded flat" : "Export it with UVs");
}

static bool check_indices(const ObjFaces *obj, const char *path, Error *error)
{
    const FaceCorner *corner = obj->corners.items;
    array_for_each (face, &obj->faces)
        for (const FaceCorner *end = corner + face->corner_count; corner < end; corner++)
            for (Attribute kind = 0; kind < ATTRIBUTE_COUNT; kind++)
                if (corner->indices[kind] > obj->tables[kind].count)
                    return error_input(error, "%s:%d: face uses %s %u, but the file has only %zu",
                                       path, face->line, ATTRIBUTE_NAMES[kind],
                                       corner->indices[kind], obj->tables[kind].count);
    return true;
}

// Returns NULL if the corner has none.
static const Vec3 *look_up(const ObjFaces *obj, const FaceCorner *corner, Attribute kind)
{
    return corner->indices[kind] ? &obj->tables[kind].items[corner->indices[kind] - 1] : NULL;
}

// A triangle has UVs, or normals, only if all its corners do.
static void add_triangle(const ObjFaces *obj, const FaceCorner *corners, Triangle which,
                         uint16_t material, Model *model)
{
    Triangle triangle;
    Surface surface = {.material = material, .has_uvs = true};
    bool has_normals = true;
    for (int i = 0; i < 3; i++) {
        const FaceCorner *corner = &corners[which.corners[i]];
        const Vec3 *uv = look_up(obj, corner, ATTRIBUTE_UV);
        const Vec3 *normal = look_up(obj, corner, ATTRIBUTE_NORMAL);
        triangle.corners[i] = corner->indices[ATTRIBUTE_VERTEX] - 1;
        surface.has_uvs &= uv != NULL;
        has_normals &= normal && vec3_dot(*normal, *normal) > 0;
        if (surface.has_uvs)
            surface.uvs[i] = (Uv){(float)uv->x, (float)uv->y};
        if (has_normals)
            surface.normals[i] = (Normal){(float)normal->x, (float)normal->y, (float)normal->z};
    }
    if (!has_normals)
        memset(surface.normals, 0, sizeof surface.normals);
    array_push(&model->triangles, triangle);
    array_push(&model->surfaces, surface);
}

static void add_face(const ObjFaces *obj, const Face *face, const FaceCorner *corners,
                     bool is_mirrored, Scratch *scratch, Model *model)
{
    for (uint32_t i = 0; i < face->corner_count; i++)
        scratch->points[i] = model->vertices.items[corners[i].indices[ATTRIBUTE_VERTEX] - 1];
    polygon_triangulate(scratch->points, face->corner_count, scratch->triangles);
    for (uint32_t i = 0; i + 2 < face->corner_count; i++) {
        const uint32_t *of = scratch->triangles[i].corners;
        Triangle which = is_mirrored ? (Triangle){{of[0], of[2], of[1]}} : scratch->triangles[i];
        add_triangle(obj, corners, which, face->material, model);
    }
}

// By way of its largest part, because the square of a tiny length loses its digits.
static Vec3 to_unit_length(Vec3 v)
{
    double largest = greater(fabs(v.x), greater(fabs(v.y), fabs(v.z)));
    return largest > 0 ? vec3_unit(vec3_div(v, (Vec3){largest, largest, largest})) : v;
}

// Colours count up to 255 if any in the file is well above 1.
static void convert_colors(const ObjFaces *obj, Model *model)
{
    double full = 1;
    array_for_each (color, &obj->colors)
        if (greater(color->x, greater(color->y, color->z)) > COLOR_BYTES_ABOVE)
            full = 255;
    for (size_t i = 0; obj->colors.count > 0 && i < model->triangles.count; i++) {
        CornerColors colors;
        for (int corner = 0; corner < 3; corner++) {
            uint32_t vertex = model->triangles.items[i].corners[corner];
            Vec3 color = vertex < obj->colors.count ? obj->colors.items[vertex] : NO_COLOR;
            colors.corners[corner] = color.x < 0 ? (Color){255, 255, 255}
                                                 : (Color){srgb_byte(color.x / full, false),
                                                           srgb_byte(color.y / full, false),
                                                           srgb_byte(color.z / full, false)};
        }
        array_push(&model->colors, colors);
    }
}

// Gives the model its vertices, triangles, surfaces and colours, and leaves the tables converted.
// Fails if an index is out of range.
static bool obj_faces_convert(ObjFaces *obj, const AssetRequest *request, Model *model,
                              ImportNotes *notes, Error *error)
{
    for (Attribute kind = ATTRIBUTE_UV; kind < ATTRIBUTE_COUNT; kind++)
        if (obj->tables[kind].count == 0)
            drop_indices_of_absent_table(obj, kind, request->path, notes);
    if (!check_indices(obj, request->path, error))
        return false;
    int32_t options = request->mesh_options;
    array_for_each (vertex, &obj->tables[ATTRIBUTE_VERTEX])
        array_push(&model->vertices, to_world_axes(*vertex, options));
    array_for_each (normal, &obj->tables[ATTRIBUTE_NORMAL])
        *normal = to_unit_length(to_world_axes(*normal, options));

    Scratch *scratch = memory_new(1, sizeof *scratch);
    const FaceCorner *corners = obj->corners.items;
    array_for_each (face, &obj->faces) {
        add_face(obj, face, corners, !(options & MESH_LEFT_HANDED), scratch, model);
        corners += face->corner_count;
    }
    free(scratch);
    convert_colors(obj, model);
    return true;
}

static void obj_faces_free(ObjFaces *obj)
{
    for (Attribute kind = 0; kind < ATTRIBUTE_COUNT; kind++)
        array_free(&obj->tables[kind]);
    array_free(&obj->colors);
    array_free(&obj->corners);
    array_free(&obj->faces);
}

#define TABLE_MAX (3 * COOKED_TRIANGLES_MAX)
#define LIBRARIES_MAX 64
#define NAME_MAX_BYTES 1024
#define MATERIAL_UNKNOWN (-1)

// Grouping and display, none of which changes a face.
static const char *const HARMLESS[] = {"o", "g", "mg", "vp", "lod", "usemap", NULL};

// What is not drawn. Each is worth one warning, however often it occurs.
typedef enum ObjWarning {
    WARNING_STATEMENT,
    WARNING_NORMAL,
    WARNING_LINES,
    WARNING_SMOOTHING,
} ObjWarning;

typedef struct ObjParser {
    ObjLexer reader;
    ObjFaces obj;
    Model *model;
    size_t triangle_count;
    // A name becomes a material only once a face uses it.
    char material_name[NAME_MAX_BYTES];
    int32_t material_line, material;
    bool is_smooth;
    ImportNotes *notes;
    uint32_t warnings_given;
} ObjParser;

static void warn_unsupported(ObjParser *reading, ObjWarning kind, const char *subject,
                             const char *text)
{
    obj_lexer_warn_once(&reading->reader, reading->notes, &reading->warnings_given, (int)kind,
                        "%.40s %s", subject, text);
}

static bool read_coordinate(ObjLexer *reader, Attribute kind, double *value, Error *error)
{
    double limit = kind == ATTRIBUTE_UV ? COOKED_UV_MAX : COOKED_COORDINATE_MAX;
    if (obj_lexer_number(reader, value))
        return fabs(*value) <= limit || kind == ATTRIBUTE_NORMAL ||
               obj_lexer_error(reader, error, "%s has %g, which is beyond the limit of %.0f",
                               ATTRIBUTE_NAMES[kind], *value, limit);
    const char *word = obj_lexer_word(reader);
    if (!word)
        return obj_lexer_error(reader, error, "%s has too few numbers", ATTRIBUTE_NAMES[kind]);
    return obj_lexer_error(reader, error, "%s has \"%.40s\", which is not a finite number%s",
                           ATTRIBUTE_NAMES[kind], word,
                           strchr(word, ',') ? ". Write 1.5, with spaces between numbers" : "");
}

static bool has_more(const ObjLexer *reader)
{
    return reader->rest[0] != '\0' && reader->rest[0] != '#';
}

// After a vertex, one number is a weight, and three or more begin with a colour.
static void read_vertex_color(ObjParser *reading)
{
    double numbers[3];
    if (obj_lexer_numbers(&reading->reader, numbers) < 3)
        return;
    ObjFaces *obj = &reading->obj;
    while (obj->colors.count < obj->tables[ATTRIBUTE_VERTEX].count)
        array_push(&obj->colors, NO_COLOR);
    array_push(&obj->colors, vec3_max((Vec3){numbers[0], numbers[1], numbers[2]}, (Vec3){0, 0, 0}));
}

static bool read_attribute(ObjParser *reading, Attribute kind, Error *error)
{
    ObjLexer *reader = &reading->reader;
    if (reading->obj.tables[kind].count == TABLE_MAX)
        return obj_lexer_error(reader, error, "more than %d %s lines. Decimate the mesh", TABLE_MAX,
                               ATTRIBUTE_NAMES[kind]);
    double numbers[3] = {0};
    bool ok = true;
    for (int i = 0; ok && (kind == ATTRIBUTE_UV ? i == 0 || (i == 1 && has_more(reader)) : i < 3);
         i++)
        ok = read_coordinate(reader, kind, &numbers[i], error);
    // Exporters write NaN for the normal of a face that has no area.
    if (!ok && kind == ATTRIBUTE_NORMAL) {
        warn_unsupported(reading, WARNING_NORMAL, "normal",
                         "is not three finite numbers, so its faces are shaded flat");
        memset(numbers, 0, sizeof numbers);
    } else if (!ok) {
        return false;
    }
    if (kind == ATTRIBUTE_VERTEX)
        read_vertex_color(reading);
    array_push(&reading->obj.tables[kind], (Vec3){numbers[0], numbers[1], numbers[2]});
    return true;
}

// Takes `v`, `v/vt`, `v//vn` or `v/vt/vn`.
static bool read_corner(ObjParser *reading, const char *word, Error *error)
{
    const ObjLexer *reader = &reading->reader;
    FaceCorner corner = {0};
    const char *at = word;
    for (Attribute kind = 0; kind < ATTRIBUTE_COUNT; kind++) {
        char *end;
        long long index = strtoll(at, &end, 10), count = (long long)reading->obj.tables[kind].count;
        // Some exporters write 1/0/0 where there are no UVs or normals.
        if (end != at && index == 0 && (kind == ATTRIBUTE_VERTEX || count > 0))
            return obj_lexer_error(reader, error, "face uses %s 0, but they count from 1",
                                   ATTRIBUTE_NAMES[kind]);
        if (index < -count || index > UINT32_MAX)
            return obj_lexer_error(reader, error, "face uses %s %.*s, but only %lld come before it",
                                   ATTRIBUTE_NAMES[kind], (int)MIN(end - at, 40), at, count);
        corner.indices[kind] = (uint32_t)(index < 0 ? count + 1 + index : index);
        at = end + (*end == '/');
        if (*end != '/')
            break;
    }
    array_push(&reading->obj.corners, corner);
    return (*at == '\0' && corner.indices[ATTRIBUTE_VERTEX]) ||
           obj_lexer_error(reader, error, "face has \"%.40s\", which is not like 1, 1/2 or 1/2/3",
                           word);
}

// Returns its index, or -1 if there is no room for it.
static int32_t add_name_ref(NameRefs *mentions, const char *name, int32_t line, size_t max)
{
    for (size_t i = 0; i < mentions->count; i++)
        if (text_equal(mentions->items[i].name, name))
            return (int32_t)i;
    if (mentions->count == max)
        return -1;
    array_push(mentions, (NameRef){text_duplicate(name), line});
    return (int32_t)mentions->count - 1;
}

static bool read_face(ObjParser *reading, Error *error)
{
    ObjLexer *reader = &reading->reader;
    uint16_t count = 0;
    for (const char *word; (word = obj_lexer_word(reader)); count++) {
        if (count == POLYGON_CORNERS_MAX)
            return obj_lexer_error(reader, error,
                                   "face has more than %d corners. Triangulate it when exporting",
                                   POLYGON_CORNERS_MAX);
        if (!read_corner(reading, word, error))
            return false;
    }
    if (count < 3)
        return obj_lexer_error(reader, error, "face has %d corner%s, and needs 3", count,
                               text_plural(count));
    if (reading->is_smooth &&
        !reading->obj.corners.items[reading->obj.corners.count - 1].indices[ATTRIBUTE_NORMAL])
        warn_unsupported(reading, WARNING_SMOOTHING, "smooth faces",
                         "without normals are shaded flat. Export the normals too");
    reading->triangle_count += count - 2U;
    if (reading->triangle_count > COOKED_TRIANGLES_MAX)
        return obj_lexer_error(reader, error, "more than %d triangles. Decimate the mesh",
                               COOKED_TRIANGLES_MAX);
    if (reading->material == MATERIAL_UNKNOWN)
        reading->material = add_name_ref(&reading->model->material_names, reading->material_name,
                                         reading->material_line, COOKED_MATERIALS_MAX);
    if (reading->material < 0)
        return obj_lexer_error(reader, error, "more than %d materials. Merge some",
                               COOKED_MATERIALS_MAX);
    array_push(&reading->obj.faces, (Face){reader->line, count, (uint16_t)reading->material});
    return true;
}

static bool read_material_name(ObjParser *reading, Error *error)
{
    const char *name = obj_lexer_name(&reading->reader);
    reading->material = MATERIAL_UNKNOWN;
    reading->material_line = reading->reader.line;
    // Blender's word for no material.
    return TEXT_COPY(reading->material_name, text_equal(name, "(null)") ? "" : name) ||
           obj_lexer_error(&reading->reader, error, "the name is longer than %d bytes",
                           NAME_MAX_BYTES - 1);
}

// Spaces both part the names and occur in them, so only the extension tells where one ends.
static bool read_libraries(ObjParser *reading, Error *error)
{
    ObjLexer *reader = &reading->reader;
    for (char *name = obj_lexer_name(reader), *next; *name; name = next + strspn(next, " \t")) {
        next = strcasestr(name, ".mtl ");
        next = next ? next + strlen(".mtl") : strchr(name, '\0');
        if (*next)
            *next++ = '\0';
        if (add_name_ref(&reading->model->libraries, name, reader->line, LIBRARIES_MAX) < 0)
            return obj_lexer_error(reader, error, "more than %d MTL files. Merge some",
                                   LIBRARIES_MAX);
    }
    return true;
}

static bool read_statement(ObjParser *reading, Error *error)
{
    static const char *const KEYWORDS[ATTRIBUTE_COUNT] = {"v", "vt", "vn"};
    ObjLexer *reader = &reading->reader;
    if (obj_lexer_is(reader, "f"))
        return read_face(reading, error);
    for (Attribute kind = 0; kind < ATTRIBUTE_COUNT; kind++)
        if (obj_lexer_is(reader, KEYWORDS[kind]))
            return read_attribute(reading, kind, error);
    if (obj_lexer_is(reader, "usemtl"))
        return read_material_name(reading, error);
    if (obj_lexer_is(reader, "mtllib"))
        return read_libraries(reading, error);
    double group;
    if (obj_lexer_is(reader, "s"))
        reading->is_smooth =
            obj_lexer_number(reader, &group) ? group != 0 : strncasecmp(reader->rest, "on", 2) == 0;
    else if (obj_lexer_is(reader, "l") || obj_lexer_is(reader, "p"))
        warn_unsupported(reading, WARNING_LINES, "lines and points", "are not drawn");
    else if (text_index(HARMLESS, reader->keyword) < 0)
        warn_unsupported(reading, WARNING_STATEMENT, reader->keyword,
                         "is not known. Such statements are ignored");
    return true;
}

static bool read_statements(ObjParser *reading, Error *error)
{
    while (obj_lexer_next(&reading->reader, error))
        if (!read_statement(reading, error))
            return false;
    if (error->kind != ERROR_NONE)
        return false;
    return reading->triangle_count > 0 ||
           error_input(
               error,
               "%s: has no faces, read as OBJ. Export its polygons as .glb, .gltf, .fbx or .obj",
               reading->reader.path);
}

bool obj_read(ConfinedDir *folder, const AssetRequest *request, Model *model, Error *error)
{
    ObjParser reading = {.model = model, .material = MATERIAL_UNKNOWN, .notes = folder->notes};
    if (!obj_lexer_open(&reading.reader, folder, request->path, error))
        return false;
    bool ok = read_statements(&reading, error) &&
              obj_faces_convert(&reading.obj, request, model, folder->notes, error);
    obj_lexer_close(&reading.reader);
    obj_faces_free(&reading.obj);
    return ok;
}
