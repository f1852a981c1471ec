//! The step of the upgrade to format 2 that SQL cannot do: indexing `once` values in folded form.

use ep_core::gate::GateKey;
use ep_core::ledger::EventKind;
use ep_core::policy::PastOnceRules;
use ep_core::{Json, RequestId};

use crate::Unavailable;
use crate::store::{Lookup, Result, Store};

/// Recomputes the `once` values from each run's arguments and the policies in the ledger. An erased
/// run has no arguments, so it keeps only its exact value.
pub(super) fn run(store: &mut Store, key: &GateKey) -> Result<()> {
    let ids = store.query("SELECT DISTINCT request FROM once_runs", &[])?;
    if ids.is_empty() {
        return Ok(());
    }
    let rules = past_rules(store)?;
    for row in ids {
        let id: RequestId = row.parsed(0)?;
        let mut request = match store.request(Lookup::Id(&id)) {
            // A damaged record still blocks its exact value, and must not keep the store from
            // opening.
            Ok(None) | Err(Unavailable::Corrupt(_)) => continue,
            Ok(Some(request)) => request,
            Err(error) => return Err(error),
        };
        if request.fold_once_values(&rules, key) {
            store.put_request(&mut request)?;
        }
    }
    Ok(())
}

/// The `once` rules of every policy in the ledger.
fn past_rules(store: &mut Store) -> Result<PastOnceRules> {
    let mut rules = PastOnceRules::default();
    let sql = r#"SELECT entry FROM ledger WHERE entry LIKE '%"kind":"policy"%'"#;
    for row in store.query(sql, &[])? {
        let entry = Json::parse(row.text(0)?).unwrap_or(Json::Null);
        if EventKind::of(&entry) == Some(EventKind::Policy)
            && let Some(text) = entry.get("text").as_str()
        {
            rules.add(text);
        }
    }
    Ok(rules)
}
