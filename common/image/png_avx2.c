// A row coder for AVX2.
#include "common/image/png_rows.h"

#ifdef __x86_64__

#include "common/image/png_filter_avx2.h"

// Tables for the byte shuffle: of the bytes from 0 to 15, and of those from -16 to -1.
typedef struct NearCodes {
    uint8_t values[2][PNG_NEAR_COUNT], lengths[2][PNG_NEAR_COUNT];
} NearCodes;

typedef struct Avx2Coder {
    RowCoder coder;
    NearCodes near;
    PngFilter filter;
    // The codes of a row's words, or of those that are kept.
    uint64_t values[ROW_WORDS_MAX], lengths[ROW_WORDS_MAX];
    // A code may be too long for `values`, but its second half is not.
    uint64_t second_halves[ROW_WORDS_MAX], first_lengths[ROW_WORDS_MAX];
} Avx2Coder;

// Gives 0 for an index whose highest bit is set.
AVX2 static INLINE Block look_up(const uint8_t table[16], Block indices)
{
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               indices);
}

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

AVX2 static void code_words(Avx2Coder *compressor, const uint64_t *words, size_t count)
{
    // A far byte's code, in two bytes: by the high half of that byte, and by the low half.
    static const uint8_t FAR_START[] = {0x0f, 0x8f, 0x4f, 0xcf, 0x2f, 0xaf, 0x6f, 0xef,
                                        0x1f, 0x9f, 0x5f, 0xdf, 0x3f, 0xbf, 0x7f, 0xff};
    static const uint8_t FAR_END[] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
    const NearCodes near = compressor->near;
    Block zero = _mm256_setzero_si256(), low_4 = _mm256_set1_epi8(15);
    Block to_index = _mm256_set1_epi8(128 - PNG_NEAR_COUNT);
    for (size_t i = 0; i < count; i += BLOCK_WORDS) {
        Block bytes = load(&words[i]);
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
        Block second_halves = _mm256_unpackhi_epi64(even_words, odd_words);
        Block first_lengths = _mm256_sad_epu8(lengths & UINT32_MAX, zero);
        store(&compressor->values[i], _mm256_unpacklo_epi64(even_words, odd_words) |
                                          _mm256_sllv_epi64(second_halves, first_lengths));
        store(&compressor->lengths[i], _mm256_sad_epu8(lengths, zero));
        store(&compressor->second_halves[i], second_halves);
        store(&compressor->first_lengths[i], first_lengths);
    }
}

AVX2 static INLINE void put_word(const Avx2Coder *compressor, BitWriter *writer, Bits before,
                                 size_t i)
{
    Bits bits = bits_join(before, (Bits){compressor->values[i], compressor->lengths[i]});
    if (__builtin_expect(bits.length <= BITS_LENGTH_MAX, true)) {
        bits_put(writer, bits);
        return;
    }
    uint64_t first = compressor->first_lengths[i];
    bits_put(writer, before);
    bits_put(writer, (Bits){_bzhi_u64(compressor->values[i], first), first});
    bits_put(writer, (Bits){compressor->second_halves[i], compressor->lengths[i] - first});
}

// These two take the writer by value, which keeps it in registers.

AVX2 static BitWriter put_all_words(Avx2Coder *compressor, BitWriter writer)
{
    size_t row_words = compressor->filter.word_count;
    code_words(compressor, compressor->filter.words, row_words);
    for (size_t i = 0; i < row_words; i++)
        put_word(compressor, &writer, (Bits){0}, i);
    return writer;
}

AVX2 static BitWriter put_words_and_runs(Avx2Coder *compressor, BitWriter writer)
{
    size_t row_words = compressor->filter.word_count, count = compressor->filter.kept_count;
    const PngHuffman *code = &compressor->coder.code;
    code_words(compressor, compressor->filter.kept, count);
    size_t done = 0;
    for (size_t i = 0; i < count; i++) {
        size_t zeros = compressor->filter.places[i] - done;
        done += zeros + 1;
        if (__builtin_expect(zeros > PNG_RUN_WORDS_MAX, false)) {
            png_huffman_put_zeros(code, &writer, zeros);
            zeros = 0;
        }
        put_word(compressor, &writer, code->zero_runs[zeros], i);
    }
    png_huffman_put_zeros(code, &writer, row_words - done);
    return writer;
}

static void put_blocks(RowCoder *coder, PngRow row, Adler *adler, BitWriter *writer)
{
    Avx2Coder *compressor = (Avx2Coder *)coder;
    PngFilter *filter = &compressor->filter;
    png_filter_row(filter, row, adler);
    // A textured row has too few zeros for their runs to be worth the time.
    bool is_dense = filter->kept_count > filter->word_count - filter->word_count / 8;
    *writer =
        is_dense ? put_all_words(compressor, *writer) : put_words_and_runs(compressor, *writer);
}

RowCoder *png_avx2_create(PngDetail detail)
{
    Avx2Coder *compressor = memory_new(1, sizeof *compressor);
    png_filter_init(&compressor->filter);
    png_huffman_init(&compressor->coder.code, detail);
    for (int i = 0; i < PNG_NEAR_COUNT; i++) {
        for (int is_negative = 0; is_negative < 2; is_negative++) {
            Bits bits = compressor->coder.code.bytes[(uint8_t)(i - is_negative * PNG_NEAR_COUNT)];
            compressor->near.values[is_negative][i] = (uint8_t)bits.value;
            compressor->near.lengths[is_negative][i] = (uint8_t)bits.length;
        }
    }
    compressor->coder.put_blocks = put_blocks;
    return &compressor->coder;
}

#endif
