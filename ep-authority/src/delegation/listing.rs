//! Every delegation, a page at a time, in the order in which a person needs them.

use ep_core::Timestamp;
use ep_core::delegation::DelegationView;

use super::view::Viewer;
use crate::Unavailable;
use crate::store::EndOrder;
use crate::txn::Txn;

const PAGE_SIZE: usize = 20;

/// A part of the list. Within each, the delegation that ends last comes first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Section {
    pub(crate) are_grants: bool,
    pub(crate) have_ended: bool,
}

/// Grants come first, or an agent could push them off the page by making delegations of its own.
const SECTIONS: [Section; 4] = [
    Section { are_grants: true, have_ended: false },
    Section { are_grants: false, have_ended: false },
    Section { are_grants: true, have_ended: true },
    Section { are_grants: false, have_ended: true },
];

/// One page of the list.
pub(crate) struct Listing {
    /// The sections that have anything on this page.
    pub(crate) sections: Vec<(Section, Vec<DelegationView>)>,
    /// The `from` of the next page, if there is one.
    pub(crate) next: Option<u64>,
}

/// The page that begins at `from`, which is 0 or an earlier page's `next`.
///
/// `from` names a delegation and the section that it was in, so a page stays in place when that
/// delegation ends.
pub(crate) fn list_page(txn: &mut Txn<'_>, from: u64) -> Result<Listing, Unavailable> {
    let count = SECTIONS.len() as u64;
    let (first_seq, first_section) = (from / count, from % count);
    let mut first = txn.store.delegation_at(first_seq)?;
    let mut listing = Listing { sections: Vec::new(), next: None };
    let mut viewer = Viewer::default();
    let mut room = PAGE_SIZE;
    for (number, section) in (0..).zip(SECTIONS).filter(|(number, _)| *number >= first_section) {
        let (latest, after) = if section.have_ended {
            (txn.now, Timestamp::from_millis(i64::MIN))
        } else {
            (Timestamp::from_millis(i64::MAX), txn.now)
        };
        let start = match first.take() {
            Some(it) if section.have_ended => EndOrder { ends_at: it.ends_at(), seq: first_seq },
            Some(it) => EndOrder { ends_at: it.limits().expires_at, seq: first_seq },
            None => EndOrder { ends_at: latest, seq: i64::MAX.unsigned_abs() },
        };
        let mut found = txn.store.delegations_by_end(section.are_grants, start, after, room + 1)?;
        if found.len() > room {
            listing.next = found.pop().map(|(seq, _)| seq * count + number);
        }
        room -= found.len();

        let mut views = Vec::new();
        for (_, delegation) in found {
            let chain = txn.store.chain_of(delegation)?;
            views.push(viewer.view(txn, chain)?);
        }
        if !views.is_empty() {
            listing.sections.push((section, views));
        }
        if listing.next.is_some() {
            break;
        }
    }
    Ok(listing)
}
