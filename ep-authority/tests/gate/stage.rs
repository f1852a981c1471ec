//! Chooses how the tests reach the gate, from the environment variable `EP_TEST_GATE`.
//!
//! Unset, the gate is embedded. With `sqlite`, it runs behind an HTTP server. With the URL of a
//! PostgreSQL server (without a database name), it runs behind an HTTP server on a new database.

use std::collections::BTreeSet;
use std::path::Path;
use std::thread::JoinHandle;

use ep_authority::server::{Options, Server};
use ep_authority::{Authority, Clock, random_secret};
use ep_client::Connection;
use ep_core::Digest;
use ep_core::api::{Address, CreateKey, IssuedKey, Permission};

/// The gate under test, and the source of connections to it, whether embedded or over HTTP.
pub(crate) struct Stage {
    pub(crate) authority: Authority,
    /// The database's URL, if the store is PostgreSQL.
    pub(crate) database: Option<String>,
    served: Option<Served>,
}

/// An HTTP server on a background thread, which stops when this is dropped.
struct Served {
    base: Address,
    stop: Box<dyn Fn() + Send + Sync>,
    thread: Option<JoinHandle<()>>,
}

impl Stage {
    /// The value of `EP_TEST_GATE`, or `None` for an embedded gate.
    pub(crate) fn chosen() -> Option<String> {
        std::env::var("EP_TEST_GATE").ok()
    }

    pub(crate) fn new(store: Option<&str>, home: &Path, clock: Clock) -> Self {
        let database = store.filter(|store| *store != "sqlite").map(|server| {
            let name = format!("t{:.16}", Digest::of(random_secret().unwrap().expose()).bare());
            let mut client =
                postgres::Client::connect(&format!("{server}/postgres"), postgres::NoTls).unwrap();
            client.batch_execute(&format!("CREATE DATABASE {name}")).unwrap();
            format!("{server}/{name}")
        });
        let authority = database
            .as_ref()
            .map_or_else(|| Authority::open(home), |url| Authority::open_on(home, url));
        let authority = authority.unwrap().with_clock(clock);
        let served = store.map(|_| {
            let options = Options { listen: ([127, 0, 0, 1], 0).into(), ..Options::default() };
            let server = Server::bind(authority.clone(), &options).unwrap();
            let (base, stop) = (
                format!("http://{}", server.address()).parse().unwrap(),
                Box::new(server.stopper()),
            );
            Served { base, stop, thread: Some(std::thread::spawn(|| server.run().unwrap())) }
        });
        Self { authority, database, served }
    }

    pub(crate) fn agent(&self, name: &str) -> Connection {
        self.with_key(name, Permission::Act)
            .unwrap_or_else(|| self.authority.agent(name.parse().unwrap()).unwrap().into())
    }

    pub(crate) fn admin(&self) -> Connection {
        self.with_key("admin", Permission::Admin)
            .unwrap_or_else(|| self.authority.operator().into())
    }

    /// A connection without a valid API key.
    pub(crate) fn anyone(&self) -> Connection {
        self.served.as_ref().map_or_else(
            || self.authority.anyone().into(),
            |served| Connection::remote(&served.base, "none").unwrap(),
        )
    }

    pub(crate) fn issue_key(&self, name: &str, permission: Permission) -> IssuedKey {
        self.authority
            .operator()
            .call(CreateKey::new(name.parse().unwrap(), BTreeSet::from([permission])))
            .unwrap()
    }

    /// Connects with an issued API key.
    pub(crate) fn holder_of(&self, key: &IssuedKey) -> Result<Connection, ep_authority::Error> {
        self.bearer_of(&key.secret.0)
    }

    /// Connects with an API key's secret.
    pub(crate) fn bearer_of(&self, secret: &str) -> Result<Connection, ep_authority::Error> {
        match &self.served {
            Some(served) => Connection::remote(&served.base, secret),
            None => self.authority.authenticate(secret).map(Into::into),
        }
    }

    /// Connects with a new API key, or returns `None` if the gate is embedded.
    fn with_key(&self, name: &str, permission: Permission) -> Option<Connection> {
        self.served.as_ref().map(|_| self.holder_of(&self.issue_key(name, permission)).unwrap())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        (self.stop)();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
