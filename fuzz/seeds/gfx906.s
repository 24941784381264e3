k: ; @k
.Lfunc_begin0:
	.loc	1 1 0 ; <stdin>:1:0
; %bb.0:
	s_load_dwordx2 s[6:7], s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	s_load_dword s14, s[6:7], 0x0
	.loc	1 1 64 prologue_end ; <stdin>:1:64 @[ <stdin>:1:44 ]
	s_waitcnt lgkmcnt(0)
	s_cmp_lt_i32 s14, 1
	.loc	1 1 46 is_stmt 0 ; <stdin>:1:46 @[ <stdin>:1:44 ]
	s_cbranch_scc1 .LBB0_11
; %bb.1:
	.loc	1 0 46 ; <stdin>:0:46
	s_load_dword s8, s[6:7], 0x4
	s_load_dword s15, s[4:5], 0x8
	s_mov_b32 s5, 0
	s_mov_b32 s18, 0
	s_waitcnt lgkmcnt(0)
	s_cmp_gt_i32 s8, 0
	s_cselect_b64 s[0:1], -1, 0
	s_and_b32 s16, s8, 7
	s_cmp_gt_u32 s8, 7
	s_cselect_b64 s[2:3], -1, 0
	s_and_b32 s17, s8, 0x7ffffff8
	s_cmp_lg_u32 s16, 0
	v_cndmask_b32_e64 v0, 0, 1, s[0:1]
	s_cselect_b64 s[8:9], -1, 0
	.loc	1 1 46 ; <stdin>:1:46 @[ <stdin>:1:44 ]
	s_add_u32 s10, s6, 16
	v_cmp_ne_u32_e64 s[0:1], 1, v0
	v_cndmask_b32_e64 v0, 0, 1, s[2:3]
	s_addc_u32 s11, s7, 0
	v_cmp_ne_u32_e64 s[2:3], 1, v0
	s_branch .LBB0_3
.LBB0_2: ; in Loop: Header=BB0_3 Depth=1
	.loc	1 1 73 is_stmt 1 ; <stdin>:1:73 @[ <stdin>:1:44 ]
	s_add_i32 s18, s18, 1
	.loc	1 1 64 is_stmt 0 ; <stdin>:1:64 @[ <stdin>:1:44 ]
	s_cmp_eq_u32 s18, s14
	.loc	1 1 46 ; <stdin>:1:46 @[ <stdin>:1:44 ]
	s_cbranch_scc1 .LBB0_11
.LBB0_3: ; =>This Loop Header: Depth=1
 ; Child Loop BB0_6 Depth 2
 ; Child Loop BB0_10 Depth 2
	.loc	1 1 77 ; <stdin>:1:77 @[ <stdin>:1:44 ]
	s_and_b64 vcc, exec, s[0:1]
	s_cbranch_vccnz .LBB0_2
; %bb.4: ; in Loop: Header=BB0_3 Depth=1
	s_and_b64 vcc, exec, s[2:3]
	s_cbranch_vccnz .LBB0_8
; %bb.5: ; in Loop: Header=BB0_3 Depth=1
	.loc	1 0 77 ; <stdin>:0:77
	s_mov_b32 s4, 0
	s_mov_b32 s19, s15
	s_mov_b64 s[12:13], s[10:11]
.LBB0_6: ; Parent Loop BB0_3 Depth=1
 ; => This Inner Loop Header: Depth=2
	.loc	1 1 116 is_stmt 1 ; <stdin>:1:116 @[ <stdin>:1:44 ]
	s_add_u32 s28, s12, -16
	s_addc_u32 s29, s13, -1
	s_load_dwordx8 s[20:27], s[28:29], 0x0
	.loc	1 1 113 is_stmt 0 ; <stdin>:1:113 @[ <stdin>:1:44 ]
	v_mov_b32_e32 v8, s19
	ds_read2_b32 v[0:1], v8 offset1:1
	ds_read2_b32 v[2:3], v8 offset0:2 offset1:3
	ds_read2_b32 v[4:5], v8 offset0:4 offset1:5
	ds_read2_b32 v[6:7], v8 offset0:6 offset1:7
	.loc	1 1 104 ; <stdin>:1:104 @[ <stdin>:1:44 ]
	s_add_i32 s4, s4, 8
	.loc	1 1 121 ; <stdin>:1:121 @[ <stdin>:1:44 ]
	s_waitcnt lgkmcnt(0)
	s_ashr_i32 s20, s20, 16
	s_ashr_i32 s21, s21, 16
	s_ashr_i32 s22, s22, 16
	s_ashr_i32 s23, s23, 16
	s_ashr_i32 s24, s24, 16
	s_ashr_i32 s25, s25, 16
	s_ashr_i32 s26, s26, 16
	s_ashr_i32 s27, s27, 16
	.loc	1 1 77 ; <stdin>:1:77 @[ <stdin>:1:44 ]
	s_add_u32 s12, s12, 32
	s_addc_u32 s13, s13, 0
	s_add_i32 s19, s19, 32
	.loc	1 1 113 ; <stdin>:1:113 @[ <stdin>:1:44 ]
	v_add_u32_e32 v0, s20, v0
	v_add_u32_e32 v1, s21, v1
	v_add_u32_e32 v6, s26, v6
	v_add_u32_e32 v7, s27, v7
	.loc	1 1 77 ; <stdin>:1:77 @[ <stdin>:1:44 ]
	s_cmp_eq_u32 s17, s4
	.loc	1 1 113 ; <stdin>:1:113 @[ <stdin>:1:44 ]
	v_add_u32_e32 v2, s22, v2
	v_add_u32_e32 v3, s23, v3
	v_add_u32_e32 v4, s24, v4
	v_add_u32_e32 v5, s25, v5
	ds_write2_b32 v8, v0, v1 offset1:1
	ds_write2_b32 v8, v2, v3 offset0:2 offset1:3
	ds_write2_b32 v8, v4, v5 offset0:4 offset1:5
	ds_write2_b32 v8, v6, v7 offset0:6 offset1:7
	.loc	1 1 77 ; <stdin>:1:77 @[ <stdin>:1:44 ]
	s_cbranch_scc0 .LBB0_6
; %bb.7: ; in Loop: Header=BB0_3 Depth=1
	.loc	1 0 77 ; <stdin>:0:77
	s_mov_b32 s4, s17
	s_mov_b64 s[12:13], s[8:9]
	s_and_b64 vcc, exec, s[12:13]
	s_cbranch_vccz .LBB0_2
	s_branch .LBB0_9
.LBB0_8: ; in Loop: Header=BB0_3 Depth=1
	s_mov_b32 s4, 0
	s_cbranch_execz .LBB0_2
.LBB0_9: ; in Loop: Header=BB0_3 Depth=1
	.loc	1 1 77 is_stmt 1 ; <stdin>:1:77 @[ <stdin>:1:44 ]
	s_lshl2_add_u32 s19, s4, s15
	s_lshl_b64 s[12:13], s[4:5], 2
	s_add_u32 s12, s6, s12
	s_addc_u32 s13, s7, s13
	s_mov_b32 s4, s16
.LBB0_10: ; Parent Loop BB0_3 Depth=1
 ; => This Inner Loop Header: Depth=2
	.loc	1 1 116 is_stmt 0 ; <stdin>:1:116 @[ <stdin>:1:44 ]
	s_load_dword s20, s[12:13], 0x0
	.loc	1 1 113 ; <stdin>:1:113 @[ <stdin>:1:44 ]
	v_mov_b32_e32 v0, s19
	ds_read_b32 v1, v0
	.loc	1 1 77 ; <stdin>:1:77 @[ <stdin>:1:44 ]
	s_add_i32 s19, s19, 4
	.loc	1 1 121 ; <stdin>:1:121 @[ <stdin>:1:44 ]
	s_waitcnt lgkmcnt(0)
	s_ashr_i32 s20, s20, 16
	.loc	1 1 77 ; <stdin>:1:77 @[ <stdin>:1:44 ]
	s_add_u32 s12, s12, 4
	s_addc_u32 s13, s13, 0
	s_add_i32 s4, s4, -1
	.loc	1 1 113 ; <stdin>:1:113 @[ <stdin>:1:44 ]
	v_add_u32_e32 v1, s20, v1
	.loc	1 1 77 ; <stdin>:1:77 @[ <stdin>:1:44 ]
	s_cmp_lg_u32 s4, 0
	.loc	1 1 113 ; <stdin>:1:113 @[ <stdin>:1:44 ]
	ds_write_b32 v0, v1
	.loc	1 1 77 ; <stdin>:1:77 @[ <stdin>:1:44 ]
	s_cbranch_scc1 .LBB0_10
	s_branch .LBB0_2
.LBB0_11:
	.loc	1 1 128 ; <stdin>:1:128
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel k
