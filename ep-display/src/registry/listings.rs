//! Search results and the leaderboard, as text.

use std::fmt::{self, Formatter};

use ep_core::api::{FoundEntities, Leaderboard, ListedEntity};
use ep_core::base::visible::Quoted;
use ep_core::reputation::registry::display::{RULE, or_unknown};

use super::Describe;

impl Describe for ListedEntity {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let bullet = self.rank.map_or_else(|| "-".to_owned(), |rank| format!("{rank}."));
        write!(
            f,
            "{bullet} {} {}: {}",
            self.entity_id,
            Quoted(&self.display_name),
            self.confidence
        )?;
        writeln!(f, ", evidence {}, score {}", self.effective_evidence, or_unknown(self.score, ""))
    }
}

impl Describe for FoundEntities {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Found {}{}.",
            self.entities.len(),
            if self.truncated { ", and more may match" } else { "" }
        )?;
        self.entities.iter().try_for_each(|entity| entity.describe(f))
    }
}

impl Describe for Leaderboard {
    fn describe(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Leaderboard: {} of {}\n{RULE}", self.leaderboard.len(), self.total)?;
        if self.total == 0 {
            writeln!(f, "None is listed. By default, only established entities are.")?;
        }
        self.leaderboard.iter().try_for_each(|entity| entity.describe(f))
    }
}
