#include "common/store/start_snapshot.h"

#include <sodium.h>

#include "common/base/memory.h"
#include "common/codec/scene_codec.h"

char *start_snapshot_format(const Snapshot *snapshot)
{
    Bytes bytes = {0};
    snapshot_put(&bytes, snapshot);
    size_t size = sodium_base64_encoded_len(bytes.count, sodium_base64_VARIANT_ORIGINAL);
    char *text = memory_new(size, 1);
    sodium_bin2base64(text, size, bytes.items, bytes.count, sodium_base64_VARIANT_ORIGINAL);
    array_free(&bytes);
    return text;
}

bool start_snapshot_parse(const char *text, Snapshot *snapshot)
{
    size_t length = strlen(text), size = 0;
    uint8_t *bytes = memory_new(length + 1, 1);
    Document document;
    bool failed = sodium_base642bin(bytes, length, text, length, NULL, &size, NULL,
                                    sodium_base64_VARIANT_ORIGINAL) != 0 ||
                  !document_parse(&document, (Span){bytes, size}, &(Error){0});
    if (!failed) {
        snapshot_read(&(Cursor){&document.data, 1, &failed}, snapshot);
        document_free(&document);
    }
    free(bytes);
    return !failed;
}
