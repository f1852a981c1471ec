//! Checks who can use a home's folder and files, and the room on its disk.

use std::io::ErrorKind;
use std::path::Path;

use super::report::{Check, Report};

/// Returns false if the home is of no use to this user, so that nothing in it can be checked.
pub(super) fn check(home: &Path, report: &mut Report) -> bool {
    let shown = home.display();
    let problem = match home.metadata() {
        Ok(folder) if folder.is_dir() => return check_access(home, report),
        Ok(_) => format!("{shown} is not a folder"),
        Err(error) if error.kind() == ErrorKind::NotFound => return check_parent(home, report),
        Err(error) => format!("{shown} cannot be used: {error}"),
    };
    report.fault(Check::Home, "home_unusable", problem, "Set EP_HOME to a folder of this user's.");
    false
}

#[cfg(not(unix))]
fn check_parent(_: &Path, _: &mut Report) -> bool {
    true
}

/// The folder inherits its access list, which is private under a user's profile.
#[cfg(not(unix))]
fn check_access(home: &Path, report: &mut Report) -> bool {
    report.ok(Check::Home, home.display());
    true
}

#[cfg(unix)]
use self::unix::{check_access, check_parent};

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::MetadataExt as _;
    use std::path::Path;

    use ep_display::facts::quote_if_needed;
    use rustix::fs::{Access, access, statvfs};

    use super::{Check, Report};

    /// The files that hold secrets, or requests' arguments.
    const PRIVATE: [&str; 4] = ["keys.json", "database.json", "store.db", "store.db-wal"];
    /// The write-ahead log alone grows to 16 MB.
    const MIN_FREE_BYTES: u64 = 64 << 20;

    /// Checks that a home which does not exist could be created.
    pub(super) fn check_parent(home: &Path, report: &mut Report) -> bool {
        let Some(parent) = home.ancestors().find(|folder| folder.exists()) else { return true };
        let Err(error) = access(parent, Access::WRITE_OK | Access::EXEC_OK) else { return true };
        let problem = format!("{} cannot be created: {error}", home.display());
        report.fault(
            Check::Home,
            "home_unusable",
            problem,
            "Set EP_HOME to a folder of this user's.",
        );
        false
    }

    pub(super) fn check_access(home: &Path, report: &mut Report) -> bool {
        let both = Access::READ_OK | Access::WRITE_OK;
        let mut needs = vec![(home.to_owned(), both | Access::EXEC_OK)];
        needs.extend(["keys.json", "database.json"].map(|name| (home.join(name), Access::READ_OK)));
        let written = ["store.db", "store.db-wal", "store.db-shm", "setup.lock"];
        needs.extend(written.map(|name| (home.join(name), both)));
        for (path, rights) in needs {
            if let (Ok(file), Err(error)) = (path.metadata(), access(&path, rights)) {
                report.fault(
                    Check::Home,
                    "home_unusable",
                    format_args!("{}, of user {}, cannot be used: {error}", path.display(), file.uid()),
                    "Run ep as that user, or give this user the home with `chown -R` and `chmod -R u+rw`.",
                );
                return false;
            }
        }

        let mode = |path: &Path| path.metadata().map_or(0, |file| file.mode());
        let mut exposed = |path: &Path, verb: &str, wanted: u32| {
            let shown = path.to_string_lossy();
            report.fault(
                Check::Home,
                "home_exposed",
                format_args!("other users can {verb} {shown}"),
                format_args!("Run `chmod {wanted:o} {}`.", quote_if_needed(&shown)),
            );
        };
        if mode(home) & 0o022 != 0 {
            exposed(home, "write to", 0o700);
        }
        // A file's mode matters only to those who can enter the folder.
        let group = if mode(home) & 0o010 == 0 { 0 } else { 0o070 };
        let others = if mode(home) & 0o001 == 0 { 0 } else { 0o007 };
        for path in PRIVATE.map(|name| home.join(name)) {
            if mode(&path) & (group | others) & 0o066 != 0 {
                exposed(&path, "open", 0o600);
            }
        }
        let policy = home.join("policy.toml");
        if mode(&policy) & (group | others) & 0o022 != 0 {
            exposed(&policy, "write to", 0o600);
        }

        if let Ok(disk) = statvfs(home)
            && let free = disk.f_bavail.saturating_mul(disk.f_frsize)
            && free < MIN_FREE_BYTES
        {
            report.warn(
                Check::Home,
                "disk_low",
                format_args!("the disk of {} has {} MB free", home.display(), free >> 20),
                "Free some space. Once the disk is full, the gate refuses every action.",
            );
        }
        if !report.has(Check::Home) {
            report.ok(Check::Home, home.display());
        }
        true
    }
}
