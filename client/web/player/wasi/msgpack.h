// msgpack-c's headers without vrefbuffer.h, whose `struct iovec` clashes with WASI's in version 3.
#pragma once

#include <msgpack/object.h>
#include <msgpack/pack.h>
#include <msgpack/sbuffer.h>
#include <msgpack/unpack.h>
#include <msgpack/util.h>
