//! Who can choose a compiler, and what each choice means.

use std::process::Command;

use serde_json::json;
use wavelens_tests::client::Client;
use wavelens_tests::{Folder, Output, binary, comgr, tool};

use super::wavelens;
use crate::{PLAIN, messages, write_script};

const COMGR: &str = "comgr 2.8 (LLVM 19.1.7)";

#[track_caller]
fn compiler_of(command: &mut Command) -> String {
    let output = Output::of(command.args(["--format=json", "k.cl"]));
    assert_eq!(output.status, 0, "{}", output.stderr);
    output.rows()[0]["compiler"].as_str().unwrap().into()
}

#[test]
fn auto_takes_the_drivers_comgr_which_needs_no_other_llvm() {
    let (folder, programs) =
        (Folder::with(&[("k.cl", &crate::kernel("*p = M_PI_F * *p;"))]), Folder::with(&[]));
    let (libraries, alone) = (comgr().with_file_name(""), programs.path().join("wavelens"));
    assert!(Command::new("cp").arg(binary()).arg(&alone).status().unwrap().success());
    programs.write("vendors/amd.icd", libraries.join("libamdocl64.so\n").to_str().unwrap());
    for (variable, value) in [
        ("ROCM_PATH", libraries.join("..")),
        ("LD_LIBRARY_PATH", libraries.clone()),
        ("OCL_ICD_VENDORS", programs.path().join("vendors")),
    ] {
        let mut command = Command::new(&alone);
        command.current_dir(folder.path()).env_clear().env(variable, value).arg("stats");
        command.env("WAVELENS_CLANG", "absent").env("WAVELENS_DEVICE_LIBS", "absent");
        assert_eq!(compiler_of(&mut command), COMGR, "{variable}");
    }
}

#[test]
fn a_flag_outranks_the_variable_which_outranks_the_driver() {
    let (folder, rocm) = (Folder::with(&[("k.cl", PLAIN)]), comgr().with_file_name(".."));
    let stats = || {
        let mut command = wavelens(&folder);
        command.env("ROCM_PATH", &rocm).env("WAVELENS_COMPILER", "clang-19").arg("stats");
        command
    };
    assert_eq!(compiler_of(&mut stats()), "clang 19.1.7");
    assert!(compiler_of(stats().arg("--compiler=llvm")).starts_with("LLVM 22."));
    assert_eq!(compiler_of(stats().arg("--compiler=auto")), COMGR);
    assert_eq!(compiler_of(stats().arg("--compiler").arg(&rocm)), COMGR);
    assert!(compiler_of(stats().arg("--compiler").arg(tool("clang-15"))).starts_with("clang 15."));

    let doctor = Output::of(wavelens(&folder).env("ROCM_PATH", &rocm).arg("doctor"));
    let (parts, list) = doctor.stdout.split_once("\n\n").unwrap();
    assert!(doctor.status == 0 && parts.contains(COMGR) && parts.contains("VGPRs"), "{parts}");
    assert!(
        [COMGR, "LLVM 22.", "clang 19.", "clang 15."].iter().all(|name| list.contains(name)),
        "{list}"
    );
}

#[test]
fn a_rocm_folder_gives_its_release_its_clang_and_the_libraries_beside_it() {
    let folder = Folder::with(&[("k.cl", PLAIN), ("rocm/.info/version", "6.4.1-83\n")]);
    write_script(&folder, "rocm/llvm/bin/clang", "exec clang-19 \"$@\"");
    folder.write("rocm/amdgcn/other", "");
    let libraries = folder.path().join("rocm/amdgcn/bitcode");
    std::os::unix::fs::symlink(wavelens_tests::reference::device_libraries(), libraries).unwrap();
    let row =
        Output::of(wavelens(&folder).args(["stats", "--format=json", "--compiler=./rocm", "k.cl"]))
            .rows()
            .remove(0);
    assert_eq!(row["compiler"], "ROCm 6.4.1 clang 19.1.7");
    assert!(row["device_libraries"].as_str().unwrap().ends_with("rocm/amdgcn/bitcode"), "{row}");
}

#[test]
fn libraries_that_are_too_new_are_refused_by_name() {
    let folder = Folder::with(&[("k.cl", PLAIN)]);
    let mut command = wavelens(&folder);
    command.env("WAVELENS_DEVICE_LIBS", wavelens_tests::reference::device_libraries());
    let output = Output::of(command.args(["stats", "--compiler=clang-15", "k.cl"]));
    assert!(
        output.status == 2 && output.stderr.contains("too new for clang 15"),
        "{}",
        output.stderr
    );
}

#[test]
fn no_project_file_chooses_a_compiler() {
    let folder = Folder::with(&[("k.cl", PLAIN)]);
    write_script(&folder, "own-clang", "touch \"$(dirname \"$0\")/ran\"");
    for choice in ["own-clang", "./own-clang"] {
        let mut command = wavelens(&folder);
        command.env("WAVELENS_COMPILER", choice).env("PATH", ".:/usr/bin:/bin");
        assert!(
            Output::of(command.args(["stats", "k.cl"])).stderr.contains("there is no compiler")
        );
        let mut client = Client::start(folder.path(), json!({ "compiler": choice }));
        client.open("k.cl");
        assert_eq!(client.settle("k.cl")["state"], "unavailable");
        assert!(matches!(messages(&client)[..], [only] if only.contains("there is no compiler")));
    }
    folder.write(
        "wavelens.toml",
        format!("compiler = '{}'", folder.path().join("own-clang").display()),
    );
    let output = folder.run("stats k.cl");
    assert!(
        output.status == 2 && output.stderr.contains("no project file can choose"),
        "{}",
        output.stderr
    );
    assert!(!folder.path().join("ran").exists());
}
