//! `wavelens/included`: which of the editor's other files are part of an OpenCL program.

use itertools::Itertools;
use serde::Deserialize;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::Uri;

use super::blocking;
use crate::editing::{has_saved_includer, reads};
use crate::project::canonical;
use crate::server::backend::Backend;
use crate::server::state::is_file;

#[derive(Deserialize)]
pub struct Params {
    uris: Vec<Uri>,
}

impl Backend {
    /// One answer for each URI.
    pub async fn included(&self, params: Params) -> Result<Vec<bool>> {
        let state = self.state.clone();
        blocking(move || {
            let project = &state.project;
            let open = state.all_documents().into_iter().filter(|document| document.is_opencl);
            let open = open.map(|document| document.current()).collect_vec();
            let is_included = |uri: &Uri| {
                let Some(path) = uri.to_file_path().filter(|_| is_file(uri)) else { return false };
                let path = canonical(&path);
                if has_saved_includer(project, &path, &|named, text| state.subject(named, text)) {
                    state.unsaved_includers.remove(&path);
                    return true;
                }
                let mut programs = open.iter().map(|snapshot| snapshot.analyse(project));
                let Some(includer) = programs.find(|it| reads(project, it, &path)) else {
                    state.unsaved_includers.remove(&path);
                    return false;
                };
                state.unsaved_includers.insert(path, includer.program.main.path.clone());
                true
            };
            params.uris.iter().map(is_included).collect()
        })
        .await
    }
}
