//! The native addon that `lib/` wraps. Blocking calls run on a pool that grows as needed, because four
//! waiting calls would fill libuv's.
#![allow(missing_docs, unreachable_pub, reason = "it is private to the package")]

pub mod testing;
pub mod verify;

use std::num::NonZero;
use std::sync::{Arc, Once};

use ep_facade::{Fault, read};
use napi::bindgen_prelude::{Env, Object, Result, ToNapiValue};
use napi_derive::napi;

/// Each call that waits for a person holds one thread.
const MAX_THREADS: NonZero<usize> = NonZero::new(10_000).unwrap();

/// `lib/errors.ts` makes the typed error from this message.
fn thrown(fault: Fault) -> napi::Error {
    napi::Error::from_reason(fault.to_json())
}

fn promise<T: ToNapiValue + Send + 'static>(
    env: &Env,
    work: impl FnOnce() -> std::result::Result<T, Fault> + Send + 'static,
) -> Result<Object<'_>> {
    static POOL: Once = Once::new();
    POOL.call_once(|| blocking::set_max_blocking_threads(MAX_THREADS));
    let (deferred, promise) = env.create_deferred()?;
    let task = blocking::unblock(move || {
        let result = work().map_err(thrown);
        deferred.resolve(|_| result);
    });
    task.detach();
    Ok(promise)
}

#[napi]
pub struct Gate(Option<Arc<ep_facade::Gate>>);

#[napi]
impl Gate {
    #[napi(constructor)]
    pub fn new(settings: String) -> Result<Self> {
        read(&settings)
            .and_then(ep_facade::Gate::open)
            .map(|gate| Self(Some(Arc::new(gate))))
            .map_err(thrown)
    }

    #[napi]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        name: String,
        members: String,
    ) -> Result<Object<'env>> {
        let gate = self.open()?;
        let gate = gate.at_test_gate().map_or(gate, Arc::new);
        promise(env, move || gate.call(&name, &members))
    }

    #[napi]
    pub fn step_wait<'env>(&self, env: &'env Env, waiter: &Waiter) -> Result<Object<'env>> {
        let gate = self.open()?;
        let waiter = Arc::clone(&waiter.0);
        promise(env, move || waiter.step(&gate))
    }

    #[napi]
    pub fn prepare(&self, name: String, args: String, options: String) -> Result<Call> {
        let gate = self.open()?;
        let call =
            read(&options).and_then(|options| ep_facade::Call::new(&gate, &name, &args, options));
        Ok(Call { call: Some(Arc::new(call.map_err(thrown)?)) })
    }

    #[napi]
    pub fn close<'env>(&mut self, env: &'env Env) -> Result<Object<'env>> {
        let gate = self.0.take();
        promise(env, move || {
            drop(gate);
            Ok(())
        })
    }

    fn open(&self) -> Result<Arc<ep_facade::Gate>> {
        self.0.clone().ok_or_else(|| napi::Error::from_reason("this client is closed"))
    }
}

#[napi]
pub struct Waiter(Arc<ep_facade::Waiter>);

#[napi]
impl Waiter {
    #[napi(constructor)]
    pub fn new(gate: &Gate, id: String, timeout_ms: f64) -> Result<Self> {
        let gate = gate.open()?;
        ep_facade::Waiter::new(&gate, &id, timeout_ms as u64)
            .map(Arc::new)
            .map(Self)
            .map_err(thrown)
    }
}

#[napi]
pub struct Call {
    /// Dropped as soon as the call is given up, so that closing a client need not wait for garbage collection.
    call: Option<Arc<ep_facade::Call>>,
}

#[napi]
pub struct Running(ep_facade::Running);

#[napi]
impl Running {
    #[napi(getter)]
    pub fn request_id(&self) -> String {
        self.0.request_id()
    }

    #[napi(getter)]
    pub fn idempotency_key(&self) -> String {
        self.0.idempotency_key()
    }

    #[napi(getter)]
    pub fn decision(&self) -> String {
        self.0.decision()
    }

    #[napi(getter)]
    pub fn lost(&self) -> Option<String> {
        self.0.lost()
    }

    #[napi]
    pub fn request(&self) -> Result<String> {
        self.0.request().map_err(thrown)
    }
}

#[napi(object, object_from_js = false)]
pub struct Update {
    pub request: String,
    pub waiting_for: Option<String>,
}

#[napi]
impl Call {
    #[napi]
    pub fn step<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let call = self.live()?;
        promise(env, move || call.step())
    }

    #[napi]
    pub fn take_update(&self) -> Result<Option<Update>> {
        let update = self.live()?.take_update().map_err(thrown)?;
        Ok(update.map(|update| Update { request: update.request, waiting_for: update.waiting_for }))
    }

    #[napi]
    pub fn start(&self) -> Result<Running> {
        self.live()?.start().map(Running).map_err(thrown)
    }

    #[napi]
    pub fn args(&self) -> Result<String> {
        self.live()?.args().map_err(thrown)
    }

    #[napi]
    pub fn keep_result(&self, json: String) -> Result<()> {
        self.live()?.keep_result(json).map_err(thrown)
    }

    #[napi]
    pub fn report<'env>(
        &self,
        env: &'env Env,
        outcome: String,
        note: Option<String>,
    ) -> Result<Object<'env>> {
        let call = self.live()?;
        promise(env, move || call.report(&outcome, note))
    }

    #[napi]
    pub fn abandon<'env>(&mut self, env: &'env Env) -> Result<Object<'env>> {
        let call = self.call.take();
        if let Some(call) = &call {
            call.cancel();
        }
        promise(env, move || {
            if let Some(call) = call {
                call.abandon();
            }
            Ok(())
        })
    }

    fn live(&self) -> Result<Arc<ep_facade::Call>> {
        self.call.clone().ok_or_else(|| {
            napi::Error::from_reason("this permit has already been reported, or given up")
        })
    }
}

#[napi]
pub fn outcome_of(threw: bool, is_spent: Option<bool>) -> String {
    ep_facade::outcome_name(ep_facade::outcome_of(threw, is_spent))
}

#[napi]
pub fn offline(name: String, members: String) -> Result<String> {
    ep_facade::offline::call(&name, &members).map_err(thrown)
}

#[napi]
pub fn operations() -> Vec<&'static str> {
    ep_facade::Gate::operations()
}

#[napi]
pub fn functions() -> Vec<&'static str> {
    ep_facade::offline::names()
}

#[napi(js_name = "main")]
pub fn command(args: Vec<String>) -> u8 {
    std::panic::catch_unwind(|| ep_cli::main(args.into_iter().map(Into::into).collect()))
        .unwrap_or(101)
}
