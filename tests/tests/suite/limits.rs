//! Input that is past a limit, or that crashes or hangs the compiler.

use serde_json::json;
use wavelens_tests::Folder;
use wavelens_tests::client::{Client, POSITION_REQUESTS};

use crate::{PLAIN, kernel};

/// Each text, with the limit that its diagnostic must name.
fn past_limits() -> Vec<(String, &'static str)> {
    let multiplying = |by: usize, times: u32, first: &str| {
        let define = |n: u32| format!("#define M{n} {}\n", format!("M{} ", n - 1).repeat(by));
        format!("#define M0 {first}\n{}M{times}\n", (1..=times).map(define).collect::<String>())
    };
    let numbered =
        |text: &str| (0..=10_000).map(|n| text.replace('$', &n.to_string())).collect::<String>();
    vec![
        (kernel(&format!("*p = {}1{};", "(".repeat(2000), ")".repeat(2000))), "256"),
        (kernel(&format!("{}{}", "{\n".repeat(100_000), "}\n".repeat(100_000))), "256"),
        (kernel(&format!("*p = {}1;", "p[1] + ".repeat(100_000))), "10000"),
        (kernel(&format!("*p = {}1;", "- ".repeat(100_000))), "256"),
        (kernel(&format!("{};", "if (*p)\n".repeat(50_000))), "256"),
        (format!("int {}a{};", "(*".repeat(50_000), ")".repeat(50_000)), "256"),
        (format!("{}int a;{}", "struct {\n".repeat(50_000), "} b;".repeat(50_000)), "256"),
        (format!("constant int a[] = {}1{};", "{".repeat(50_000), "}".repeat(50_000)), "256"),
        (multiplying(2, 40, ";"), "40000000 steps"),
        (multiplying(50, 4, ""), "2000000 macros"),
        (multiplying(2, 14, &";".repeat(1000)), "8000000 tokens"),
        (format!("#define F(x) x\nint {}a{};", "F(".repeat(5000), ")".repeat(5000)), "256"),
        (
            format!(
                "#define P(a) Q(a)\n#define Q(a) a##a\nint {}a{};",
                "P(".repeat(30),
                ")".repeat(30)
            ),
            "1048576 bytes",
        ),
        (format!("#if {}1{}\n#endif\n", "(".repeat(5000), ")".repeat(5000)), "256"),
        ("#include \"k.cl\"\n#include \"k.cl\"\n".into(), "200"),
        (format!("struct s {{ {} }};", numbered("int a$;")), "10000 fields"),
        (format!("#define F({}z) z\n", numbered("a$, ")), "10000 parameters"),
        ("int f(int);\n".repeat(1001), "1000 times"),
        ("#include \"empty.h\"\n".repeat(10_001), "10000 includes"),
    ]
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let folder = Folder::with(&[("empty.h", "")]);
    for (text, named) in past_limits() {
        folder.write("k.cl", &text);
        let rows = folder.run("check --format json k.cl").rows();
        let says = rows.len() == 1 && rows[0]["message"].as_str().unwrap().contains(named);
        assert!(says && rows[0]["code"] == "limit", "{}: {rows:?}", &text[..30]);
    }
    folder.write("k.cl", vec![b' '; 33 << 20]);
    let large = folder.run("check k.cl");
    assert!(large.status != 0 && (large.stdout + &large.stderr).contains("32"));
}

#[test]
fn past_a_limit_every_request_is_answered_and_other_files_keep_working() {
    let folder = Folder::with(&[("empty.h", ""), ("other.cl", PLAIN)]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("other.cl");
    for (text, _) in past_limits().into_iter().chain([(" ".repeat(33 << 20), "")]) {
        client.open_as("k.cl", &text);
        assert_eq!(client.diagnostics("k.cl")[0]["code"], "limit", "{}", &text[..30]);
        for method in POSITION_REQUESTS {
            let id = client.ask_at(method, "k.cl", text.len() / 2);
            assert_ne!(client.answer(id)["error"]["code"], -32603, "{method}: {}", &text[..30]);
        }
    }
    assert_eq!(client.request("wavelens/stats", client.document("other.cl"))[0]["kernel"], "k");
}

#[test]
fn a_compile_that_hangs_or_crashes_costs_one_result() {
    let folder = Folder::with(&[
        ("wavelens.toml", "compile_seconds = 2\n"),
        (
            "slow.cl",
            &kernel(
                "_Pragma(\"unroll 1000000\") for (int i = 1; i < 1000000; i++) p[i] += p[i + 1] / i;",
            ),
        ),
        (
            "crash.cl",
            &kernel(
                "void (^b)(void) = ^{}; enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), (b));",
            ),
        ),
        ("debug.cl", &format!("#pragma clang __debug crash\n{PLAIN}")),
    ]);
    assert_eq!(folder.check("slow.cl debug.cl"), ["slow.cl:1 compiler-crash gfx1100"]);
    let rows = folder.run("check --format json crash.cl -- -cl-std=CL2.0").rows();
    assert!(
        rows.len() == 1 && rows[0]["code"] == "compiler-crash" && rows[0]["severity"] == "warning",
        "{rows:?}"
    );
}

#[test]
fn code_that_crashes_the_back_end_gets_a_diagnostic_on_the_kernel() {
    let generic = "__attribute__((noinline)) int f(int *p) { return *p; }\nkernel void k(global int *p, local int *l) { *p = f(p[1] ? (int *)p : (int *)l); }";
    for (text, arguments) in [
        (
            kernel("int a[300]; for (int i = 0; i < 300; i++) a[i] = p[i]; *p = a[p[1]];"),
            "--gpu cayman k.cl",
        ),
        (kernel("atom_inc(p);"), "--gpu cedar k.cl"),
        (kernel("*p = __builtin_amdgcn_ds_bpermute(p[1], p[2]);"), "--gpu gfx600 k.cl"),
        (kernel("__builtin_amdgcn_buffer_wbinvl1();"), "--gpu gfx1100 k.cl"),
        (generic.into(), "--gpu gfx600 k.cl -- -cl-std=CL2.0"),
    ] {
        let folder = Folder::with(&[("k.cl", &text)]);
        let [first, second] =
            [(); 2].map(|()| folder.run(&format!("check --format json {arguments}")).rows());
        assert!(!first.is_empty() && first.iter().all(|row| row["file"] == "k.cl"), "{text}");
        assert_eq!(first, second);
    }
}
