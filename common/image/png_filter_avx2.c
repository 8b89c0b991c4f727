#include "common/image/png_filter_avx2.h"

#include "common/base/memory.h"

#ifdef __x86_64__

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

void png_filter_init(PngFilter *filter)
{
    for (unsigned set = 0; set < COUNT_OF(filter->choices); set++)
        filter->choices[set] = choice_without(set);
}

// predict_byte of png_rows.c. Its subtractions stop at 0, so that 8 bits are enough.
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

AVX2 static INLINE uint64_t total_of(Block words)
{
    return (uint64_t)(words[0] + words[1] + words[2] + words[3]);
}

// Filters whole blocks, adds them to the checksum, and keeps the words that are not 0. Returns how
// many it kept. Nothing branches on the pixels, since that would often be mispredicted.
AVX2 static INLINE size_t filter_blocks(PngFilter *filter, const uint8_t *row, const uint8_t *above,
                                        size_t size, bool is_grey, Adler *adler)
{
    static const uint8_t TO_THE_END[] = {32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22,
                                         21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11,
                                         10, 9,  8,  7,  6,  5,  4,  3,  2,  1};
    Block zero = _mm256_setzero_si256(), bytes = zero, earlier_bytes = zero, weighted = zero;
    size_t count = 0;
    uint64_t first_places = 0;
    for (size_t x = 0; x < size; x += BLOCK_SIZE) {
        Block block = filter_block(row, above, x, is_grey);
        store(&filter->words[x / PNG_WORD_SIZE], block);
        Block word_sums = _mm256_sad_epu8(block, zero);
        earlier_bytes += bytes;
        bytes += word_sums;
        weighted +=
            _mm256_madd_epi16(_mm256_maddubs_epi16(block, load(TO_THE_END)), _mm256_set1_epi16(1));

        const Choice *choice = &filter->choices[_mm256_movemask_pd((__m256d)(block == zero))];
        store(&filter->kept[count], _mm256_permutevar8x32_epi32(block, load(choice->halves)));
        uint64_t places = first_places + choice->places;
        memcpy(&filter->places[count], &places, sizeof places);
        count += choice->count;
        first_places += BLOCK_WORDS * 0x0001000100010001u;
    }
    adler->sums += size * adler->bytes + BLOCK_SIZE * total_of(earlier_bytes) +
                   total_of((weighted & UINT32_MAX) + _mm256_srli_epi64(weighted, 32));
    adler->bytes += total_of(bytes);
    return count;
}

AVX2 void png_filter_row(PngFilter *filter, PngRow row, Adler *adler)
{
    filter->word_count = row.size / PNG_WORD_SIZE;
    // Each kind of image gets a loop of its own.
    filter->kept_count = row.is_grey
                             ? filter_blocks(filter, row.bytes, row.above, row.size, true, adler)
                             : filter_blocks(filter, row.bytes, row.above, row.size, false, adler);
}

#endif
