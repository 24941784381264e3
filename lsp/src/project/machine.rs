//! The AMD GPU in this machine, as Linux's compute driver lists it.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use wavelens_analysis::gpu::processors;

/// The first GPU that LLVM knows, or none.
pub fn machine_gpus() -> &'static [String] {
    static GPUS: LazyLock<Vec<String>> = LazyLock::new(|| {
        first_gpu(Path::new("/sys/class/kfd/kfd/topology/nodes")).into_iter().collect()
    });
    &GPUS
}

fn first_gpu(nodes: &Path) -> Option<String> {
    std::fs::read_dir(nodes).ok()?.flatten().map(|node| node.path()).sorted().find_map(|node| {
        let properties = std::fs::read_to_string(node.join("properties")).ok()?;
        let version: u32 = properties
            .lines()
            .find_map(|line| line.strip_prefix("gfx_target_version "))?
            .parse()
            .ok()?;
        let name = format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100);
        processors().iter().any(|processor| processor.name == name).then_some(name)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_cpu_node_is_passed_over() {
        let nodes = tempfile::tempdir().unwrap();
        for (node, version) in [("0", 0), ("1", 90010)] {
            std::fs::create_dir(nodes.path().join(node)).unwrap();
            std::fs::write(
                nodes.path().join(node).join("properties"),
                format!("simd_count 4\ngfx_target_version {version}\n"),
            )
            .unwrap();
        }
        assert_eq!(super::first_gpu(nodes.path()).as_deref(), Some("gfx90a"));
    }
}
