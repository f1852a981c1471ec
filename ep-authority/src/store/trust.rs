//! Attestations, and the runs that count against a rate.

use ep_core::trust::{Rate, VerifiedAttestation};
use ep_core::{Digest, Timestamp};

use super::{Result, Store, Value};

impl Store {
    /// The newest that are not revoked, oldest first.
    pub(crate) fn vouches(&mut self, agent: &str) -> Result<Vec<VerifiedAttestation>> {
        let sql = "SELECT record FROM attestations WHERE agent = ?1 AND revoked_at IS NULL ORDER BY issued_at DESC, seq DESC LIMIT ?2";
        let mut newest =
            self.records(sql, &[agent.into(), (VerifiedAttestation::KEPT_IN_VIEW as u64).into()])?;
        newest.reverse();
        Ok(newest)
    }

    pub(crate) fn last_vouch(
        &mut self,
        agent: &str,
        issuer: &str,
    ) -> Result<Option<VerifiedAttestation>> {
        let sql = "SELECT record FROM attestations WHERE agent = ?1 AND issuer = ?2 AND revoked_at IS NULL ORDER BY issued_at DESC, seq DESC LIMIT 1";
        Ok(self.records(sql, &[agent.into(), issuer.into()])?.pop())
    }

    /// With whether it was revoked.
    pub(crate) fn vouch(
        &mut self,
        issuer: &str,
        reference: &str,
    ) -> Result<Option<(VerifiedAttestation, bool)>> {
        let sql = "SELECT record, revoked_at FROM attestations WHERE issuer = ?1 AND reference IN (?2, ?3)";
        let erased = super::erasure::erased_reference(issuer, reference);
        self.first(sql, &[issuer.into(), reference.into(), Value::Text(erased)])?
            .map(|row| Ok((row.record(0)?, !row.is_null(1))))
            .transpose()
    }

    pub(crate) fn add_vouch(&mut self, entry: u64, vouch: &VerifiedAttestation) -> Result<()> {
        let VerifiedAttestation { issuer, reference, agent, issued_at, .. } = vouch;
        let columns = [
            entry.into(),
            issuer.as_str().into(),
            reference.as_str().into(),
            agent.as_str().into(),
            (*issued_at).into(),
            Value::record(vouch)?,
        ];
        self.execute("INSERT INTO attestations VALUES (?1, ?2, ?3, ?4, ?5, NULL, ?6)", &columns)
    }

    pub(crate) fn revoke_vouch(
        &mut self,
        vouch: &VerifiedAttestation,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "UPDATE attestations SET revoked_at = ?3 WHERE issuer = ?1 AND reference = ?2";
        self.execute(
            sql,
            &[vouch.issuer.as_str().into(), vouch.reference.as_str().into(), now.into()],
        )
    }

    /// When the `n`th latest run under `pace` began.
    pub(crate) fn nth_last_run(&mut self, pace: Digest, n: u32) -> Result<Option<Timestamp>> {
        let Some(serial) = (self.runs_under(pace)? + 1).checked_sub(n.into()) else {
            return Ok(None);
        };
        let row = self.first(
            "SELECT at FROM paces WHERE pace = ?1 AND serial = ?2",
            &[pace.into(), serial.into()],
        )?;
        row.map(|row| Ok(Timestamp::from_millis(row.count(0)?.cast_signed()))).transpose()
    }

    /// It forgets the one that no rate can reach back to any more.
    pub(crate) fn add_run(&mut self, pace: Digest, now: Timestamp) -> Result<()> {
        let serial = self.runs_under(pace)? + 1;
        self.execute(
            "INSERT INTO paces VALUES (?1, ?2, ?3)",
            &[pace.into(), serial.into(), now.into()],
        )?;
        self.execute(
            "DELETE FROM paces WHERE pace = ?1 AND serial = ?2",
            &[pace.into(), serial.saturating_sub(Rate::MAX_COUNT.into()).into()],
        )
    }

    fn runs_under(&mut self, pace: Digest) -> Result<u64> {
        self.count(
            "SELECT serial FROM paces WHERE pace = ?1 ORDER BY serial DESC LIMIT 1",
            &[pace.into()],
        )
    }
}
