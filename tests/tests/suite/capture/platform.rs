//! What a host sees of the platform that `--gpu` gives it.

use wavelens_tests::{Folder, Output};

use super::{FILE, builds, capture, capturing, script};

#[test]
fn clinfo_runs_clean() {
    let output = Output::of(&mut capturing(&Folder::with(&[]), &["MI300X", "RX 580"], &["clinfo"]));
    assert!(
        output.status == 0 && output.stderr.contains("results are meaningless"),
        "{}",
        output.stderr
    );
    // That is how it shows a query that failed.
    assert!(!output.stdout.contains(['<', '>']), "{}", output.stdout);
    let values = |name: &str| {
        let found = output.stdout.lines().filter_map(|line| line.trim().strip_prefix(name));
        found.map(str::trim).take(2).collect::<Vec<_>>()
    };
    assert_eq!(values("Device Name"), ["gfx942:sramecc+:xnack-", "gfx803"]);
    assert_eq!(values("Device Board Name (AMD)"), ["AMD Instinct MI300X", "AMD Radeon RX 580"]);
    assert_eq!(values("Device Version"), ["OpenCL 2.0", "OpenCL 1.2"]);
    assert_eq!(values("Image support"), ["No", "Yes"]);
}

#[test]
fn memory_and_kernels_answer_as_a_real_drivers_do() {
    let body = "
data = np.arange(64, dtype=np.float32).reshape(8, 8)
first, second = (cl.Buffer(context, cl.mem_flags.READ_WRITE, 2048) for _ in range(2))
cl.enqueue_fill_buffer(queue, second, np.float32(5), 0, 2048)
cl.enqueue_copy(queue, first, data)
cl.enqueue_copy(queue, second, first, src_origin=(4, 1), dst_origin=(0, 2), region=(8, 3), src_pitches=(32,), dst_pitches=(32,))
image = cl.Image(context, cl.mem_flags.READ_WRITE, cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT), (8, 8))
cl.enqueue_copy(queue, image, second, offset=0, origin=(0, 0), region=(8, 8))
cl.enqueue_copy(queue, data, image, origin=(0, 0), region=(8, 8))
mapped, _ = cl.enqueue_map_buffer(queue, second.get_sub_region(1024, 8), cl.map_flags.READ, 0, (2,), np.float32)
print(data.tolist(), mapped, image.row_pitch)
text = 'kernel __attribute__((reqd_work_group_size(8, 2, 1))) void k(global const uint *restrict a, local float4 *b, write_only image2d_t c, long d) {}'
program = build(text, '-cl-kernel-arg-info')
kernel = cl.Kernel(program, program.all_kernels()[0].function_name)
print(kernel.function_name, kernel.get_work_group_info(cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, device))
print([kernel.get_arg_info(index, what) for index in range(kernel.num_args) for what in range(0x1196, 0x119B)])
for wrong in (lambda: cl.Kernel(program, 'other'), lambda: cl.enqueue_copy(queue, np.zeros(9999), first)):
    try: wrong()
    except cl.Error as error: print(error.code)";
    let [ours, pocls] =
        [&["gfx906"][..], &[]].map(|gpus| capture(&Folder::with(&[]), gpus, body).stdout);
    assert_eq!(ours, pocls);
    assert_eq!(ours.lines().count(), 5);
}

#[test]
fn a_test_for_an_instruction_fails_where_the_gpu_lacks_it_and_other_faults_are_accepted() {
    let body = r#"
try:
    build('kernel void test(global int *p) { __asm("v_add3_u32 %0, 0, 0, 0" : "=v"(*p)); }')
    has = 1
except cl.Error: has = 0
build('kernel void k(global int *p) { *p = undeclared; }', f'-DHAS={has}')"#;
    let folder = Folder::with(&[]);
    capture(&folder, &["gfx803"], body);
    assert_eq!(
        builds(&folder).iter().map(|build| build["options"].to_string()).collect::<Vec<_>>(),
        [r#"["-DHAS=0"]"#]
    );
    capture(&folder, &["gfx906"], body);
    assert!(folder.read(FILE).contains("-DHAS=1"));
    let found = folder.check(".");
    assert!(
        matches!(&found[..], [only] if only.ends_with(":1 undeclared-name gfx906,gfx803")),
        "{found:?}"
    );
}

#[test]
fn a_gpu_that_rocm_cannot_drive_is_refused_before_the_command_runs() {
    for (gpu, cause) in [("cayman", "no driver for cayman"), ("gfx110", "gfx1100")] {
        let output =
            Output::of(&mut capturing(&Folder::with(&[]), &[gpu], &script("print('ran')")));
        assert!(
            output.status == 2 && output.stdout.is_empty() && output.stderr.contains(cause),
            "{}",
            output.stderr
        );
    }
}
