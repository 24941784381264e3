// Correct kernels that look faulty.
#define GROUP(size) kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define LID get_local_id(0)
#define GID get_global_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

GROUP(64) all_write_the_same(global const int *in, global int *out) {
  local int shared;
  shared = in[get_group_id(0)] * 3;
  out[GID] = shared;
}

GROUP(64) unique_key(global const int *keys, global int *found, int wanted) {
  if (keys[GID] == wanted) *found = GID;
}

GROUP(64) pivot(global const int *row, global int *out) {
  if (LID == row[0]) out[get_group_id(0)] = LID;
}

GROUP(64) rank_sort(global const int *in, global int *out) {
  int rank = 0;
  for (int other = 0; other < 64; other++)
    if (in[other] < in[LID]) rank++;
  out[rank] = in[LID];
}

GROUP(64) float_sum(global const float *in, volatile global uint *total) {
  uint old;
  do old = *total;
  while (atomic_cmpxchg(total, old, as_uint(as_float(old) + in[GID])) != old);
}

GROUP(64) last_group(global int *parts, global int *done) {
  local int is_last;
  if (LID == 0) {
    parts[get_group_id(0)] = GID;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    is_last = 0;
    if (atomic_inc(done) == get_num_groups(0) - 1) is_last = 1;
  }
  SYNC;
  if (is_last && LID == 0) parts[0] += parts[1];
}

GROUP(64) locked(global int *lock, global int *total) {
  if (LID != 0) return;
  while (atomic_cmpxchg(lock, 0, 1) != 0) {}
  *total += get_group_id(0);
  atomic_xchg(lock, 0);
}

kernel void pitched(global int *p, int width, int pitch, int offset) {
  for (int x = 0; x < width; x++) p[GID * pitch + x] = p[offset + GID * pitch + x] + GID;
}

kernel void fixed_pitch(global int *p, int width) {
  for (int x = 0; x < width; x++) p[GID * 4 + x] = GID;
}

GROUP(256) ring(global int *p, int length) { p[GID * 1024 & (length - 1)] = GID; }

GROUP(64) size_as_argument(global int *p, int size) {
  local int t[64];
  t[LID] = p[GID];
  SYNC;
  for (int gap = size / 2; gap > 0; gap /= 2) {
    if (LID < gap) t[LID] += t[LID + gap];
    SYNC;
  }
  p[GID] = t[0];
}

GROUP(64) compare_and_swap_step(global int *p, local int *t, int length) {
  t[LID] = p[GID];
  t[LID + 64] = 0;
  SYNC;
  int low = 2 * LID - (LID & (length - 1)), kept = t[low];
  t[low] = t[low + length];
  t[low + length] = kept;
  SYNC;
  p[GID] = t[LID];
}

GROUP(64) either_way(global const int *mode, global int *out) {
  local int t[64];
  if (*mode) t[LID] = 1;
  if (!*mode) t[63 - LID] = 2;
  SYNC;
  out[GID] = t[LID];
}

GROUP(64) skipping_ahead(global int *p) {
  int round = 0;
  while (round++ < 4) {
    SYNC;
    if (LID % 2 == round % 2) continue;
    p[GID]++;
  }
}

GROUP(64) dropped_garbage(global float *p) {
  local float t[65];
  t[LID] = p[GID];
  SYNC;
  float next = t[LID + 1];
  p[GID] = LID < 63 ? next : 0;
}

constant int WEIGHTS[4] = {1, 2, 3, 4};

GROUP(64) bounded_by_the_host(global int *p, int n) {
  if (GID < n) p[GID] = WEIGHTS[GID];
}

kernel void small_launch(global int *p) { p[GID] = WEIGHTS[GID]; }

kernel void one_for_each_group(global int *p) { p[get_group_id(0)] += 1; }

kernel void one_row_for_each_group(global int *p, int pitch) {
  local int t[64];
  t[LID] = p[get_global_id(1) * pitch + LID];
  SYNC;
  p[get_global_id(1) * pitch + LID] = t[get_local_size(0) - 1 - LID];
}

GROUP(64) set_by_an_exchange(global int *p) {
  local int count;
  if (LID == 0) atomic_xchg(&count, 0);
  SYNC;
  atomic_inc(&count);
  SYNC;
  p[GID] = count;
}

kernel void odd_group_size(global int *p) {
  local int t[200];
  t[LID] = t[LID + 100] = p[GID];
  SYNC;
  p[GID] = t[199 - LID];
}

GROUP(64) owner_updates(global const int *keys, global int *hits, int wanted) {
  if (keys[GID] == wanted) ++*hits;
}

kernel void one_group_for_each_column(global const float *in, global float *out) {
  int row = get_group_id(0) * get_local_size(0) + LID, column = get_global_id(1);
  if (LID == 0) out[column] = in[row * get_global_size(1) + column];
}

kernel void half_as_high_as_wide(global const float *in, global float *out) {
  int width = get_global_size(0), top = get_global_id(1) * width + GID, half_way = width / 2 * width;
  out[top] = in[top + half_way];
  out[top + half_way] = in[top];
}

kernel void blocks_of_36(global float *p, local float *t) {
  t[LID] = p[GID];
  SYNC;
  if (LID % 36 < 18) p[GID] = t[LID] + t[LID + 18];
}

kernel void scan_in_one_group(global int *p) {
  for (int gap = 1; gap < get_local_size(0); gap *= 2) {
    int earlier = LID >= gap ? p[GID - gap] : 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
    p[GID] += earlier;
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}

// The count keeps each work-item within its own four.
kernel void counted_share(global int *out, global const int *count) {
  size_t own = get_global_id(0) * 4;
  out[own + 1] = out[own];
  for (int i = 0; i < *count; i += 4) out[own + i] += 1;
}

kernel void unset_event(global int *in, local int *tile) {
  event_t copied;
  async_work_group_copy(tile, in, 64, copied);
  wait_group_events(1, &copied);
}
