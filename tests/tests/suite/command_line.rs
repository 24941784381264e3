//! The command line's formats and exit statuses.

use wavelens_tests::Folder;

const DOUBLE: &str = "kernel void k(global float *p) {\n  double d = p[0];\n  p[1] = d;\n}\n";

#[test]
fn check_names_the_gpus_and_sets_the_status() {
    let folder = Folder::with(&[("k.txt", DOUBLE)]);
    assert_eq!(
        folder.check("--gpu Cayman --gpu gfx1100 k.txt"),
        ["k.txt:2 missing-extension cayman"]
    );
    let text = folder.run("check --gpu cayman k.txt");
    assert!(
        text.status == 1
            && text.stdout.contains("double d = p[0];")
            && text.stdout.contains("cl_khr_fp64")
    );
    assert_eq!((folder.run("check k.txt").status, folder.run("check absent.cl").status), (0, 2));
    let unknown = folder.run("check --gpu gfx1199 k.txt");
    assert!(unknown.status == 2 && unknown.stderr.contains("gfx11"), "{}", unknown.stderr);
}

#[test]
fn levels_and_comments_control_rules() {
    let folder = Folder::with(&[
        ("k.cl", DOUBLE),
        ("quiet.cl", &DOUBLE.replace("p[0];", "p[0]; // wavelens: ignore missing-extension")),
    ]);
    assert_eq!(
        folder.check("--depth analysis --gpu cayman ."),
        ["./k.cl:2 missing-extension cayman"]
    );
    folder.write("wavelens.toml", "rules = { missing-extension = 'hint' }");
    assert_eq!(
        folder.run("check --depth analysis --format json --gpu cayman k.cl").rows()[0]["severity"],
        "hint"
    );
}

#[test]
fn sarif_locates_each_result_and_describes_its_rule() {
    let folder = Folder::with(&[("a b.cl", DOUBLE)]);
    let log: serde_json::Value =
        serde_json::from_str(&folder.run("check --format sarif --gpu cayman .").stdout).unwrap();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    let place = &result["locations"][0]["physicalLocation"];
    assert!(
        place["artifactLocation"]["uri"].as_str().unwrap().ends_with("a%20b.cl")
            && place["region"]["startLine"] == 2,
        "{place}"
    );
    assert!(
        run["tool"]["driver"]["rules"]
            .as_array()
            .unwrap()
            .iter()
            .any(|rule| rule["id"] == result["ruleId"])
    );
}

#[test]
fn stats_sweeps_a_define_and_compares_with_a_baseline() {
    let folder = Folder::with(&[("k.cl", include_str!("../../../examples/variance.cl"))]);
    let rows = folder
        .run("stats --format json --gpu gfx906 --gpu gfx1100 --sweep FRAMES=20,80 k.cl")
        .rows();
    assert!(
        rows.len() == 4
            && rows.iter().any(|row| row["variant"] == "FRAMES=80" && row["vgprs"] == 90)
    );
    assert_eq!(folder.run("stats --save-baseline before.json k.cl -- -DFRAMES=160").status, 0);
    assert!(
        folder.run("stats --baseline before.json k.cl -- -DFRAMES=80").stdout.contains("90 (-75)")
    );
    assert_eq!(folder.run("stats --baseline k.cl k.cl").status, 2);
}

#[test]
fn gpus_filters_by_feature_and_doctor_compiles_a_kernel() {
    let folder = Folder::with(&[]);
    let having = folder.run("gpus --feature cl_khr_fp64").stdout;
    assert!(
        having.contains("gfx600")
            && !having.contains("cayman")
            && folder.run("gpus").stdout.contains("cayman")
    );
    let doctor = folder.run("doctor");
    assert!(doctor.status == 0 && doctor.stdout.contains("VGPRs"), "{}", doctor.stdout);
    assert!(folder.run("completions bash").stdout.contains("--sweep"));
}
