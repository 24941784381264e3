//! Time and memory at ten times the file size, the kernel count and the workspace size.

use serde_json::json;
use wavelens_tests::Folder;
use wavelens_tests::client::{Client, megabytes};

use crate::session::{GPU, milliseconds};
use crate::table::{heading, median};

type Measures = Vec<(&'static str, f64)>;

const HEADER: &str = "static float blend(float a, float b) { return mix(a, b, 0.25f); }\n";
const SLOT: &str = "int slot = 0;";

fn kernel(index: usize) -> String {
    format!(
        "kernel void k{index}(global float *p, int width) {{\n  {SLOT}\n  float sum = 0;\n\
         for (int i = 0; i < width; i++) sum = blend(sum, p[get_global_id(0) * width + i] * {index});\n\
         p[get_global_id(0)] = sqrt(sum) + slot;\n}}\n"
    )
}

fn program(kernels: usize, rest: &str) -> String {
    format!("#include \"common.h\"\n{rest}{}", (0..kernels).map(kernel).collect::<String>())
}

fn open(folder: &Folder) -> (Client, f64) {
    let (mut client, text) =
        (Client::start(folder.path(), json!({ "gpus": [GPU] })), folder.read("k.cl"));
    let time = milliseconds(|| {
        client.open_as("k.cl", &text);
        assert!(client.diagnostics_where("k.cl", |_| true).is_empty());
    });
    (client, time)
}

/// The median time from an edit of the first slot until `wait` returns.
fn edit(client: &mut Client, value: &str, wait: impl Fn(&mut Client)) -> f64 {
    median(5, |round| {
        client.settle("k.cl");
        let start = client.text("k.cl").find("int slot = ").unwrap();
        let end = start + client.text("k.cl")[start..].find(';').unwrap();
        let change = client.prepare_edit("k.cl", start..end, &format!("int slot = {value}{round}"));
        milliseconds(|| {
            client.notify("textDocument/didChange", change);
            wait(client);
        })
    })
}

fn analysis(text: &str) -> Measures {
    let folder = Folder::with(&[("common.h", HEADER), ("k.cl", text)]);
    let opening = median(3, |_| open(&folder).1);
    let mut client = open(&folder).0;
    let undeclared = edit(&mut client, "absent", |client| {
        drop(client.diagnostics_where("k.cl", |all| !all.is_empty()))
    });
    vec![
        ("open to first diagnostics", opening),
        ("edit to an undeclared name", undeclared),
        ("resident MB", megabytes(client.process.id(), "Rss")),
    ]
}

fn statement(index: usize) -> String {
    format!("  float v{index} = blend(p[{index}], p[1]); p[0] += v{index};\n")
}

fn functions(count: usize) -> Measures {
    let body: String = (0..10).map(statement).collect();
    let function = |index| format!("void f{index}(global float *p) {{\n{body}}}\n");
    analysis(&program(1, &(0..count).map(function).collect::<String>()))
}

fn statements(count: usize) -> Measures {
    let body: String = (0..count).map(statement).collect();
    analysis(&program(1, &format!("void f(global float *p) {{\n  {SLOT}\n{body}}}\n")))
}

fn kernels(count: usize) -> Measures {
    let folder = Folder::with(&[("common.h", HEADER), ("k.cl", &program(count, ""))]);
    let mut client = open(&folder).0;
    let all = milliseconds(|| drop(client.settle("k.cl")));
    let one = edit(&mut client, "1", |client| {
        client.request(
            "wavelens/stats",
            json!({ "textDocument": { "uri": client.uri("k.cl") }, "kernel": "k0" }),
        );
    });
    client.settle("k.cl");
    let lenses = median(5, |_| {
        milliseconds(|| drop(client.request("textDocument/codeLens", client.document("k.cl"))))
    });
    vec![
        ("open to all figures", all),
        ("edit to figures", one),
        ("code lenses", lenses),
        ("resident MB", megabytes(client.process.id(), "Rss")),
    ]
}

fn files(count: usize) -> Measures {
    let (folder, text) = (Folder::with(&[("common.h", HEADER)]), program(5, ""));
    (1..count)
        .map(|index| format!("k{index}.cl"))
        .chain(["k.cl".into()])
        .for_each(|name| folder.write(&name, &text));
    let mut client = open(&folder).0;
    let mut progress =
        |kind: &str| drop(client.wait_for(|message| message["params"]["value"]["kind"] == kind));
    progress("begin");
    let indexing = milliseconds(|| progress("end"));
    let params = client.around("k.cl", text.find("blend").unwrap());
    let mut ask =
        |method| median(3, |_| milliseconds(|| drop(client.request(method, params.clone()))));
    vec![
        ("indexing", indexing),
        ("references in every file", ask("textDocument/references")),
        ("workspace symbols", ask("workspace/symbol")),
        ("resident MB", megabytes(client.process.id(), "Rss")),
    ]
}

pub fn run() {
    heading(&["From, to", "Measure", "Usual", "Ten times", "Growth"]);
    let compare = |what: &str, usual: usize, measure: fn(usize) -> Measures| {
        for ((name, small), (_, large)) in measure(usual).into_iter().zip(measure(usual * 10)) {
            println!(
                "| {usual} to {} {what} | {name} | {small:.1} | {large:.1} | {:.1}x |",
                usual * 10,
                large / small
            );
        }
    };
    compare("functions", 400, functions);
    compare("lines in one function", 1000, statements);
    compare("kernels", 50, kernels);
    compare("files", 200, files);
}
