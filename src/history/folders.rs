//! Trials' logs and folders, which lie beside a history or, for a server, in the user's data directory.

use std::fs;
use std::io::ErrorKind;
use std::path::{self, Component, Path, PathBuf};

use super::location::beside;
use super::{History, private};
use crate::error::{Error, Result};
use crate::task::original;
use crate::trial::Trial;

/// Windows takes a file of one of these names, or of the last two and a digit, for a device.
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

/// A name that is safe as one part of a path. A hash keeps altered names apart.
fn file_name(name: &str) -> String {
    let is_safe = |letter: char| letter.is_alphanumeric() || "-_@+".contains(letter);
    let safe: String = name.chars().take(50).map(|c| if is_safe(c) { c } else { '_' }).collect();
    let stem = safe.trim_end_matches(char::is_numeric).to_lowercase();
    let is_device = cfg!(windows) && DEVICES.contains(&stem.as_str());
    // There `Acme` and `acme` would be one folder.
    let has_twin = cfg!(any(windows, target_os = "macos")) && name != name.to_lowercase();
    if safe == name && !name.is_empty() && !is_device && !has_twin {
        return safe;
    }
    let hash = xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u32;
    format!("{safe}{}.{hash:08x}", if is_device { "_" } else { "" })
}

impl History {
    fn root(&self, ending: &str) -> Option<PathBuf> {
        let of_server =
            |url: &str| Some(private::data_folder()?.join(file_name(url.split('?').next()?)));
        let place = self.path().map(Into::into).or_else(|| of_server(self.url()?))?;
        Some(beside(&place, ending))
    }

    fn folder(&self, ending: &str, study: &str, task: Option<&str>) -> Option<PathBuf> {
        let mut folder = self.root(ending)?.join(file_name(study));
        folder.extend(task.map(original).map(file_name));
        Some(folder)
    }

    /// The folder with the logs of a study, or of one of its tasks.
    pub(crate) fn logs(&self, study: &str, task: Option<&str>) -> Option<PathBuf> {
        self.folder(".logs", study, task)
    }

    pub(crate) fn log(&self, study: &str, task: &str, trial: usize) -> Option<PathBuf> {
        Some(self.logs(study, Some(task))?.join(format!("{trial}.log")))
    }

    /// A trial's folder if it is one of this history's. What a shared history or an import says must
    /// not lead scot to write or delete anywhere else.
    fn own_folder<'a>(&self, trial: &'a Trial) -> Option<&'a Path> {
        let (folder, root) = (trial.dir()?, path::absolute(self.root(".trials")?).ok()?);
        let rest: Vec<Component> = folder.strip_prefix(root).ok()?.components().collect();
        (rest.len() == 3 && rest.iter().all(|part| matches!(part, Component::Normal(_))))
            .then_some(folder)
    }

    /// The folder that a trial had, or else one that holds no other trial's checkpoint.
    pub(crate) fn folder_for(&self, study: &str, task: &str, trial: &Trial) -> Option<PathBuf> {
        if let Some(own) = self.own_folder(trial) {
            return Some(own.to_owned());
        }
        let (folder, number) =
            (path::absolute(self.folder(".trials", study, Some(task))?).ok()?, trial.number);
        let names = (1..)
            .map(|copy| if copy == 1 { number.to_string() } else { format!("{number}-{copy}") });
        names.map(|name| folder.join(name)).find(|free| free.symlink_metadata().is_err())
    }

    /// Removes the folders of some trials that have been deleted, and their `logs`.
    pub(super) fn remove_files(&self, trials: &[Trial], logs: Option<PathBuf>) -> Result<()> {
        let folders = || trials.iter().filter_map(|trial| self.own_folder(trial));
        for path in folders().chain(logs.as_deref()) {
            match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
                Err(cause) if cause.kind() != ErrorKind::NotFound => {
                    return Err(
                        Error::io(path, &cause).at("the trials are deleted, but not their files")
                    );
                }
                _ => {}
            }
        }
        // These stay if they hold a trial that has moved to another version.
        folders()
            .flat_map(|own| own.ancestors().skip(1).take(2))
            .for_each(|up| drop(fs::remove_dir(up)));
        Ok(())
    }
}
