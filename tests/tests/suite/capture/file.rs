//! wavelens-builds.json: how it grows, and what it does to the settings.

use wavelens_tests::{Folder, Output};

use super::{FILE, SCALE, builds, capture, capturing, rows, script};

const TWO_BUILDS: &str = "[scale(build(read('k.cl'), f'-DSAME -DN={n}')) for n in (1, 2)]";

#[test]
fn a_second_capture_adds_to_it_and_the_same_one_changes_nothing() {
    let folder = Folder::with(&[("k.cl", SCALE)]);
    capture(&folder, &["gfx906"], TWO_BUILDS);
    capture(&folder, &["gfx1100"], TWO_BUILDS);
    let written = folder.read(FILE);
    folder.write("k.cl", format!("// Edited.\n{}", SCALE.replace("room[0]", "room[1]")));
    capture(&folder, &["gfx906"], TWO_BUILDS);
    assert_eq!((builds(&folder).len(), folder.read(FILE)), (4, written.clone()));
    // The buffer's first number.
    assert!(!written.contains("987654"));

    capture(&folder, &["gfx906"], "scale(build(read('k.cl'), '-DSAME -DN=2'), 128)");
    let sizes = rows(&folder, "--gpu gfx906 .", &["work_group_size"]);
    assert_eq!(sizes, ["./k.cl scale gfx906 N=1 gfx906 64", "./k.cl scale gfx906 N=2 gfx906 128"]);
}

#[test]
fn each_build_is_a_variant_on_its_own_gpu() {
    let folder = Folder::with(&[("k.cl", &format!("{SCALE}#if N == 2\n#error two\n#endif\n"))]);
    capture(&folder, &["gfx906", "gfx1100"], TWO_BUILDS);
    let found = folder.run("check --format json .").rows();
    assert_eq!(
        (found.len(), found[0]["variants"].to_string()),
        (1, r#"["N=2 gfx906","N=2 gfx1100"]"#.into())
    );
    let one = wavelens_tests::wavelens(
        folder.path(),
        ["stats", "--format=json", "--variant=N=1 gfx1100", "."],
    )
    .rows();
    assert_eq!((one.len(), &one[0]["gpu"]), (1, &"gfx1100".into()));
    let unknown = folder.run("check --variant other .");
    assert!(unknown.status == 2 && unknown.stderr.contains("N=1 gfx906"), "{}", unknown.stderr);

    folder.write("k.cl", SCALE);
    let borrowed = rows(&folder, "--gpu gfx803 .", &["assumed"]);
    assert_eq!(borrowed[1], "./k.cl scale gfx803 N=2 gfx906 options captured for gfx906");
}

#[test]
fn the_settings_outrank_it_but_for_their_guesses() {
    let folder = Folder::with(&[("k.cl", &crate::lds_kernel("N"))]);
    capture(&folder, &["gfx906"], "build(read('k.cl'), '-DN=64')");
    for (settings, bytes) in
        [("defines = ['N=32']", 32), ("defines = ['N=32']\nguessed = ['N']", 64)]
    {
        folder.write("wavelens.toml", settings);
        assert_eq!(
            rows(&folder, "k.cl", &["lds_bytes", "guessed"]),
            [format!("k.cl k gfx906 {bytes}")]
        );
    }
}

#[test]
fn it_is_as_untrusted_as_any_project_file() {
    let build = r#"{"sources": ["k.cl"], "options": ["-fplugin=evil.so", "-DN=1"]}"#;
    let folder = Folder::with(&[
        ("k.cl", SCALE),
        (FILE, &format!("\u{feff}{{\"wavelens_builds\": 1,\r\n\"builds\": [{build}]}}")),
    ]);
    assert_eq!(folder.check("."), ["./k.cl:1 build-option gfx1100"]);
    for (text, cause) in [
        ("<<<<<<< HEAD", "line 1"),
        (r#"{"wavelens_builds": 2, "builds": 0}"#, "format 2"),
        (r#"{"wavelens_builds": 1, "builds": [{}]}"#, "no sources"),
    ] {
        folder.write(FILE, text);
        let capture = Output::of(&mut capturing(&folder, &["gfx906"], &script("print('ran')")));
        for output in [folder.run("check k.cl"), folder.run("stats ."), capture] {
            assert!(
                output.status == 2 && output.stdout.is_empty() && output.stderr.contains(cause),
                "{}",
                output.stderr
            );
        }
        assert_eq!(folder.read(FILE), text);
    }
}

#[test]
fn pyopencls_own_builds_are_the_same_at_each_run_and_a_moved_file_is_passed_over() {
    let folder = Folder::with(&[("k.cl", SCALE)]);
    for _ in 0..2 {
        capture(&folder, &["gfx906"], "cl.Program(context, read('k.cl')).build('-DN=1')");
    }
    assert_eq!(
        builds(&folder).iter().map(|build| build["sources"].to_string()).collect::<Vec<_>>(),
        [r#"["k.cl"]"#]
    );
    folder.remove("k.cl");
    folder.write("moved.cl", SCALE);
    capture(&folder, &["gfx906"], "build(read('moved.cl'), '-DN=1')");
    let output = folder.run("check .");
    assert!(output.status == 0 && output.stderr.contains("k.cl is gone"), "{}", output.stderr);
}

#[test]
fn what_a_host_tries_and_gives_up_is_no_fault() {
    let folder = Folder::with(&[("k.cl", SCALE)]);
    let body = "
try: build(read('k.cl'))
except cl.Error: build(read('k.cl'), '-DN=1')";
    assert!(capture(&folder, &[], body).stderr.contains("left out 1 build"));
    assert_eq!(folder.check("."), [""; 0]);

    let too_large = "
text = read('k.cl')
try: scale(build(text, '-DN=1'), 512)
except cl.Error: ";
    folder.remove(FILE);
    capture(&folder, &["gfx906"], &format!("{too_large}pass"));
    assert_eq!(folder.check("."), ["./k.cl:1 work-group-size gfx906"]);
    capture(&folder, &["gfx906"], &format!("{too_large}scale(build(text, '-DN=1'), 128, 512)"));
    assert_eq!(folder.check("."), [""; 0]);
}
