#include "common/importer/gltf_document.h"

#include <ctype.h>
#include <math.h>
#include <sodium.h>

#include "common/base/text.h"
#include "common/base/text_encoding.h"
#include "common/importer/parent.h"

#define GLB_MAGIC "glTF"

typedef struct GlbHeader {
    char magic[4];
    uint32_t version, size;
} GlbHeader;

typedef struct GlbChunkHeader {
    uint32_t size;
    char type[4];
} GlbChunkHeader;

static const char *const SUPPORTED_EXTENSIONS[] = {
    "KHR_lights_punctual", // the lights have a warning of their own
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    NULL,
};

bool gltf_has_signature(Span file)
{
    return file.size >= 4 && memcmp(file.data, GLB_MAGIC, 4) == 0;
}

size_t gltf_size(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    double value = json_number_value(member);
    if (member && (!json_is_number(member) || value < 0 || value > INT32_MAX))
        return GLTF_INVALID;
    return (size_t)value;
}

static bool split_glb(Span file, Span *json, Span *binary, Error *error)
{
    GlbHeader header;
    if (file.size < sizeof header)
        return error_input(error, "is cut off within its header. Copy or export it again");
    memcpy(&header, file.data, sizeof header);
    if (header.version != 2)
        return error_input(error, "is glTF version %u. Export it as glTF 2.0", header.version);
    if (header.size > file.size)
        return error_input(error, "is cut off: it has %zu of its %u bytes. Copy or export it again",
                           file.size, header.size);
    *json = (Span){0};
    GlbChunkHeader chunk;
    for (size_t at = sizeof header; at + sizeof chunk <= header.size; at += chunk.size) {
        memcpy(&chunk, file.data + at, sizeof chunk);
        at += sizeof chunk;
        if (chunk.size > header.size - at)
            return error_input(error, "is damaged: a chunk runs past its end. Export it again");
        if (memcmp(chunk.type, "JSON", 4) == 0 && !json->data)
            *json = (Span){file.data + at, chunk.size};
        if (memcmp(chunk.type, "BIN", 4) == 0 && !binary->data)
            *binary = (Span){file.data + at, chunk.size};
    }
    return json->data || error_input(error, "is damaged: it has no JSON chunk. Export it again");
}

// Any JSON is valid glTF: an id in `extras` may exceed 64 bits, an index may be written as 1.0, and
// a name may hold a NUL. Assimp needs integers as such, and text without NULs. Returns a reference.
static json_t *normalized(json_t *value)
{
    double number = json_real_value(value);
    if (json_is_real(value) && number == trunc(number) && fabs(number) <= UINT32_MAX)
        return json_integer((json_int_t)number);
    if (json_is_string(value) && strlen(json_string_value(value)) < json_string_length(value))
        return json_string(json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(value, i, normalized(json_array_get(value, i)));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        json_object_iter_set_new(value, at, normalized(json_object_iter_value(at)));
    return json_incref(value);
}

static bool parse_json(Span json, GltfDocument *document, Error *error)
{
    Bytes text = {0};
    json_error_t fault;
    bool is_text = text_decode(&(TextEncoding){0}, &json, true, &text, error);
    if (text.count >= 3 && memcmp(text.items, UTF8_BYTE_ORDER_MARK, 3) == 0)
        bytes_consume(&text, 3);
    array_push(&text, '\0'); // some exporters pad the chunk with NULs
    const char *start = (const char *)text.items;
    bool is_object = start[strspn(start, " \t\r\n")] == '{';
    json_t *parsed = json_loads(start, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
    document->root = normalized(parsed);
    json_decref(parsed);
    array_free(&text);
    if (!is_text)
        return false;
    if (!is_object)
        return error_input(error, "is not a glTF file");
    if (!document->root && json_error_code(&fault) == json_error_premature_end_of_input)
        return error_input(error, "is cut off at line %d. Copy or export it again", fault.line);
    return document->root ||
           error_input(error, "is damaged: line %d of its JSON: %s", fault.line, fault.text);
}

static bool check_version(const json_t *root, Error *error)
{
    const json_t *version = json_object_get(json_object_get(root, "asset"), "version");
    const char *text = json_string_value(version);
    if (!version)
        return error_input(error, "is not a glTF 2.0 file: it has no asset.version");
    return (text && text[0] == '2') ||
           error_input(error, "is glTF version %.20s. Export it as glTF 2.0", text ? text : "1");
}

static bool check_extensions(const json_t *root, Error *error)
{
    size_t index;
    const json_t *entry;
    json_array_foreach(json_object_get(root, "extensionsRequired"), index, entry)
    {
        const char *name = json_string_value(entry);
        if (name && text_index(SUPPORTED_EXTENSIONS, name) < 0)
            return error_input(error,
                               "requires the extension %.100s, which SimTrace lacks. Export it "
                               "without that, and with no compression",
                               name);
    }
    json_array_foreach(json_object_get(root, "extensionsUsed"), index, entry)
    {
        const char *name = json_string_value(entry);
        if (name && text_index(SUPPORTED_EXTENSIONS, name) < 0)
            parent_warn("the extension %.100s is ignored", name);
    }
    return true;
}

void gltf_uri_unescape(char *uri)
{
    char *out = uri;
    for (const char *in = uri; *in; in++) {
        if (in[0] == '%' && isxdigit((uint8_t)in[1]) && isxdigit((uint8_t)in[2])) {
            *out++ = (char)strtol((char[]){in[1], in[2], '\0'}, NULL, 16);
            in += 2;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
}

static bool decode_data_uri(const char *uri, Bytes *content)
{
    const char *comma = strchr(uri, ',');
    if (!comma)
        return false;
    size_t length = strlen(++comma);
    array_reserve(content, length + 1);
    return sodium_base642bin(content->items, length, comma, length, "= \r\n", &content->count, NULL,
                             sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0;
}

static bool read_buffer(const json_t *buffer, size_t index, Span binary, Bytes *content,
                        Error *error)
{
    const char *uri = json_string_value(json_object_get(buffer, "uri"));
    Path name;
    TEXT_FORMAT(name.text, "%zu", index);
    if (!uri) {
        bytes_append(content, binary.data, index == 0 ? binary.size : 0);
    } else if (strncmp(uri, "data:", 5) == 0) {
        if (!decode_data_uri(uri, content))
            return error_input(error, "is damaged: its buffer %zu is not base64", index);
    } else {
        ReceivedFile file;
        TEXT_COPY(name.text, uri);
        gltf_uri_unescape(name.text);
        if (!parent_read_file(name.text, &file, error))
            return error_input(error, "its buffer %s", error->message);
        *content = file.content;
        name = file.path;
    }
    size_t size = gltf_size(buffer, "byteLength");
    return content->count >= size ||
           error_input(error,
                       "its buffer %.200s is cut off: it has %zu of its %zu bytes. Copy or export "
                       "it again",
                       name.text, content->count, size);
}

bool gltf_document_read(Span file, GltfDocument *document, Error *error)
{
    *document = (GltfDocument){0};
    Span json = file, binary = {0};
    if ((gltf_has_signature(file) && !split_glb(file, &json, &binary, error)) ||
        !parse_json(json, document, error) || !check_version(document->root, error) ||
        !check_extensions(document->root, error))
        return false;
    size_t index;
    const json_t *buffer;
    json_array_foreach(json_object_get(document->root, "buffers"), index, buffer)
    {
        array_push(&document->buffers, (Bytes){0});
        if (!read_buffer(buffer, index, binary, &document->buffers.items[index], error))
            return false;
    }
    return true;
}

void gltf_document_free(GltfDocument *document)
{
    json_decref(document->root);
    array_for_each (buffer, &document->buffers)
        array_free(buffer);
    array_free(&document->buffers);
}
