// Calls the builtins that take a block, a pipe, a format or a pointer to any type.

#if __OPENCL_C_VERSION__ >= 120 || defined(__OPENCL_CPP_VERSION__)
kernel void prints(int n) { printf("%d\n", n); }
#endif

#ifdef __opencl_c_generic_address_space
kernel void converts(global size_t *out) {
  int *any = (int *)out[0];
  out[1] = (size_t)to_global(any) + (size_t)to_local(any) + (size_t)to_private(any);
}
#endif

#ifdef __opencl_c_pipes
kernel void reads(read_only pipe int in, global int *out) {
  reserve_id_t alone = reserve_read_pipe(in, 1);
  out[0] = read_pipe(in, out + 1) + read_pipe(in, alone, 0, out + 2);
  commit_read_pipe(in, alone);
  work_group_commit_read_pipe(in, work_group_reserve_read_pipe(in, 2));
  sub_group_commit_read_pipe(in, sub_group_reserve_read_pipe(in, 3));
  out[3] = get_pipe_num_packets(in) + get_pipe_max_packets(in);
}

kernel void writes(write_only pipe int out, global int *in) {
  reserve_id_t alone = reserve_write_pipe(out, 1);
  in[0] = write_pipe(out, in + 1) + write_pipe(out, alone, 0, in + 2);
  commit_write_pipe(out, alone);
  work_group_commit_write_pipe(out, work_group_reserve_write_pipe(out, 2));
  sub_group_commit_write_pipe(out, sub_group_reserve_write_pipe(out, 3));
  in[3] = get_pipe_num_packets(out) + get_pipe_max_packets(out);
}
#endif

// C++ for OpenCL has no blocks.
#if defined(__opencl_c_device_enqueue) && !defined(__OPENCL_CPP_VERSION__)
// One block a kernel, since the names of further ones change with clang's flags.
#define ENQUEUE(...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, __VA_ARGS__)

kernel void enqueues(global int *out) { ENQUEUE(ndrange_1D(8), ^{ out[1] = 1; }); }

kernel void enqueues_with_sizes(global int *out) {
  size_t sizes[3] = {out[0], 2, 3};
  ENQUEUE(ndrange_3D(sizes, sizes), ^(local void *shared) { out[1] = *(local int *)shared; }, 64u);
}

kernel void enqueues_with_both(global int *out) {
  clk_event_t start = create_user_event(), done;
  ENQUEUE(ndrange_1D(8, 4), 1, &start, &done, ^(local void *shared) { *out = *(local int *)shared; }, 64u);
}

kernel void enqueues_with_events(global int *out, global ulong *profile) {
  size_t sizes[2] = {out[0], 2};
  clk_event_t start = create_user_event(), done, marker;
  ENQUEUE(ndrange_2D(sizes), 1, &start, &done, ^{ out[1] = 2; });
  out[2] = enqueue_marker(get_default_queue(), 1, &done, &marker) + is_valid_event(marker);
  capture_event_profiling_info(done, CLK_PROFILING_COMMAND_EXEC_TIME, profile);
  retain_event(marker);
  set_user_event_status(start, CL_COMPLETE);
  release_event(marker);
}

kernel void queries(global uint *out) {
  out[0] = get_kernel_work_group_size(^{ out[2] = 1; });
  out[1] = get_kernel_preferred_work_group_size_multiple(^{ out[3] = 1; });
}

#ifdef WITH_SUB_GROUP_QUERIES
kernel void queries_sub_groups(global uint *out) {
  ndrange_t range = ndrange_1D(64);
  out[0] = get_kernel_sub_group_count_for_ndrange(range, ^{ out[2] = 1; });
  out[1] = get_kernel_max_sub_group_size_for_ndrange(range, ^{ out[3] = 1; });
}
#endif
#endif
