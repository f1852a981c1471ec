//! Moving the approvers' pages to another origin, and the inbox's secret token.

use ep_core::ledger::EventKind;
use ep_core::object;

use crate::txn::Txn;
use crate::{Site, Unavailable};

/// Makes `site` the origin of the pages. The old site stays in the pins, because receipts name it.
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

/// The secret in the inbox's URL. It changes when the signing keys are rotated. It also changes
/// with the site, because a browser may have sent it to whoever took over the old origin.
pub(crate) fn inbox_token(txn: &Txn<'_>) -> String {
    let origin = txn.settings.site.origin();
    let salt = txn.settings.signing.salt.bare();
    format!("{:.32}", txn.shared.key.token(&["inbox", origin, &salt]).bare())
}
