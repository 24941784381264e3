//! Which LLVM wrote a library. An older one cannot read it.

use std::io::Read;
use std::path::Path;

use super::bitstream;

/// The major version, from the "LLVM19.1.7" that bitcode starts with.
pub(super) fn llvm_major(library: &Path) -> Option<u32> {
    const IN_SIX_BITS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
    let mut start = Vec::new();
    std::fs::File::open(library).ok()?.take(256).read_to_end(&mut start).ok()?;
    let record = bitstream::blocks(&start).next()?.records()?.into_iter().next()?;
    let codes = || record.operands.iter().map(|operand| operand.value as u8);
    let packed = codes().filter_map(|code| IN_SIX_BITS.get(usize::from(code)).copied());
    let spellings: [Vec<u8>; 2] = [packed.collect(), codes().collect()];
    let major = spellings.iter().find_map(|text| text.strip_prefix(b"LLVM"))?;
    String::from_utf8_lossy(major).trim_end_matches('.').parse().ok()
}
