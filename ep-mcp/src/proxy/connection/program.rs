//! Finds a program as a Windows shell does.
//!
//! The standard library looks only for `NAME.exe`, but `npx` and most other launchers are `.cmd`
//! files. Given such a file's path, it runs it through `cmd.exe` and escapes the arguments.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// The extensions that Windows can start, in the order of its default `PATHEXT`.
const EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];

/// The file that `program` names. A bare name is looked for in `search_path`, and never in
/// `folder`, where an agent may have written a file of that name. Any other is relative to `folder`.
pub(super) fn find(program: &Path, search_path: &OsStr, folder: &Path) -> Option<PathBuf> {
    let folders = match program.components().count() {
        1 => std::env::split_paths(search_path).filter(|each| each.is_absolute()).collect(),
        _ => vec![folder.to_owned()],
    };
    let has_extension = program
        .extension()
        .is_some_and(|given| EXTENSIONS.iter().any(|known| given.eq_ignore_ascii_case(known)));
    let names = if has_extension {
        vec![program.to_owned()]
    } else {
        EXTENSIONS.map(|extension| program.with_added_extension(extension)).into()
    };
    let mut files = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    std::path::absolute(files.find(|file| file.is_file())?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launcher_is_found_by_its_cmd_file_in_the_order_of_the_path() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        let files = "a/npx a/npx.ps1 a/npx.cmd b/npx.exe b/uv.cmd b/uv.exe b/x.y.bat here/own.cmd";
        for file in files.split(' ').map(at) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
        let search_path = std::env::join_paths([at("a"), at("b")]).unwrap();
        let found = |program: &str| find(Path::new(program), &search_path, &at("here"));

        assert_eq!(found("npx"), Some(at("a/npx.cmd")));
        assert_eq!(found("npx.exe"), Some(at("b/npx.exe")));
        assert_eq!(found("uv"), Some(at("b/uv.exe")));
        assert_eq!(found("x.y"), Some(at("b/x.y.bat")));
        assert_eq!(found("./own"), Some(at("here/own.cmd")));
        assert_eq!(found("own"), None);
    }
}
