//! Tells the headers of OpenCL programs from those of the host, which may have the same names.

use std::path::Path;

use super::RequestFor;
use super::includes::{WrittenIncludes, may_name, resolve};
use crate::disk::{canonical, is_opencl};
use crate::project::{Analysis, AnalysisRequest, Project};

/// Whether the program reads `header`, or one of its OpenCL files would under other options.
/// What a header includes in an inactive branch is more often the host's.
pub fn reads(project: &Project, analysis: &Analysis, header: &Path) -> bool {
    let (program, folders) = (&analysis.program, &analysis.program.profile.options.include_folders);
    let is_near = || header.starts_with(project.root(&program.main.path));
    let mut opencl =
        program.files().filter(|it| is_opencl(&it.path) || it.path == program.main.path);
    !analysis.settings.is_excluded
        && (program.files().any(|file| file.path == header)
            || opencl.any(|file| {
                WrittenIncludes::of(file).names.iter().any(|name| {
                    name.file_name() == header.file_name()
                        && resolve(name, &file.path, folders)
                            .map_or_else(|| may_name(name, header) && is_near(), |it| it == header)
                })
            }))
}

/// Whether the settings, or an OpenCL file on disk, make `header` part of a program.
pub fn has_saved_includer(project: &Project, header: &Path, request_for: &RequestFor) -> bool {
    const MOST_TRIED: usize = 20;
    let settings = project.view().settings(header, &[]);
    let mut preludes = settings.profile().options.preludes.iter();
    if !settings.program.is_empty()
        || preludes.any(|(name, folder)| canonical(&folder.join(name)) == header)
    {
        return true;
    }
    // These only name a file of the same name, so the nearest are the likeliest.
    let mut includers = project.includers(header);
    let shared = |path: &Path| path.iter().zip(header).take_while(|(a, b)| a == b).count();
    includers.sort_by_key(|path| std::cmp::Reverse(shared(path)));
    includers.iter().take(MOST_TRIED).any(|path| {
        project.files.read(path).is_some_and(|source| {
            let alone = AnalysisRequest {
                includer: Some(source.path.clone()),
                ..request_for(path, source)
            };
            reads(project, &project.analyse(&alone), header)
        })
    })
}
