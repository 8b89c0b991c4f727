#include "common/render/png_isal.h"

#ifdef HAVE_ISAL

#include <isa-l/igzip_lib.h>

#include "common/render/image.h"

#define FILTER_UP 2

// Vectors that every processor with ISA-L has. At -O2, GCC would not find them by itself.
typedef uint8_t Block __attribute__((vector_size(16)));
typedef uint16_t Samples __attribute__((vector_size(16)));

struct IsalCompressor {
    struct isal_zstream stream;
    Bytes filtered, compressed;
};

IsalCompressor *png_isal_create(void)
{
    return memory_new(1, sizeof(IsalCompressor));
}

void png_isal_destroy(IsalCompressor *compressor)
{
    array_free(&compressor->filtered);
    array_free(&compressor->compressed);
    free(compressor);
}

// PNG's 16-bit samples are big-endian.
static void filter_row(uint8_t *out, const uint8_t *row, const uint8_t *above, size_t size,
                       bool swap_bytes)
{
    size_t i = 0;
    for (; i + sizeof(Block) <= size; i += sizeof(Block)) {
        Block block, block_above;
        memcpy(&block, row + i, sizeof block);
        memcpy(&block_above, above + i, sizeof block);
        block -= block_above;
        if (swap_bytes)
            block = (Block)((Samples)block << 8 | (Samples)block >> 8);
        memcpy(out + i, &block, sizeof block);
    }
    for (; i < size; i++)
        out[i ^ swap_bytes] = (uint8_t)(row[i] - above[i]);
}

static void filter_image(const PngPixels *pixels, Bytes *filtered)
{
    static const uint8_t ABOVE_THE_TOP[IMAGE_SIDE_MAX * 3];
    size_t row_size = png_row_size(pixels);
    filtered->count = 0;
    array_reserve(filtered, (1 + row_size) * (size_t)pixels->height);
    const uint8_t *above = ABOVE_THE_TOP, *row = pixels->bytes;
    for (int y = 0; y < pixels->height; y++, above = row, row += row_size) {
        filtered->items[filtered->count++] = FILTER_UP;
        filter_row(filtered->items + filtered->count, row, above, row_size, pixels->is_depth);
        filtered->count += row_size;
    }
}

bool png_isal_compress(IsalCompressor *compressor, const PngPixels *pixels, Span *chunk,
                       Error *error)
{
    Bytes *filtered = &compressor->filtered;
    filter_image(pixels, filtered);

    // What does not shrink is stored, at 5 bytes for each 64 KiB and a few for the whole.
    size_t room = filtered->count + filtered->count / 1024 + 1024;
    array_reserve(&compressor->compressed, room);

    struct isal_zstream *stream = &compressor->stream;
    isal_deflate_stateless_init(stream);
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = filtered->items;
    stream->avail_in = (uint32_t)filtered->count;
    stream->next_out = compressor->compressed.items;
    stream->avail_out = (uint32_t)room;
    int status = isal_deflate_stateless(stream);
    if (status != COMP_OK)
        return error_failed(error, "cannot compress a PNG: ISA-L gave error %d", status);
    *chunk = (Span){compressor->compressed.items, stream->total_out};
    return true;
}

#endif
