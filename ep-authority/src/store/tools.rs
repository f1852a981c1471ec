use ep_core::ActionName;

use super::{Result, Store};

impl Store {
    /// The first one, and then each that people accepted.
    pub(crate) fn tool_definitions(&mut self, action: &ActionName) -> Result<Vec<String>> {
        let sql = "SELECT definition FROM tools WHERE action = ?1 ORDER BY seq";
        let rows = self.query(sql, &[action.as_str().into()])?;
        rows.iter().map(|row| Ok(row.text(0)?.to_owned())).collect()
    }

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
