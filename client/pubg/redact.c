#include "client/pubg/redact.h"

#include <ctype.h>

#include "client/pubg/allowlist.h"
#include "common/base/array.h"
#include "common/base/hash.h"
#include "common/base/random.h"
#include "common/base/text.h"

#define FILTER_BITS (1 << 24)
#define FILTER_PROBES 4

// A shorter name would be found inside most words by chance, so it has to be the whole word.
#define INNER_NAME_MIN 3

// Account ids and match ids are hexadecimal, and no word of the game has such a run.
#define ID_CHARACTERS "0123456789abcdefABCDEF-"
#define ID_RUN_MIN 12

// A Bloom filter holds any number of names, and its only mistake is to withhold too much.
struct Redactor {
    uint8_t filter[FILTER_BITS / 8];
};

Redactor *redactor_new(void)
{
    return memory_new(1, sizeof(Redactor));
}

static uint64_t hash_without_case(const char *text, size_t length)
{
    char lower[REDACTOR_WORD_MAX];
    for (size_t i = 0; i < length; i++)
        lower[i] = (char)tolower((unsigned char)text[i]);
    return hash_bytes(lower, length, 0);
}

static size_t bit_of(uint64_t hash, unsigned probe)
{
    return random_mix(hash + probe) % FILTER_BITS;
}

static bool filter_contains(const Redactor *redactor, const char *text, size_t length)
{
    uint64_t hash = hash_without_case(text, length);
    for (unsigned probe = 0; probe < FILTER_PROBES; probe++)
        if (!(redactor->filter[bit_of(hash, probe) / 8] & 1 << bit_of(hash, probe) % 8))
            return false;
    return true;
}

void redactor_learn(Redactor *redactor, const char *identity)
{
    // Ids are written as "account.ID" and "match.bro.official.[...].ID", and no word has a dot.
    const char *dot = strrchr(identity, '.');
    if (dot)
        identity = dot + 1;
    if (!redactor_is_word(identity))
        return;
    uint64_t hash = hash_without_case(identity, strlen(identity));
    for (unsigned probe = 0; probe < FILTER_PROBES; probe++)
        redactor->filter[bit_of(hash, probe) / 8] |= (uint8_t)(1 << bit_of(hash, probe) % 8);
}

static bool ends_with(const char *key, const char *ending)
{
    size_t length = strlen(key), size = strlen(ending);
    return length >= size && strcasecmp(key + length - size, ending) == 0;
}

static bool is_identity_key(const char *key)
{
    if (ends_with(key, "name"))
        return !ends_with(key, "mapName") && !ends_with(key, "damageCauserName");
    return ends_with(key, "accountId") || ends_with(key, "playerId") || ends_with(key, "matchId");
}

void redactor_learn_within(Redactor *redactor, const char *key, json_t *value)
{
    if (json_is_string(value) && is_identity_key(key))
        redactor_learn(redactor, json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        redactor_learn_within(redactor, key, json_array_get(value, i));
    const char *inner_key;
    json_t *inner;
    json_object_foreach(value, inner_key, inner) redactor_learn_within(redactor, inner_key, inner);
}

bool redactor_is_word(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-')
        length++;
    return length > 0 && length <= REDACTOR_WORD_MAX && !text[length];
}

bool redactor_allows(const Redactor *redactor, const char *word)
{
    if (allowlist_has(word))
        return true;
    if (!redactor_is_word(word) || filter_contains(redactor, word, strlen(word)))
        return false;
    for (const char *rest = word; *rest; rest++) {
        if (strspn(rest, ID_CHARACTERS) >= ID_RUN_MIN)
            return false;
        for (size_t length = strlen(rest); length >= INNER_NAME_MIN; length--)
            if (filter_contains(redactor, rest, length))
                return false;
    }
    return true;
}
