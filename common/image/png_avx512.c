// A row coder for AVX-512, in which even the joining of the codes is done with vectors.
#include "common/image/png_rows.h"

#ifdef __x86_64__

#include <immintrin.h>

#include "common/base/cpu_features.h"

#define AVX512 __attribute__((target(CPU_AVX512)))
#define INLINE __attribute__((always_inline)) inline

#define VECTOR_SIZE 64
#define VECTOR_WORDS (VECTOR_SIZE / PNG_WORD_SIZE)
#define ROW_WORDS_MAX (PNG_ROW_SIZE_MAX / PNG_WORD_SIZE + 2 * VECTOR_SIZE)
// Each half of a word has a piece of the output, from 4 to 48 bits long.
#define PIECE_LENGTH_MIN 4
#define WORDS_AT_ONCE (VECTOR_WORDS / 2)

typedef __m512i Vector;

typedef struct Avx512Coder {
    RowCoder coder;
    // By the lowest five bits of a byte, and the last by its highest three.
    uint16_t near_values[32], near_lengths[32], far_ends[32], far_starts[32];
    uint32_t runs[PNG_RUN_WORDS_MAX]; // of 1 word and up: the value, and the length in the top byte
    uint8_t counting[VECTOR_SIZE];

    // Of the latest row: the words that are not 0, and the first of each run of those that are.
    uint64_t kept[ROW_WORDS_MAX];
    uint8_t is_kept[ROW_WORDS_MAX / VECTOR_WORDS]; // a bit for each word of the row
    uint8_t places[ROW_WORDS_MAX];                 // of the kept words in the row, modulo 256
} Avx512Coder;

AVX512 static INLINE Vector load(const void *memory)
{
    return _mm512_loadu_si512(memory);
}

// predict_byte of png_rows.c. Its subtractions stop at 0, so that 8 bits are enough.
AVX512 static INLINE Vector predict(Vector left, Vector above, Vector corner)
{
    Vector low = _mm512_min_epu8(left, above), high = left ^ above ^ low;
    Vector down = _mm512_subs_epu8(corner, low), up = _mm512_subs_epu8(high, corner);
    Vector nearest =
        _mm512_mask_mov_epi8(corner, _mm512_cmple_epu8_mask(up, _mm512_subs_epu8(down, up)), low);
    return _mm512_mask_mov_epi8(nearest, _mm512_cmple_epu8_mask(down, _mm512_subs_epu8(up, down)),
                                high);
}

// What has been filtered of a row.
typedef struct SymbolCounts {
    Vector bytes, earlier_bytes, weighted; // parts of the checksum
    size_t kept_count;
    unsigned follows_word; // 1 if a 0 in the next word would start a run
} SymbolCounts;

// Only the bytes that are `wanted` are read, and the rest come out as 0.
AVX512 static INLINE void filter_vector(Avx512Coder *coder, PngRow row, size_t x, uint64_t wanted,
                                        SymbolCounts *tally)
{
    size_t step = row.is_grey ? 2 : 3;
    uint64_t has_left = x == 0 ? wanted >> step << step : wanted;
    Vector change =
        _mm512_sub_epi8(_mm512_maskz_loadu_epi8(wanted, row.bytes + x),
                        predict(_mm512_maskz_loadu_epi8(has_left, row.bytes + x - step),
                                _mm512_maskz_loadu_epi8(wanted, row.above + x),
                                _mm512_maskz_loadu_epi8(has_left, row.above + x - step)));
    if (row.is_grey)
        change = _mm512_shuffle_epi8(change, load(coder->counting) ^ _mm512_set1_epi8(1));

    Vector to_the_end = _mm512_sub_epi8(_mm512_set1_epi8(VECTOR_SIZE), load(coder->counting));
    tally->earlier_bytes += tally->bytes;
    tally->bytes += _mm512_sad_epu8(change, _mm512_setzero_si512());
    tally->weighted +=
        _mm512_madd_epi16(_mm512_maddubs_epi16(change, to_the_end), _mm512_set1_epi16(1));

    unsigned words = _mm512_test_epi64_mask(change, change);
    unsigned must_start_run = x % (PNG_RUN_WORDS_MAX * PNG_WORD_SIZE) == 0;
    uint8_t kept = (uint8_t)(words | words << 1 | tally->follows_word | must_start_run);
    if (wanted != UINT64_MAX)
        kept &= (1 << PNG_BLOCK_SIZE / PNG_WORD_SIZE) - 1;
    _mm512_storeu_si512(coder->kept + tally->kept_count, _mm512_maskz_compress_epi64(kept, change));
    coder->is_kept[x / VECTOR_SIZE] = kept;
    tally->kept_count += (size_t)__builtin_popcount(kept);
    tally->follows_word = words >> (VECTOR_WORDS - 1);
}

// Returns how many words are kept.
AVX512 static INLINE size_t filter_row(Avx512Coder *coder, PngRow row, bool is_grey, Adler *adler)
{
    row.is_grey = is_grey;
    SymbolCounts tally = {0};
    size_t x = 0;
    if (row.size >= VECTOR_SIZE) // the first has nothing to its left, and a loop of its own
        for (filter_vector(coder, row, 0, UINT64_MAX, &tally), x = VECTOR_SIZE;
             x + VECTOR_SIZE <= row.size; x += VECTOR_SIZE)
            filter_vector(coder, row, x, UINT64_MAX, &tally);
    size_t padding = row.size - x;
    if (padding > 0)
        filter_vector(coder, row, x, UINT32_MAX, &tally);

    uint64_t bytes = (uint64_t)_mm512_reduce_add_epi64(tally.bytes);
    Vector sums =
        tally.earlier_bytes * VECTOR_SIZE + (tally.weighted & UINT32_MAX) + (tally.weighted >> 32);
    adler->sums +=
        row.size * adler->bytes + (uint64_t)_mm512_reduce_add_epi64(sums) - padding * bytes;
    adler->bytes += bytes;
    return tally.kept_count;
}

// The place after the last is the end of the row.
AVX512 static INLINE void list_places(Avx512Coder *coder, size_t word_count, size_t kept_count)
{
    uint8_t *next = coder->places;
    for (size_t first = 0; first < word_count; first += VECTOR_SIZE) {
        uint64_t kept;
        memcpy(&kept, coder->is_kept + first / VECTOR_WORDS, sizeof kept);
        Vector places = _mm512_add_epi8(load(coder->counting), _mm512_set1_epi8((char)first));
        _mm512_storeu_si512(next, _mm512_maskz_compress_epi8(kept, places));
        next += __builtin_popcountll(kept);
    }
    coder->places[kept_count] = (uint8_t)word_count;
}

// Eight pieces of the output, each in 64 bits.
typedef struct Pieces {
    Vector values, lengths;
} Pieces;

AVX512 static INLINE Pieces code_words(const Avx512Coder *coder,
                                       const uint64_t words[WORDS_AT_ONCE])
{
    __m256i narrow = _mm256_loadu_si256((const void *)words);
    __mmask32 is_near =
        _mm256_cmplt_epu8_mask(_mm256_add_epi8(narrow, _mm256_set1_epi8(PNG_NEAR_COUNT)),
                               _mm256_set1_epi8(2 * PNG_NEAR_COUNT));
    Vector bytes = _mm512_cvtepu8_epi16(narrow);
    Vector values = _mm512_permutexvar_epi16(bytes, load(coder->far_ends)) |
                    _mm512_permutexvar_epi16(_mm512_srli_epi16(bytes, 5), load(coder->far_starts));
    values = _mm512_mask_permutexvar_epi16(values, is_near, bytes, load(coder->near_values));
    Vector lengths = _mm512_mask_permutexvar_epi16(_mm512_set1_epi16(PNG_FAR_LENGTH), is_near,
                                                   bytes, load(coder->near_lengths));

    Vector low_16 = _mm512_set1_epi32(UINT16_MAX);
    Vector pairs =
        (values & low_16) | _mm512_sllv_epi32(_mm512_srli_epi32(values, 16), lengths & low_16);
    Vector first_lengths = _mm512_sad_epu8(lengths & UINT32_MAX, _mm512_setzero_si512());
    return (Pieces){(pairs & UINT32_MAX) |
                        _mm512_sllv_epi64(_mm512_srli_epi64(pairs, 32), first_lengths),
                    _mm512_sad_epu8(lengths, _mm512_setzero_si512())};
}

// A word that starts a run takes the run's code, whose first bits go in its first piece.
AVX512 static INLINE Pieces code_runs(const Avx512Coder *coder, Pieces pieces,
                                      const uint8_t *places)
{
    __m128i spans = _mm_sub_epi8(_mm_loadu_si64(places + 1), _mm_loadu_si64(places));
    Vector more_words = _mm512_maskz_permutexvar_epi8(
        0x0101010101010101, _mm512_setr_epi64(0, 0, 1, 1, 2, 2, 3, 3),
        _mm512_castsi128_si512(_mm_sub_epi8(spans, _mm_set1_epi8(1))));
    __mmask8 is_run = _mm512_test_epi64_mask(more_words, more_words);
    Vector runs = _mm512_permutex2var_epi32(load(coder->runs), more_words, load(coder->runs + 16));
    Vector shifts = _mm512_set4_epi64(PIECE_LENGTH_MIN, 0, PIECE_LENGTH_MIN, 0);
    Vector masks = _mm512_set4_epi64(0xfffff, 0xf, 0xfffff, 0xf);
    Vector lengths =
        _mm512_mask_srli_epi64(_mm512_set1_epi64(PIECE_LENGTH_MIN), 0xaa, runs & UINT32_MAX, 24);
    return (Pieces){
        _mm512_mask_and_epi64(pieces.values, is_run, _mm512_srlv_epi64(runs, shifts), masks),
        _mm512_mask_mov_epi64(pieces.lengths, is_run, lengths)};
}

// A BitWriter whose pending bits are in every lane.
typedef struct VectorWriter {
    uint8_t *next;
    Pieces pending;
} VectorWriter;

// Each piece is shifted to its place within a byte, takes the odd bits that the one before has left
// over, and gives up its whole bytes. Only the first `count` are written.
AVX512 static INLINE void put_pieces(VectorWriter *writer, Pieces pieces, int count)
{
    Vector zero = _mm512_setzero_si512();
    Vector earlier = _mm512_maskz_permutexvar_epi8(
        0x7f3f1f0f07030100, _mm512_set1_epi64(0x3830282018100800), pieces.lengths);
    Vector starts = (_mm512_sad_epu8(earlier, zero) + writer->pending.lengths) & 7;
    Vector ends = starts + pieces.lengths, whole = ends & ~7;
    Vector shifted = _mm512_sllv_epi64(pieces.values, starts);
    // One piece may complete no byte, but two in a row do.
    Vector left_over = _mm512_srlv_epi64(shifted, whole);
    left_over = _mm512_srlv_epi64(
        shifted | _mm512_alignr_epi64(left_over, writer->pending.values, 7), whole);
    shifted |= _mm512_alignr_epi64(left_over, writer->pending.values, 7);

    uint64_t is_whole = ~(uint64_t)_mm512_movepi8_mask(_mm512_sllv_epi64(~zero, whole));
    is_whole = _bzhi_u64(is_whole, (unsigned)count * 8);
    _mm512_storeu_si512(writer->next, _mm512_maskz_compress_epi8(is_whole, shifted));
    writer->next += __builtin_popcountll(is_whole);
    Vector last = _mm512_set1_epi64(count - 1);
    writer->pending =
        (Pieces){_mm512_permutexvar_epi64(last, left_over), _mm512_permutexvar_epi64(last, ends)};
}

AVX512 static INLINE void put_words(const Avx512Coder *coder, size_t count, bool has_runs,
                                    BitWriter *bits)
{
    VectorWriter writer = {bits->next,
                           {_mm512_set1_epi64((int64_t)bits->pending.value),
                            _mm512_set1_epi64((int64_t)bits->pending.length)}};
    for (size_t i = 0;; i += WORDS_AT_ONCE) {
        Pieces pieces = code_words(coder, coder->kept + i);
        if (has_runs)
            pieces = code_runs(coder, pieces, coder->places + i);
        if (i + WORDS_AT_ONCE >= count) {
            put_pieces(&writer, pieces, 2 * (int)(count - i));
            break;
        }
        put_pieces(&writer, pieces, 2 * WORDS_AT_ONCE);
    }
    *bits = (BitWriter){writer.next,
                        {(uint64_t)writer.pending.values[0], writer.pending.lengths[0] & 7}};
}

// Each kind of row gets loops of its own.
AVX512 static void put_blocks(RowCoder *row_coder, PngRow row, Adler *adler, BitWriter *writer)
{
    Avx512Coder *coder = (Avx512Coder *)row_coder;
    size_t word_count = row.size / PNG_WORD_SIZE;
    size_t count =
        row.is_grey ? filter_row(coder, row, true, adler) : filter_row(coder, row, false, adler);
    if (count == word_count) {
        put_words(coder, count, false, writer);
        return;
    }
    list_places(coder, word_count, count);
    put_words(coder, count, true, writer);
}

RowCoder *png_avx512_create(PngDetail detail)
{
    Avx512Coder *coder = memory_new(1, sizeof *coder);
    PngHuffman *code = &coder->coder.code;
    png_huffman_init(code, detail);
    coder->coder.put_blocks = put_blocks;
    for (int i = 0; i < 2 * PNG_NEAR_COUNT; i++) {
        Bits near = code->bytes[i < PNG_NEAR_COUNT ? i : (uint8_t)(i - 2 * PNG_NEAR_COUNT)];
        coder->near_values[i] = (uint16_t)near.value;
        coder->near_lengths[i] = (uint16_t)near.length;
        coder->far_ends[i] = code->bytes[32 + i].value & 0xf80;
        coder->far_starts[i] = code->bytes[(uint8_t)(32 * i + (i < 4 ? 31 : 0))].value & 0x07f;
    }
    for (int i = 0; i < PNG_RUN_WORDS_MAX; i++) {
        Bits run = code->zero_runs[i + 1];
        coder->runs[i] = (uint32_t)(run.value | (run.length - PIECE_LENGTH_MIN) << 24);
    }
    for (int i = 0; i < VECTOR_SIZE; i++)
        coder->counting[i] = (uint8_t)i;
    return &coder->coder;
}

#endif
