//! The files that a command names, watched for edits.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::program::digest_of;

/// A larger file is known by its length and its time, so that no run starts with a long wait.
const MOST_HASHED: u64 = 64 << 20;
/// No trial writes one of these, so a change is always an edit.
const SCRIPTS: [&str; 12] =
    ["bash", "bat", "ipynb", "jl", "js", "lua", "m", "pl", "py", "r", "rb", "sh"];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Role {
    /// No trial has run to its end yet.
    Unknown,
    Input,
    /// The trials write it, as they do a log or a model.
    Output,
}

#[derive(Debug, Clone)]
struct Named {
    path: PathBuf,
    role: Role,
    /// `None` while it is not a file.
    stamp: Option<(u64, SystemTime)>,
    contents: Option<String>,
}

pub(crate) struct NamedFiles {
    files: Vec<Named>,
    /// The digests after the latest trial.
    learnt: Option<BTreeMap<String, Option<String>>>,
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((file.len(), file.modified().ok()?))
}

fn is_script(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| SCRIPTS.iter().any(|one| ending.eq_ignore_ascii_case(one)))
}

/// The words of a shell's script, or the value in `--data=a.csv`.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |letter: char| letter.is_whitespace() || "\"'=,;|&<>()`".contains(letter);
    text.split(is_gap).filter(|part| !part.is_empty())
}

pub(crate) fn names_a_script(command: &str) -> bool {
    parts(command).any(|part| is_script(part.as_ref()))
}

impl Named {
    fn read(&mut self) {
        self.stamp = stamp(&self.path);
        self.contents = self.stamp.map(|stamp| {
            let bytes = (stamp.0 <= MOST_HASHED).then(|| fs::read(&self.path).ok()).flatten();
            digest_of(bytes.unwrap_or_else(|| format!("{stamp:?}").into()))
        });
    }
}

impl NamedFiles {
    /// Those that these words, or parts of them, may name.
    pub fn among<'a>(words: impl Iterator<Item = &'a str> + Clone) -> Self {
        let mut names: Vec<&str> =
            words.clone().flat_map(|word| parts(word).chain([word])).collect();
        names.sort_unstable();
        names.dedup();
        let redirects = words.flat_map(|word| word.split('>').skip(1));
        let written: Vec<&str> = redirects.filter_map(|rest| parts(rest).next()).collect();
        // What lies there stands for a stream or for the state of the system.
        names.retain(|name| !["/dev/", "/proc/", "/sys/"].iter().any(|top| name.starts_with(top)));
        let watch = |name: &str| {
            let path = PathBuf::from(name);
            let role = match (written.contains(&name), is_script(&path)) {
                (true, _) => Role::Output,
                (_, true) => Role::Input,
                _ => Role::Unknown,
            };
            let mut file = Named { path, role, stamp: None, contents: None };
            if role != Role::Output {
                file.read();
            }
            file
        };
        Self { files: names.into_iter().map(watch).collect(), learnt: None }
    }

    /// As a [`Program`](super::Program) has them. `is_input` says whether to include a file of which
    /// no trial has shown yet that it is one.
    pub fn digests(&self, is_input: impl Fn(&str) -> bool) -> BTreeMap<String, Option<String>> {
        let entry = |file: &Named| {
            let name = digest_of(file.path.as_os_str().as_encoded_bytes());
            match file.role {
                Role::Output => Some((name, None)),
                Role::Unknown if !is_input(&name) => None,
                _ => Some((name, Some(file.contents.clone()?))),
            }
        };
        self.files.iter().filter_map(entry).collect()
    }

    /// Before a trial. True if an input has other contents.
    pub fn were_edited(&mut self) -> bool {
        let mut is_edited = false;
        for file in self.files.iter_mut().filter(|file| file.role != Role::Output) {
            if stamp(&file.path) == file.stamp {
                continue;
            }
            if file.role == Role::Unknown {
                file.role = Role::Output;
            } else {
                let before = file.contents.take();
                file.read();
                is_edited |= file.contents != before;
            }
        }
        is_edited
    }

    /// After a trial that ran to its end: what it left alone is an input. An input that has changed
    /// again during the rerun that its change caused is an output after all. True if
    /// this is news.
    pub fn learn_roles(&mut self, was_rerun: bool) -> bool {
        for file in self.files.iter_mut().filter(|file| file.role != Role::Output) {
            let is_changed = stamp(&file.path) != file.stamp;
            if is_changed && (file.role == Role::Unknown || was_rerun && !is_script(&file.path)) {
                file.role = Role::Output;
            } else if file.stamp.is_some() {
                file.role = Role::Input;
            }
        }
        let digests = Some(self.digests(|_| false));
        std::mem::replace(&mut self.learnt, digests) != self.learnt
    }
}
