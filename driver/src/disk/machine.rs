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
        let number = |key: &str| -> Option<u32> {
            properties.lines().find_map(|line| line.strip_prefix(key))?.parse().ok()
        };
        let version = number("gfx_target_version ")?;
        let name = format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100);
        let processor = processors().iter().find(|processor| processor.name == name)?;
        Some(number("device_id ").map_or(name, |id| processor.name_of_device(id).into()))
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

    #[test]
    fn polaris_is_told_from_fiji() {
        let nodes = tempfile::tempdir().unwrap();
        std::fs::create_dir(nodes.path().join("1")).unwrap();
        for (device, name) in [(0x67df, "polaris10"), (0x7300, "gfx803")] {
            let properties = format!("gfx_target_version 80003\ndevice_id {device}\n");
            std::fs::write(nodes.path().join("1/properties"), properties).unwrap();
            assert_eq!(super::first_gpu(nodes.path()).as_deref(), Some(name));
        }
    }
}
