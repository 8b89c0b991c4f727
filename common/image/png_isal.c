#include "common/image/png_isal.h"

#ifdef HAVE_ISAL

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "common/image/image.h"

#define FILTER_NONE 0
#define FILTER_UP 2

// Deflate's symbols up to this one are bytes and the end mark. The rest are lengths of matches.
#define FIRST_LENGTH_SYMBOL 257

// Vectors that every processor with ISA-L has. At -O2, GCC would not find them by itself.
typedef uint8_t Block __attribute__((vector_size(16)));
typedef uint16_t Samples __attribute__((vector_size(16)));

struct IsalCompressor {
    struct isal_zstream stream;
    struct isal_hufftables codes;
    Bytes filtered;
};

// The fastest level uses one Huffman code for everything, and ISA-L's own is made for text and
// programs. Images are mostly matches, and their other bytes are often near 0.
static void make_codes(struct isal_hufftables *codes)
{
    struct isal_huff_histogram *expected = memory_new(1, sizeof *expected);
    for (int byte = 0; byte < 256; byte++)
        expected->lit_len_histogram[byte] = 12 + 200 / (1 + MIN(byte, 256 - byte));
    for (int symbol = FIRST_LENGTH_SYMBOL; symbol < ISAL_DEF_LIT_LEN_SYMBOLS; symbol++)
        expected->lit_len_histogram[symbol] = 2400 / (3 + symbol - FIRST_LENGTH_SYMBOL);
    for (int symbol = 0; symbol < ISAL_DEF_DIST_SYMBOLS; symbol++)
        expected->dist_histogram[symbol] = symbol < 22 ? 4 : 1; // within 2 KiB, or farther
    isal_create_hufftables(codes, expected);
    free(expected);
}

IsalCompressor *png_isal_create(void)
{
    IsalCompressor *compressor = memory_new(1, sizeof *compressor);
    make_codes(&compressor->codes);
    return compressor;
}

void png_isal_destroy(IsalCompressor *compressor)
{
    array_free(&compressor->filtered);
    free(compressor);
}

// The Up filter. It also swaps each pair of bytes, because PNG's samples are big-endian.
static void filter_depth_row(uint8_t *out, const uint8_t *row, const uint8_t *above, size_t size)
{
    size_t i = 0;
    for (; i + sizeof(Block) <= size; i += sizeof(Block)) {
        Block block, block_above;
        memcpy(&block, row + i, sizeof block);
        memcpy(&block_above, above + i, sizeof block);
        Samples change = (Samples)(block - block_above);
        change = change << 8 | change >> 8;
        memcpy(out + i, &change, sizeof change);
    }
    for (; i < size; i++)
        out[i ^ 1] = (uint8_t)(row[i] - above[i]);
}

// Depth changes steadily from row to row. Colours repeat exactly, which a filter would only hide.
static void filter_image(const PngPixels *pixels, Bytes *filtered)
{
    static const uint8_t ABOVE_THE_TOP[IMAGE_SIDE_MAX * sizeof(uint16_t)];
    size_t row_size = png_row_size(pixels);
    filtered->count = 0;
    array_reserve(filtered, (1 + row_size) * (size_t)pixels->height);
    for (int y = 0; y < pixels->height; y++) {
        const uint8_t *row = pixels->bytes + (size_t)y * row_size;
        uint8_t *out = filtered->items + filtered->count;
        out[0] = pixels->is_grey ? FILTER_UP : FILTER_NONE;
        if (pixels->is_grey)
            filter_depth_row(out + 1, row, y > 0 ? row - row_size : ABOVE_THE_TOP, row_size);
        else
            memcpy(out + 1, row, row_size);
        filtered->count += 1 + row_size;
    }
}

// ISA-L 2.30 returns with the upper halves of the AVX registers in use. Until they are cleared,
// ordinary floating-point code in this thread can run three times slower.
#ifdef __x86_64__
__attribute__((target("avx"))) static void clear_upper_halves(void)
{
    _mm256_zeroupper();
}
#endif

static void clean_up_registers(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx"))
        clear_upper_halves();
#endif
}

uint32_t png_isal_crc(Span bytes)
{
    uint32_t crc = crc32_gzip_refl(0, bytes.data, bytes.size);
    clean_up_registers();
    return crc;
}

bool png_isal_compress(IsalCompressor *compressor, const PngPixels *pixels, Bytes *file,
                       Error *error)
{
    Bytes *filtered = &compressor->filtered;
    filter_image(pixels, filtered);

    // What does not shrink is stored, at 5 bytes for each 64 KiB and a few for the whole.
    size_t room = filtered->count + filtered->count / 1024 + 1024;
    array_reserve(file, room);

    struct isal_zstream *stream = &compressor->stream;
    isal_deflate_stateless_init(stream);
    stream->hufftables = &compressor->codes;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = filtered->items;
    stream->avail_in = (uint32_t)filtered->count;
    stream->next_out = file->items + file->count;
    stream->avail_out = (uint32_t)room;
    int status = isal_deflate_stateless(stream);
    clean_up_registers();
    if (status != COMP_OK)
        return error_failed(error, "cannot compress a PNG: ISA-L gave error %d", status);
    file->count += stream->total_out;
    return true;
}

#endif
