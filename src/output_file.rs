//! Writes a file so that an old one stays until the new one is whole.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::error::{Error, ErrorKind, Result};
use crate::history::is_database;

/// Has `write` fill a draft, which then takes the file's place. What cannot be replaced, such as a
/// pipe or a file in a folder that is not ours, is written directly.
pub(crate) fn replace<T>(path: &Path, write: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    check_no_database(path)?;
    let failed = |cause| unwritten(path, cause);
    let old = fs::metadata(path).ok();
    let is_stream = old.as_ref().is_some_and(|old| !old.is_file())
        || ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
            .iter()
            .any(|start| path.starts_with(start));
    if is_stream || (old.is_none() && path.is_symlink()) {
        return write(&mut File::create(path).map_err(failed)?);
    }
    if old.is_some() {
        // A file that may not be written may not be replaced either.
        File::options().append(true).open(path).map_err(failed)?;
    }
    let real = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let mut drafts = tempfile::Builder::new();
    let folder = real.parent().unwrap_or(&real);
    let mut draft =
        match drafts.prefix(".scot-draft-").make_in(folder, |name| File::create_new(name)) {
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                return write(&mut File::create(path).map_err(failed)?);
            }
            draft => draft.map_err(failed)?,
        };
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions()).map_err(failed)?;
    }
    let outcome = write(draft.as_file_mut())?;
    draft.as_file().sync_all().map_err(failed)?;
    match draft.persist(&real) {
        // The file is a mount point, as when it was handed to a container.
        Err(busy) if busy.error.kind() == io::ErrorKind::ResourceBusy => {
            fs::copy(busy.file.path(), &real).map(drop)
        }
        placed => placed.map(drop).map_err(io::Error::from),
    }
    .map_err(failed)?;
    Ok(outcome)
}

/// No output is meant to replace a history or any other database, or the log that holds its last writes.
fn check_no_database(path: &Path) -> Result<()> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let name = real.to_string_lossy();
    let logged = ["-wal", "-shm", "-journal"].iter().find_map(|end| name.strip_suffix(end));
    if is_database(path) || logged.is_some_and(|file| is_database(file.as_ref())) {
        let path = path.display();
        return Err(Error::argument(format!(
            "{path} belongs to a history or another database, which this would overwrite; name another file"
        )));
    }
    Ok(())
}

pub(crate) fn write(path: &Path, contents: &[u8]) -> Result<()> {
    replace(path, |file| {
        io::Write::write_all(file, contents).map_err(|cause| unwritten(path, cause))
    })
}

fn unwritten(path: &Path, cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: {cause}", path.display()))
}
