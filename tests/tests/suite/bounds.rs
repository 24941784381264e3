//! A cloned repository cannot take all the time or memory, or drive the terminal.

use std::os::unix::fs::symlink;
use std::process::Command;

use wavelens_tests::{Folder, Output, binary};

use crate::{PLAIN, kernel};

fn shell(folder: &Folder, script: &str) {
    let output = Output::of(Command::new("sh").current_dir(folder.path()).args(["-c", script]));
    assert_eq!(output.status, 0, "{}", output.stderr);
}

#[test]
fn an_ignore_file_counts_only_if_it_is_a_small_regular_one() {
    let folder = Folder::with(&[("k.cl", PLAIN), ("made/bad.cl", "}"), (".git/HEAD", "")]);
    for name in [".gitignore", ".ignore"] {
        folder.write(name, "made/\n");
        assert_eq!(folder.check("--depth analysis ."), [""; 0]);
        let path = folder.path().join(name);
        for spoil in [
            &(|| symlink("/dev/zero", &path).unwrap()) as &dyn Fn(),
            &|| shell(&folder, &format!("mkfifo {name}")),
            &|| folder.write(name, "made/\n".repeat(100_000)),
        ] {
            std::fs::remove_file(&path).unwrap();
            spoil();
            let output = folder.run("check --depth analysis .");
            assert!(
                output.status == 1 && output.stderr.contains("is not used"),
                "{}",
                output.stderr
            );
        }
    }
}

#[test]
fn only_the_environment_lifts_the_ceiling_of_a_compile() {
    let folder = Folder::with(&[("k.cl", PLAIN)]);
    for (key, ceiling) in [("compile_seconds", "600"), ("compile_megabytes", "8192")] {
        folder.write("wavelens.toml", format!("{key} = 100000"));
        let output = folder.run("check k.cl");
        assert!(output.status == 0 && output.stdout.contains(&format!("so {ceiling} is used")));
        let mut lifted = Command::new(binary());
        lifted
            .current_dir(folder.path())
            .env(format!("WAVELENS_MAX_{}", key.to_uppercase()), "100000");
        assert!(Output::of(lifted.args(["check", "k.cl"])).stdout.starts_with("no faults"));
    }
}

#[test]
fn patterns_are_bounded() {
    let folder = Folder::with(&[("k.cl", PLAIN)]);
    for (patterns, limit) in [
        (format!("'{}'", "a".repeat(513)), "512 bytes"),
        (format!("'{}a{}'", "{".repeat(200), "}".repeat(200)), "32 of"),
        ("'*a',".repeat(5001), "5000"),
        ("'*a',".repeat(300_000), "1 MiB"),
    ] {
        folder.write("wavelens.toml", format!("exclude = [{patterns}]"));
        let output = folder.run("check k.cl");
        assert!(output.status == 2 && output.stdout.contains(limit), "{limit}: {}", output.stdout);
    }
}

#[test]
fn a_compilers_messages_are_bounded() {
    let folder = Folder::with(&[("k.cl", &kernel(&"*p == 1;\n".repeat(3000)))]);
    let rows = folder.run("check --depth frontend --format json k.cl").rows();
    assert_eq!(rows.len(), 1001);
    assert!(rows[0]["message"].as_str().unwrap().contains("2000 more warnings"));

    let long = format!("#define SAY _Pragma(\"message(\\\"{}\\\")\")\n", "a".repeat(100_000));
    folder.write("k.cl", format!("{long}SAY\n{PLAIN}"));
    assert!(folder.run("check --depth frontend --format json k.cl").stdout.len() < 5000);
    folder.write("k.cl", format!("{long}{}{PLAIN}", "SAY\n".repeat(400)));
    let output = folder.run("check --depth frontend k.cl");
    assert!(
        output.status == 2 && output.stderr.contains("32 MiB of messages"),
        "{}",
        output.stderr
    );
}

#[test]
fn git_is_bounded() {
    let folder = Folder::with(&[]);
    folder.write("k.cl", vec![b' '; 33 << 20]);
    folder.git("init");
    folder.commit();
    folder.write("k.cl", PLAIN);
    assert!(folder.run("isa --diff-head k.cl").stderr.contains("32 MiB of output"));
    shell(&folder, "mkfifo .git/pipe && git config include.path pipe");
    assert!(folder.run("isa --diff-head k.cl").stderr.contains("10 s"));
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    // A title for the window, and the one-character form of an escape sequence.
    let odd = "\x1b]0;x\x07\u{9b}31m\r";
    let named = format!("a{odd}.cl");
    let quoted = odd.trim_end();
    let symbol = format!("int f(void) __asm__(\"{quoted}\");\n{}", kernel("*p = f();"));
    let renamed = format!("kernel void k(void) __asm__(\"{quoted}\");\nkernel void k(void) {{}}\n");
    let folder = Folder::with(&[
        (&named, &format!("{PLAIN}// {quoted}\nvoid f(void) {{ 1; }} // {quoted}")),
        ("include.cl", &format!("#include \"{quoted}.h\"\n")),
        ("symbol.cl", &symbol),
        ("renamed.cl", &renamed),
        ("wavelens.toml", "variant = \"\\u001b]0;x\"\n[variants.\"\\u001b]0;x\"]\n"),
    ]);
    let colours = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    for arguments in [
        &["check", "."][..],
        &["check", "--format", "json", "."],
        &["check", "--variant", "absent", "."],
        &["stats", "--details", "--pressure", "."],
        &["stats", "--format", "html", "."],
        &["isa", &named],
        &["isa", "renamed.cl"],
    ] {
        let mut command = Command::new(binary());
        let output = Output::of(
            command.current_dir(folder.path()).env("CLICOLOR_FORCE", "1").args(arguments),
        );
        let all = output.stdout + &output.stderr;
        let plain = colours.replace_all(&all, "");
        assert!(plain.contains("\\u001b"), "{arguments:?}: {plain}");
        assert!(!plain.contains(|c: char| c.is_control() && c != '\n'), "{arguments:?}: {plain:?}");
    }
}
