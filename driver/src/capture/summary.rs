//! What came of a capture.

#[derive(Default)]
pub struct Summary {
    pub has_loaded: bool,
    pub binaries: usize,
    pub refused_tests: usize,
    /// Builds that the driver refused: those that the host then made in another way, and the others.
    pub given_up: usize,
    pub failed: usize,
    pub builds: usize,
    pub new_builds: usize,
    pub without_file: usize,
    pub launched_kernels: usize,
    pub targets: Vec<String>,
    pub warnings: Vec<String>,
}
