//! The view of a delegation, with whatever keeps it from being used now.

use ep_core::delegation::{
    DelegationChain, DelegationObstacle, DelegationStatus, DelegationView, ObstacleKind,
};

use super::lookup::release_if_over;
use crate::Unavailable;
use crate::base::signing_keys::KeyFor;
use crate::policy::current::{LoadedPolicy, peek_policy};
use crate::txn::Txn;

/// The view of the last delegation in `chain`.
pub(crate) fn delegation_view(
    txn: &mut Txn<'_>,
    chain: DelegationChain,
) -> Result<DelegationView, Unavailable> {
    Viewer::default().view(txn, chain)
}

/// Makes the views of one transaction. It reads the policy at most once.
#[derive(Default)]
pub(crate) struct Viewer {
    policy: Option<LoadedPolicy>,
}

impl Viewer {
    /// The view of the last delegation in `chain`.
    pub(crate) fn view(
        &mut self,
        txn: &mut Txn<'_>,
        mut chain: DelegationChain,
    ) -> Result<DelegationView, Unavailable> {
        let mut obstacle = None;
        if chain.status(txn.now) == DelegationStatus::Active {
            release_if_over(txn, &mut chain)?;
            obstacle = self.obstacle(txn, &chain)?;
        } else {
            chain.release();
        }
        Ok(chain.view(txn.now, obstacle, || txn.signing_key(KeyFor::Revoker)))
    }

    fn obstacle(
        &mut self,
        txn: &mut Txn<'_>,
        chain: &DelegationChain,
    ) -> Result<Option<DelegationObstacle>, Unavailable> {
        let whole = |kind, reason: &str| Some(DelegationObstacle::new(kind, reason));
        if txn.settings.frozen_at.is_some() {
            let reason = "the gate is frozen, and nothing runs until it is unfrozen";
            return Ok(whole(ObstacleKind::Frozen, reason));
        }
        let policy = match &self.policy {
            Some(policy) => policy,
            None => self.policy.insert(peek_policy(txn)?),
        };
        Ok(match policy {
            Ok(policy) => policy.obstacle_to(chain),
            Err(_) => whole(
                ObstacleKind::PolicyUnreadable,
                "the policy cannot be read, and nothing runs until it is corrected",
            ),
        })
    }
}
