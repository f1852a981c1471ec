//! Finding the process that has a file locked, so that an error can name it.

use std::path::Path;

/// Describes a process that holds an exclusive lock on `path`. Only Linux can tell without opening the
/// file, which would drop this process's own locks on it.
#[cfg(target_os = "linux")]
pub(crate) fn lock_holder(path: &Path) -> Option<String> {
    use std::fs;
    use std::os::unix::fs::MetadataExt as _;

    use ep_core::base::visible::Quoted;

    let inode = format!(":{}", fs::metadata(path).ok()?.ino());
    let locks = fs::read_to_string("/proc/locks").ok()?;
    let pid = locks.lines().find_map(|line| match Vec::from_iter(line.split_whitespace())[..] {
        [_, _, _, "WRITE", pid, file, ..] if file.ends_with(&inode) => pid.parse::<u32>().ok(),
        _ => None,
    })?;
    // The command line is left out, since it may hold a secret.
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    Some(match stat.split_once('(').and_then(|(_, rest)| rest.rsplit_once(") ")) {
        Some((name, state)) if state.starts_with('T') => {
            format!("process {pid} ({}, suspended)", Quoted(name))
        }
        Some((name, _)) => format!("process {pid} ({})", Quoted(name)),
        None => format!("process {pid}"),
    })
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn lock_holder(_: &Path) -> Option<String> {
    None
}
