//! What changes to a project's files need to know and to check. Nothing here knows the protocol.

mod editable;
mod headers;
mod includes;
mod line_edits;
mod rename;
mod scan;
mod setting_fix;

use std::path::Path;
use std::sync::Arc;

pub use editable::{changed_meanwhile, check_decoding, check_line_ends, check_on_disk};
pub use headers::{has_saved_includer, reads};
pub use includes::related_files;
pub use line_edits::line_edits;
pub use rename::Renamer;
pub use setting_fix::change_setting;
use wavelens_analysis::text::SourceFile;

use crate::project::AnalysisRequest;

/// Gives a text the settings that the user has for the file of that name.
pub type RequestFor<'a> = dyn Fn(&Path, Arc<SourceFile>) -> AnalysisRequest + Sync + 'a;
