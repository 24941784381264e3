//! What the manual shows is true.

use itertools::Itertools;
use serde_json::json;
use wavelens_tests::client::{Client, edited};
use wavelens_tests::{Folder, repository};

/// The contents of the fenced blocks in `language` that follow `heading`.
fn blocks(page: &str, heading: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository().join("docs").join(page)).unwrap();
    let fence = format!("```{language}\n");
    text.split_once(heading)
        .unwrap()
        .1
        .split(&fence)
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0.into())
        .collect()
}

#[test]
fn the_manuals_settings_join_raw_strings_into_one_program() {
    let folder = Folder::with(&[
        ("wavelens.toml", &blocks("configuration.md", "## An example", "toml")[0]),
        (
            "kernels/common.opencl",
            "R\"(\n#if PRECISION == 64\ntypedef double real;\n#else\ntypedef float real;\n#endif\n)\"\n",
        ),
        (
            "kernels/xgemm_part1.opencl",
            "// Host text.\nR\"(\nreal product(real a, real b) { return a * b; }\n)\"\nR\"x(\n#define TILE MWG\n)x\"\n",
        ),
        (
            "kernels/xgemm_part2.opencl",
            "R\"(\nkernel void Xgemm(global real *c) { c[TILE] = product(c[0], c[1]); }\n)\"\n",
        ),
    ]);
    assert_eq!(folder.check("kernels"), [""; 0]);
    assert_eq!(folder.run("stats --format json kernels/xgemm_part2.opencl").rows()[0]["line"], 2);
    assert!(
        folder.run("isa --variant double kernels/xgemm_part2.opencl").stdout.contains("v_mul_f64")
    );
}

#[test]
fn the_tutorials_lenses_are_those_of_its_steps() {
    let start = include_str!("../../../examples/variance.cl");
    let steps =
        [start.into(), start.replace("320", "160"), blocks("tutorial.md", "", "c").remove(0)];
    for (text, shown) in steps.iter().zip_eq(blocks("tutorial.md", "", "text")) {
        let printed = Folder::with(&[("k.cl", text)]).run("isa k.cl").stdout;
        assert_eq!(printed.lines().next(), Some(format!("; variance: {}", shown.trim()).as_str()));
    }
}

#[test]
fn the_dry_runs_page_shows_its_real_warning_and_valid_settings() {
    let block = |language| blocks("dry-run.md", "", language).remove(0);
    let folder = Folder::with(&[("k.cl", &block("c"))]);
    assert_eq!(folder.run("check --format json k.cl").rows()[0]["message"], block("text").trim());
    folder.write("wavelens.toml", block("toml"));
    folder.write("k.cl", "kernel void blur(local int *t, int width, float sigma, int2 origin) {}");
    assert_eq!(folder.check("k.cl"), [""; 0]);
}

#[test]
fn the_tutorials_transpose_goes_from_a_race_to_no_conflict() {
    let folder = Folder::with(&[("k.cl", include_str!("../../../examples/transpose.cl"))]);
    let mut client = Client::start(folder.path(), json!({}));
    client.open("k.cl");
    let mut said = Vec::new();
    while let Some(found) = client.diagnostics("k.cl").first() {
        let context = json!({ "diagnostics": [], "only": ["quickfix"] });
        let params = json!({ "range": found["range"], "context": context });
        let fix = &client.request_about("textDocument/codeAction", "k.cl", params)[0];
        said.push(found["message"].clone());
        said.extend((found["code"] == "bank-conflict").then(|| fix["title"].clone()));
        let text = edited(client.text("k.cl"), &fix["edit"]["changes"][client.uri("k.cl")]);
        client.set_text("k.cl", &text);
    }
    said.push(
        client.request("textDocument/codeLens", client.document("k.cl"))[0]["command"]["title"]
            .clone(),
    );
    assert_eq!(
        said,
        blocks("tutorial.md", "", "message").iter().map(|block| block.trim()).collect_vec()
    );
}
