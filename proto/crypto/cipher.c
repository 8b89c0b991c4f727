#include "proto/crypto/cipher.h"

#define NUMBER_BYTES 8
#define TAG_BYTES crypto_aead_chacha20poly1305_ietf_ABYTES
_Static_assert(SEAL_BYTES == NUMBER_BYTES + TAG_BYTES, "the limits must allow for a seal");

// As in Noise: four zeros, and then the number, lowest byte first.
typedef struct Nonce {
    uint8_t zeros[4], number[NUMBER_BYTES];
} Nonce;

Packet cipher_seal(Cipher *cipher, const Packet *packet, Bytes *buffer)
{
    uint64_t number = CHANNEL_COUNT * cipher->sent[packet->channel]++ + packet->channel;
    Nonce nonce = {0};
    for (int i = 0; i < NUMBER_BYTES; i++)
        nonce.number[i] = (uint8_t)(number >> 8 * i);

    buffer->count = 0;
    array_reserve(buffer, packet->bytes.size + SEAL_BYTES);
    memcpy(buffer->items, nonce.number, NUMBER_BYTES);
    crypto_aead_chacha20poly1305_ietf_encrypt(buffer->items + NUMBER_BYTES, NULL,
                                              packet->bytes.data, packet->bytes.size, NULL, 0, NULL,
                                              (const uint8_t *)&nonce, cipher->send_key.bytes);
    buffer->count = packet->bytes.size + SEAL_BYTES;
    return (Packet){packet->channel, bytes_span(buffer)};
}

static DecryptResult accept_reliable(Cipher *cipher, uint64_t count)
{
    if (count != cipher->awaited[CHANNEL_RELIABLE])
        return DECRYPT_FAILED;
    cipher->awaited[CHANNEL_RELIABLE]++;
    return DECRYPT_OK;
}

static DecryptResult accept_unreliable(Cipher *cipher, uint64_t count)
{
    uint64_t *awaited = &cipher->awaited[CHANNEL_UNRELIABLE];
    if (count >= *awaited) {
        for (uint64_t i = 0; i < MIN(count - *awaited, REPLAY_WINDOW); i++)
            cipher->seen[(*awaited + i) % REPLAY_WINDOW] = false;
        *awaited = count + 1;
    } else if (*awaited - count > REPLAY_WINDOW || cipher->seen[count % REPLAY_WINDOW]) {
        return DECRYPT_STALE;
    }
    cipher->seen[count % REPLAY_WINDOW] = true;
    return DECRYPT_OK;
}

DecryptResult cipher_open(Cipher *cipher, Span sealed, Bytes *message)
{
    message->count = 0;
    if (sealed.size < SEAL_BYTES)
        return DECRYPT_FAILED;
    Nonce nonce = {0};
    memcpy(nonce.number, sealed.data, NUMBER_BYTES);
    array_reserve(message, sealed.size);
    if (crypto_aead_chacha20poly1305_ietf_decrypt(
            message->items, NULL, NULL, sealed.data + NUMBER_BYTES, sealed.size - NUMBER_BYTES,
            NULL, 0, (const uint8_t *)&nonce, cipher->receive_key.bytes) != 0)
        return DECRYPT_FAILED;

    uint64_t number = 0;
    for (int i = 0; i < NUMBER_BYTES; i++)
        number |= (uint64_t)nonce.number[i] << 8 * i;
    DecryptResult opening = number % CHANNEL_COUNT == CHANNEL_RELIABLE
                                ? accept_reliable(cipher, number / CHANNEL_COUNT)
                                : accept_unreliable(cipher, number / CHANNEL_COUNT);
    if (opening == DECRYPT_OK)
        message->count = sealed.size - SEAL_BYTES;
    return opening;
}
