// A comment after a line names what is reported on it. All other lines must be silent.
#define GROUP(size) kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define LID get_local_id(0)
#define GID get_global_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

GROUP(128) missing(global int *p) {
  local int t[128];
  t[LID] = p[GID];
  p[GID] = t[127 - LID]; // data-race
}

GROUP(128) present(global int *p) {
  local int t[128];
  t[LID] = p[GID];
  SYNC;
  p[GID] = t[127 - LID];
}

GROUP(128) wrong_flag(global int *p, global int *q) {
  p[GID] = LID;
  SYNC;
  q[GID] = p[GID ^ 127]; // data-race
}

GROUP(128) fence_then_plain_barrier(global int *p) {
  local int t[128];
  t[LID] = p[GID];
  mem_fence(CLK_LOCAL_MEM_FENCE);
  barrier(0);
  p[GID] = t[127 - LID];
}

GROUP(128) next_round(global const int *in, global int *out, int rounds) {
  local int t[128];
  int sum = 0;
  for (int round = 0; round < rounds / 16; round++) {
    t[LID] = in[round * 128 + LID];
    SYNC;
    sum += t[127 - LID]; // data-race
  }
  out[GID] = sum;
}

GROUP(128) next_round_of_unknown_loop(global const int *in, global int *out) {
  local int t[128];
  int sum = 0;
  for (int round = 0; round < in[0]; round++) {
    t[LID] = in[round * 128 + LID];
    SYNC;
    sum += t[127 - LID]; // data-race
  }
  out[GID] = sum;
}

GROUP(128) beside_an_atomic(global int *out) {
  local int count;
  if (LID == 0) count = 0;
  atomic_inc(&count); // data-race
  SYNC;
  out[GID] = count;
}

GROUP(64) histogram(global const uchar *in, global uint *out) {
  local uint bins[64];
  bins[LID] = 0;
  SYNC;
  atomic_inc(&bins[in[GID] & 63]);
  atomic_add(&out[LID], bins[LID]); // data-race
}

GROUP(64) own_column(global const uchar *in, global uint *out) {
  local uint bins[4 * 64];
  for (int bin = 0; bin < 4; bin++) bins[bin * 64 + LID] = 0;
  bins[(in[GID] & 3) * 64 + LID]++;
  out[GID] = bins[LID];
}

GROUP(64) between_groups(global const int *in, global int *total) {
  if (LID == 0) *total += in[GID]; // data-race
}

GROUP(64) one_group_only(global int *p) { p[LID] += 1; }

typedef struct {
  int key;
  float4 value;
} Entry;

static Entry neighbour(local const Entry *entries) { return entries[LID ^ 1]; }

GROUP(64) through_struct_and_helper(global Entry *p) {
  local Entry entries[64];
  entries[LID] = p[GID];
  SYNC;
  Entry other = neighbour(entries);
  entries[LID].value.y = other.value.x; // data-race
  p[GID] = other;
}

GROUP(4) own_component(global float4 *out) {
  local float4 whole;
  if (LID == 0) whole.x = 1;
  if (LID == 1) whole.yzw = 2;
  SYNC;
  out[GID] = whole;
}

GROUP(64) overlapping_vectors(global const float *in, global float *out) {
  vstore4(vload4(GID, in), 0, out + 3 * GID); // data-race
}

GROUP(64) adjacent_vectors(global float *p) { vstore3(2 * vload3(GID, p), GID, p); }

GROUP(64) output_pointer(global float *p, global float *cosine) {
  p[GID] = sincos(p[GID], cosine); // data-race
}

GROUP(64) copy_in_flight(global float *in, global float *out) {
  local float t[64];
  event_t copied = async_work_group_copy(t, in, 64, 0);
  out[GID] = t[LID]; // data-race
  wait_group_events(1, &copied);
  out[GID] += t[63 - LID];
}

GROUP(64) unknown_part_cancels(global const int *starts, global int *p) {
  int start = starts[get_group_id(0)];
  p[start + LID] = p[start + LID + 1]; // data-race
}

GROUP(128) conditional_write(global float *p) {
  local float best[128];
  best[LID] = p[GID];
  SYNC;
  for (int gap = 64; gap > 0; gap /= 2)
    if (LID < gap && best[LID + gap] > best[LID])
      best[LID] = best[LID + gap]; // data-race
  if (LID == 0) p[GID] = best[0];
}

kernel void stencil_in_place(global float *p, int n) {
  int i = GID;
  if (i == 0 || i >= n - 1) return;
  float mean = (p[i - 1] + p[i]) / 2;
  p[i] = mean; // data-race
}

GROUP(64) forgotten_atomic(global const int *in, global int *count) {
  if (in[GID] > 0) ++*count; // data-race
}

GROUP(64) barrier_between_groups(global int *p, global int *out) {
  p[GID] = GID;
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[GID] = p[GID + 64]; // data-race
}

kernel void halo_of_any_radius(global const float *p, global float *out, local float *row, int radius) {
  int size = get_local_size(0);
  for (int i = LID; i < size + 2 * radius; i += size) row[i] = p[GID - LID + i];
  float sum = 0;
  for (int i = 1; i <= radius; i++)
    sum += row[LID + radius + i]; // data-race
  out[GID] = sum;
}

GROUP(64) local_id_for_global(global const int *in, global int *out) {
  out[LID] = in[GID]; // data-race
}

GROUP(64) cleared_and_scattered(global const uchar *where, global int *p) {
  local int t[64];
  t[LID] = 0;
  t[where[GID]] = p[GID]; // data-race
}
