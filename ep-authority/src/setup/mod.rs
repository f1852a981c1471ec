//! Opening a gate: creating or upgrading its store, attaching to PostgreSQL, and backups.

#[cfg(feature = "postgres")]
mod attach;
mod backup;
mod bootstrap;
pub(crate) mod inspect;

use std::path::Path;

use crate::base::home::Home;
use crate::{Authority, Error};

impl Authority {
    /// Opens the gate of the folder `home`, making it, its store and its keys on first use.
    pub fn open(home: impl AsRef<Path>) -> Result<Self, Error> {
        let home = Home::open(home.as_ref())?;
        let _setup = home.lock_setup()?;
        match home.read_database()? {
            #[cfg(feature = "postgres")]
            Some(attached) => Self::rejoin(home, &attached),
            #[cfg(not(feature = "postgres"))]
            Some(_) => Err(crate::Unavailable::Moved.into()),
            None => {
                let (database, root) = bootstrap::open_local_store(&home)?;
                Ok(Self::new(home, Box::new(database), root, None))
            }
        }
    }
}
