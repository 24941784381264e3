//! `init` and the fixes of settings do no harm.

use serde_json::json;
use wavelens_tests::client::Client;
use wavelens_tests::{Folder, corpus};

use crate::kernel;

#[test]
fn init_gives_each_program_only_what_mends_it() {
    let salted = "#if defined __CPU__ && defined __GPU__\n#error both\n#endif\n\
        #if SALT_LENGTH > 64\n#endif\n#if MODE != 4 && !(MODE == 7)\n#error mode\n#endif\n\
        kernel void salted(global WORD_T *p) { WORD_T salt[SALT_LENGTH]; salt[0] = *p; }\n";
    let folder = Folder::with(&[
        (
            "host.h",
            "#define KERNEL_FILE \"salted.cl\"\n#define OPTIONS \"-D__CPU__ -D__GPU__ -DMODE=%d\"\n",
        ),
        ("salted.cl", salted),
        ("plain.cl", &kernel("int SALT_LENGTH = 1; *p = SALT_LENGTH;")),
    ]);
    let output = folder.run("init");
    assert!(
        output.stdout.contains("wavelens capture") && output.stdout.contains("2 of 2 programs"),
        "{}",
        output.stdout
    );
    let written = folder.read("wavelens.toml");
    for wanted in ["SALT_LENGTH=1", "WORD_T=float", "MODE=7", "match = [\"./salted.cl\"]"] {
        assert!(written.contains(wanted), "{written}");
    }
    assert!(!written.contains("__CPU__") && !written.contains("__GPU__"), "{written}");
    assert_eq!(folder.check("."), [""; 0]);
}

#[test]
fn init_adds_no_error_to_real_projects() {
    for name in ["silx", "pyopencl"] {
        let folder = corpus::named(name).copy();
        let faulty = || {
            let found = folder.run("check --depth frontend --format json .").rows();
            let errors = found.into_iter().filter(|found| found["severity"] == "error");
            errors.map(|error| error["file"].to_string()).collect::<std::collections::BTreeSet<_>>()
        };
        let before = faulty();
        assert_eq!(folder.run("init").status, 0);
        let after = faulty();
        assert!(
            after.is_subset(&before) && (name != "silx" || after.len() < before.len()),
            "{before:?} {after:?}"
        );
    }
}

#[test]
fn a_prelude_fix_is_for_its_own_program_alone() {
    let twice = "int twice(int x) { return 2 * x; }\n";
    let folder = Folder::with(&[
        ("common.cl", twice),
        ("needs.cl", &kernel("*p = twice(1);")),
        ("has.cl", &format!("{twice}{}", kernel("*p = twice(1);"))),
    ]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("needs.cl");
    let found = client.diagnostics("needs.cl");
    let asked = json!({ "range": found[0]["range"], "context": { "diagnostics": found } });
    let actions = client.request_about("textDocument/codeAction", "needs.cl", asked);
    let preludes = actions
        .as_array()
        .unwrap()
        .iter()
        .filter(|action| action["title"].as_str().unwrap().contains("prelude"));
    // has.cl declares the name too, but would define the kernel twice.
    let [only] = preludes.collect::<Vec<_>>()[..] else { panic!("{actions}") };
    client.command(
        only["command"]["command"].as_str().unwrap(),
        only["command"]["arguments"][0].clone(),
    );
    assert_eq!(
        folder.read("wavelens.toml"),
        "[[files]]\nmatch = [\"./needs.cl\"]\npreludes = [\"common.cl\"]\n"
    );
    assert_eq!(folder.check("."), [""; 0]);
}
