//! Each view, and each fault of the back end, through the other compilers.

use itertools::Itertools;
use serde_json::json;
use wavelens_tests::Folder;
use wavelens_tests::client::Client;
use wavelens_tests::reference::Plain;

use super::{OTHERS, run};

#[test]
fn instructions_and_pressure_reach_the_lines_that_call_a_helper() {
    let text = "static float third(float x) { return x / 3.0f; }\n\
        kernel void k(global float *p) {\n  p[0] = third(p[4]);\n  p[1] = p[5] * p[6];\n  p[2] = third(p[7] + p[8]);\n}\n";
    let folder = Folder::with(&[("k.cl", text)]);
    for plain in OTHERS {
        let settings = json!({ "compiler": plain.choice(), "options": ["-cl-fp32-correctly-rounded-divide-sqrt"] });
        let mut client = Client::start(folder.path(), settings);
        client.open("k.cl");
        let divisions = (0..5).map(|line| {
            let params = json!({ "position": { "line": line, "character": 0 } });
            client
                .request_about("wavelens/lineIsa", "k.cl", params)
                .to_string()
                .matches("v_div_fixup")
                .count()
        });
        assert_eq!(divisions.collect_vec(), [2, 0, 1, 0, 1], "{plain:?}");

        let row = run(&folder, &[plain], "stats --pressure --format json k.cl").rows().remove(0);
        let peak = row["peak_live_vgprs"].as_u64().unwrap();
        assert!(peak > 0 && peak <= row["vgprs"].as_u64().unwrap(), "{row}");
        assert!(run(&folder, &[plain], "isa --ir k.cl").stdout.contains("amdgpu_kernel void @k("));
    }
}

#[test]
fn enqueue_metadata_is_the_chosen_compilers() {
    let text = "typedef struct { char c; double d; } S;\nkernel void k(global int *p, S s, short z) {\n  \
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(4), ^(local void *l) { *p = s.c + z; }, 16u);\n}\n";
    let folder = Folder::with(&[("k.cl", text)]);
    let block = |plain| {
        run(&folder, &[plain], "stats --format json k.cl -- -cl-std=CL2.0").rows().remove(1)
    };
    let expected = block(Plain::Llvm22);
    assert_eq!(expected["enqueues"][0]["captures"].as_array().unwrap().len(), 3, "{expected}");
    for block in OTHERS.map(block) {
        assert_eq!(block["enqueues"], expected["enqueues"]);
        assert_eq!(block["enqueue_symbol"], "__k_block_invoke_kernel.runtime_handle");
    }
}

#[test]
fn faults_are_placed_and_budgets_are_held() {
    let folder = Folder::with(&[
        ("asm.cl", "kernel void k(void) {\n  __asm volatile(\"v_nonsense\");\n}\n"),
        ("budget.cl", "\nkernel void tight(global float *p) { *p = sin(*p); }\n"),
        ("call.cl", "int nobody(void);\nkernel void k(global int *p) {\n  *p = nobody();\n}\n"),
        ("lds.cl", &format!("\n{}", crate::lds_kernel("70000"))),
        ("line.cl", "#line 100\nkernel void k(global int *p) {\n  *p = 1.5;\n}\n"),
        ("read.cl", "\n__asm(\".include \\\"wavelens.toml\\\"\");\nkernel void k(void) {}\n"),
        ("wavelens.toml", "kernels.tight.budget.max_vgprs = 1"),
    ]);
    for plain in OTHERS {
        let found = run(&folder, &[plain], "check --format json .").rows();
        let place = |found: &serde_json::Value| {
            format!("{}:{} {}", found["file"], found["line"], found["code"]).replace('"', "")
        };
        let expected = [
            "./asm.cl:2 inline-assembly",
            "./budget.cl:2 budget",
            "./call.cl:3 undefined-function",
            "./lds.cl:2 local-memory",
            "./line.cl:3 -Wliteral-conversion",
            "./read.cl:2 inline-assembly",
        ];
        assert_eq!(found.iter().map(place).collect_vec(), expected, "{plain:?}");
    }
}
