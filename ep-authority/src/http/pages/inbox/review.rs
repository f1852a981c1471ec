//! Decides again on the open requests, while anyone is reading the inbox.
//!
//! A new policy, the time of day or the end of a grant can change who must sign, and a request finds that out
//! only when it is decided again. This is done in the background, so that no page waits for it.

use std::time::Duration;

use ep_core::api::ListRequests;
use tokio::time::{Instant, sleep};

use crate::http::async_gate::AsyncGate;

const MIN_REST: Duration = Duration::from_secs(3);
/// Each page of requests is followed by a rest of this many times its length, so that readers seldom meet a long pass.
const PAGE_REST_FACTOR: u32 = 3;
/// A pass, with those rests, is followed by a rest of this many times its length.
const PASS_REST_FACTOR: u32 = 4;

/// It never returns.
pub(crate) async fn review_while_read(gate: AsyncGate) {
    loop {
        gate.authority().shared.inbox_read.notified().await;
        let started = Instant::now();
        let mut next = Some(0);
        while let Some(from) = next {
            let page_started = Instant::now();
            let page = ListRequests::new().pending(true).from(from);
            let page = gate.call(move |authority| authority.operator().call(page)).await;
            // A failure of the store is ignored here. The pages that fail log it.
            next = page.ok().and_then(|page| page.next);
            sleep(page_started.elapsed() * PAGE_REST_FACTOR).await;
        }
        sleep(MIN_REST.max(started.elapsed() * PASS_REST_FACTOR)).await;
    }
}
