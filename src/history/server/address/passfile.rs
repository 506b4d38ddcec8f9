//! `~/.pgpass`: lines of `host:port:database:user:password`, where `*` matches anything.

use std::path::Path;

/// The password in the first line that matches.
pub(super) fn password(file: &Path, wanted: [&str; 4]) -> Option<String> {
    let text = std::fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&text);
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
    let matches = |fields: &Vec<String>| {
        fields.len() > 4
            && fields.iter().zip(wanted).all(|(own, wanted)| own == "*" || own == wanted)
    };
    lines.map(fields).find(matches).map(|mut fields| fields.swap_remove(4))
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut letters) = (Vec::new(), String::new(), line.chars());
    while let Some(letter) = letters.next() {
        match letter {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(letters.next().unwrap_or(letter)),
            _ => field.push(letter),
        }
    }
    fields.push(field);
    fields
}
