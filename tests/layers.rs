//! Imports point down the table in `docs/development.md`.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|own| own == "rs").then_some(path)),
    }
}

fn word(text: &str) -> &str {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap()
}

#[test]
fn no_module_imports_one_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/development.md")).unwrap();
    let rows: Vec<Vec<&str>> = (page.lines().filter(|line| line.starts_with("| `src/")))
        .map(|line| line.split('|').nth(1).unwrap().split("`src/").skip(1).map(word).collect())
        .collect();
    let row_of = |module: &str| rows.iter().position(|row| row.contains(&module));
    for file in sources(root.join("src")) {
        let module = word(file.strip_prefix(root.join("src")).unwrap().to_str().unwrap());
        if ["lib", "main"].contains(&module) {
            continue;
        }
        let own = row_of(module).unwrap_or_else(|| panic!("the table lacks {module}"));
        let text = fs::read_to_string(&file).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        for used in code.flat_map(|line| line.split("crate::").skip(1)).map(word) {
            assert!(row_of(used).is_none_or(|row| row >= own), "{} uses {used}", file.display());
        }
    }
}
