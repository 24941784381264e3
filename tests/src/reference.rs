//! The whole-program builds that define what an exact figure is.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use regex::Regex;
use serde_json::Value;
use wavelens_analysis::gpu::Gpus;
use wavelens_codegen::{Libraries, LinkingClang};

use crate::{Output, comgr, llvm_tool, repository, tool};

/// clang with ROCm's defaults. The caller adds what to produce, the options and the file.
pub fn clang(folder: &Path, gpu: &str) -> Command {
    static CLANG: LazyLock<PathBuf> = LazyLock::new(|| llvm_tool("clang"));
    let mut command = Command::new(&*CLANG);
    command.current_dir(folder).args(flags(gpu));
    command
}

pub fn flags(name: &str) -> Vec<String> {
    let gpus = Gpus::choose(&[name]).unwrap();
    let gpu = gpus.active();
    let text = format!(
        "-x cl -target {} -mcpu={name} -O3 -D__OPENCL_VERSION__={}",
        gpu.triple(),
        gpu.runtime_version()
    );
    let mut flags: Vec<String> = text.split(' ').map(String::from).collect();
    if gpu.has_images() {
        flags.push("-D__IMAGE_SUPPORT__=1".into());
    }
    if gpu.is_amdgcn() {
        flags.extend(["-Xclang", "-cl-ext=+cl_khr_depth_images"].map(String::from));
        flags.push(format!("-mcode-object-version={}", if gpu.is_generic() { 6 } else { 5 }));
        flags.push(format!("--rocm-device-lib-path={}", device_libraries().display()));
    } else {
        flags.push("-nogpulib".into());
    }
    flags
}

/// The folder of ROCm's.
pub fn device_libraries() -> PathBuf {
    match Libraries::find(Gpus::default().active(), None, LinkingClang::LLVM_22) {
        Ok(Libraries::Rocm(folder)) => folder,
        _ => panic!("ROCm's device libraries are not installed; `make tools` installs them"),
    }
}

/// `options` as the runtime hands them to clang, after the libraries that their standard needs.
fn as_passed_on(options: &[&str]) -> Vec<String> {
    let mut passed = Vec::new();
    let standard = options.iter().rev().find_map(|option| option.strip_prefix("-cl-std="));
    if standard.is_some_and(|name| !name.starts_with("CL1")) {
        passed.push("-DCL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE=1073741824".into());
        let renamed = renamed_libraries(&device_libraries());
        passed.push(format!("--rocm-device-lib-path={}", renamed.display()));
    }
    let level =
        |option: &&str| if *option == "-cl-opt-disable" { "-O0" } else { option }.to_owned();
    passed.extend(options.iter().map(level));
    passed
}

/// With the order of each value's uses, which the optimiser's choices follow.
pub fn disassemble(bitcode: &Path) -> String {
    let mut command = Command::new(llvm_tool("llvm-dis"));
    let output = Output::of(command.args(["-preserve-ll-uselistorder", "-o", "-"]).arg(bitcode));
    assert_eq!(output.status, 0, "{}", output.stderr);
    output.stdout
}

/// Drops address space 0 from the mangled names in IR, as clang 22 does.
pub fn rename_in_text(ir: &str) -> String {
    let mangled = Regex::new(r"[@$]_Z[0-9A-Za-z_]+").unwrap();
    mangled.replace_all(ir, |name: &regex::Captures| name[0].replace("U3AS0", "")).into_owned()
}

/// A copy of ROCm's libraries with clang 22's names, made by LLVM's own tools and not by our code.
pub fn renamed_libraries(original: &Path) -> PathBuf {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let (builtins, mut version) = (original.join("opencl.bc"), DefaultHasher::new());
    let file = builtins.metadata().unwrap();
    (original, file.len(), file.modified().unwrap()).hash(&mut version);
    let parent = repository().join("target/renamed-libraries");
    let renamed = parent.join(format!("{:x}", version.finish()));
    if !renamed.is_dir() {
        std::fs::create_dir_all(&parent).unwrap();
        let draft = tempfile::tempdir_in(&parent).unwrap();
        for entry in std::fs::read_dir(original).unwrap().flatten() {
            let bytes = std::fs::read(entry.path()).unwrap();
            std::fs::write(draft.path().join(entry.file_name()), bytes).unwrap();
        }
        let text = draft.path().join("opencl.ll");
        std::fs::write(&text, rename_in_text(&disassemble(&builtins))).unwrap();
        let output = Output::of(Command::new(llvm_tool("llvm-as")).arg(&text));
        assert_eq!(output.status, 0, "{}", output.stderr);
        std::fs::remove_file(text).unwrap();
        // Another process may have made the same copy meanwhile.
        assert!(std::fs::rename(draft.path(), &renamed).is_ok() || renamed.is_dir());
    }
    renamed
}

pub const BUILD: [&str; 3] = ["-w", "-mllvm", "-amdgpu-internalize-symbols"];

#[derive(Debug, PartialEq)]
pub struct Kernel {
    /// In the order of `FIGURES`.
    pub figures: Vec<u64>,
    pub instructions: Vec<String>,
    /// The instructions of each function that it calls, or `None` for one that nothing defines.
    pub callees: BTreeMap<String, Option<Vec<String>>>,
    pub occupancy: Option<u64>,
}

/// A program's kernels, by name.
pub type Kernels = BTreeMap<String, Kernel>;

impl Kernel {
    /// How our `listing`, of the kernel and then of the functions that it calls, differs from this.
    pub fn difference(&self, listing: &str) -> Option<String> {
        let ours = instructions(listing);
        let same = ours.iter().zip(&self.instructions).take_while(|(a, b)| a == b).count();
        if let Some(expected) = self.instructions.get(same) {
            return Some(format!("instruction {same} is {:?}, not {expected:?}", ours.get(same)));
        }
        let is_listed =
            |code: &Vec<String>| ours[same..].windows(code.len()).any(|run| run == code);
        let mut callees = self.callees.iter();
        let (name, _) = callees.find(|(_, code)| !code.iter().all(is_listed))?;
        Some(format!("it lacks the code of {name}"))
    }
}

/// Each figure's name in our rows, and in the code object's metadata.
const FIGURES: [(&str, &str); 7] = [
    ("vgprs", "vgpr_count"),
    ("sgprs", "sgpr_count"),
    ("scratch_bytes", "private_segment_fixed_size"),
    ("lds_bytes", "group_segment_fixed_size"),
    ("vgpr_spills", "vgpr_spill_count"),
    ("sgpr_spills", "sgpr_spill_count"),
    ("wave_size", "wavefront_size"),
];

pub fn figures(row: &Value) -> Vec<u64> {
    FIGURES.iter().map(|(name, _)| row[name].as_u64().unwrap()).collect()
}

/// A function's instructions, with labels that do not depend on its place in the file.
pub fn instructions(listing: &str) -> Vec<String> {
    static LABEL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\.L(BB\d+_|post_getpc\d+|tmp\d+)").unwrap());
    let lines = listing
        .lines()
        .take_while(|line| !line.starts_with(".Lfunc_end") && !line.contains(".amdhsa_kernel"));
    let code = lines.map(|line| line.split(';').next().unwrap_or_default().trim());
    let code =
        code.filter(|line| !line.is_empty() && !line.starts_with('.') && !line.ends_with(':'));
    code.map(|line| LABEL.replace_all(&line.replace('\t', " "), "L").into_owned()).collect()
}

/// The instructions of a function that `assembly` defines.
fn function(assembly: &str, name: &str) -> Option<Vec<String>> {
    let is_function = assembly.contains(&format!("\t.type\t{name},@function"));
    let (_, listing) = assembly.split_once(&format!("; @{name}\n")).filter(|_| is_function)?;
    Some(instructions(listing)).filter(|code| !code.is_empty())
}

/// From its entry in the metadata that follows `assembly`.
fn kernel(assembly: &str, entry: &str) -> Option<(String, Kernel)> {
    static SYMBOL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([\w.$]+)@(gotpc)?rel32@lo").unwrap());
    let field = |name: &str| entry.split_once(&format!(" .{name}:"))?.1.split_whitespace().next();
    let name = field("symbol")?.trim_matches('\'').strip_suffix(".kd")?;
    let occupancy = assembly
        .split_once(&format!("; @{name}\n"))?
        .1
        .split_once("; Occupancy: ")
        .and_then(|(_, rest)| rest.lines().next()?.parse().ok());
    let figures = FIGURES.iter().map(|(_, key)| field(key)?.parse().ok()).collect::<Option<_>>()?;
    let instructions = function(assembly, name)?;
    let callees = instructions
        .iter()
        .filter_map(|line| Some(SYMBOL.captures(line)?[1].to_owned()))
        .filter(|symbol| !assembly.contains(&format!("\t.type\t{symbol},@object")))
        .map(|symbol| (symbol.clone(), function(assembly, &symbol)))
        .collect();
    Some((name.to_owned(), Kernel { figures, instructions, callees, occupancy }))
}

/// A compiler, run without any of Wavelens.
#[derive(Clone, Copy, Debug)]
pub enum Plain {
    Llvm22,
    Clang19,
    /// Driven by tests/comgr_build.c.
    Comgr,
}

impl Plain {
    /// As `--compiler` takes it.
    pub fn choice(self) -> String {
        match self {
            Self::Llvm22 => "llvm".into(),
            Self::Clang19 => "clang-19".into(),
            Self::Comgr => comgr().to_string_lossy().into(),
        }
    }

    /// The error is what the compiler says of a program that it refuses.
    pub fn build(
        self,
        folder: &Path,
        file: &str,
        gpu: &str,
        options: &[&str],
    ) -> Result<Kernels, String> {
        let mut command = match self {
            Self::Llvm22 => clang(folder, gpu),
            Self::Clang19 => Command::new(tool("clang-19")),
            Self::Comgr => Command::new(&*COMGR_BUILD),
        };
        let to_assembly = BUILD.into_iter().chain(["-fno-crash-diagnostics", "-S", "-o", "-"]);
        match self {
            Self::Llvm22 => command.args(to_assembly).args(as_passed_on(options)).arg(file),
            Self::Clang19 => command.args(flags(gpu)).args(to_assembly).args(options).arg(file),
            Self::Comgr => command.args([gpu, file]).args(options),
        };
        read_kernels(Output::of(command.current_dir(folder)))
    }
}

static COMGR_BUILD: LazyLock<PathBuf> = LazyLock::new(|| {
    let libraries = comgr().with_file_name("");
    let (program, draft) = (
        repository().join("target/comgr-build"),
        tempfile::tempdir_in(repository().join("target")).unwrap(),
    );
    let mut cc = Command::new(tool("cc"));
    cc.args(["-Wall", "-Werror", "-o"]).arg(draft.path().join("program"));
    cc.arg(repository().join("tests/comgr_build.c"))
        .arg(comgr())
        .arg("-I")
        .arg(libraries.join("../include"));
    cc.arg(format!(
        "-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,{}",
        libraries.display()
    ));
    let output = Output::of(&mut cc);
    assert_eq!(output.status, 0, "{}", output.stderr);
    // Another process may be running an earlier copy.
    std::fs::rename(draft.path().join("program"), &program).unwrap();
    program
});

/// By LLVM 22.
pub fn build(folder: &Path, file: &str, gpu: &str, options: &[&str]) -> Result<Kernels, String> {
    Plain::Llvm22.build(folder, file, gpu, options)
}

fn read_kernels(output: Output) -> Result<Kernels, String> {
    if output.status != 0 {
        return Err(output.stderr);
    }
    let (assembly, metadata) = output.stdout.split_once("amdhsa.kernels:").unwrap();
    let entries = metadata.split_once("\namdhsa.").unwrap().0.split("\n  - ").skip(1);
    let read = |entry| kernel(assembly, entry).unwrap_or_else(|| panic!("cannot read {entry}"));
    Ok(entries.map(read).collect())
}

/// Whether clang's front end takes the program.
pub fn accepts(folder: &Path, file: &str, gpu: &str, options: &[&str]) -> bool {
    Output::of(clang(folder, gpu).arg("-fsyntax-only").args(options).arg(file)).status == 0
}

/// The names of a program's kernels, for a fraction of the cost of `build`.
pub fn kernel_names(folder: &Path, file: &str, gpu: &str, options: &[&str]) -> Option<Vec<String>> {
    let flags = "-w -nogpulib -S -emit-llvm -Xclang -disable-llvm-passes -o -".split(' ');
    let output = Output::of(clang(folder, gpu).args(flags).args(options).arg(file));
    let kernel = Regex::new(r"(?m)^define .*amdgpu_kernel void @(\w+)").unwrap();
    let names = kernel.captures_iter(&output.stdout).map(|hit| hit[1].to_owned());
    (output.status == 0).then(|| names.collect())
}
