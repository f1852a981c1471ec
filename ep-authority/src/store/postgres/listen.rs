//! Hears of other servers' commits, through `LISTEN`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::connect::Connector;
use crate::store::changes::{Changes, Shards};

const RECONNECT_PAUSE: Duration = Duration::from_secs(1);

/// Passes each announcement on to `changes`, and reconnects when it must.
///
/// It ends at once behind a pooler. There, `LISTEN` would stay on a session that other programs use.
pub(super) async fn listen(connector: Arc<Connector>, changes: Arc<Changes>) {
    loop {
        if let Ok(mut session) = connector.connect().await {
            if !session.is_direct {
                return;
            }
            if session.client.batch_execute("LISTEN ep").await.is_ok() {
                changes.is_listening.store(true, Ordering::Relaxed);
                while let Some(shards) = session.notifications.recv().await {
                    changes.notify(Shards(shards.parse().unwrap_or(u64::MAX)));
                }
                changes.is_listening.store(false, Ordering::Relaxed);
            }
        }
        tokio::time::sleep(RECONNECT_PAUSE).await;
    }
}
