//! Changes that reach a kernel by a way other than its own tokens.

use serde_json::json;
use wavelens_tests::client::Client;
use wavelens_tests::views::{self, Sighting, State, View};
use wavelens_tests::{Folder, reference};

use crate::lds_kernel;

/// Replaces `old` in the last file: in the editor if that is the program, and otherwise on disk.
/// Kernel `k` must change, be right or marked at once, and end exact, as in a cold `stats`.
#[track_caller]
fn check(files: &[(&str, &str)], old: &str, new: &str) {
    let (program, (changed, text)) = (files[0].0, files[files.len() - 1]);
    let folder = Folder::with(files);
    let standard = if program.ends_with(".clcpp") { "-cl-std=CLC++" } else { "-cl-std=CL1.2" };
    let build = || reference::build(folder.path(), program, "gfx1100", &[standard]);
    let look = |client: &mut Client| {
        let glance = |view| views::glance(client, program, view, &["k".into()]);
        let sightings = [View::Lens, View::Row, View::Isa].into_iter().flat_map(glance);
        sightings.filter(|sighting| sighting.kernel == "k").collect::<Vec<_>>()
    };
    let mut client = Client::start_refreshing(folder.path(), json!({}));
    client.open(program);
    client.settle(program);
    let before = build().unwrap();

    if changed == program {
        client.replace(program, old, new);
    }
    folder.write(changed, text.replacen(old, new, 1));
    let early = look(&mut client);
    client.settle(program);
    let mut settled = look(&mut client);
    let cold = folder.run(&format!("stats --format json {program}")).rows();
    settled.extend(cold.iter().filter(|row| row["kernel"] == "k").map(Sighting::of_row));

    let after = build();
    assert_ne!(after.as_ref().unwrap()["k"], before["k"]);
    assert_eq!(settled.iter().map(|seen| seen.state).collect::<Vec<_>>(), [State::Exact; 4]);
    for sighting in early.iter().chain(&settled) {
        assert_eq!(sighting.untruth(&after), None);
    }
}

#[test]
fn a_macro_in_pragma_gcc_unroll() {
    let text = "#define TIMES 2
        kernel void k(global float *p, int n) {
        #pragma GCC unroll TIMES
            for (int i = 0; i < n; i++) p[0] += p[i + 1];
        }";
    check(&[("k.cl", text)], "TIMES 2", "TIMES 16");
}

#[test]
fn a_macro_in_pragma_pack() {
    let types = "#define BYTES 1\n#pragma pack(BYTES)\nstruct s { char a; long b; };\n";
    check(&[("k.cl", &format!("{types}{}", lds_kernel("sizeof(struct s)")))], "S 1", "S 8");
}

#[test]
fn code_and_includes_under_ifdef_cplusplus() {
    let guarded = "#ifdef __cplusplus\n#include \"size.h\"\nconstexpr int size() { return 2 * SIZE; }\n#endif\n";
    let text = format!("{guarded}{}", lds_kernel("size()"));
    check(&[("k.clcpp", &text), ("size.h", "#define SIZE 100\n")], "100", "300");
    let text = text.replace("#include \"size.h\"", "#define SIZE 100");
    check(&[("k.clcpp", &text)], "2 *", "3 *");
}

#[test]
fn a_moved_noinline_prototype() {
    let prototype = "__attribute__((noinline)) float twice(float x);\n";
    let definition = "float twice(float x) { return 2 * x; }\n";
    let (late, early) = (format!("{definition}{prototype}"), format!("{prototype}{definition}"));
    let text = format!("{late}kernel void k(global float *p) {{ p[0] = twice(p[1]); }}");
    check(&[("k.cl", &text)], &late, &early);
}

#[test]
fn embedded_data() {
    let text = format!("enum {{ size =\n#embed \"size.bin\"\n}};\n{}", lds_kernel("size"));
    check(&[("k.cl", &text), ("size.bin", "A")], "A", "z");
}

#[test]
fn a_counter_in_an_uncalled_function() {
    let text = format!("static int f(void) {{ return 0; }}\n{}", lds_kernel("4 + __COUNTER__"));
    check(&[("k.cl", &text)], "return 0", "return __COUNTER__");
}

#[test]
fn a_neighbour_that_no_longer_passes_the_same_constant() {
    let text = "__attribute__((noinline)) static float sum(global float *p, int n) {
            float x = 0;
            for (int i = 0; i < n; i++) x += sin(p[i]);
            return x;
        }
        kernel void k(global float *p) { p[0] = sum(p, 0); }
        kernel void neighbour(global float *p, int n) { p[1] = sum(p, 0); }";
    check(&[("k.cl", text)], "p[1] = sum(p, 0)", "p[1] = sum(p, n)");
}
