//! The dry run in the server: as the user types, in hovers, and its fixes.

use itertools::Itertools;
use serde_json::{Value, json};
use wavelens_tests::Folder;
use wavelens_tests::client::{Client, edited};

use super::REVERSAL;

fn opened(folder: &Folder) -> Client {
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    client
}

fn lines(client: &mut Client) -> Vec<u64> {
    client
        .diagnostics("k.cl")
        .iter()
        .map(|found| found["range"]["start"]["line"].as_u64().unwrap() + 1)
        .collect()
}

/// The text after the one fix that is offered, which must leave no diagnostic; `None` if none is.
fn fixed(text: &str) -> Option<String> {
    let folder = Folder::with(&[("k.cl", text)]);
    let mut client = opened(&folder);
    // As in an editor, it is asked for as soon as the warning is there.
    let range = client.diagnostics_where("k.cl", |all| !all.is_empty())[0]["range"].clone();
    let context = json!({ "diagnostics": [], "only": ["quickfix"] });
    let actions = client.request_about(
        "textDocument/codeAction",
        "k.cl",
        json!({ "range": range, "context": context }),
    );
    let action: &Value = actions.as_array()?.iter().at_most_one().unwrap()?;
    let text = edited(text, &action["edit"]["changes"][client.uri("k.cl")]);
    client.set_text("k.cl", &text);
    assert_eq!(client.diagnostics("k.cl"), [Value::Null; 0], "{text}");
    Some(text)
}

#[test]
fn a_fix_adds_the_barrier_or_its_flag() {
    let with = |line: &str| REVERSAL.replace("  p[get", &format!("  {line}\n  p[get"));
    let mended = with("barrier(CLK_LOCAL_MEM_FENCE);");
    assert_eq!(fixed(REVERSAL).unwrap(), mended);
    assert_eq!(fixed(&REVERSAL.replace('\n', "\r\n")).unwrap(), mended.replace('\n', "\r\n"));
    assert_eq!(fixed(&with("barrier(0);")).unwrap(), mended);
    assert_eq!(
        fixed(&with("barrier(CLK_GLOBAL_MEM_FENCE);")).unwrap(),
        with("barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);")
    );
}

#[test]
fn a_fix_has_all_the_barriers_that_a_loop_needs() {
    let looping = REVERSAL
        .replace("  t[i] =", "  for (int round = 0; round < 3; round++) {\n  t[i] =")
        .replace("i];\n}", "i];\n  }\n}");
    assert_eq!(fixed(&looping).unwrap().matches("barrier(").count(), 2);
}

#[test]
fn a_barrier_goes_where_all_builds_and_all_work_items_reach_it() {
    let (reading, barrier) =
        ("  p[get_global_id(0)] = t[127 - i];\n", "  barrier(CLK_LOCAL_MEM_FENCE);\n");
    for shape in [
        format!("#ifndef FAST\n{reading}#endif\n"),
        format!("#ifdef FAST\n#if 1\n  p[0] = 1;\n#endif\n#else\n{reading}#endif\n"),
        format!("#pragma unroll\n  for (int round = 0; round < 2; round++)\n{reading}"),
        format!(
            "  __attribute__((opencl_unroll_hint(2)))\n  for (int round = 0; round < 2; round++)\n{reading}"
        ),
        format!("  if (p[get_global_id(0)]) return;\n{reading}"),
        format!("  if (get_global_id(0) >= 1000) return;\n{reading}"),
    ] {
        assert_eq!(
            fixed(&REVERSAL.replace(reading, &shape)),
            Some(REVERSAL.replace(reading, &format!("{barrier}{shape}")))
        );
    }
}

#[test]
fn no_fix_is_offered_that_leaves_a_fault_or_may_diverge() {
    let reading = "p[get_global_id(0)] = t[127 - i];";
    assert_eq!(fixed(&REVERSAL.replace(reading, "t[i] = t[127 - i];")), None);
    assert_eq!(fixed(&REVERSAL.replace("  t[i] =", "  if (i == 5) return;\n  t[i] =")), None);
}

#[test]
fn a_warning_follows_edits_and_settings() {
    let other =
        "kernel void other(global int *p) {\n  local int t[64];\n  t[get_local_id(0)] = 0;\n}\n";
    let folder = Folder::with(&[("k.cl", &format!("{REVERSAL}{other}"))]);
    let mut client = opened(&folder);
    assert_eq!(lines(&mut client), [6]);
    client.edit("k.cl", 0..0, "\n\n");
    assert!(client.diagnostics("k.cl")[0]["message"].as_str().unwrap().contains("on line 7"));
    client.replace("k.cl", "t[127 - i];", "t[127 - i]; // wavelens: ignore data-race");
    assert_eq!(lines(&mut client), [0; 0]);
    client.replace("k.cl", "ignore", "mind");
    assert_eq!(lines(&mut client), [8]);
    client.replace("k.cl", "127 - i", "i");
    assert_eq!(lines(&mut client), [0; 0]);
    folder.write("wavelens.toml", "work_group_size = 128");
    client
        .diagnostics_where("k.cl", |all| all.iter().any(|found| found["code"] == "out-of-bounds"));
}

#[test]
fn a_kernels_hover_says_what_was_covered() {
    let text = "void outside(void);\nkernel void k(global int *p) {\n  int i = get_global_id(0);\n  \
        for (int round = 0; round < 1 << 30; round++)\n    p[p[i]] = 1;\n}\n";
    let folder = Folder::with(&[("k.cl", text)]);
    let mut client = opened(&folder);
    let hover = |client: &mut Client| {
        client.settle("k.cl");
        let id = client.ask_at("hover", "k.cl", client.text("k.cl").find(" k(").unwrap() + 1);
        client.answer(id)["result"]["contents"]["value"].as_str().unwrap().replace('\\', "")
    };
    let shown = hover(&mut client);
    for part in
        ["work-group of 64 (assumed)", "unknown on line 5", "followed on line 4", "no proof"]
    {
        assert!(shown.contains(part), "{shown}");
    }
    // An unchanged kernel is not run again, and its lines move.
    client.edit("k.cl", 0..0, "\n");
    assert!(hover(&mut client).contains("unknown on line 6"));
    client.replace("k.cl", "  int i", "  outside();\n  int i");
    assert!(hover(&mut client).contains("gave up on line 4, at the call of"));
}
