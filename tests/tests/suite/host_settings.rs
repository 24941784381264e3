//! Settings that fit what hosts do.

use rayon::prelude::*;
use serde_json::json;
use wavelens_tests::{Folder, corpus, reference, stride};

use crate::{PLAIN, kernel, lds_kernel};

/// Each row as `file gpu variant bytes`.
#[track_caller]
fn lds(folder: &Folder, arguments: &str) -> Vec<String> {
    let output = folder.run(&format!("stats --format json {arguments}"));
    assert_eq!((output.status, &*output.stderr), (0, ""));
    let summary = |row: &serde_json::Value| {
        let words = ["file", "gpu", "variant"].map(|field| row[field].as_str().unwrap_or("-"));
        format!("{} {}", words.join(" "), row["lds_bytes"])
    };
    output.rows().iter().map(summary).collect()
}

#[test]
fn a_gpu_and_a_family_have_options_of_their_own() {
    let settings = "gpus = ['gfx906', 'gfx1100', 'gfx1101']\ndefines = ['N=8']\n\
        [gpu.gfx1101]\noptions = '-UN -DN=32 -mwavefrontsize64'\n[gpu.rdna3]\noptions = ['-UN', '-DN=16']";
    let folder = Folder::with(&[("k.cl", &lds_kernel("N")), ("wavelens.toml", settings)]);
    assert_eq!(lds(&folder, "k.cl"), ["k.cl gfx906 - 8", "k.cl gfx1100 - 16", "k.cl gfx1101 - 32"]);
    assert_eq!(folder.run("stats --format json k.cl").rows()[2]["wave_size"], 64);
    folder.write("k.cl", format!("#if N == 16\n#error sixteen\n#endif\n{PLAIN}"));
    assert_eq!(folder.check("k.cl"), ["k.cl:2 error-directive gfx1100"]);
}

#[test]
fn each_entry_of_programs_has_its_own_defines_and_a_shared_file_is_reported_once() {
    let settings = "programs = [\n{ files = ['common.cl', 'a.cl'], defines = ['N=8'] },\n\
        { files = ['common.cl', 'b.cl'], options = '-DN=16' },\n{ files = ['common.cl', 'b.cl'], options = '-DN=32' }]";
    let text = lds_kernel("ROOM");
    let folder = Folder::with(&[
        ("common.cl", "#define ROOM N\n"),
        ("a.cl", &text),
        ("b.cl", &text),
        ("wavelens.toml", settings),
    ]);
    assert_eq!(
        lds(&folder, "."),
        ["./a.cl gfx1100 - 8", "./b.cl gfx1100 N=16 16", "./b.cl gfx1100 N=32 32"]
    );
    folder.write("common.cl", "#define ROOM N\nint f(void) { return undeclared; }\n");
    assert_eq!(folder.check("."), ["./common.cl:2 undeclared-name gfx1100"]);
}

#[test]
fn a_logged_option_string_can_be_pasted_whole() {
    let logged = r#"-D A=8 -I "my folder" -DT="unsigned int"  -cl-mad-enable "#;
    let text = format!("#include <b.h>\n{}", lds_kernel("A * B * sizeof(T)"));
    for settings in [format!("options = '{logged}'"), format!("options = ['{logged}']")] {
        let folder = Folder::with(&[
            ("k.cl", &text),
            ("my folder/b.h", "#define B 2"),
            ("wavelens.toml", &settings),
        ]);
        assert_eq!(lds(&folder, "k.cl"), ["k.cl gfx1100 - 64"]);
    }
}

#[test]
fn check_covers_several_variants_and_leaves_alone_what_each_switches_off() {
    let main = format!("typedef int word;\n#ifdef SIEVE\n#include \"sieve.cl\"\n#endif\n{PLAIN}");
    let folder = Folder::with(&[
        ("main.cl", &main),
        ("sieve.cl", "kernel void sieve(global word *p) { *p = SIEVE + typo; }\n"),
        ("wavelens.toml", "[variants.plain]\n[variants.sieve]\ndefines = ['SIEVE=1']"),
    ]);
    let plain = folder.run("check --variant plain .");
    assert!(
        plain.status == 0 && plain.stdout.contains("1 file not included under these options"),
        "{}",
        plain.stdout
    );
    for arguments in ["--variant plain --variant sieve", "--all-variants"] {
        let found = folder.run(&format!("check --format json {arguments} .")).rows();
        assert_eq!((found.len(), &found[0]["variants"]), (1, &json!(["sieve"])));
        assert!(found[0]["message"].as_str().unwrap().contains("`typo`"));
    }
}

#[test]
fn a_compilation_database_passes_quietly_and_names_the_gpu() {
    let command = "/usr/bin/ccache clang -x cl -target amdgcn-amd-amdhsa -mcpu=gfx906 -DN=8 -include opencl-c.h \
        -Xclang -include -Xclang opencl-c-base.h -MD -MMD -MP -MT k.o -MF k.d -MFk.d -Wp,-MD,k.d -o k.o -c k.cl";
    let database = json!([{ "directory": ".", "file": "k.cl", "command": command }]).to_string();
    let folder = Folder::with(&[("k.cl", &lds_kernel("N")), ("compile_commands.json", &database)]);
    assert_eq!(lds(&folder, "k.cl"), ["k.cl gfx906 - 8"]);
    folder.write("compile_commands.json", database.replace("gfx906", "gfx9999"));
    folder.write("k.cl", kernel(""));
    assert_eq!(folder.check("k.cl"), ["k.cl:1 build-option gfx1100"]);
}

#[test]
fn with_a_hosts_option_string_what_clang_accepts_is_clean() {
    for (name, every) in [("hashcat", stride(40)), ("silx", 1)] {
        let corpus = corpus::named(name);
        let folder = corpus.copy();
        folder.write("wavelens.toml", format!("options = '{}'", corpus.options().join(" ")));
        let is_accepted =
            |file: &String| reference::accepts(folder.path(), file, "gfx1100", &corpus.options());
        let accepted: Vec<String> =
            corpus.programs().into_par_iter().step_by(every).filter(is_accepted).collect();
        let output = folder.run(&format!("check --depth frontend {}", accepted.join(" ")));
        assert!(accepted.len() > 15 && output.status == 0, "{}{}", output.stdout, output.stderr);
    }
}
