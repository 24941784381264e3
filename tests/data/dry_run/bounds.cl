// A comment after a line names what is reported on it. All other lines must be silent.
#define GROUP(size) kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define LID get_local_id(0)
#define GID get_global_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

constant int TAPS[5] = {1, 4, 6, 4, 1};

GROUP(64) halo(global int *p, int n) {
  local int t[64];
  t[LID] = p[GID];
  SYNC;
  if (GID < n) p[GID] = t[LID - 1]; // out-of-bounds
}

kernel void past_a_constant(global int *p) {
  for (int tap = 0; tap <= 5; tap++)
    p[GID] += TAPS[tap]; // out-of-bounds
}

static void clear(int *words, int count) {
  for (int word = 0; word < count; word++)
    words[word] = 0; // out-of-bounds
}

kernel void past_a_private(global int *p) {
  int words[8];
  clear(words, 9);
  p[GID] = words[p[GID] & 7];
}

kernel void as_long_as_the_host_says(global int *p, int count) {
  int words[8];
  for (int word = 0; word < count; word++) words[word] = word;
  p[GID] = words[p[GID]];
}

GROUP(64) half_cleared(global int *p) {
  local int t[128];
  t[LID] = 0;
  SYNC;
  p[GID] = t[2 * LID]; // uninitialised-local
}

GROUP(64) never_cleared(global const uchar *in, global uint *out) {
  local uint bins[64];
  atomic_inc(&bins[in[GID] & 63]);
  SYNC;
  out[GID] = bins[LID]; // uninitialised-local
}

GROUP(64) scattered(global int *p) {
  local int t[64];
  t[p[GID]] = LID;
  SYNC;
  p[GID] = t[LID];
}

GROUP(64) added_to_a_buffer(global const uchar *in, global uint *out) {
  local uint bins[64];
  atomic_inc(&bins[in[GID] & 63]);
  SYNC;
  atomic_add(&out[LID], bins[LID]); // uninitialised-local
}

GROUP(64) queue(global int *p) {
  local int length, items[64];
  items[atomic_inc(&length)] = p[GID]; // uninitialised-local
}
