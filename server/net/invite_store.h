// A store's invites, as its invites.json has them: the server's secret key, and each person's
// public one. Nothing here is enough to pose as one of the people.
#pragma once

#include "common/base/list.h"
#include "proto/crypto/invite.h"
#include "server/session/user.h"

typedef struct Invitee {
    Link link;
    User user;
    Key key;
    bool has_marked_link; // a participant whose link says outside its fragment that it is a study's
    bool is_revoked;      // and still listed only until the file has been written without them
} Invitee;

// A zeroed one has not been loaded.
typedef struct InviteStore {
    bool is_loaded;
    KeyPair server;
    char address[INVITE_ADDRESS_SIZE]; // the last that was given for an invite, or empty
    List invitees;
    List removed;              // the core may still point to them
    Array(Key) withdrawn_keys; // of revoked invites, so that their holders can be told why

    // For commands on this machine, which get the secret over the control socket. It is not saved.
    Key local_secret;
    Invitee local;
} InviteStore;

// Does nothing the second time. If the store has no file, or is NULL, the list is empty and has a
// new key.
bool invite_store_load(InviteStore *invites, const char *store, Error *error);

// Replaces the file, safely from a power cut. It only reads the list, so another thread may call
// it.
bool invite_store_save(const InviteStore *invites, const char *store, Error *error);

void invite_store_free(InviteStore *invites);

// Both return NULL if there is none. No key finds one who is revoked.
Invitee *invite_store_find_name(const InviteStore *invites, const char *name);
User *invite_store_find_key(InviteStore *invites, const Key *key);

bool invite_store_is_withdrawn(const InviteStore *invites, const Key *key);

Invitee *invite_store_add(InviteStore *invites, const User *user, const Key *key);
void invite_store_remove(InviteStore *invites, Invitee *invitee);
