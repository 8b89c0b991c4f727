// An invite: all that one person needs to reach one server. As text it is one word of letters and
// digits, which no mail program, chat markup or URL has a reason to change.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"
#include "proto/crypto/crypto_keys.h"

#define INVITE_ADDRESS_SIZE 256

typedef struct Invite {
    Key server;                        // its public key
    Key secret;                        // the person's own
    char address[INVITE_ADDRESS_SIZE]; // HOST:PORT, or empty
} Invite;

typedef struct InviteText {
    char text[544];
} InviteText;

InviteText invite_format(const Invite *invite);

// Finds the one invite in the text, whatever surrounds it and however it was wrapped, quoted or
// encoded. `where` names the text in an error, which never repeats any of it.
bool invite_parse(Span text, const char *where, Invite *invite, Error *error);

// The file may be a pipe.
bool invite_read_file(const char *path, Invite *invite, Error *error);
