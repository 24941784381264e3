//! Adds builds to wavelens-builds.json, and changes no more of it than that needs.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use wavelens_analysis::support::limits::FILE_BYTES;

use super::placing::Placed;
use super::summary::Summary;
use crate::disk::builds_file::{
    BUILDS_FILE, BuildsFile, CapturedBuild, CapturedLaunch, MOST_BUILDS,
};
use crate::disk::{read_exactly, replace_file};
use crate::settings::captures::Build;

/// The file in `root` and its text, which are empty if there is none. Fails if it cannot be added to.
pub fn read_existing(root: &Path) -> Result<(BuildsFile, String)> {
    let path = root.join(BUILDS_FILE);
    // A link in a cloned repository could lead to any file of the user's.
    ensure!(!path.is_symlink(), "{BUILDS_FILE} is a link; capture in the folder that it leads to");
    if !path.exists() {
        return Ok(Default::default());
    }
    let text = read_exactly(&path).with_context(|| format!("cannot read {BUILDS_FILE}"))?;
    let file = BuildsFile::parse(text.trim_start_matches('\u{feff}'));
    Ok((
        file.map_err(|why| {
            anyhow!("{BUILDS_FILE} cannot be added to: {why}; mend it, or remove it")
        })?,
        text,
    ))
}

pub(super) fn add(root: &Path, placed: Vec<Placed>, summary: &mut Summary) -> Result<()> {
    // Captures may run side by side, as under `make -j`. Not every file system has locks.
    let _lock = std::fs::File::open(root).inspect(|folder| drop(folder.lock()));
    let (mut file, old_text) = read_existing(root)?;
    let old_json = file.to_json();
    let (mut bytes, mut added, mut left_out) = (old_text.len(), Vec::new(), 0);
    for Placed { mut build, texts, has_file, is_exact, twins } in merged(placed) {
        let described = Build::new(build.clone(), root, |_| None).map_err(|why| anyhow!(why))?;
        let new_texts = texts.iter().filter(|(name, _)| !file.texts.contains_key(*name));
        // Quotes, escapes and indents take less than the text again.
        let cost = 2
            * (new_texts.map(|(_, text)| text.len() + 4 * text.lines().count()).sum::<usize>()
                + serde_json::to_string(&build)?.len());
        if bytes + cost > FILE_BYTES || file.builds.len() + added.len() >= MOST_BUILDS {
            left_out += 1;
            continue;
        }
        bytes += cost;
        summary.builds += 1;
        summary.without_file += usize::from(!has_file);
        summary.launched_kernels +=
            build.launches.iter().unique_by(|launch| &launch.kernel).count();
        summary.targets.push(build.gpu.clone().unwrap_or(build.device.clone()));
        summary.warnings.extend(twins.map(|[taken, other]| {
            format!("{taken} and {other} have the same code, and the build was given to the first")
        }));
        if !is_exact {
            summary.warnings.push(format!(
                "the headers of {} could not be put back as the host had them, so its figures may differ",
                described.title()
            ));
        }
        let lines = |text: String| text.split('\n').map(String::from).collect();
        file.texts.extend(texts.into_iter().map(|(name, text)| (name, lines(text))));
        match file.builds.iter_mut().find(|old| is_same_build(old, &build)) {
            Some(old) => {
                // A kernel that this run did not launch keeps the launches that it had.
                let is_renewed = |launch: &CapturedLaunch| {
                    build.launches.iter().any(|new| new.kernel == launch.kernel)
                };
                let kept =
                    old.launches.drain(..).filter(|launch| !is_renewed(launch)).collect_vec();
                build.launches = in_order(kept.into_iter().chain(build.launches));
                *old = build;
            }
            None => added.push(build),
        }
    }
    if left_out > 0 {
        summary.warnings.push(format!(
            "{left_out} builds were left out, since {BUILDS_FILE} may have {MOST_BUILDS} builds and {} MiB",
            FILE_BYTES >> 20
        ));
    }
    summary.new_builds = added.len();
    summary.targets = summary.targets.drain(..).unique().collect();
    // A file's first build is the one that an editor shows, and the newest is the likeliest to be wanted.
    file.builds.splice(0..0, added);
    let json = file.to_json();
    if json != old_json {
        let json = if old_text.contains("\r\n") { json.replace('\n', "\r\n") } else { json };
        replace_file(&root.join(BUILDS_FILE), &json)
            .with_context(|| format!("cannot write {BUILDS_FILE}"))?;
    }
    Ok(())
}

fn is_same_build(first: &CapturedBuild, second: &CapturedBuild) -> bool {
    let key = |build: &CapturedBuild| CapturedBuild {
        includes: Vec::new(),
        launches: Vec::new(),
        ..build.clone()
    };
    first.sources == second.sources && key(first) == key(second)
}

/// Two builds that differed only in a temporary folder, or in the working directory, are one.
fn merged(placed: Vec<Placed>) -> Vec<Placed> {
    let mut distinct: Vec<Placed> = Vec::new();
    for mut each in placed {
        match distinct.iter_mut().find(|known| is_same_build(&known.build, &each.build)) {
            Some(known) => known.build.launches.append(&mut each.build.launches),
            None => distinct.push(each),
        }
    }
    distinct
        .iter_mut()
        .for_each(|each| each.build.launches = in_order(each.build.launches.drain(..)));
    distinct
}

fn in_order(launches: impl Iterator<Item = CapturedLaunch>) -> Vec<CapturedLaunch> {
    let key = |launch: &CapturedLaunch| serde_json::json!(launch).to_string();
    launches.sorted_by_cached_key(key).dedup().collect()
}
