#include "common/image/png_rows.h"

#define FILTER_PAETH 4
#define ADLER_MODULUS 65521

// The sample has one word from every few rows.
#define SAMPLE_ROW_STEP 8
#define SAMPLE_WORD_STEP 37 // a prime, so that the words do not line up in columns
#define TYPICAL_RUN_WORDS 4

// The neighbour that is nearest to left + above - corner.
static uint8_t predict_byte(int left, int above, int corner)
{
    int low = MIN(left, above), high = MAX(left, above);
    int down = corner - low, up = high - corner;
    return (uint8_t)(2 * down <= up ? high : 2 * up <= down ? low : corner);
}

static uint8_t filter_byte(PngRow row, size_t x)
{
    size_t step = row.is_grey ? 2 : 3;
    x ^= row.is_grey;
    if (x < step)
        return (uint8_t)(row.bytes[x] - row.above[x]);
    return (uint8_t)(row.bytes[x] -
                     predict_byte(row.bytes[x - step], row.above[x], row.above[x - step]));
}

// In bits. A word of zeros counts as its share of a run.
static uint64_t coded_length(const PngHuffman *code, const uint8_t word[PNG_WORD_SIZE])
{
    static const uint8_t ZEROS[PNG_WORD_SIZE];
    if (memcmp(word, ZEROS, PNG_WORD_SIZE) == 0)
        return code->zero_runs[TYPICAL_RUN_WORDS].length / TYPICAL_RUN_WORDS;
    uint64_t length = 0;
    for (int i = 0; i < PNG_WORD_SIZE; i++)
        length += code->bytes[word[i]].length;
    return length;
}

RowCoder *png_rows_choose(RowCoder *const coders[PNG_DETAIL_COUNT], const PngPixels *pixels)
{
    if (pixels->is_grey) // depth has no texture
        return coders[PNG_DETAIL_FLAT];
    size_t size = png_row_size(pixels), row_words = size / PNG_WORD_SIZE;
    uint64_t lengths[PNG_DETAIL_COUNT] = {0};
    for (size_t y = 1; row_words > 0 && y < (size_t)pixels->height; y += SAMPLE_ROW_STEP) {
        const uint8_t *bytes = pixels->bytes + y * size;
        PngRow row = {bytes, bytes - size, size, false};
        size_t x = y / SAMPLE_ROW_STEP * SAMPLE_WORD_STEP % row_words * PNG_WORD_SIZE;
        uint8_t word[PNG_WORD_SIZE];
        for (size_t i = 0; i < PNG_WORD_SIZE; i++)
            word[i] = filter_byte(row, x + i);
        for (PngDetail detail = 0; detail < PNG_DETAIL_COUNT; detail++)
            lengths[detail] += coded_length(&coders[detail]->code, word);
    }
    PngDetail best = 0;
    for (PngDetail detail = 1; detail < PNG_DETAIL_COUNT; detail++)
        best = lengths[detail] < lengths[best] ? detail : best;
    return coders[best];
}

static void put_byte(const PngHuffman *code, uint8_t byte, Adler *adler, BitWriter *writer)
{
    adler->bytes += byte;
    adler->sums += adler->bytes;
    bits_put(writer, code->bytes[byte]);
}

static void put_row(RowCoder *coder, PngRow row, Adler *adler, BitWriter *writer)
{
    PngRow blocks = row;
    blocks.size -= row.size % PNG_BLOCK_SIZE;
    put_byte(&coder->code, FILTER_PAETH, adler, writer);
    if (blocks.size > 0)
        coder->put_blocks(coder, blocks, adler, writer);
    for (size_t x = blocks.size; x < row.size; x++)
        put_byte(&coder->code, filter_byte(row, x), adler, writer);
    *adler = (Adler){adler->bytes % ADLER_MODULUS, adler->sums % ADLER_MODULUS};
}

bool png_rows_compress(RowCoder *coder, const PngPixels *pixels, size_t size_max, Bytes *file)
{
    static const uint8_t ABOVE_THE_TOP[PNG_ROW_SIZE_MAX];
    const PngHuffman *code = &coder->code;
    PngRow row = {pixels->bytes, ABOVE_THE_TOP, png_row_size(pixels), pixels->is_grey};
    size_max += code->header_size;
    // The row that passes the limit may have only far bytes.
    array_reserve(file, size_max + (row.size + 2) * PNG_FAR_LENGTH / 8 + 2 * BIT_WRITER_PADDING);
    uint8_t *start = file->items + file->count;
    memcpy(start, code->header, code->header_size);

    BitWriter writer = {start + code->header_size, code->header_rest};
    Adler adler = {1, 0};
    for (int y = 0; y < pixels->height; y++, row.above = row.bytes, row.bytes += row.size) {
        put_row(coder, row, &adler, &writer);
        if (writer.next > start + size_max)
            return false;
    }
    bits_put(&writer, code->end);
    bits_put(&writer, (Bits){0, -writer.pending.length % 8});
    bits_put(&writer, (Bits){__builtin_bswap32((uint32_t)(adler.sums << 16 | adler.bytes)), 32});
    file->count += (size_t)(writer.next - start);
    return true;
}
