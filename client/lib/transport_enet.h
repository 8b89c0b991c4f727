// The transport of native clients: ENet over UDP, encrypted if there is an invite.
#pragma once

#include "client/lib/transport.h"
#include "proto/crypto/invite.h"
#include "proto/wire/enet_host.h"

// `invite` may be NULL. Its keys are copied.
Transport *transport_enet_create(ENetAddress address, const Invite *invite, Error *error);
