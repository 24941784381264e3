//! The options that ROCm's runtime takes and that change no code.
//!
//! They choose what it keeps, dumps or prints, or they steered compilers that it no longer has.

/// Written `-NAME`.
const PLAIN: &str = "m32 m64 time kernel-cache kernel-cache-wipe kernel-cache-enforce-miss \
    print-compile-phases use-debugil unroll-allow-partial verify-hwspir verify-lwspir fe-gen-spirv \
    round-trip-spirv sc-xnack-iommu force-wave-size-32 force-wgp-mode xnack create-library \
    enable-link-options save-temps save-temps-all frontend code-object-version \
    code-object-version=5";

/// Written `-NAME=VALUE`.
const WITH_VALUE: &str = "save-temps save-temps-all dump-prefix dump-flags buildlog kernel \
    just-kernel frontend spir-std srt apt unroll-count unroll-threshold slc scras scopt ilcth ilsth \
    ilkth wokth licm mem2reg aa ebb bfo memcombine-max-vec-gen SRAE-threshold liveness \
    prt-opt-liveness fdiv2fmul stack-alignment lower-atomics lower-pipe-builtins";

/// Written `--NAME=VALUE`.
const LONG_WITH_VALUE: &str = "sr-threshold ap-threshold simplifylibcall sc-opt-level \
    sc-si-opt-reg-alloc-strategy inline-cost-threshold inline-size-threshold \
    inline-kernel-size-threshold waves-opt-kernel-threshold";

/// Written `-fNAME` or `-fno-NAME`.
const F_SWITCHES: &str = "bin-source bin-llvmir bin-spir bin-cg bin-amdil bin-hsail bin-exe \
    bin-bif30 bin-as bin-disasm bin-encrypt bin-gpu64 only-bin-source alias per-pointer-uav \
    enable-dump use-jit force-jit force-llvm disable-avx mad-enable fma-enable user-no-inline \
    lib-no-inline def-res-id stack-uav macro-call debug-call multi-level-call sc-keep-calls \
    sc-selective-inline sc-use-mubuf sc-disable-loop-unroll sc-disable-merge-memory \
    sc-bias-schedule-to-minimize-regs sc-bias-schedule-to-minimize-insts sc-min-reg-schedule \
    sc-schedule-no-reorder sc-use-buffer-for-hsa-global sc-live-sched sc-post-ra-sched";

/// Written `-mNAME` or `-mno-NAME`.
const M_SWITCHES: &str = "fast-fma fast-fmaf small-global-objects";

pub(super) fn is_inert(word: &str) -> bool {
    let is_in = |list: &str, name: Option<&str>| list.split(' ').any(|entry| Some(entry) == name);
    let switch =
        |prefix| word.strip_prefix(prefix).map(|name| name.strip_prefix("no-").unwrap_or(name));
    let valued = |prefix| Some(word.strip_prefix(prefix)?.split_once('=')?.0);
    is_in(PLAIN, word.strip_prefix('-'))
        || is_in(WITH_VALUE, valued("-"))
        || is_in(LONG_WITH_VALUE, valued("--"))
        || is_in(F_SWITCHES, switch("-f"))
        || is_in(M_SWITCHES, switch("-m"))
        || word.starts_with("-Wh,")
}
