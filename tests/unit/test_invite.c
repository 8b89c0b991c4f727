#include "common/base/random.h"
#include "common/base/text.h"
#include "proto/crypto/invite.h"
#include "tests/unit/support/check.h"

static Error error;

static Invite seeded(uint64_t seed, size_t address_length)
{
    Random random = random_seeded(seed, 0);
    Invite invite = {0};
    for (int i = 0; i < KEY_BYTES; i++) {
        invite.server.bytes[i] = (uint8_t)random_next(&random);
        invite.secret.bytes[i] = (uint8_t)random_next(&random);
    }
    memset(invite.address, 'h', address_length);
    return invite;
}

static bool parse(const char *text, Invite *invite)
{
    return invite_parse((Span){(const uint8_t *)text, strlen(text)}, "mail.txt", invite, &error);
}

TEST(an_invite_is_one_plain_word_and_reads_back_with_any_address)
{
    for (size_t length = 0; length < INVITE_ADDRESS_SIZE; length++) {
        Invite invite = seeded(length, length), read;
        InviteText word = invite_format(&invite);
        assert_int_equal(strspn(word.text, "abcdefghijklmnopqrstuvwxyz1234567"), strlen(word.text));
        char mail[1024];
        TEXT_FORMAT(mail, "SimTrace 1 invite:\r\n> \"%.60s\r\n> %s\" and thanks", word.text,
                    word.text + 60);
        assert_true(parse(mail, &read));
        assert_memory_equal(&read, &invite, sizeof invite);
    }
}

TEST(a_wrong_or_missing_character_is_noticed_and_never_repeated)
{
    Invite invite = seeded(1, 16), read; // 85 bytes, which leave no spare bit in the last letter
    InviteText word = invite_format(&invite);
    for (size_t at = strlen("simtrace1"); word.text[at]; at++) {
        InviteText wrong = word, shorter = word, cut = word;
        wrong.text[at] = word.text[at] == 'a' ? 'b' : 'a';
        memmove(shorter.text + at, shorter.text + at + 1, sizeof word - at - 1);
        cut.text[at] = '\0';
        assert_false(parse(wrong.text, &read) || parse(shorter.text, &read) ||
                     parse(cut.text, &read));
        assert_string_equal(
            error.message, "the invite in mail.txt is cut short or mistyped. Copy all of it again");
    }
}

TEST(text_with_no_invite_two_or_a_newer_one_is_explained)
{
    Invite first = seeded(1, 0), second = seeded(2, 0), read;
    InviteText one = invite_format(&first), other = invite_format(&second);
    char both[2 * sizeof(InviteText)];
    TEXT_FORMAT(both, "%s\n%s", one.text, one.text);
    assert_true(parse(both, &read));
    TEXT_FORMAT(both, "%s\n%s", one.text, other.text);
    assert_false(parse(both, &read));
    assert_contains(error.message, "more than one invite");
    one.text[strlen("simtrace")] = '2';
    assert_false(parse(one.text, &read));
    assert_contains(error.message, "newer SimTrace");
    assert_false(parse("", &read) || parse("simtrace", &read));
    assert_contains(error.message, "holds no invite");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_invite_is_one_plain_word_and_reads_back_with_any_address),
        cmocka_unit_test(a_wrong_or_missing_character_is_noticed_and_never_repeated),
        cmocka_unit_test(text_with_no_invite_two_or_a_newer_one_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
