//! The files that a command or a script may read, as far as their words tell.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::program::digest_of;

/// No trial writes one of these, so a change is always an edit.
const SCRIPTS: [&str; 12] =
    ["bash", "bat", "ipynb", "jl", "js", "lua", "m", "pl", "py", "r", "rb", "sh"];
/// Each is looked at before every trial.
const MOST_FOLLOWED: usize = 1_000;
const MOST_SCRIPT_BYTES: u64 = 1 << 20;

pub(super) fn is_script(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| SCRIPTS.iter().any(|one| ending.eq_ignore_ascii_case(one)))
}

/// The words of a script, or the value in `--data=a.csv`.
pub(super) fn parts(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |letter: char| letter.is_whitespace() || "\"'=,;|&<>()[]`".contains(letter);
    text.split(is_gap).filter(|part| !part.is_empty())
}

pub(crate) fn names_a_script(command: &str) -> bool {
    parts(command).any(|part| is_script(part.as_ref()))
}

/// False for `.` or `/`, and for what stands for a stream or for the state of the system.
pub(super) fn may_be_input(word: &str) -> bool {
    word.contains(char::is_alphanumeric)
        && !["/dev", "/proc", "/sys"].iter().any(|top| Path::new(word).starts_with(top))
}

/// The scripts that `word` may import: `a.b` is `a/b.py`, or those in the folder `a/b`.
fn modules(word: &str, folder: &Path, ending: &OsStr) -> Vec<PathBuf> {
    let is_name = word.chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter));
    let mut names = word.split('.').filter(|name| is_name && !name.is_empty()).peekable();
    if names.peek().is_none() {
        return Vec::new();
    }
    let stem = names.fold(folder.to_owned(), |path, name| path.join(name));
    let members = fs::read_dir(&stem).into_iter().flatten().flatten().map(|entry| entry.path());
    let all = members.take(MOST_FOLLOWED).chain([stem.with_extension(ending)]);
    all.filter(|path| path.extension() == Some(ending) && path.is_file()).collect()
}

/// What exists of all that `text` names, and of what the scripts among those name in turn. A name is
/// looked for in `folder` and in the current one. `ending` is that of the modules which it imports.
pub(super) fn followed(text: &str, folder: &Path, ending: &OsStr) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    let mut unread = vec![(text.to_owned(), folder.to_owned(), ending.to_owned())];
    while let Some((text, folder, ending)) = unread.pop() {
        let words: BTreeSet<&str> = parts(&text).filter(|word| may_be_input(word)).collect();
        let folders = BTreeSet::from([folder.as_path(), Path::new("")]);
        for (word, folder) in words.iter().flat_map(|word| folders.iter().map(move |f| (word, f))) {
            let imported = modules(word, folder, &ending);
            // A package changes with its caches, so only its scripts count.
            let named = Some(folder.join(word)).filter(|path| imported.is_empty() && path.exists());
            for path in imported.into_iter().chain(named) {
                if found.len() < MOST_FOLLOWED && found.insert(path.clone()) {
                    unread.extend(read_script(&path));
                }
            }
        }
    }
    found
}

/// A script's text, its folder and its ending. One with no ending begins with `#!`.
fn read_script(path: &Path) -> Option<(String, PathBuf, std::ffi::OsString)> {
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= MOST_SCRIPT_BYTES)?;
    let text = String::from_utf8_lossy(&fs::read(path).ok()?).into_owned();
    // A shell's script runs modules as `python -m NAME`.
    let ending = path.extension().filter(|own| is_script(path) && *own != "sh" && *own != "bash");
    let ending = ending.unwrap_or("py".as_ref()).to_owned();
    let folder = path.parent()?.to_owned();
    (is_script(path) || text.starts_with("#!")).then_some((text, folder, ending))
}

/// A digest of some Python and of the modules in `folder` that it imports.
pub fn digest_of_code(text: &str, folder: &Path) -> String {
    let scripts = followed(text, folder, "py".as_ref()).into_iter().filter(|path| is_script(path));
    // Sorted by their contents, so that it is the same from any current folder.
    let digests: BTreeSet<String> = scripts.flat_map(fs::read).map(digest_of).collect();
    digest_of(format!("{text}{digests:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_imports_packages_and_named_files_but_nothing_else() {
        let top = tempfile::tempdir().unwrap();
        let files = [
            ("run.sh", "python -m nets.train"),
            ("nets/train.py", "from .layers import Block\nimport utils; open('rows.csv')"),
            ("nets/layers.py", "import train"),
            ("nets/utils/io.py", ""),
            ("nets/utils/io.pyc", ""),
            ("nets/rows.csv", "plot.py"),
            ("nets/plot.py", ""),
        ];
        for (name, text) in files {
            fs::create_dir_all(top.path().join(name).parent().unwrap()).unwrap();
            fs::write(top.path().join(name), text).unwrap();
        }
        let script = top.path().join("run.sh");
        let mut found = followed("sh run.sh", top.path(), "py".as_ref());
        assert!(found.remove(&script));
        // The others are in the current folder.
        found.retain(|path| path.is_absolute());
        let expected = ["nets/layers.py", "nets/rows.csv", "nets/train.py", "nets/utils/io.py"];
        assert_eq!(Vec::from_iter(found), expected.map(|name| top.path().join(name)));
    }
}
