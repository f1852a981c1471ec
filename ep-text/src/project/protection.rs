//! Who can read a file, which its replacement and its blobs must keep.

use std::fs::{File, Metadata};
use std::io;

use crate::Result;
use crate::error::invalid;

#[cfg(target_os = "linux")]
const ACL: &str = "system.posix_acl_access";

pub(super) struct Protection {
    metadata: Metadata,
    /// Without it, the mode's middle digit would open the file to its group.
    #[cfg(target_os = "linux")]
    acl: Option<Vec<u8>>,
}

impl Protection {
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
            // Only root can give a file away. Under another group, though, its mode would mean something else.
            let (owner, group, mode) =
                (self.metadata.uid(), self.metadata.gid(), self.metadata.mode());
            let kept =
                fchown(file, Some(owner), Some(group)).or_else(|_| fchown(file, None, Some(group)));
            if (mode >> 3) & 7 != mode & 7 {
                kept?;
            }
        }
        #[cfg(target_os = "linux")]
        match &self.acl {
            Some(acl) => rustix::fs::fsetxattr(file, ACL, acl, rustix::fs::XattrFlags::empty())?,
            // It may have taken one from its folder.
            None => _ = rustix::fs::fremovexattr(file, ACL),
        }
        file.set_permissions(self.metadata.permissions())
    }
}
