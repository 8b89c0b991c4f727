// Fixed buffers, UTF-8, and numbers written as text.
#include "common/base/memory.h"
#include "common/base/text.h"
#include "tests/unit/support/check.h"

TEST(copies_are_cut_to_fit_and_say_so)
{
    char buffer[4];
    assert_true(TEXT_COPY(buffer, "abc"));
    assert_false(TEXT_COPY(buffer, "wxyz"));
    assert_string_equal(buffer, "wxy");
    assert_true(TEXT_FORMAT(buffer, "%d", 123));
    assert_false(TEXT_FORMAT(buffer, "%d", 4567));
    assert_string_equal(buffer, "456");
}

// Writes the code in the given number of bytes, even if it needs fewer.
static void encode(uint32_t code, size_t length, char *bytes)
{
    static const uint32_t LEADS[] = {0, 0, 0xc0, 0xe0, 0xf0};
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(LEADS[length] | code);
}

TEST(only_the_shortest_form_of_a_printable_character_passes)
{
    static const uint32_t LIMITS[] = {0, 0x80, 0x800, 0x10000, 0x200000};
    for (size_t length = 1; length <= 4; length++) {
        for (uint32_t code = 0; code < LIMITS[length]; code++) {
            char bytes[4];
            encode(code, length, bytes);
            bool control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
            bool exists = code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
            bool expected = code >= LIMITS[length - 1] && exists && !control;
            require(text_is_printable(bytes, length) == expected, "U+%X in %zu", code, length);
        }
    }
}

TEST(broken_sequences_are_not_printable)
{
    static const char *const BROKEN[] = {
        "\x80", "a\xc3", "\xc3z", "\xe2\x82", "\xe2\x82z", "\xff", "\xf8\x88\x80\x80\x80"};
    for (size_t i = 0; i < COUNT_OF(BROKEN); i++)
        assert_false(text_is_printable(BROKEN[i], strlen(BROKEN[i])));
    assert_false(text_is_printable("\xe2\x82\xac", 2));
    assert_true(text_is_printable("", 0));
}

TEST(each_bad_byte_becomes_a_question_mark)
{
    char text[] = "a\x1b\xe2\x82\xac\xe2\x82z\xc2\x9b";
    text_make_printable(text);
    assert_string_equal(text, "a?\xe2\x82\xac??z??");
}

TEST(an_integer_is_the_whole_text_and_in_range)
{
    static const char *const BAD[] = {"", "-", " 1", "1 ", "1.0", "0x10", "9223372036854775808"};
    int64_t value;
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        require(!text_to_int(BAD[i], &value), "'%s' passed", BAD[i]);
    assert_true(text_to_int("-9223372036854775808", &value) && value == INT64_MIN);
    assert_true(text_to_int("010", &value) && value == 10);
}

TEST(a_double_is_the_whole_text_and_finite)
{
    static const char *const BAD[] = {"", ".", " 1", "1,5", "1e", "nan", "-inf", "1e999"};
    double value;
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        require(!text_to_double(BAD[i], &value), "'%s' passed", BAD[i]);
    assert_true(text_to_double("-2.5e2", &value) && value == -250);
    assert_true(text_to_double(".1", &value) && value == 0.1);
}

TEST(names_are_found_and_listed)
{
    static const char *const NAMES[] = {"red", "green", "blue", NULL};
    assert_int_equal(text_index(NAMES, "blue"), 2);
    assert_int_equal(text_index(NAMES, "blu"), -1);
    char list[32];
    text_alternatives(list, sizeof list, NAMES);
    assert_string_equal(list, "red, green or blue");
    text_alternatives(list, sizeof list, NAMES + 2);
    assert_string_equal(list, "blue");
    text_alternatives(list, 7, NAMES);
    assert_string_equal(list, "red, g");
}

TEST(a_cut_never_splits_a_character)
{
    char buffer[6];
    assert_false(TEXT_COPY(buffer, "a\u00e9\ud55c"));
    assert_string_equal(buffer, "a\u00e9");
    assert_false(TEXT_FORMAT(buffer, "%s", "abcd\u00e9"));
    assert_string_equal(buffer, "abcd");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_are_cut_to_fit_and_say_so),
        cmocka_unit_test(only_the_shortest_form_of_a_printable_character_passes),
        cmocka_unit_test(broken_sequences_are_not_printable),
        cmocka_unit_test(each_bad_byte_becomes_a_question_mark),
        cmocka_unit_test(an_integer_is_the_whole_text_and_in_range),
        cmocka_unit_test(a_double_is_the_whole_text_and_finite),
        cmocka_unit_test(names_are_found_and_listed),
        cmocka_unit_test(a_cut_never_splits_a_character),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
