#include "common/importer/gltf_accessors.h"

#include "common/base/text.h"

typedef enum ComponentType {
    COMPONENT_INT8 = 5120,
    COMPONENT_UINT8 = 5121,
    COMPONENT_INT16 = 5122,
    COMPONENT_UINT16 = 5123,
    COMPONENT_UINT32 = 5125,
    COMPONENT_FLOAT = 5126,
} ComponentType;

typedef struct ElementFormat {
    size_t type, component_bytes, components;
    bool is_normalized, becomes_float;
} ElementFormat;

typedef struct Repacker {
    GltfDocument *document;
    json_t *views;
    Bytes buffer; // which will be the document's last
} Repacker;

static ElementFormat format_of(const json_t *accessor)
{
    static const char *const SHAPES[] = {"SCALAR", "VEC2", "VEC3", "VEC4",
                                         "MAT2",   "MAT3", "MAT4", NULL};
    static const size_t COMPONENTS[] = {1, 2, 3, 4, 4, 9, 16};
    const char *name = json_string_value(json_object_get(accessor, "type"));
    int shape = name ? text_index(SHAPES, name) : -1;
    size_t type = gltf_size(accessor, "componentType");
    size_t bytes = type == COMPONENT_INT8 || type == COMPONENT_UINT8     ? 1
                   : type == COMPONENT_INT16 || type == COMPONENT_UINT16 ? 2
                   : type == COMPONENT_UINT32 || type == COMPONENT_FLOAT ? 4
                                                                         : 0;
    return (ElementFormat){type, bytes, shape < 0 ? 0 : COMPONENTS[shape],
                           json_is_true(json_object_get(accessor, "normalized"))};
}

// Of a type of one or two bytes.
static float read_as_float(const uint8_t *at, const ElementFormat *format)
{
    int range = 1 << (8 * format->component_bytes),
        value = format->component_bytes == 1 ? at[0] : at[0] | at[1] << 8, largest = range - 1;
    if (format->type == COMPONENT_INT8 || format->type == COMPONENT_INT16) {
        largest /= 2;
        value -= value > largest ? range : 0;
    }
    return format->is_normalized ? (float)MAX(value, -largest) / (float)largest : (float)value;
}

static void append_element(Bytes *buffer, const uint8_t *element, const ElementFormat *format)
{
    if (!format->becomes_float)
        bytes_append(buffer, element, format->components * format->component_bytes);
    for (size_t i = 0; format->becomes_float && i < format->components; i++) {
        float value = read_as_float(element + i * format->component_bytes, format);
        bytes_append(buffer, &value, sizeof value);
    }
}

// `owner` is an accessor, or its sparse values. Fails if its elements are not all in a buffer.
static bool repack(Repacker *repacker, json_t *owner, size_t count, const ElementFormat *format)
{
    if (!json_object_get(owner, "bufferView"))
        return true;
    const json_t *view = json_array_get(repacker->views, gltf_size(owner, "bufferView"));
    size_t buffer = gltf_size(view, "buffer"), start = gltf_size(view, "byteOffset"),
           length = gltf_size(view, "byteLength"), offset = gltf_size(owner, "byteOffset"),
           element_bytes = format->components * format->component_bytes,
           stride = MAX(gltf_size(view, "byteStride"), element_bytes);
    if (!view || buffer >= repacker->document->buffers.count ||
        start + length > repacker->document->buffers.items[buffer].count ||
        (count > 0 && offset + (count - 1) * stride + element_bytes > length))
        return false;
    if (count == 0 || (stride == element_bytes && !format->becomes_float))
        return true;

    const uint8_t *first = repacker->document->buffers.items[buffer].items + start + offset;
    size_t new_start = repacker->buffer.count;
    for (size_t i = 0; i < count; i++)
        append_element(&repacker->buffer, first + i * stride, format);
    json_object_set_new(owner, "bufferView",
                        json_integer((json_int_t)json_array_size(repacker->views)));
    json_object_del(owner, "byteOffset");
    json_array_append_new(repacker->views,
                          json_pack("{sI sI sI}", "buffer",
                                    (json_int_t)repacker->document->buffers.count, "byteOffset",
                                    (json_int_t)new_start, "byteLength",
                                    (json_int_t)(repacker->buffer.count - new_start)));
    bytes_append(&repacker->buffer, "\0\0\0", -repacker->buffer.count % 4);
    return true;
}

// Returns, for each accessor, whether it holds a vertex attribute that is a real number.
static bool *find_real_attributes(const json_t *root, size_t accessor_count)
{
    bool *is_real = memory_new(accessor_count, sizeof *is_real);
    size_t mesh_index, primitive_index;
    json_t *mesh, *primitive, *value;
    const char *name;
    json_array_foreach(json_object_get(root, "meshes"), mesh_index, mesh)
    {
        json_array_foreach(json_object_get(mesh, "primitives"), primitive_index, primitive)
        {
            json_t *attributes = json_object_get(primitive, "attributes");
            json_object_foreach(attributes, name, value)
            {
                size_t accessor = gltf_size(attributes, name);
                if (accessor < accessor_count && strncmp(name, "JOINTS", 6) != 0)
                    is_real[accessor] = true;
            }
        }
    }
    return is_real;
}

static bool repack_accessor(Repacker *repacker, json_t *accessor, size_t index, bool is_real,
                            Error *error)
{
    ElementFormat format = format_of(accessor);
    if (format.components == 0 || format.component_bytes == 0)
        return error_input(error, "is damaged: its accessor %zu has an unknown type", index);
    format.becomes_float = format.component_bytes < 4 && (is_real || format.is_normalized);
    json_t *sparse = json_object_get(accessor, "sparse");
    if (!repack(repacker, accessor, gltf_size(accessor, "count"), &format) ||
        !repack(repacker, json_object_get(sparse, "values"), gltf_size(sparse, "count"), &format))
        return error_input(
            error, "is damaged: its accessor %zu reaches outside its buffer. Export it again",
            index);
    if (format.becomes_float) {
        json_object_set_new(accessor, "componentType", json_integer(COMPONENT_FLOAT));
        json_object_del(accessor, "normalized");
    }
    return true;
}

bool gltf_repack_accessors(GltfDocument *document, Error *error)
{
    Repacker repacker = {document, json_object_get(document->root, "bufferViews")};
    const json_t *accessors = json_object_get(document->root, "accessors");
    bool *is_real = find_real_attributes(document->root, json_array_size(accessors)), ok = true;
    for (size_t i = 0; ok && i < json_array_size(accessors); i++)
        ok = repack_accessor(&repacker, json_array_get(accessors, i), i, is_real[i], error);
    free(is_real);
    if (repacker.buffer.count > 0) {
        json_array_append_new(json_object_get(document->root, "buffers"),
                              json_pack("{sI}", "byteLength", (json_int_t)repacker.buffer.count));
        array_push(&document->buffers, repacker.buffer);
    }
    return ok;
}
