#include "common/image/png_rows.h"

#define FILTER_PAETH 4
#define ADLER_MODULUS 65521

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
