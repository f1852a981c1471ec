//! Moving the approvers' pages to another origin, and the inbox's address.

use ep_core::ledger::EventKind;
use ep_core::object;

use crate::txn::Txn;
use crate::{Site, Unavailable};

/// The old site stays in the pins, since receipts name it.
pub(crate) fn move_site(txn: &mut Txn<'_>, site: &Site) -> Result<(), Unavailable> {
    if txn.settings.site == *site {
        return Ok(());
    }
    txn.change_settings(|settings| {
        settings.earlier_sites.retain(|earlier| earlier != site);
        settings.earlier_sites.push(std::mem::replace(&mut settings.site, site.clone()));
    })?;
    txn.record(EventKind::PagesMoved, object! { "origin": site.origin() }).map(drop)
}

/// It changes with the site, in case whoever took the old one was sent it, and with the keys.
pub(crate) fn inbox_token(txn: &Txn<'_>) -> String {
    let (origin, salt) = (txn.settings.site.origin(), txn.settings.signing.salt.bare());
    format!("{:.32}", txn.shared.key.token(&["inbox", origin, &salt]).bare())
}
