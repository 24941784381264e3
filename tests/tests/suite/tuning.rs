//! Occupancy, pressure, the ISA document, costs, enqueue metadata and budgets.

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Value, json};
use wavelens_tests::client::Client;
use wavelens_tests::corpus::{self, Corpus};
use wavelens_tests::{Folder, reference, stride};

use crate::back_end::lens_titles;

fn open(text: &str, options: Value) -> (Folder, Client) {
    let folder = Folder::with(&[("k.cl", text)]);
    let mut client = Client::start(folder.path(), options);
    client.open("k.cl");
    (folder, client)
}

fn ask(client: &mut Client, method: &str, params: Value) -> Value {
    client.request_about(method, "k.cl", params)
}

fn hints(client: &mut Client) -> String {
    let range =
        json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 99, "character": 0 } });
    ask(client, "textDocument/inlayHint", json!({ "range": range })).to_string()
}

const VARIANCE: &str = include_str!("../../../examples/variance.cl");

#[test]
fn the_lens_follows_edits_against_the_last_save() {
    let (_folder, mut client) = open(&VARIANCE.replace("320", "160"), json!({}));
    assert!(lens_titles(&mut client, "k.cl")[0].contains("9/16 waves; free 21 VGPRs for 10"));
    client.replace("k.cl", "160", "320");
    let title = lens_titles(&mut client, "k.cl").remove(0);
    assert!(title.contains("256 VGPRs (+91)") && title.contains('⚠'), "{title}");
    client.notify("textDocument/didSave", client.document("k.cl"));
    assert!(!lens_titles(&mut client, "k.cl")[0].contains("(+"));
    client.replace("k.cl", "= squares /", "= squares / /");
    assert!(lens_titles(&mut client, "k.cl")[0].contains(" · stale"));
}

#[test]
fn settings_give_the_launch_that_occupancy_assumes() {
    let text = "kernel void k(local int *l, global int *p) { l[p[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); p[1] = l[p[2]]; }";
    let (_folder, mut client) = open(
        text,
        json!({ "gpus": ["gfx906"], "work_group_size": 256, "local_argument_bytes": 32768 }),
    );
    let row = &ask(&mut client, "wavelens/stats", json!({}))[0];
    // Two groups of four waves share a compute unit's 64 KB and its four SIMDs.
    assert_eq!((&row["occupancy"], &row["occupancy_limiter"]), (&json!(2), &json!("lds")));
}

#[test]
fn pressure_and_costs_land_on_their_lines() {
    let (_folder, mut client) = open(VARIANCE, json!({}));
    let pressure = ask(&mut client, "wavelens/pressure", json!({}));
    assert_eq!(pressure["peak"]["vgprs"], 256);
    let line = pressure["peak"]["location"]["range"]["start"]["line"].as_u64().unwrap();
    assert!(VARIANCE.lines().nth(line as usize).unwrap().contains("samples[frame]"), "{pressure}");
    let all = hints(&mut client);
    assert!(
        all.contains("VGPR 256")
            && all.contains("fully unrolled")
            && all.contains("spill")
            && !all.contains("VGPR 0, SGPR 0"),
        "{all}"
    );

    let text = "kernel void k(global float *p, local float *l, int n) {\n float table[200];\n for (int i = 0; i < n; i++)\n  table[i] = p[i];\n float *q = n > 3 ? (float *)p : (float *)l;\n if (p[get_global_id(0)] > 0)\n  q[n] = table[(int)p[n]] * (double)p[2] + 0.1;\n}";
    let (_folder, mut client) = open(text, json!({ "options": ["-cl-std=CL2.0"] }));
    let all = hints(&mut client);
    for expected in ["not unrolled; each pass", "diverge", "flat_", "fp64", "table"] {
        assert!(all.contains(expected), "{expected}: {all}");
    }
}

#[test]
fn the_isa_document_maps_to_source_and_has_diffs_ir_and_help() {
    let (folder, mut client) = open(
        "kernel void k(global float *p) {\n  p[0] = sqrt(p[get_global_id(0)] * SCALE);\n}\n",
        json!({}),
    );
    folder
        .write("wavelens.toml", "defines = ['SCALE=1']\n[variants.three]\ndefines = ['SCALE=3']\n");
    client.diagnostics_where("k.cl", <[Value]>::is_empty);
    let isa = ask(&mut client, "wavelens/isa", json!({ "kernel": "k" }));
    let (index, root) = isa["text"]
        .as_str()
        .unwrap()
        .lines()
        .find_position(|line| line.contains("v_sqrt_f32"))
        .unwrap();
    assert_eq!(isa["sources"][index][0][1], 1, "library code belongs to the calling line");
    assert!(
        client
            .request("wavelens/explain", json!({ "instruction": root }))
            .to_string()
            .to_lowercase()
            .contains("square root")
    );
    assert!(
        ask(&mut client, "wavelens/lineIsa", json!({ "position": { "line": 1, "character": 0 } }))
            ["instructions"]
            .to_string()
            .contains("v_sqrt")
    );
    assert!(
        ask(&mut client, "wavelens/isa", json!({ "ir": true }))["text"]
            .as_str()
            .unwrap()
            .contains("define")
    );

    client.replace("k.cl", "sqrt", "floor");
    for (against, removed) in [
        (json!("baseline"), "v_sqrt"),
        (json!({ "gpu": "gfx803" }), "flat_store"),
        (json!({ "variant": "three" }), "v_mul_f32"),
    ] {
        let diff = ask(&mut client, "wavelens/isa", json!({ "against": against }));
        assert!(
            diff["text"]
                .as_str()
                .unwrap()
                .lines()
                .any(|line| line.starts_with('-') && line.contains(removed)),
            "{diff}"
        );
    }

    // A client with only the standard protocol is shown a file.
    let shown = client.command("wavelens.showIsa", client.document("k.cl"));
    let path = url::Url::parse(shown.as_str().unwrap()).unwrap().to_file_path().unwrap();
    assert!(std::fs::read_to_string(path).unwrap().contains("v_floor_f32"));
}

#[test]
fn enqueued_blocks_have_lenses_and_metadata() {
    let text = "kernel void parent(global int *p, int n) {\n queue_t q = get_default_queue();\n enqueue_kernel(q, 0, ndrange_1D(64), ^{ p[0] = n; });\n enqueue_kernel(q, 0, ndrange_1D(64), ^(local void *l) { p[1] = *(local int *)l; }, 64u);\n}";
    let (_folder, mut client) = open(text, json!({ "options": ["-cl-std=CL2.0"] }));
    let titles = lens_titles(&mut client, "k.cl");
    assert!(
        titles.len() == 3
            && titles[1].contains("__parent_block_invoke_kernel")
            && titles[1].contains("runtime"),
        "{titles:?}"
    );
    let rows = ask(&mut client, "wavelens/stats", json!({}));
    assert_eq!(
        (&rows[1]["enqueued_by"], &rows[1]["line"]),
        (&json!("parent"), &json!(3)),
        "{rows}"
    );
    let hover = client
        .request("textDocument/hover", client.at("k.cl", "enq|ueue_kernel"))
        .to_string()
        .replace('\\', "");
    assert!(
        hover.contains("__enqueue_kernel_basic")
            && hover.contains("device queue")
            && hover.contains("int n"),
        "{hover}"
    );
}

#[test]
fn budgets_fail_check_and_warn_in_the_editor() {
    let (folder, mut client) = open(VARIANCE, json!({}));
    folder.write("wavelens.toml", "budget = { max_spills = 0 }\n");
    assert_eq!(client.diagnostics_where("k.cl", |all| !all.is_empty())[0]["severity"], 2);
    assert_eq!(
        (folder.run("check k.cl").status, folder.run("check k.cl -- -DFRAMES=80").status),
        (1, 0)
    );
    let report = ask(&mut client, "wavelens/report", json!({ "pressure": true }));
    assert!(
        report["html"].as_str().unwrap().contains("<svg")
            && report["text"].as_str().unwrap().contains("variance")
    );
}

/// Checks the pressure of each kernel that clang finds in the file, and gives their instructions.
fn measured_instructions(corpus: &Corpus, file: &String, gpu: &str) -> Vec<String> {
    let names = reference::kernel_names(&corpus.root(), file, gpu, &corpus.options());
    let Some(names) = names.filter(|names| !names.is_empty()) else { return Vec::new() };
    let run = |command| corpus.run(&format!("{command} --gpu {gpu}"), std::slice::from_ref(file));
    let stats = run("stats --pressure --format json");
    let rows = stats.rows();
    let ours = rows.iter().map(|row| row["kernel"].as_str().unwrap());
    assert!(ours.sorted().eq(names.iter().sorted()), "{file} on {gpu}: {}", stats.stderr);
    let peak = |row: &Value| row["peak_live_vgprs"].as_u64().unwrap();
    assert!(rows.iter().any(|row| peak(row) > 0), "{file} on {gpu}");
    for row in &rows {
        assert!(peak(row) <= row["vgprs"].as_u64().unwrap(), "{} on {gpu}", row["kernel"]);
    }
    let instructions = reference::instructions(&run("isa").stdout);
    let ends = instructions.iter().filter(|line| *line == "s_endpgm").count();
    assert!(ends >= names.len(), "{file} on {gpu}");
    instructions
}

#[test]
fn on_real_kernels_pressure_is_within_the_allocation_and_instructions_are_explained() {
    for (name, every) in
        [("darktable", stride(4)), ("hashcat", stride(12) * 40), ("silx", stride(4))]
    {
        let corpus = corpus::named(name);
        let files = corpus.programs().into_iter().step_by(every);
        let jobs = files.cartesian_product(["gfx906", "gfx1201"]).collect_vec();
        let instructions: Vec<String> = jobs
            .par_iter()
            .flat_map(|(file, gpu)| measured_instructions(&corpus, file, gpu))
            .collect();
        assert!(instructions.len() > 1000, "{name}: {}", instructions.len());
        let unknown = instructions
            .iter()
            .filter(|line| wavelens_codegen::isa::explain(line).is_empty())
            .collect_vec();
        assert!(
            unknown.len() * 100 <= instructions.len(),
            "{name}: {:?}",
            unknown.iter().filter_map(|line| line.split(' ').next()).counts()
        );
    }
}

#[test]
fn events_block_variables_nested_blocks_and_queries_name_their_calls_and_captures() {
    let text = "kernel void parent(global int *p, int n) {
        queue_t q = get_default_queue(); clk_event_t e, f; float4 v = 1;
        void (^b)(void) = ^{ p[0] = n + v.x; };
        enqueue_kernel(q, 0, ndrange_1D(64), b);
        enqueue_kernel(q, 0, ndrange_1D(64), 0, 0, &e, ^{
            int inner = p[1];
            enqueue_kernel(get_default_queue(), 0, ndrange_1D(2), ^{ p[3] = inner; });
        });
        enqueue_kernel(q, 0, ndrange_1D(64), 1, &e, &f, ^(local void *a) { p[2] = 1; }, 16u);
        p[5] = get_kernel_work_group_size(^{ p[6] = 2; });
    }";
    let (_folder, mut client) = open(text, json!({ "options": ["-cl-std=CL2.0"] }));
    let rows = ask(&mut client, "wavelens/stats", json!({}));
    let summary = |row: &Value| {
        let enqueue = &row["enqueues"][0];
        let names = enqueue["captures"]
            .as_array()
            .unwrap()
            .iter()
            .map(|capture| capture["declaration"].as_str().unwrap())
            .sorted()
            .join(", ");
        format!("{} {}: {names}", row["line"], enqueue["runtime_call"].as_str().unwrap())
    };
    assert_eq!(
        rows.as_array().unwrap()[1..].iter().map(summary).collect_vec(),
        [
            "3 __enqueue_kernel_basic: float4 v, global int *p, int n",
            "5 __enqueue_kernel_basic_events: global int *p",
            "7 __enqueue_kernel_basic: global int *p, int inner",
            "9 __enqueue_kernel_events_varargs: global int *p",
            "10 __get_kernel_work_group_size_impl: global int *p",
        ]
    );
}
