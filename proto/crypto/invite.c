#include "proto/crypto/invite.h"

#include <errno.h>
#include <stdio.h>

#include "common/base/text.h"

#define MARK "simtrace"
#define VERSION '1'
#define PREFIX_LENGTH sizeof MARK // with the version's digit
#define FILE_MAX_BYTES (64 * 1024)

// After the prefix, in base 32: both keys, the address's length, the address, and a checksum.
#define ADDRESS_LENGTH_AT (2 * KEY_BYTES)
#define ADDRESS_AT (ADDRESS_LENGTH_AT + 1)
#define CHECKSUM_BYTES 4
#define PAYLOAD_MAX_BYTES (ADDRESS_AT + INVITE_ADDRESS_SIZE - 1 + CHECKSUM_BYTES)
#define LETTERS_FOR(bytes) (((bytes)*8 + 4) / 5)
#define SHORTEST_LENGTH (PREFIX_LENGTH + LETTERS_FOR(ADDRESS_AT + CHECKSUM_BYTES))

_Static_assert(PREFIX_LENGTH + LETTERS_FOR(PAYLOAD_MAX_BYTES) < sizeof(InviteText), "it must fit");

static const char BASE32[] = "abcdefghijklmnopqrstuvwxyz234567";

static void base32_encode(const uint8_t *bytes, size_t size, char *letters)
{
    for (size_t bit = 0; bit < 8 * size; bit += 5) {
        size_t at = bit / 8;
        unsigned pair = (unsigned)bytes[at] << 8 | (at + 1 < size ? bytes[at + 1] : 0);
        *letters++ = BASE32[pair >> (11 - bit % 8) & 31];
    }
}

// Returns how many bytes there were, up to `capacity` or the first character that is not a digit.
static size_t base32_decode(const char *letters, uint8_t *bytes, size_t capacity)
{
    size_t size = 0;
    unsigned held = 0, bits = 0;
    for (const char *digit; size < capacity && *letters && (digit = strchr(BASE32, *letters));
         letters++) {
        held = held << 5 | (unsigned)(digit - BASE32);
        bits += 5;
        if (bits >= 8) {
            bits -= 8;
            bytes[size++] = (uint8_t)(held >> bits);
        }
    }
    return size;
}

static void put_checksum(const uint8_t *payload, size_t size, uint8_t *checksum)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, payload, size);
    memcpy(checksum, digest, CHECKSUM_BYTES);
}

InviteText invite_format(const Invite *invite)
{
    uint8_t payload[PAYLOAD_MAX_BYTES];
    size_t length = strlen(invite->address), size = ADDRESS_AT + length;
    memcpy(payload, invite->server.bytes, KEY_BYTES);
    memcpy(payload + KEY_BYTES, invite->secret.bytes, KEY_BYTES);
    payload[ADDRESS_LENGTH_AT] = (uint8_t)length;
    memcpy(payload + ADDRESS_AT, invite->address, length);
    put_checksum(payload, size, payload + size);

    InviteText out = {MARK};
    out.text[PREFIX_LENGTH - 1] = VERSION;
    base32_encode(payload, size + CHECKSUM_BYTES, out.text + PREFIX_LENGTH);
    return out;
}

// An invite states its own length, so anything may follow it.
static bool decode(const char *letters, Invite *invite)
{
    uint8_t payload[PAYLOAD_MAX_BYTES] = {0}, checksum[CHECKSUM_BYTES];
    size_t available = base32_decode(letters, payload, sizeof payload);
    size_t length = payload[ADDRESS_LENGTH_AT], size = ADDRESS_AT + length;
    put_checksum(payload, size, checksum);
    if (available < size + CHECKSUM_BYTES || memcmp(checksum, payload + size, CHECKSUM_BYTES) != 0)
        return false;
    *invite = (Invite){0};
    memcpy(invite->server.bytes, payload, KEY_BYTES);
    memcpy(invite->secret.bytes, payload + KEY_BYTES, KEY_BYTES);
    memcpy(invite->address, payload + ADDRESS_AT, length);
    return text_is_printable(invite->address, length);
}

// Keeps only the ASCII letters, in lower case, and digits. That is also all that it takes to read
// UTF-16, byte-order marks and wrapped lines. The caller frees the result.
static char *keep_alphanumerics(Span text)
{
    char *letters = memory_new(text.size + 1, 1), *end = letters;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i], lower = byte | 0x20;
        if ((byte >= '0' && byte <= '9') || (lower >= 'a' && lower <= 'z'))
            *end++ = (char)lower;
    }
    return letters;
}

static bool find_invite(const char *letters, const char *where, Invite *invite, Error *error)
{
    bool found = false, damaged = false, newer = false;
    for (const char *start = letters; (start = strstr(start, MARK)); start++) {
        char version = start[PREFIX_LENGTH - 1];
        Invite next;
        newer |= version > VERSION && version <= '9' && strlen(start) >= SHORTEST_LENGTH;
        damaged |= version == VERSION;
        if (version != VERSION || !decode(start + PREFIX_LENGTH, &next))
            continue;
        if (found && !key_equal(&next.secret, &invite->secret))
            return error_input(error, "%s holds more than one invite. Keep only your own", where);
        *invite = next;
        found = true;
    }
    if (found)
        return true;
    if (damaged)
        return error_input(error, "the invite in %s is cut short or mistyped. Copy all of it again",
                           where);
    if (newer)
        return error_input(error, "the invite in %s is from a newer SimTrace. Upgrade this one",
                           where);
    return error_input(error,
                       "%s holds no invite. One is a long word that begins with " MARK
                       "%c, which the server's owner gets from: simtrace invite STORE NAME",
                       where, VERSION);
}

bool invite_parse(Span text, const char *where, Invite *invite, Error *error)
{
    char *letters = keep_alphanumerics(text);
    bool ok = find_invite(letters, where, invite, error);
    sodium_memzero(letters, text.size);
    free(letters);
    return ok;
}

static bool cannot_read(const char *path, Error *error)
{
    const char *start = strcasestr(path, MARK "1");
    if (start && strcspn(start, "/.") > KEY_BYTES)
        return error_input(error, "that is the invite itself, and other users can see a command's "
                                  "arguments. Save it in a file, and give the file's name");
    return error_input(error, "cannot read the invite %s: %s", path, strerror(errno));
}

bool invite_read_file(const char *path, Invite *invite, Error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return cannot_read(path, error);
    uint8_t *text = memory_new(FILE_MAX_BYTES, 1);
    size_t size = fread(text, 1, FILE_MAX_BYTES, file);
    bool ok = ferror(file) ? cannot_read(path, error)
                           : invite_parse((Span){text, size}, path, invite, error);
    fclose(file);
    sodium_memzero(text, size);
    free(text);
    return ok;
}
