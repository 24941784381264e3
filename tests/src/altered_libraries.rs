//! Copies of ROCm's device libraries, and other releases of them that show in the figures.

use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;

use crate::{Folder, Output, llvm_tool, reference};

pub fn copy_into(project: &Folder, subfolder: &str) {
    for (name, bytes) in crate::files_under(&reference::device_libraries()) {
        project.write(&format!("{subfolder}/{name}"), bytes);
    }
}

/// An ocml.bc whose `cbrt` takes at least `bytes` of scratch.
pub fn ocml_with_scratch(bytes: u32) -> Vec<u8> {
    static ORIGINAL: LazyLock<String> = LazyLock::new(|| {
        let ocml = reference::device_libraries().join("ocml.bc");
        Output::of(Command::new(llvm_tool("llvm-dis")).args(["-o", "-"]).arg(ocml)).stdout
    });
    let head = Regex::new(r"define .*@__ocml_cbrt_f32\(.*\{\n").unwrap();
    let start = head.find(&ORIGINAL).expect("ocml.bc defines cbrt").end();
    let mut text = ORIGINAL.clone();
    let scratch = format!(
        "%room = alloca [{bytes} x i8], addrspace(5)
        %index = bitcast float %0 to i32
        %byte = getelementptr i8, ptr addrspace(5) %room, i32 %index
        store volatile i8 0, ptr addrspace(5) %byte\n"
    );
    text.insert_str(start, &scratch);
    let folder = Folder::with(&[("ocml.ll", &text)]);
    let output = Output::of(Command::new(llvm_tool("llvm-as")).arg(folder.path().join("ocml.ll")));
    assert_eq!(output.status, 0, "{}", output.stderr);
    std::fs::read(folder.path().join("ocml.bc")).unwrap()
}
