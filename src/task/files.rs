//! The files and folders that a command reads, watched for edits.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::mentions::{followed, is_script, may_be_input, parts};
use super::program::digest_of;

/// A larger file is known by its length and its time, so that no run starts with a long wait.
const MOST_HASHED: u64 = 64 << 20;
/// A folder is known by the lengths and times of what lies in it, or of this much of that.
const MOST_ENTRIES: usize = 2_000;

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
    /// `None` while it is neither a file nor a folder.
    stamp: Option<(u64, SystemTime)>,
    contents: Option<String>,
}

pub(crate) struct NamedFiles {
    /// The command's words, which lead to the files.
    text: String,
    files: Vec<Named>,
    /// The digests after the latest trial.
    learnt: Option<BTreeMap<String, Option<String>>>,
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let entries = WalkDir::new(path).into_iter().take(MOST_ENTRIES).flatten();
    let all = entries.flat_map(|entry| fs::metadata(entry.path()));
    let all = all.filter(|own| own.is_file() || own.is_dir());
    all.filter_map(|own| Some((own.len(), own.modified().ok()?)))
        .reduce(|all, own| (all.0.wrapping_add(own.0), all.1.max(own.1)))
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
    /// Those that these words, or parts of them, may name, and those that their scripts name.
    pub fn among<'a>(words: impl Iterator<Item = &'a str> + Clone) -> Self {
        let text = Vec::from_iter(words.clone()).join(" ");
        let mut new = Self { text, files: Vec::new(), learnt: None };
        let redirects = words.clone().flat_map(|word| word.split('>').skip(1));
        for written in redirects.filter_map(|rest| parts(rest).next()) {
            new.watch(written.into(), true);
        }
        let names = words.flat_map(|word| parts(word).chain([word]));
        names.filter(|name| may_be_input(name)).for_each(|name| new.watch(name.into(), false));
        new.follow();
        new
    }

    fn follow(&mut self) {
        for path in followed(&self.text, Path::new(""), "py".as_ref()) {
            self.watch(path, false);
        }
    }

    fn watch(&mut self, path: PathBuf, is_written: bool) {
        if self.files.iter().any(|file| file.path == path) {
            return;
        }
        let role = match (is_written, is_script(&path)) {
            (true, _) => Role::Output,
            (_, true) => Role::Input,
            _ => Role::Unknown,
        };
        let mut file = Named { path, role, stamp: None, contents: None };
        if role != Role::Output {
            file.read();
        }
        self.files.push(file);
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
        if is_edited {
            self.follow();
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
