//! Queries on pinned tool definitions, and on freezes since a request.

use ep_core::ledger::EventKind;
use ep_core::{ActionName, Json, RequestId};

use super::{Result, Store};

impl Store {
    /// The pinned definitions of a tool: the first one seen, then each that was accepted since.
    pub(crate) fn tool_definitions(&mut self, action: &ActionName) -> Result<Vec<String>> {
        let sql = "SELECT definition FROM tools WHERE action = ?1 ORDER BY seq";
        let rows = self.query(sql, &[action.as_str().into()])?;
        rows.iter().map(|row| Ok(row.text(0)?.to_owned())).collect()
    }

    /// Whether the ledger has a freeze after the first entry of `request`.
    pub(crate) fn was_frozen_since(&mut self, request: &RequestId) -> Result<bool> {
        let sql = r#"SELECT entry FROM ledger WHERE seq > (SELECT seq FROM requests WHERE id = ?1) AND entry LIKE '%"kind":"frozen"%'"#;
        // Another entry can have the same text among its arguments.
        for row in self.query(sql, &[request.as_str().into()])? {
            if Json::parse(row.text(0)?)
                .is_ok_and(|entry| EventKind::of(&entry) == Some(EventKind::Frozen))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Pins a definition. `entry` is the ledger entry that records it.
    pub(crate) fn add_tool_definition(
        &mut self,
        action: &ActionName,
        entry: u64,
        definition: &str,
    ) -> Result<()> {
        let columns = [entry.into(), action.as_str().into(), definition.into()];
        self.execute("INSERT INTO tools VALUES (?1, ?2, ?3)", &columns)
    }
}
