//! Files and folders that show no more of a history than the history itself does.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

/// scot's folder in the user's data directory.
pub(crate) fn data_folder() -> Option<PathBuf> {
    Some(dirs::data_dir()?.join("scot"))
}

/// Creates a folder and those above it, for the user alone.
pub(crate) fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(folder)
}

/// Makes sure that a file and its folder are there, for the user alone if they are new.
pub(super) fn create_history(path: &Path) -> io::Result<()> {
    path.parent().map(create_folder).transpose()?;
    match options().create_new(true).open(path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(()),
        created => created.map(drop),
    }
}

/// For reading and writing a file that is no link, and creating it for the user alone.
pub(super) fn options() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600).custom_flags(libc::O_NOFOLLOW);
    options.read(true).write(true);
    options
}

/// Opens a file. A new one is for those who may use `history`, or else for the user alone.
pub(crate) fn create_file(path: &Path, history: Option<&Path>) -> io::Result<File> {
    let file = options().create(true).open(path)?;
    if file.metadata()?.len() == 0 {
        history.into_iter().for_each(|history| share(&file, history));
    }
    Ok(file)
}

/// Makes sure that a folder is there, for those who may use `history` or else for the user alone.
#[cfg(feature = "cli")]
pub(crate) fn keep_folder(folder: &Path, history: Option<&Path>) -> io::Result<()> {
    create_folder(folder)?;
    // A link leads to a folder that is the user's to look after.
    if let (Some(history), false, Ok(folder)) = (history, folder.is_symlink(), File::open(folder)) {
        share(&folder, history);
    }
    Ok(())
}

#[cfg(unix)]
fn share(file: &File, history: &Path) {
    let (Ok(own), Ok(history)) = (file.metadata(), history.metadata()) else { return };
    // Only the superuser can give a file away, and only a member can give it to a group.
    let _ = fchown(file, Some(history.uid()), None);
    let has_group = fchown(file, None, Some(history.gid())).is_ok();
    let mode = history.mode() & if has_group { 0o666 } else { 0o606 } | 0o600;
    let may_enter = if own.is_dir() { (mode & 0o444) >> 2 } else { 0 };
    let _ = file.set_permissions(PermissionsExt::from_mode(mode | may_enter));
}

#[cfg(not(unix))]
fn share(_: &File, _: &Path) {}
