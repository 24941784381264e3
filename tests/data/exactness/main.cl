// Each kernel shows one way in which a change can reach the compiler. See tests/suite/exactness.
#include "room.h"
#include "on_disk.h"
#include "unsaved.h"
#include "quoted.h"
#include <angled.h>
#include "parts/inner/part.h"
#if __has_include(<generated.h>)
#include <generated.h>
#else
#define GENERATED 0
#endif
#ifndef FROM_DATABASE
#define FROM_DATABASE 0
#endif

__attribute__((noinline)) static float scale(float x, int n) {
  for (int i = 0; i < n; i++) x = x * x + i;
  return x;
}

kernel void edited(global float *p, int n) {
  float x = p[get_global_id(0)];
  x += 1;
  p[0] = scale(x, 3);
}

// Where `edited` passes the same constant, it is folded into `scale` for both.
kernel void neighbour(global float *p) { p[0] = scale(p[1], 3); }

#define UNROLL 2
kernel void unrolled(global float *p, int n) {
  float sum = 0;
#pragma GCC unroll UNROLL
  for (int i = 0; i < n; i++) sum += p[i] * p[i + n];
  p[0] = sum;
}

#define PACKING 1
#pragma pack(push, PACKING)
struct record { char tag; long value; };
#pragma pack(pop)
kernel void packed(int n) { ROOM(sizeof(struct record)); }

typedef float real;
#define COMBINE(a, b) ((a) + (b))
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void typed(global real *p) {
  p[get_local_id(0) + get_local_id(1)] = COMBINE(p[1], p[2]);
}

static float twice(float x) { return 2 * x; }
__attribute__((noinline)) static float twice(float x);
kernel void caller(global float *p) { p[0] = twice(p[1]); }

#define EXTRA 1
#undef EXTRA
kernel void moved(int n) {
#ifdef EXTRA
  ROOM(500 + __LINE__);
#else
  ROOM(__LINE__);
#endif
}

static int uncalled(void) { return __COUNTER__; }
kernel void counted(int n) { ROOM(1 + __COUNTER__); }

enum { first_byte =
#embed "bytes.bin"
};
kernel void embedded(int n) { ROOM(first_byte); }

kernel void first_name(int n) {
#if __has_include("optional.h")
  ROOM(8);
#else
  ROOM(4);
#endif
}

kernel void from_files(int n) {
  ROOM(ON_DISK + UNSAVED + QUOTED + ANGLED + PART + GENERATED + FROM_SETTINGS + FROM_DATABASE);
}

#pragma clang optimize on
kernel void from_library(global float *p) { p[0] = cbrt(p[1]); }

// No fault.
