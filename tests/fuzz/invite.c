// An invite however it was pasted, the addresses and URLs that go with it, and a store's
// invites.json.
#include "common/base/text.h"
#include "common/store/layout.h"
#include "proto/control/player_url.h"
#include "proto/wire/enet_host.h"
#include "server/net/invite_store.h"
#include "tests/fuzz/support/fuzz.h"

static bool read_invite(Span text)
{
    Error error = {0};
    Invite invite, again;
    if (!fuzz_verdict(invite_parse(text, "it", &invite, &error), &error))
        return false;
    InviteText formatted = invite_format(&invite);
    fuzz_require(invite_parse(fuzz_span(formatted.text), "it", &again, &error));
    fuzz_require(key_equal(&invite.secret, &again.secret) &&
                 key_equal(&invite.server, &again.server) &&
                 text_equal(invite.address, again.address));
    return true;
}

// Made here, so that it has a true checksum.
static bool read_invite_with_address(const char *address)
{
    Error error = {0};
    Invite invite = {.secret = {{1}}};
    TEXT_COPY(invite.address, address);
    return read_invite(fuzz_span(invite_format(&invite).text)) &&
           fuzz_verdict(address_check(address, &error), &error);
}

static bool read_url(const char *text)
{
    Error error = {0};
    WebUrl url, again;
    if (!fuzz_verdict(web_url_parse(text, &url, &error), &error))
        return false;
    fuzz_require(web_url_parse(url.text, &again, &error) && text_equal(url.origin, again.origin));
    return true;
}

static bool read_invite_store(Span text)
{
    Error error = {0};
    InviteStore list = {0};
    fuzz_write(STORE_INVITES, text);
    chmod(STORE_INVITES, 0600);
    bool ok = fuzz_verdict(invite_store_load(&list, ".", &error), &error);
    invite_store_free(&list);
    return ok;
}

bool fuzz_one(Span input)
{
    fuzz_require(sodium_init() >= 0);
    if (input.size > 0 && input.data[0] == '{')
        return read_invite_store(input);
    Bytes text = {0};
    bytes_append(&text, input.data, input.size);
    array_push(&text, '\0');
    bool ok = read_invite(input);
    ok |= read_invite_with_address((char *)text.items);
    ok |= read_url((char *)text.items);
    array_free(&text);
    return ok;
}
