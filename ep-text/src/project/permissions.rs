//! A file's owner, group, mode and ACL, which are copied to its replacement and to its blobs.

use std::fs::{File, Metadata};
use std::io;

use crate::Result;
use crate::error::invalid;

#[cfg(target_os = "linux")]
const ACL: &str = "system.posix_acl_access";

pub(super) struct FilePermissions {
    metadata: Metadata,
    /// The POSIX ACL, if any. With an ACL, the mode's group bits are the ACL's mask, so copying the
    /// mode alone could give the whole group access.
    #[cfg(target_os = "linux")]
    acl: Option<Vec<u8>>,
}

impl FilePermissions {
    pub(super) fn of(file: &File) -> io::Result<Self> {
        Ok(Self {
            metadata: file.metadata()?,
            #[cfg(target_os = "linux")]
            acl: {
                let mut acl = vec![0; 1 << 16];
                rustix::fs::fgetxattr(file, ACL, &mut acl[..])
                    .ok()
                    .map(|length| acl.drain(..length).collect())
            },
        })
    }

    pub(super) fn require_replaceable(&self) -> Result<()> {
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::nlink(&self.metadata) > 1 {
            return Err(invalid("it has another hard link, which would keep the old text"));
        }
        if self.metadata.permissions().readonly() {
            Err(invalid("it is read-only"))
        } else {
            Ok(())
        }
    }

    pub(super) fn apply_to(&self, file: &File) -> io::Result<()> {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt as _, fchown};
            let owner = self.metadata.uid();
            let group = self.metadata.gid();
            let mode = self.metadata.mode();
            // Only root can change a file's owner, so fall back to setting just the group.
            let kept =
                fchown(file, Some(owner), Some(group)).or_else(|_| fchown(file, None, Some(group)));
            // Losing the group matters only if its permissions differ from everyone else's.
            let group_bits = (mode >> 3) & 7;
            let other_bits = mode & 7;
            if group_bits != other_bits {
                kept?;
            }
        }
        #[cfg(target_os = "linux")]
        match &self.acl {
            Some(acl) => rustix::fs::fsetxattr(file, ACL, acl, rustix::fs::XattrFlags::empty())?,
            // Remove any ACL that the new file inherited from its folder.
            None => _ = rustix::fs::fremovexattr(file, ACL),
        }
        file.set_permissions(self.metadata.permissions())
    }
}
