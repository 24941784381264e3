// A comment after a line names what is reported on it. All other lines must be silent.
#define GROUP(size) kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define LID get_local_id(0)
#define GID get_global_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

static void meet(void) { SYNC; }
static void meet_deeper(void) { meet(); }

GROUP(128) in_a_helper(void) {
  meet_deeper();
  if (LID < 100) meet_deeper(); // divergent-barrier
}

GROUP(64) uneven_rounds(void) {
  for (int i = LID; i < 100; i += 64)
    SYNC; // divergent-barrier
}

GROUP(64) even_rounds(void) {
  for (int i = LID; i < 128; i += 64) SYNC;
}

kernel void odd_ones(void) {
  if (LID % 2) return;
  SYNC; // divergent-barrier
}

kernel void first_few(void) {
  if (LID < 32) SYNC; // divergent-barrier
}

GROUP(64) work_group_function(global int *p) {
  if (LID > 0) p[GID] = work_group_reduce_add(p[GID]); // divergent-barrier
}

GROUP(64) early_return(global int *p, int n) {
  if (GID >= n) return;
  SYNC; // divergent-barrier hint
}

GROUP(64) fixed_bound(global int *p) {
  if (GID >= 1000) return;
  SYNC; // divergent-barrier hint
}

GROUP(8) whole_tiles(int n) {
  if (GID < n / 8 * 8) SYNC;
}

GROUP(64) uniform_conditions(global int *p, int n) {
  if (n > 4 || get_group_id(0) == 0) SYNC;
  if (p[0]) SYNC;
  if (LID < 64) SYNC;
  for (int round = 0; round < p[1]; round++) SYNC;
}
