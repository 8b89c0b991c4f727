// SHUFFLE(a, b, indices...) picks 32-bit lanes from two vectors of one type, into a third.
// The lanes of `b` are numbered after those of `a`.
#pragma once

#if defined(__clang__) || __GNUC__ >= 12
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) \
    __builtin_shuffle(a, b, (int __attribute__((vector_size(sizeof(a))))){__VA_ARGS__})
#endif
