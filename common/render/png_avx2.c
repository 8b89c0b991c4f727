#include "common/render/png_avx2.h"

#ifdef __x86_64__

#include <immintrin.h>

#include "common/render/image.h"
#include "common/render/png_code.h"

#define AVX2 __attribute__((target("avx2,bmi2")))
#define INLINE __attribute__((always_inline)) inline

#define FILTER_PAETH 4
#define ADLER_MODULUS 65521
#define BLOCK_SIZE 32
#define BLOCK_WORDS (BLOCK_SIZE / PNG_WORD_SIZE)
#define ROW_SIZE_MAX (IMAGE_SIDE_MAX * 3)
#define ROW_WORDS_MAX (ROW_SIZE_MAX / PNG_WORD_SIZE + BLOCK_WORDS)

typedef __m256i Block;

// Which of a block's four words to keep, in two forms.
typedef struct Choice {
    uint32_t halves[2 * BLOCK_WORDS];
    uint64_t places; // 16 bits each
    uint64_t count;
} Choice;

// Tables for the byte shuffle: of the bytes from 0 to 15, and of those from -16 to -1.
typedef struct NearCodes {
    uint8_t values[2][PNG_NEAR_COUNT], lengths[2][PNG_NEAR_COUNT];
} NearCodes;

struct Avx2Compressor {
    PngCode code;
    NearCodes near;
    Choice choices[1 << BLOCK_WORDS]; // by the set of words that are 0

    // The words of the filtered row that are not 0, where they lie in it, and their codes.
    uint64_t words[ROW_WORDS_MAX];
    uint16_t places[ROW_WORDS_MAX];
    uint64_t values[ROW_WORDS_MAX], lengths[ROW_WORDS_MAX];
};

// The two sums of zlib's checksum.
typedef struct Adler {
    uint64_t bytes, sums;
} Adler;

bool png_avx2_is_supported(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

static Choice choice_without(unsigned zero_words)
{
    Choice choice = {0};
    for (uint32_t word = 0; word < BLOCK_WORDS; word++) {
        if (zero_words >> word & 1)
            continue;
        choice.halves[2 * choice.count] = 2 * word;
        choice.halves[2 * choice.count + 1] = 2 * word + 1;
        choice.places |= (uint64_t)word << 16 * choice.count++;
    }
    return choice;
}

Avx2Compressor *png_avx2_create(void)
{
    Avx2Compressor *compressor = memory_new(1, sizeof *compressor);
    png_code_init(&compressor->code);
    for (int i = 0; i < PNG_NEAR_COUNT; i++) {
        for (int is_negative = 0; is_negative < 2; is_negative++) {
            Bits bits = compressor->code.bytes[(uint8_t)(i - is_negative * PNG_NEAR_COUNT)];
            compressor->near.values[is_negative][i] = (uint8_t)bits.value;
            compressor->near.lengths[is_negative][i] = (uint8_t)bits.length;
        }
    }
    for (unsigned set = 0; set < COUNT_OF(compressor->choices); set++)
        compressor->choices[set] = choice_without(set);
    return compressor;
}

AVX2 static INLINE Block load(const void *bytes)
{
    return _mm256_loadu_si256(bytes);
}

// Gives 0 for an index whose highest bit is set.
AVX2 static INLINE Block look_up(const uint8_t table[16], Block indices)
{
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               indices);
}

// Filtering

// The neighbour that is nearest to left + above - corner.
static uint8_t predict_byte(int left, int above, int corner)
{
    int low = MIN(left, above), high = MAX(left, above);
    int down = corner - low, up = high - corner;
    return (uint8_t)(2 * down <= up ? high : 2 * up <= down ? low : corner);
}

// The same. Its subtractions stop at 0, so that 8 bits are enough.
AVX2 static INLINE Block predict_block(Block left, Block above, Block corner)
{
    Block down = _mm256_subs_epu8(corner, _mm256_min_epu8(left, above));
    Block up = _mm256_subs_epu8(_mm256_max_epu8(left, above), corner);
    Block zero = _mm256_setzero_si256();
    Block goes_up = _mm256_cmpeq_epi8(_mm256_subs_epu8(down, _mm256_subs_epu8(up, down)), zero);
    Block goes_down = _mm256_cmpeq_epi8(_mm256_subs_epu8(up, _mm256_subs_epu8(down, up)), zero);
    return _mm256_sub_epi8(_mm256_add_epi8(corner, up & goes_up), down & goes_down);
}

// The block that starts a pixel before byte `x`, with zeros before the row.
AVX2 static INLINE Block load_left(const uint8_t *row, size_t x, bool is_grey)
{
    if (x > 0)
        return load(row + x - (is_grey ? 2 : 3));
    Block block = load(row), before = _mm256_permute2x128_si256(block, block, 0x08);
    return is_grey ? _mm256_alignr_epi8(block, before, 14) : _mm256_alignr_epi8(block, before, 13);
}

// PNG's samples are big-endian, so grey has each pair of bytes swapped.
AVX2 static INLINE Block filter_block(const uint8_t *row, const uint8_t *above, size_t x,
                                      bool is_grey)
{
    static const uint8_t SWAP[] = {1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14,
                                   1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14};
    Block change =
        _mm256_sub_epi8(load(row + x), predict_block(load_left(row, x, is_grey), load(above + x),
                                                     load_left(above, x, is_grey)));
    return is_grey ? _mm256_shuffle_epi8(change, load(SWAP)) : change;
}

static uint8_t filter_byte(const uint8_t *row, const uint8_t *above, size_t x, bool is_grey)
{
    size_t step = is_grey ? 2 : 3;
    x ^= is_grey;
    return (uint8_t)(row[x] - (x < step ? above[x]
                                        : predict_byte(row[x - step], above[x], above[x - step])));
}

AVX2 static INLINE uint64_t total_of(Block words)
{
    return (uint64_t)(words[0] + words[1] + words[2] + words[3]);
}

// Filters whole blocks, adds them to the checksum, and keeps the words that are not 0. Returns how
// many it kept. Nothing branches on the pixels, since that would often be mispredicted.
AVX2 static INLINE size_t filter_blocks(Avx2Compressor *compressor, const uint8_t *row,
                                        const uint8_t *above, size_t size, bool is_grey,
                                        Adler *adler)
{
    static const uint8_t TO_THE_END[] = {32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22,
                                         21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11,
                                         10, 9,  8,  7,  6,  5,  4,  3,  2,  1};
    Block zero = _mm256_setzero_si256(), bytes = zero, earlier_bytes = zero, weighted = zero;
    size_t count = 0;
    uint64_t first_places = 0;
    for (size_t x = 0; x < size; x += BLOCK_SIZE) {
        Block block = filter_block(row, above, x, is_grey);
        Block word_sums = _mm256_sad_epu8(block, zero);
        earlier_bytes += bytes;
        bytes += word_sums;
        weighted +=
            _mm256_madd_epi16(_mm256_maddubs_epi16(block, load(TO_THE_END)), _mm256_set1_epi16(1));

        const Choice *choice = &compressor->choices[_mm256_movemask_pd((__m256d)(block == zero))];
        _mm256_storeu_si256((Block *)&compressor->words[count],
                            _mm256_permutevar8x32_epi32(block, load(choice->halves)));
        uint64_t places = first_places + choice->places;
        memcpy(&compressor->places[count], &places, sizeof places);
        count += choice->count;
        first_places += BLOCK_WORDS * 0x0001000100010001u;
    }
    adler->sums += size * adler->bytes + BLOCK_SIZE * total_of(earlier_bytes) +
                   total_of((weighted & UINT32_MAX) + _mm256_srli_epi64(weighted, 32));
    adler->bytes += total_of(bytes);
    return count;
}

// Coding

// Joins each four codes of 16 bits into one of 64.
AVX2 static INLINE Block join_fours(Block values, Block lengths)
{
    Block low_16 = _mm256_set1_epi32(UINT16_MAX);
    Block pairs =
        (values & low_16) | _mm256_sllv_epi32(_mm256_srli_epi32(values, 16), lengths & low_16);
    Block pair_lengths = _mm256_madd_epi16(lengths, _mm256_set1_epi16(1));
    return (pairs & UINT32_MAX) |
           _mm256_sllv_epi64(_mm256_srli_epi64(pairs, 32), pair_lengths & UINT32_MAX);
}

// Finds the codes of the kept words. Of one that is too long, only the length is right.
AVX2 static void code_words(Avx2Compressor *restrict compressor, size_t count)
{
    // A far byte's code, in two bytes: by the high half of that byte, and by the low half.
    static const uint8_t FAR_START[] = {0x0f, 0x8f, 0x4f, 0xcf, 0x2f, 0xaf, 0x6f, 0xef,
                                        0x1f, 0x9f, 0x5f, 0xdf, 0x3f, 0xbf, 0x7f, 0xff};
    static const uint8_t FAR_END[] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
    const NearCodes near = compressor->near;
    Block zero = _mm256_setzero_si256(), low_4 = _mm256_set1_epi8(15);
    Block to_index = _mm256_set1_epi8(128 - PNG_NEAR_COUNT);
    for (size_t i = 0; i < count; i += BLOCK_WORDS) {
        Block bytes = load(&compressor->words[i]);
        Block positive = _mm256_adds_epu8(bytes, to_index);
        Block negative =
            _mm256_adds_epu8(_mm256_add_epi8(bytes, _mm256_set1_epi8(PNG_NEAR_COUNT)), to_index);
        Block lengths = look_up(near.lengths[0], positive) | look_up(near.lengths[1], negative);
        Block is_far = _mm256_cmpeq_epi8(lengths, zero);
        lengths |= is_far & _mm256_set1_epi8(PNG_FAR_LENGTH);
        Block starts = look_up(near.values[0], positive) | look_up(near.values[1], negative) |
                       (is_far & look_up(FAR_START, _mm256_srli_epi16(bytes, 4) & low_4));
        Block ends = is_far & look_up(FAR_END, bytes & low_4);

        Block even_words =
            join_fours(_mm256_unpacklo_epi8(starts, ends), _mm256_unpacklo_epi8(lengths, zero));
        Block odd_words =
            join_fours(_mm256_unpackhi_epi8(starts, ends), _mm256_unpackhi_epi8(lengths, zero));
        Block values = _mm256_unpacklo_epi64(even_words, odd_words) |
                       _mm256_sllv_epi64(_mm256_unpackhi_epi64(even_words, odd_words),
                                         _mm256_sad_epu8(lengths & UINT32_MAX, zero));
        _mm256_storeu_si256((Block *)&compressor->values[i], values);
        _mm256_storeu_si256((Block *)&compressor->lengths[i], _mm256_sad_epu8(lengths, zero));
    }
}

// Writes the kept words, and the zeros around them.
AVX2 static BitWriter put_words(const Avx2Compressor *compressor, size_t count, size_t row_words,
                                BitWriter writer)
{
    const PngCode *code = &compressor->code;
    size_t done = 0;
    for (size_t i = 0; i < count; i++) {
        size_t zeros = compressor->places[i] - done;
        done += zeros + 1;
        if (__builtin_expect(zeros > PNG_RUN_WORDS_MAX, false)) {
            png_code_put_zeros(code, &writer, zeros);
            zeros = 0;
        }
        Bits bits = bits_join(code->zero_runs[zeros],
                              (Bits){compressor->values[i], compressor->lengths[i]});
        if (__builtin_expect(bits.length <= BITS_LENGTH_MAX, true)) {
            bits_put(&writer, bits);
        } else {
            bits_put(&writer, code->zero_runs[zeros]);
            png_code_put_word(code, &writer, (const uint8_t *)&compressor->words[i]);
        }
    }
    png_code_put_zeros(code, &writer, row_words - done);
    return writer;
}

static void put_byte(const PngCode *code, BitWriter *writer, uint8_t byte, Adler *adler)
{
    bits_put(writer, code->bytes[byte]);
    adler->bytes += byte;
    adler->sums += adler->bytes;
}

AVX2 static void put_row(Avx2Compressor *compressor, const PngPixels *pixels, int y,
                         BitWriter *writer, Adler *adler)
{
    static const uint8_t ABOVE_THE_TOP[ROW_SIZE_MAX];
    size_t size = png_row_size(pixels), in_blocks = size - size % BLOCK_SIZE;
    const uint8_t *row = pixels->bytes + (size_t)y * size;
    const uint8_t *above = y > 0 ? row - size : ABOVE_THE_TOP;

    put_byte(&compressor->code, writer, FILTER_PAETH, adler);
    // Each kind of image gets a loop of its own.
    size_t count = pixels->is_grey ? filter_blocks(compressor, row, above, in_blocks, true, adler)
                                   : filter_blocks(compressor, row, above, in_blocks, false, adler);
    code_words(compressor, count);
    *writer = put_words(compressor, count, in_blocks / PNG_WORD_SIZE, *writer);
    for (size_t x = in_blocks; x < size; x++)
        put_byte(&compressor->code, writer, filter_byte(row, above, x, pixels->is_grey), adler);
    *adler = (Adler){adler->bytes % ADLER_MODULUS, adler->sums % ADLER_MODULUS};
}

// Colours pass this only if they are noise. Depth passes it where a tilted view makes the walls'
// rounding errors ripple, in patterns that are worth searching for.
static size_t worthwhile_size(const PngPixels *pixels)
{
    size_t raw_size = (1 + png_row_size(pixels)) * (size_t)pixels->height;
    return pixels->is_grey ? raw_size / 16 : raw_size;
}

bool png_avx2_compress(Avx2Compressor *compressor, const PngPixels *pixels, Bytes *file)
{
    const PngCode *code = &compressor->code;
    size_t row_size = 1 + png_row_size(pixels);
    size_t size_max = code->header_size + worthwhile_size(pixels);
    // The row that passes the limit may have only far bytes.
    array_reserve(file, size_max + (row_size + 1) * PNG_FAR_LENGTH / 8 + 2 * BIT_WRITER_PADDING);
    uint8_t *start = file->items + file->count;
    memcpy(start, code->header, code->header_size);

    BitWriter writer = {start + code->header_size, code->header_rest};
    Adler adler = {1, 0};
    for (int y = 0; y < pixels->height; y++) {
        put_row(compressor, pixels, y, &writer, &adler);
        if (writer.next > start + size_max)
            return false;
    }
    bits_put(&writer, code->end);
    bits_put(&writer, (Bits){0, -writer.pending.length % 8});
    bits_put(&writer, (Bits){__builtin_bswap32((uint32_t)(adler.sums << 16 | adler.bytes)), 32});
    file->count += (size_t)(writer.next - start);
    return true;
}

#endif
