#include "common/base/random.h"
#include "common/codec/scene_codec.h"
#include "proto/control/control.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/shipped.h"

static bool parses(Span bytes)
{
    Error error;
    Document document;
    bool ok = document_parse(&document, bytes, &error);
    if (ok)
        document_free(&document);
    return ok;
}

static Bytes encoded_range(uint64_t *course_hash)
{
    Scene scene;
    scene_init(&scene);
    build_shipped("range", &scene, 42);
    *course_hash = scene_course_hash(&scene);
    Bytes bytes = {0};
    scene_put(&bytes, &scene);
    scene_free(&scene);
    return bytes;
}

TEST(every_messagepack_format_parses_whole_and_never_cut_or_padded)
{
#define VALUE(text)                               \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }
    static const Span VALUES[] = {
        VALUE("\x7f"),
        VALUE("\xe0"),
        VALUE("\xc0"),
        VALUE("\xc3"),
        VALUE("\x81\x01\x02"),
        VALUE("\x92\x01\x90"),
        VALUE("\xa2hi"),
        VALUE("\xc4\x01x"),
        VALUE("\xc5\0\x01x"),
        VALUE("\xc6\0\0\0\x01x"),
        VALUE("\xc7\x01tx"),
        VALUE("\xc8\0\x01tx"),
        VALUE("\xc9\0\0\0\x01tx"),
        VALUE("\xcaxxxx"),
        VALUE("\xcbxxxxxxxx"),
        VALUE("\xccx"),
        VALUE("\xcdxx"),
        VALUE("\xcexxxx"),
        VALUE("\xcfxxxxxxxx"),
        VALUE("\xd0x"),
        VALUE("\xd1xx"),
        VALUE("\xd2xxxx"),
        VALUE("\xd3xxxxxxxx"),
        VALUE("\xd4tx"),
        VALUE("\xd5txx"),
        VALUE("\xd6txxxx"),
        VALUE("\xd7txxxxxxxx"),
        VALUE("\xd8txxxxxxxxxxxxxxxx"),
        VALUE("\xd9\x01x"),
        VALUE("\xda\0\x01x"),
        VALUE("\xdb\0\0\0\x01x"),
        VALUE("\xdc\0\x01\x01"),
        VALUE("\xdd\0\0\0\x01\x01"),
        VALUE("\xde\0\x01\x01\x02"),
        VALUE("\xdf\0\0\0\x01\x01\x02"),
    };
    for (size_t i = 0; i < COUNT_OF(VALUES); i++)
        for (size_t size = 0; size <= VALUES[i].size + 1; size++)
            require(parses((Span){VALUES[i].data, size}) == (size == VALUES[i].size),
                    "value %zu, %zu bytes", i, size);
}

static bool msgpack_c_takes_whole(Span bytes)
{
    msgpack_unpacked value;
    msgpack_unpacked_init(&value);
    size_t used = 0;
    int status = msgpack_unpack_next(&value, (const char *)bytes.data, bytes.size, &used);
    msgpack_unpacked_destroy(&value);
    return status == MSGPACK_UNPACK_SUCCESS && used == bytes.size;
}

TEST(the_length_scan_refuses_nothing_that_msgpack_c_takes_whole)
{
    Random random = {1};
    for (unsigned lead = 0; lead < 256; lead++) {
        int parsed = 0;
        for (int trial = 0; trial < 400; trial++) {
            // Zeros and ones, so that lengths often fit. The unguarded library is never given a
            // count above 65535.
            uint8_t bytes[40] = {(uint8_t)lead};
            for (size_t i = lead == 0xdd || lead == 0xdf ? 3 : 1; i < sizeof bytes; i++)
                bytes[i] = random_next(&random) % 2;
            for (size_t size = 1; size <= sizeof bytes; size++) {
                bool is_whole = msgpack_c_takes_whole((Span){bytes, size});
                require(parses((Span){bytes, size}) == is_whole, "%#x, %zu bytes", lead, size);
                parsed += is_whole;
            }
        }
        require((parsed > 0) == (lead != 0xc1), "lead byte %#x, %d parsed", lead, parsed);
    }
}

TEST(values_are_packed_in_the_formats_that_stored_hashes_depend_on)
{
    static const char EXPECTED[] = "\x9f\xdc\0\x10\x8f\xde\0\x10\xc3\xc2"
                                   "\x7f\xcc\x80\xcd\x01\0\xce\0\x01\0\0\xe0\xd0\xdf\xd1\xff\x7f"
                                   "\xcf\xff\xff\xff\xff\xff\xff\xff\xff\x01"
                                   "\xca\x3f\x80\0\0\xcb\x3f\xf0\0\0\0\0\0\0\xcb\x80\0\0\0\0\0\0\0"
                                   "\xc4\0\xa0\xd9\x20ghijklmnopqrstuvghijklmnopqrstuv";
    static const int64_t INTEGERS[] = {127, 128, 256, 65536, -32, -33, -129};
    Bytes bytes = {0};
    wire_put_array(&bytes, 15);
    wire_put_array(&bytes, 16);
    wire_put_map(&bytes, 15);
    wire_put_map(&bytes, 16);
    wire_put_bool(&bytes, true);
    wire_put_bool(&bytes, false);
    for (size_t i = 0; i < COUNT_OF(INTEGERS); i++)
        wire_put_int(&bytes, INTEGERS[i]);
    wire_put_hash(&bytes, UINT64_MAX);
    wire_put_hash(&bytes, 1);
    wire_put_float(&bytes, 1);
    wire_put_double(&bytes, 1);
    wire_put_double(&bytes, -0.0);
    wire_put_binary(&bytes, (Span){0});
    wire_put_text(&bytes, "");
    wire_put_text(&bytes, "ghijklmnopqrstuvghijklmnopqrstuv");
    assert_int_equal(bytes.count, sizeof EXPECTED - 1);
    assert_memory_equal(bytes.items, EXPECTED, bytes.count);
    array_free(&bytes);
}

TEST(headers_cannot_ask_for_more_items_or_depth_than_is_allowed)
{
    assert_false(parses((Span){(const uint8_t *)"\xdd\xff\xff\xff\xff", 5}));
    assert_false(parses((Span){(const uint8_t *)"\xdf\x80\0\0\0", 5}));
    for (size_t depth = 32; depth <= 33; depth++) {
        uint8_t nested[34] = {0};
        memset(nested, 0x91, depth);
        assert_int_equal(parses((Span){nested, depth + 1}), depth == 32);
    }
}

TEST(values_are_written_as_msgpack_c_writes_them)
{
    Bytes ours = {0};
    msgpack_sbuffer theirs = {0};
    msgpack_packer *packer = &(msgpack_packer){&theirs, msgpack_sbuffer_write};
    for (int bit = 0; bit < 64; bit++) {
        for (uint64_t n = (UINT64_C(1) << bit) - 1; n <= (UINT64_C(1) << bit) + 1; n++) {
            wire_put_hash(&ours, n), msgpack_pack_uint64(packer, n);
            wire_put_int(&ours, (int64_t)n), msgpack_pack_int64(packer, (int64_t)n);
            wire_put_int(&ours, (int64_t)-n), msgpack_pack_int64(packer, (int64_t)-n);
            wire_put_float(&ours, (float)n / -3), msgpack_pack_float(packer, (float)n / -3);
            wire_put_double(&ours, (double)n / 3), msgpack_pack_double(packer, (double)n / 3);
            wire_put_bool(&ours, n % 2), (n % 2 ? msgpack_pack_true : msgpack_pack_false)(packer);
            if (bit > 16)
                continue;
            char *text = memset(memory_new(n + 1, 1), 'x', n);
            wire_put_array(&ours, n), msgpack_pack_array(packer, n);
            wire_put_map(&ours, n), msgpack_pack_map(packer, n);
            wire_put_text(&ours, text), msgpack_pack_str_with_body(packer, text, n);
            wire_put_binary(&ours, (Span){(uint8_t *)text, n});
            msgpack_pack_bin_with_body(packer, text, n);
            free(text);
        }
    }
    assert_int_equal(ours.count, theirs.size);
    assert_memory_equal(ours.items, theirs.data, ours.count);
    array_free(&ours);
    msgpack_sbuffer_destroy(&theirs);
}

TEST(a_scene_decodes_to_the_same_course)
{
    uint64_t course_hash;
    Bytes bytes = encoded_range(&course_hash);
    Error error;
    Scene scene;
    require(scene_decode(bytes_span(&bytes), NULL, &scene, &error), "%s", error.message);
    assert_int_equal(scene_course_hash(&scene), course_hash);
    scene_free(&scene);
    array_free(&bytes);
}

TEST(a_damaged_scene_is_refused_or_has_finite_bounds)
{
    uint64_t course_hash;
    Bytes bytes = encoded_range(&course_hash);
    Random random = random_seeded(3, 0);
    int refused = 0;
    for (int round = 0; round < 2000; round++) {
        uint8_t *byte = &bytes.items[random_next(&random) % bytes.count], original = *byte;
        *byte = (uint8_t)random_next(&random);
        Error error;
        Scene scene;
        if (scene_decode(bytes_span(&bytes), NULL, &scene, &error)) {
            array_for_each (actor, &scene.actors)
                assert_true(isfinite(vec3_distance(actor->bounds.min, actor->bounds.max)));
            scene_free(&scene);
        } else {
            refused++;
        }
        *byte = original;
    }
    assert_in_range(refused, 200, 1800);
    array_free(&bytes);
}

TEST(a_control_line_over_the_limit_is_refused_even_if_it_arrives_whole)
{
    for (size_t excess = 0; excess < 2; excess++) {
        size_t length = CONTROL_LINE_MAX_BYTES + excess;
        Bytes received = {memory_new(length + 1, 1), length + 1, length + 1};
        memset(received.items, ' ', length);
        received.items[0] = '{';
        received.items[1] = '}';
        received.items[length] = '\n';
        Error error;
        json_t *object = control_take(&received, &error);
        assert_int_equal(object == NULL, excess);
        assert_int_equal(error.kind, excess ? ERROR_INPUT : ERROR_NONE);
        json_decref(object);
        array_free(&received);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_messagepack_format_parses_whole_and_never_cut_or_padded),
        cmocka_unit_test(values_are_packed_in_the_formats_that_stored_hashes_depend_on),
        cmocka_unit_test(the_length_scan_refuses_nothing_that_msgpack_c_takes_whole),
        cmocka_unit_test(headers_cannot_ask_for_more_items_or_depth_than_is_allowed),
        cmocka_unit_test(values_are_written_as_msgpack_c_writes_them),
        cmocka_unit_test(a_scene_decodes_to_the_same_course),
        cmocka_unit_test(a_damaged_scene_is_refused_or_has_finite_bounds),
        cmocka_unit_test(a_control_line_over_the_limit_is_refused_even_if_it_arrives_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
