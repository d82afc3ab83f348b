//! Where a specification's files come from: this crate, or a folder.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::Path;

use include_dir::{Dir, DirEntry, include_dir};

use crate::Problem;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// A chapter, a specification attached to it, that one's chapter, and a file.
const MAX_DEPTH: usize = 4;

/// Markdown and YAML files by their path below the root, with `/` between its parts.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

pub(crate) fn is_scenario(path: &str) -> bool {
    let extension = Path::new(path).extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
}

fn belongs(path: &str) -> bool {
    is_scenario(path) || path.ends_with("/README.md")
}

pub(crate) fn embedded() -> Files {
    static CRATE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR");
    let mut files = Files::new();
    let mut entries: Vec<_> = CRATE.entries().iter().collect();
    while let Some(entry) = entries.pop() {
        let path = entry.path().to_string_lossy();
        match entry {
            DirEntry::Dir(dir) => entries.extend(dir.entries()),
            DirEntry::File(file) if belongs(&path) => {
                files.insert(path.into_owned(), file.contents().to_vec());
            }
            DirEntry::File(_) => {}
        }
    }
    files
}

pub(crate) fn read(root: &Path) -> Result<Files, Problem> {
    let mut files = Files::new();
    read_folder(root, "", &mut files)?;
    Ok(files)
}

fn read_folder(folder: &Path, prefix: &str, files: &mut Files) -> Result<(), Problem> {
    let blame = |path: &Path, error| Problem::new(&path.to_string_lossy(), None, error);
    for entry in fs::read_dir(folder).map_err(|error| blame(folder, error))? {
        let entry = entry.map_err(|error| blame(folder, error))?;
        let (path, name) = (entry.path(), entry.file_name());
        let name = name.to_string_lossy();
        let relative = format!("{prefix}{name}");
        if name.starts_with('.') {
            // Editors and file managers leave hidden copies beside what people save.
        } else if path.is_dir() && relative.split('/').count() < MAX_DEPTH {
            read_folder(&path, &format!("{relative}/"), files)?;
        } else if belongs(&relative) {
            let contents = read_file(&path).map_err(|error| blame(&path, error))?;
            files.insert(relative, contents);
        }
    }
    Ok(())
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut contents = Vec::new();
    let mut file = fs::File::open(path)?.take(MAX_FILE_BYTES + 1);
    if file.read_to_end(&mut contents)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("the file is over the limit of 1 MiB"));
    }
    Ok(contents)
}

/// The text of a file, the same whatever byte-order mark and line endings it was saved with.
pub(crate) fn text(contents: &[u8]) -> Result<String, &'static str> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(contents);
    if malformed {
        return Err("the file is not UTF-8; save it as UTF-8");
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
