#include "common/image/png_huffman.h"

#include <assert.h>

#include "common/base/memory.h"

// Deflate's symbols are the bytes, the end of a block, and then the lengths of matches.
#define END_SYMBOL 256
#define SYMBOL_COUNT 286
#define DISTANCE_COUNT 2 // only the first is used, but a code needs two

// The symbols that a run of whole words can need.
static const uint16_t RUN_SYMBOLS[] = {267, 270, 272, 273, 274, 275, 276,
                                       277, 278, 280, 281, 282, 283, 284};

typedef struct CodeLengths {
    uint8_t from_0[PNG_NEAR_COUNT], below_0[PNG_NEAR_COUNT], runs[COUNT_OF(RUN_SYMBOLS)];
} CodeLengths;

// Chosen from images of the shipped scenarios. Each fills the code space exactly, and leaves 16
// long codes after the far bytes, which gives those their simple form.
static const CodeLengths LENGTHS[PNG_DETAIL_COUNT] = {
    [PNG_DETAIL_FLAT] = {{1, 3, 6, 6, 7, 7, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8},
                         {4, 6, 6, 7, 7, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8},
                         {7, 7, 7, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 6}},
    [PNG_DETAIL_SMOOTH] = {{1, 3, 5, 7, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8},
                           {3, 5, 6, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8},
                           {10, 10, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11}},
    [PNG_DETAIL_TEXTURED] = {{2, 3, 4, 5, 5, 6, 6, 7, 7, 8, 8, 8, 8, 8, 8, 8},
                             {3, 4, 4, 5, 6, 6, 7, 7, 8, 8, 8, 8, 8, 8, 8, 8},
                             {10, 10, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11, 11}},
};

static void list_lengths(const CodeLengths *chosen, uint8_t lengths[SYMBOL_COUNT])
{
    memset(lengths, PNG_FAR_LENGTH, SYMBOL_COUNT);
    for (int i = 0; i < PNG_NEAR_COUNT; i++) {
        lengths[i] = chosen->from_0[i];
        lengths[255 - i] = chosen->below_0[i];
    }
    for (size_t i = 0; i < COUNT_OF(RUN_SYMBOLS); i++)
        lengths[RUN_SYMBOLS[i]] = chosen->runs[i];
}

static Bits reversed(uint64_t value, uint64_t length)
{
    Bits bits = {0, length};
    for (uint64_t i = 0; i < length; i++)
        bits.value = bits.value << 1 | (value >> i & 1);
    return bits;
}

// Codes count upward, from the shortest, and are written from their highest bit.
static void assign_codes(const uint8_t *lengths, size_t count, Bits *codes)
{
    uint64_t next = 0;
    for (uint64_t length = 1; length <= PNG_FAR_LENGTH; length++) {
        next *= 2;
        for (size_t symbol = 0; symbol < count; symbol++)
            if (lengths[symbol] == length)
                codes[symbol] = reversed(next++, length);
    }
    assert(next == 1 << PNG_FAR_LENGTH);
}

// A match of 11 to 257 bytes that repeats the byte before it. Four symbols share each number of
// extra bits.
static Bits repetition(const Bits *symbols, uint64_t size)
{
    uint64_t beyond_least = size - 3, extra = 1;
    while (beyond_least >> extra >= 8)
        extra++;
    Bits symbol = symbols[END_SYMBOL + 1 + 4 * extra + (beyond_least >> extra)];
    Bits rest = {beyond_least % (1u << extra), extra}, distance = {0, 1};
    return bits_join(bits_join(symbol, rest), distance);
}

// The lengths are written in a code of their own, whose lengths come first and in a fixed order.
static void write_header(PngHuffman *code, const uint8_t *lengths)
{
    static const uint8_t ORDER[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1};
    static const uint8_t LENGTHS_OF_LENGTHS[19] = {0, 5, 5, 5, 5, 5, 4, 4, 3, 0, 5, 4, 1};
    Bits length_codes[COUNT_OF(LENGTHS_OF_LENGTHS)];
    assign_codes(LENGTHS_OF_LENGTHS, COUNT_OF(length_codes), length_codes);

    BitWriter writer = {code->header};
    bits_put(&writer, (Bits){0x0178, 16}); // zlib: deflate, at the fastest level
    bits_put(&writer, (Bits){1, 1});       // the last block
    bits_put(&writer, (Bits){2, 2});       // which brings its own code
    bits_put(&writer, (Bits){SYMBOL_COUNT - 257, 5});
    bits_put(&writer, (Bits){DISTANCE_COUNT - 1, 5});
    bits_put(&writer, (Bits){COUNT_OF(ORDER) - 4, 4});
    for (size_t i = 0; i < COUNT_OF(ORDER); i++)
        bits_put(&writer, (Bits){LENGTHS_OF_LENGTHS[ORDER[i]], 3});
    for (int i = 0; i < SYMBOL_COUNT + DISTANCE_COUNT; i++)
        bits_put(&writer, length_codes[i < SYMBOL_COUNT ? lengths[i] : 1]);
    code->header_size = (size_t)(writer.next - code->header);
    code->header_rest = writer.pending;
}

void png_huffman_init(PngHuffman *code, PngDetail detail)
{
    uint8_t lengths[SYMBOL_COUNT];
    list_lengths(&LENGTHS[detail], lengths);
    Bits symbols[SYMBOL_COUNT];
    assign_codes(lengths, SYMBOL_COUNT, symbols);
    memcpy(code->bytes, symbols, sizeof code->bytes);
    code->end = symbols[END_SYMBOL];

    code->zero_runs[0] = (Bits){0};
    code->zero_runs[1] = (Bits){0, PNG_WORD_SIZE * symbols[0].length}; // the code of 0 is all zeros
    for (uint64_t words = 2; words <= PNG_RUN_WORDS_MAX; words++)
        code->zero_runs[words] =
            bits_join(symbols[0], repetition(symbols, words * PNG_WORD_SIZE - 1));
    write_header(code, lengths);
}
