// A comment after a line names what is reported on it. All other lines must be silent.
#define GROUP(size) kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define LID get_local_id(0)
#define GID get_global_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

GROUP(128) tail_of_64(global int *p) {
  volatile local int t[128];
  t[LID] = p[GID];
  SYNC;
  for (int gap = 64; gap > 0; gap /= 2)
    if (LID < gap) t[LID] += t[LID + gap]; // wave-size on gfx1100
  if (LID == 0) p[GID] = t[0];
}

GROUP(64) tail_of_32(global int *p) {
  volatile local int t[64];
  t[LID] = p[GID];
  SYNC;
  for (int gap = 32; gap > 0; gap /= 2)
    if (LID < gap) t[LID] += t[LID + gap];
  if (LID == 0) p[GID] = t[0];
}

GROUP(64) fence_alone(global int *p) {
  local int t[64];
  t[LID] = p[GID];
  mem_fence(CLK_LOCAL_MEM_FENCE);
  p[GID] = t[63 - LID]; // wave-size on gfx1100
}

GROUP(128) past_any_wave(global int *p) {
  volatile local int t[128];
  t[LID] = p[GID];
  p[GID] = t[127 - LID]; // data-race
}

GROUP(64) last_lane(global int *p) {
  p[GID] = sub_group_broadcast(p[GID], 63); // wave-size on gfx1100
  p[GID] += __builtin_amdgcn_ds_bpermute((LID ^ 32) * 4, p[GID]); // wave-size on gfx1100
}

GROUP(64) any_wave(global int *p) {
  p[GID] = sub_group_broadcast(p[GID], get_max_sub_group_size() - 1);
  p[GID] += __builtin_amdgcn_ds_bpermute((LID ^ 1) * 4, p[GID]);
}

GROUP(256) four_waves(global int *p) {
  local int sums[4];
  int sum = sub_group_reduce_add(p[GID]);
  if (get_sub_group_local_id() == 0) sums[get_sub_group_id()] = sum; // wave-size on gfx1100
  SYNC;
  p[GID] = sums[0];
}
