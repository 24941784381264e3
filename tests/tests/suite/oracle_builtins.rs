//! Every overload in our table links, under every standard, and gives the reference build's figures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use serde_json::json;
use wavelens_analysis::gpu::Gpus;
use wavelens_analysis::options::BuildOptions;
use wavelens_codegen::protocol::source_name;
use wavelens_codegen::{Libraries, with_clang_22_names};
use wavelens_tests::builtin_calls::{self, Call};
use wavelens_tests::client::Client;
use wavelens_tests::views::{self, State};
use wavelens_tests::{Folder, Output, llvm_tool, reference, stride};

use crate::oracle_figures::compare;

const STANDARDS: [&str; 7] = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++", "CLC++2021"];
const IRREGULAR: &str = include_str!("../../data/irregular_builtins.cl");

/// On `float` and `double`, which clang declares without their extension, cl_ext_float_atomics.
const FLOAT_EXTREMA: &str =
    "atomic_fetch_max:2 atomic_fetch_max_explicit:4 atomic_fetch_min:2 atomic_fetch_min_explicit:4";
const SUB_GROUP_QUERIES: &str = "__get_kernel_max_sub_group_size_for_ndrange_impl:1 \
    __get_kernel_sub_group_count_for_ndrange_impl:1";
/// The libraries have the C11 atomics only for generic pointers, which gfx6 does not have.
const ATOMICS_WITHOUT_GENERIC_POINTERS: &str = "atomic_compare_exchange_strong:36 \
    atomic_compare_exchange_strong_explicit:72 atomic_compare_exchange_weak:36 \
    atomic_compare_exchange_weak_explicit:72 atomic_exchange:12 atomic_exchange_explicit:24 \
    atomic_fetch_add:10 atomic_fetch_add_explicit:20 atomic_fetch_and:8 atomic_fetch_and_explicit:16 \
    atomic_fetch_max:12 atomic_fetch_max_explicit:24 atomic_fetch_min:12 atomic_fetch_min_explicit:24 \
    atomic_fetch_or:8 atomic_fetch_or_explicit:16 atomic_fetch_sub:10 atomic_fetch_sub_explicit:20 \
    atomic_fetch_xor:8 atomic_fetch_xor_explicit:16 atomic_flag_clear:2 atomic_flag_clear_explicit:4 \
    atomic_flag_test_and_set:2 atomic_flag_test_and_set_explicit:4 atomic_init:12 atomic_load:12 \
    atomic_load_explicit:24 atomic_store:12 atomic_store_explicit:24";

fn is_float_extremum(call: &Call) -> bool {
    let is_float = call.signature.result.scalar().is_some_and(|scalar| scalar.is_float());
    is_float && call.name.text().starts_with("atomic_fetch_m")
}

/// The files of ROCm's libraries.
fn rocm_libraries() -> Vec<PathBuf> {
    Libraries::Rocm(reference::device_libraries()).files()
}

/// The regular calls, and the irregular ones.
fn calls(gpu: &str, option: &str) -> (Vec<Call>, Vec<Call>) {
    let mut options = BuildOptions::default();
    options.extend(&[option], Path::new(""));
    let all = builtin_calls::all(Gpus::choose(&[gpu]).unwrap().active(), options.standard);
    all.into_iter().partition(Call::is_regular)
}

fn succeed(command: &mut Command) -> String {
    let output = Output::of(command);
    assert_eq!(output.status, 0, "{}", output.stderr.lines().take(30).join("\n"));
    output.stdout
}

/// The functions that stay undefined when every overload is called, each with its number of overloads.
/// Code for all of them would take minutes, so this stops after the link.
fn undefined(libraries: &[PathBuf], gpu: &str, standard: &str) -> String {
    let option = format!("-cl-std={standard}");
    let (regular, irregular) = calls(gpu, &option);
    assert!(regular.len() > 9000, "{}", regular.len());
    for call in irregular {
        assert!(IRREGULAR.contains(&format!("{}(", call.name)), "nothing calls {}", call.name);
    }
    let folder = Folder::with(&[("k.cl", &(builtin_calls::program(&regular, 200) + IRREGULAR))]);
    let mut clang = reference::clang(folder.path(), gpu);
    for (index, library) in libraries.iter().enumerate() {
        let (name, bytes) = (format!("{index}.bc"), std::fs::read(library).unwrap());
        folder.write(&name, with_clang_22_names(&bytes).unwrap_or(bytes));
        clang.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang", &name]);
    }
    let link =
        "-w -nogpulib -c -emit-llvm -Xclang -disable-llvm-passes -DWITH_SUB_GROUP_QUERIES k.cl";
    succeed(clang.arg(option).args(link.split(' ')));
    let symbols =
        succeed(Command::new(llvm_tool("llvm-nm")).arg("-uj").arg(folder.path().join("k.bc")));
    // The worker defines the libraries' controls, and the back end replaces `printf`.
    let functions =
        symbols.lines().filter(|symbol| !symbol.starts_with("__oclc_") && *symbol != "printf");
    let counts: BTreeMap<&str, usize> = functions.map(source_name).counts().into_iter().collect();
    counts.iter().map(|(name, count)| format!("{name}:{count}")).join(" ")
}

#[test]
fn every_overload_links_but_for_those_that_the_libraries_lack() {
    let libraries = rocm_libraries();
    for standard in STANDARDS {
        let lacking = match standard {
            "CL1.0" | "CL1.1" | "CL1.2" => String::new(),
            "CL2.0" | "CL3.0" => format!("{SUB_GROUP_QUERIES} {FLOAT_EXTREMA}"),
            _ => FLOAT_EXTREMA.into(),
        };
        assert_eq!(undefined(&libraries, "gfx1100", standard), lacking, "{standard}");
    }
    assert_eq!(undefined(&libraries, "gfx600", "CL2.0"), ATOMICS_WITHOUT_GENERIC_POINTERS);
}

#[test]
fn overloads_have_the_reference_builds_figures_under_every_standard() {
    let gpus = ["gfx1100", "gfx906", "gfx1201"].into_iter().cycle();
    for (index, (standard, gpu)) in STANDARDS.into_iter().zip(gpus).enumerate() {
        let option = format!("-cl-std={standard}");
        let (generic, others): (Vec<Call>, Vec<Call>) = calls(gpu, &option)
            .0
            .into_iter()
            .filter(|call| !is_float_extremum(call))
            .partition(Call::takes_generic_pointer);
        assert_eq!(generic.len() > 400, index >= 3, "{standard}: {}", generic.len());
        let sample = |calls: Vec<Call>, every| calls.into_iter().skip(index % every).step_by(every);
        let sampled =
            sample(generic, stride(8)).chain(sample(others, stride(40) * 10)).collect_vec();
        let folder = Folder::with(&[("k.cl", &builtin_calls::program(&sampled, 8))]);
        let kernels = compare(folder.path(), "k.cl", gpu, &[&option], stride(100));
        assert_eq!(kernels, sampled.len().div_ceil(8), "{standard}");
    }
}

#[test]
fn enqueue_events_and_pipes_have_the_reference_builds_figures() {
    let folder = Folder::with(&[("k.cl", IRREGULAR)]);
    for (option, kernels) in [("-cl-std=CL2.0", 15), ("-cl-std=CL3.0", 15), ("-cl-std=CLC++", 4)] {
        assert_eq!(compare(folder.path(), "k.cl", "gfx1100", &[option], 100), kernels, "{option}");
    }
}

#[test]
fn renaming_changes_nothing_but_the_names() {
    let libraries = rocm_libraries();
    let folder = Folder::with(&[]);
    let text = |bitcode: &[u8]| {
        folder.write("library.bc", bitcode);
        reference::disassemble(&folder.path().join("library.bc"))
    };
    let original = std::fs::read(&libraries[0]).unwrap();
    let renamed = with_clang_22_names(&original).unwrap_or_else(|| original.clone());
    assert!(text(&renamed) == reference::rename_in_text(&text(&original)));
    // As in a release that was built by clang 22.
    let new = reference::renamed_libraries(libraries[0].parent().unwrap()).join("opencl.bc");
    assert!(with_clang_22_names(&std::fs::read(new).unwrap()).is_none());
}

/// `sincos` on a generic pointer, as a library that stores `value` through it.
fn library(folder: &Folder, name: &str, symbols: &[(&str, &str)]) -> Vec<u8> {
    let define = |(symbol, value): &(&str, &str)| {
        format!(
            "${symbol} = comdat any
            define linkonce_odr float @{symbol}(float %x, ptr %p) comdat {{
                store float {value}, ptr %p
                ret float %x
            }}\n"
        )
    };
    let functions = symbols.iter().map(define).join("");
    folder.write("library.ll", format!("target triple = \"amdgcn-amd-amdhsa\"\n{functions}"));
    let mut assemble = Command::new(llvm_tool("opt"));
    succeed(assemble.current_dir(folder.path()).args(["library.ll", "-o", name]));
    std::fs::read(folder.path().join(name)).unwrap()
}

#[test]
fn a_library_is_renamed_once_and_again_after_an_upgrade_in_place() {
    let text = "kernel void k(global float *p) { p[0] = sincos(p[1], p + 2); }";
    let folder = Folder::with(&[("k.cl", text), ("wavelens.toml", "device_libs = '.'")]);
    library(&folder, "ocml.bc", &[]);
    library(&folder, "ockl.bc", &[]);
    library(&folder, "opencl.bc", &[("_Z6sincosfPU3AS0f", "123.0")]);
    let mut client = Client::start_logging(folder.path(), json!({ "options": ["-cl-std=CL2.0"] }));
    client.open("k.cl");
    let mut code_after = |old: &str, new: &str| {
        client.replace("k.cl", old, new);
        client.settle("k.cl");
        let isa = views::isa(&mut client, "k.cl", "k");
        assert_eq!(isa.state, State::Exact, "{}", isa.text);
        isa.text
    };
    let readings =
        || folder.read("log").lines().filter(|line| line.contains("read the names")).count();
    let (before, after) = (format!("{:#x}", 123f32.to_bits()), format!("{:#x}", 77f32.to_bits()));
    assert!(code_after("p[1]", "p[3]").contains(&before));
    assert!(code_after("p[3]", "p[4]").contains(&before));
    assert_eq!(readings(), 3);

    // A library with both names keeps its definition of the new one.
    library(&folder, "opencl.bc", &[("_Z6sincosfPU3AS0f", "123.0"), ("_Z6sincosfPf", "77.0")]);
    assert!(code_after("p[4]", "p[5]").contains(&after));
    assert_eq!(readings(), 4);
}

#[test]
fn a_damaged_library_is_renamed_or_left_alone() {
    let intact = library(&Folder::with(&[]), "opencl.bc", &[("_Z6sincosfPU3AS0f", "1.0")]);
    let mut lengths = BTreeSet::new();
    for bit in 0..intact.len() * 8 {
        let mut damaged = intact.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        lengths.insert(with_clang_22_names(&damaged).map(|renamed| renamed.len()));
    }
    assert_eq!(lengths, BTreeSet::from([None, Some(intact.len())]));
    assert!((0..intact.len()).all(|length| with_clang_22_names(&intact[..length]).is_none()));
}
